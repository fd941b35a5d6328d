"""What an edit to one part of a timetable does to the rest, and to the switches that go with it."""

from collections.abc import Callable, Sequence

import numpy as np

from ...blender import context
from ...blender.keys import FIRST_FRAME, LAST_FRAME
from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from ...engine.settings import Values
from ..path import read_path
from .settings import TIMETABLE, BakeFollow

_VISITS = "visits"
_PACE = ("duration", "speed", "speed_up")
Arrivals = Sequence[int | None]


class Settled(Memory):
    table: "tuple[int | None, list[int | None], list[int]] | None" = None
    """The start frame, the arrivals and the holds, as they were last seen."""
    pace: "list[float | None] | None" = None
    seconds: float = 0.0
    rate: float | None = None
    exact_switches: Sequence[Sequence[float]] = ()
    """Their frames and blends before rounding, so that a drag of the duration does not wear them down."""


def _table(recipe: AnyRecipe) -> tuple[int | None, list[int | None], list[int]]:
    """With no rows if none is filled in."""
    values = recipe.values
    count = max(len(values[name] or ()) for name in ("arrivals", "holds"))
    return (
        values["frame_start"],
        list(values["arrivals"] or [None] * count),
        list(values["holds"] or [0] * count),
    )


def shifted(arrivals: Arrivals, by: int, first_row: int = 0) -> list[int | None]:
    return [each if each is None or row < first_row else each + by for row, each in enumerate(arrivals)]


def started(frame_start: int | None, arrivals: Arrivals | None) -> Values:
    """For a new result whose first waypoint has a frame. A start frame that is given shifts the table."""
    if not arrivals or arrivals[0] is None:
        return {}
    first = arrivals[0] if frame_start is None else frame_start
    if first < 0:
        raise SplineToolsError("A timetable cannot start before frame 0. Give a later frame_start.")
    return {"frame_start": first, "arrivals": shifted(arrivals, first - arrivals[0])}


def as_given(settings: BakeFollow) -> Values:
    """The changes that keep its timetable from being shifted or scaled."""
    if settings.timing != "WAYPOINTS":
        return {}
    arrivals, spline = settings.arrivals or (None,), read_path(settings.path, settings.spline or 0).spline
    changes: Values = {} if arrivals[0] is None else {"frame_start": arrivals[0]}
    if any(each is not None for each in arrivals) or spline.times is None:
        changes |= {"speed_up": 1.0}
    if arrivals[-1] is not None and len(arrivals) == len(spline.marks) + spline.closed:
        changes |= {"duration": None, "speed": None}
    return changes


def note_table(recipe: AnyRecipe) -> None:
    """Takes the table as it is, with no consequences."""
    Settled.of(recipe).table = _table(recipe)


def start_over(recipe: AnyRecipe) -> None:
    """For a table that a library has changed. The library has moved its switches already."""
    note_table(recipe)
    Settled.of(recipe).pace = None


def settle(recipe: AnyRecipe, in_use: bool) -> None:
    """A new start frame shifts the table, and a new hold what follows it. Frames that were given stay."""
    seen, (start, arrivals, holds) = Settled.of(recipe).table, _table(recipe)
    if in_use and arrivals:
        old_start, old_arrivals, old_holds = seen or (start, [], [])
        if arrivals == old_arrivals:
            if None not in (start, old_start) and (arrivals[0] is not None or arrivals[-1] is not None):
                earliest = min(each for each in arrivals if each is not None)
                arrivals = _pushed(recipe, arrivals, max((start or 0) - (old_start or 0), -earliest), 0)
            for row in reversed(np.flatnonzero(np.subtract(holds, old_holds)).tolist()):
                arrivals = _pushed(recipe, arrivals, holds[row] - old_holds[row], row + 1)
        elif _was_typed(recipe) and arrivals[-1] is not None and (old_arrivals or [None])[-1] is None:
            _drop_pace(recipe, ("duration", "speed"))  # It gave the last frame, and would now scale them all.
        if any(each is not None for each in arrivals):
            recipe.amend(arrivals=tuple(arrivals), frame_start=start if arrivals[0] is None else arrivals[0])
    note_table(recipe)


def _was_typed(recipe: AnyRecipe) -> bool:
    """An edit in the panel clears the fingerprint."""
    return not recipe.item.fingerprint and Settled.of(recipe).pace is not None


def _pushed(recipe: AnyRecipe, arrivals: Arrivals, by: int, first_row: int) -> list[int | None]:
    visits = visits_of(recipe)
    if not first_row:
        move_switches(recipe, lambda frames: frames + by)
    elif len(visits) >= first_row and not is_scaled(recipe):
        move_switches(recipe, lambda frames: frames + by * (frames >= visits[first_row - 1, 1]))
    return [each and min(max(each, 0), LAST_FRAME) for each in shifted(arrivals, by, first_row)]


def _drop_pace(recipe: AnyRecipe, names: Sequence[str]) -> None:
    declared = recipe.tool.settings.declared
    recipe.amend(**{name: declared[name].default for name in names})
    Settled.of(recipe).pace = _pace(recipe)


def _pace(recipe: AnyRecipe) -> list[float | None]:
    return [recipe.values[name] for name in _PACE]


def scale_switches(recipe: AnyRecipe, first_frame: int, seconds: float) -> None:
    """For a follower's build: they keep their place in a timetable that a pace or a frame rate has scaled."""
    settled, pace = Settled.of(recipe), _pace(recipe) if recipe.values["timing"] == "WAYPOINTS" else None
    rate = context.frame_rate()
    old_rate = settled.rate or rate
    if pace and settled.pace and (pace, rate) != (settled.pace, old_rate):
        fixed = _fixed_frames(recipe) if any(pace[:2]) and any(settled.pace[:2]) else 0
        before, pivot = settled.seconds * old_rate - fixed, first_frame + fixed
        scale = (seconds * rate - fixed) / before if before > 0 else 1.0
        since = pivot if fixed else FIRST_FRAME
        move_switches(recipe, lambda frames: pivot + (frames - pivot) * scale, scale, since)
    settled.update(pace=pace, seconds=seconds, rate=rate)


def _fixed_frames(recipe: AnyRecipe) -> int:
    """Where a duration or a speed only gives the last waypoint its frame, those that it leaves as typed."""
    start, arrivals, holds = _table(recipe)
    left = [each + hold for each, hold in zip(arrivals, holds, strict=True) if each is not None]
    return left[-1] - (start or 0) if left and arrivals[-1] is None else 0


def move_switches(
    recipe: AnyRecipe, move: Callable[[Floats], Floats], scale: float = 1.0, since: int = FIRST_FRAME
) -> None:
    rows = getattr(recipe.stored, "switches", ())
    if not rows:
        return
    settled, now = Settled.of(recipe), np.array([(row.frame, row.blend) for row in rows], float)
    exact = np.array(settled.exact_switches)
    exact = np.where(np.rint(exact) == now, exact, now) if exact.shape == now.shape else now
    moved = np.column_stack([move(exact[:, 0]), exact[:, 1] * scale]).clip(FIRST_FRAME, LAST_FRAME)
    exact = np.where(exact[:, :1] >= since, moved, exact)
    frames, blends = np.rint(exact).astype(int).T.tolist()
    recipe.amend(switch_frames=tuple(frames), switch_blends=tuple(blends))
    settled.exact_switches = exact.tolist()


def note_visits(recipe: AnyRecipe, visits: Floats | None) -> None:
    """Only for a table that the panel lists."""
    recipe.keep_array(_VISITS, visits if len(getattr(recipe.stored, TIMETABLE)) else None)


def visits_of(recipe: AnyRecipe) -> Floats:
    """For each row, the frames on which it was reached and left at the last build."""
    visits = recipe.array(_VISITS)
    return np.empty((0, 2)) if visits is None else np.rint(visits.reshape(-1, 2))


def is_scaled(recipe: AnyRecipe) -> bool:
    """Whether the frames that were typed are not those that it plays."""
    values = recipe.values
    arrivals = values["arrivals"] or (None,)
    if "speed_up" not in values or (not any(arrivals) and not values["holds"]):
        return False
    if values["duration"] or values["speed"]:
        return arrivals[-1] is not None and len(arrivals) == len(getattr(recipe.stored, TIMETABLE))
    return bool(values["speed_up"] != 1 and any(each is not None for each in arrivals))


def apply_scale(recipe: AnyRecipe) -> None:
    """Puts the frames that it plays into the table, in place of the duration, speed or speed-up."""
    _, arrivals, _ = _table(recipe)
    visits = visits_of(recipe).astype(int).tolist()
    if not is_scaled(recipe) or len(visits) != len(arrivals):
        return
    recipe.amend(
        arrivals=tuple(
            None if given is None else each[0] for given, each in zip(arrivals, visits, strict=True)
        ),
        holds=tuple(left - reached for reached, left in visits),
    )
    _drop_pace(recipe, _PACE)
    note_table(recipe)
