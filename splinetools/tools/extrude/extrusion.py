"""The extrude tool."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bpy.types import Material, Object

from ...blender.dependencies import Part, shape_of
from ...core.sweep.limits import refuse_too_many
from ...core.sweep.morph import MorphSection
from ...core.sweep.motion import Anchored
from ...core.sweep.path_range import PathRange
from ...core.sweep.sweep import Sweep, SweepOptions, ring_poses, sweep
from ...engine.commands import command
from ...engine.inputs import Input, Sampled
from ...engine.memory import Report
from ...engine.recipe import Recipe
from ...engine.settings import Values
from ..path import path_may_bend, path_moves
from .drawings import read_drawing
from .materials import CAP
from .profiles import section_of
from .result import MeshAlongPath, Strand, motion_for, paths_for, set_motion
from .settings import Extrude


class ExtrudeTool(MeshAlongPath[Extrude]):
    name = "extrude"
    label = "Extrusion"
    settings = Extrude

    def build(self, recipe: Recipe[Extrude]) -> None:
        settings = recipe.settings
        moves, scales = path_moves(settings.path), (settings.scale_start, settings.scale_end)
        given = {
            name: value
            for name, value in settings.values().items()
            if name in SweepOptions.__dataclass_fields__
        }
        options = SweepOptions(**given, may_bend=moves and path_may_bend(settings.path))
        strands, figures = {}, Counter[str]()
        slots: dict[str, Material | str | None] = {}
        for index, path in paths_for(recipe).items():
            span = PathRange(path, settings.start, settings.end, settings.twist, scales)
            section, materials = section_of(settings.profile, settings, path)
            if settings.morph_to is not None:
                section = MorphSection(section, section_of(settings.morph_to, settings, path)[0], span.blend)
            swept = sweep(span, section, replace(options, cap_material=len(materials)))
            poses = partial(ring_poses, reach=swept.reach + 1e-9 * span.length, limit=settings.mitre_limit)
            rings = Anchored(span, swept.rings.distance, poses)
            strands[index] = Strand(swept.surface, rings, swept.surface.ring_of_vertex() if moves else None)
            slots |= {str(slot): each for slot, each in enumerate(materials)}
            slots |= {"cap": CAP} if swept.surface.caps else {}
            figures.update(_figures(span, swept))
            refuse_too_many(figures["vertices"], "Lower rings or sides, or pick one spline.")
        set_motion(recipe.owner, motion_for(recipe, strands))
        self.store(recipe, strands, slots)
        Report.of(recipe).figures = dict(figures)

    def inputs(self, recipe: Recipe[Extrude]) -> Iterator[Input]:
        yield from super().inputs(recipe)
        for each in _drawn(recipe.values):
            yield Sampled([Part(each), shape_of(each)], still=partial(_drawing_state, each))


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
