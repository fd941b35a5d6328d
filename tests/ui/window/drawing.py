"""Draws and shapes a path with the mouse, and undoes every step. This runs inside the Blender program."""

import math
import pathlib
import shutil
import sys
import time

import bpy
import numpy as np
from bl_ext.user_default import splinetools as st
from bl_ext.user_default.splinetools.ui.gizmos.grips import Grips
from mathutils import Euler, Vector

FOLDER = pathlib.Path(__file__).parent
sys.path.append(str(FOLDER))

import scenes  # noqa: E402
import user  # noqa: E402

ROUTE = [(-42 + 6 * step, 16 * math.sin(step / 1.7)) for step in range(15)]
history = []


def named(name):
    return bpy.data.objects[name]


def on_hills(x, y):
    return named("Hills").ray_cast((x, y, 99), (0, 0, -1))[1]


def waypoints(name="Path"):
    return np.array([each.matrix_world.translation for each in st.waypoints_of(named(name))])


def state():
    """Each object's place, and each shape's size."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    shown = {each.name: each.evaluated_get(depsgraph) for each in bpy.context.scene.objects}
    sums = {
        name: round(sum(vertex.co.length for vertex in each.data.vertices), 1)
        for name, each in shown.items()
        if each.type == "MESH"
    }
    lengths = {
        name: round(st.read_path(each.original).length, 3)
        for name, each in shown.items()
        if each.type == "CURVE"
    }
    return {name: np.round(each.location, 3).tolist() for name, each in shown.items()}, sums, lengths


def step(action):
    """One undo step."""
    history.append(state())
    yield from action
    yield from user.pause(0.4)


def undo_all():
    while history:
        yield from user.press_in_view("Z", ctrl=True)
        yield from user.pause(0.4)
        assert state() == history.pop(), len(history)


def shoot(name):
    yield from user.settle(6)
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / f"{name}.xwd")


def click(point, **modifiers):
    yield from user.press("LEFTMOUSE", *user.on_screen(point), **modifiers)


def begin():
    bpy.data.batch_remove(list(bpy.data.objects))
    with user.within():
        bpy.ops.mesh.primitive_grid_add(size=110, x_subdivisions=40, y_subdivisions=40)
        bpy.context.object.name = "Hills"
        for each in named("Hills").data.vertices:
            each.co.z = 3 * math.sin(each.co.x / 9) * math.cos(each.co.y / 13)
        bpy.ops.screen.screen_full_area()
    yield from user.redraw()
    view = user.view().spaces.active.region_3d
    view.view_rotation, view.view_distance = Euler((0.7, 0, 0)).to_quaternion(), 125
    view.view_location = (14, 0, 0)
    yield from user.open_tab()
    yield from user.select()


def fifteen_points_in_seventeen_inputs():
    yield from user.click("draw_path(")
    wanted = np.array([on_hills(*each) for each in ROUTE])
    for count, point in enumerate(wanted, start=1):
        yield from step(click(point))
        assert count == 1 or np.abs(waypoints() - wanted[:count]).max() < 0.3
        if count == 9:
            yield from user.move(*user.on_screen(wanted[11]))
            yield from shoot("drawing")
    yield from user.press_in_view("ESC")
    assert bpy.context.view_layer.objects.active == named("Path")
    assert st.settings_of(named("Path"))["ground"] == named("Hills")
    assert [each.name for each in st.waypoints_of(named("Path"))] == [f"Path {n + 1}" for n in range(15)]


def editing():
    yield from user.click("draw_path(")
    path = st.read_path(named("Path"))
    point = path.positions(0.7 * path.waypoints[3] + 0.3 * path.waypoints[4] + 0.8)[0]
    yield from step(click(point, ctrl=True))
    assert len(waypoints()) == 16
    assert np.abs(waypoints()[4] - point).max() < 0.3

    target, before = on_hills(-20, 30), state()
    yield from user.drag([user.on_screen(point), user.on_screen(target)], cancel=True)
    yield from user.pause(0.4)
    assert state() == before
    yield from step(user.drag([user.on_screen(point), user.on_screen(target)]))
    assert np.abs(waypoints()[4] - target).max() < 0.4
    yield from step(click(target, ctrl=True))
    assert len(waypoints()) == 15

    yield from step(click(waypoints()[0]))
    yield from step(click(first := on_hills(-45, -25)))
    assert np.abs(waypoints()[0] - first).max() < 0.3
    assert st.waypoints_of(named("Path"))[0].name == "Path 1"
    yield from step(click(waypoints()[-1]))
    assert st.settings_of(named("Path"))["closed"]


def freehand():
    line = [on_hills(x, 38 + 6 * math.sin(x / 9)) for x in range(-30, 31, 2)]
    yield from step(user.drag([user.on_screen(each) for each in line], steps=1))
    assert 3 < len(waypoints("Path.001")) < 10
    nearest = st.read_path(named("Path.001")).nearest(line).position
    assert np.linalg.norm(nearest - line, axis=1).max() < 1.2
    yield from undo_all()

    before = state()
    yield from click(line[0])
    yield from user.press_in_view("ESC")
    assert state() == before
    assert not [each for each in bpy.context.scene.keys() if "start" in each]  # noqa: SIM118


def grips():
    with user.within():
        return Grips.of(bpy.context)


def drag_grip(part, target, **options):
    yield from user.drag([user.on_screen(grips().places[part]), user.on_screen(target)], **options)


def gizmos():
    with user.within():
        path = st.build_path([(-40, -20, 9), (-5, 10, 9), (40, -10, 9)], ground=named("Hills"), max_grade=0.1)
        st.carve(named("Hills"), st.extrude(path, "ROAD", width=7))
        st.bake_follow(scenes.cube("Car"), path)
    yield from user.select(named("Path 2"))
    yield from shoot("gizmos")
    frame, before = grips().frame, state()
    centre, right = frame.position[0], frame.right[0]
    for part in ("RIGHT_WIDTH", "RIGHT_HANDLE", "ROLL"):
        yield from drag_grip(part, centre + 8 * right, cancel=True)
        yield from user.pause(0.4)
        assert state() == before, part

    for part, side, name in (("RIGHT_WIDTH", 1, "widths_right"), ("LEFT_WIDTH", -1, "widths_left")):
        yield from step(drag_grip(part, centre + 7 * side * right))
        assert abs(st.settings_of(named("Path"))[name][1] - 7) < 0.3
        edge = Vector(centre + 6.5 * side * right)
        assert (named("Road").closest_point_on_mesh(edge)[1] - edge).length < 0.1
    yield from step(drag_grip("ROLL", grips().on_dial(np.array([0.3]))[0]))
    assert abs(st.settings_of(named("Path"))["rolls"][1] - 0.3) < 0.04
    for part, shift in (("RIGHT_HANDLE", (3, 6, 0)), ("LEFT_HANDLE", (-5, 2, 0))):
        target = grips().places[part] + shift
        yield from step(drag_grip(part, target))
        assert np.abs(grips().places[part] - target)[:2].max() < 0.4
        assert not st.read_path(named("Path")).corners.size
    yield from shoot("shaped")
    yield from undo_all()


def a_drag_does_not_wait_for_the_carving():
    builds, carving = [], st.tools.carve.CARVE
    build, carving.build = carving.build, lambda recipe: (builds.append(time.monotonic()), build(recipe))
    yield from user.click("draw_path(")
    start = waypoints()[1]
    yield from user.drag([user.on_screen(start), user.on_screen(on_hills(-5, 30))], steps=12)
    yield from user.until(lambda: builds, "the terrain is carved again")
    assert len(builds) == 1
    assert waypoints()[1, 1] > 25


def a_drag_keeps_locks_and_sets_keys():
    waypoint, scene = st.waypoints_of(named("Path"))[1], bpy.context.scene
    waypoint.keyframe_insert("location")
    waypoint.lock_location[0] = scene.tool_settings.use_keyframe_insert_auto = True
    yield from user.pause(1)
    start = waypoints()[1]
    yield from user.drag([user.on_screen(start), user.on_screen(on_hills(10, 5))])
    yield from user.pause(0.4)
    scene.frame_set(scene.frame_current + 1)
    assert abs(waypoints()[1, 0] - start[0]) < 1e-4
    assert abs(waypoints()[1, 1] - 5) < 3


def everything():
    for part in (
        begin,
        fifteen_points_in_seventeen_inputs,
        editing,
        freehand,
        gizmos,
        a_drag_does_not_wait_for_the_carving,
        a_drag_keeps_locks_and_sets_keys,
    ):
        print(part.__name__, flush=True)
        yield from part()


user.play(everything())
