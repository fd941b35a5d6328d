import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as some

from splinetools import SplineToolsError
from splinetools.core import bezier
from splinetools.core.path import Path
from splinetools.core.up import UP_MODES


def along(path, count=2001):
    return path.frames(np.linspace(0, path.length, count))


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(-1)))


def largest_step(vectors):
    return degrees_between(vectors[:-1], vectors[1:]).max()


def helix(radius, rise, turns=3):
    a = np.linspace(0, turns * 2 * np.pi, int(turns * 24) + 1)
    return np.column_stack([radius * np.cos(a), radius * np.sin(a), rise * a / (2 * np.pi)])


def loop(sideways):
    a = np.linspace(0, 2 * np.pi, 25)
    ring = np.column_stack([sideways * a / (2 * np.pi), 5 * np.sin(a), 5 - 5 * np.cos(a)])
    lead = np.outer(np.arange(1, 9) * 1.3, [0, 1, 0])
    return np.vstack([ring[0] - lead[::-1], ring, ring[-1] + lead])


def test_the_sixth_rule_open_and_closed():
    p = np.array([(0, 0, 0), (6, 0, 0), (6, 12, 0), (0, 12, 6.0)])
    opened, closed = Path.through(p).spline.control, Path.through(p, closed=True).spline.control
    assert opened[0] == pytest.approx(np.array([(0, 0, 0), (1, 0, 0), (5, -2, 0), (6, 0, 0)]))
    assert opened[2] == pytest.approx(np.array([(6, 12, 0), (5, 14, 1), (1, 12, 5), (0, 12, 6)]))
    assert closed[3] == pytest.approx(np.array([(0, 12, 6), (-1, 10, 6), (-1, 2, 1), (0, 0, 0)]))


def test_a_repeated_point_is_left_out():
    assert Path.through([(0, 0, 0), (0, 0, 0), (1, 1, 1)]).length == pytest.approx(3**0.5)
    with pytest.raises(SplineToolsError, match="two points"):
        Path.through([(1, 1, 1), (1, 1, 1)])


@pytest.mark.parametrize("up", UP_MODES)
def test_a_vertical_line_has_a_frame_that_does_not_turn(up):
    frames = along(Path.through([(0, 0, 0), (0, 0, 5)], up=up))
    assert np.linalg.norm(frames.up, axis=1) == pytest.approx(1)
    assert np.ptp(frames.up, axis=0).max() < 1e-9


def test_centripetal_stays_in_a_short_span_where_the_sixth_rule_runs_backwards():
    points = [(x, 0, 0) for x in (0, 10, 10.1, 20)]
    assert bezier.runs_backwards(Path.through(points).spline.control).tolist() == [1]
    assert Path.through(points, tangents="CENTRIPETAL").length == pytest.approx(20)
    assert along(Path.through(points)).up == pytest.approx(np.tile([0, 0, 1], (2001, 1)))


def test_a_closed_path_starts_at_its_first_point():
    path = Path.through([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)], closed=True)
    frames = path.frames([0, path.length, -1e-9])
    assert frames.position == pytest.approx(np.tile([1, 0, 0], (3, 1)), abs=1e-8)
    assert frames.forward == pytest.approx(np.tile([0, 1, 0], (3, 1)), abs=1e-8)


@pytest.mark.parametrize("rise", [5, 60, 120])
def test_a_helix_stays_level_however_steep(rise):
    frames = along(Path.through(helix(5, rise)))
    assert np.abs(frames.right[:, 2]).max() < 1e-9
    assert frames.up[:, 2].min() > 0


def test_least_twist_leans_by_a_helixs_torsion():
    path = Path.through(helix(5, 5), up="MIN_TWIST")
    first, second = path.frames(path.waypoints[[24, 48]]).up
    assert degrees_between(first, second) == pytest.approx(360 * 5 / np.hypot(10 * np.pi, 5), abs=0.3)


@pytest.mark.parametrize("sideways", [0, 0.01, 2, 6, 12])
def test_a_loop_is_ridden_upside_down(sideways):
    frames = along(Path.through(loop(sideways)))
    assert frames.up[frames.position[:, 2].argmax(), 2] < -0.99
    assert frames.up[[0, -1], 2] == pytest.approx(1)
    assert largest_step(frames.up) < 1.5


def test_upright_never_rides_upside_down():
    frames = along(Path.through(loop(2), up="UPRIGHT"))
    assert frames.up[frames.position[:, 2].argmax(), 2] > 0.99


@pytest.mark.parametrize(
    "points", [[(0, 0, 0), (4, 0, 0), (2, 0, 3)], [(0, 0, 0), (4, 0, 0), (4, 0, 3), (0, 0, 3)]]
)
@pytest.mark.parametrize("start", range(3))
def test_an_upright_picture_frame_does_not_twist(points, start):
    frames = along(Path.through(np.roll(points, start, axis=0), "LINEAR", closed=True))
    assert np.ptp(frames.right, axis=0).max() < 1e-9


@pytest.mark.parametrize("points", [[(0, 5, 0.01)], [(0, 5, -0.01)], [(0, 5, 0), (3, 9, 2)]])
def test_a_small_edit_leaves_up_alone(points):
    assert degrees_between(Path.through([(0, 0, 0), *points]).frames(0).up[0], np.array([0, 0, 1])) < 1


def test_rolls_that_climb_to_a_full_turn_do_not_unwind():
    path = Path.through(helix(5, 0, 1)[:-1:3], closed=True, rolls=np.linspace(0, 2 * np.pi, 8))
    frames = along(path)
    roll = np.unwrap(np.arctan2(-frames.right[:, 2], frames.up[:, 2]))
    assert np.diff(roll).min() > -1e-9
    assert roll[-1] - roll[0] == pytest.approx(2 * np.pi)


def test_up_is_pinned_to_the_waypoints():
    ups = np.array([(0, 0, 1), (1, 0, 0), (0, 0, -1), (-1, 0, 0.0)])
    path = Path.through([(0, y, 0) for y in (0, 3, 7, 9)], up="WAYPOINTS", ups=ups)
    assert path.frames(path.waypoints).up == pytest.approx(ups, abs=1e-9)
    assert largest_step(along(path).up) < 0.5


@pytest.mark.parametrize("count", [3, 7, 40])
def test_control_points_give_one_bezier_curve(count):
    points = np.random.default_rng(count).normal(size=(count, 3))
    path, t = Path.through(points, "BEZIER"), np.linspace(0, 1, 301)
    exact = bezier.de_casteljau(np.broadcast_to(points, (301, count, 3)), t)
    held = path.positions(path.distances(t * len(path.spline.control)))
    assert np.abs(held - exact).max() < 1e-4 * np.ptp(exact, axis=0).max()


def test_a_parabolas_length_and_nearest_point():
    path = Path.through([(-1, 1, 0), (0, -1, 0), (1, 1, 0)], "BEZIER")
    assert path.length == pytest.approx(5**0.5 + np.arcsinh(2) / 2, rel=1e-9)
    assert path.nearest([(1.5, -0.75, 3), (9, 9, 0)]).position == pytest.approx(
        np.array([(0.5, 0.25, 0), (1, 1, 0)]), abs=0.01
    )
    assert path.nearest((0, -2, 0)).distance == pytest.approx(path.length / 2)


paths = some.fixed_dictionaries(
    {
        "points": some.lists(some.tuples(*[some.integers(-6, 6)] * 3), min_size=2, max_size=7, unique=True),
        "kind": some.sampled_from(["CUBIC", "LINEAR", "BEZIER"]),
        "tangents": some.sampled_from(["SIXTH", "CENTRIPETAL"]),
        "closed": some.booleans(),
        "up": some.sampled_from(list(UP_MODES)),
    }
)


def roughened(settings, seed):
    points = np.array(settings["points"], float)
    return {**settings, "points": points + np.random.default_rng(seed).normal(0, 0.3, points.shape)}


@given(paths)
def test_frames_are_orthonormal_and_distance_only_grows(settings):
    path = Path.through(**settings)
    frames = along(path, 501)
    axes = np.stack([frames.right, frames.forward, frames.up], axis=1)
    assert axes @ axes.transpose(0, 2, 1) == pytest.approx(np.tile(np.eye(3), (501, 1, 1)), abs=1e-9)
    assert np.isfinite(frames.curvature).all()
    assert np.diff(path.parameters(np.linspace(0, path.length, 501))).min() > 0
    t = np.linspace(0, 1, 20001)
    polylines = (bezier.polynomial(np.broadcast_to(each, (len(t), 4, 3)), t) for each in path.spline.control)
    assert path.length == pytest.approx(
        sum(np.linalg.norm(np.diff(each, axis=0), axis=1).sum() for each in polylines), rel=1e-6
    )


@given(paths, some.integers(0, 99))
def test_up_has_no_jump_at_a_station_or_at_the_seam(settings, seed):
    assume(settings["kind"] == "CUBIC" and len(settings["points"]) > 2)
    path = Path.through(**roughened(settings, seed))
    assert (
        degrees_between(path.frames(path.stations, before=True).up, path.frames(path.stations).up).max()
        < 1e-3
    )


@given(paths, some.integers(0, 99), some.sampled_from([1e-3, 1e4]))
def test_place_and_scale_change_nothing(settings, seed, scale):
    assume(len(settings["points"]) > 2)
    settings = roughened(settings, seed)
    here = along(Path.through(**settings), 50)
    there = along(Path.through(**{**settings, "points": (settings["points"] + 1000) * scale}), 50)
    assert there.position / scale - 1000 == pytest.approx(here.position, abs=1e-6)
    assert there.up == pytest.approx(here.up, abs=1e-5)


def test_a_tight_bend_does_not_count_as_running_backwards():
    star = [(-5, -4.5, 0), (4.5, -5, 0), (5, 5, 0), (0, 1.5, 0), (-4.5, 5.5, 0)]
    assert not bezier.runs_backwards(Path.through(star, closed=True).spline.control).size


@pytest.mark.parametrize("overhang", [2, 4])
def test_upright_does_not_hang_over_where_a_climb_passes_the_vertical_once(overhang):
    points = [(-20, 0, 0), (-6, 0, 0), (0, 0, 6), (-overhang, 0, 14), (-3 * overhang, 0, 22), (-30, 0, 24)]
    frames = along(Path.through(points, tangents="CENTRIPETAL", up="UPRIGHT"))
    assert frames.up[:, 2].min() > -0.005
    assert largest_step(frames.up) < 5


@given(some.integers(0, 10_000), some.booleans())
def test_a_gentle_stretch_has_the_same_up_with_a_steep_one_after_it(seed, is_upright):
    random = np.random.default_rng(seed)
    headings = np.cumsum(random.choice([-1, 1], 5) * random.uniform(1, 2.75, 5))
    points = np.cumsum(np.c_[np.cos(headings), np.sin(headings), random.uniform(-0.99, 0.99, 5)], axis=0)
    onward = 2 * points[-1] - points[-2]
    gentle, steep = (
        Path.through(each, "LINEAR", up="UPRIGHT" if is_upright else "LEVEL")
        for each in (points, [*points, onward, onward + (0, 0, 5)])
    )
    distances = np.linspace(0, gentle.length, 50)
    assert gentle.frames(distances).up == pytest.approx(steep.frames(distances).up, abs=1e-9)
