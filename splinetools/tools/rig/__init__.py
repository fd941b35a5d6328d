"""Gaze and two-bone IK, as simple-expression drivers on the bones of a hidden helper armature.

`gaze` and `ik` each describe their rig as a `plan.Plan`, which changes nothing, so every refusal comes first.
`helper` then makes the helper's bones, and `wiring` the constraints and drivers. `holds` finds them again.
"""

from . import migrations as migrations
from .gaze import add_gaze
from .ik import add_ik
from .pole import add_pole

__all__ = ["add_gaze", "add_ik", "add_pole"]
