"""The manual's first steps for the ground, a vehicle and the ocean. This runs inside the Blender program."""

import math
import pathlib
import sys

import bpy
import numpy as np
from bl_ext.user_default import splinetools as st

sys.path.append(str(pathlib.Path(__file__).parent))

import user


def named(name):
    """Looked up each time, since undo replaces objects."""
    return bpy.data.objects[name]


def select(*names):
    yield from user.select(*map(named, names))


def add(operator, name, **settings):
    with user.within():
        operator(**settings)
        bpy.context.object.name = name
    return name


def shown(name):
    return named(name).evaluated_get(bpy.context.evaluated_depsgraph_get())


def heights(name):
    return np.array([vertex.co.z for vertex in shown(name).data.vertices])


def stored(name):
    return getattr(named(name).splinetools[0], named(name).splinetools[0].tool)


def ground():
    add(bpy.ops.mesh.primitive_grid_add, "Land", size=200, x_subdivisions=40, y_subdivisions=40)
    for vertex in named("Land").data.vertices:
        vertex.co.z = 14 * math.sin(vertex.co.x / 12)
    places = [(-90, -20, 0), (0, 10, 0), (90, -10, 0)]
    marks = [add(bpy.ops.object.empty_add, f"Mark {n}", location=at) for n, at in enumerate(places)]
    yield from select("Land", *marks)
    yield from user.click("build_path(")
    assert st.settings_of(named("Path"))["ground"] == named("Land")
    stored("Path").max_grade = 0.08
    yield from user.click("extrude(")
    bpy.context.view_layer.objects.active.name = "Road"
    stored("Road").profile, stored("Road").width = "ROAD", 7

    uncarved = len(heights("Land"))
    yield from select("Road", "Land")
    yield from user.click("carve(")
    assert len(heights("Land")) > uncarved
    yield from user.press_in_view("Z", ctrl=True)
    assert len(heights("Land")) == uncarved
    yield from user.click("carve(")

    yield from select("Land")
    for setting, value in (("bridge_height", "5"), ("tunnel_depth", "7")):
        yield from user.click(f'setting="{setting}"')
        yield from user.fill_in(f"carve.{setting}", value)
    yield from user.click("add_pillars(")
    yield from select("Land")
    yield from user.click("line_tunnels(")
    assert len(heights("Tunnels"))
    assert st.settings_of(named("Pillars"))["only"] == "BRIDGES"

    add(bpy.ops.mesh.primitive_cone_add, "Lamp", radius1=0.3, depth=5, location=(0, 60, 30))
    yield from select("Road", "Lamp", "Land")
    yield from user.click("place(")
    assert st.settings_of(named("Lamp Copies"))["ground"] == named("Land")


def vehicle():
    parts = [add(bpy.ops.mesh.primitive_cube_add, "Car", size=1, location=(0, 0, 0.8), scale=(1.5, 4, 0.8))]
    for number, (x, y) in enumerate([(-0.8, -1.3), (0.8, -1.3), (-0.8, 1.3), (0.8, 1.3)]):
        wheel = {"radius": 0.35, "depth": 0.2, "location": (x, y, 0.35), "rotation": (0, math.pi / 2, 0)}
        parts.append(add(bpy.ops.mesh.primitive_cylinder_add, f"Part {number}", **wheel))
    yield from select("Path", "Land", *parts)
    yield from user.click("bake_follow(")
    assert len(st.settings_of(named("Car"))["wheels"]) == 4
    stored("Car").suspension, stored("Car").lane, stored("Car").timing = 1, "RIGHT", "DRIVE"
    yield from user.redraw()
    assert not named("Car").splinetools[0].problem
    path = st.read_path(named("Path"))
    for frame in range(1, 290, 10):  # Until its front wheels near the end.
        bpy.context.scene.frame_set(frame)
        hub = np.array(shown("Part 0").matrix_world.translation)
        assert abs(hub[2] - path.nearest(hub).position[0, 2] - 0.35) < 0.05, frame


def ocean():
    bpy.data.batch_remove(list(bpy.data.objects))
    yield from select()
    yield from user.click("add_ocean(")
    add(bpy.ops.mesh.primitive_cube_add, "Boat", size=1, scale=(1.5, 4, 1))
    for frame, y in ((1, 15), (120, -15)):
        named("Boat").location.y = y
        named("Boat").keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(70)
    yield from select("Boat")
    yield from user.click("add_float(")
    assert shown("Boat").matrix_world.translation.z != 0
    calm = heights("Ocean")
    yield from user.click("add_wake(")
    assert np.abs(heights("Ocean") - calm).max() > 0.05
    yield from user.press_in_view("Z", ctrl=True)
    np.testing.assert_allclose(heights("Ocean"), calm, atol=1e-5)


def script():
    bpy.data.batch_remove(list(bpy.data.objects))
    yield from user.open_tab()
    for job in (ground, vehicle, ocean):
        yield from job()


user.play(script())
