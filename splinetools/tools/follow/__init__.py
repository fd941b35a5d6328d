"""Motion along a path, and from any generator of poses, baked into plain keys."""

from ...core.follow.poses import Pose
from . import migrations as migrations
from .baking import BAKE, bake
from .generators import follow, lerp, wait
from .progress import timing_curve
from .tool import FOLLOW, bake_follow

__all__ = ["BAKE", "FOLLOW", "Pose", "bake", "bake_follow", "follow", "lerp", "timing_curve", "wait"]
