import numpy as np
import pytest

from splinetools.core.errors import SplineToolsError, SplineToolsWarning
from splinetools.core.tracks import MAX_POINTS

pytestmark = pytest.mark.filterwarnings("error")

# A thousandth of a degree north, at the equator.
STEP = 110.574


def gpx(body):
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1">\n{body}</gpx>'


def points(*steps, tag="trkpt", inside=""):
    return "".join(f'<{tag} lat="{step / 1000}" lon="0">{inside}</{tag}>\n' for step in steps)


def track(*segments, name=""):
    return f"<trk><name>{name}</name>{''.join(f'<trkseg>{each}</trkseg>' for each in segments)}</trk>"


def at(step, second):
    return points(step, inside=f"<time>2024-05-31T12:00:{second:02}Z</time>")


def test_segments_are_joined_and_times_kept(load):
    found = load(gpx(track(at(0, 0) + at(1, 10), at(2, 40))))
    assert found.points[:, 1] == pytest.approx([0, STEP, 2 * STEP], abs=1e-3)
    assert found.times.tolist() == [0, 10, 40]
    assert found.is_geographic
    assert found.stops is None


def test_metres_follow_the_scene_scale(load):
    assert load(gpx(track(points(0, 1))), metres_per_unit=10).points[1, 1] == pytest.approx(
        STEP / 10, abs=1e-3
    )


def test_tracks_come_before_routes_and_routes_before_waypoints(load):
    waypoints, route = points(0, 1, tag="wpt"), f"<rte>{points(0, 1, 2, tag='rtept')}</rte>"
    bodies = [waypoints, waypoints + route + track(), waypoints + route + track(points(0, 1, 2, 3))]
    assert [len(load(gpx(body)).points) for body in bodies] == [2, 3, 4]


def test_the_longest_track_is_the_default(load):
    text = gpx(track(points(0, 1, 2), name="Walk") + track() + track(points(0, 9), name="Drive"))
    with pytest.warns(SplineToolsWarning, match='2 "Drive".*0 "Walk"'):
        assert len(load(text).points) == 2
    assert len(load(text, track=0).points) == 3
    for index, message in ((1, "track 1 has no points"), (3, "the last is 2")):
        with pytest.raises(SplineToolsError, match=message):
            load(text, track=index)


def test_a_missing_elevation_comes_from_the_neighbours(load):
    body = points(0, inside="<ele>100</ele>") + points(1) + points(4, inside="<ele>108</ele>")
    found = load(gpx(track(body + points(5, inside="<extensions><ele>0</ele></extensions>"))))
    assert found.points[:, 2] == pytest.approx([0, 2, 8, 8])
    assert found.origin[2] == 100


def test_a_stop_outlives_its_repeated_points(load):
    drifted = at(1, 25).replace("<time>", "<ele>2</ele><time>")
    start = at(0, 0).replace("<time>", "<ele>0</ele><time>")
    with pytest.warns(SplineToolsWarning, match="2 repeated points"):
        found = load(
            gpx(
                track(
                    start
                    + at(1, 10)
                    + at(1, 20).replace("<time>", "<ele>1</ele><time>")
                    + drifted
                    + at(2, 40)
                )
            )
        )
    assert found.times.tolist() == [0, 10, 40]
    assert found.stops.tolist() == [0, 15, 0]


def test_times_only_grow(load):
    with pytest.warns(SplineToolsWarning, match="line 6: the time is out of order"):
        found = load(gpx(track(at(0, 5) + at(1, 10) + at(2, 10) + at(3, 0) + points(4) + at(5, 20))))
    np.testing.assert_array_equal(found.times, [0, 5, np.nan, np.nan, np.nan, 15])


def test_the_date_line_is_no_obstacle(load):
    found = load(gpx('<wpt lat="0" lon="179.9995"/><wpt lat="0" lon="-179.9995"/>'))
    assert found.points[1] == pytest.approx([111.319, 0, 0], abs=1e-3)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: "\n \n" + text,
        lambda text: text.replace('0.001"', '0,001"'),
        lambda text: text.replace("<trk", "<g:trk").replace("</trk", "</g:trk"),
    ],
)
def test_other_ways_to_save_it(load, save):
    assert load(save(gpx(track(points(0, 1), name="Café")))).points[1, 1] == pytest.approx(STEP, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (gpx(""), "no points"),
        (gpx(track(points(0, 1)))[:-12], "line 5: the XML is broken"),
        (gpx(track(points(0) + '<trkpt lat="1"/>')), "line 4: a point needs both"),
        (gpx(track(points(0) + points(1, inside="<ele>high</ele>"))), "line 4: the elevation"),
        (gpx(points(0, 1)), "line 3: <trkpt> must be inside"),
        ('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx>&a;</gpx>', "defines entities"),
        ("<feed/>", "not GPX or KML"),
    ],
)
def test_bad_input_is_named(load, text, message):
    with pytest.raises(SplineToolsError, match=message):
        load(text)


def test_too_many_points_are_refused_before_any_is_read(load):
    with pytest.raises(SplineToolsError, match="more than 1,000,000 points"):
        load("<gpx>" + "<wpt >" * (MAX_POINTS + 1))


@pytest.mark.parametrize("own", ["<x:ele>900</x:ele>", '<ele xmlns="urn:other">900</ele>'])
def test_the_elevation_of_an_extension_is_ignored(load, own):
    body = points(0, inside="<ele>5</ele>") + points(1, inside=f"<ele>6</ele>{own}")
    assert load(gpx(track(body))).points[1, 2] == 1
