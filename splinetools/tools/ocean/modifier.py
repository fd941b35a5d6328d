"""The ocean's modifier. Its inputs are generated from the settings, and are the only store of them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from bpy.types import NodesModifier, NodeTree, Object

from ...blender import context
from ...blender.nodes import Float, Geometry, Integer, Socket, String, Tree, shared_group
from ...blender.nodes.groups import is_shared_group
from ...blender.nodes.modifiers import ModifierInput, add_modifier, find_modifier, swap_group
from ...core.units import GRAVITY
from ...engine.settings import Choice, Number, Setting, Unit, Whole
from ...engine.settings.values import as_typed
from .settings import INPUTS
from .waves import Inputs, water

_GROUPS = {False: "Spline Tools Ocean", True: "Spline Tools Tileable Ocean"}
"""A tileable sea has a group of its own, so that no other sea pays for its nodes."""
_SUBTYPES = {Unit.LENGTH: "DISTANCE", Unit.ANGLE: "ANGLE", Unit.FACTOR: "FACTOR"}


def label_of(name: str) -> str:
    return name.replace("_", " ").title()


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


def _build(tree: Tree, tileable: bool) -> None:
    tree.group.is_modifier = True
    mesh = tree.input(Geometry, "Geometry")
    given = Inputs(**{name: _declare(tree, setting) for name, setting in INPUTS.items()})
    hidden = partial(tree.input, Float, hide_in_modifier=True, force_non_field=True)
    given.gravity = hidden("Gravity", GRAVITY, description="In the scene's units")
    given.tile = hidden("Tile", 50.0, description="The length over which it repeats") if tileable else None
    tree.output("Geometry", water(mesh, given))


def _group(tileable: bool) -> NodeTree:
    return shared_group(_GROUPS[tileable], partial(_build, tileable=tileable))


def ocean_modifier(obj: Object) -> NodesModifier | None:
    return find_modifier(obj, _GROUPS[False]) or find_modifier(obj, _GROUPS[True])


def ensure_modifier(obj: Object, tileable: bool) -> NodesModifier:
    return ocean_modifier(obj) or add_modifier(obj, "Ocean", _group(tileable))


def write_tile(modifier: NodesModifier, tileable: bool, size: float) -> None:
    if not is_shared_group(modifier.node_group, _GROUPS[tileable]):
        swap_group(modifier, _group(tileable), [*map(label_of, INPUTS), "Gravity"])
    if tileable:
        input_for(modifier, "tile").assign(size)


def input_for(modifier: NodesModifier, setting: str) -> ModifierInput:
    return ModifierInput(modifier, label_of(setting))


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
