"""A follower on animated waypoints is posed on all frames at once, as each frame's own path says."""

import bpy
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.tools.follow import journey
from tests.support import add_empties, add_object, matrices, positions

POINTS = [(0, 0, 0), (20, 15, 0), (40, 0, 3), (35, -15, 0), (10, -20, 1)]
LOOP = [(0, 0, 0), (20, 0, 0), (30, 1, 10), (20, 2, 20), (10, 3, 10), (20, 4, 0), (45, 4, 0)]
TWINS = [*POINTS[:3], *POINTS[2:]]
FRAMES = range(1, 50)


def swaying(peak=(28, 22, 6), points=POINTS, tipped=(0.4, -0.3, 1), **settings):
    marks = add_empties(points)
    for frame, place in ((1, points[1]), (20, peak), (30, peak), (45, (15, 12, -2))):
        marks[1].location, marks[1].rotation_euler = place, tipped if place == peak else (0, 0, 0)
        marks[1].keyframe_insert("location", frame=frame)
        marks[1].keyframe_insert("rotation_euler", frame=frame)
    return st.build_path(marks, **settings)


def test_it_is_at_its_share_of_each_frames_path():
    path, body = swaying(rolls=[0, 0.5, -0.2, 0, 0.3]), add_object()
    st.bake_follow(body, path, duration=2)
    for frame, matrix in zip(FRAMES, matrices(body, FRAMES), strict=True):
        bpy.context.scene.frame_set(frame)
        now = st.read_path(path)
        expected = now.frames(now.length * (frame - 1) / 48)
        assert_allclose(
            matrix[:3, 1:].T, [-expected.forward[0], expected.up[0], expected.position[0]], atol=1e-4
        )


@pytest.mark.filterwarnings("ignore::splinetools.SplineToolsWarning")
@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ({"rolls": [0, 0.5, 2, 4, 6]}, {"bank": 1, "laps": 2.5}),
        ({"kind": "LINEAR", "rolls": [0, 1, 0, 0, 0]}, {"ping_pong": True}),
        ({"kind": "BEZIER"}, {"wheelbase": 4, "start": 0.9, "end": 0.1}),
        ({"peak": (20, 3, 60)}, {"timing": "SEGMENTS", "laps": 2}),
        ({}, {"timing": "WAYPOINTS", "arrivals": [1, 10, None, 35, 44], "holds": [0, 4, 0, 0, 0]}),
        ({"up": "MIN_TWIST", "peak": (20, 3, 30), "rolls": [0, 0, 1, 0, 0]}, {"offset_side": 1}),
        ({"up": "WAYPOINTS"}, {"offset_up": 1, "laps": 2}),
        ({"up": "WAYPOINTS", "kind": "LINEAR", "points": TWINS}, {}),
        ({"up": "WAYPOINTS", "kind": "LINEAR", "peak": (40, 0, -20), "tipped": (0, 0, 0)}, {}),
        ({"points": LOOP, "peak": (22, -3, -2)}, {}),
        ({"points": LOOP, "peak": (22, -3, -2), "up": "UPRIGHT"}, {"wheelbase": 2}),
        ({"kind": "LINEAR"}, {"turn_distance": 12, "laps": 2}),
        ({"kind": "LINEAR", "corner_radius": 3}, {"ping_pong": True, "turn_distance": 9}),
        ({"peak": POINTS[2], "rolls": [0, 1, 2, 0, 0]}, {"rotation": "WAYPOINTS"}),
        ({"points": TWINS}, {"rotation": "WAYPOINTS", "laps": 2}),
        ({"tangents": "CENTRIPETAL"}, {"timing": "DRIVE", "top_speed": 90, "grip": 400, "acceleration": 90}),
    ],
)
def test_all_frames_at_once_give_what_frame_by_frame_does(shape, settings, closed, monkeypatch):
    path = swaying(closed=closed, **shape)
    settings = settings if settings.get("timing") in ("DRIVE", "WAYPOINTS") else {"duration": 2, **settings}

    def ride():
        first, second = add_object(), add_object()
        st.bake_follow(first, path, group=[second], spacing=3, **settings)
        return matrices(first, FRAMES), matrices(second, FRAMES)

    at_once = ride()
    monkeypatch.setattr(journey, "batches", lambda splines: ([each] for each in splines))
    assert_allclose(at_once, ride(), atol=1e-4)


def test_a_waypoint_that_is_driven_by_the_scenes_frame_moves_the_path():
    marks = add_empties([(0, 0, 0), (10, 0, 0)])
    driver = marks[1].driver_add("location", 1).driver
    driver.type, (target,) = "SUM", driver.variables.new().targets
    target.id_type, target.id, target.data_path = "SCENE", bpy.context.scene, "frame_current"
    car = st.bake_follow(add_object(), st.build_path(marks), duration=1)
    assert positions(car, [25])[0] == pytest.approx((10, 25, 0), abs=1e-4)
    assert (target.id, car.splinetools[0].problem) == (bpy.context.scene, "")
