"""An export by the button leaves the window as it was. This runs inside the Blender program."""

import pathlib
import sys

import bpy
from bl_ext.user_default import splinetools as st

sys.path.append(str(pathlib.Path(__file__).parent))

import user


def state():
    layer, view = bpy.context.view_layer, user.view().spaces.active
    return (
        [(each.name, each.mode, each.select_get(), each.matrix_basis.copy()) for each in bpy.data.objects],
        [each.matrix_basis.copy() for each in bpy.data.objects["Hero"].pose.bones],
        (user.window().scene.name, layer.objects.active.name, bpy.context.scene.frame_current),
        (view.region_3d.view_perspective, len(bpy.data.scenes), len(bpy.data.meshes)),
    )


def script():
    yield from user.open_tab()
    with user.within():
        bpy.ops.splinetools.add_character()
        bpy.ops.object.mode_set(mode="OBJECT")
        hero = bpy.context.object
        hero.name = "Hero"
        st.extrude(path := st.build_path([(0, 0, 0), (9, 3, 0), (20, 0, 0)]), "ROAD")
        st.bake_follow(hero, path, duration=1)
        st.add_ocean(resolution=32, loop=24)
        hero.pose.bones["Hips"].keyframe_insert("location")
        bpy.context.scene.frame_end = 25
        bpy.context.scene.frame_set(7)
        bpy.ops.object.camera_add()
        bpy.context.scene.camera = bpy.context.object
        bpy.ops.view3d.view_camera()
    yield from user.select(hero)
    with user.within():
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.ed.undo_push(message="Before")
        hero.pose.bones["Hips"].location.x = 3  # It is not keyed.
        bpy.ops.ed.undo_push(message="Posed")
    yield from user.pause(0.5)
    before = state()

    for name, start in (("scene.glb", b"glTF"), ("scene.fbx", b"Kaydara")):
        file = pathlib.Path(__file__).with_name(name)
        yield from user.click("export(")
        yield from user.choose_file(file)
        yield from user.until(file.exists, "the export")
        yield from user.redraw()
        assert file.read_bytes().startswith(start)
        assert state() == before

    yield from user.press_in_view("Z", ctrl=True)
    assert bpy.data.objects["Hero"].pose.bones["Hips"].location.x == 0
    assert state()[2:] == before[2:]


user.play(script())
