"""Motion along a path, and from any generator of poses, baked into plain keys."""

from ...core.follow.poses import Pose
from . import migrations as migrations
from .baking import BAKE, bake
from .finding import find_wheels
from .generators import follow, lerp, wait
from .progress import timing_curve
from .tool import FOLLOW, bake_follow

__all__ = [
    "BAKE",
    "FOLLOW",
    "Pose",
    "bake",
    "bake_follow",
    "find_wheels",
    "follow",
    "lerp",
    "timing_curve",
    "wait",
]
