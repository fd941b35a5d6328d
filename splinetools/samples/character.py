"""The stand-in character: its bones, and a body on them. It faces -Y, and stands at Z = 0."""

from typing import NamedTuple

from ..core.arrays import Triple
from .solids import DARK, LIGHT, PAINT, SKIN, Body


class Bone(NamedTuple):
    parent: str
    head: Triple
    tail: Triple


def _skeleton() -> dict[str, Bone]:
    """Knees and elbows are a little bent, to show which way they go."""
    bones = {
        "Hips": Bone("", (0, 0, 0.9), (0, 0, 1.08)),
        "Chest": Bone("Hips", (0, 0, 1.08), (0, 0, 1.42)),
        "Neck": Bone("Chest", (0, 0, 1.42), (0, 0, 1.5)),
        "Head": Bone("Neck", (0, 0, 1.5), (0, 0, 1.8)),
        "Nose": Bone("Head", (0, -0.09, 1.62), (0, -0.16, 1.62)),
    }
    for side, x in (("L", 1), ("R", -1)):
        arm = [(0.19 * x, 0, 1.36), (0.24 * x, 0.04, 1.09), (0.26 * x, -0.02, 0.84), (0.26 * x, -0.04, 0.76)]
        leg = [(0.08 * x, 0, 0.9), (0.09 * x, -0.03, 0.48), (0.09 * x, 0, 0.06), (0.09 * x, -0.14, 0.06)]
        for root, parts, joints in (
            ("Chest", ("Upper Arm", "Forearm", "Hand"), arm),
            ("Hips", ("Thigh", "Shin", "Foot"), leg),
        ):
            names = [f"{part}.{side}" for part in parts]
            bones |= zip(names, map(Bone, [root, *names], joints, joints[1:]), strict=True)
    return bones


SKELETON = _skeleton()
_LIMBS = {
    "Neck": (0.05, SKIN),
    "Upper Arm": (0.056, PAINT),
    "Forearm": (0.042, SKIN),
    "Hand": (0.05, SKIN),
    "Thigh": (0.076, DARK),
    "Shin": (0.058, DARK),
    "Foot": (0.061, LIGHT),
}
"""The radius and the finish of each part that simply follows its bone."""


def character() -> Body:
    body = Body()
    for name, bone in SKELETON.items():
        if limb := _LIMBS.get(name.partition(".")[0]):
            body.capsule(bone.head, bone.tail, *limb, name)
    body.capsule((-0.03, 0, 0.93), (0.03, 0, 0.93), 0.125, DARK, "Hips")
    body.capsule((0, 0, 1.07), (0, 0, 1.28), 0.155, PAINT, "Chest")
    body.capsule((-0.11, 0, 1.35), (0.11, 0, 1.35), 0.08, PAINT, "Chest")
    # The eyes and the peak of a cap show where it looks, even from afar.
    body.ball((0, 0, 1.63), 0.15, SKIN, "Head").ball((0, -0.15, 1.61), 0.028, SKIN, "Nose")
    body.ball((0, 0.012, 1.662), 0.146, PAINT, "Head").box(
        (0, -0.15, 1.725), (0.19, 0.17, 0.016), PAINT, "Head"
    )
    for x in (-0.055, 0.055):
        body.ball((x, -0.118, 1.66), 0.034, LIGHT, "Head").ball((x, -0.142, 1.66), 0.017, DARK, "Head")
    return body
