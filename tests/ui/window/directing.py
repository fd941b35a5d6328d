"""A shot through six marks is made from the sidebar, and retimed. This runs inside the Blender program."""

import pathlib
import sys

import bpy
import numpy as np
from bl_ext.user_default import splinetools as st
from mathutils import Vector

sys.path.append(str(pathlib.Path(__file__).parent))

import user

# Where the viewport stands, and what it looks at.
VIEWS = [
    ((0, -16, 3), (0, 0, 1)),
    ((7, -9, 2), (0, 0, 1)),
    ((8, -3, 1.6), (1, 1, 1)),
    ((10, 5, 4), (-2, 2, 1)),
    ((2, 11, 2), (-3, 2, 1)),
    ((-9, 10, 7), (0, 0, 0)),
]


def look(eye, at):
    view, sight = user.view().spaces.active.region_3d, Vector(at) - Vector(eye)
    view.view_location, view.view_distance = at, sight.length
    view.view_rotation = sight.to_track_quat("-Z", "Y")
    yield from user.redraw()


def played(camera):
    scene, found = bpy.context.scene, []
    for frame in range(1, round(camera.animation_data.action.frame_range[1]) + 1):
        scene.frame_set(frame)
        found.append(np.array(camera.matrix_world))
    return np.array(found)


def check(camera, what):
    poses = played(camera)
    chords = np.linalg.norm(np.diff(poses[:, :3, :3], axis=0), axis=(1, 2))
    speeds = np.degrees(2 * np.arcsin(chords / np.sqrt(8))) * 24
    change = np.abs(np.diff(speeds)).max() / speeds.max()
    print(
        f"{what}: {len(poses)} frames, peak {speeds.max():.1f} degrees a second, change {change:.1%}",
        flush=True,
    )
    assert change < 0.15
    assert not camera.splinetools[0].problem
    return poses


def set_stage():
    bpy.data.batch_remove([bpy.data.objects[name] for name in ("Camera", "Cube")])
    with user.within():
        bpy.ops.mesh.primitive_grid_add(size=40)
        bpy.ops.mesh.primitive_monkey_add(location=(0, 0, 1))
        bpy.ops.mesh.primitive_cone_add(location=(-4, 3, 1))
    return bpy.data.objects["Suzanne"], bpy.data.objects["Cone"]


def shot():
    monkey, cone = set_stage()
    yield from user.select()
    for number, view in enumerate(VIEWS):
        yield from look(*view)
        yield from user.click("add_mark(")
        if number == 2:
            yield from user.fill_in("lens", "60")
    marks = st.waypoints_of(bpy.data.objects["Shot"])
    np.testing.assert_allclose([each.location for each in marks], [eye for eye, _ in VIEWS], atol=1e-4)
    yield from look((22, -26, 30), (0, 0, 0))
    yield from user.click("add_shot_camera(")
    camera = bpy.context.scene.camera
    yield from user.fill_in("timetable[2].hold", "24", share=0.77)
    yield from user.pause(0.5)
    assert st.settings_of(camera)["arrivals"] == (1, 49, 97, 169, 217, 265)
    np.testing.assert_allclose(
        check(camera, "Marks")[[0, 48, 96, 168, 216, 264]], [each.matrix_world for each in marks], atol=1e-4
    )

    for row, (frame, subject) in enumerate(((125, monkey), (185, cone))):
        bpy.context.scene.frame_set(frame)
        yield from user.select(subject, camera)
        yield from user.click("add_switch(")
        yield from user.fill_in(f"switches[{row}].blend", "30", share=0.72)
    yield from user.select(camera)
    x, y = yield from user.find("add_switch(")
    yield from user.press("LEFTMOUSE", x, y - 28)  # A camera's first sub-panel, which has no data path.
    yield from user.fill_in("shake", "0.7")
    yield from user.pause(0.5)
    check(camera, "With subjects and shake")

    yield from user.click('setting="duration"')
    yield from user.fill_in("duration", "11 * 1.3")
    yield from user.click("extend_range(")
    yield from user.select(marks[3])
    start = user.on_screen((0, 0, 0))
    yield from user.grab(start, (start[0] + 30, start[1] + 20))
    yield from user.pause(0.5)
    assert (marks[3].location - Vector(VIEWS[3][0])).length > 1
    poses = check(camera, "30% longer, with a mark moved")
    assert len(poses) == 344
    np.testing.assert_allclose(poses[218, :3, 3], marks[3].location, atol=1e-4)
    bpy.context.scene.frame_set(140)
    assert abs(camera.data.lens - 60) < 1e-3
    bpy.ops.wm.save_as_mainfile(filepath=str(pathlib.Path(__file__).with_name("shot.blend")), copy=True)

    yield from user.select(camera)
    yield from user.click("edit_timing(")
    yield from user.pause(0.5)
    np.testing.assert_allclose(played(camera), poses, atol=1e-3)
    (graph,) = (each for each in user.window().screen.areas if each.type == "GRAPH_EDITOR")
    bpy.context.scene.frame_set(1)
    spot = graph.x + graph.width / 2, graph.y + graph.height / 3
    yield from user.press("G", *spot)
    for key, letter in (("X", "x"), ("TWO", "2"), ("ZERO", "0")):
        user.window().event_simulate(key, "PRESS", unicode=letter, x=int(spot[0]), y=int(spot[1]))
        yield from user.settle()
    yield from user.press("RET", *spot)
    yield from user.pause(0.5)
    np.testing.assert_allclose(check(camera, "20 frames later")[20:, :3, 3], poses[:, :3, 3], atol=1e-3)
    yield from user.press_in_view("Z", ctrl=True)
    yield from user.pause(0.5)
    np.testing.assert_allclose(played(bpy.context.scene.camera), poses, atol=1e-3)
    graph.ui_type = "TIMELINE"


def hand():
    yield from user.select()
    with user.within():
        bpy.ops.splinetools.add_character()
    rig = bpy.context.view_layer.objects.active
    yield from user.click("add_ik(")
    _, y = yield from user.find("influence")
    yield from user.press("I", user.region("UI").x + 0.65 * user.region("UI").width, y)
    (timeline,) = (each for each in user.window().screen.areas if each.ui_type == "TIMELINE")
    with bpy.context.temp_override(window=user.window(), area=timeline):
        assert [each.data_path.split('"')[1] for each in bpy.context.visible_fcurves] == ["Hand.L"]
    yield from user.click("select_object(")
    assert bpy.context.view_layer.objects.active.type == "EMPTY"
    yield from user.click("select_bone(")
    assert (rig.mode, rig.data.bones.active.name) == ("POSE", "Hand.L")


def walker():
    rig, monkey, cone = (
        bpy.context.view_layer.objects.active,
        *(bpy.data.objects[name] for name in ("Suzanne", "Cone")),
    )
    with user.within():
        st.remove(rig)
        path = st.build_path([(-8, -4, 0), (-2, -3.5, 0), (5, -4, 0)])
    yield from user.select(path, rig)
    yield from user.click("bake_walk(")
    rig.data.bones.active = rig.data.bones["Head"]
    yield from user.select(cone, rig)
    yield from user.click("add_gaze(")
    for frame, chosen in ((60, [monkey, rig]), (130, [rig])):
        bpy.context.scene.frame_set(frame)
        yield from user.select(*chosen)
        yield from user.click("add_switch(")
    yield from user.click("edit_timing(")
    assert st.settings_of(rig, "bake_walk")["timing"] == "CURVE"
    front = rig.data.bones["Head"].matrix_local.to_3x3().transposed() @ Vector((0, -1, 0))
    for frame, thing, within in ((50, cone, 1e-3), (100, monkey, 1e-3), (150, None, 0.3)):
        bpy.context.scene.frame_set(frame)
        head = rig.matrix_world @ rig.pose.bones["Head"].matrix
        wanted = thing.location - head.translation if thing else Vector((1, 0, 0))
        assert (head.to_3x3() @ front).angle(wanted) < within
    bpy.ops.wm.save_as_mainfile(filepath=str(pathlib.Path(__file__).with_name("walker.blend")), copy=True)


def script():
    yield from user.open_tab()
    yield from shot()
    yield from hand()
    yield from walker()


user.play(script())
