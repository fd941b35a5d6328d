"""What a new user does, with a check of the scene after each step. This runs inside the Blender program."""

import pathlib
import sys

import bpy
import numpy as np
from bl_ext.user_default import splinetools as st

sys.path.append(str(pathlib.Path(__file__).parent))

import scenes
import user


def named(name):
    """Looked up each time, since undo replaces objects."""
    return bpy.data.objects[name]


def select(*names):
    yield from user.select(*map(named, names))


def vertices(name):
    shown = named(name).evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([shown.matrix_world @ vertex.co for vertex in shown.data.vertices])


def distance_to_mesh(point, name):
    return np.linalg.norm(vertices(name) - np.array(point), axis=1).min()


def last_frame(name):
    return named(name).animation_data.action.frame_range[1]


def undo():
    yield from user.press_in_view("Z", ctrl=True)


def adjust_last_operation(**changes):
    """What a change in the redo panel does."""
    with user.within():
        for name, value in changes.items():
            setattr(bpy.context.active_operator, name, value)
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    yield from user.redraw()


def paths():
    yield from select()
    yield from user.click("add_path(")
    assert len(st.waypoints_of(named("Path"))) == 4
    yield from undo()
    assert not bpy.data.objects

    marks = [each.name for each in scenes.empties()]
    yield from select(*marks[::-1])
    yield from user.click("build_path(")
    assert [each.name for each in st.waypoints_of(named("Path"))] == marks
    yield from adjust_last_operation(tangents="CENTRIPETAL")
    assert st.settings_of(named("Path"))["tangents"] == "CENTRIPETAL"
    assert len(bpy.data.objects) == 5

    yield from user.click(".closed")
    assert named("Path").data.splines[0].use_cyclic_u
    yield from undo()
    assert not named("Path").data.splines[0].use_cyclic_u

    yield from user.click("insert_waypoint(")
    assert len(st.waypoints_of(named("Path"))) == 5
    yield from undo()
    assert len(st.waypoints_of(named("Path"))) == 4


def importing():
    file = pathlib.Path(__file__).with_name("Line.csv")
    file.write_text("x,y\n0,0\n3,4\n")
    yield from user.click("import_path(")
    yield from user.choose_file(file)
    assert abs(st.read_path(named("Line")).length - 5) < 1e-6
    view = user.view().spaces.active.region_3d
    np.testing.assert_allclose(view.view_location, (1.5, 2, 0), atol=1e-3)
    view.view_location, view.view_distance = (0, 0, 0), 18


def extrusions():
    yield from select("Path")
    yield from user.click("extrude(")
    bpy.context.view_layer.objects.active.name = "Extrusion"
    assert abs(distance_to_mesh(named("Mark.2").location, "Extrusion") - 0.5) < 0.02

    with user.within():
        scenes.cube("Post")
    yield from select("Path", "Post")
    yield from user.click("place(")
    assert st.settings_of(named("Post Copies"))["path"] == named("Path")
    yield from user.click("remove_recipe(")
    assert "Post Copies" not in bpy.data.objects


def following():
    with user.within():
        scenes.cube("Car")
    yield from select("Car", "Mark.9")
    yield from user.click("bake_follow(")
    assert (named("Car").location - named("Mark.1").location).length < 1e-5
    yield from user.click_in_redo_panel(row=2, share=0.6)  # The duration's Auto.
    assert st.settings_of(named("Car"))["duration"] == 3
    yield from adjust_last_operation(duration=1)
    assert last_frame("Car") == 25
    yield from user.click_in_redo_panel(row=2, share=0.94)  # Its cross.
    assert last_frame("Car") == 73
    yield from adjust_last_operation(duration=1)
    yield from adjust_last_operation(speed=2)
    assert last_frame("Car") > 100

    yield from select("Car")
    yield from user.click('setting="speed"')
    assert last_frame("Car") == 73
    yield from user.click('setting="speed"')
    assert abs(st.settings_of(named("Car"))["speed"] - st.read_path(named("Path")).length / 3) < 1e-4
    for typed, speed in (("200 km/h", 200 / 3.6), ("5 mph", 2.2352)):
        yield from user.fill_in(".speed", typed)
        assert last_frame("Car") == 1 + np.ceil(24 * st.read_path(named("Path")).length / speed), typed


def dragging():
    yield from select("Mark.2")
    before, mesh = named("Mark.2").location.copy(), vertices("Extrusion")
    keys = last_frame("Car")
    x, y = user.on_screen(before)
    yield from user.grab((x, y), (x, y + 150))
    after = named("Mark.2").location.copy()
    assert (after - before).length > 2
    assert (named("Path").data.splines[0].bezier_points[1].co - after).length < 1e-4
    assert 0.4 < distance_to_mesh(after, "Extrusion") < 0.52  # The inside of so tight a bend is drawn in.
    assert last_frame("Car") > keys

    bystander = named("Post").as_pointer()
    yield from undo()
    assert named("Post").as_pointer() == bystander  # A drag leaves Blender its quick way to undo.
    assert last_frame("Car") == keys
    assert named("Mark.2").location == before
    assert (named("Path").data.splines[0].bezier_points[1].co - before).length < 1e-4
    np.testing.assert_allclose(vertices("Extrusion"), mesh, atol=1e-5)


def undoing_a_rebuild():
    """Blender records these edits before the rebuild. Selecting first puts the results in no recent step."""
    mesh, keys = vertices("Extrusion"), last_frame("Car")
    yield from select("Car")
    yield from user.fill_in(".speed", "1")
    assert last_frame("Car") > keys
    yield from undo()
    assert last_frame("Car") == keys

    yield from select("Path")
    yield from select("Extrusion")
    yield from user.fill_in(".sides", "5")
    assert len(vertices("Extrusion")) < len(mesh)
    yield from undo()
    np.testing.assert_allclose(vertices("Extrusion"), mesh, atol=1e-5)

    yield from select("Path")
    yield from select("Mark.1")
    yield from select("Mark.2")
    yield from user.press_in_view("I")
    assert named("Extrusion").modifiers
    yield from undo()
    assert not named("Extrusion").modifiers
    np.testing.assert_allclose(vertices("Extrusion"), mesh, atol=1e-5)


def editing_during_playback():
    yield from select("Mark.2")
    yield from user.press_in_view("SPACE")
    assert user.window().screen.is_animation_playing
    named("Mark.2").location.z += 3
    bpy.context.scene.frame_set(5)  # It takes the edit with it, as the next frame of the playback may.
    raised = named("Mark.2").location.copy()
    yield from user.until(lambda: distance_to_mesh(raised, "Extrusion") < 0.6, "the extrusion follows")
    yield from user.press_in_view("ESC")
    assert not user.window().screen.is_animation_playing


def switching_scenes():
    def lowest():  # Read without the depsgraph, so that looking causes no update.
        return min(vertex.co.z for vertex in named("Elsewhere").data.vertices)

    window, first = user.window(), user.window().scene
    with user.within():
        bpy.ops.scene.new(type="LINK_COPY")
    second = window.scene
    yield from user.redraw()
    with user.within():
        st.extrude(named("Path"), name="Elsewhere")
    yield from user.redraw()
    window.scene = first
    yield from user.redraw()
    before, height = lowest(), named("Mark.2").location.z
    named("Mark.2").location.z = before - 10
    yield from user.pause(1)
    assert lowest() < before - 9
    named("Mark.2").location.z = height
    bpy.data.batch_remove([named("Elsewhere"), second])
    yield from user.redraw()


def rigs():
    yield from select()
    yield from user.click("add_character(")
    assert named("Character").mode == "POSE"
    yield from undo()
    assert not bpy.data.armatures

    with user.within():
        scenes.character(active="hand")
    yield from select("Rig")
    yield from user.press_in_view("TAB", ctrl=True)
    assert named("Rig").mode == "POSE"
    yield from user.click("add_ik(")
    yield from adjust_last_operation(soft=0.01)
    assert [item.add_ik.soft > 0 for item in named("Rig").splinetools] == [True]
    yield from user.click("add_pole(")
    assert st.settings_of(named("Rig"))["pole"] == named("hand Pole")

    yield from user.click("select_object(")
    assert bpy.context.view_layer.objects.active == named("hand Target")
    named("hand Target").location = (0.5, -0.3, 1.3)
    yield from select("Rig")
    assert (named("Rig").pose.bones["hand"].head - named("hand Target").location).length < 1e-4

    named("Rig").data.bones.active = named("Rig").data.bones["head"]
    scenes.linked("Bird", location=(3, -3, 1.5))
    yield from select("Rig", "Bird")
    yield from user.click("add_gaze(")
    assert abs(named("Rig").pose.bones["head"].matrix_channel.to_euler().z - np.pi / 4) < 1e-3


def water():
    yield from select("Post")
    yield from user.click("add_ocean(")
    yield from adjust_last_operation(resolution=64)
    assert len(vertices("Ocean")) == 64**2
    assert np.ptp(vertices("Ocean")[:, 2]) > 0.3

    yield from select("Post")
    yield from user.click("add_float(")
    afloat = named("Post").matrix_world.copy()
    assert afloat.translation.z != 0
    bpy.context.scene.frame_end = 5
    yield from user.click("freeze(")
    assert not named("Post").constraints
    np.testing.assert_allclose(named("Post").matrix_world, afloat, atol=1e-4)


def jobs():
    file = pathlib.Path(__file__).with_name("scene.toml")
    yield from user.click("save_job(")
    yield from user.choose_file(file)
    assert 'tool = "extrude"' in file.read_text()


def timetable():
    with user.within():
        line = st.build_path([(0, 0, 0), (1, 0, 0), (4, 0, 0)], kind="LINEAR")
        st.bake_follow(scenes.cube("Tram"), line, timing="WAYPOINTS")
    yield from select("Tram")
    yield from user.click('setting="arrivals", row=1')
    assert list(st.settings_of(named("Tram"))["arrivals"]) == [None, 19, None]


def every_selection_and_mode():
    """An error in a panel or in the overlay is printed, and the test looks for that."""
    bpy.data.batch_remove(list(bpy.data.objects))
    with user.within():
        scenes.everything(st)
    situations = scenes.situations()
    while True:
        with user.within():
            situation = next(situations, None)
        if not situation:
            return
        yield from user.redraw()
        assert (yield from user.redraws_at_rest()) == 0, situation


def disabling_and_updating():
    yield from select("Track")
    (archive,) = pathlib.Path(__file__).parent.glob("*.zip")
    with user.within():
        bpy.ops.preferences.addon_disable(module=st.__name__)
    yield from user.redraw()
    assert not hasattr(bpy.types, "SPLINETOOLS_PT_path")
    with user.within():
        bpy.ops.preferences.addon_enable(module=st.__name__)
    yield from user.redraw()
    with user.within():
        bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default")
    yield from user.open_tab()
    yield from user.click("extrude(")
    assert st.settings_of(bpy.context.view_layer.objects.active, "extrude")["path"] == named("Track")
    hooks = bpy.app.handlers.depsgraph_update_post
    assert sum("splinetools" in each.__module__ for each in hooks) == 1


def demo():
    yield from select()
    yield from user.click("open_demo(")
    assert bpy.context.scene.name == "Spline Tools Demo"
    camera = bpy.context.scene.camera
    edges = [user.on_screen(camera.matrix_world @ corner)[0] for corner in camera.data.view_frame()]
    assert np.ptp(edges) > 0.75 * user.region("WINDOW").width


PARTS = (
    paths,
    importing,
    extrusions,
    following,
    dragging,
    undoing_a_rebuild,
    editing_during_playback,
    switching_scenes,
    rigs,
    water,
    jobs,
    timetable,
    every_selection_and_mode,
    disabling_and_updating,
    demo,
)


def tour():
    bpy.data.batch_remove(list(bpy.data.objects))
    yield from user.open_tab()
    for part in PARTS:
        yield from part()


user.play(tour())
