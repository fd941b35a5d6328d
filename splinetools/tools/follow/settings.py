"""What a follower is told."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bpy.types import Collection, Object

from ...blender import context
from ...blender.axes import FORWARD_AXES
from ...blender.keys import LAST_FRAME
from ...blender.types import curve_of
from ...core.errors import SplineToolsError, warn
from ...engine.recipe import recipe_of
from ...engine.settings import (
    REQUIRED,
    Reference,
    Settings,
    Unit,
    Values,
    Whole,
    bone,
    choice,
    column,
    flag,
    frame,
    number,
    owner,
    reference,
    vector,
    whole,
)
from ..path import spline_setting, waypoints_of
from ..path.ground import ground_setting
from ..path.positions import PathPosition, position
from ..path.tool import PATH
from ..subjects.switches import Switching
from .timings import TIMINGS

TIMETABLE = "timetable"
_PACED = {"timing": ("CONSTANT", "SEGMENTS", "WAYPOINTS")}
_DRIVE, _COAST, _WAYPOINTS = ({"timing": (name,)} for name in ("DRIVE", "COAST", "WAYPOINTS"))
_PART_WAY = {"timing": tuple(name for name in TIMINGS if name not in ("WAYPOINTS", "CURVE"))}
_TURNED = {"rotation": ("PATH", "WAYPOINTS", "TARGET")}
_ROTATIONS = {
    "PATH": "Along Path: Face the way it goes",
    "WAYPOINTS": "Waypoints: Turn through each waypoint's own rotation",
    "TARGET": "At Target: Look at an object",
    "KEEP": "Keep: Leave the rotation as it is",
}


def _length(default: float | None, description: str, **options: Any) -> Any:
    return number(default, description, unit=Unit.LENGTH, **options)


def _speed(description: str, **options: Any) -> Any:
    return number(None, description, unit=Unit.SPEED, **options)


def _force(default: float, description: str) -> Any:
    return number(
        None, f"{description}. If not set, {default:g} m/s²", unit=Unit.ACCELERATION, above=0, when=_DRIVE
    )


def _ease(description: str) -> Any:
    return number(0.0, description, unit=Unit.TIME, min=0, soft_max=10, when=_PACED, group="Timing")


def rows_wanted(path: Object) -> int:
    if built := recipe_of(path, PATH):
        return len(waypoints_of(path)) + int(built.stored.closed)
    spline = next(iter(curve_of(path).splines), None)
    if spline is None or spline.type == "NURBS":
        return 0
    return len(spline.bezier_points) + len(spline.points) + int(spline.use_cyclic_u)


def _stops(values: Values) -> Sequence[Object | int] | None:
    """What each row of a timetable is for: a waypoint, or else a number."""
    path = values["path"]
    if not path or path.is_missing:
        return None
    waypoints = waypoints_of(path)
    return [*waypoints, *range(rows_wanted(path) - len(waypoints))]


def arrivals_setting() -> Any:
    return column(
        None,
        "The frame on which a waypoint is reached. If not set, it is passed on the way",
        Whole(None, "", name="arrival", unit=Unit.FRAMES, min=0, max=LAST_FRAME, unset=-1),
        table=TIMETABLE,
        rows_for=_stops,
    )


def holds_setting() -> Any:
    return column(
        None,
        "How many frames it stands at a waypoint",
        Whole(0, "", name="hold", unit=Unit.FRAMES, min=0, max=LAST_FRAME),
        table=TIMETABLE,
    )


class _Travelling(Settings):
    path: Object = reference(REQUIRED, "The curve to travel along", types=("CURVE",))
    frame_start: int | None = frame(
        None,
        "The frame of the first pose, which shifts a timetable. If not set, the scene's first",
        label="Start Frame",
        when={"timing": tuple(name for name in TIMINGS if name != "CURVE")},
    )
    duration: float | None = number(
        None,
        "How long it takes, all laps together. With no speed or timetable either, 3 seconds",
        unit=Unit.TIME,
        above=0,
        instead_of="speed",
        when=_PACED,
    )
    speed: float | None = _speed(
        "Speed along the path, in place of a duration", above=0, instead_of="duration", when=_PACED
    )
    timing: str = choice(
        "CONSTANT", "What decides the speed", {name: each.text for name, each in TIMINGS.items()}
    )
    arrivals: Sequence[int | None] | None = arrivals_setting()
    holds: Sequence[int] | None = holds_setting()
    rotation: str = choice("PATH", "Which way it faces", _ROTATIONS)
    forward: str = choice(
        "AUTO", "The object's axis that leads", FORWARD_AXES, when={"rotation": ("PATH", "TARGET")}
    )
    de_casteljau: bool = flag(
        True, "Find points by repeated interpolation, or else from the polynomial. They agree", group="Path"
    )
    laps: float = number(
        1.0, "How many times it takes the path", above=0, max=10_000, soft_max=10, group="Timing"
    )
    wheelbase: float = _length(
        0.0, "From axle to axle, for one that does not steer. Both stay on the path", min=0, group="Vehicle"
    )
    bank: float = number(
        0.0,
        "How far it leans into bends: 1 is as far as speed and bend ask",
        min=-10,
        max=10,
        soft_max=2,
        group="Vehicle",
    )
    target: Object | None = reference(None, "The object to look at", when={"rotation": ("TARGET",)})
    ease_in: float = _ease("Time taken to get up to speed")
    ease_out: float = _ease("Time taken to come to a stop")
    ping_pong: bool = flag(False, "Each lap goes there and back", label="Ping-Pong", group="Timing")
    turn_round: bool = flag(
        True, "Face the way back, or else back up", when={"ping_pong": (True,)}, group="Timing"
    )
    repeat: bool = flag(
        False, "Repeat the keys for ever. The time is rounded to whole frames", group="Timing"
    )
    speed_up: float = number(
        1.0,
        "How many times faster a timetable or a recorded track plays",
        above=0,
        soft_max=100,
        when=_WAYPOINTS,
        group="Timing",
    )
    top_speed: float | None = _speed(
        "The fastest that it drives. If not set, the speed, or 30 m/s", above=0, when=_DRIVE
    )
    grip: float | None = _force(8, "The most sideways acceleration in a bend")
    acceleration: float | None = _force(4, "How hard it speeds up")
    braking: float | None = _force(8, "How hard it slows down")
    start_speed: float | None = _speed(
        "Speed at the start. If not set, a drive starts from rest or flying on a loop, and coasting at 1 m/s",
        min=0,
        unset=-1,
        when={"timing": ("DRIVE", "COAST")},
    )
    end_speed: float | None = _speed(
        "The most speed at the end. If not set, it stops, unless flying", min=0, unset=-1, when=_DRIVE
    )
    friction: float = number(
        0.0, "Rolling resistance: 0.02 slows it as a climb of 2% does", min=0, max=1, when=_COAST
    )
    start: PathPosition = position(0.0, "Where to start", when=_PART_WAY, group="Path")
    end: PathPosition | None = position(
        None,
        "Where to end. If not set, at the end of the path, or after a whole lap",
        when=_PART_WAY,
        group="Path",
    )
    spline: int | None = spline_setting()
    offset_side: float = _length(0.0, "How far to the right of the path", label="Side", group="Pose")
    offset_up: float = _length(0.0, "How far above the path", label="Height", group="Pose")
    yaw_only: bool = flag(False, "Stay upright on slopes, as a walker does", group="Pose")
    turn_distance: float | None = _length(
        None,
        "How far it goes while it turns a sharp corner. If not set, what it covers in a third of a second",
        min=0,
        unset=-1,
        label="Turn Distance",
        group="Pose",
    )
    bank_smoothing: float = number(
        0.5,
        "The time over which the lean is averaged",
        unit=Unit.TIME,
        min=0,
        max=10,
        label="Smoothing",
        group="Vehicle",
    )

    def check(self) -> None:
        if self.duration and self.speed:
            raise SplineToolsError("Both a duration and a speed are given. Give only one of them.")
        if self.rotation == "TARGET" and self.target is None:
            raise SplineToolsError("There is no target to look at. Choose one, or another rotation.")

    @property
    def first_frame(self) -> int:
        return context.scene().frame_start if self.frame_start is None else self.frame_start

    @property
    def plain_timing(self) -> str:
        """The one that a new curve is made from."""
        return "WAYPOINTS" if self.arrivals or self.holds else "CONSTANT"

    def warn_of_unused(self) -> None:
        """For a call. The panel hides these settings, and keeps them for when the mode comes back."""
        if self.timing == "CURVE":  # They shape the curve that it starts with.
            self.changed(timing=self.plain_timing).warn_of_unused()
            return
        if (self.arrivals or self.holds) and self.timing != "WAYPOINTS":
            warn("arrivals and holds are not used by this timing. Set timing to WAYPOINTS.")
        for name in ("duration", "ease_in", "ease_out", "start", "end", "target", "grip", "friction"):
            ((mode, users),) = self.declared[name].when.items()
            if getattr(self, name) and getattr(self, mode) not in users:
                warn(f"{name} is not used by this {mode}. Set {mode} to {' or '.join(map(str, users))}.")


class _Directed(Settings):
    target_bone: str | None = bone(
        None,
        "The bone to look at, if the target is an armature",
        of="target",
        label="Bone",
        when={"rotation": ("TARGET",)},
    )
    aim_smoothing: float = number(
        0.0,
        "The time over which the aim at a target is averaged. It looks ahead too, so it does not lag",
        unit=Unit.TIME,
        min=0,
        max=10,
        label="Smoothing",
        when=_TURNED,
        group="Camera",
    )
    aim_offset: tuple[float, float] = vector(
        (0.0, 0.0),
        "How far to the right of the centre and above it a target is held, as a share of the picture",
        unit=Unit.NONE,
        size=2,
        label="Off Centre",
        when=_TURNED,
        group="Camera",
    )
    aim_roll: bool = flag(
        False,
        "While it looks at a target, roll as the path does",
        label="Path's Roll",
        when=_TURNED,
        group="Camera",
    )
    shake: float = number(
        0.0,
        "How much it sways, as in the hand: 1 is about half a degree",
        min=0,
        max=100,
        soft_max=5,
        when=_TURNED,
        group="Camera",
    )
    seed: int = whole(
        0, "Another number gives another shake, and another flock", min=0, when=_TURNED, group="Camera"
    )


class Following(Switching, _Directed, _Travelling):
    """The settings of the `follow` generator."""

    def check(self) -> None:
        super().check()
        if self.rotation == "KEEP" and self.switch_frames:
            raise SplineToolsError(
                "It keeps its rotation, so it cannot turn to a target. Choose another rotation."
            )

    @property
    def lens_marks(self) -> list[Object]:
        """The waypoints, if it takes a lens from them."""
        return []

    @property
    def pulls_focus(self) -> bool:
        return False


class _Owned(Settings):
    object: Object = owner("The object that travels")


class _Keyed(_Travelling, _Owned):
    wheels: Sequence[Object] | None = column(
        None,
        "The parts of it and of its trailers that roll as it goes",
        Reference(None, "", name="wheel"),
        table="wheels",
    )
    wheel_radius: float | None = _length(
        None, "The wheels' radius. If not set, it is measured", above=0, group="Vehicle"
    )
    group: Sequence[Object] | None = column(
        None,
        "More objects, which come behind it in this order",
        Reference(None, "", name="member"),
        table="group",
    )
    spacing: float | None = _length(
        None, "From one of a group to the next, as in a train", above=0, instead_of="delay", group="Group"
    )
    delay: float | None = number(
        None,
        "From one of a group to the next, as in a wave. With no spacing either, they keep a length apart",
        unit=Unit.TIME,
        above=0,
        instead_of="spacing",
        group="Group",
    )
    tolerance: float = _length(
        0.0, "Keep only the keys needed to stay this close. At 0, key every frame", min=0, group="Keys"
    )
    angle_tolerance: float = number(
        math.radians(0.5),
        "How far the rotation may then be off",
        unit=Unit.ANGLE,
        min=0,
        max=1,
        label="Angle",
        group="Keys",
    )


class BakeFollow(Following, _Keyed):
    """Its fields are in the order in which they were added, since a script may give them by position."""

    lens: bool = flag(
        True,
        "Give a camera the lens and the focus of waypoints that are cameras",
        label="Marks' Lens",
        group="Camera",
    )
    focus: bool = flag(
        False,
        "Keep a camera's target in focus, with depth of field",
        label="Focus on Target",
        when=_TURNED,
        group="Camera",
    )

    retime: bool = flag(
        True,
        "Let frame_start, duration, speed and speed_up shift and scale the arrivals that are given",
        stored=False,
        shown=False,
    )
    ground: Object | Collection | None = ground_setting(
        "What it stands on, such as a terrain or a road", "Vehicle"
    )
    suspension: float = number(
        0.0,
        "How soft its springs are: 0 is rigid, and 1 a family car",
        min=0,
        max=10,
        soft_max=2,
        group="Vehicle",
    )
    trailers: Sequence[Object] | None = column(
        None,
        "What it tows, in order. A trailer's origin is its hitch",
        Reference(None, "", name="trailer"),
        table="trailers",
    )
    lane: str = choice(
        "MIDDLE",
        "Where on the path's road it keeps",
        {
            "MIDDLE": "Middle: On the path",
            "LEFT": "Left: In the lane furthest left",
            "RIGHT": "Right: In the lane furthest right",
        },
        group="Vehicle",
    )
    steer: bool = flag(
        True,
        "Stand on the tyres, and with two axles or more steer. Otherwise the wheels only roll",
        group="Vehicle",
    )
    parts: Sequence[Object] | None = column(
        None,
        "Loose objects that go with the body. If not given, those within a vehicle whose wheels are loose",
        Reference(None, "", name="part"),
        table="parts",
    )
    bend: bool = flag(False, "Curve its mesh along the path, as a snake or a fish does", group="Pose")
    spread: float = _length(
        0.0, "How far the members of a group stray to the side and up", min=0, group="Group"
    )
    copies: int = whole(
        0, "How many linked copies of it join its group", min=0, max=5000, soft_max=200, group="Group"
    )

    @property
    def towed(self) -> list[Object]:
        return [each for each in self.trailers or () if each]

    @property
    def carried(self) -> list[Object]:
        return [each for each in self.parts or () if each]

    @property
    def moved(self) -> list[Object]:
        return [*self.bodies, *self.towed, *self.carried, *self.rolling]

    @property
    def lens_marks(self) -> list[Object]:
        marks = waypoints_of(self.path) if self.lens and self.object.type == "CAMERA" else []
        return marks if any(each and each.type == "CAMERA" for each in marks) else []

    @property
    def pulls_focus(self) -> bool:
        return self.focus

    def check(self) -> None:
        super().check()
        if self.spacing and self.delay:
            raise SplineToolsError("Both a spacing and a delay are given. Give only one of them.")
        for each, count in Counter(self.moved).items():
            if count > 1:
                raise SplineToolsError(
                    f'"{each.name}" is listed twice. Take it out of the group, the trailers or the wheels.'
                )

    @property
    def bodies(self) -> list[Object]:
        return [self.object, *(each for each in self.group or () if each)]

    @property
    def rolling(self) -> list[Object]:
        return [each for each in self.wheels or () if each]
