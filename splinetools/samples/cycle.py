"""The stand-in character's walk: a cycle in place, worked out from where its feet and hips go."""

import numpy as np

from ..core.arrays import Floats, X, Y, Z, norm, smoothstep
from ..core.rotations import about
from .character import SKELETON

SECONDS = 1.1
_STRIDE, _DUTY = 1.15, 0.6
_HEEL_STRIKE, _TOE_OFF = np.radians(16), np.radians(50)


def walk_cycle(phases: Floats) -> tuple[dict[str, Floats], Floats]:
    """How each bone is turned from rest, in the armature's space, and how far the hips are moved."""
    angles = 2 * np.pi * phases
    shifts = np.outer(0.018 * np.sin(angles), X) - np.outer(0.026 + 0.018 * np.cos(2 * angles - 0.6), Z)
    hips, lean = about(Z, -0.07 * np.cos(angles)), about(X, np.full(len(phases), 0.05))
    chest = about(Z, 0.07 * np.cos(angles)) @ lean
    turns = {"Hips": hips, "Chest": chest, "Neck": about(X, 0.02 * np.cos(2 * angles))}
    root = np.array(SKELETON["Hips"].head)
    for side, own in (("L", phases % 1), ("R", (phases + 0.5) % 1)):
        hip = root + shifts + hips @ (SKELETON[f"Thigh.{side}"].head - root)
        turns |= _leg(side, own, hip)
        swing = 0.35 * np.cos(2 * np.pi * own - 0.3)
        turns[f"Upper Arm.{side}"] = chest @ about(X, swing - 0.05)
        turns[f"Forearm.{side}"] = chest @ about(X, 1.35 * swing - 0.2)
    return turns, shifts


def _leg(side: str, phases: Floats, hip: Floats) -> dict[str, Floats]:
    thigh, shin, foot = (SKELETON[f"{part}.{side}"] for part in ("Thigh", "Shin", "Foot"))
    down, air = np.minimum(phases / _DUTY, 1), np.maximum(phases - _DUTY, 0) / (1 - _DUTY)
    # It faces -Y, so a turn about X lifts the heel.
    pitch = _TOE_OFF * np.clip((down - 0.55) / 0.45, 0, 1) ** 2 - _HEEL_STRIKE * (1 - smoothstep(down / 0.2))
    pitch += 0.5 * np.sin(np.pi * air) * (1 - air) ** 2 - (_TOE_OFF + _HEEL_STRIKE) * smoothstep(air)
    heel = np.subtract(foot.head, foot.tail)
    rolled = about(X, np.maximum(pitch, 0)) @ heel - heel
    back = _STRIDE * (phases - smoothstep(air) - 0.23)
    ankle = foot.head + np.outer(back, Y) + rolled + np.outer(0.05 * np.sin(np.pi * air) ** 2, Z)

    upper, lower = (np.subtract(bone.tail, bone.head)[1:] for bone in (thigh, shin))
    a, b, span = norm(upper), norm(lower), (ankle - hip)[:, 1:]
    length = np.minimum(norm(span), 0.998 * (a + b))
    at_hip = np.arccos((a * a + length**2 - b * b) / (2 * a * length))
    at_ankle = np.arccos((b * b + length**2 - a * a) / (2 * b * length))
    sideways = about(Y, np.arctan2((hip - ankle)[:, 0] + foot.head[0] - thigh.head[0], -span[:, 1]))
    return {
        f"Thigh.{side}": sideways @ about(X, _slant(span) - at_hip - _slant(upper)),
        f"Shin.{side}": sideways @ about(X, _slant(span) + at_ankle - _slant(lower)),
        f"Foot.{side}": about(X, pitch),
    }


def _slant(ways: Floats) -> Floats:
    """From straight down, of rows of y and z."""
    return np.asarray(np.arctan2(ways[..., 0], -ways[..., 1]))
