"""One tool's result as another's input."""

import math

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import add_empties, add_object, matrices, positions, snapshot, update, vertices
from tests.tools.extrude.helpers import box, instances, key
from tests.tools.ocean.test_floating import misses

COURSE = [(-9, -4, 0), (-2, 3, 0), (4, -3, 0), (9, 5, 0)]
FRAMES = [1, 40, 13, 73]


@pytest.mark.parametrize("float_first", [False, True])
@pytest.mark.parametrize("removed_first", ["add_float", "bake_follow"])
def test_a_boat_floats_and_follows_in_any_order(float_first, removed_first, capfd):
    sea, empties = st.add_ocean(size=30, resolution=64), add_empties(COURSE)
    path, boat, dry = st.build_path(empties), box((0.05, 0.05, 0.05)), add_object("Dry")
    boat.location = (1, 2, 3)
    st.bake_follow(dry, path)
    before = snapshot()
    steps = [lambda: st.add_float(boat, sea), lambda: st.bake_follow(boat, path)]
    for step in steps if float_first else steps[::-1]:
        step()

    def keeps_course():
        return np.allclose(positions(boat, FRAMES)[:, :2], positions(dry, FRAMES)[:, :2], atol=1e-4)

    def moved_waypoint():
        empties[1].location.y = 8
        update()

    def baked_again():
        for each in (dry, boat):
            st.bake_follow(each, path, duration=2.5)

    for change in (update, moved_waypoint, baked_again):
        change()
        assert keeps_course()
        assert misses(boat, sea, FRAMES) < 0.004
        assert [each.problem for each in boat.splinetools] == ["", ""]

    st.remove(boat, removed_first)
    if removed_first == "add_float":
        assert matrices(boat, FRAMES) == pytest.approx(matrices(dry, FRAMES), abs=1e-4)
    else:
        assert np.allclose(positions(boat, FRAMES)[:, :2], (1, 2), atol=1e-4)
        assert misses(boat, sea, FRAMES) < 0.004
    st.remove(boat)
    after = snapshot()
    for part in (("object", "Box"), "objects", "node_groups"):
        assert after[part] == before[part]
    assert list(bpy.data.actions) == [dry.animation_data.action]
    assert "cycle" not in capfd.readouterr().out


def test_a_frozen_boat_keeps_its_course_and_its_heave():
    sea, boat = st.add_ocean(size=30, resolution=64), box((1, 3, 1))
    st.bake_follow(st.add_float(boat, sea), st.build_path(add_empties(COURSE)))
    live = matrices(boat, FRAMES)
    st.freeze(boat, 1, 73)
    st.remove(sea)
    assert matrices(boat, FRAMES) == pytest.approx(live, abs=1e-4)


@pytest.mark.parametrize("up", ["LEVEL", "MIN_TWIST", "WAYPOINTS"])
def test_a_cart_a_sleeper_and_the_rails_agree_on_up(up):
    loop = [(6 * math.sin(a), a / 2, 6 - 6 * math.cos(a)) for a in np.linspace(0, math.tau, 9)]
    empties = add_empties([(-8, 0, 0), *loop, (6, 3, 0), (12, 5, 2), (18, 3, 3)])
    empties[-1].rotation_euler.x = 0.7
    path = st.build_path(empties, tangents="CENTRIPETAL", up=up, rolls=[0] * 10 + [1, 4, 6])
    cart = st.bake_follow(add_object(), path)
    left, right = vertices(st.extrude(path, "RIBBON", rings=73)).reshape(-1, 2, 3).transpose(1, 0, 2)
    poses = matrices(cart, range(1, 74))
    assert poses[:, :3, 3] == pytest.approx((left + right) / 2, abs=1e-4)
    assert -poses[:, :3, 0] == pytest.approx(right - left, abs=1e-4)
    assert instances(st.place(box(), path, count=73))[1] == pytest.approx(poses, abs=1e-4)


@pytest.mark.parametrize("up", ["LEVEL", "MIN_TWIST"])
def test_a_cart_stays_on_rails_that_move(up):
    empties = add_empties(COURSE)
    key(empties[2], f73=(4, -6, 4), f1=COURSE[2])
    path = st.build_path(empties, up=up, rolls=[0, 0.5, -0.5, 0])
    cart, ribbon = st.bake_follow(add_object(), path), st.extrude(path, "RIBBON", rings=1000)
    for frame in (20, 45, 70):
        pose = matrices(cart, [frame])[0]
        left, right = vertices(ribbon).reshape(-1, 2, 3).transpose(1, 0, 2)
        gaps = np.linalg.norm((left + right) / 2 - pose[:3, 3], axis=1)
        assert gaps.min() < 0.03
        assert -pose[:3, 0] == pytest.approx((right - left)[gaps.argmin()], abs=0.03)
