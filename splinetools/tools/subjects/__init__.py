"""Changes of target over time: one list, and one command, for a follower, a gaze and an IK."""

from .command import switch_target

__all__ = ["switch_target"]
