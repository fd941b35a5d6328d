import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as some

from splinetools.core.errors import SplineToolsError, collected_warnings
from splinetools.core.path import Path
from splinetools.core.sweep.builtin import BUILT_IN, CircleShape, RibbonShape, RoadShape, SquareShape
from splinetools.core.sweep.morph import MorphSection
from splinetools.core.sweep.path_range import PathRange
from splinetools.core.sweep.sections import built_in_section
from tests.core.sweep.measures import Swept, arc, bend, distance_to_segment

STRAIGHT = [(0, 0, 0), (0, 10, 0)]
LOOP = [(10, 0, 0), (0, 10, 3), (-10, 0, 0), (0, -10, 5)]
grid_points = some.lists(some.tuples(*[some.integers(-6, 6)] * 3), min_size=3, max_size=7, unique=True)


def linear(points, **options):
    return Path.through(points, kind="LINEAR", **options)


def smooth(points, **options):
    return Path.through(points, tangents="CENTRIPETAL", **options)


def test_a_ribbon_is_mitred_at_a_right_angle():
    swept = Swept(linear([(0, 0, 0), (10, 0, 0), (10, 10, 0)]), RibbonShape(2))
    assert swept.rings[1] == pytest.approx(np.array([(9, 1, 0), (11, -1, 0)]))
    assert len(swept.rings) == 3
    assert not swept.warnings


@pytest.mark.parametrize("end", [(10, 10, 0), (1.34, 5, 0), (10, 10, 10), (10, 0, 10), (4, 7, -6)])
@pytest.mark.parametrize("rings", [None, 200])
def test_a_pipe_keeps_its_thickness_through_any_corner(end, rings):
    corner = np.array([10.0, 0, 0])
    swept = Swept(linear([(0, 0, 0), corner, end]), CircleShape(1), rings=rings)
    halfway = (swept.rings[1:] + swept.rings[:-1]) / 2
    on_first_leg = swept.distances[1:] < 10.0001
    beyond = (end - corner) * 2
    assert distance_to_segment(halfway[on_first_leg], (-9, 0, 0), (30, 0, 0)) == pytest.approx(0.5, abs=0.002)
    assert distance_to_segment(halfway[~on_first_leg], corner - beyond, corner + beyond) == pytest.approx(
        0.5, abs=0.002
    )
    assert not swept.warnings


def test_past_the_mitre_limit_only_the_corner_is_thinner():
    swept = Swept(linear([(0, 0, 0), (100, 0, 0), (0, 10, 0)]), RibbonShape(2), mitre_limit=3)
    assert np.linalg.norm(swept.rings[:, 0] - swept.rings[:, 1], axis=1) == pytest.approx(
        [2, 2, 6, 2, 2], abs=1e-4
    )
    assert "mitre limit" in swept.warnings[0]
    assert (swept.corner_normals()[..., 2] > 0).all()


def test_a_frame_is_mitred_at_its_seam_too():
    swept = Swept(linear([(0, 0, 0), (4, 0, 0), (4, 3, 0), (0, 3, 0)], closed=True), SquareShape(1))
    assert swept.volume() == pytest.approx(5 * 4 - 3 * 2)
    assert swept.is_watertight()


@pytest.mark.parametrize("degrees", [45, 90, 135, 180, 250])
@pytest.mark.parametrize("rings", [None, 30, 900])
@pytest.mark.parametrize("side", [1, -1])
def test_no_face_turns_over_in_a_tight_bend(degrees, rings, side):
    swept = Swept(smooth(bend(1, degrees) * (1, side, 1)), RibbonShape(4), rings=rings)
    assert (swept.corner_normals()[..., 2] > 0).all()
    assert "along it, near" in swept.warnings[0]


def test_a_trimmed_bend_covers_its_ground_once():
    swept = Swept(smooth(bend(1, 90)), RibbonShape(4))
    # Two strips of 8 by 4 that overlap in a unit square, and a quarter disc of radius 3 between them.
    assert swept.corner_normals()[..., 2].sum() / 4 == pytest.approx(2 * 32 - 1 + math.pi * 9 / 4, rel=0.002)
    assert np.linalg.norm(swept.rings[:, 1] - swept.centres, axis=1) == pytest.approx(2, abs=1e-5)


def test_a_fold_across_the_seam_is_repaired_as_any_other():
    corner = arc(1, 90, 9) + np.array([4, -5, 0])
    side = np.concatenate([corner, np.linspace(corner[-1], (5, 4, 0), 30)[1:-1]])
    quarter_turn = np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)])
    points = np.concatenate([side @ np.linalg.matrix_power(quarter_turn, turn) for turn in range(4)])
    normals = Swept(smooth(np.roll(points, -4, axis=0), closed=True), RibbonShape(4)).corner_normals()
    assert (normals[..., 2] > 0).all()
    assert normals[..., 2].sum() / 4 == pytest.approx(14 * 14 - (4 - math.pi) * 9 - 6 * 6, rel=0.003)


def test_a_repaired_road_keeps_its_thickness():
    swept = Swept(smooth(bend(1, 180)), RoadShape(4, thickness=0.3, kerb_height=0.1))
    assert swept.rings[..., 2].min(axis=1) == pytest.approx(-0.3)
    assert swept.rings[..., 2].max(axis=1) == pytest.approx(0.1)


def test_a_bend_that_the_profile_fits_is_left_alone():
    swept = Swept(smooth(arc(2.3, 180, 60)), RibbonShape(2))
    assert not swept.warnings
    assert np.linalg.norm(swept.rings[:, 0] - swept.rings[:, 1], axis=1) == pytest.approx(2, abs=1e-5)


def test_v_runs_by_distance():
    swept = Swept(linear([(0, 0, 0), (1, 0, 0), (10, 0, 0)]), RibbonShape(), tile=2)
    assert np.unique(swept.surface.uvs("UVMap")[:, 1]) == pytest.approx([0, 0.5, 5])


def test_by_default_a_texture_is_neither_stretched_nor_mirrored():
    swept = Swept(linear(STRAIGHT), SquareShape(2, height=1), caps=False)
    uvs = swept.surface.uvs("UVMap").reshape(-1, 4, 2)
    quads = swept.points[np.array(swept.faces)]
    in_space, in_texture = (np.roll(each, -1, axis=1) - each for each in (quads, uvs))
    assert np.linalg.norm(in_space, axis=2) == pytest.approx(6 * np.linalg.norm(in_texture, axis=2))
    assert (np.linalg.det(in_texture[:, :2]) > 0).all()


@pytest.mark.parametrize(("sides", "rings"), [(3, 3), (9, 2000), (64, 129), (1000, 20)])
@pytest.mark.parametrize("closed", [False, True])
def test_every_quad_has_its_edges_u_and_its_rings_v(sides, rings, closed):
    surface = Swept(smooth(LOOP, closed=closed), CircleShape(sides=sides), rings=rings, caps=False).surface
    u, v = surface.uvs("UVMap").reshape(-1, sides, 4, 2).transpose(3, 0, 1, 2)
    assert len(u) == rings - (not closed)
    assert (u == surface.profile.u[:, (0, 0, 1, 1)].astype(np.float32)).all()
    assert (v[..., (0, 3)] == surface.v[:-1, None, None].astype(np.float32)).all()
    assert (v[..., (1, 2)] == surface.v[1:, None, None].astype(np.float32)).all()


def test_a_loop_takes_a_whole_number_of_tiles():
    square = linear([(0, 0, 0), (4, 0, 0), (4, 4, 0), (0, 4, 0)], closed=True)
    assert Swept(square, RibbonShape(), tile=3).surface.uvs("UVMap")[:, 1].max() == pytest.approx(5)


def test_rings_by_count_and_by_spacing():
    path = Path.through([(0, 0, 0), (0, 1, 0), (0, 4, 0), (0, 10, 0)], tangents="CENTRIPETAL")
    assert Swept(path, RibbonShape(), rings=6).rings[:, 0, 1] == pytest.approx([0, 2, 4, 6, 8, 10], abs=1e-5)
    assert Swept(path, RibbonShape(), spacing=2.4).rings[:, 0, 1] == pytest.approx(
        [0, 2.5, 5, 7.5, 10], abs=1e-5
    )
    assert len(Swept(Path.through(LOOP, closed=True), CircleShape(), rings=40).rings) == 40


@pytest.mark.parametrize("tolerance", [0.1, 0.01, 0.001])
def test_rings_go_where_the_bend_needs_them(tolerance):
    swept = Swept(
        smooth(bend(10, 90, leg=100)), RibbonShape(2), tolerance=tolerance, rings_at_waypoints=False
    )
    outer = swept.rings[:, 1]
    middles = (outer[1:] + outer[:-1]) / 2
    in_bend = (middles[:, 0] > 1) & (middles[:, 1] < 9)
    assert (11 - np.linalg.norm(middles[in_bend] - (0, 10, 0), axis=1)).max() < 1.1 * tolerance
    assert len(outer) < 2 * (math.pi / 2) / math.sqrt(8 * tolerance / 11) + 20


def test_rolls_and_widths_get_rings_too():
    rolled = Swept(Path.through(STRAIGHT, rolls=[0, 4 * math.tau]), RibbonShape(2))
    across = rolled.rings[:, 1] - rolled.rings[:, 0]
    assert np.einsum("ij,ij->i", across[1:], across[:-1]).min() > 4 * math.cos(0.11)
    path = Path.through([*STRAIGHT, (0, 20, 0)], widths=[(1, 2), (3, 5), (1, 2)])
    widened = Swept(path, RibbonShape())
    assert widened.rings[np.isclose(widened.distances, 10), :, 0][0] == pytest.approx([-3, 5])
    assert len(widened.rings) > 8


def test_a_stretch_may_run_through_the_seam():
    square = linear([(0, 0, 0), (4, 0, 0), (4, 4, 0), (0, 4, 0)], closed=True)
    swept = Swept(PathRange(square, start=0.875, end=0.375), SquareShape(1))
    assert swept.centres == pytest.approx(np.array([(0, 2, 0), (0, 0, 0), (4, 0, 0), (4, 2, 0)]))
    assert swept.volume() == pytest.approx(8)
    with pytest.raises(SplineToolsError, match="before the end"):
        PathRange(linear(STRAIGHT), start=0.6, end=0.4)


def test_taper_and_twist():
    assert Swept(PathRange(linear(STRAIGHT), scales=(1, 0)), SquareShape(3)).volume() == pytest.approx(30)
    twisted = Swept(PathRange(linear(STRAIGHT), twist=math.pi / 2), RibbonShape(2))
    assert twisted.rings[-1, 1] == pytest.approx([0, 10, -1], abs=1e-6)
    with collected_warnings() as warnings:
        PathRange(Path.through(LOOP, closed=True), twist=5.0)
    assert "became 360" in warnings[0]


def test_a_morph_starts_and_ends_on_its_profiles_without_twisting():
    span = PathRange(linear(STRAIGHT))
    ends = (built_in_section(shape, False) for shape in (SquareShape(2), CircleShape(2, sides=64)))
    swept = Swept(span, MorphSection(*ends, span.blend))
    first, last = swept.rings[[0, -1]][..., ::2]
    assert np.abs(first).max(axis=1) == pytest.approx(1)
    assert np.linalg.norm(last, axis=1) == pytest.approx(1, abs=0.002)
    assert np.linalg.norm(first - last, axis=1).max() == pytest.approx(math.sqrt(2) - 1, abs=0.002)
    assert swept.is_watertight()
    unlike = (built_in_section(shape, False) for shape in (SquareShape(), RibbonShape()))
    with pytest.raises(SplineToolsError, match="cannot morph"):
        Swept(span, MorphSection(*unlike, span.blend))


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "TUNNEL"])  # Its width is its road's.
def test_every_built_in_is_as_wide_as_asked(name):
    shape = RoadShape(3, kerbs=False) if name == "ROAD" else BUILT_IN[name](3)
    assert np.ptp(Swept(linear(STRAIGHT), shape).points[:, 0]) == pytest.approx(3)
    lopsided = Swept(linear(STRAIGHT, widths=[(1, 4)] * 2), shape).points[:, 0]
    assert (lopsided.min(), lopsided.max()) == pytest.approx((-1, 4), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "setting"),
    [({"rings": 2_000_000}, "rings"), ({"spacing": 1e-9}, "spacing"), ({"tolerance": 1e-13}, "tolerance")],
)
def test_too_many_vertices_are_refused_by_name(options, setting):
    with pytest.raises(SplineToolsError, match=f"limit is 20,000,000.* {setting}"):
        Swept(Path.through(LOOP), CircleShape(), **options)


@given(
    grid_points,
    some.sampled_from(["CUBIC", "LINEAR"]),
    some.booleans(),
    some.sampled_from(["ROAD", "RAILS", "PIPE"]),
)
def test_a_closed_profile_is_watertight_on_any_path(points, kind, closed, name):
    shape = CircleShape(1.5, 5, 0.2) if name == "PIPE" else BUILT_IN[name](1.5)
    with collected_warnings():
        swept = Swept(Path.through(points, kind=kind, closed=closed), shape, tolerance=0.1)
    assert np.isfinite(swept.points).all()
    assert np.isfinite(swept.surface.uvs("UVMap")).all()
    assert swept.is_watertight()
    assert swept.edges_match_corners()


@given(grid_points, some.floats(0.2, 6), some.booleans(), some.sampled_from(["CUBIC", "LINEAR"]))
def test_a_ribbon_on_flat_ground_always_faces_up(points, width, closed, kind):
    points = np.array(points) * (1, 1, 0)
    steps = np.diff(points, axis=0, append=points[:1])
    assume(np.linalg.norm(steps, axis=1).all())
    headings = steps / np.linalg.norm(steps, axis=1)[:, None]
    assume(np.einsum("ij,ij->i", headings, np.roll(headings, 1, axis=0)).min() > -0.99)
    with collected_warnings():
        swept = Swept(smooth(points, kind=kind, closed=closed), RibbonShape(width))
    assert swept.corner_normals()[..., 2].sum(axis=1).min() > 0


@given(some.floats(-3, 5), some.tuples(*[some.floats(-3, 3)] * 3))
def test_the_mesh_does_not_depend_on_where_the_path_lies_or_its_scale(exponent, shift):
    scale, points = 10**exponent, np.array([*LOOP, (1, -8, 5), (0, -7, 4)])
    expected = Swept(smooth(points), RoadShape(3)).points
    found = Swept(smooth((points + shift) * scale), RoadShape(3 * scale)).points
    assert found / scale - shift == pytest.approx(expected, abs=1e-3)


def test_a_hairpin_of_uneven_points_keeps_its_width():
    """Its curvature peaks at every point, so that the inner edge folds in many small places."""
    angles = np.radians(np.cumsum([0, 20, 34, 22, 36, 21, 27]))
    turn = 10 * np.stack([np.sin(angles), 1 - np.cos(angles), 0 * angles], axis=1)
    legs = np.arange(5, 40, 5)[:, None]
    heading = (np.cos(angles[-1]), np.sin(angles[-1]), 0)
    swept = Swept(
        smooth(np.concatenate([-legs[::-1] * (1, 0, 0), turn, turn[-1] + legs * heading])), RibbonShape(18)
    )
    assert swept.warnings
    assert (swept.corner_normals()[..., 2] > 0).all()
    assert np.linalg.norm(swept.rings[:, 0] - swept.centres, axis=1).min() > 0.99 * 9


def test_a_short_leg_between_two_corners_leaves_the_long_legs_their_width():
    swept = Swept(linear([(0, 0, 0), (6, 0, 0), (7, 1, 0), (7, 7, 0)]), RibbonShape(5))
    assert (swept.corner_normals()[..., 2] > 0).all()
    assert (swept.rings[1, 0, 1], swept.rings[2, 0, 0]) == pytest.approx((2.5, 4.5))


@pytest.mark.parametrize("closed", [False, True])
def test_layers_made_in_used_memory_are_those_made_in_fresh(closed, monkeypatch):
    path = Path.through([(0, 0, 0), (9, 0, 0), (9, 9, 1)], "LINEAR", closed=closed)
    surface = Swept(path, SquareShape(1, thickness=0.1)).surface
    joins = [surface.edges, surface.face_starts, surface.corner_vertices, surface.corner_edges]
    shading = [surface.materials, surface.sharp_edges, surface.sharp_faces]
    for make in (*joins, *shading, lambda: surface.uvs("UVMap", np.empty)):
        monkeypatch.setattr(np, "empty", np.ones)
        used = make()
        monkeypatch.setattr(np, "empty", np.zeros)
        assert np.array_equal(used, make())


def test_a_very_long_path_gets_its_few_rings_where_it_bends_most(monkeypatch):
    monkeypatch.setattr("splinetools.core.sweep.spacing._MANY_RINGS", 400)
    x = np.arange(300.0) * 8
    path = Path.through(np.column_stack([x, np.sin(x) * np.where(x < 200, 3, 0.3), 0 * x]))
    rings = Swept(path, RibbonShape()).points[::2, 0]
    assert 300 < len(rings) < 450 < len(Swept(path, RibbonShape(), tolerance=0.002).points) / 2
    assert (rings < 200).sum() > 50
