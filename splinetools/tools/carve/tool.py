"""`carve`: a terrain has a recipe for each road, and one modifier for all of them."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from bpy.types import ID, Object

from ...blender import edits, objects, rollback
from ...blender.dependencies import Part, shape_of
from ...blender.ground import Terrain, ground_of
from ...blender.nodes import shared_group
from ...blender.nodes.modifiers import ModifierInput, add_modifier, find_modifier, remove_modifier
from ...blender.types import mesh_of
from ...core.errors import SplineToolsError, collected_warnings, warn
from ...core.ground.bed import BRIDGE, TUNNEL, Bed
from ...core.ground.earthworks import Earthworks
from ...core.ground.runs import Runs
from ...engine.commands import command
from ...engine.hidden import drop_helper, helper_object, release_helpers
from ...engine.inputs import Input, Measured, Result, Sampled, digest_of
from ...engine.memory import Memory, Report
from ...engine.recipe import Recipe, recipes_of
from ...engine.settings import REQUIRED, Settings, Unit, Values, number, owner, reference
from ...engine.tool import Tool
from ..path import ground as paths
from .beds import beds_of, is_river, road_of, surface_of
from .modifier import PATCHES, replace_faces
from .patching import patch_for


class Carve(Settings):
    ground: Object = owner("The terrain", types=("MESH",))
    road: Object = reference(REQUIRED, "The extrusion that it is fitted to", types=("MESH",))
    slope: float = number(
        math.radians(35),
        "Of cuttings and embankments",
        unit=Unit.ANGLE,
        min=math.radians(5),
        max=math.radians(85),
    )
    bridge_height: float | None = number(
        None, "Where the road is higher than this over the land, nothing is filled. If not set, no bridges",
        unit=Unit.LENGTH, min=0, unset=-1, soft_max=50, unset_label="None",
    )  # fmt: skip
    tunnel_depth: float | None = number(
        None, "Where the road is deeper than this under the land, nothing is cut. If not set, no tunnels",
        unit=Unit.LENGTH, above=0, soft_max=50, unset_label="None",
    )  # fmt: skip

    def check(self) -> None:
        if self.ground == self.road:
            raise SplineToolsError(f'"{self.road.name}" cannot carve itself. Choose a terrain and a road.')


class Patched(Memory):
    inputs: str = ""
    """A digest of what all the terrain's roads read, when the patch was made."""


class CarveTool(Tool[Carve]):
    name = paths.CARVE
    label = "Carve"
    settings = Carve
    object_type = "MESH"

    def sync(self, recipe: Recipe[Carve]) -> None:
        paths.note_carved_path(recipe)

    def inputs(self, recipe: Recipe[Carve]) -> Iterator[Input]:
        ground = recipe.owner
        yield Sampled(Terrain(ground, paths.CARVE_GROUP).parts)
        yield Measured(lambda: [each.material and each.material.name for each in ground.material_slots])
        yield Measured(lambda: (self.edited_by_hand(recipe), self._has_patch(recipe)))
        road_of(recipe)
        for each in self._usable(ground):
            road = road_of(each)
            yield from (
                Result(road),
                Sampled([Part(road.owner), shape_of(mesh_of(road.owner))]),
                *road.inputs(),
            )
            yield Measured(partial(_state_of, each, road), [road.owner])

    def _usable(self, ground: Object) -> list[Recipe[Carve]]:
        """One whose road is gone says so itself, and does not hold the others up."""
        found = []
        for each in recipes_of(ground, self):
            with suppress(SplineToolsError):
                if road_of(each).inputs() and not objects.deleted_among([each.settings.road]):
                    found.append(each)
        return found

    def _has_patch(self, recipe: Recipe[Carve]) -> bool:
        """A duplicate starts with its original's."""
        modifier = find_modifier(recipe.owner, paths.CARVE_GROUP)
        return bool(modifier and ModifierInput(modifier, PATCHES[0]).get() == recipe.linked(PATCHES[0]))

    def edited_by_hand(self, recipe: Recipe[Carve]) -> bool:
        return find_modifier(recipe.owner, paths.CARVE_GROUP) is None

    def build(self, recipe: Recipe[Carve]) -> None:
        ground, everyone = recipe.owner, recipes_of(recipe.owner, self)
        modifier = find_modifier(ground, paths.CARVE_GROUP)
        is_asked_for = recipe.item.fingerprint in ("", recipe.fingerprint())
        if is_asked_for or Patched.of(recipe).inputs != digest_of(recipe.inputs()):
            if modifier is None:
                modifier = add_modifier(ground, "Carve", shared_group(paths.CARVE_GROUP, replace_faces))
                modifier.show_in_editmode = False
            terrain = Terrain(ground, paths.CARVE_GROUP)
            terrains = [
                terrain,
                *[Terrain(ground, terrain.before, for_render=True)] * terrain.differs_in_render,
            ]
            for role, each in zip(PATCHES, [*terrains, None], strict=False):
                helper = self._patch(recipe, role, each) if each else None
                if helper is None:
                    drop_helper(recipe, role)
                for other in everyone:
                    other.link(role, helper)
                ModifierInput(modifier, role).assign(helper)
            ModifierInput(modifier, "Weld").assign(
                float(np.float32(1e-7 * np.abs(np.array(ground.bound_box)).max() + 1e-9))
            )
            for other in everyone:
                Patched.of(other).inputs = digest_of(recipe.inputs())
        if not Report.of(recipe).figures.get("faces_changed"):
            warn(f'"{recipe.settings.road.name}" does not reach "{ground.name}", so nothing is carved.')
        _tell_path(recipe)

    def _patch(self, recipe: Recipe[Carve], role: str, terrain: Terrain) -> Object:
        ground, everyone = ground_of([terrain]), self._usable(recipe.owner)
        with collected_warnings():  # Those about a road are in its own panel.
            beds = {each: beds_of(each, ground) for each in dict.fromkeys([recipe, *everyone])}
        if not any(beds.values()):
            raise SplineToolsError(f'"{recipe.settings.road.name}" is empty. Choose another road.')
        runs = Runs([bed for each in beds.values() for bed in each], ground)
        works = Earthworks(runs, surface_of(map(road_of, beds)))
        write, patch = patch_for(terrain, works)
        recipe.link(role, next(filter(None, (each.linked(role) for each in (recipe, *everyone))), None))
        helper = helper_object(recipe, role)

        def replace() -> None:
            write(mesh_of(helper))
            edits.note(mesh_of(helper))

        # An earlier patch could not be brought back, so it is replaced last of all.
        rollback.on_success(replace) if mesh_of(helper).vertices else replace()
        for each, own in beds.items() if not terrain.for_render else ():
            Report.of(each).figures = {
                **_figures(own),
                "faces_changed": len(patch.replaced),
                "triangles": len(patch.triangles),
            }
        return helper

    def written(self, recipe: Recipe[Carve]) -> tuple[ID | None, tuple[str, ...]]:
        helper = recipe.linked(PATCHES[0])
        return helper and helper.data, ("inputs",)

    def remove(self, recipe: Recipe[Carve]) -> None:
        _tell_path(recipe)
        if others := [each for each in recipes_of(recipe.owner, self) if each != recipe]:
            for role in PATCHES:
                recipe.link(role, None)  # They go on with the patch, and build it again without this road.
            others[0].set(fingerprint="")
        elif modifier := find_modifier(recipe.owner, paths.CARVE_GROUP):
            remove_modifier(recipe.owner, modifier)

    def freeze(self, recipe: Recipe[Carve], frames: range) -> None:
        """The modifier stays, with the patch as it is."""
        release_helpers(recipe)
        if path := paths.path_carved_by(recipe):
            paths.keep_on_uncarved(path, recipe.owner)


def _state_of(carving: Recipe[Carve], road: Recipe[Settings]) -> object:
    return carving.settings_digest(), road.settings_digest(), is_river(road)


def _tell_path(recipe: Recipe[Carve]) -> None:
    """What is limited to the road's bridges or tunnels reads the path, and is so checked again."""
    if path := paths.path_carved_by(recipe):
        path.update_tag()


def _figures(beds: list[Bed]) -> Values:
    spans = {
        kind: [span for bed in beds for span in bed.stretches.spans(kind, False)] for kind in (BRIDGE, TUNNEL)
    }
    return {
        "width": max((bed.width for bed in beds), default=0.0),
        "bridges": len(spans[BRIDGE]),
        "tunnels": len(spans[TUNNEL]),
    }


CARVE = CarveTool()


@command(Carve)
def carve(settings: Carve) -> Object:
    """Fit a terrain to a road, with cuttings and embankments. It is a modifier, and follows edits to both."""
    if find_modifier(settings.ground, paths.CARVE_GROUP) and not recipes_of(settings.ground, CARVE):
        raise SplineToolsError(
            f'"{settings.ground.name}" has a frozen Carve modifier. Apply it or delete it, and carve again.'
        )
    carvings = recipes_of(settings.ground, CARVE)
    same = [each for each in carvings if each.stored.road == settings.road]
    roadless = [
        each for each in carvings if not each.stored.road or objects.deleted_among([each.stored.road])
    ]
    if recipe := next(iter(same + roadless), None):
        recipe.write(settings)
        recipe.set(fingerprint="")
    else:
        recipe = Recipe.add(settings.ground, CARVE, settings)
    recipe.build()
    return settings.ground
