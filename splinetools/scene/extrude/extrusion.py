"""The extrude tool."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

from bpy.types import ID, Object
from mathutils import Vector

from ...core.errors import SplineToolsError
from ...core.path import Path
from ...core.sweep.builtin import BUILT_IN
from ...core.sweep.course import Course
from ...core.sweep.mitres import MITRE_LIMIT
from ...core.sweep.morph import MorphSection
from ...core.sweep.outlines import MAX_POINTS
from ...core.sweep.profile import SMOOTH_ANGLE, Profile
from ...core.sweep.sections import FixedSection, Section, built_in_section, fitted_section
from ...core.sweep.shapes import Shape, ShapeSection, is_plain_built_in, made
from ...core.sweep.sweep import SweepOptions, sweep
from ..commands import command
from ..path import path_moves, read_path, spline_setting
from ..recipe import Recipe
from ..settings import REQUIRED, Settings, Unit, flag, number, object_name, reference, whole
from . import moving
from .drawings import read_drawing
from .fields import profile_field
from .materials import CAP
from .registry import OBJECT, REGISTERED
from .result import MeshAlongPath


def _used_by(size: str) -> dict[str, tuple[object, ...]]:
    return {"profile": tuple(name for name, kind in BUILT_IN.items() if size in kind.__dataclass_fields__)}


def _length(description: str, **details: Any) -> Any:
    return number(None, description, unit=Unit.LENGTH, above=0, **details)


def _size(name: str, description: str) -> Any:
    return _length(description, group="Profile", when=_used_by(name))


def fraction(default: float, description: str, group: str) -> Any:
    return number(default, description, unit=Unit.FACTOR, min=0, max=1, group=group)


class Extrude(Settings):
    path: Object = reference(REQUIRED, "The curve to extrude along", types=("CURVE",))
    profile: str | Object | Shape = profile_field("CIRCLE", "The cross-section")
    width: float | None = _length(
        "From side to side, without kerbs. If not set, the path's own widths, or else 1",
        when={"profile": (*BUILT_IN, OBJECT)},
    )
    sides: int = whole(
        16, "Points round a circle", min=3, max=MAX_POINTS, soft_max=128, when=_used_by("sides")
    )
    rings: int | None = whole(
        None,
        "How many rings, evenly spaced. If not set, as the bends need",
        min=2,
        soft_max=2000,
        group="Rings",
    )
    caps: bool = flag(True, "Close the ends", group="Surface")
    tile: float | None = _length(
        "Length of path for one repeat of the texture. If not set, it is not stretched", group="Surface"
    )
    name: str | None = object_name("extrusion")

    thickness: float | None = _size("thickness", "Of a hollow profile's wall, a road's slab, or a rail")
    height: float | None = _size("height", "From top to bottom. If not set, in proportion to the width")
    kerbs: bool = flag(True, "Add a kerb outside each edge", group="Profile", when=_used_by("kerbs"))
    kerb_width: float | None = _size("kerb_width", "Of each kerb. If not set, 3% of the road's width")
    kerb_height: float | None = _size("kerb_height", "Above the road. If not set, 1% of the road's width")
    fit_width: bool = flag(
        False, "Centre the object and stretch it to the width", group="Profile", when={"profile": (OBJECT,)}
    )

    start: float = fraction(0.0, "Where to start, as a share of the path's length", "Along the Path")
    end: float = fraction(1.0, "Where to end. On a closed path it may lie before the start", "Along the Path")
    scale_start: float = number(
        1.0,
        "Size of the profile at the start",
        label="Start Scale",
        min=0,
        soft_max=10,
        group="Along the Path",
    )
    scale_end: float = number(
        1.0,
        "Size of the profile at the end, or half way round a closed path",
        label="End Scale",
        min=0,
        soft_max=10,
        group="Along the Path",
    )
    twist: float = number(
        0.0,
        "Turn about the path from start to end",
        unit=Unit.ANGLE,
        min=-1e5,
        max=1e5,
        group="Along the Path",
    )
    morph_to: str | Object | Shape | None = profile_field(
        None, "The profile to have become at the end, or half way round a closed path", group="Along the Path"
    )

    spacing: float | None = _length("From ring to ring. Not used if rings is set", group="Rings")
    tolerance: float | None = _length(
        "How far the mesh may stray between rings. If not set, 0.2% of the profile's size", group="Rings"
    )
    rings_at_waypoints: bool = flag(
        True, "Put a ring at every point of the path, needed or not", label="At Waypoints", group="Rings"
    )
    mitre_limit: float = number(
        MITRE_LIMIT,
        "The most that a corner may stick out, as a multiple of the width",
        min=1,
        max=100,
        group="Rings",
    )
    smooth_angle: float = number(
        SMOOTH_ANGLE,
        "Corners that turn by more are shaded sharp",
        unit=Unit.ANGLE,
        min=0,
        max=math.pi,
        group="Surface",
    )
    spline: int | None = spline_setting()

    def check(self) -> None:
        if not self.scale_start and not self.scale_end:
            raise SplineToolsError("scale_start and scale_end are both 0, which leaves nothing. Raise one.")


class ExtrudeTool(MeshAlongPath[Extrude]):
    name = "extrude"
    label = "Extrusion"
    settings = Extrude

    def build(self, recipe: Recipe[Extrude]) -> None:
        settings = recipe.settings
        if recipe.owner in (settings.profile, settings.morph_to):
            raise SplineToolsError("An extrusion cannot be its own profile. Choose another object.")
        path = read_path(settings.path, settings.spline)
        course = Course(
            path, settings.start, settings.end, settings.twist, (settings.scale_start, settings.scale_end)
        )
        section, materials = _section(settings.profile, settings, path)
        if settings.morph_to is not None:
            section = MorphSection(section, _section(settings.morph_to, settings, path)[0], course.blend)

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
        recipe.remember(figures={**figures, "repaired_folds": len(swept.folds)})

    def inputs(self, recipe: Recipe[Extrude]) -> Iterable[ID | None]:
        return [*super().inputs(recipe), *(each.data for each in _drawn(self.read(recipe)))]

    def state(self, recipe: Recipe[Extrude]) -> object:
        return super().state(recipe), [read_drawing(each).state() for each in _drawn(self.read(recipe))]


def _drawn(values: dict[str, Any]) -> list[Object]:
    return [values[name] for name in ("profile", "morph_to") if isinstance(values[name], Object)]


def _section(profile: Any, settings: Extrude, path: Path) -> tuple[Section, list[Any]]:
    """With its materials, of which stock ones go by name."""
    follow_widths = settings.width is None and path.has_widths
    width = settings.width or (_mean_width(path) if follow_widths else 1.0)
    if isinstance(profile, Object):
        drawing = read_drawing(profile)
        outlines = drawing.outlines(settings.smooth_angle)
        section = (
            fitted_section(outlines, width, follow_widths)
            if settings.fit_width
            else FixedSection(Profile(outlines))
        )
        return section, drawing.materials or ["Extrusion"]
    if isinstance(profile, str) and profile in BUILT_IN:
        sizes: dict[str, Any] = {
            field.name: getattr(settings, field.name, field.default)
            for field in dataclasses.fields(BUILT_IN[profile])
        }
        built_in = BUILT_IN[profile](**{**sizes, "width": width})
        return built_in_section(built_in, follow_widths, settings.smooth_angle), list(built_in.materials)
    shape: Any = made(REGISTERED[profile] if isinstance(profile, str) else profile)
    if is_plain_built_in(shape):
        return built_in_section(shape, False, settings.smooth_angle), list(shape.materials)
    return ShapeSection(shape, settings.path, path.length, settings.smooth_angle, Vector), ["Extrusion"]


def _mean_width(path: Path) -> float:
    rings = Course(path).rings(Course(path).evenly(64))
    return float((rings.width_left + rings.width_right).mean()) or 1.0


EXTRUDE = ExtrudeTool()


@command(Extrude)
def extrude(settings: Extrude) -> Object:
    """Make a mesh along the path, with UVs and caps, that follows when the path is edited."""
    profile = settings.profile
    kind = profile.title() if isinstance(profile, str) and profile in ("ROAD", "RAILS") else "Extrusion"
    return EXTRUDE.make(settings, settings.name or kind, settings.path)
