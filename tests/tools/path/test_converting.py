import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.core.ordering import natural_key
from splinetools.core.path import Path
from splinetools.core.stroke import waypoints_for
from tests.support import add_empties, add_object, positions, select, snapshot, update, vertices
from tests.tools.carve.land import along, terrain
from tests.tools.extrude.helpers import WINDING, box, drawn_curve, instances, problem


def in_edit_mode(curve, edit):
    select(curve)
    bpy.ops.object.mode_set(mode="EDIT")
    update()
    edit(curve.data.splines[0].bezier_points)
    update()
    bpy.ops.object.mode_set(mode="OBJECT")
    update()


def select_points(points, *rows):
    for row, each in enumerate(points):
        each.select_control_point = each.select_left_handle = each.select_right_handle = row in rows


def drag(points):
    select_points(points, 1)
    bpy.ops.transform.translate(value=(0, 4, 1))


def drag_handle(points):
    points[2].handle_right.z += 2


def extend(points):
    select_points(points, 3)
    bpy.ops.curve.extrude_move(TRANSFORM_OT_translate={"value": (5, 5, 0)})


def delete(points):
    select_points(points, 2)
    bpy.ops.curve.delete(type="VERT")


@pytest.mark.parametrize("kind", ["BEZIER", "POLY", "NURBS"])
@pytest.mark.parametrize("closed", [False, True])
def test_a_drawn_curve_gets_waypoints_and_keeps_its_shape_and_its_road(kind, closed):
    curve = drawn_curve(WINDING, kind=kind)
    curve.data.splines[0].use_cyclic_u = closed
    curve.location, curve.rotation_euler, curve.scale = (1, 2, 3), (0, 0, 1), (2, 1, 1)
    road = st.extrude(curve, "RIBBON", rings=30, width=0.2)
    before = along(st.read_path(curve)), vertices(road)
    assert st.convert_curve(curve) == curve
    assert along(st.read_path(curve)) == pytest.approx(before[0], abs=1e-4)
    assert vertices(road) == pytest.approx(before[1], abs=1e-3)
    st.waypoints_of(curve)[0].location.z += 5
    update()
    assert vertices(road)[:2, 2].mean() == pytest.approx(before[1][:2, 2].mean() + 5, abs=1e-3)


def test_an_imported_path_keeps_its_widths_and_times(tmp_path):
    (tmp_path / "track.csv").write_text("x,y,width,time\n0,0,4,0\n20,5,5,2\n30,25,3,7\n")
    path = st.import_path(tmp_path / "track.csv")
    before = along(st.read_path(path))
    settings = st.settings_of(st.convert_curve(path))
    assert (settings["widths_left"], settings["times"]) == ((2, 2.5, 1.5), (0, 2, 7))
    assert along(st.read_path(path)) == pytest.approx(before, abs=1e-4)


def test_a_curve_of_several_splines_is_refused():
    curve = drawn_curve(WINDING, WINDING)
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match="2 splines"):
        st.convert_curve(curve)
    assert snapshot() == before


@pytest.mark.parametrize("edit", [drag, drag_handle, extend, delete])
def test_an_edit_to_the_curve_is_not_lost_and_can_be_kept(edit):
    marks = add_empties(WINDING)
    path = st.build_path(marks, widths=[1, 2, 3, 4])
    before = along(st.read_path(path))
    in_edit_mode(path, edit)
    bpy.context.scene.frame_set(3)
    edited = along(st.read_path(path))
    assert np.abs(edited - before).max() > 0.3
    assert "edited by hand" in problem(path)

    st.convert_curve(path)
    assert not problem(path)
    assert along(st.read_path(path)) == pytest.approx(edited, abs=1e-4)
    assert st.waypoints_of(path)[:2] == marks[:2]
    assert st.settings_of(path)["widths"][:2] == (1, 2)
    marks[0].location.z = 7
    update()
    assert path.data.splines[0].bezier_points[0].co.z == pytest.approx(7)


@pytest.mark.parametrize("edit", [drag, len])
def test_after_a_rebuild_or_no_edit_the_drivers_hold_the_curve_again(edit):
    path = st.build_path(add_empties(WINDING))
    before = along(st.read_path(path))
    in_edit_mode(path, edit)
    if edit is drag:
        st.rebuild(path)
    assert not problem(path)
    assert along(st.read_path(path)) == pytest.approx(before)
    assert not any(each.mute for each in path.data.animation_data.drivers)


def test_an_edit_to_a_path_on_a_ground_is_kept_with_few_waypoints():
    land = terrain()
    path = st.build_path([(-80, 0, 9), (0, 30, 9), (80, 0, 9)], ground=land, max_grade=0.1)

    def bend(points):
        for each in points:
            for name in ("co", "handle_left", "handle_right"):
                getattr(each, name).y += 10 * np.sin(getattr(each, name).x / 20)

    in_edit_mode(path, bend)
    edited = along(st.read_path(path), 50) * (1, 1, 0)
    st.convert_curve(path)
    assert 3 < len(st.waypoints_of(path)) < 15
    kept = along(st.read_path(path), 3000) * (1, 1, 0)
    assert np.linalg.norm(edited[:, None] - kept, axis=2).min(axis=1).max() < 0.5


@pytest.mark.parametrize("closed", [False, True])
def test_a_shaky_stroke_becomes_a_few_waypoints(closed):
    turns = np.linspace(0, 6, 900)
    line = np.column_stack([300 * np.cos(turns), 150 * np.sin(turns) + 40 * np.sin(3 * turns), 0 * turns])
    stroke = (line + np.random.default_rng(0).uniform(-1, 1, line.shape) * (1, 1, 0)).round()
    rows = waypoints_for(stroke, 5, "CENTRIPETAL", closed)
    assert len(rows) <= 14
    path = Path.through(stroke[rows], tangents="CENTRIPETAL", closed=closed)
    assert np.linalg.norm(path.nearest(line).position - line, axis=1).max() < 6


@pytest.mark.parametrize("own", [False, True])
def test_new_waypoints_are_named_in_the_paths_order(own):
    marks = add_empties(WINDING) if own else WINDING
    path = st.build_path(marks)
    st.insert_waypoint(path, 1)
    st.add_waypoints(path, [(1, 1, 1), (2, 2, 1)], index=0)
    st.insert_waypoint(path, -1)
    names = [each.name for each in st.waypoints_of(path)]
    assert names == sorted(names, key=natural_key)
    assert [each.name for each in marks] == [f"Point.{n}" for n in range(4)] if own else names[-1] == "Path 8"


def test_start_and_end_may_be_waypoints_or_distances():
    a, b, c, d = marks = add_empties([(0, 0, 0), (10, 0, 0), (30, 0, 0), (40, 0, 0)])
    path = st.build_path(marks, "LINEAR")
    pipe, posts = (
        st.extrude(path, start=b, end="-5 m"),
        st.place(box(), path, count=2, start="200 cm", end=c.name),
    )
    car = st.bake_follow(add_object(), path, duration=1, start=c, end="1 m")

    def ends():
        x = vertices(pipe)[:, 0]
        return [x.min(), x.max(), *instances(posts)[1][:, 0, 3], *positions(car, (1, 25))[:, 0]]

    assert ends() == pytest.approx([10, 35, 2, 30, 30, 1], abs=1e-4)
    b.location.x, c.location.x, d.location.x = 12, 20, 50
    update()
    assert ends() == pytest.approx([12, 45, 2, 20, 20, 1], abs=1e-4)
    st.edit(pipe, start=a, end=0.5)
    assert ends()[:2] == pytest.approx([0, 25], abs=1e-4)
    for start, message in ((car, "no waypoint of"), ("60 m", "only 50 m long"), ("5 kg", "not a unit")):
        with pytest.raises(st.SplineToolsError, match=message):
            st.edit(pipe, start=start)
