import itertools
import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.engine.inputs import digest_of
from splinetools.tools.path import path_inputs, path_moves, paths_on_frames
from tests.support import add_object, matrices, vertices
from tests.tools.path.curves import POINTS, add_curve, add_spline

WEIGHTED = [
    (0, 0, 0, 1),
    (4, 3, 1, 2),
    (8, -2, 2, 0.5),
    (12, 4, 0, 1),
    (16, 0, -1, 1),
    (14, -6, 0, 1),
    (5, -7, 1, 1),
]


def is_what_blender_draws(curve):
    curve.data.splines[0].resolution_u = 64
    curve.location, curve.rotation_euler, curve.scale = (1, 2, 3), (0.3, 0.2, 1), (2, 1, 0.5)
    line, path = vertices(curve), st.read_path(curve)
    assert np.abs(path.nearest(line).position - line).max() < 1e-3
    ends = np.vstack([line, line[:1]]) if path.closed else line
    assert np.linalg.norm(np.diff(ends, axis=0), axis=1).sum() == pytest.approx(path.length, rel=5e-3)


@pytest.mark.parametrize("kind", ["BEZIER", "POLY"])
@pytest.mark.parametrize("closed", [False, True])
def test_bezier_and_poly_curves(kind, closed):
    curve = add_curve(kind, POINTS, use_cyclic_u=closed)
    assert_allclose(st.read_path(curve).positions(0)[0], POINTS[0])
    is_what_blender_draws(curve)


@pytest.mark.parametrize(
    ("order", "closed", "endpoint", "bezier"), list(itertools.product([2, 3, 4], *[[False, True]] * 3))
)
def test_nurbs_curves(order, closed, endpoint, bezier):
    points = WEIGHTED[:6] if closed else WEIGHTED
    options = {"order_u": order, "use_cyclic_u": closed, "use_endpoint_u": endpoint, "use_bezier_u": bezier}
    is_what_blender_draws(add_curve("NURBS", points, **options))


def test_blenders_nurbs_circle_is_round():
    bpy.ops.curve.primitive_nurbs_circle_add(radius=2)
    assert st.read_path(bpy.context.object).length == pytest.approx(4 * math.pi, rel=1e-4)


def test_tilt_turns_as_it_does_for_blenders_follow_path():
    curve = add_curve("POLY", [(0, 0, 0), (0, 10, 0)])
    for point in curve.data.splines[0].points:
        point.tilt, point.radius = 0.5, 2
    curve.data.use_path = True
    rider = add_object()
    constraint = rider.constraints.new("FOLLOW_PATH")
    constraint.target, constraint.use_curve_follow, constraint.forward_axis = curve, True, "FORWARD_Y"
    frames = st.read_path(curve).frames(5)
    assert_allclose(frames.up[0], matrices(rider, [1])[0, :3, 2], atol=1e-5)
    assert frames.radius[0] == 2


def test_one_of_several_splines_is_picked():
    curve = add_curve("POLY", [(0, 0, 0), (1, 0, 0)])
    add_spline(curve.data, "POLY", [(0, 0, 0), (0, 7, 0)])
    with pytest.warns(st.SplineToolsWarning, match="2 splines"):
        assert st.read_path(curve).length == pytest.approx(1)
    assert st.read_path(curve, spline=1).length == pytest.approx(7)
    with pytest.raises(st.SplineToolsError, match="no spline 2"):
        st.read_path(curve, spline=2)


def test_what_is_no_path_is_refused():
    with pytest.raises(st.SplineToolsError, match="not a curve"):
        st.read_path(add_object())
    with pytest.raises(st.SplineToolsError, match="one point"):
        st.read_path(add_curve("POLY", [(0, 0, 0)]))


def key_hook(curve):
    empty = add_object("Hook")
    hook = curve.modifiers.new("Hook", "HOOK")
    hook.object = empty
    hook.vertex_indices_set([1])
    return empty, "location", (0, 0, 0), (5, 0, 0)


def key_point(curve):
    return curve.data.splines[0].points[1], "co", (5, 0, 0, 1), (10, 0, 0, 1)


def key_shape(curve):
    curve.shape_key_add()
    key = curve.shape_key_add()
    key.data[1].co = (10, 0, 0)
    return key, "value", 0, 1


def key_scale(curve):
    return curve, "scale", (1, 1, 1), (2, 1, 1)


@pytest.mark.parametrize("animate", [key_hook, key_point, key_shape, key_scale])
def test_an_animated_curve_is_read_as_it_stands_on_each_frame(animate):
    curve = add_curve("POLY", [(0, 0, 0), (5, 0, 0)])
    holder, name, *values = animate(curve)
    assert not path_moves(curve)
    for frame, value in zip((1, 11), values, strict=True):
        setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame)
    assert path_moves(curve)
    assert_allclose([each.length for each in paths_on_frames(curve, [1, 11])], [5, 10], atol=1e-5)
    bpy.context.scene.frame_set(1)
    state = digest_of(path_inputs(curve))
    bpy.context.scene.frame_set(11)
    assert st.read_path(curve).length == pytest.approx(10)
    assert digest_of(path_inputs(curve)) == state


@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, -1, 1), (-1, -1, 1)])
def test_a_mirrored_curve_banks_as_its_mirror_image(scale):
    curve = add_curve("POLY", [(0, 0, 0), (3, 10, 0)])
    for point in curve.data.splines[0].points:
        point.tilt = 0.5
    up = st.read_path(curve).frames(5).up
    curve.scale = scale
    assert_allclose(st.read_path(curve).frames(5).up, up * scale, atol=1e-6)


def test_a_mirrored_track_keeps_its_wide_side_outside(tmp_path):
    (tmp_path / "road.csv").write_text("x,y,left,right\n0,0,1,4\n0,9,1,4\n")
    track = st.import_path(tmp_path / "road.csv")
    track.scale.x = -1
    frames = st.read_path(track).frames(5)
    assert_allclose([frames.width_left[0], frames.width_right[0]], [4, 1])


def test_a_nurbs_spline_that_blender_cannot_evaluate_is_refused():
    curve = add_curve("NURBS", WEIGHTED, order_u=4, use_cyclic_u=True, use_bezier_u=True)
    with pytest.raises(st.SplineToolsError, match="multiple of 3"):
        st.read_path(curve)
