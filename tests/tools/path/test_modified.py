"""A path is the curve that Blender draws, after its modifiers and node trees."""

import math

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender.nodes import Geometry, Tree
from tests.support import add_object, positions, snapshot, update, vertices
from tests.tools.extrude.helpers import P, key, problem
from tests.tools.path.curves import add_curve

HIGH = np.add(P, (0, 0, 20)).tolist()
ELBOW = [(0, 0, 0), (10, 0, 0), (10, 10, 0)]


def shrinkwrap(curve):
    bpy.ops.mesh.primitive_plane_add(size=400, location=(0, 0, 5))
    ground = curve.modifiers.new("Wrap", "SHRINKWRAP").target = bpy.context.object
    return ground


def add_node(curve, kind, **inputs):
    with Tree.geometry("Mine") as tree:
        tree.output("Geometry", tree.node(kind, tree.input(Geometry, "Geometry"), **inputs).out(Geometry))
    curve.modifiers.new("Mine", "NODES").node_group = tree.group


def imported(folder):
    (folder / "road.csv").write_text("x,y,z,width\n" + "".join(f"{x},{y},{z},6\n" for x, y, z in HIGH))
    return st.import_path(folder / "road.csv")


KINDS = {
    "bezier": lambda _: add_curve("BEZIER", HIGH),
    "nurbs": lambda _: add_curve("NURBS", HIGH, use_endpoint_u=True),
    "waypoints": lambda _: st.build_path(HIGH),
    "imported": imported,
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_road_and_a_follower_lie_on_a_shrinkwrapped_curve(kind, tmp_path):
    curve, car = KINDS[kind](tmp_path), add_object("Car")
    road = st.extrude(curve, "RIBBON", width=4)
    st.bake_follow(car, curve, duration=1)
    ground = shrinkwrap(curve)
    for height in (5, 8):
        ground.location.z = height
        update()
        assert vertices(road)[:, 2] == pytest.approx(height, abs=1e-3)
        assert positions(car, [1, 12, 25])[:, 2] == pytest.approx(height, abs=1e-3)
    line, path = vertices(curve), st.read_path(curve)
    assert path.nearest(line).position == pytest.approx(line, abs=1e-3)
    assert not path.corners.size
    assert path.positions(0)[0] == pytest.approx((0, 0, 8), abs=1e-3)
    curve.modifiers[0].show_viewport = False
    assert vertices(road)[:, 2].min() > 19


def test_reading_leaves_nothing_behind_and_a_bevel_changes_nothing():
    curve = add_curve("BEZIER", HIGH)
    shrinkwrap(curve)
    plain = st.read_path(curve).spline.control
    curve.data.bevel_depth = curve.data.extrude = 1
    curve.hide_viewport = True
    before = snapshot()
    assert st.read_path(curve).spline.control == pytest.approx(plain)
    assert snapshot() == before


def test_a_filled_outline_is_still_a_line():
    curve = add_curve("POLY", ELBOW, use_cyclic_u=True)
    curve.data.dimensions, curve.data.fill_mode = "2D", "BOTH"
    shrinkwrap(curve)
    path = st.read_path(curve)
    assert (path.closed, len(path.corners), path.length) == (True, 3, pytest.approx(20 + 200**0.5, abs=1e-3))


@pytest.mark.parametrize(
    "make", [lambda: add_curve("POLY", ELBOW), lambda: st.build_path(ELBOW, kind="LINEAR")]
)
def test_a_fillet_rounds_the_corner_and_keeps_the_straights(make):
    curve = make()
    add_node(curve, "GeometryNodeFilletCurve", radius=3.0, mode="POLY", count=12)
    path = st.read_path(curve)
    assert path.length == pytest.approx(14 + 1.5 * math.pi, abs=0.01)
    assert not path.corners.size
    assert np.abs(path.positions(np.linspace(0, 7, 20))[:, 1]).max() < 2e-3


@pytest.mark.parametrize(
    "modify", [shrinkwrap, lambda curve: add_node(curve, "GeometryNodeResampleCurve", count=200)]
)
def test_waypoints_keep_their_rolls_and_widths(modify):
    path = st.build_path(HIGH, rolls=[0, 0, 0.5, 0, 0], widths=[2, 2, 10, 2, 2])
    modify(path)
    shape = st.read_path(path)
    middle = shape.frames(shape.waypoints[2])
    assert middle.position[0, :2] == pytest.approx((40, 0), abs=0.3)
    assert (middle.width_left[0], shape.rolls(shape.waypoints[2])[0]) == pytest.approx((5, 0.5))


def test_nodes_may_set_the_tilt():
    curve = add_curve("POLY", ELBOW)
    add_node(curve, "GeometryNodeSetCurveTilt", tilt=0.3)
    assert st.read_path(curve).rolls(4)[0] == pytest.approx(0.3)


def test_a_mirror_gives_a_second_spline_that_banks_as_its_image():
    path = st.build_path(np.add(P, (5, 0, 0)).tolist(), rolls=[0.3] * 5)
    path.modifiers.new("Mirror", "MIRROR")
    first, second = (st.read_path(path, index).frames(30) for index in (0, 1))
    assert second.up == pytest.approx(first.up * (-1, 1, 1), abs=1e-4)
    assert vertices(st.extrude(path))[:, 0].min() < -80


def test_an_animated_modifier_moves_the_road_and_the_follower():
    curve, car = add_curve("BEZIER", HIGH), add_object("Car")
    key(shrinkwrap(curve), f13=(0, 0, 9), f1=(0, 0, 5))
    road = st.extrude(curve, "RIBBON")
    st.bake_follow(car, curve, duration=1)
    assert positions(car, [1, 13])[:, 2] == pytest.approx([5, 9], abs=1e-3)
    assert vertices(road)[:, 2] == pytest.approx(9, abs=1e-3)


@pytest.mark.parametrize("kind", ["CUBIC", "BEZIER"])
def test_keyed_waypoints_move_a_path_that_has_modifiers(kind):
    path = st.build_path(HIGH, kind=kind)
    shrinkwrap(path)
    key(st.waypoints_of(path)[-1], f13=(95, 0, 20), f1=HIGH[-1])
    road = st.extrude(path, "RIBBON")
    bpy.context.scene.frame_set(13)
    assert vertices(road)[-2:].mean(axis=0) == pytest.approx((95, 0, 5), abs=2e-3)


def test_what_is_no_line_any_more_is_refused():
    curve = add_curve("POLY", [(5, 0, 0), (0, 0, 0), (3, 4, 0)])
    road = st.extrude(curve)
    before = vertices(road)
    screw = curve.modifiers.new("Screw", "SCREW")
    with pytest.raises(st.SplineToolsError, match="it has faces"):
        st.read_path(curve)
    assert "chain of edges" in problem(road)
    assert (vertices(road) == before).all()
    curve.modifiers.remove(screw)
    curve.modifiers.new("Mirror", "MIRROR")
    with pytest.raises(st.SplineToolsError, match=r"branch near \(0, 0, 0\)"):
        st.read_path(curve)
