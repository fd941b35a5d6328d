import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import update, vertices
from tests.tools.carve.land import heights, terrain, tree_of
from tests.tools.extrude.helpers import STRAIGHT, box, instances, key, path_through

BENDS = [(-80, -30, 12), (-30, 20, 14), (20, -20, 10), (80, 30, 12)]
FIELD = [(0, 0, 0), (10, 0, 0), (10, 7, 0), (3, 11, 0), (-4, 6, 0)]


def at(result, point):
    """Where this point of the source is, in each copy."""
    return (instances(result)[1] @ np.append(point, 1))[:, :3]


@pytest.mark.parametrize("upright", [False, True])
def test_copies_stand_on_the_ground_and_follow_it(upright):
    land = terrain()
    lamps = st.place(
        box(),
        path_through(BENDS),
        spacing=7,
        ground=land,
        upright=upright,
        offset=(5, 0, 0),
        random_offset=(2, 2, 0),
    )
    land.rotation_euler.z = 1
    update()
    matrices, tree = instances(lamps)[1], tree_of(land)
    points = matrices[:, :3, 3]
    assert points[:, 2] == pytest.approx(heights(land, points), abs=1e-3)
    normals = [(0, 0, 1) if upright else tree.ray_cast((x, y, 99), (0, 0, -1))[1] for x, y, _ in points]
    assert matrices[:, :3, 2] == pytest.approx(np.array(normals), abs=1e-3)


def test_copies_stand_on_the_carved_ground():
    land, path = terrain(), path_through(BENDS)
    lamps = st.place(box(), path, spacing=7, ground=land, offset=(7, 0, 0))
    st.carve(land, st.extrude(path, "ROAD", width=8))
    points = at(lamps, (0, 0, 0))
    assert points[:, 2] == pytest.approx(heights(land, points), abs=1e-3)
    assert points[:, 2].min() > 7


def test_a_bent_mesh_lies_on_the_ground():
    land = terrain()
    points = vertices(
        st.place(box((0.02, 1, 0.02)), path_through(BENDS), mode="BEND", ground=land, offset=(3, 0, 1))
    )
    assert points[:, 2] - 1 == pytest.approx(heights(land, points), abs=0.03)


@pytest.mark.parametrize("shift", [0, 1.5, -1.5])
def test_pillars_reach_from_the_path_to_the_ground_wherever_their_origin_is(shift):
    land, pillar, path = terrain(), box((1, 1, 3)), path_through(BENDS)
    for each in pillar.data.vertices:
        each.co.z += shift
    pillar.scale = (1, 1, 2)
    pillars = st.place(pillar, path, count=9, ground=land, stretch=True)
    feet, tops = at(pillars, (0, 0, shift - 1.5)), at(pillars, (0, 0, shift + 1.5))
    assert feet[:, 2] == pytest.approx(heights(land, feet), abs=1e-3)
    assert tops == pytest.approx(st.read_path(path).nearest(tops).position, abs=1e-3)
    assert feet[:, :2] == pytest.approx(tops[:, :2], abs=1e-4)
    assert np.linalg.norm(at(pillars, (1, 0, shift + 1.5)) - tops, axis=1) == pytest.approx(1, abs=1e-4)


def test_no_pillar_stands_where_the_path_is_under_the_ground():
    land = terrain(lambda x, y: x / 10)
    pillars = st.place(box(), path_through([(-45, 0, 0), (45, 0, 0)]), spacing=10, ground=land, stretch=True)
    assert at(pillars, (0, 0, 0))[:, 0] == pytest.approx([-45, -35, -25, -15, -5], abs=1e-4)
    with pytest.raises(st.SplineToolsError, match="needs a ground"):
        st.edit(pillars, ground=None)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("offset", [0, 0.5])
def test_a_fence_has_a_post_on_each_corner_and_a_panel_from_each_to_the_next(closed, offset):
    path, land = path_through(FIELD, kind="LINEAR", closed=closed), terrain()
    shared = {"at": "WAYPOINTS", "spacing": 3, "offset": (offset, 0, 0), "ground": land, "upright": True}
    posts = at(st.place(box(), path, **shared), (0, 0, 0))
    gaps = np.linalg.norm(np.diff(posts[:, :2], axis=0), axis=1)
    assert gaps.max() <= 3 + 1e-4
    assert gaps[:4] == pytest.approx(gaps[0], abs=1e-3)
    misses = np.linalg.norm(posts[:, None, :2] - np.array(FIELD)[:, :2], axis=2).min(axis=0)
    assert misses.max() < 1.5 * offset + 1e-4
    panels = st.place(box((2, 0.1, 1)), path, mode="SPANS", **shared)
    ends = np.roll(posts, -1, axis=0)
    assert at(panels, (-1, 0, 0)) == pytest.approx(posts if closed else posts[:-1], abs=1e-4)
    assert at(panels, (1, 0, 0)) == pytest.approx(ends if closed else ends[:-1], abs=1e-4)


def test_a_count_is_shared_out_between_the_waypoints():
    path = path_through([(0, 0, 0), (12, 0, 0), (12, 4, 0)], kind="LINEAR")
    for count, wanted in ((None, [0, 12, 16]), (2, [0, 12, 16]), (5, [0, 4, 8, 12, 16])):
        points = at(st.place(box(), path, count=count, at="WAYPOINTS"), (0, 0, 0))
        assert points.sum(axis=1) == pytest.approx(wanted, abs=1e-4)


def test_spans_keep_near_their_own_length_and_stay_joined_on_a_moving_path():
    path = path_through([(0, 0, 0), (10, 3, 0), (20, 0, 0)])
    key(st.waypoints_of(path)[1], f1=(10, 3, 0), f9=(10, 9, 4))
    bpy.context.scene.frame_set(1)
    panels = st.place(box((0.1, 2, 1)), path, mode="SPANS")
    bpy.context.scene.frame_set(9)
    fronts, backs = at(panels, (0, -1, 0)), at(panels, (0, 1, 0))
    assert len(fronts) in (10, 11)
    assert fronts[:-1] == pytest.approx(backs[1:], abs=2e-3)
    assert fronts == pytest.approx(st.read_path(path).nearest(fronts).position, abs=2e-3)


@pytest.mark.parametrize("scale_end", [1, 0.5, 0])
def test_an_offset_moves_the_profile_right_and_up_whatever_its_taper(scale_end):
    points = vertices(st.extrude(path_through(STRAIGHT), "SQUARE", offset=(3, 2), scale_end=scale_end))
    for y in (0, 10):
        assert points[np.isclose(points[:, 1], y)].mean(axis=0) == pytest.approx((3, y, 2), abs=1e-4)


def test_a_material_covers_the_mesh_and_the_latest_choice_wins():
    steel, rust, paint = (bpy.data.materials.new(name) for name in ("Steel", "Rust", "Paint"))
    pipe = st.extrude(path_through(STRAIGHT), material=steel)
    assert set(pipe.data.materials) == {steel}
    pipe.data.materials[0] = paint
    st.edit(pipe, width=2)
    assert pipe.data.materials[0] == paint
    pipe.splinetools[0].extrude.material = rust
    update()
    assert set(pipe.data.materials) == {rust}
    st.edit(pipe, material=None)
    assert pipe.data.materials[0].name == "Extrusion"
