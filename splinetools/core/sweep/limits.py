"""The sizes past which work is refused before it starts."""

from ..errors import SplineToolsError

MAX_VERTICES = 20_000_000
MAX_COPIES = 1_000_000
MAX_POSES = 50_000_000
"""Rings times frames, on a moving path."""
MAX_MOTION = 8_000_000
"""The vectors that a motion is stored in. Nodes count exactly up to twice that."""


def refuse_too_many_poses(rings: int, frames: int) -> None:
    if rings * frames > MAX_POSES:
        raise SplineToolsError(
            f"{rings:,} rings or copies, moving for {frames:,} frames, are past the limit of {MAX_POSES:,} "
            "in all. Use fewer, or shorten the path's animation."
        )


def refuse_too_much_motion(vectors: int) -> None:
    if vectors > MAX_MOTION:
        raise SplineToolsError(
            "The path moves in too many ways to store for so many rings or copies. "
            "Use fewer, or shorten the path's animation."
        )


def refuse_too_many(vertices: float, mend: str) -> None:
    if vertices > MAX_VERTICES:
        raise SplineToolsError(
            f"That takes {vertices:,.0f} vertices, and the limit is {MAX_VERTICES:,}. {mend}"
        )
