"""Formats that are not read, known by how a file starts, so that the refusal can name them."""

import re
from pathlib import Path

from ..errors import SplineToolsError

_CONVERT = "Convert it to GPX, KML, GeoJSON or CSV."
_SAVE = "Save the sheet as CSV."
_DRAWING = "Open it with Blender's File > Import, and use the curve as a path."
_XML = rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<(?:\w+:)?"
_FORMATS = (
    (rb"(?is)PK\x03\x04.*\.kml", "a KMZ archive", "Unzip it, and import the KML file inside."),
    (rb"(?s)PK\x03\x04.*(?:xl/|\[Content_Types\]|opendocument\.spreadsheet)", "a spreadsheet", _SAVE),
    (rb"PK\x03\x04", "a ZIP archive, not a text file", "Unpack it."),
    (rb"\x1f\x8b", "a gzip archive, not a text file", "Unpack it."),
    (rb"\xd0\xcf\x11\xe0|" + _XML + rb"Workbook\b", "an Excel spreadsheet", _SAVE),
    (rb"(?s).{8}\.FIT", "a FIT file", _CONVERT),
    (rb"\0\0\x27\x0a", "a shapefile", _CONVERT),
    (rb"SQLite format 3", "a GeoPackage or another SQLite database", _CONVERT),
    (rb"%PDF-", "a PDF document", "Export the points as CSV."),
    (_XML + rb"TrainingCenterDatabase\b", "a TCX file", _CONVERT),
    (_XML + rb"osm\b", "an OpenStreetMap file", _CONVERT),
    (_XML + rb"html\b", "an HTML page", "Download the track itself."),
    (_XML + rb"svg\b", "an SVG drawing", _DRAWING),
    (rb"(?:[^\n]*\n)?\$G[A-Z]{4},", "an NMEA log", _CONVERT),
    (rb"A[A-Z0-9]{3}[^\n]*\nH[FOP][A-Z]{3}", "an IGC flight log", _CONVERT),
    (rb"\s*(?:999\s[^\n]*\n[^\n]*\n\s*)?0\s+SECTION\s", "a DXF drawing", _CONVERT),
    (rb"(?i)\s*(?:SRID=\d+;)?(?:MULTI)?(?:LINESTRING|POLYGON)\s*[ZM]*\s*\(", "WKT", _CONVERT),
    (rb"(?i)\s*ncols\s+\d+\s+nrows\s", "an Esri grid of heights", "Choose a file that holds a line."),
)


def refuse_other_formats(file: Path) -> None:
    try:
        with file.open("rb") as stream:
            start = stream.read(4096)
    except OSError as error:
        raise SplineToolsError(f"{file} cannot be read: {error.strerror}.") from None
    for pattern, kind, mend in _FORMATS:
        if re.match(pattern, start):
            raise SplineToolsError(f"{file.name} is {kind}. That format is not read. {mend}")
