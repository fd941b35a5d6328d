import bpy
import numpy as np
from mathutils import Vector

import splinetools as st
from tests.support import add_object, evaluated, matrices
from tests.tools.follow.tracks import every_frame, turn_steps

# Where each of six marks stands, and what it looks at. They are very unevenly spaced.
VIEWS = [
    ((0, -12, 2), (0, 0, 1)),
    ((7, -8, 3), (1, 1, 0)),
    ((7.4, -7.6, 3), (8, 6, 4)),
    ((9, 2, 6), (0, 0, 0)),
    ((2, 10, 1), (-3, 0, 2)),
    ((-8, 6, 2), (0, 0, 1)),
]
ARRIVALS = [1, 41, 85, 150, 190, 240]


def camera(name="Camera", location=(0, 0, 0), looking_at=None, lens=50):
    made = add_object(name, bpy.data.cameras.new(name), location)
    made.data.lens = lens
    if looking_at is not None:
        made.rotation_euler = (Vector(looking_at) - made.location).to_track_quat("-Z", "Y").to_euler()
    return made


def marks_of(views=VIEWS):
    return [camera(f"Mark {row + 1}", *view) for row, view in enumerate(views)]


def shot(marks=None, **settings):
    path = st.build_path(marks or marks_of(), tangents="CENTRIPETAL", name="Shot")
    usual = {
        "timing": "WAYPOINTS",
        "rotation": "WAYPOINTS",
        "arrivals": ARRIVALS,
        "holds": [0, 0, 20, 0, 0, 0],
    }
    return st.bake_follow(camera(), path, **usual | settings)


def played(body):
    return matrices(body, every_frame(body))


def roughness(poses):
    """The largest change of the pan's speed in a frame, as a share of its peak."""
    speeds = turn_steps(poses)
    return np.abs(np.diff(speeds)).max() / speeds.max()


def optics(body, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        data = evaluated(body).data
        found.append((data.lens, data.dof.focus_distance))
    return np.array(found)
