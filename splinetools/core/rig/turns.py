"""Turns about a joint. Every vector is in the joint's own frame."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ..expr import Scalar, Vec, atan2, cross, dot, exp, length, maximum, smoothstep, where

# Names a step of a formula, so that it is computed once and the expressions after it stay short.
Keep = Callable[[str, Scalar], Scalar]

# The part of an angle limit within which a gaze is exact.
EXACT_SHARE = 0.8


class AxisAngle(NamedTuple):
    angle: Scalar
    axis: Vec  # Of any length.

    def times(self, share: Scalar) -> "AxisAngle":
        return AxisAngle(self.angle * share, self.axis)


def keep_vec(keep: Keep, name: str, vector: Vec) -> Vec:
    return Vec.of(keep(f"{name}_{axis}", value) for axis, value in zip("xyz", vector, strict=True))


def angle_between(r: Vec, t: Vec) -> Scalar:
    return atan2(length(cross(r, t)), dot(r, t))


def turn_onto(r: Vec, t: Vec, nudge: Vec) -> AxisAngle:
    """The shortest turn that points r at t.

    Straight behind r no turn is shortest, so `nudge`, a vector across r that is far too short to show,
    picks one.
    """
    return AxisAngle(angle_between(r, t), cross(r, t + nudge))


def limited(angle: Scalar, limit: float) -> Scalar:
    """The angle, eased so that it never passes the limit, and let go as it nears a half turn."""
    if limit <= 0:
        return 0.0
    exact, slack = EXACT_SHARE * limit, (1 - EXACT_SHARE) * limit
    eased = where(angle > exact, limit - slack * exp((exact - maximum(angle, exact)) / slack), angle)
    # A wider limit has further to come back, so it starts sooner.
    letting_go = max(exact, min((limit + math.pi) / 2, math.pi - exact))
    return eased * (1 - smoothstep(letting_go, math.pi, angle))


def swivel(r: Vec, normal: Vec, pole: Vec) -> AxisAngle:
    """The turn about r that points r x normal at the pole. `normal` is at right angles to r."""
    return AxisAngle(atan2(-dot(pole, normal) * length(r), dot(pole, cross(r, normal))), r)


def swivel_across(r: Vec, normal: Vec, pole: Vec) -> AxisAngle:
    """As `swivel`, for a `normal` that may lean along r."""
    size = maximum(length(r), 1e-12)
    sideways = dot(pole, normal) * size - dot(pole, r) * dot(normal, r) / size
    return AxisAngle(atan2(-sideways, dot(pole, cross(r, normal))), r)


def stand_upright(r: Vec, side: Vec, up: Vec, keep: Keep) -> AxisAngle:
    """The turn about the unit line of sight r that levels `side`.

    It fades out within ten degrees of looking straight up or down, where level has no meaning.
    """
    off_vertical = keep("off_vertical", atan2(length(cross(r, up)), abs(dot(r, up))))
    return AxisAngle(swivel(r, side, up).angle * smoothstep(0.0, math.radians(10), off_vertical), r)
