"""Placeholders, wild fixes and times, and receivers that stand still."""

import numpy as np
import pytest

from splinetools.core.errors import SplineToolsWarning, collected_warnings

pytestmark = pytest.mark.filterwarnings("error")

TEN_METRES = 10 / 111_132


def walk(timed=True):
    """100 m north, as rows of latitude, longitude, height and time."""
    return [[45 + row * TEN_METRES, 7, 300, 1_700_000_000 + 8 * row if timed else ""] for row in range(11)]


def as_table(rows, header="lat,lon,ele,time"):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def as_gpx(rows):
    points = (f'\n<trkpt lat="{a}" lon="{b}"><ele>{c}</ele><time>{d}</time></trkpt>' for a, b, c, d in rows)
    return f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>"


def length(track):
    return np.linalg.norm(np.diff(track.points, axis=0), axis=1).sum()


NO_FIX = [(0, 0), ("", ""), ("", 7), ("nan", "nan"), (91, 181), (-999, -999), (-1, -1), (180, 180), (90, 0)]


@pytest.mark.parametrize("save", [as_table, as_gpx])
@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("at", [0, 1, 5, 11])
def test_a_placeholder_or_a_wild_fix_is_dropped_by_its_line(load, save, timed, at):
    for position in [*NO_FIX, (45.0004, 0), (38.855, -94.799), (45.3, 7.2)]:
        rows = walk(timed)
        rows.insert(at, [*position, 0, 1_699_999_996 + 8 * at if timed else ""])
        with pytest.warns(SplineToolsWarning, match=f"line {at + 2}: "):
            track = load(save(rows))
        assert length(track) == pytest.approx(100, abs=0.01), position
        assert not timed or track.times[-1] == 80


@pytest.mark.parametrize("position", [(0, 0), (38.855, -94.799)])
def test_most_rows_may_be_placeholders(load, position):
    rows = [each for row in walk(timed=False) for each in ([*position, 0, ""], [*position, 0, ""], row)]
    with pytest.warns(SplineToolsWarning, match="line 2: .*line 3, line 5.* 16 more"):
        assert length(load(as_table(rows))) == pytest.approx(100, abs=0.01)


def test_a_short_leap_is_wild_only_if_it_is_too_fast(load):
    rows = walk()
    rows[5][1] += 0.004
    with pytest.warns(SplineToolsWarning, match="line 7: the fix leaps"):
        assert length(load(as_table(rows))) == pytest.approx(100, abs=0.01)
    for row in range(5, 11):
        rows[row][3] += 300 * min(row - 4, 2)
    assert len(load(as_table(rows)).points) == 11


def test_long_legs_and_gaps_are_kept(load):
    rows = walk(timed=False)
    beyond = [[lat + 0.2, *rest] for lat, *rest in rows]
    assert len(load(as_table(rows + beyond)).points) == 22
    assert len(load(as_table([*rows, [45.02, 7, 300, ""]])).points) == 12
    assert len(load("lat,lon,ele\n45.1,7.1,0\n45.2,7.1,900\n45.1,7.1,0").points) == 3
    assert len(load("lat,lon\n51.5,-0.1\n0,0\n-33.9,18.4").points) == 3


@pytest.mark.parametrize("height", [0, -9999, 32767])
def test_a_wild_height_comes_from_the_neighbours(load, height):
    rows = walk()
    rows[4][2] = height
    with pytest.warns(SplineToolsWarning, match="line 6: the height"):
        assert not load(as_table(rows)).points[:, 2].any()


def test_a_row_of_zeros_among_map_coordinates_is_dropped(load):
    with collected_warnings() as warnings:
        assert length(load("x,y\n0,0\n500000,5000000\n500030,5000040\n500060,5000080")) == 100
    assert "line 2" in warnings[0]


@pytest.mark.parametrize(
    ("at", "time"), [(0, 0), (0, 4e9), (1, 0), (3, 4e9), (3, 1_700_000_500), (9, 4e9), (10, 4e9), (10, 4e12)]
)
def test_only_the_wild_time_is_dropped(load, at, time):
    rows, expected = walk(), 8.0 * np.arange(11)
    rows[at][3], expected[at] = time, np.nan
    with pytest.warns(SplineToolsWarning, match=f"line {at + 2}: the time"):
        np.testing.assert_array_equal(load(as_table(rows)).times, expected - np.nanmin(expected))


@pytest.mark.parametrize(("day", "wild"), [("", "00:00:00"), ("2024-03-04 ", "0000-00-00 00:00:00")])
def test_a_clock_that_was_not_set_is_no_midnight(load, day, wild):
    times = [f"{day}14:00:00", f"{day}14:00:01", wild, f"{day}14:00:03", f"{day}14:00:04"]
    with pytest.warns(SplineToolsWarning, match="line 4"):
        assert load(as_table([(x, 0, time) for x, time in enumerate(times)], "x,y,t")).times[-1] == 4


@pytest.mark.parametrize("rate", [1, 5, 10, 24, 100])
@pytest.mark.parametrize("geographic", [False, True])
def test_a_wandering_stand_becomes_a_stop(load, rate, geographic):
    times = np.arange(9 * rate + 1) / rate
    for seed in range(10):
        points = np.column_stack([5 * (np.minimum(times, 4) + np.maximum(times - 5, 0)), 0 * times])
        stands = (times > 4) & (times <= 5)
        points[stands] += np.random.default_rng(seed).uniform(-0.016, 0.016, (stands.sum(), 2))
        if seed == 0:  # A receiver that smooths its fixes.
            points[stands] = (20, 0) + np.outer(times[stands] - 4, (-0.016, 0.016))
        rows = np.column_stack([points / 111_000 + 0.5 if geographic else points, times])
        with collected_warnings():
            track = load(as_table(rows, "lon,lat,t" if geographic else "x,y,t"))
        steps = np.diff(track.points, axis=0)
        assert np.degrees(np.abs(np.arctan2(steps[:, 1], steps[:, 0]))).max() < 4
        assert track.times[-1] == pytest.approx(9)
        assert rate == 1 or track.stops.sum() == pytest.approx(1, abs=0.1)


def test_braking_reversing_and_slow_bends_are_kept(load):
    times = np.arange(200) / 10
    for x, y in [
        (20 * np.sin(times / 3.3), 0 * times),
        (np.cos(times) / (1 + times), np.sin(times) / (1 + times)),
    ]:
        with collected_warnings():
            assert len(load(as_table(zip(x, y, times, strict=True), "x,y,t")).points) >= 188


def as_fixes(metres):
    return as_table(np.column_stack([metres / 111_000 + 0.5, np.arange(len(metres))]), "lon,lat,t")


@pytest.mark.parametrize("seconds", [20, 50, 3600])
@pytest.mark.parametrize("wander", [0.1, 0.3, 0.6])
def test_a_pause_is_one_stop_though_the_fix_wanders_as_fast_as_the_walker_goes(load, wander, seconds):
    along = 1.4 * np.concatenate([np.arange(50), np.full(seconds, 50), np.arange(51, 100)])
    for seed in range(5):
        metres = np.column_stack([along, 0 * along])
        metres[50 : 50 + seconds] += np.random.default_rng(seed).normal(0, wander, (seconds, 2))
        with collected_warnings():
            track = load(as_fixes(metres))
        steps = np.diff(track.points, axis=0)
        assert np.degrees(np.abs(np.arctan2(steps[:, 1], steps[:, 0]))).max() < 20
        assert track.stops.max() == pytest.approx(seconds, abs=4)


def test_a_walk_there_and_back_and_a_crawl_are_no_pauses(load):
    speeds = [*[1.4] * 30, *([-1.4] * 4 + [1.4] * 4) * 5, *[0.15] * 100, *[1.4] * 30]
    metres = np.column_stack([np.cumsum(speeds), np.arange(len(speeds)) % 2 * 0.03])
    assert len(load(as_fixes(metres)).points) == len(speeds)
