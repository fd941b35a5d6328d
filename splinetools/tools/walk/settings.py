"""What a walker is told."""

from collections.abc import Sequence
from typing import Any

from bpy.types import ID, Action, Object

from ...blender import context
from ...blender.keys import FIRST_FRAME, LAST_FRAME
from ...core.errors import SplineToolsError
from ...engine.settings import (
    REQUIRED,
    Bone,
    Number,
    Settings,
    Unit,
    choice,
    column,
    flag,
    frame,
    number,
    owner,
    reference,
)
from ..follow.settings import arrivals_setting, holds_setting
from ..follow.timings import TIMINGS
from ..path import spline_setting
from ..path.ground import ground_setting

CONTACTS = "contacts"
_PACED = {"timing": ("WAYPOINTS",)}


def _clip_frames(name: str, description: str) -> Any:
    item = Number(
        None, "", name=name, unit=Unit.FRAMES, min=FIRST_FRAME, max=LAST_FRAME, unset=FIRST_FRAME - 1
    )
    return column(None, f"{description}. If not set, it is found", item, table=CONTACTS)


class BakeWalk(Settings):
    armature: Object = owner("The character's armature", types=("ARMATURE",))
    path: Object = reference(REQUIRED, "The curve to walk along", types=("CURVE",))
    cycle: Action | None = reference(
        None, "The walk or the run. If not set, the one that it has", id_type=Action
    )
    idle: Action | None = reference(
        None, "The clip that it stands in. If not set, a standing pose made from the cycle", id_type=Action
    )
    speed: float | None = number(
        None,
        "Its speed, where no corner or stair slows it. If not set, the cycle's own",
        unit=Unit.SPEED,
        above=0,
        when=_PACED,
    )
    ground: ID | None = ground_setting(
        "What it walks on. If not set, the path's ground, or else the path", ""
    )
    frame_start: int | None = frame(
        None,
        "The frame on which it sets off. If not set, the scene's first",
        label="Start Frame",
        when=_PACED,
    )
    laps: float = number(
        1.0, "How many times it goes round a closed path", above=0, max=10_000, soft_max=10, group="Timing"
    )
    arrivals: Sequence[int | None] | None = arrivals_setting()
    holds: Sequence[int] | None = holds_setting()
    repeat: bool = flag(False, "Go round a closed path for ever, with no start and no stop", group="Timing")
    spline: int | None = spline_setting()
    stride: float | None = number(
        None,
        "How far the cycle goes from one landing of a foot to its next. If not set, it is measured",
        unit=Unit.LENGTH,
        above=0,
        group="Gait",
    )
    feet: Sequence[str | None] | None = column(
        None,
        "The bone that starts at each ankle, once for each of its contacts. If not set, they are found",
        Bone(None, "", name="foot"),
        table=CONTACTS,
    )
    lands: Sequence[float | None] | None = _clip_frames(
        "land", "The cycle's frame on which each of the feet lands"
    )
    lifts: Sequence[float | None] | None = _clip_frames(
        "lift", "The cycle's frame on which each of the feet lifts"
    )
    timing: str = choice(
        "WAYPOINTS",
        "What decides the pace",
        {"WAYPOINTS": "Pace: Its speed, and the timetable", "CURVE": TIMINGS["CURVE"].text},
    )

    def check(self) -> None:
        for name in ("lands", "lifts"):
            given = getattr(self, name)
            if given and len(given) != len(self.feet or ()):
                raise SplineToolsError(
                    f"{name} has {len(given)} entries, for {len(self.feet or ())} feet. Give one for each."
                )

    @property
    def first_frame(self) -> int:
        return context.scene().frame_start if self.frame_start is None else self.frame_start
