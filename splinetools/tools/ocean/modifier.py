"""The ocean's modifier. Its inputs are generated from the settings, and are the only store of them."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from bpy.types import NodesModifier, NodeTree, Object

from ...blender import context
from ...blender.ground import Terrain
from ...blender.nodes import Float, Geometry, Integer, Socket, String, Tree, shared_group
from ...blender.nodes.groups import is_older, is_shared_group, shared_name
from ...blender.nodes.modifiers import add_modifier, swap_group
from ...blender.types import Struct
from ...core.units import GRAVITY
from ...engine.settings import Choice, Number, Setting, Unit, Whole
from ...engine.settings.values import as_typed
from .inputs import Feature, Inputs, input_for, label_of
from .settings import AS_RELEASED, INPUTS
from .waves import water

_VERSION = 2
_NAME = re.compile(rf"Spline Tools (({'|'.join(each.value for each in Feature)}) )*Ocean")
WAKE_GROUP = "Spline Tools Wake"
_SUBTYPES = {Unit.LENGTH: "DISTANCE", Unit.ANGLE: "ANGLE", Unit.FACTOR: "FACTOR"}


def _declare(tree: Tree, setting: Setting) -> Socket:
    label, panel = label_of(setting.name), setting.group
    details: dict[str, Any] = {"description": setting.description, "force_non_field": True}
    if isinstance(setting, Choice):
        return tree.menu(label, {name.title(): tip for name, _, tip, _ in setting.items()}, panel, **details)
    if isinstance(setting, Whole):
        details |= {"min_value": int(setting.min), "max_value": int(setting.max)}
        return tree.input(Integer, label, setting.default, panel, **details)
    if isinstance(setting, Number):
        details |= {"min_value": setting.min, "max_value": setting.max}
        details |= {"subtype": _SUBTYPES.get(setting.unit, "NONE")}
        return tree.input(Float, label, setting.default, panel, **details)
    return tree.input(String, label, None, panel, **details)


def _build(tree: Tree, features: Collection[Feature]) -> None:
    tree.group.is_modifier = True
    mesh = tree.input(Geometry, "Geometry")
    given = Inputs(**{name: _declare(tree, setting) for name, setting in INPUTS.items()})
    hidden = partial(tree.input, Float, hide_in_modifier=True, force_non_field=True)
    given.gravity = hidden("Gravity", GRAVITY, description="In the scene's units")
    vars(given).update({name: hidden(label_of(name), value) for name, value in AS_RELEASED.items()})
    is_tileable = Feature.TILEABLE in features
    given.tile = hidden("Tile", 50.0, description="The length over which it repeats") if is_tileable else None
    tree.output("Geometry", water(mesh, given, features))


def _name_of(features: Collection[Feature]) -> str:
    return " ".join(["Spline Tools", *(each.value for each in Feature if each in features), "Ocean"])


def _group(features: Collection[Feature]) -> NodeTree:
    return shared_group(_name_of(features), partial(_build, features=features), _VERSION)


def ocean_modifier(obj: Struct) -> NodesModifier | None:
    found = (e for e in obj.modifiers if _NAME.fullmatch(shared_name(getattr(e, "node_group", None))))
    return next(found, None)


def surface_of(modifier: Struct) -> Terrain:
    """The water at rest."""
    return Terrain(modifier.id_data, shared_name(modifier.node_group))


def wake_modifiers(obj: Struct) -> list[NodesModifier]:
    return [each for each in obj.modifiers if is_shared_group(getattr(each, "node_group", None), WAKE_GROUP)]


def ensure_modifier(obj: Object, features: Collection[Feature]) -> NodesModifier:
    if modifier := ocean_modifier(obj):
        return modifier
    modifier = add_modifier(obj, "Ocean", _group(features))
    if wakes := wake_modifiers(obj):  # They have outlasted one that the user deleted.
        obj.modifiers.move(len(obj.modifiers) - 1, obj.modifiers.find(wakes[0].name))
    return modifier


def is_as_released(modifier: NodesModifier) -> bool:
    return is_older(modifier.node_group, _VERSION)


def set_features(modifier: NodesModifier, features: Collection[Feature], needs_newest: bool) -> None:
    """A group from an earlier release stays for as long as it will do, with any edits that it has."""
    is_behind = needs_newest and is_as_released(modifier)
    if is_behind or not is_shared_group(modifier.node_group, _name_of(features)):
        swap_group(modifier, _group(features), [*map(label_of, INPUTS), "Gravity"])


def read_inputs(modifier: NodesModifier) -> dict[str, Any]:
    values = {name: input_for(modifier, name).get() for name in INPUTS}
    values |= {name: as_typed(value) for name, value in values.items() if isinstance(value, float)}
    return values | {"mode": values["mode"].upper(), "shore": values["shore"] or None}


def write_inputs(modifier: NodesModifier, values: Mapping[str, Any]) -> None:
    """Sets those of the values that are inputs."""
    for name in INPUTS.keys() & values.keys():
        value = values[name].title() if isinstance(INPUTS[name], Choice) else values[name]
        if value is None:
            value = 0 if isinstance(INPUTS[name], Number) else ""
        input_for(modifier, name).assign(value)


def write_gravity(modifier: NodesModifier) -> None:
    input_for(modifier, "gravity").assign(GRAVITY / context.metres_per_unit())
