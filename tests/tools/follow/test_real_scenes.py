"""Followers in the scenes that people have: late frame ranges, laps, and wheels with any origin."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.keys import fcurves_of
from tests.engine.scenes import P
from tests.faults.stage import add_mesh
from tests.support import add_object, matrices, positions, select, snapshot, update


@pytest.mark.parametrize(
    "bake",
    [
        st.bake_follow,
        lambda body, path: st.bake(body, st.follow(path)),
        lambda body, path: st.bake_follow(body, path, timing="WAYPOINTS"),
        lambda body, path: (select(path, body), bpy.ops.splinetools.bake_follow()),
    ],
)
def test_a_new_bake_starts_on_the_scenes_first_frame_and_stays_there(bake):
    scene, path, body = bpy.context.scene, st.build_path(P), add_object()
    scene.frame_end, scene.frame_start = 1200, 1001
    bake(body, path)
    scene.frame_start, path.location.z = 900, 1
    update()
    assert {fcurve.range()[:] for fcurve in fcurves_of(body)} == {(1001, 1073)}


def there_twice(body, path):
    def poses():
        yield from st.wait(0.5)
        yield from st.follow(path, duration=3)
        yield from st.follow(path, duration=6, laps=2)

    body.location = P[0]
    st.bake(body, poses())


@pytest.mark.parametrize(
    "bake",
    [
        lambda body, path: st.bake_follow(body, path, laps=2, duration=6),
        lambda body, path: st.bake_follow(body, path, laps=2.5, duration=7.3, tolerance=0.01),
        lambda body, path: st.bake_follow(add_object(), path, group=[body], delay=0.3, repeat=True),
        there_twice,
    ],
)
def test_it_is_on_an_open_path_between_the_frames_of_a_jump_to_its_start(bake):
    path, body = st.build_path(P), add_object()
    bake(body, path)
    places = positions(body, np.arange(1, 170, 0.25))
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).max() > 70
    assert np.linalg.norm(st.read_path(path).nearest(places).position - places, axis=1).max() < 0.1


@pytest.mark.parametrize("under_an_empty", [False, True])
def test_a_wheel_whose_origin_is_the_cars_turns_about_its_hub(under_an_empty):
    hub, turns = np.array((0.8, -1.4, 0.3)), np.arange(16) * np.pi / 8
    rim = [hub + (side, 0.3 * np.cos(turn), 0.3 * np.sin(turn)) for side in (-0.1, 0.1) for turn in turns]
    car, wheel = add_object("Car"), add_mesh("Tyre", rim, [])
    if under_an_empty:
        tyre, wheel = wheel, add_object("Wheel")
        tyre.parent = wheel
    wheel.parent, path = car, st.build_path([(0, 0, 0), (30, 0, 0)])
    before = snapshot()
    st.bake_follow(car, path, duration=2, wheels=[wheel])
    frames = np.arange(1, 49, 0.37)
    in_car = np.linalg.inv(matrices(car, frames)) @ matrices(wheel, frames)
    assert_allclose(in_car[:, :3] @ (*hub, 1), np.tile(hub, (len(frames), 1)), atol=2e-3)
    assert_allclose(in_car[:, 1, 1], np.cos((frames - 1) * 30 / 48 / 0.3), atol=2e-3)
    st.remove(car)
    assert snapshot() == before
