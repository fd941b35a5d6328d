from xml.etree import ElementTree

import numpy as np
import pytest

from splinetools.core.errors import SplineToolsError, SplineToolsWarning, collected_warnings
from splinetools.core.tracks import load_track
from tests.support import shared_file


def table(header, *columns):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True))])


def length(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1).sum()


def distances_to_polyline(points, corners):
    start, chord = corners[:-1], np.diff(corners, axis=0)
    offset = points[:, None] - start
    t = np.clip((offset * chord).sum(-1) / (chord * chord).sum(-1), 0, 1)
    return np.linalg.norm(offset - t[..., None] * chord, axis=-1).min(axis=1)


def test_repeats_are_dropped(load):
    with pytest.warns(SplineToolsWarning, match="1 repeated point"):
        assert load("0,0,0\n0,0,0\n1,1,1").points.tolist() == [[0, 0, 0], [1, 1, 1]]


def test_a_closed_track_may_repeat_its_first_row(load):
    text = "0,0\n1,0\n1,1\n0,0"
    assert load(text, closed=True).points.tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0]]
    assert len(load(text).points) == 4


def test_map_coordinates_are_recentred_without_loss(load):
    with pytest.warns(SplineToolsWarning, match=r"recentred: \(500001, 5000001, 0\)"):
        track = load("500000.001,5000000,200\n500002,5000002.002,201")
    assert track.points == pytest.approx(np.array([[-0.999, -1, 200], [1, 1.002, 201]]), abs=1e-8)
    assert track.origin.tolist() == [500001, 5000001, 0]


def test_a_long_track_that_starts_at_the_origin_stays(load):
    assert load("0,0\n50000,0").points[1, 0] == 50000


def test_a_missing_file_gets_the_nearest_name(tmp_path):
    (tmp_path / "Monza.csv").touch()
    with pytest.raises(SplineToolsError, match=r'Did you mean "Monza\.csv"'):
        load_track(tmp_path / "monsa.csv")


@pytest.mark.parametrize("shape", ["wave", "zigzag"])
def test_simplifying_keeps_to_the_tolerance(load, shape):
    x = np.linspace(0, 100, 1000)
    y = 5 * np.sin(x / 5) if shape == "wave" else x * (-1) ** np.arange(1000) * (x > 50)
    track = load(table("x,y", x, y), simplify=0.05)
    assert len(track.points) < (100 if shape == "wave" else 510)
    assert distances_to_polyline(np.column_stack([x, y, 0 * x]), track.points).max() <= 0.05


def test_simplifying_a_straight_keeps_changes_of_width_and_speed(load):
    x = np.arange(11)
    assert load(table("x,y,width", x, 0 * x, 2 + np.maximum(x, 4)), simplify=0.01).points[:, 0].tolist() == [
        0,
        4,
        10,
    ]
    timed = load(table("x,y,t", x, 0 * x, x + 3 * np.maximum(x - 7, 0)), simplify=0.01)
    assert timed.times.tolist() == [0, 7, 19]


@pytest.mark.parametrize(("name", "metres"), [("Monza", 5793), ("Spa", 7004), ("Norisring", 2300)])
def test_circuits_have_their_published_length(name, metres):
    file = shared_file(f"circuits/{name}.csv")
    track, rows = load_track(file, closed=True), np.loadtxt(file, delimiter=",")
    assert length(np.vstack([track.points, track.points[:1]])) == pytest.approx(metres, rel=0.005)
    np.testing.assert_array_equal(track.widths, rows[:, [3, 2]])


def longest_on_a_sphere(file):
    lengths = []
    for run in ElementTree.parse(file).getroot():
        points = [each.attrib for each in run.iter() if "lat" in each.attrib]
        lat, lon = np.radians([[float(point[key]) for point in points] for key in ("lat", "lon")])
        lengths.append(6_371_000 * np.hypot(np.diff(lat), np.diff(lon) * np.cos(lat[1:])).sum())
    return max(lengths)


@pytest.mark.parametrize("name", ["around-visnjan-with-car", "cerknicko-jezero", "route"])
def test_recorded_tracks(name):
    file = shared_file(f"gpx/{name}.gpx")
    with collected_warnings() as warnings:
        track = load_track(file)
    assert length(track.points[:, :2]) == pytest.approx(longest_on_a_sphere(file), rel=0.003)
    assert np.linalg.norm(np.diff(track.points, axis=0), axis=1).min() > 0
    assert (track.times is None) == (name == "route")
    assert any("longest" in warning for warning in warnings) == (name == "cerknicko-jezero")
