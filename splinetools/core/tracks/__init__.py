"""Track files (tables, GPX, KML and GeoJSON) read into points that a path can run through."""

from .header import ChosenColumns, check_column_key
from .load import Datum, load_track
from .track import MAX_POINTS, Track

__all__ = ["MAX_POINTS", "ChosenColumns", "Datum", "Track", "check_column_key", "load_track"]
