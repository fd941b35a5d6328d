"""Gaze and two-bone IK, as simple-expression drivers on hidden helper bones.

`gaze` and `ik` each describe their rig as a `plan.Plan`, which changes nothing, so every refusal comes first.
`bones` then makes the helper bones, and `wiring` the constraints and drivers.
"""

from .gaze import add_gaze
from .ik import add_ik
from .pole import add_pole

__all__ = ["add_gaze", "add_ik", "add_pole"]
