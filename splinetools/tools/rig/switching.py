"""A rig's switches, as drivers on its helper that read the frame."""

from collections.abc import Callable
from typing import NamedTuple

from ...core.expr import FRAME, Scalar, Vec, length, lerp, maximum
from ...core.rig.turns import AxisAngle, keep_vec
from ...core.switches import share_done
from ..subjects.switches import Switch
from .dependence import Place
from .plan import Plan

_TINY = 1e-20


class Sight(NamedTuple):
    turn: AxisAngle
    distance: Scalar


class Targets:
    """The first target and the later ones. To let go, it fades the rig out and stays on the last."""

    def __init__(self, plan: Plan, first: Place | None, later: list[tuple[Switch, Place | None]]) -> None:
        self._plan, self._first, self._later = plan, first, later
        self._shares: list[tuple[Place, Scalar]] = []
        keep, held = plan.keeper("switches"), 1.0 if first else 0.0
        grip: Scalar = held
        for number, (switch, place) in enumerate(later):
            done, held = (
                keep(f"done {number}", share_done(FRAME, switch.frame, switch.blend)),
                float(bool(place)),
            )
            grip = grip if grip == held else keep(f"grip {number}", lerp(grip, held, done))
            if place:  # After it has let go, the new target has all of what little grip there is.
                self._shares.append((place, keep(f"share {number}", done / maximum(grip, _TINY))))
        if later:
            plan.strength *= grip

    def place(self) -> Place | None:
        """One that goes straight from target to target, and turns as they are turned."""
        if not self._later:
            return self._first
        plan = self._plan
        helper = plan.loose("subject")
        for number, (place, share) in enumerate([(self._first, 1.0), *self._shares]):
            if place:
                plan.constrain(helper, "COPY_TRANSFORMS", place, f"target {number}")
                plan.drive_influence(share)
        return plan.place(helper)

    def sight(self, frame: str, towards: Callable[[str, Place | None], Sight]) -> Sight:
        """Blends the turns and not the places, so a head goes round by the front, at an even pace.

        `towards` gets a word to end its helpers' names with.
        """
        if not self._later:
            return towards("", self._first)
        keep = self._plan.keeper(frame)
        whole: Vec = Vec(0.0, 0.0, 0.0)
        distance: Scalar = 1.0
        for number, (place, share) in enumerate([(self._first, 1.0), *self._shares]):
            turn, away = towards(f" {number}" if number else "", place)
            axis = keep_vec(keep, f"axis {number}", turn.axis)
            size = keep(f"size {number}", keep(f"turn {number}", turn.angle) / maximum(length(axis), _TINY))
            blend = Vec.of(lerp(old, new * size, share) for old, new in zip(whole, axis, strict=True))
            whole = keep_vec(keep, f"whole {number}", blend)
            distance = keep(f"distance {number}", lerp(distance, away, share)) if number else away
        return Sight(AxisAngle(length(whole), whole), distance)
