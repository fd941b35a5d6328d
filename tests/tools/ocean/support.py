import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from splinetools.blender.keys import fcurves_of
from tests.support import add_object, evaluated, vertices

PLAIN = {"waves": 1, "choppiness": 0, "noise_strength": 0}
STILL = {"height": 0, "noise_strength": 0, "foam": 0}


def surface(sea, frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
    return vertices(sea)


def attribute(sea, name, width=1):
    data = evaluated(sea).data.attributes[name].data
    values = np.empty(len(data) * width, np.float32)
    data.foreach_get("value" if width == 1 else "vector", values)
    return values.reshape(-1, width).squeeze()


def triangles(sea):
    found = evaluated(sea).data.loop_triangles
    corners = np.empty(len(found) * 3, np.int32)
    found.foreach_get("vertices", corners)
    return corners.reshape(-1, 3)


def gap_over(sea, body):
    """From the drawn surface up to the body's origin."""
    x, y, z = evaluated(body).matrix_world.translation
    points, faces = vertices(sea), triangles(sea)
    near = faces[np.hypot(*(points[faces[:, 0], :2] - (x, y)).T) < 10]
    return z - BVHTree.FromPolygons(points.tolist(), near.tolist()).ray_cast((x, y, 999), (0, 0, -1))[0].z


def sheet(xs, ys, height=lambda x, y: 0 * x, name="Sheet"):
    x, y = np.meshgrid(np.array(xs, float), np.array(ys, float))
    index = np.arange(x.size).reshape(x.shape)
    faces = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
    mesh = bpy.data.meshes.new(name)
    points = np.stack([x, y, height(x, y)], axis=-1)
    mesh.from_pydata(points.reshape(-1, 3).tolist(), [], faces.reshape(-1, 4).tolist())
    return add_object(name, mesh)


def hull(length=5, beam=1.8, location=(0, 0, 0)):
    """It faces -Y."""
    boat = sheet([-beam / 2, beam / 2], [-length / 2, length / 2], name="Boat")
    boat.location = location
    return boat


def key_straight(body, path, values):
    for frame, value in values.items():
        setattr(body, path, value)
        body.keyframe_insert(path, frame=frame)
    for curve in fcurves_of(body):
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def wavelength_along(x, z):
    """From the places at which it crosses zero."""
    at = np.flatnonzero(z[:-1] * z[1:] < 0)
    crossings = x[at] - z[at] * (x[at + 1] - x[at]) / (z[at + 1] - z[at])
    return 2 * abs(np.diff(crossings).mean())
