import numpy as np

import splinetools as st
from splinetools.blender.keys import Keys, find_fcurve
from tests.support import add_empties

WINDING = [(0, 0, 0), (4, 3, 1), (9, -2, 2), (11, 0, 2), (20, 4, 0)]


def line(*xs, **settings):
    return st.build_path(add_empties([(x, 0, 0) for x in xs]), "LINEAR", **settings)


def circle(radius):
    turns = np.arange(64) * np.pi / 32
    return st.build_path(np.column_stack([np.cos(turns), np.sin(turns), 0 * turns]) * radius, closed=True)


def coaster():
    """A run-in, a loop that is offset sideways, a climbing turn and a corkscrew."""
    loop = [(20 + 6 * np.sin(a), a / 3, 6 - 6 * np.cos(a)) for a in np.arange(12) * np.pi / 6]
    points = [
        (8, 0, 0),
        (12, 0, 0),
        (16, 0, 0),
        *loop,
        (20, 2.1, 0),
        (24, 2.2, 0),
        (28, 4, 1),
        (30, 8, 2),
        (30, 12, 3),
        (30, 16, 3),
        (30, 20, 3),
    ]
    return st.build_path(points, tangents="CENTRIPETAL", rolls=[0] * (len(points) - 3) + [2, 4.2, 2 * np.pi])


def keyed_frames(body):
    return Keys.of(find_fcurve(body, "location")).frames.tolist()


def every_frame(body):
    frames = keyed_frames(body)
    return range(int(frames[0]), int(frames[-1]) + 1)


def steps(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (np.asarray(a) * b).sum(axis=-1)))


def turn_steps(matrices):
    """Degrees from each rotation to the next."""
    chords = np.linalg.norm(np.diff(matrices[:, :3, :3], axis=0), axis=(1, 2))
    return np.degrees(2 * np.arcsin(np.minimum(chords / np.sqrt(8), 1)))
