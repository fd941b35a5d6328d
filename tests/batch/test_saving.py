from pathlib import Path

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.batch import DEMO
from splinetools.batch.running import run_job
from splinetools.batch.saving import save_job
from tests.batch.samples import CUBE, LINE, POINTS, TUBE, step
from tests.support import add_empties, snapshot, update, vertices


def shapes(names):
    found = []
    for frame in (1, 20):
        bpy.context.scene.frame_set(frame)
        found += [vertices(bpy.data.objects[name]) for name in names]
    return np.vstack(found)


def assert_builds_again(cli, names, file="saved.toml"):
    expected, before = shapes(names), snapshot()
    written = save_job(file)
    assert snapshot() == before
    outcome = cli("run", file)
    assert (outcome.status, outcome.err) == (0, "")
    assert shapes(names) == pytest.approx(expected, abs=1e-4)
    return [each.name for each in written]


@pytest.mark.parametrize("file", ["saved.toml", "saved.json"])
def test_a_scene_of_empties_needs_only_the_job(cli, file):
    empties = add_empties([(0, 0, 0), (5, 2, 1), (9, 0, 0)], name='a "b" \\ {c} é')
    empties[1].rotation_euler.x = 0.5
    path = st.build_path(empties, up="WAYPOINTS", rolls=[0, 0.3, 0], widths=[1, None, 3])
    road = st.extrude(path, profile="ROAD", name="Road")
    st.edit(road, kerbs=False)
    assert assert_builds_again(cli, ["Road"], file) == [file]


def test_an_imported_path_that_was_moved(cli):
    Path("a.csv").write_text(POINTS)
    path = st.import_path("a.csv")
    st.extrude(path, name="Tube")
    path.location.z = 4
    update()
    assert_builds_again(cli, ["Tube"])
    assert 'file = "a.csv"' in Path("saved.toml").read_text()


def test_a_keyed_waypoint_of_a_path_that_was_moved(cli, build):
    build(LINE, TUBE, step("add_keys", object="Line 2", frames=[1, 20], locations=[[10, 0, 0], [10, 5, 0]]))
    bpy.data.objects["Line"].location.z = 3
    update()
    assert_builds_again(cli, ["Tube"])


def test_a_collection_placed_along_a_drawn_curve(cli, build):
    build(CUBE | {"collection": "Props"})
    bpy.ops.curve.primitive_bezier_circle_add(radius=5)
    st.place(bpy.data.collections["Props"], bpy.context.object, count=7, name="Copies")
    assert_builds_again(cli, ["Copies"])
    assert (
        sum(
            each.is_instance and each.object.type == "MESH"
            for each in bpy.context.evaluated_depsgraph_get().object_instances
        )
        == 7
    )


def test_a_train_with_wheels_that_drives_and_then_comes_back(cli, build):
    wheel = step("add_object", kind="WHEEL", name="Wheel", parent="Box", location=[1, 0, 0])
    build(LINE, CUBE, wheel, CUBE | {"name": "Wagon"})
    box, wheel, wagon, path = (bpy.data.objects[name] for name in ("Box", "Wheel", "Wagon", "Line"))
    st.bake_follow(box, path, duration=0.5, ease_in=0.2, wheels=[wheel], group=[wagon], spacing=2)
    st.bake_follow(box, st.add_path(name="Back"), frame_start=16, timing="DRIVE", bank=1)
    assert_builds_again(cli, ["Box", "Wheel", "Wagon"])
    assert Path("saved.toml").read_text().count("bake_follow") == 2


def test_a_follower_with_arrivals_and_holds(cli, build):
    build(LINE, CUBE, step("bake_follow", object="Box", path="Line"))
    st.edit(bpy.data.objects["Box"], timing="WAYPOINTS", arrivals=[None, 30], holds=[5, 0])
    assert_builds_again(cli, ["Box"])


def test_a_follower_that_watches_an_empty(cli, build):
    mark = step("add_object", kind="EMPTY", name="Mark", location=[5, 5, 0])
    build(LINE, CUBE, mark, step("bake_follow", object="Box", path="Line", rotation="TARGET", target="Mark"))
    assert_builds_again(cli, ["Box"])


def test_a_boat_that_follows_a_path(cli, build):
    sea = step("add_ocean", name="Sea", resolution=16)
    build(
        LINE,
        CUBE,
        sea,
        step("add_float", object="Box", sea="Sea"),
        step("bake_follow", object="Box", path="Line"),
    )
    assert_builds_again(cli, ["Box"])


def test_a_storm_that_is_only_as_high_as_a_breeze(cli):
    st.add_ocean(preset="STORM", height=0.4, resolution=32, name="Sea")
    assert_builds_again(cli, ["Sea"])


def test_poses_from_python_stay_as_keys(cli, build):
    (box,) = build(CUBE)
    st.bake(box, st.lerp(st.Pose((0, 0, 0), (1, 0, 0, 0)), st.Pose((9, 0, 0), (0, 0, 0, 1))))
    st.extrude(st.add_path())
    assert_builds_again(cli, ["Box"])


def test_the_demo_builds_again(cli):
    run_job(DEMO)
    names = [each.name for each in bpy.data.objects if each.splinetools and each.type == "MESH"]
    names += [
        child.name
        for each in bpy.data.objects
        if each.type == "ARMATURE"
        for child in each.children
        if child.data
    ]
    assert assert_builds_again(cli, names) == ["saved.toml", "saved.inputs.blend"]
    assert not [each.name for each in bpy.data.objects if each.name.endswith(".001")]


def test_an_empty_scene_is_refused():
    with pytest.raises(st.SplineToolsError, match="nothing"):
        save_job("saved.toml")
