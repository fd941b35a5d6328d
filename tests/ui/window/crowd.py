"""A waypoint is dragged under many followers. This runs inside the Blender program."""

import math
import pathlib
import sys

import bpy
from bl_ext.user_default import splinetools as st
from bl_ext.user_default.splinetools.blender.keys import find_fcurve

sys.path.insert(0, str(pathlib.Path(__file__).parent))
import scenes
import user


def last_key(car):
    return [find_fcurve(car, "location", axis).keyframe_points[-1].co.y for axis in range(3)]


def drag():
    yield from user.settle()
    with user.within():
        path = st.add_path()
        road = st.extrude(path, "ROAD")
        cars = [st.bake_follow(scenes.linked("Car"), path) for _ in range(40)]
    end = st.waypoints_of(path)[-1]
    yield from user.select(end)
    before, road_before = last_key(cars[0]), road.dimensions.copy()
    x, y = user.on_screen(end.matrix_world.translation)
    yield from user.press("G", x, y)
    for step in range(1, 6):
        yield from user.move(x + 20 * step, y)
    yield from user.pause(1)
    assert (road.dimensions - road_before).length > 0.5, "The road follows the drag"
    assert all(last_key(car) == before for car in cars), "The cars wait for its end"
    yield from user.press("LEFTMOUSE", x + 100, y)
    yield from user.until(lambda: last_key(cars[-1]) != before, "the cars follow")
    assert all(math.dist(last_key(car), end.matrix_world.translation) < 1e-4 for car in cars)

    names = [car.name for car in cars]
    yield from user.press_in_view("Z", ctrl=True)
    yield from user.pause(1)
    assert all(math.dist(last_key(bpy.data.objects[name]), before) < 1e-4 for name in names), "Undo"


user.play(drag())
