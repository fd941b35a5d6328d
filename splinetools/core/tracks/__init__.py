"""Track files, CSV and GPX, read into points that a path can run through."""

from .load import load_track
from .track import MAX_POINTS, Track

__all__ = ["MAX_POINTS", "Track", "load_track"]
