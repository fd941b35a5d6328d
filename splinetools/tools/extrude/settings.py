"""The settings of `extrude` and of `place`."""

import math

from bpy.types import Collection, Material, Object

from ...core.arrays import Triple
from ...core.errors import SplineToolsError
from ...core.sweep.builtin import BUILT_IN
from ...core.sweep.mitres import MITRE_LIMIT
from ...core.sweep.outlines import MAX_POINTS
from ...core.sweep.profile import SMOOTH_ANGLE
from ...core.sweep.shapes import Shape
from ...engine.settings import (
    REQUIRED,
    Settings,
    Unit,
    choice,
    flag,
    number,
    object_name,
    object_or_collection,
    reference,
    vector,
    whole,
)
from ..path import spline_setting
from ..path.ground import ground_setting
from ..path.positions import PathPosition, position
from ..path.stretches import only_setting
from .fields import MESH_LIKE, profile_field
from .registry import OBJECT

_INSTANCES = {"mode": ("INSTANCES", "SPANS")}
_NOTHING = (0.0, 0.0, 0.0)


def _used_by(size: str) -> dict[str, tuple[object, ...]]:
    return {"profile": tuple(name for name, kind in BUILT_IN.items() if size in kind.__dataclass_fields__)}


def _length(
    description: str, group: str = "", when: dict[str, tuple[object, ...]] | None = None
) -> float | None:
    setting: float | None = number(None, description, unit=Unit.LENGTH, above=0, group=group, when=when or {})
    return setting


def _size(name: str, description: str) -> float | None:
    return _length(description, group="Profile", when=_used_by(name))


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

    start: PathPosition = position(0.0, "Where to start", group="Along the Path")
    end: PathPosition = position(
        1.0, "Where to end. On a closed path it may lie before the start", group="Along the Path"
    )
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
    spline: int | None = spline_setting("all of them")
    lanes: int = whole(2, "How many lanes are marked", min=1, max=16, group="Profile", when=_used_by("lanes"))
    kerb_style: str = choice(
        "RACING",
        "How the kerbs are painted",
        {"RACING": "Racing: Red and white stripes", "PLAIN": "Plain: Grey concrete"},
        group="Profile",
        when=_used_by("kerb_style"),
    )
    offset: tuple[float, float] = vector(
        (0.0, 0.0), "To the right of the path, and up", size=2, group="Profile"
    )
    material: Material | None = reference(
        None, "In place of the profile's first material, and on the caps", id_type=Material, group="Surface"
    )
    only: str = only_setting("Along the Path")

    def check(self) -> None:
        if not self.scale_start and not self.scale_end:
            raise SplineToolsError("scale_start and scale_end are both 0, which leaves nothing. Raise one.")


class Place(Settings):
    object: Object | Collection = object_or_collection(REQUIRED, "What to place along the path")
    path: Object = reference(REQUIRED, "The curve to place it along", types=("CURVE",))
    spacing: float | None = number(
        None, "From one copy to the next. With a count too, at most that many", unit=Unit.LENGTH, above=0
    )
    count: int | None = whole(
        None,
        "How many copies. With no spacing either: 10 instances, or bent copies end to end",
        min=1,
        soft_max=1000,
    )
    name: str | None = object_name("object that holds the copies")
    mode: str = choice(
        "INSTANCES",
        "How the copies are made",
        {
            "INSTANCES": "Instances: Rigid copies that share their data, such as sleepers, posts and trees",
            "BEND": "Bend: One mesh of copies bent along the path, such as a guard rail or a chain",
            "SPANS": "Spans: A straight copy from each place to the next, such as the panels of a fence",
        },
    )
    upright: bool = flag(False, "Stand straight up, whatever the path's slope and roll")
    forward: str = choice(
        "AUTO",
        "The object's axis that points along the path",
        {
            "AUTO": "Auto: A skeleton's front, or else -Y. To bend or span, X if the mesh is longer that way",
            **{
                axis: f"{axis}: The {axis} axis points along the path"
                for axis in ("X", "Y", "Z", "-X", "-Y", "-Z")
            },
        },
        group="Position",
    )
    side: str = choice(
        "CENTRE",
        "What the offset counts from",
        {
            "CENTRE": "Centre: The path itself",
            "LEFT": "Left Edge: The path's own width to the left",
            "RIGHT": "Right Edge: The path's own width to the right",
        },
        group="Position",
    )
    offset: Triple = vector(_NOTHING, "To the right, along the path, and up", group="Position")
    start: PathPosition = position(0.0, "Where to start", group="Position")
    end: PathPosition = position(
        1.0, "Where to end. On a closed path it may lie before the start", group="Position"
    )
    random_offset: Triple = vector(
        _NOTHING,
        "The most that a copy strays right, along and up",
        label="Offset",
        group="Random",
        when=_INSTANCES,
    )
    random_rotation: Triple = vector(
        _NOTHING,
        "The most that a copy pitches, rolls and turns",
        unit=Unit.ANGLE,
        label="Rotation",
        group="Random",
        when=_INSTANCES,
    )
    random_scale: float = number(
        0.0,
        "The most that a copy's size differs",
        unit=Unit.FACTOR,
        min=0,
        max=1,
        label="Scale",
        group="Random",
        when=_INSTANCES,
    )
    pick_one: bool = flag(
        False,
        "Place one member of the collection at a time, chosen at random",
        group="Random",
        when=_INSTANCES,
    )
    seed: int = whole(
        0, "Another number gives another random arrangement", min=0, group="Random", when=_INSTANCES
    )
    spline: int | None = spline_setting("all of them")
    along_path: bool = flag(
        False,
        "Measure the spacing on the path, and not where the copies stand, so that rows at any offset line up",
        label="Measure on Path",
        group="Position",
    )
    at: str = choice(
        "SPACING",
        "Where the copies stand",
        {
            "SPACING": "Spacing: Evenly along the path",
            "WAYPOINTS": "Waypoints: One on each, and with a spacing or a count more evenly between",
        },
        when=_INSTANCES,
    )
    ground: Object | Collection | None = ground_setting("What the copies stand on")
    stretch: bool = flag(
        False,
        "Reach from the path down to the ground, as pillars do",
        group="Ground",
        when={"mode": ("INSTANCES",)},
    )
    only: str = only_setting("Ground")

    def check(self) -> None:
        source = self.object
        if self.stretch and self.mode == "INSTANCES" and not self.ground:
            raise SplineToolsError("stretch needs a ground to reach down to. Choose one.")
        if self.mode == "BEND" and not (
            isinstance(source, Object)
            and any(each.type in MESH_LIKE for each in (source, *source.children_recursive))
        ):
            raise SplineToolsError(f'"{source.name}" cannot be bent. Choose a mesh, or place instances.')
        if isinstance(source, Collection) and not source.all_objects:
            raise SplineToolsError(f'The collection "{source.name}" is empty. Put something in it.')
