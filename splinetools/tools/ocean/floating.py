"""`add_float`: an object heaves, pitches and rolls with the water under it.

Three hidden helpers do it without the add-on. The proxy moves as the object would on dry land, the probe
measures the water there, and the lift, a child of the probe's vertices, is what a constraint adds.
"""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import NodeTree, Object
from mathutils import Matrix

from ...blender import objects, rollback
from ...blender.bounds import parts_of
from ...blender.dependencies import Aspect, Part, blocks_of, shape_of
from ...blender.keys import action_of
from ...blender.nodes import shared_group
from ...blender.nodes.groups import is_older
from ...blender.nodes.modifiers import ModifierInput, add_modifier, swap_group
from ...blender.pose_keys import freeze_poses
from ...blender.states import own_state
from ...core.errors import SplineToolsError
from ...engine.commands import command
from ...engine.hidden import drop_helper, new_hidden
from ...engine.inputs import Input, Live, Measured
from ...engine.recipe import Recipe
from ...engine.settings import REQUIRED, Settings, Unit, number, owner, reference
from ...engine.tool import Tool
from .dry import ROLE
from .frozen import SWELL, swell_rows, swell_state
from .grid import middle_of
from .hull import hull_of, pivot_of
from .probe import TRIANGLE, UPRIGHT, build_probe
from .proxy import links_state, retrace, share_action_again
from .tables import write_table

_CONSTRAINT = "Float"
_VERSION = 3


class Floating(Settings):
    object: Object = owner("The object to put on the water")
    sea: Object = reference(REQUIRED, "The water that it floats on", types=("MESH",))
    draft: float = number(0.0, "How deep the object's origin lies under the surface", unit=Unit.LENGTH)
    stiffness: float = number(
        0.0,
        "How much it resists pitch and roll: at 0 it leans with the water, and at 1 it stays upright",
        unit=Unit.FACTOR,
        min=0,
        max=1,
    )

    def check(self) -> None:
        if self.object == self.sea:
            raise SplineToolsError(f'"{self.sea.name}" cannot float on itself. Choose another object.')


class FloatTool(Tool[Floating]):
    name = "add_float"
    label = "Float"
    settings = Floating

    def build(self, recipe: Recipe[Floating]) -> None:
        body, settings = recipe.owner, recipe.settings
        proxy, probe, lift = (_helper(recipe, role) for role in ("Course", "Probe", "Lift"))
        objects.unlock(proxy)
        objects.unlock(probe)
        if not probe.modifiers:
            add_modifier(probe, "Probe", _probe_group())
        elif is_older(probe.modifiers[0].node_group, _VERSION):
            swap_group(probe.modifiers[0], _probe_group(), [])
        if lift.parent != probe:
            lift.parent, lift.parent_type, lift.parent_vertices = probe, "VERTEX_3", (0, 1, 2)
        objects.unlock(lift)
        rollback.assign(lift, "matrix_parent_inverse", Matrix.Rotation(-UPRIGHT, 4, "X"))
        centre, reach = hull_of(body)
        if swell := swell_state(settings.sea):
            write_table(recipe, SWELL, swell, lambda: swell_rows(settings.sea))
        else:
            drop_helper(recipe, SWELL)
        inputs = {
            "Sea": settings.sea,
            "Course": proxy,
            "Draft": settings.draft,
            "Stiffness": settings.stiffness,
            "Centre": centre.tolist(),
            "Reach": reach.tolist(),
            "Pivot": pivot_of(body).tolist(),
            "Middle": middle_of(settings.sea).tolist(),
            SWELL: recipe.linked(SWELL),
        }
        for name, value in inputs.items():
            ModifierInput(probe.modifiers[0], name).assign(value)
        ours = _constrain(body, lift)
        retrace(body, proxy, [each for each in body.constraints if each != ours])

    def sync(self, recipe: Recipe[Floating]) -> None:
        if proxy := recipe.linked("Course"):
            share_action_again(recipe.owner, proxy)

    def inputs(self, recipe: Recipe[Floating]) -> Iterator[Input]:
        body, sea, probe = recipe.owner, recipe.settings.sea, recipe.linked("Probe")
        yield Live([Part(sea), shape_of(sea), Part(body, Aspect.ORIGIN)])
        # The proxy is a copy of what places the body.
        yield Measured(lambda: own_state(Part(body)), blocks_of(Part(body)))
        yield Measured(lambda: links_state(body, recipe.linked("Course")))
        yield Measured(lambda: np.round(hull_of(body), 5) + 0.0, parts_of(body))
        yield Measured(lambda: middle if (middle := middle_of(sea)).any() else None, [sea.data])
        yield Measured(lambda: swell_state(sea))
        yield Measured(lambda: probe and ModifierInput(probe.modifiers[0], "Sea").get() == sea)

    def outputs(self, recipe: Recipe[Floating]) -> list[Part]:
        return [Part(recipe.owner)]

    def edited_by_hand(self, recipe: Recipe[Floating]) -> bool:
        return constraint_of(recipe.owner) is None

    def remove(self, recipe: Recipe[Floating]) -> None:
        body = recipe.owner
        if constraint := constraint_of(body):
            rollback.on_success(lambda: body.constraints.remove(constraint))
        proxy = recipe.linked("Course")
        if proxy and action_of(proxy):
            rollback.assign(proxy.animation_data, "action", None)  # Or it might be deleted with the proxy.

    def freeze(self, recipe: Recipe[Floating], frames: range) -> None:
        ours = constraint_of(recipe.owner)
        freeze_poses(
            recipe.owner, [""], frames, lambda body: (each for each in body.constraints if each != ours)
        )
        self.remove(recipe)


FLOAT = FloatTool()


@command(Floating)
def add_float(settings: Floating) -> Object:
    """Put an object on the water. It keeps its own course and heading."""
    Recipe.put(settings.object, FLOAT, settings).build()
    return settings.object


def _probe_group() -> NodeTree:
    return shared_group("Spline Tools Float", build_probe, _VERSION)


def _helper(recipe: Recipe[Floating], role: str) -> Any:
    helper = recipe.linked(role)
    if helper is None:
        name, mesh = f"{recipe.owner.name[:40]} {role}", None
        if role == "Probe":
            mesh = rollback.created(bpy.data.meshes.new(name))
            mesh.from_pydata(TRIANGLE, [], [])
        helper = new_hidden(name, mesh)
        helper[ROLE] = role
        recipe.link(role, helper)
    return helper


def constraint_of(body: Any) -> Any:
    """Known by its target, or by its name if that was deleted."""
    for each in body.constraints:
        if each.type == "COPY_TRANSFORMS" and (
            ROLE in each.target if each.target else each.name == _CONSTRAINT
        ):
            return each
    return None


def _constrain(body: Any, lift: Object) -> Any:
    """Last in the stack, it adds the lift to the location and turns the object about its own origin."""
    constraint = constraint_of(body)
    if constraint is None:
        constraint = body.constraints.new("COPY_TRANSFORMS")
        rollback.on_failure(lambda: body.constraints.remove(constraint))
        constraint.name, constraint.mix_mode = _CONSTRAINT, "BEFORE_SPLIT"
    if constraint.target != lift:
        rollback.assign(constraint, "target", lift)
    if constraint != body.constraints[-1]:
        body.constraints.move(body.constraints.find(constraint.name), len(body.constraints) - 1)
    return constraint
