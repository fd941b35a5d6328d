import math

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import (
    add_object,
    positions,
    run_without_addon,
    select,
    snapshot,
    update,
)
from tests.tools.ocean.support import (
    STILL,
    attribute,
    gap_over,
    hull,
    key_straight,
    sheet,
    surface,
    wavelength_along,
)


def calm(size=120, resolution=161):
    return st.add_ocean(**STILL, waves=1, size=size, resolution=resolution)


def sail(speed, sea, end=50, seconds=40):
    """Along +X, to be at `end` on frame 1000, where it stops."""
    boat = hull()
    boat.rotation_euler.z = math.pi / 2
    key_straight(boat, "location", {1000 - 24 * seconds: (end - speed * seconds, 0, 0), 1000: (end, 0, 0)})
    return st.add_wake(boat, sea)


@pytest.mark.parametrize(("speed", "metres"), [(3, 1), (5, 1), (8, 1), (5, 0.5)])
def test_its_wavelength_is_that_of_its_speed_inside_kelvins_wedge(speed, metres):
    bpy.context.scene.unit_settings.scale_length = metres
    sea = calm()
    sail(speed, sea, end=50 + speed)
    x, y, z = surface(sea, 976).T
    astern = (abs(y) < 0.01) & (x < 42) & (x > 50 - 12 * speed)
    expected = math.tau * speed**2 / (9.81 / metres)
    assert wavelength_along(x[astern], z[astern]) == pytest.approx(expected, rel=0.04)
    outside = abs(y) > 3 + (53 - x) * math.tan(math.radians(25))
    assert abs(z[outside]).max() < 0.003
    assert abs(z[(abs(y) > (50 - x) * 0.25) & (x < 35)]).max() > 0.03


def test_a_fast_boat_has_a_bow_wave_and_a_trail_that_spreads_and_fades():
    sea = calm(300, 301)
    sail(19.4, sea, end=140 + 19.4)
    x, _, z = surface(sea, 976).T
    foam = attribute(sea, "foam")
    assert z[abs(x - 140) < 3].max() > 0.1
    near, far = (foam[abs(x - at) < 0.1] for at in (134, -60))
    assert near.max() > 0.8 > 0.5 > far.max() > 0.1
    assert far[153] / far[150] > 1.5 * near[153] / near[150]  # 3 to the side, over the middle.
    assert not foam[x > 146].any()


def test_it_dies_away_after_a_stop_and_a_jump_gives_what_playing_does():
    sea = calm(resolution=81)
    sail(5, sea)
    jumped = surface(sea, 1010)
    surface(sea, 3)
    for frame in range(995, 1011):
        played = surface(sea, frame)
    assert np.array_equal(jumped, played)
    sizes = [abs(surface(sea, frame)[:, 2]).max() for frame in (1010, 1300, 1500)]
    assert sizes[0] > sizes[1] > 0 == sizes[2] == attribute(sea, "foam").max()


def test_it_follows_a_lap_loops_with_it_and_moves_smoothly(capfd):
    sea, boat = calm(80, 121), hull()
    circle = [(20 * math.cos(a), 20 * math.sin(a), 0) for a in np.arange(12) * math.tau / 12]
    st.bake_follow(boat, st.build_path(circle, closed=True), duration=15, repeat=True)
    st.add_float(boat, sea)
    st.add_wake(boat, sea)
    first = surface(sea, 1)
    foam = attribute(sea, "foam")
    assert np.hypot(*first[foam > 0.6, :2].T).mean() == pytest.approx(20, abs=1)
    assert first[foam > 0.6, 1].min() < -15
    for laps in (1, 9):
        assert surface(sea, 1 + 360 * laps) == pytest.approx(first, abs=1e-3)
    steps = abs(np.diff([surface(sea, frame)[:, 2] for frame in range(355, 367)], axis=0)).max(axis=1)
    assert steps.max() < 1.5 * np.median(steps)
    assert "cycle" not in capfd.readouterr().out


def test_a_jump_back_to_the_start_leaves_no_wake_between():
    sea, boat = calm(80, 81), hull()
    path = st.build_path([(-30, -20, 0), (-20, 25, 0), (20, 25, 0), (30, -20, 0)])
    st.bake_follow(boat, path, duration=20, laps=2)
    st.add_wake(boat, sea)
    x, y, _ = surface(sea, 270).T
    foam = attribute(sea, "foam")
    assert foam[(abs(x) < 8) & (abs(y + 20) < 3)].max() < 0.01 < 0.5 < foam.max()


def test_wakes_add_up_and_a_buoy_rocks_in_them():
    sea = calm(60, 121)
    first = sail(5, sea)
    one = surface(sea, 850)[:, 2]
    buoy = st.add_float(hull(0.05, 0.05, (0.2, 3.1, 0)), sea)
    assert np.ptp(positions(buoy, range(780, 900, 8))[:, 2]) > 0.1
    second = sail(5, sea)
    assert surface(sea, 850)[:, 2] == pytest.approx(2 * one, abs=1e-4)
    assert abs(gap_over(sea, buoy)) < 0.006
    st.edit(second, strength=0.5)
    assert surface(sea, 850)[:, 2] == pytest.approx(1.5 * one, abs=1e-4)
    select(first)
    bpy.ops.object.delete()
    update()
    assert surface(sea, 850)[:, 2] == pytest.approx(0.5 * one, abs=1e-4)
    assert len(sea.modifiers) == 2


def test_it_follows_new_keys_and_plays_without_the_addon(tmp_path):
    sea, boat = calm(40, 41), hull()
    with pytest.warns(st.SplineToolsWarning, match="does not move"):
        st.add_wake(boat, sea)
    assert not surface(sea, 60)[:, 2].any()
    key_straight(boat, "location", {1: (0, 15, 0), 100: (0, -15, 0)})
    update()
    live = surface(sea, 60)
    assert live[:, 2].max() > 0.1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "sea.blend"), copy=True)
    script = (
        "bpy.context.scene.frame_set(60)\n"
        "sea = bpy.data.objects['Ocean'].evaluated_get(bpy.context.evaluated_depsgraph_get())\n"
        "result = np.array([each.co[:] for each in sea.data.vertices])"
    )
    assert run_without_addon(tmp_path / "sea.blend", script) == pytest.approx(live, abs=1e-5)


@pytest.mark.parametrize("boat_first", [False, True])
def test_freezing_keeps_it(boat_first):
    sea = calm(40, 41)
    boat = sail(5, sea, end=10)
    live = surface(sea, 975)
    if boat_first:
        st.freeze(boat)
        update()
    st.freeze(sea, 970, 980)
    assert not sea.modifiers
    assert surface(sea, 975) == pytest.approx(live, abs=0.005)


def test_it_is_exported(tmp_path):
    sea = calm(40, 41)
    sail(5, sea, end=10)
    highest = surface(sea, 975)[:, 2].max()
    st.export(str(tmp_path / "wake.glb"), frame_start=970, frame_end=980)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "wake.glb"))
    assert sorted(bpy.data.objects.keys()) == ["Boat", "Ocean"]
    assert surface(bpy.data.objects["Ocean"], 5)[:, 2].max() == pytest.approx(highest, abs=0.01)


def test_remove_leaves_the_scene_as_it_was_and_plain_meshes_are_refused():
    sea, boat, plain = calm(40, 41), hull(), hull()
    key_straight(boat, "location", {1: (0, 15, 0), 100: (0, -15, 0)})
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match="no ocean"):
        st.add_wake(boat, plain)
    st.remove(st.add_wake(boat, sea))
    assert snapshot() == before


@pytest.mark.parametrize("whole_scene", [False, True])
def test_a_sea_that_is_copied_with_its_boat_has_one_wake(whole_scene):
    sea = calm(40, 41)
    boat = sail(5, sea, end=10)
    before = surface(sea, 975)
    if whole_scene:
        bpy.ops.scene.new(type="FULL_COPY")
    else:
        select(sea, boat)
        bpy.ops.object.duplicate()
    update()
    new_sea, new_boat = (bpy.data.objects[f"{each.name}.001"] for each in (sea, boat))
    assert surface(new_sea, 975) == pytest.approx(before, abs=1e-5)
    st.edit(new_boat, strength=2)
    assert surface(new_sea, 975)[:, 2] == pytest.approx(2 * before[:, 2], abs=1e-4)
    st.remove(new_boat)
    assert not surface(new_sea, 975)[:, 2].any()
    bpy.context.window.scene = sea.users_scene[0]
    assert surface(sea, 975) == pytest.approx(before, abs=1e-5)


def test_a_boat_that_is_copied_alone_adds_a_wake():
    sea = calm(40, 41)
    select(sail(5, sea, end=10))
    before = surface(sea, 975)
    bpy.ops.object.duplicate()
    update()
    assert surface(sea, 975)[:, 2].max() > 1.5 * before[:, 2].max()
    st.remove(bpy.context.object)
    assert surface(sea, 975) == pytest.approx(before, abs=1e-5)


def cruise(sea, heights, floats=False):
    """Along -Y at 0.3 a frame, through the origin on frame 51."""
    boat = hull()
    key_straight(boat, "location", {frame: (0, 15.3 - 0.3 * frame, z) for frame, z in heights.items()})
    return st.add_wake(st.add_float(boat, sea) if floats else boat, sea)


def foam_at(sea, y):
    """On frame 101."""
    near = abs(surface(sea, 101)[:, 1] - y) < 1
    return attribute(sea, "foam")[near].max()


@pytest.mark.parametrize("height", [27, -27])
def test_it_ends_where_the_hull_takes_off_or_dives(height):
    sea = calm(40, 61)
    cruise(sea, {1: 0, 51: 0, 101: height})
    assert foam_at(sea, 5) > 0.5
    assert foam_at(sea, -8) == foam_at(sea, -14) == 0
    _, y, z = surface(sea, 101).T
    assert not z[y < -7].any()


def test_it_fades_as_the_hull_climbs():
    level, climbing = calm(40, 61), calm(40, 61)
    cruise(level, {1: 0, 101: 0})
    cruise(climbing, {1: 0, 101: 2.5})
    shares = [foam_at(climbing, y) / foam_at(level, y) for y in (10, 3, -2, -10)]
    assert shares[0] > 0.99 > shares[1] > shares[2] > 0.01 > shares[3]


@pytest.mark.parametrize(("height", "floats"), [(1.5, False), (-1.5, False), (30, True), (-30, True)])
def test_a_boat_left_a_little_off_the_level_or_floated_onto_it_keeps_all_of_it(height, floats):
    usual, sea = calm(40, 41), calm(40, 41)
    cruise(usual, {1: 0, 101: 0})
    cruise(sea, {1: height, 101: height}, floats)
    assert surface(sea, 90) == pytest.approx(surface(usual, 90), abs=1e-5)


def test_it_follows_the_level_of_the_sea_and_the_draft():
    sea = calm(40, 41)
    with pytest.warns(st.SplineToolsWarning, match="never at the surface"):
        boat = cruise(sea, {1: 20, 101: 20})
    assert foam_at(sea, -8) == 0
    sea.location.z = 20
    update()
    assert foam_at(sea, -8) > 0.5
    st.add_float(boat, sea, draft=15)
    assert foam_at(sea, -8) == 0
    st.edit(boat, "add_float", draft=0.2)
    assert foam_at(sea, -8) > 0.5


def test_a_root_far_under_the_sea_has_the_wake_of_its_hull_that_floats():
    sea, boat, root = calm(40, 41), hull(), add_object("Root")
    key_straight(root, "location", {1: (0, 15, -30), 101: (0, -15, -30)})
    boat.parent = root
    st.add_float(boat, sea)
    st.add_wake(root, sea)
    assert foam_at(sea, -8) > 0.5


def test_what_a_floating_parent_carries_has_one_until_the_float_is_keyed_off():
    sea, boat, root = calm(40, 41), hull(), hull()
    key_straight(root, "location", {1: (0, 15, 30), 101: (0, -15, 30)})
    boat.parent = st.add_float(root, sea)
    st.add_wake(boat, sea)
    assert foam_at(sea, -8) > 0.5
    for frame, root.constraints[0].influence in ((40, 1), (60, 0)):
        root.constraints[0].keyframe_insert("influence", frame=frame)
    update()
    assert foam_at(sea, -8) == 0 < 0.3 < foam_at(sea, 8)


@pytest.mark.parametrize("tide", [False, True])
def test_it_lasts_down_a_slope_and_through_a_tide(tide):
    lines = np.linspace(-20, 20, 41)
    sea = st.add_ocean(sheet(lines, lines, lambda x, y: y * 0.4 * (not tide)), **STILL, waves=1)
    if tide:
        key_straight(sea, "location", {1: (0, 0, 6), 101: (0, 0, -6)})
    cruise(sea, {1: 6, 101: -6})
    assert min(foam_at(sea, y) for y in (12, 0, -12)) > 0.4


@pytest.mark.parametrize("shown", [True, False])
def test_a_frozen_sea_leaves_its_boats_nothing_that_is_out_of_date(shown):
    sea = calm(40, 41)
    boat = sail(5, sea, end=10)
    sea.modifiers[-1].show_viewport = shown
    st.freeze(sea, 970, 972)
    assert not boat.splinetools
    assert not sea.modifiers
    assert sorted(bpy.data.objects.keys()) == sorted([boat.name, sea.name])


@pytest.mark.parametrize("frozen", [0, 1])
def test_of_a_sea_and_its_duplicate_the_live_one_keeps_the_wake(frozen):
    sea = calm(40, 41)
    boat = sail(5, sea, end=10)
    before = surface(sea, 975)
    select(sea)
    bpy.ops.object.duplicate()
    seas = [sea, bpy.context.object]
    st.freeze(seas.pop(frozen), 970, 972)
    assert surface(seas[0], 975) == pytest.approx(before, abs=1e-4)
    st.edit(boat, strength=0)
    assert np.ptp(surface(seas[0], 975)[:, 2]) < 1e-3 < np.ptp(before[:, 2])
