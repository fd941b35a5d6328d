"""The extrude tool."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from bpy.types import Object

from ...blender.dependencies import Part, shape_of
from ...core.sweep.course import Course
from ...core.sweep.morph import MorphSection
from ...core.sweep.sweep import SweepOptions, sweep
from ...engine.commands import command
from ...engine.inputs import Input, Sampled
from ...engine.memory import Report
from ...engine.recipe import Recipe
from ..path import path_moves
from . import moving
from .drawings import read_drawing
from .materials import CAP
from .profiles import section_of
from .result import MeshAlongPath
from .settings import Extrude


class ExtrudeTool(MeshAlongPath[Extrude]):
    name = "extrude"
    label = "Extrusion"
    settings = Extrude

    def build(self, recipe: Recipe[Extrude]) -> None:
        settings = recipe.settings
        path = self.path_for(recipe)
        course = Course(
            path, settings.start, settings.end, settings.twist, (settings.scale_start, settings.scale_end)
        )
        section, materials = section_of(settings.profile, settings, path)
        if settings.morph_to is not None:
            section = MorphSection(section, section_of(settings.morph_to, settings, path)[0], course.blend)

        link = moving.Link(settings.path, settings.spline, course) if path_moves(settings.path) else None
        options = {
            name: value
            for name, value in settings.values().items()
            if name in SweepOptions.__dataclass_fields__
        }
        may_bend = bool(link and link.may_bend)
        swept = sweep(
            course, section, SweepOptions(**options, cap_material=len(materials), may_bend=may_bend)
        )

        surface, rings = swept.surface, swept.rings
        slots = {str(index): each for index, each in enumerate(materials)} | (
            {"cap": CAP} if surface.caps else {}
        )
        attributes = link.attributes(rings, surface.ring_of_vertex()) if link else {}
        moving.set_modifier(recipe.owner, link, settings.mitre_limit)
        self.store(recipe, surface, slots, attributes)
        vertices, _, faces, _ = surface.counts
        figures = {"length": course.length, "rings": len(rings), "vertices": vertices, "faces": faces}
        Report.of(recipe).figures = {**figures, "repaired_folds": len(swept.folds)}

    def inputs(self, recipe: Recipe[Extrude]) -> Iterator[Input]:
        yield from super().inputs(recipe)
        for each in _drawn(recipe.values):
            yield Sampled([Part(each), shape_of(each)], still=partial(_drawing_state, each))


def _drawing_state(profile: Object) -> object:
    return read_drawing(profile).state()


def _drawn(values: dict[str, Any]) -> list[Object]:
    return [values[name] for name in ("profile", "morph_to") if isinstance(values[name], Object)]


EXTRUDE = ExtrudeTool()


@command(Extrude)
def extrude(settings: Extrude) -> Object:
    """Make a mesh along the path, with UVs and caps, that follows when the path is edited."""
    profile = settings.profile
    kind = profile.title() if isinstance(profile, str) and profile in ("ROAD", "RAILS") else "Extrusion"
    return EXTRUDE.make(settings, settings.name or kind, settings.path)
