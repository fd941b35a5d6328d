"""The frames over which parts of a scene change."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from . import context
from .dependencies import Aspect, Part, animation_of, closure, runs_by_itself
from .keys import fcurves_of, strips_of
from .types import Struct

_MARGIN = 50
"""Frames beyond each end of the scene's range, for motion that has no end."""
_REACH = 1000
"""How far beyond that range keys count."""


class Period(NamedTuple):
    first: int
    last: int
    repeats: bool = False
    """If not, all stands still before the first frame and after the last."""


def period_of(parts: Iterable[Part]) -> tuple[Period, bool]:
    """With whether the scene's range has a say in it, as it does for motion that never ends or repeats."""
    return period_among(closure(parts))


def period_among(parts: Iterable[Part]) -> tuple[Period, bool]:
    """As `period_of`, without what they depend on."""
    periods = [each for part in parts for each in _periods(part)]
    known = [each for each in periods if each]
    cycles = [each.last - each.first for each in known if each.repeats]
    if len(cycles) == len(periods) and cycles and math.lcm(*cycles) <= max(_REACH, *cycles):
        return Period(known[0].first, known[0].first + math.lcm(*cycles), repeats=True), False
    start, end = context.scene().frame_start, context.scene().frame_end
    is_endless = bool(cycles) or len(known) < len(periods)
    bounds = [frame for each in known if not each.repeats for frame in each[:2]]
    bounds += [start - _MARGIN, end + _MARGIN] if is_endless else []
    whole = min(bounds, default=0), max(bounds, default=0)
    is_long = whole[1] - whole[0] > _REACH
    first, last = (min(max(frame, start - _REACH), end + _REACH) if is_long else frame for frame in whole)
    return Period(first, last), is_endless or is_long


def _periods(part: Part) -> Iterator[Period | None]:
    """None stands for motion without end."""
    keyed, drivers = animation_of(part)
    is_clock = part.aspect is Aspect.PROPERTY and part.name.startswith("frame_")
    if is_clock or runs_by_itself(part) or any(map(_reads_time, drivers)):
        yield None
    if not keyed:
        return
    strips = strips_of(part.block)
    for strip in strips:
        yield Period(math.floor(strip.frame_start), math.ceil(strip.frame_end))
    for curve in set(keyed) & set(fcurves_of(part.block)):
        if len(curve.keyframe_points) > 1 or curve.modifiers or curve.sampled_points:
            yield _period_of_keys(curve)


def _reads_time(curve: Struct) -> bool:
    driver = curve.driver
    return driver.type == "SCRIPTED" and bool(
        not driver.is_simple_expression or re.search(r"\bframe\b", driver.expression)
    )


def _period_of_keys(curve: Struct) -> Period | None:
    first, last = curve.range()
    modifiers = [each for each in curve.modifiers if not each.mute]
    if not modifiers:
        return Period(math.floor(first), math.ceil(last)) if curve.extrapolation == "CONSTANT" else None
    if len(modifiers) > 1 or not _repeats_for_ever(modifiers[0]) or first % 1 or last % 1 or first == last:
        return None
    # Where the last key is unlike the first, the motion jumps, and only the frames show when.
    return Period(int(first), int(last), True) if curve.evaluate(first) == curve.evaluate(last) else None


def _repeats_for_ever(modifier: Struct) -> bool:
    return bool(
        modifier.type == "CYCLES"
        and modifier.mode_before == modifier.mode_after == "REPEAT"
        and not (modifier.cycles_before or modifier.cycles_after or modifier.use_restricted_range)
    )
