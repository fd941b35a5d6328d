"""Models to drive, and what Blender makes of their keys."""

import bpy
import numpy as np
from mathutils import Matrix

from tests.support import add_object, evaluated, update
from tests.tools.extrude.helpers import box

RADIUS = 0.35


def wheel(hub, parent=None, kind="X", name="Part"):
    """Its kind says how it was modelled: round X, round Z and turned, or about the model's origin."""
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    points = np.array([(x, RADIUS * np.cos(a), RADIUS * np.sin(a)) for x in (-0.1, 0.1) for a in turns])
    faces = [(i, (i + 1) % 32, 32 + (i + 1) % 32, 32 + i) for i in range(32)]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(
        (points[:, ::-1] if kind == "Z" else points + np.multiply(hub, kind == "OFF")).tolist(), [], faces
    )
    made = add_object(name, mesh, (0, 0, 0) if kind == "OFF" else hub)
    made.rotation_euler.y = np.pi / 2 * (kind == "Z")
    if kind == "MIRRORED":
        made.scale.x, made.rotation_mode = -1, "QUATERNION"
    if parent:
        update()
        made.parent, made.matrix_parent_inverse = parent, parent.matrix_world.inverted()
    return made


def car(kind="X", loose=False, axles=(-1.3, 1.3), sides=(-0.8, 0.8), name="Car"):
    """It faces -Y, and its origin is in the middle of its body."""
    body = box((1.5 if len(sides) > 1 else 0.3, 4, 0.8), name)
    body.location.z = 0.8
    return body, [wheel((x, y, RADIUS), None if loose else body, kind) for y in axles for x in sides]


def trailer(hitch=2.2, length=3.0, loose=False):
    body = box((1.4, length, 0.5), "Trailer")
    body.data.transform(Matrix.Translation((0, length / 2 + 0.5, 0.4)))
    body.location = (0, hitch, 0.5)
    return body, [wheel((x, hitch + length, RADIUS), None if loose else body) for x in (-0.8, 0.8)]


def played(things, frames):
    """Their matrices, as (things, frames, 4, 4)."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=float(frame % 1))
        found.append([np.array(evaluated(each).matrix_world) for each in things])
    return np.swapaxes(found, 0, 1)


def rims(wheel, matrices):
    """Its vertices on each frame."""
    own = np.array([each.co for each in wheel.data.vertices])
    return own @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]


def slips(wheel, matrices):
    """Degrees between its way and its own plane, and the speed of its tread over that of its hub."""
    points = rims(wheel, matrices)
    hubs = points.mean(axis=1)
    axles = np.linalg.svd(points - hubs[:, None], full_matrices=False)[2][:, 2]
    steps = hubs[2:] - hubs[:-2]
    lengths = np.linalg.norm(steps, axis=1)
    lowest = points[1:-1, :, 2].argmin(axis=1)[:, None, None]
    tread = np.take_along_axis(points[2:] - points[:-2], lowest, 1)[:, 0]
    return np.degrees(np.arcsin(np.abs((steps * axles[1:-1]).sum(axis=1)) / lengths)), np.linalg.norm(
        tread, axis=1
    ) / lengths
