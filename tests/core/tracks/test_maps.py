"""GeoJSON, KML, and the formats that are only named."""

import gzip
import io
import itertools
import json
import zipfile

import numpy as np
import pytest

from splinetools.core.errors import SplineToolsError, SplineToolsWarning
from splinetools.core.tracks import MAX_POINTS, load_track
from tests.support import shared_file

pytestmark = pytest.mark.filterwarnings("error")

LINE = [[0, 0, 10], [0.001, 0, 12], [0.001, 0.001, 15]]
METRES = np.array([[0, 0, 0], [111.319, 0, 2], [111.319, 110.574, 5]])
TIMES = [f"2024-05-31T12:00:{second:02}Z" for second in (0, 10, 40)]


def geometry(kind, coordinates):
    return {"type": kind, "coordinates": coordinates}


def feature(kind, coordinates, **properties):
    return {"type": "Feature", "properties": properties, "geometry": geometry(kind, coordinates)}


def collection(*features):
    return json.dumps({"type": "FeatureCollection", "bbox": [0, 0, 1, 1], "features": features})


def kml(*placemarks):
    body = "\n".join(f"<Placemark>{each}</Placemark>" for each in placemarks)
    return f'<?xml version="1.0"?>\n<!-- A <gpx> of old -->\n<kml><Document>\n{body}</Document></kml>'


def shape(tag, points, comma=",", gap=" "):
    return (
        f"<{tag}><coordinates>{gap.join(comma.join(map(str, each)) for each in points)}</coordinates></{tag}>"
    )


def recording(points, times):
    coords = "".join(f"<gx:coord>{' '.join(map(str, each))}</gx:coord>\n" for each in points)
    return f"<gx:Track>{''.join(f'<when>{each}</when>' for each in times)}{coords}</gx:Track>"


LINES = {
    "geometry": json.dumps(geometry("LineString", LINE)),
    "feature": json.dumps(feature("LineString", LINE), indent=1),
    "among others": collection(feature("Point", [5, 5]), {"type": "Feature"}, feature("LineString", LINE)),
    "parts that touch": collection(feature("MultiLineString", [LINE[:2], LINE[1:]])),
    "polygon": collection(feature("Polygon", [LINE])),
    "polygons": collection(feature("MultiPolygon", [[LINE]])),
    "points": collection(*(feature("Point", each) for each in LINE)),
    "nested": json.dumps({"type": "GeometryCollection", "geometries": [geometry("MultiPoint", LINE)]}),
    "KML line": kml(shape("Point", [[5, 5]]), shape("LineString", LINE)),
    "KML spaced": kml(shape("LineString", LINE, ", ", "\n\t")),
    "KML ring": kml(f"<Polygon><outerBoundaryIs>{shape('LinearRing', LINE)}</outerBoundaryIs></Polygon>"),
    "KML parts": kml(
        f"<MultiGeometry>{shape('LineString', LINE[:2])}{shape('LineString', LINE[1:])}</MultiGeometry>"
    ),
    "KML points": kml(*(shape("Point", [each]) for each in LINE)),
}
RECORDINGS = {
    "coordTimes": collection(feature("LineString", LINE, coordTimes=TIMES)),
    "segments": collection(
        feature(
            "MultiLineString", [LINE[:1], LINE[1:]], coordinateProperties={"times": [TIMES[:1], TIMES[1:]]}
        )
    ),
    "seconds": collection(feature("LineString", LINE, times=[5.0, 15.0, 45.0])),
    "track": kml(recording(LINE, TIMES)),
    "tracks": kml(
        f"<gx:MultiTrack>{recording(LINE[:1], TIMES[:1])}{recording(LINE[1:], TIMES[1:])}</gx:MultiTrack>"
    ),
}


@pytest.mark.parametrize("name", [*LINES, *RECORDINGS])
def test_every_form_gives_the_same_line(load, name):
    track = load((LINES | RECORDINGS)[name])
    assert track.points == pytest.approx(METRES, abs=1e-3)
    assert track.is_geographic
    assert track.times is None if name in LINES else track.times.tolist() == [0, 10, 40]


@pytest.mark.parametrize(
    "text",
    [
        collection(feature("LineString", LINE[:2], name="Pits"), feature("LineString", LINE, name="Lap")),
        kml(
            "<name>Pits</name>" + shape("LineString", LINE[:2]),
            "<name>Lap</name>" + shape("LineString", LINE),
        ),
    ],
)
def test_the_longest_line_is_the_default(load, text):
    with pytest.warns(SplineToolsWarning, match='1 "Lap".*0 "Pits"'):
        assert len(load(text).points) == 3
    assert len(load(text, track=0).points) == 2


WALK = [[7.0001, 45.0001], [7.0002, 45.0002], [0, 0], [7.0003, 45.0003]]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (collection(feature("LineString", WALK, name="[a]")).replace("], [", "],\n["), 3),
        (kml(shape("LineString", WALK, gap="\n")), 6),
        (kml(recording([each if any(each) else [] for each in WALK], [])), 6),
    ],
)
def test_a_placeholder_is_dropped_by_its_line(load, text, line):
    with pytest.warns(SplineToolsWarning, match=f"line {line}: the point has no fix"):
        assert len(load(text).points) == 3


def test_a_real_circuit_has_its_length():
    points = load_track(shared_file("outlines/monaco.geojson")).points
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).sum() == pytest.approx(3337, rel=0.005)


def zipped(member):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(member, "<a/>")
    return data.getvalue()


BAD = {
    "KMZ": zipped("doc.kml"),
    "spreadsheet": zipped("xl/workbook.xml"),
    "gzip": gzip.compress(b"x,y"),
    "FIT": b"\x0e\x10\x43\x08\0\0\0\0.FIT",
    "shapefile": b"\0\0\x27\x0a" + bytes(96),
    "TCX": '<?xml version="1.0"?>\n<TrainingCenterDatabase/>',
    "SVG": '<svg xmlns="http://www.w3.org/2000/svg"/>',
    "NMEA": "$GPGGA,123519,4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,*47\n",
    "IGC": "AXXX001\nHFDTE040324\nB1101355206343N00006198WA0058700558\n",
    "WKT": "LINESTRING (0 0, 1 1)",
    "TopoJSON": '{"type": "Topology", "arcs": []}',
    "not GeoJSON": "[[0, 0], [1, 1]]",
    "line 2: the JSON is broken": '{"type":\n',
    "nested too deeply": "[" * 100_000,
    "a position must be": json.dumps(geometry("LineString", [1, 2])),
    'Did you mean "LineString"': json.dumps(geometry("linestring", LINE)),
    "line 1: the JSON": "// Lap\n" + LINES["geometry"],
    "WGS 84": json.dumps(geometry("LineString", [[500000, 5000000], [500001, 5000001]])),
    "2 times for 3 points": kml(recording(LINE, TIMES[:2])),
    "defines entities": '<!DOCTYPE kml [<!ENTITY a "b">]><kml>&a;</kml>',
    "only links": "<kml><NetworkLink/></kml>",
}


@pytest.mark.parametrize("message", BAD)
def test_what_is_not_read_is_named(load, message):
    with pytest.raises(SplineToolsError, match=message):
        load(BAD[message])


@pytest.mark.parametrize(
    ("start", "point"), [('{"coordinates": [', "[0,0],"), ("<kml><coordinates>", "0,0 ")]
)
def test_too_many_points_are_refused_before_any_is_read(load, start, point):
    with pytest.raises(SplineToolsError, match="more than 1,000,000 points"):
        load(start + point * (MAX_POINTS + 1))


def test_a_feature_whose_type_is_misspelt_is_not_left_out(tmp_path):
    file = tmp_path / "lap.geojson"
    file.write_text(collection(feature("LineString", LINE) | {"type": "feature"}))
    np.testing.assert_allclose(load_track(file).points, METRES, atol=0.01)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("steps", list(itertools.product((1, -1), repeat=3)))
def test_parts_that_touch_are_one_track_in_any_order_and_direction(load, order, steps):
    line = [[0.001 * row, 0.001 * (row % 2)] for row in range(7)]
    parts = [line[2 * row : 2 * row + 3][:: steps[row]] for row in order]
    whole = load(collection(feature("LineString", line[:: steps[order[0]]])))
    assert load(collection(feature("MultiLineString", parts))).points == pytest.approx(whole.points)
