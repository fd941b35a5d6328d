"""An imported file's data stays with its points, however the curve is moved."""

from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from tests.support import select, update, vertices

TURNS = np.linspace(0, 4, 12)
SHAPES = {
    "straight": (10 * TURNS, 0 * TURNS, 0 * TURNS),
    "flat": (30 * np.cos(TURNS), 30 * np.sin(TURNS), 0 * TURNS),
    "hilly": (30 * np.cos(TURNS), 20 * np.sin(TURNS), TURNS**2),
}
MOVES = [
    {"rotation_euler": (0, 0, np.pi / 2)},
    {"rotation_euler": (0, 0, np.pi), "location": (40, 0, 0)},
    {"rotation_euler": (2.8, 0.2, 1)},
    {"scale": (100, 100, 100)},
    {"scale": (-1, 1, 1)},
    {"scale": (0.5, -3, 2), "rotation_euler": (0.1, 0, 2)},
]


@pytest.fixture
def imported(tmp_path):
    def imported(shape, banked_by="roll"):
        banks = [TURNS / 9] if banked_by == "roll" else [TURNS / 20, TURNS / 9, 1 + 0 * TURNS]
        rows = np.column_stack([*SHAPES[shape], 1 + TURNS / 4, 3 - TURNS / 2, TURNS**2, *banks])
        np.savetxt(tmp_path / "road.csv", rows, header=f"x y z left right t {banked_by}")
        path = st.import_path(tmp_path / "road.csv")
        select(path)
        return path

    return imported


def seen(curve):
    """A row a point: where it is, its two edges, its up and its time."""
    path = st.read_path(curve)
    frames = path.frames(path.waypoints)
    left, right = (
        frames.right * (each * frames.radius)[:, None] for each in (frames.width_left, frames.width_right)
    )
    return np.column_stack([frames.position, left, right, frames.up, path.spline.times])


def assert_same(now, before):
    assert_allclose(now, before, atol=2e-4 * max(1, np.abs(before[:, :3]).max() / 50), rtol=1e-4)


@contextmanager
def editing():
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    yield
    bpy.ops.object.mode_set(mode="OBJECT")


def without_tags(path):
    """As the curves of the first release are."""
    path.data.splines[0].bezier_points.foreach_set("weight_softbody", [0.0] * len(TURNS))


@pytest.mark.parametrize("banked_by", ["roll", "up_x up_y up_z"])
@pytest.mark.parametrize("shape", SHAPES)
def test_applying_transforms_changes_nothing(imported, shape, banked_by):
    path = imported(shape, banked_by)
    for move in MOVES:
        for name, value in move.items():
            setattr(path, name, value)
        before = seen(path)
        bpy.ops.object.transform_apply()
        assert_same(seen(path), before)
        bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
        assert_same(seen(path), before)
        st.edit(path, kind="LINEAR")
        assert_same(seen(path)[:, :3], before[:, :3])
        st.edit(path, kind="CUBIC")
        st.rebuild(path)
        assert_same(seen(path), before)


def test_an_applied_scale_leaves_a_road_as_wide_as_it_was(imported):
    path = imported("flat")
    path.scale = (10, 10, 10)
    roads = [st.extrude(path, "RIBBON"), st.extrude(path, "RIBBON", width=8)]
    before = [vertices(each) for each in roads]
    select(path)
    bpy.ops.object.transform_apply()
    update()
    for road, points in zip(roads, before, strict=True):
        assert_allclose(vertices(road), points, atol=0.01)
    st.freeze(path)
    for road, points in zip(roads, before, strict=True):
        st.rebuild(road)
        assert_allclose(vertices(road), points, atol=0.01)
    assert_allclose(st.read_path(path).frames(0).radius, 1, rtol=1e-5)


def test_a_transform_that_was_applied_unseen_is_found_from_the_points(imported):
    path = imported("hilly")
    without_tags(path)
    path.rotation_euler, path.scale = (0, 0, 2.5), (-3, 3, 3)
    before = seen(path)
    path.data.transform(path.matrix_basis)
    path.matrix_basis.identity()
    del path.splinetools[0]["array_snapshot"]
    assert_same(seen(path), before)


@pytest.mark.parametrize("shape", SHAPES)
def test_all_points_may_be_moved_in_edit_mode(imported, shape):
    path = imported(shape)
    before = seen(path)
    with editing():
        bpy.ops.transform.resize(value=(-2, -2, 2), center_override=(0, 0, 0))
        bpy.ops.transform.translate(value=(70, 0, 0))
    expected = before * (-2, -2, 2, *(-1, -1, 1) * 3, 1) + 70 * np.eye(13)[0]
    assert_same(seen(path), expected)
    st.edit(path, kind="LINEAR")
    assert_same(seen(path)[:, :3], expected[:, :3])


@pytest.mark.parametrize("shape", SHAPES)
def test_points_may_be_moved_reversed_added_and_deleted_in_one_go(imported, shape):
    path = imported(shape)
    before = seen(path)
    with editing():
        bpy.ops.transform.translate(value=(25, 0, 0))
        bpy.ops.curve.switch_direction()
        bpy.ops.curve.subdivide()
        bpy.ops.curve.select_all(action="DESELECT")
        bpy.ops.curve.de_select_first()
        bpy.ops.curve.delete(type="VERT")
    now = seen(path)[::-2]
    assert_same(now[:, 3:12], np.hstack([-before[:-1, 6:9], -before[:-1, 3:6], before[:-1, 9:12]]))
    assert_allclose(now[0, 12] - now[:, 12], before[:-1, 12], atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_reversal_shows_without_tags(imported, shape):
    path = imported(shape)
    without_tags(path)
    before = seen(path)
    with editing():
        bpy.ops.curve.switch_direction()
    assert_same(seen(path)[::-1, 3:6], -before[:, 6:9])


def test_a_radius_that_the_user_sets_still_counts(imported):
    path = imported("flat")
    path.scale = (3, 3, 3)
    bpy.ops.object.transform_apply()
    with editing():
        bpy.ops.transform.transform(mode="CURVE_SHRINKFATTEN", value=(2, 0, 0, 0))
    assert_allclose(st.read_path(path).frames(0).radius, 2, rtol=1e-5)
    with pytest.raises(st.SplineToolsError, match="by hand"):
        st.edit(path, closed=True)
