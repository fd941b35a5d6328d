"""The heights of the hips and of the feet in the air, found together so that no knee pops.

A leg that is nearly straight turns a small jolt of either end into a large one of its knee. So the knees'
angles are kept smooth along with the heights, within the legs' reach and above the ground.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats, norm
from .fairing import Term, best_step
from .gait import STRAIGHTEST
from .signals import smoothed
from .stepping import Stepping, deepest_drops

_HIPS, _FEET, _KNEES = 0.14, 0.05, 0.05
"""In strides, the time within which each is not to change its course."""
_FOOT_WEIGHT, _KNEE_WEIGHT = 0.3, 0.12
"""How much it matters that these are as in the clip, where the hips count 1."""
_FIRMNESS = np.geomspace(10, 1e5, 9)
"""The weight of a limit in each round. Soft limits first find where the firm ones will bear."""
_FOLDING = 300.0
"""The most that the limit on folding weighs. It gives way to another leg's reach."""


def eased(
    legs: Sequence[Stepping], wanted: Floats, rises: Floats, length: float, stride_frames: float
) -> tuple[list[Stepping], Floats]:
    """The legs and the hips' rises, from a first guess at these. The hips keep near the `wanted` ones."""
    is_free = np.column_stack([np.ones(len(rises), bool), *(each.is_loose for each in legs)])
    heights = np.column_stack([rises, *(np.maximum(each.floors, 0) * each.is_loose for each in legs)])
    for firmness in _FIRMNESS:
        terms = [Term(heights[:, 0] - wanted, {0: 1.0}, 1.0, (_HIPS * stride_frames) ** 4)]
        for number, leg in enumerate(legs, start=1):
            terms += _terms(leg, number, heights, firmness, length, stride_frames)
        heights += best_step(terms, is_free)
    rises = heights[:, 0] - np.minimum(deepest_drops(legs, heights[:, 0]), 0.05 * length)
    return [each.lifted(lifts, rises) for each, lifts in zip(legs, heights.T[1:], strict=True)], rises


def _terms(
    leg: Stepping, number: int, heights: Floats, firmness: float, length: float, stride_frames: float
) -> Iterator[Term]:
    lifts, gaps = heights[:, number], leg.gaps(heights[:, 0] - heights[:, number])
    spans = norm(gaps)
    steepness = gaps[:, 2] / np.maximum(spans, 1e-9 * length)

    yield Term(lifts, {number: 1.0}, _FOOT_WEIGHT)
    off_clip = leg.goal.joints[:, 0, 2] + lifts - leg.base.joints[:, 0, 2]
    yield Term(off_clip, {number: 1.0}, 0.0, _FOOT_WEIGHT * (_FEET * stride_frames) ** 4)
    yield Term(lifts - leg.floors, {number: 1.0}, firmness * (lifts < leg.floors + 1e-6 * length))

    excess = spans - np.clip(spans, leg.tightest, leg.reaches)
    excess[np.abs(steepness) < 0.3] = 0  # No height would mend it.
    yield Term(
        excess,
        {0: steepness, number: -steepness},
        firmness * (excess > 0) + min(firmness, _FOLDING) * (excess < 0),
    )

    bends, slopes = _bends(spans, leg.foot.straight)
    own = smoothed(_bends(norm(leg.hips - leg.base.joints[:, 0]), leg.foot.straight)[0], stride_frames / 12)
    slopes = slopes * steepness
    yield Term(bends - own, {0: slopes, number: -slopes}, _KNEE_WEIGHT, (_KNEES * stride_frames) ** 4)


def _bends(spans: Floats, straight: float) -> tuple[Floats, Floats]:
    """The arc of a knee's bend at the leg's length, and its slope. Out of reach, it goes straight on."""
    shares = np.minimum(spans / straight, STRAIGHTEST)
    slopes = -2 / np.sqrt(1 - shares**2)
    return 2 * np.arccos(shares) * straight + slopes * (spans - shares * straight), slopes
