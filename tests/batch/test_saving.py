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
