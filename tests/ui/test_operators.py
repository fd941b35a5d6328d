import inspect

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools import api, ui
from splinetools.engine.commands import COMMANDS
from tests.support import positions, select, shared_file, snapshot, update, vertices
from tests.ui import scenes

ops = bpy.ops.splinetools


def named(*names):
    return [bpy.data.objects[name] for name in names]


def test_every_command_is_an_operator_with_its_settings_and_defaults():
    for name in COMMANDS.keys() & set(api.__all__):
        properties = getattr(ops, name).get_rna_type().properties
        for parameter in inspect.signature(getattr(st, name)).parameters.values():
            if isinstance(parameter.default, bool | int | float | str):
                assert properties[parameter.name].default == pytest.approx(parameter.default), parameter


@pytest.mark.parametrize("active", range(4))
def test_empties_are_joined_in_the_natural_order_of_their_names(active):
    marks = scenes.empties()
    select(scenes.cube(), *marks[::-1], marks[active])
    assert ops.build_path(closed=True) == {"FINISHED"}
    path = bpy.context.object
    assert bpy.context.selected_objects == [path]
    assert st.waypoints_of(path) == marks
    assert path.data.splines[0].use_cyclic_u


def test_the_starter_path_is_at_the_cursor():
    bpy.context.scene.cursor.location = (5, 6, 7)
    ops.add_path()
    points = [each.matrix_world.translation for each in st.waypoints_of(bpy.context.object)]
    assert np.mean(points, axis=0) == pytest.approx((5, 6, 7))


@pytest.mark.parametrize("keyword", ["file", "filepath"])
def test_a_file_is_imported(tmp_path, keyword):
    (tmp_path / "line.csv").write_text("x,y\n0,0\n3,4\n")
    ops.import_path(**{keyword: str(tmp_path / "line.csv")})
    assert st.read_path(bpy.context.object).length == pytest.approx(5)


def test_an_error_is_a_report_and_changes_nothing(tmp_path):
    (tmp_path / "bad.csv").write_text("x,y\n0,0\n1,oops\n2,2\n")
    before = snapshot()
    with pytest.raises(RuntimeError, match=r"(?i)line 3") as raised:
        ops.import_path(file=str(tmp_path / "bad.csv"))
    assert "Traceback" not in str(raised.value)
    assert snapshot() == before


@pytest.mark.filterwarnings("error")
def test_a_warning_is_a_report(capfd):
    select(scenes.character(active="head"))
    assert ops.add_gaze() == {"FINISHED"}
    assert "taken to face -Y" in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "name", ["build_path", "bake_follow", "extrude", "place", "add_gaze", "add_ik", "add_float", "freeze"]
)
def test_a_greyed_out_button_says_what_to_select(name):
    select(scenes.linked("Lonely"))
    with pytest.raises(RuntimeError, match=r"(?i)select \w+ "):
        getattr(ops, name)()


@pytest.mark.parametrize("stand_in", ["Track", "Mark.2", "Road"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_waypoint_or_a_road_stands_for_its_path_whichever_is_active(stand_in, step):
    path = st.build_path(scenes.empties(), name="Track")
    st.extrude(path, "ROAD", name="Road")
    post = scenes.cube()
    select(*[post, *named(stand_in)][::step])
    ops.place(count=5)
    assert st.settings_of(bpy.context.object).items() >= {"object": post, "path": path, "count": 5}.items()


@pytest.mark.parametrize("step", [1, -1])
def test_a_follower_is_baked_whichever_is_active(step):
    marks, body = scenes.empties(), scenes.linked("Walker")
    st.build_path(marks)
    select(*[body, marks[1]][::step])
    ops.bake_follow(duration=2)
    np.testing.assert_allclose(positions(body, [1, 49]), scenes.POINTS[::3], atol=1e-5)


def test_several_followers_are_a_group_but_their_parts_and_their_target_are_not():
    path, (second, first, door, bird) = st.add_path(), map(scenes.cube, ["Car 10", "Car 9", "Door", "Bird"])
    door.parent = first
    select(first, door, bird, path, second)
    ops.bake_follow(rotation="TARGET", target="Bird", spacing=2)
    assert st.settings_of(first).items() >= {"group": (second,), "target": bird}.items()


def test_a_duration_and_a_speed_together_are_refused():
    select(scenes.cube(), st.add_path())
    with pytest.raises(RuntimeError, match="only one"):
        ops.bake_follow(duration=2, speed=3)


def test_wheels_are_added_and_taken_out_in_the_panel():
    car, wheel = scenes.cube(), scenes.cube("Wheel")
    wheel.parent = car
    st.bake_follow(car, st.add_path())
    select(wheel, car)
    with bpy.context.temp_override(splinetools_owner=car):
        ops.add_to_list(key="1", setting="wheels")
        assert wheel.animation_data.action
        ops.remove_from_list(key="1", setting="wheels", entry="Wheel")
    assert not wheel.animation_data


def test_a_saved_job_builds_the_scene_again(tmp_path):
    before = vertices(st.extrude(st.add_path(), name="Pipe"))
    ops.save_job(filepath=str(tmp_path / "pipe.toml"))
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.run_job(filepath=str(tmp_path / "pipe.toml"))
    np.testing.assert_allclose(vertices(bpy.data.objects["Pipe"]), before, atol=1e-5)


def test_the_demo_opens_as_a_new_scene_and_leaves_the_users_own():
    own, body = bpy.context.scene, scenes.cube("Road")
    ops.open_demo()
    assert list(own.objects) == [body]
    tools = {item.tool for each in bpy.context.scene.objects for item in each.splinetools}
    assert tools >= {"build_path", "extrude", "add_ocean"}


def test_a_flat_selected_object_is_the_profile_unless_one_is_given():
    path = st.add_path()
    bpy.ops.curve.primitive_bezier_circle_add()
    circle, body = bpy.context.object, scenes.cube()
    for chosen, given, profile in [
        (circle, {}, circle),
        (circle, {"profile": "ROAD"}, "ROAD"),
        (body, {}, "CIRCLE"),
    ]:
        select(path, chosen)
        ops.extrude(**given)
        assert st.settings_of(bpy.context.object).items() >= {"path": path, "profile": profile}.items()


def test_every_stroke_of_a_small_drawing_is_extruded_in_one_click(tmp_path):
    strokes = "".join(f'<path d="M{x} 0 C{x + 20} 40 {x - 20} 80 {x} 120"/>' for x in (20, 60, 100))
    file = tmp_path / "logo.svg"
    file.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" width="200" height="200">{strokes}</svg>')
    bpy.ops.preferences.addon_enable(module="io_curve_svg")
    bpy.ops.import_curve.svg(filepath=str(file))
    curves = bpy.context.scene.objects[:]
    select(*curves)
    ops.extrude()
    made = {st.settings_of(each)["path"]: each for each in bpy.context.scene.objects if each not in curves}
    assert len(curves) == 3
    assert made.keys() == set(curves)
    for curve, tube in made.items():
        assert 0.01 < np.ptp(vertices(tube)[:, 2]) / curve.dimensions.y < 0.03


def test_several_paths_share_a_selected_profile():
    paths = st.add_path(), st.add_path()
    bpy.ops.curve.primitive_bezier_circle_add()
    circle = bpy.context.object
    select(*paths, circle)
    ops.extrude()
    made = [st.settings_of(each) for each in bpy.context.scene.objects if each.type == "MESH"]
    assert {(each["path"], each["profile"]) for each in made} == {(path, circle) for path in paths}


def test_waypoints_are_edited_at_the_selected_one():
    a, b, c, d = marks = scenes.empties()
    path = st.build_path(marks)
    select(b)
    ops.move_waypoint(by=1)
    assert st.waypoints_of(path) == [a, c, b, d]
    ops.insert_waypoint()
    new = bpy.context.object
    assert st.waypoints_of(path) == [a, c, b, new, d]
    ops.remove_waypoint()
    assert bpy.context.selected_objects == [d]
    select(extra := scenes.linked("Extra", location=(9, 9, 0)), path)
    ops.add_waypoints()
    ops.reverse_path()
    assert st.waypoints_of(path) == [extra, d, b, c, a]
    ops.sort_waypoints(by="NAME")
    assert st.waypoints_of(path) == [extra, a, b, c, d]


@pytest.mark.parametrize("mode", ["OBJECT", "POSE"])
def test_ik_reaches_for_the_selected_target(mode):
    rig, target = scenes.character(), scenes.linked("Cup", location=(0.5, -0.3, 1.3))
    select(*([rig, target] if mode == "OBJECT" else [target, rig]))
    bpy.ops.object.mode_set(mode=mode)
    ops.add_ik()
    assert rig.mode == mode
    assert (rig.pose.bones["hand"].head - target.location).length < 1e-4
    ops.add_pole()
    assert st.settings_of(rig)["pole"].type == "EMPTY"


def test_a_bone_is_named_or_active_or_the_only_one_selected():
    select(rig := scenes.character())
    rig.data.bones.active = None
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = False
    before = snapshot()
    with pytest.raises(RuntimeError, match="Select a head"):
        ops.add_ik()
    assert snapshot() == before
    ops.add_gaze(bone="head", axis="Z")
    hand = rig.pose.bones["hand"]
    (hand if hasattr(hand, "select") else hand.bone).select = True
    ops.add_ik()
    assert [st.settings_of(rig, tool)["bone"] for tool in ("add_gaze", "add_ik")] == ["head", "hand"]


@pytest.mark.parametrize("given", [{}, {"pole": "Elbow"}])
def test_of_two_selected_objects_the_further_is_the_pole(given):
    rig, pole = scenes.character(), scenes.linked("Elbow", location=(0.5, 2, 1.4))
    select(pole, target := scenes.linked("Mug", location=(0.5, -0.3, 1.3)), rig)
    ops.add_ik(**given)
    assert st.settings_of(rig).items() >= {"target": target, "pole": pole}.items()


def test_a_target_may_be_a_bone_of_the_same_armature():
    select(rig := scenes.character(active="head"))
    ops.add_gaze(axis="Z", target="Rig", target_bone="hand")
    assert st.settings_of(rig).items() >= {"target": rig, "target_bone": "hand"}.items()


@pytest.mark.parametrize(("file", "hand"), [("cesium_man.gltf", "Node_18"), ("walk.fbx", "Lefthand")])
def test_what_an_import_leaves_selected_is_not_taken_for_the_target(file, hand):
    getattr(bpy.ops.import_scene, file.split(".")[1])(filepath=str(shared_file(f"rigs/{file}")))
    imported = list(bpy.data.objects)
    ops.add_ik(bone=hand)
    (rig,) = (each for each in imported if each.type == "ARMATURE")
    assert st.settings_of(rig)["target"] not in imported


def test_the_sample_character_is_ready_for_ik_at_the_cursor():
    bpy.context.scene.cursor.location = (5, 0, 0)
    ops.add_character()
    rig = bpy.context.object
    assert [each.name for each in bpy.context.selected_pose_bones] == ["Hand.L"]
    ops.add_ik()
    st.settings_of(rig)["target"].location = goal = (5.4, -0.3, 1.4)
    update()
    assert (rig.matrix_world @ rig.pose.bones["Hand.L"].head)[:] == pytest.approx(goal, abs=1e-4)


@pytest.mark.parametrize(("cube_z", "feet_z"), [(0, 1), (4, 0)])
def test_the_sample_character_stands_on_a_cube_that_would_swallow_it(cube_z, feet_z):
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, cube_z))
    ops.add_character()
    assert bpy.context.object.location[:] == pytest.approx((0, 0, feet_z))


def test_a_named_path_goes_before_a_longer_selected_curve():
    short, long = st.add_path(size=2), st.add_path(size=20)
    select(short, long)
    ops.bake_follow(path=short.name)
    assert st.settings_of(long, "bake_follow")["path"] == short


def test_a_boat_floats_and_the_path_that_is_still_selected_does_not():
    sea, path, boat = st.add_ocean(resolution=32), st.add_path(), scenes.cube()
    select(path, boat)
    ops.bake_follow()
    ops.add_float()
    assert [each.tool for each in (*path.splinetools, *boat.splinetools)] == [
        "build_path", "bake_follow", "add_float"
    ]  # fmt: skip
    select(path, boat, sea)
    ops.remove(tool="add_float")
    assert [len(each.splinetools) for each in (path, boat, sea)] == [1, 1, 1]


def test_the_scenes_range_is_extended_to_a_long_bake():
    st.bake_follow(body := scenes.cube(), st.add_path(), frame_start=11, duration=20)
    with bpy.context.temp_override(splinetools_owner=body):
        ops.extend_range(key="1")
    assert (bpy.context.scene.frame_start, bpy.context.scene.frame_end) == (1, 491)


def test_a_plane_becomes_water_and_a_cube_does_not():
    body = scenes.cube()
    ops.add_ocean(mode="CLASSIC", resolution=8)
    assert len(vertices(bpy.context.object)) == 64
    assert not body.modifiers
    ops.add_ocean(object=body.name)
    assert body.modifiers
    bpy.ops.mesh.primitive_plane_add()
    lake = bpy.context.object
    ops.add_ocean()
    assert st.settings_of(lake)["mode"] == "SEA"


def test_several_objects_float_and_freeze_with_their_sea():
    bpy.context.scene.frame_end = 3
    boats, sea = [scenes.cube(), scenes.cube()], st.add_ocean(resolution=32)
    select(*boats)
    ops.add_float(draft=0.25)
    assert [st.settings_of(each)["draft"] for each in boats] == [0.25, 0.25]
    afloat = [vertices(each) for each in boats]
    select(*boats, sea)
    ops.freeze()
    assert not any(each.splinetools for each in bpy.data.objects)
    np.testing.assert_allclose([vertices(each) for each in boats], afloat, atol=1e-4)


def test_a_panels_button_removes_only_its_own_result():
    rig = scenes.character()
    st.add_ik(rig, "hand")
    st.add_gaze(rig, "head", axis="Z")
    with bpy.context.temp_override(splinetools_owner=rig):
        ops.remove_recipe(key=rig.splinetools[0].name)
    assert [each.tool for each in rig.splinetools] == ["add_gaze"]


CLICKS = {
    "add_path": [],
    "build_path": ["Mark.1", "Mark.10"],
    "insert_waypoint": ["Mark.2"],
    "bake_follow": ["Post", "Road"],
    "extrude": ["Track"],
    "place": ["Boat", "Track"],
    "add_ik": ["Fresh"],
    "add_character": [],
    "add_ocean": [],
    "add_float": ["Post", "Sea"],
    "add_wake": ["Boat"],
    "freeze": ["Boat"],
    "remove": ["Road", "Rig", "Boat"],
}


@pytest.mark.parametrize("name", CLICKS)
def test_one_click_is_one_undo_step(name):
    scenes.everything(st)
    scenes.character("Fresh")
    bpy.context.scene.frame_end = 3
    select(*named(*CLICKS[name]))
    before = snapshot()
    bpy.ops.ed.undo_push()
    assert getattr(ops, name)("EXEC_DEFAULT", True) == {"FINISHED"}
    after = snapshot()
    assert after != before
    bpy.ops.ed.undo()
    assert snapshot() == before
    bpy.ops.ed.redo()
    assert snapshot() == after


def traces():
    handlers = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    hosts = [each for each in (getattr(bpy.types, name) for name in dir(bpy.types)) if isinstance(each, type)]
    hooks = [each for held in handlers if isinstance(held, list) for each in held]
    hooks += [each for host in hosts for each in getattr(vars(host).get("draw"), "_draw_funcs", ())]
    kinds = (bpy.types.Object, bpy.types.Scene, bpy.types.WindowManager)
    names = [*dir(bpy.types), *(name for kind in kinds for name in kind.bl_rna.properties.keys())]  # noqa: SIM118
    names += [each.__module__ for each in hooks]
    return sorted(name for name in names if "splinetools" in name.lower())


def test_disabling_leaves_nothing_behind_and_enabling_brings_it_all_back():
    marks = scenes.empties()
    road = st.extrude(st.build_path(marks))
    enabled = traces()
    assert len(enabled) > len(ui.CLASSES)
    st.unregister()
    assert traces() == []
    st.register()
    assert traces() == enabled
    marks[0].location.z = 5
    update()
    assert vertices(road)[:, 2].max() > 4.5
