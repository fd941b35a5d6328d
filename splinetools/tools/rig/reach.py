"""How a limb with IK stands, for the panel, the overlay, reports and a new pole."""

from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple, cast

import numpy as np
from mathutils import Vector

from ...blender import context
from ...blender.sampling import evaluated_frames
from ...blender.skeleton import Pose, pose_of
from ...core import arrays
from ...core.expr import Vec, cross
from ...core.rig.limb import Bend, Hinge, Link, bend_limb
from .helper import BENT, PIVOT, SWIVEL, TWIN, Helpers
from .limb import Limb


class Reach(NamedTuple):
    """On one frame, in the world."""

    ball: Vector
    hinge: Vector
    effector: Vector
    target: Vector
    axis: Vector  # About which the hinge bends.
    outwards: Vector  # The way that the elbow points at full influence.
    shortfall: float  # The part of the way to the target that the limb cannot span; negative if too close.


class Gauge(NamedTuple):
    limb: Limb
    hinge: Hinge
    soft: float
    has_pole: bool
    helpers: Helpers

    def now(self) -> Reach:
        return self.measure(*map(pose_of, context.all_evaluated([self.limb.armature, self.helpers.armature])))

    def over(self, frames: Iterable[float]) -> list[Reach]:
        both = [self.limb.armature, self.helpers.armature]
        with closing(evaluated_frames(both, frames)) as depsgraphs:
            return [self.measure(*(pose_of(one.evaluated_get(each)) for one in both)) for each in depsgraphs]

    def measure(self, posed: Pose, of_helpers: Pose) -> Reach:
        limb, roles = self.limb, {role: of_helpers[name] for role, name in self.helpers.names.items()}
        ball, target = roles[f"{TWIN} 0"], roles["target"].translation
        pivot = roles.get(PIVOT, ball)  # A ball that is never scaled has none.
        unstretch = ball.inverted_safe() @ pivot
        if (hinge := roles.get(f"{TWIN} {len(limb.upper) - 1}")) is not None:
            # The twins below the hinge's may not have been evaluated, but the real bones hang from it alike.
            end = hinge @ posed[limb.hinge.name].inverted_safe() @ posed[limb.end.name]
            a, b = limb.links({limb.ball.name: pivot, limb.hinge.name: hinge, limb.end.name: end})
        else:  # The real hinge, without its turn.
            a, b = limb.links(posed)
            b = np.array((roles[BENT].inverted_safe() @ pivot).to_3x3()) @ b
        towards = pivot.inverted_safe() @ target
        distance = towards.length

        def bend(soft: float) -> Bend:
            return bend_limb(
                Vec.of(a), Link.of(Vec.of(b)), self.hinge, distance, soft, lambda _, value: value
            )

        span = cast(float, bend(0.0).span)
        _, reach, _, normal, _ = bend(self.soft)
        aimed = pivot.to_3x3() @ _vector(reach).rotation_difference(towards).to_matrix()
        turned = (roles[SWIVEL] @ unstretch).to_3x3() if self.has_pole else aimed
        return Reach(
            posed[limb.ball.name].translation,
            posed[limb.hinge.name].translation,
            limb.effector(posed),
            target,
            ((posed[limb.ball.name] @ unstretch).to_3x3() @ _vector(self.hinge.axis)).normalized(),
            (turned @ _vector(cross(reach, normal))).normalized(),
            (distance - span) / max(distance, span) if abs(distance - span) > 1e-4 * arrays.norm(a) else 0.0,
        )


def _vector(constant: Vec) -> Vector:
    return Vector([each for each in constant if isinstance(each, float | int)])
