"""The extrude tool."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import field, replace
from functools import partial

from bpy.types import Material, Object

from ...blender.dependencies import Part, shape_of
from ...core.ground.bed import bore_height
from ...core.sweep.limits import refuse_too_many
from ...core.sweep.morph import MorphSection
from ...core.sweep.motion import Anchored
from ...core.sweep.path_range import PathRange
from ...core.sweep.sections import OffsetSection
from ...core.sweep.sweep import Sweep, SweepOptions, ring_poses, sweep
from ...engine import live
from ...engine.commands import command
from ...engine.inputs import Input, Measured, Sampled
from ...engine.memory import Memory, Report
from ...engine.recipe import Recipe, recipe_of
from ...engine.settings import Values
from ..path import path_may_bend, path_moves
from ..path.stretches import carvings_of
from .drawings import read_drawing
from .materials import CAP
from .profiles import section_of
from .radius import has_new_path
from .result import MeshAlongPath, Strand, set_motion, spans_for
from .settings import Extrude


class Lined(Memory):
    bore: Values = field(default_factory=dict)
    """The sizes of the tunnel, for when its carving is frozen, applied or removed."""


class ExtrudeTool(MeshAlongPath[Extrude]):
    name = "extrude"
    label = "Extrusion"
    settings = Extrude

    def sync(self, recipe: Recipe[Extrude]) -> None:
        super().sync(recipe)
        if recipe.values["profile"] == "TUNNEL":
            Lined.of(recipe).bore = _bore_for(recipe)

    def build(self, recipe: Recipe[Extrude]) -> None:
        settings = recipe.settings
        strands, figures, moves = {}, Counter[str](), path_moves(settings.path)
        slots: dict[str, Material | str | None] = {}
        for index, (span, swept, materials) in sweeps_of(recipe).items():
            poses = partial(ring_poses, reach=swept.reach + 1e-9 * span.length, limit=settings.mitre_limit)
            rings = Anchored(span, swept.rings.distance, poses)
            strands[index] = Strand(swept.surface, rings, swept.surface.ring_of_vertex() if moves else None)
            slots |= {
                str(slot): each
                for slot, each in enumerate([settings.material or materials[0], *materials[1:]])
            }
            slots |= (
                {"cap": settings.material or (materials[0] if settings.profile == "TUNNEL" else CAP)}
                if swept.surface.caps
                else {}
            )
            figures.update(_figures(span, swept))
        self.store(recipe, strands, slots, set_motion)
        Report.of(recipe).figures = dict(figures)
        if settings.profile == "ROAD":  # The path's followers drive on it, and may not know of it yet.
            live.mark_readers(settings.path)

    def inputs(self, recipe: Recipe[Extrude]) -> Iterator[Input]:
        yield from super().inputs(recipe)
        for each in _drawn(recipe.values):
            yield Sampled([Part(each), shape_of(each)], still=partial(_drawing_state, each))
        if material := recipe.values["material"]:
            yield Measured(lambda: material.name)
        if recipe.values["profile"] == "TUNNEL":
            carvings = carvings_of(recipe.values["path"])
            watched = [block for each in carvings for block in (each.owner, each.stored.road)]
            yield Measured(lambda: _tunnel_sizes(recipe), [*watched, recipe.values["path"]])


def sweeps_of(recipe: Recipe[Extrude]) -> dict[int, tuple[PathRange, Sweep, list[Material | str | None]]]:
    """For each of `spans_for`: the range, the surface in the world, and its materials."""
    settings = recipe.settings
    if settings.profile == "TUNNEL":
        settings = settings.changed(**_tunnel_sizes(recipe))
    given = {
        name: value for name, value in settings.values().items() if name in SweepOptions.__dataclass_fields__
    }
    options = SweepOptions(**given, may_bend=path_moves(settings.path) and path_may_bend(settings.path))
    span_of = partial(
        PathRange,
        twist=settings.twist,
        scales=(settings.scale_start, settings.scale_end),
        least_scale=OffsetSection.LEAST_SCALE if any(settings.offset) else -math.inf,
    )
    found, vertices = {}, 0
    for index, span in spans_for(recipe, span_of).items():
        section, materials = section_of(settings.profile, settings, span.path)
        if settings.morph_to is not None:
            section = MorphSection(section, section_of(settings.morph_to, settings, span.path)[0], span.blend)
        if any(settings.offset):
            section = OffsetSection(section, settings.offset)
        swept = sweep(span, section, replace(options, cap_material=len(materials)))
        found[index] = span, swept, materials
        vertices += swept.surface.counts[0]
        refuse_too_many(vertices, "Lower rings or sides, or pick one spline.")
    return found


def _tunnel_sizes(recipe: Recipe[Extrude]) -> Values:
    """What is not set comes from the path's road, so that a lining fits the bore that was carved for it."""
    settings = recipe.settings
    if not (bore := _bore_for(recipe)):
        return {}
    return {
        "width": settings.width or bore["width"],
        "height": settings.height or bore["height"],
        "offset": settings.offset if any(settings.offset) else tuple(bore["offset"]),
    }


def _bore_for(recipe: Recipe[Extrude]) -> Values:
    carvings = carvings_of(recipe.values["path"]) if recipe.values["path"] else []
    roads = {each: road for each in carvings if (road := recipe_of(each.stored.road, EXTRUDE))}
    for carving, road in roads.items():
        if depth := carving.values["tunnel_depth"]:
            width = road.values["width"]
            carved = Report.of(carving).figures.get("width", recipe.values["width"] or width or 1.0)
            height = round(bore_height(carved, depth), 4)
            return {"width": width, "height": height, "offset": list(road.values["offset"])}
    return {} if roads or has_new_path(recipe) else Lined.of(recipe).bore


def _figures(span: PathRange, swept: Sweep) -> Values:
    vertices, _, faces, _ = swept.surface.counts
    sizes = {"length": span.length, "rings": len(swept.rings), "vertices": vertices, "faces": faces}
    return {**sizes, "repaired_folds": len(swept.folds)}


def _drawing_state(profile: Object) -> object:
    return read_drawing(profile).state()


def _drawn(values: Values) -> list[Object]:
    return [values[name] for name in ("profile", "morph_to") if isinstance(values[name], Object)]


EXTRUDE = ExtrudeTool()


@command(Extrude)
def extrude(settings: Extrude) -> Object:
    """Make a mesh along the path, with UVs and caps, that follows when the path is edited."""
    profile = settings.profile
    kind = profile.title() if isinstance(profile, str) and profile in ("ROAD", "RAILS") else "Extrusion"
    return EXTRUDE.make(settings, settings.name or kind, settings.path)
