"""How far to bend a hinge so that a limb spans a distance.

Everything is in the ball joint's frame, as the limb is posed before IK: a runs from the ball to the hinge,
b from the hinge to the effector, and h is the unit bend axis. A positive turn about h folds the limb.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..expr import (
    Scalar,
    Vec,
    acos,
    asin,
    atan2,
    clamp,
    cos,
    cross,
    dot,
    exp,
    length,
    maximum,
    minimum,
    sin,
    smoothstep,
    sqrt,
    square,
    where,
)
from .turns import AxisAngle, Keep, angle_between, keep_vec

# Guards each denominator: one division by zero would leave a driver invalid for good.
TINY = 1e-12
_UNSEEN = 1e-20
_AXES = Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)


class Hinge(NamedTuple):
    axis: Vec
    is_strict: bool = False
    """Whether it turns about the axis alone."""
    overstretches: bool = False
    """Whether a pose that bends it backwards is kept, while the target asks for little more bend."""
    kink: tuple[float, float] = (0.0, 0.0)
    """The limb's bend at rest, and the sine of its lift along the axis; zeros if it has no lift."""


class Link(NamedTuple):
    """b, as a formula needs it."""

    along: Callable[[Vec], Scalar]
    """Its dot product with a vector, times `excess`."""
    length: Scalar
    excess: Scalar = 1.0

    @staticmethod
    def of(b: Vec, fixed_length: float | None = None) -> "Link":
        return Link(partial(dot, b), fixed_length or maximum(length(b), TINY))

    @staticmethod
    def turned(b: Vec, w: Scalar, v: Vec, into_own: Callable[[Vec], Vec]) -> "Link":
        """A b that the quaternion (w, v), of any length, turns. All three are in the hinge's own frame."""
        size = length(b)
        n = b / size  # Mostly one of the bone's axes, and then most terms drop out.
        # Blender takes a quaternion of zeros for a half turn about X.
        if_zero = Vec(n.x, -n.y, -n.z) * _UNSEEN

        def along(vector: Vec) -> Scalar:
            d = into_own(vector)
            turned = (w * w - dot(v, v)) * dot(n, d) + dot(v, n) * dot(v, d * 2) + w * dot(v, cross(n, d * 2))
            return turned + dot(if_zero, d)

        return Link(along, size, (w * w + dot(v, v) + _UNSEEN) / size)


class Bend(NamedTuple):
    turn: AxisAngle  # To add to the hinge's pose.
    reach: Vec  # From the ball towards the effector, once bent.
    span: Scalar  # How far that is.
    normal: Vec  # Of the plane of the bent limb; the elbow lies towards reach x normal.
    angle_to: Callable[[Vec], Scalar]  # From the reach.


def softened(distance: Scalar, longest: Scalar, soft: float) -> Scalar:
    """The distance to span. Over the last `soft` of its length a limb straightens ever more slowly."""
    if soft == 0:
        return distance
    zone, start = soft * longest, (1 - soft) * longest
    return where(distance > start, longest - zone * exp(minimum(start - distance, 0.0) / zone), distance)


def unsoftened(span: float, longest: float, soft: float) -> float:
    """How far away a target must be for a soft limb to span this much."""
    zone = soft * longest
    if zone == 0 or span <= longest - zone:
        return span
    return longest - zone - zone * math.log(max((longest - span) / zone, 1e-6))


def bend_limb(a: Vec, b: Link, hinge: Hinge, distance: Scalar, soft: float, keep: Keep) -> Bend:
    if hinge.is_strict:
        return _bend_strictly(a, b, hinge.axis, distance, soft, keep)
    return _bend_and_straighten(a, b, hinge, distance, soft, keep)


def _bend_and_straighten(a: Vec, b: Link, hinge: Hinge, distance: Scalar, soft: float, keep: Keep) -> Bend:
    """Turns about h, and takes out any sideways kink in the pose as the limb nears straight or folded."""
    h = hinge.axis
    upper = keep("upper", maximum(length(a), TINY))
    lower = keep("lower", b.length)
    u = keep_vec(keep, "u", a / upper)
    v = keep_vec(keep, "v", cross(h, u) / maximum(length(cross(h, u)), TINY))
    h = keep_vec(keep, "h", cross(u, v))

    # The law of cosines, in the half-angle form that stays exact when the limb is folded.
    span = keep("span", softened(distance, upper + lower, soft)) if soft else distance
    bend = keep("bend", 2 * acos(sqrt(clamp((square(span) - square(upper - lower)) / (4 * upper * lower)))))

    # The pose has b at some swing about h, and at some lift out of the hinge's plane. To keep that lift
    # the limb's own plane must tilt, more as it straightens. It may tilt by 30 degrees, or as it is posed.
    onwards, across, above = keep_vec(keep, "b", Vec.of(map(b.along, (u, v, h))))
    swing = keep("swing", atan2(across, onwards))
    lift = keep("lift", asin(clamp(above / (lower * b.excess), -1.0, 1.0)))
    posed = sqrt(1 - square(cos(lift) * cos(swing)))
    narrowest = minimum(posed, maximum(2 * abs(sin(lift)), 0.35))
    at_rest, sideways = hinge.kink
    posed_bend, kept = acos(cos(lift) * cos(swing)), sin(lift)
    if sideways:  # A bow leg loses its bow as it bends further than it is posed.
        kept = keep("kept", kept - sideways * smoothstep(posed_bend, posed_bend + 4 * abs(sideways), bend))
    tilt = keep("tilt", asin(clamp(kept / maximum(sin(bend), narrowest, 1e-4), -1.0, 1.0)))
    # A limb that is about as straight as at rest turns its hinge to the pole, and not its kink. One that is
    # posed as bent does not, or it would roll over in the last moment before it comes straight.
    most = keep("most_bend", maximum(bend, posed_bend))
    facing = tilt * smoothstep(at_rest, at_rest + max(2 * abs(sideways), 0.02), most)
    if hinge.overstretches:
        # Straight is the longest that a limb can be, so on its way to the front the knee goes round the side.
        back = where(swing < 0, 1 - smoothstep(posed_bend, posed_bend - swing + 1e-6, bend), 0.0)
        tilt = keep("tilt_round", tilt + back * (where(tilt < -0.1, -math.pi, math.pi) - 2 * tilt))

    # Swing back to straight, change the lift, and swing out again, as one turn.
    new_swing, new_lift = atan2(sin(bend) * cos(tilt), cos(bend)), asin(sin(bend) * sin(tilt))
    swung, lifted, middle = (new_swing - swing) / 2, (new_lift - lift) / 2, (new_swing + swing) / 2
    axis = h * (cos(lifted) * sin(swung)) + (u * sin(middle) - v * cos(middle)) * sin(lifted)
    turn = AxisAngle(2 * acos(cos(lifted) * cos(swung)), axis)
    ahead, aside = upper + lower * cos(bend), lower * sin(bend)
    opening = keep("opening", atan2(aside, ahead))  # At the ball, from the hinge to the effector.

    def reach_in(u: Scalar, v: Scalar, h: Scalar) -> Scalar:
        return u * cos(opening) + (v * cos(tilt) + h * sin(tilt)) * sin(opening)

    def angle_to(target: Vec) -> Scalar:
        """Short enough for one driver. Its parts share their rounding, which acos would otherwise magnify."""
        t = keep_vec(keep, "t", Vec(dot(target, u), dot(target, v), dot(target, h)))
        return acos(clamp(reach_in(*t) / maximum(length(t), TINY), -1.0, 1.0))

    reach = keep_vec(keep, "r", Vec.of(map(reach_in, u, v, h)))
    return Bend(turn, reach, sqrt(square(ahead) + square(aside)), h * cos(facing) - v * sin(facing), angle_to)


def _bend_strictly(a: Vec, link: Link, h: Vec, distance: Scalar, soft: float, keep: Keep) -> Bend:
    """Turns about h alone. Unless h is at right angles to both links, the limb never quite straightens."""
    b = keep_vec(keep, "b", Vec.of(link.along(each) / link.excess for each in _AXES))
    height = keep("height", dot(b, h))
    # After a turn x about h, the span squared is mean + 2 (along cos x + across sin x).
    along = keep("along", dot(a, b) - dot(a, h) * height)
    across = keep("across", dot(b, cross(a, h)))
    mean = keep("mean", dot(a, a) + dot(b, b) + 2 * dot(a, h) * height)
    swing = maximum(2 * sqrt(square(along) + square(across)), TINY)

    span = keep("span", softened(distance, keep("longest", sqrt(mean + swing)), soft)) if soft else distance
    x = keep("angle", atan2(across, along) + acos(clamp((square(span) - mean) / swing, -1.0, 1.0)))
    r = keep_vec(keep, "r", a + b * cos(x) + cross(h, b) * sin(x) + h * (height * (1 - cos(x))))
    # A straight limb has no plane of its own, and takes the hinge's.
    normal = cross(a, r) + h * (1e-5 * dot(a, a))
    return Bend(AxisAngle(x, h), r, length(r), normal, partial(angle_between, r))
