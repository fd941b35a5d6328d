"""The timing curve: one F-curve of the share of the way, for the animator to edit.

It is on an empty of its own. With that selected, the editors show its few keys and none of the bake's, which
are then free to be written again during a drag.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from bpy.types import FCurve, Object

from ...blender import keys, objects, rollback
from ...blender.data_paths import subscript
from ...blender.dependencies import Aspect, Part
from ...blender.keys import FIRST_FRAME, LAST_FRAME, Keys
from ...blender.types import Struct
from ...core.arrays import Floats, norm
from ...core.errors import SplineToolsError
from ...core.follow import progress as shaping
from ...core.follow.progress import Fitted
from ...core.follow.route import Route
from ...core.path import Path
from ...engine.commands import command
from ...engine.inputs import Input, Sampled
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of
from ...engine.settings import REQUIRED, Number, Settings, Unit, column, owner
from .retiming import move_switches
from .timings import frames_in

CURVE = "CURVE"
HOLDER = "timing"
_PROPERTY = "Progress"
_PATH = subscript(_PROPERTY)
_SPARE, _TIES = "progress", "splinetools_ties"


class Timed(Memory):
    timed_by: str | None = None
    """The timing of the last build that had another than the curve."""
    curve_of: str | None = None
    """The timing that the curve was made from. The way that it takes is that one's."""
    fitted_to: "list[float | None] | None" = None
    """The start frame and the duration, as they were last seen beside the curve."""


@dataclass(frozen=True)
class Progress:
    fcurve: FCurve
    source: str

    @property
    def span(self) -> tuple[int, float]:
        first, last = self.fcurve.range()[:]
        return math.floor(first + 1e-3), last if abs(last - round(last)) > 1e-3 else round(last)

    def shares(self, frames: Floats) -> Floats:
        return np.fromiter(map(self.fcurve.evaluate, frames.tolist()), float, len(frames)).clip(0, 1)


class Retimable:
    """A tool that has a `timing`, of which CURVE is one."""

    def fit(self, recipe: AnyRecipe, timing: str) -> Fitted:
        """The curve that gives the motion of this other timing."""
        raise NotImplementedError


def holder_of(recipe: AnyRecipe) -> Object | None:
    holder: Object | None = recipe.linked(HOLDER)
    return holder


def _fcurve(recipe: AnyRecipe) -> FCurve | None:
    holder = holder_of(recipe)
    return keys.find_fcurve(holder, _PATH) if holder else None


def _own_fcurve(recipe: AnyRecipe) -> FCurve:
    """An override's is its library's, until it is changed."""
    holder: Struct = holder_of(recipe)
    if not objects.is_editable(holder):
        separate(recipe)
        holder = holder_of(recipe)
    objects.unlock(holder)
    keys.own_action(holder)
    fcurve = _fcurve(recipe)
    assert fcurve
    return fcurve


def progress_of(recipe: AnyRecipe) -> Progress | None:
    """None while it has another timing."""
    if recipe.values["timing"] != CURVE:
        return None
    fcurve = _fcurve(recipe)
    if fcurve is None or len(fcurve.keyframe_points) < 2 or np.ptp(fcurve.range()[:]) < 1:
        raise SplineToolsError(
            "Its timing curve needs two keys, a frame or more apart. Add one, or choose another timing."
        )
    return Progress(fcurve, Timed.of(recipe).curve_of or "")


def prepare(recipe: AnyRecipe, usual: str) -> None:
    """For the start of a build. A result that is new to the curve gets one, from the timing that it had."""
    timed, timing = Timed.of(recipe), recipe.values["timing"]
    if timing != CURVE:
        timed.timed_by, timed.fitted_to = timing, None
        return
    if not holder_of(recipe) and (spare := recipe.array(_SPARE)) is not None:
        _write(recipe, Keys(spare.reshape(-1, Keys.WIDTH)))
    elif not _fcurve(recipe) and (not holder_of(recipe) or not recipe.item.fingerprint):
        _refit(recipe, timed.timed_by or usual)
    seen, now = timed.fitted_to, [recipe.values["frame_start"], recipe.values.get("duration")]
    if seen and now != seen:
        _retime(recipe, *(None if new == old else new for new, old in zip(now, seen, strict=True)))
    Timed.of(recipe).fitted_to = now


def _retime(recipe: AnyRecipe, frame_start: int | None, duration: float | None) -> None:
    """A script's edit of either shifts or scales the keys, and the switches with them."""
    curve, holder = progress_of(recipe), holder_of(recipe)
    assert curve
    assert holder
    first, last = curve.span
    shift = 0 if frame_start is None else frame_start - first
    scale = max(frames_in(duration), 1) / (last - first) if duration else 1.0
    keys.set_keys(holder, _PATH, 0, Keys.of(curve.fcurve).stretched(scale, first).later(shift))
    move_switches(recipe, lambda frames: first + shift + (frames - first) * scale, scale)


def keep_spare(recipe: AnyRecipe, keeper: AnyRecipe | None = None) -> None:
    """For the end of a build: a copy of the keys, to go on with if the empty is deleted."""
    if fcurve := _fcurve(recipe):
        (keeper or recipe).keep_array(_SPARE, Keys.of(fcurve).rows)
        Timed.of(keeper or recipe).curve_of = Timed.of(recipe).curve_of


def _refit(recipe: AnyRecipe, timing: str) -> None:
    assert isinstance(recipe.tool, Retimable)
    frames, shares, slopes = recipe.tool.fit(recipe, timing)
    _write(recipe, Keys.through(frames, shares, slopes).for_editing())
    timed = Timed.of(recipe)
    timed.curve_of, timed.fitted_to = timing, None


def _write(recipe: AnyRecipe, new: Keys) -> None:
    holder = holder_of(recipe)
    if holder is None or not objects.is_editable(holder):
        holder = objects.new_object(f"{recipe.owner.name[:50]} Timing", None, recipe.owner)
        holder.empty_display_size, holder.hide_render = 0.0, True
        holder[_PROPERTY] = 0.0
        field: Struct = holder
        field.id_properties_ui(_PROPERTY).update(min=0.0, max=1.0, description="The share of the way")
        objects.mark_as_helper(holder)
        recipe.link(HOLDER, holder)
    objects.unlock(holder)
    keys.set_keys(holder, _PATH, 0, new)
    _note_ties(recipe, np.empty(0))


def separate(recipe: AnyRecipe) -> None:
    """Gives a duplicate, or an override, a curve of its own."""
    if original := holder_of(recipe):
        copy = rollback.created(original.copy())
        objects.home_of(recipe.owner).objects.link(copy)
        if action := keys.action_of(original):
            keys.assign_action(copy, rollback.created(action.copy()), keys.slot_of(original))
        recipe.link(HOLDER, copy)


def show(recipe: AnyRecipe) -> Object:
    """The empty, back in the scene if it was deleted from there."""
    holder = holder_of(recipe)
    assert holder
    if not holder.users_collection:
        home = objects.home_of(recipe.owner)
        rollback.on_failure(lambda: home.objects.unlink(holder))
        home.objects.link(holder)
    return holder


def inputs(recipe: AnyRecipe) -> Iterator[Input]:
    if recipe.values["timing"] == CURVE and (holder := holder_of(recipe)):
        yield Sampled([Part(holder, Aspect.PROPERTY, _PATH)])


def keep_on_waypoints(recipe: AnyRecipe, route: Route, path: Path) -> None:
    """A key that was on a waypoint stays on it when the path changes, and the keys between go along.

    `route` is the one that it is timed on. The ties are kept in the action, so that undo takes both back.
    """
    holder, fcurve = holder_of(recipe), _fcurve(recipe)
    action = holder and keys.action_of(holder)
    if not (holder and fcurve and action):
        return
    present, places = Keys.of(fcurve), path.positions(path.waypoints)
    old, new = _moves(np.array(action.get(_TIES, ())).reshape(-1, 6), present, route, places)
    if len(old) and np.abs(new - old).max() > 1e-7 and (np.diff([0, *new, 1]) > 0).all():
        shares, growth = shaping.moved(present.values.astype(float), old, new)
        present = present.revalued(shares, growth)
        fcurve = _own_fcurve(recipe)
        rollback.on_failure(partial(keys.set_keys, recipe.linked(HOLDER), _PATH, 0, Keys.of(fcurve)))
        present.move(fcurve)
    shares = np.unique(present.values.astype(float))
    rows = shaping.waypoints_at(route, shares)
    shares, rows = shares[rows >= 0], rows[rows >= 0]
    _note_ties(recipe, np.column_stack([shares, rows, np.full(len(rows), len(places)), places[rows]]).ravel())


def _moves(ties: Floats, present: Keys, route: Route, places: Floats) -> tuple[Floats, Floats]:
    """The shares that the tied keys have, and those that their waypoints have now."""
    pairs = []
    for share, row, count, *place in ties[np.isin(ties[:, 0], present.values)].tolist():
        # Among more or fewer waypoints, it is known by its place.
        same = [row] if count == len(places) else np.flatnonzero(norm(places - place) < 1e-5 * route.leg)
        if shares := [shaping.share_at(route, int(each), share) for each in same]:
            pairs.append((share, min(shares, key=lambda each: abs(each - share))))
    old, new = np.reshape(pairs, (-1, 2)).T
    distinct = np.diff(old, prepend=-1) > 1e-5
    return old[distinct], new[distinct]


def _note_ties(recipe: AnyRecipe, ties: Floats) -> None:
    action: Struct = keys.action_of(recipe.linked(HOLDER))
    before = list(action.get(_TIES, ()))
    if before != ties.tolist():
        action = _own_fcurve(recipe).id_data
        rollback.on_failure(lambda: _note_ties(recipe, np.array(before)))
        action.pop(_TIES, None)
        if ties.size:
            action[_TIES] = ties.tolist()


class TimingCurve(Settings):
    object: Object = owner("The follower or the walker")
    frames: Sequence[float] | None = column(
        None,
        "The frames of keys that replace the curve's own",
        Number(REQUIRED, "", unit=Unit.FRAMES, min=FIRST_FRAME, max=LAST_FRAME),
        table="keys",
    )
    shares: Sequence[float] | None = column(
        None, "The share of the way on each of those frames", Number(REQUIRED, "", min=0, max=1), table="keys"
    )

    def check(self) -> None:
        frames = self.frames or ()
        if len(frames) != len(self.shares or ()):
            raise SplineToolsError("frames and shares differ in length. Give a share for each frame.")
        if len(frames) == 1 or any(later <= earlier for earlier, later in pairwise(frames)):
            raise SplineToolsError("frames must be in rising order, with at least two. Mend the list.")


@command(TimingCurve)
def timing_curve(settings: TimingCurve) -> FCurve:
    """Turn the timing into one F-curve of the share of the way, to edit. The motion stays the same."""
    body = settings.object
    for each in recipes_of(body):
        each.sync()
    recipe = next((each for each in reversed(recipes_of(body)) if isinstance(each.tool, Retimable)), None)
    if recipe is None:
        raise SplineToolsError(
            f'"{body.name}" has no timing of its own. Choose a walker, a follower, or the first of a group.'
        )
    given = settings.frames and Keys.eased(np.array(settings.frames), np.array(settings.shares))
    return to_curve(recipe, given or None)


def to_curve(recipe: AnyRecipe, given: Keys | None = None) -> FCurve:
    timing = recipe.values["timing"]
    if timing != CURVE or given or not _fcurve(recipe):
        if recipe.tool.edited_by_hand(recipe):
            raise SplineToolsError(
                f'"{recipe.owner.name}" was edited by hand. Rebuild it first to overwrite that.'
            )
        if timing != CURVE or not _fcurve(recipe):
            _refit(recipe, timing if timing != CURVE else Timed.of(recipe).curve_of or "")
        if given:
            _write(recipe, given)
        recipe.amend(timing=CURVE)
        recipe.build()
        if fcurve := _fcurve(recipe):
            fcurve.update()
    fcurve = _own_fcurve(recipe)
    show(recipe)
    return fcurve
