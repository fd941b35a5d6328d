from pathlib import Path

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.batch import DEMO
from splinetools.batch.running import run_job
from splinetools.batch.saving import save_job
from splinetools.blender.keys import find_fcurve
from tests.batch.samples import CUBE, LINE, POINTS, TUBE, step
from tests.support import add_empties, add_object, select, snapshot, update, vertices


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


@pytest.mark.parametrize("is_applied", [False, True])
def test_an_imported_path_keeps_its_columns_and_an_applied_transform(cli, is_applied):
    Path("a.csv").write_text(POINTS)
    path = st.import_path("a.csv", columns={"x": 1, "y": 0}, up_axis="Y")
    path.location.z = 4
    if is_applied:
        select(path)
        bpy.ops.object.transform_apply()
    st.extrude(path, name="Tube")
    assert_builds_again(cli, ["Tube"])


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
    assert assert_builds_again(cli, ["Sea"]) == ["saved.toml"]


def test_poses_from_python_stay_as_keys(cli, build):
    (box,) = build(CUBE)
    st.bake(box, st.lerp(st.Pose((0, 0, 0), (1, 0, 0, 0)), st.Pose((9, 0, 0), (0, 0, 0, 1))))
    st.extrude(st.add_path())
    assert_builds_again(cli, ["Box"])


def test_the_demo_builds_again(cli):
    run_job(DEMO)
    before = sorted(bpy.data.objects.keys())
    names = [each.name for each in bpy.data.objects if each.splinetools and each.type == "MESH"]
    names += [
        child.name
        for each in bpy.data.objects
        if each.type == "ARMATURE"
        for child in each.children
        if child.data
    ]
    assert assert_builds_again(cli, names) == ["saved.toml", "saved.inputs.blend"]
    assert sorted(bpy.data.objects.keys()) == before


def test_an_empty_scene_is_refused():
    with pytest.raises(st.SplineToolsError, match="nothing"):
        save_job("saved.toml")


def named(name):
    return bpy.data.objects[name]


def key(holder, path, **frames):
    for frame, value in frames.items():
        setattr(holder, path, value)
        holder.keyframe_insert(path, frame=int(frame[1:]))


def give_bevel(road):
    road.modifiers.new("Bevel", "BEVEL").width = 0.02


def give_keys(road):
    key(road, "location", f1=(0, 0, 0), f20=(0, 0, 3))


def give_constraint(road):
    road.constraints.new("COPY_LOCATION").target = add_object("Anchor", location=(1, 2, 3))


def give_parent(road):
    road.parent = add_object("Anchor", location=(1, 2, 3))


def move_a_vertex(road):
    road.data.vertices[0].co.z += 2
    road.data.update()


def give_shape_key(road):
    road.shape_key_add()
    lifted = road.shape_key_add()
    lifted.data[0].co.z, lifted.value = 5, 1


def move_a_point_of_the_path(_road):
    named("Line").data.splines[0].bezier_points[0].tilt = 0.5


@pytest.mark.parametrize(
    "work",
    [
        give_bevel,
        give_keys,
        give_constraint,
        give_parent,
        move_a_vertex,
        give_shape_key,
        move_a_point_of_the_path,
    ],
)
def test_work_on_a_result_is_kept(cli, build, work):
    build(LINE, step("extrude", path="Line", profile="ROAD", name="Road"))
    work(named("Road"))
    update()
    assert_builds_again(cli, ["Road"])
    assert sorted(bpy.data.objects.keys()) == sorted(bpy.context.scene.objects.keys())
    assert len(bpy.data.scenes) == 1


def test_a_material_and_a_bevel_on_the_road_and_keys_on_the_sea(cli, build):
    build(LINE, step("extrude", path="Line", profile="ROAD", name="Road", width=5))
    named("Road").data.materials[0] = bpy.data.materials.new("Mine")
    give_bevel(named("Road"))
    sea = st.add_ocean(name="Sea", resolution=32, size=20)
    for frame, height in ((1, 0.2), (20, 1.5)):
        st.edit(sea, height=height)
        sea.keyframe_insert(height_path(sea), frame=frame)
    assert_builds_again(cli, ["Road", "Sea"])
    assert named("Road").material_slots[0].material.name == "Mine"
    assert st.settings_of(named("Sea"))["height"] == pytest.approx(1.5)

    job = Path("saved.toml")
    job.write_text(job.read_text().replace("width = 5.0", "width = 50"))
    assert cli("run", job).status == 0
    assert np.ptp(vertices(named("Road"))[:, 1]) == pytest.approx(50, rel=0.1)
    assert named("Road").modifiers["Bevel"].width == pytest.approx(0.02)


def height_path(sea):
    modifier = sea.modifiers[0]
    socket = modifier.node_group.interface.items_tree["Height"].identifier
    within = f".properties.inputs.{socket}.value" if hasattr(modifier, "properties") else f'["{socket}"]'
    return modifier.path_from_id() + within


def test_an_edit_of_the_tools_own_material_is_kept(cli, build):
    def shader():
        nodes = named("Tube").data.materials[0].node_tree.nodes
        return next(each for each in nodes if each.type == "BSDF_PRINCIPLED")

    build(LINE, TUBE)
    shader().inputs["Metallic"].default_value = 0.75
    assert_builds_again(cli, ["Tube"])
    assert shader().inputs["Metallic"].default_value == 0.75


def test_keys_edited_by_hand_and_frozen_things_are_kept(cli, build):
    follow = step("bake_follow", path="Line", duration=1)
    build(LINE, CUBE, CUBE | {"name": "Cold"}, follow | {"object": "Box"}, follow | {"object": "Cold"})
    st.freeze(named("Cold"))
    find_fcurve(named("Box"), "location", 0).keyframe_points[0].co.y += 3
    assert_builds_again(cli, ["Box", "Cold"])


def test_the_rest_of_the_scene_is_kept(cli, build):
    props = CUBE | {"collection": "Props"}
    staging = [step("set_scene", sky="#ff0000"), step("add_sun"), step("add_camera", name="Eye")]
    build(LINE, TUBE, step("set_object", object="Tube", collection="Roads"), props, *staging)
    bpy.context.scene.render.resolution_x = 123
    named("Sun").hide_set(True)
    bpy.context.view_layer.layer_collection.children["Props"].exclude = True
    before = sorted(bpy.data.objects.keys())
    assert_builds_again(cli, ["Tube"])
    scene = bpy.context.scene
    assert sorted(bpy.data.objects.keys()) == before
    assert (scene.camera.name, scene.world.color[:], scene.render.resolution_x) == ("Eye", (1, 0, 0), 123)
    assert (named("Sun").hide_get(), named("Box").visible_get()) == (True, False)
    assert [each.name for each in named("Tube").users_collection] == ["Roads"]
    assert 'tool = "extrude"' in Path("saved.toml").read_text()


def test_a_saved_job_runs_in_the_scene_that_it_came_from(build):
    build(LINE, TUBE | {"width": 3}, CUBE, step("bake_follow", object="Box", path="Line"))
    give_bevel(named("Tube"))
    save_job("saved.toml")
    st.edit(named("Tube"), width=1)
    run_job("saved.toml")
    assert [st.settings_of(named(name))["width"] for name in ("Tube", "Tube.001")] == [1, 3]
    assert st.settings_of(named("Box.001"))["path"] == named("Line.001")


def add_noise(fcurve):
    fcurve.modifiers.new("NOISE").strength = 3


def mute(fcurve):
    fcurve.mute = True


def hold_each_key(fcurve):
    for point in fcurve.keyframe_points:
        point.interpolation = "CONSTANT"


def extrapolate(fcurve):
    fcurve.extrapolation = "LINEAR"


@pytest.mark.parametrize("work", [add_noise, mute, hold_each_key, extrapolate])
def test_work_on_a_followers_curves_is_kept(cli, build, work):
    build(LINE, CUBE, step("bake_follow", object="Box", path="Line", duration=0.5, frame_start=10))
    work(find_fcurve(named("Box"), "location", 0))
    assert_builds_again(cli, ["Box"])
