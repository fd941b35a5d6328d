"""Set Origin and Apply Transform change nothing in the world, now or on any later rebuild."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import splinetools as st
from tests.faults.state import differences, played
from tests.support import ROOT, add_object, positions, select, update, vertices
from tests.tools.extrude.helpers import P, box, key, problem


def set_origin(kind, **options):
    return lambda: bpy.ops.object.origin_set(type=kind, **options)


COMMANDS = {
    "to geometry": set_origin("ORIGIN_GEOMETRY"),
    "to cursor": set_origin("ORIGIN_CURSOR"),
    "to mass": set_origin("ORIGIN_CENTER_OF_MASS"),
    "apply": lambda: bpy.ops.object.transform_apply(),
    "apply rotation": lambda: bpy.ops.object.transform_apply(location=False, scale=False),
    "apply scale": lambda: bpy.ops.object.transform_apply(location=False, rotation=False),
}


def build(moves=False, kind="CUBIC", **settings):
    """A path with three results, all moved, turned and scaled together."""
    bpy.context.scene.cursor.location = (7, -3, 2)
    path, source = st.build_path(P, kind=kind, **settings), box((2, 1, 1))
    if moves:
        key(st.waypoints_of(path)[1], f17=(20, 22, 4), f1=P[1])
    results = [st.extrude(path, "ROAD", width=8), st.place(source, path), st.place(source, path, mode="BEND")]
    for each in (path, *results):
        each.location, each.rotation_euler.z, each.scale = (5, 6, 7), 1, (2, 2, 2)
    update()
    return path, results


def shown():
    return {name: values for name, values in played().items() if name[1] != "matrix"}


def stays_through(command, chosen, path, results):
    before, radii = shown(), st.settings_of(path)["radii"]
    select(*chosen)
    command()
    assert differences(before, shown(), 2e-3) == []
    last = st.waypoints_of(path)[-1]
    for step in (3, -3):
        last.location.z += step
        update()
        assert [problem(each) for each in (path, *results)] == [""] * 4
        assert bool(differences(before, shown(), 2e-3)) == (step > 0)
    for each in (path, *results):
        st.rebuild(each)
    assert differences(before, shown(), 2e-3) == []
    assert st.settings_of(path)["radii"] == radii


@pytest.mark.parametrize(
    ("command", "moves"),
    [*((each, False) for each in COMMANDS), ("to geometry", True), ("apply", True)],
)
def test_on_results(command, moves):
    path, results = build(moves)
    stays_through(COMMANDS[command], results, path, results)


@pytest.mark.parametrize(("kind", "moves"), [("CUBIC", False), ("CUBIC", True), ("BEZIER", False)])
@pytest.mark.parametrize("command", ["to geometry", "apply"])
def test_on_the_path(command, kind, moves):
    path, results = build(moves, kind)
    stays_through(COMMANDS[command], [path], path, results)


@pytest.mark.parametrize(("command", "moves"), [("apply", False), ("apply", True)])
def test_on_everything_at_once(command, moves):
    path, results = build(moves, up="WAYPOINTS", handles=["AUTO", "AUTO", "FREE", "AUTO", "AUTO"])
    st.waypoints_of(path)[2].rotation_euler.x = 0.4
    stays_through(COMMANDS[command], [path, *path.children_recursive, *results], path, results)


def carried(children, follows=False):
    """By a parent that is animated, and shown on another frame than the one of the last edit."""
    carrier = add_object("Carrier")
    for each in children:
        each.parent = carrier
    if follows:
        st.bake_follow(carrier, st.build_path([(0, 0, 0), (9, 9, 0)]), duration=1)
    else:
        key(carrier, f17=(9, 9, 0), f1=(0, 0, 0))
    update()
    bpy.context.scene.frame_set(9)


@pytest.mark.parametrize(
    ("command", "follows", "with_path"),
    [
        *((each, False, False) for each in ("apply", "apply rotation", "apply scale", "to geometry")),
        ("apply", True, False),
        ("apply", False, True),
    ],
)
def test_under_an_animated_parent(command, follows, with_path):
    path, results = build()
    carried([*results, path] if with_path else results, follows)
    stays_through(COMMANDS[command], results, path, results)


def test_with_a_still_parent_under_an_animated_one():
    path, results = build()
    holder = box((1, 1, 1), "Holder")
    holder.location.x, holder.rotation_euler.z = 3, 0.5
    for each in results:
        each.parent = holder
    carried([holder])
    stays_through(COMMANDS["apply"], [holder, *results], path, results)


def test_a_mesh_that_is_scaled_by_hand_under_an_animated_parent_is_edited():
    path, (road, *_) = build()
    carried([road])
    road.data.transform(Matrix.Scale(2, 4))
    st.waypoints_of(path)[-1].location.z += 3
    update()
    assert "by hand" in problem(road)


def test_on_one_waypoint_which_may_still_be_cleared():
    path, results = build()
    waypoint = st.waypoints_of(path)[0]
    waypoint.location = (-4, 0, 0)
    stays_through(COMMANDS["apply"], [waypoint], path, results)
    bpy.ops.object.location_clear()
    assert waypoint.location[:] == (0, 0, 0)


@pytest.mark.parametrize("kind", ["CUBIC", "BEZIER"])
@pytest.mark.parametrize("center", ["MEDIAN", "BOUNDS"])
def test_geometry_to_origin_does_not_take_them_off_their_waypoints(center, kind):
    path, results = build(kind=kind)
    stays_through(set_origin("GEOMETRY_ORIGIN", center=center), [path, *results], path, results)


def test_keyed_waypoints_go_along_when_the_path_is_cleared():
    path, _ = build(moves=True)
    path.matrix_basis.identity()
    update()
    assert positions(st.waypoints_of(path)[1], [1])[0] == pytest.approx(P[1])


def test_an_applied_offset_stays():
    path, results = build()
    results[0].location.z += 3
    stays_through(COMMANDS["apply"], results, path, results)


def test_an_edit_by_hand_outlasts_it_and_rebuild_is_on_the_path():
    path, (road, *_) = build()
    before = vertices(road)
    road.data.vertices[100].co.z += 0.02
    edited = vertices(road)
    select(road)
    COMMANDS["to geometry"]()
    st.waypoints_of(path)[0].rotation_euler.z = 1
    update()
    assert "by hand" in problem(road)
    assert vertices(road) == pytest.approx(edited, abs=1e-3)
    st.rebuild(road)
    assert vertices(road) == pytest.approx(before, abs=1e-3)


def test_on_a_road_from_the_first_release():
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/released/format_1.blend"))
    road = bpy.data.objects["Road"]
    before = vertices(road)
    select(road)
    COMMANDS["to geometry"]()
    assert np.any(road.location)
    assert problem(road) == ""
    st.rebuild(road)
    assert vertices(road) == pytest.approx(before, abs=1e-3)
