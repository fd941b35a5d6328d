"""A vehicle on animated waypoints drives on the path as it is on each frame."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.tools.follow import journey
from tests.support import add_empties, add_object, select, shared_file
from tests.tools.carve.land import heights, terrain
from tests.tools.extrude.helpers import problem
from tests.tools.follow.vehicles import RADIUS, car, played, rims, trailer
from tests.tools.rig.rigs import key

BENDS = [(-80, -30, 9), (-30, 20, 9), (20, -20, 9), (80, 30, 9)]
FRAMES = range(6, 70, 3)


def swaying(**settings):
    path = st.build_path(BENDS, **settings)
    key(
        st.waypoints_of(path)[1],
        "location",
        {1: BENDS[1], 30: (-30, 30, 19), 40: (-30, 30, 19), 60: BENDS[1]},
    )
    return path


def over_the_path(path, things):
    """How far each is to the right of the path and above it, as (frames, things)."""
    found = []
    for frame in FRAMES:
        places, now = played(things, [frame])[:, 0, :3, 3], st.read_path(path)
        frames = now.frames(now.nearest(places).distance)
        found.append([((places - frames.position) * each).sum(axis=1) for each in (frames.right, frames.up)])
    return np.swapaxes(found, 0, 1)


@pytest.mark.parametrize("with_road", [False, True])
def test_the_truck_in_loose_parts_is_one_click(with_road):
    bpy.ops.import_scene.gltf(filepath=str(shared_file("vehicles/truck.glb")))
    parts, path, body = list(bpy.data.objects), swaying(), bpy.data.objects["body"]
    select(path, *parts, *([st.extrude(path, "ROAD", width=8)] if with_road else []))
    bpy.ops.splinetools.bake_follow(duration=3)
    assert over_the_path(path, st.settings_of(body)["wheels"])[1] == pytest.approx(0.3, abs=0.005)
    assert not problem(body)


def test_it_tows_and_keeps_its_lane_on_a_raised_road_that_banks():
    path, (body, wheels), (towed, own) = swaying(rolls=[0, 0.2, -0.2, 0]), car(), trailer(loose=True)
    road, sledge = st.extrude(path, "ROAD", width=8, offset=(0, 0.3)), add_object()
    st.bake_follow(
        body, path, duration=3, wheels=wheels + own, trailers=[towed], lane="RIGHT", ground=road, suspension=1
    )
    st.bake_follow(sledge, path, duration=3, ground=road, rotation="KEEP")
    st.waypoints_of(path)[2].location.z = 4
    bpy.context.view_layer.update()
    right, up = over_the_path(path, [*wheels, *own, sledge])
    assert up[:, :6] == pytest.approx(RADIUS + 0.3, abs=0.01)
    assert up[:, 6] == pytest.approx(0.3, abs=0.01)
    assert right[:, :4].mean(axis=1) == pytest.approx(2, abs=0.15)
    cars, trailers = played([body, towed], FRAMES)
    assert cars @ (0, 2.2, -0.3, 1) == pytest.approx(trailers[..., 3], abs=2e-3)


@pytest.mark.parametrize("with_fence", [False, True])
def test_on_a_terrain_its_tyres_touch_that(with_fence):
    ground = land = terrain()
    path, (body, wheels) = swaying(), car()
    if with_fence:
        ground = bpy.data.collections.new("Ground")
        for each in (land, st.extrude(path, "SQUARE", width=0.1, offset=(6, 0.6))):
            ground.objects.link(each)
    st.bake_follow(body, path, duration=3, wheels=wheels, ground=ground)
    for each, matrices in zip(wheels, played(wheels, FRAMES), strict=True):
        points = rims(each, matrices)
        gaps = points[..., 2] - heights(land, points.reshape(-1, 3)).reshape(points.shape[:2])
        assert gaps.min(axis=1) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("sides", [(-0.8, 0.8), (0,)], ids=["car", "bike"])
def test_on_a_deck_that_sails_and_turns_it_drives_as_on_one_that_stands_still(sides):
    def drive(sails):
        deck, marks, (body, wheels) = add_object(), add_empties(BENDS), car(sides=sides)
        for each in marks:
            each.parent = deck
        if sails:
            key(deck, "location", {1: (0, 0, 0), 73: (90, 40, 5)})
            key(deck, "rotation_euler", {1: (0, 0, 0), 73: (0, 0, 2)})
        st.bake_follow(body, st.build_path(marks), speed=9, wheels=wheels, tolerance=0)
        decks, *parts = played([deck, body, *wheels], FRAMES)
        return np.linalg.inv(decks) @ parts

    sailing, still = drive(True), drive(False)
    assert sailing[..., 3] == pytest.approx(still[..., 3], abs=1e-3)
    assert sailing == pytest.approx(still, abs=0.01)  # After twelve turns of each wheel.


@pytest.mark.parametrize(
    "shape",
    [
        {"kind": "LINEAR", "closed": True},
        {"up": "MIN_TWIST", "rolls": [0, 0.4, 0, 0]},
        {"widths": [6, 9, 7, 12], "closed": True},
    ],
)
def test_all_frames_at_once_give_what_frame_by_frame_does(shape, monkeypatch):
    path = swaying(**shape)
    st.extrude(path, "ROAD")

    def drive():
        (body, wheels), (towed, own) = car(), trailer()
        st.bake_follow(
            body, path, duration=3, laps=2, wheels=wheels + own, trailers=[towed], lane="LEFT", tolerance=0
        )
        return played([body, towed, *wheels, *own], FRAMES)

    at_once = drive()
    monkeypatch.setattr(journey, "batches", lambda splines: ([each] for each in splines))
    assert at_once == pytest.approx(drive(), abs=1e-3)
