"""How far a change of target has come. Drivers and bakes both go by this, so a gaze and a camera agree."""

from .expr import Scalar, clamp, square


def share_done(frame: Scalar, start: int, blend: int) -> Scalar:
    """0 up to the start, and 1 from `blend` frames later. With no blend it is a cut, done on its frame.

    It speeds up evenly to the middle and then slows evenly, which is the gentlest way in that time.
    """
    if not blend:
        return clamp((frame - start + 0.5) * 1000)
    halves = (frame - start) * 2 / blend
    return (square(clamp(halves)) + 1 - square(clamp(2 - halves))) / 2
