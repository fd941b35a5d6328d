import bpy
import numpy as np

from tests.support import add_object, evaluated

POINTS = np.array([(0, 0, 0), (4, 3, 1), (8, -2, 2), (12, 4, 0), (16, 0, -1)], float)


def drawn(path, field="co"):
    """The points or handles of the curve that Blender evaluated, in the world."""
    result = evaluated(path)
    points = result.data.splines[0].bezier_points
    return np.array([result.matrix_world @ getattr(point, field) for point in points])


def places(objects):
    return np.array([evaluated(each).matrix_world.translation for each in objects])


def add_curve(kind, points, name="Drawn", **options):
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    add_spline(curve, kind, points, **options)
    return add_object(name, curve)


def add_spline(curve, kind, points, **options):
    spline = curve.splines.new(kind)
    if kind == "BEZIER":
        spline.bezier_points.add(len(points) - 1)
        for point, place in zip(spline.bezier_points, points, strict=True):
            point.co = place
            point.handle_left_type = point.handle_right_type = "AUTO"
    else:
        spline.points.add(len(points) - 1)
        for point, place in zip(spline.points, points, strict=True):
            point.co = (*place, 1)[:4]
    for name, value in options.items():
        setattr(spline, name, value)
    return spline
