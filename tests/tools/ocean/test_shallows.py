import math

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.tools.ocean.inputs import input_for
from splinetools.tools.ocean.modifier import ocean_modifier
from tests.support import (
    matrices,
    select,
    snapshot,
    update,
)
from tests.tools.ocean.support import (
    PLAIN,
    attribute,
    gap_over,
    hull,
    sheet,
    surface,
    wavelength_along,
)


def beach(slope=0.04):
    """The waterline is at X = 30."""
    return sheet([-400, 400], [-400, 400], lambda x, y: (x - 30) * slope, "Beach")


def middle_row(sea, frame):
    points = surface(sea, frame)
    side = math.isqrt(len(points))
    row = slice(side // 2 * side, (side // 2 + 1) * side)
    return points[row, 0], points[row, 2], attribute(sea, "foam")[row]


@pytest.mark.parametrize(("depth", "direction", "expected"), [(2, 0, 21.2), (2, math.pi, 21.2), (60, 0, 40)])
def test_a_wave_shortens_as_its_depth_says_and_keeps_its_period(depth, direction, expected):
    bed = sheet([-200, 200], [-200, 200], lambda x, y: 0 * x - depth)
    sea = st.add_ocean(
        **PLAIN, size=150, resolution=151, wavelength=40, height=0.1, direction=direction, ground=bed
    )
    x, z, _ = middle_row(sea, 7)
    assert wavelength_along(x, z) == pytest.approx(expected, rel=0.01)
    assert middle_row(sea, 7 + 24 * math.sqrt(math.tau * 40 / 9.81))[1] == pytest.approx(z, abs=1e-3)
    assert attribute(sea, "water_cell", 3)[:, 1].mean() == pytest.approx(1 / (1 + depth), rel=0.02)


def test_waves_turn_towards_the_shore_by_snells_law():
    bed = sheet([-150, -60, 0, 150], [-150, 150], lambda x, y: np.interp(x, [-60, 0], [-30, -2]))
    sea = st.add_ocean(
        **PLAIN, size=200, resolution=201, wavelength=40, height=0.05, direction=0.7, ground=bed
    )
    z = surface(sea, 1)[:, 2].reshape(201, 201)[110:180, 110:150]
    along_y, along_x = np.gradient(z)
    angle = math.atan((along_x * along_y).sum() / (along_x**2).sum())
    assert angle == pytest.approx(math.asin(math.sin(0.7) * 21.2 / 40), abs=0.03)


def test_waves_steepen_break_and_run_up_the_beach_and_back():
    sea = st.add_ocean(**PLAIN, size=160, resolution=241, wavelength=30, height=0.5, foam=0, ground=beach())
    x, z, foam = np.array([middle_row(sea, frame) for frame in range(0, 105, 7)]).swapaxes(0, 1)
    depth = (30 - x[0]) * 0.04
    steepness = abs(np.diff(z) / np.diff(x)).max(axis=0)
    assert steepness[abs(depth[1:] - 1.5) < 0.2].max() > 1.5 * steepness[depth[1:] > 4].max()
    heights = np.ptp(z, axis=0)
    breaking = np.flatnonzero(foam.max(axis=0) > 0.5)[0]
    assert heights[breaking] / depth[breaking] == pytest.approx(0.78, abs=0.15)
    assert foam[:, depth > 2.5].max() == 0
    waterline = np.where(z > (x - 30) * 0.04, x, -np.inf).max(axis=1)
    assert waterline.min() < 30 < 32 < waterline.max() < 45


def test_a_surfer_rides_the_face_of_a_wave():
    bed = sheet([-200, 200], [-200, 200], lambda x, y: 0 * x - 2)
    sea = st.add_ocean(**PLAIN, size=60, resolution=121, wavelength=40, height=0.6, ground=bed)
    x, z, _ = middle_row(sea, 1)
    start, speed = x[np.diff(z)[:45].argmin()], 21.2 / math.sqrt(math.tau * 40 / 9.81)
    surfer = hull(0.3, 0.1)
    st.bake_follow(surfer, st.build_path([(start, 0, 0), (start + 20, 10, 0)]), duration=20 / speed)
    st.add_float(surfer, sea)
    for pose in matrices(surfer, [1, 40, 80, 110]):
        assert pose[0, 2] > 0.2
    assert abs(gap_over(sea, surfer)) < 0.01


def test_it_follows_the_ground_and_the_waves_and_leaves_nothing():
    bed = sheet([-200, 200], [-200, 200], lambda x, y: 0 * x - 60)
    before = snapshot()
    sea = st.add_ocean(**PLAIN, size=150, resolution=101, wavelength=20, height=0.1, ground=bed)
    bed.location.z = 58
    input_for(ocean_modifier(sea), "wavelength").set(40)
    update()
    assert wavelength_along(*middle_row(sea, 1)[:2]) == pytest.approx(21.2, rel=0.01)
    bed.location.z = 0
    st.remove(sea)
    assert snapshot() == before


def test_a_collection_may_hold_the_sea_and_its_boats():
    beach()
    everything = bpy.data.collections.new("Everything")
    sea = st.add_ocean(resolution=48, waves=2)
    for each in [st.add_float(hull(), sea), *bpy.context.scene.objects]:
        if each.name not in everything.objects:
            everything.objects.link(each)
    deep = surface(sea, 1)
    st.edit(sea, ground=everything)
    assert abs(surface(sea, 1) - deep).max() > 0.1


def crack(inshore, offshore):
    """Between two tiles of 41 vertices a side."""
    left, right = (surface(each, 9).reshape(41, 41, 3) for each in (offshore, inshore))
    return abs(left[:, -1] - right[:, 0]).max()


@pytest.mark.parametrize("direction", [0, 0.6])
def test_tiles_over_one_ground_meet_however_they_come_and_when_frozen(direction):
    settings = {"size": 40, "resolution": 41, "waves": 3, "wavelength": 30, "direction": direction}
    first = st.add_ocean(**settings, ground=(ground := beach()))
    alone = surface(first, 9)
    second = st.add_ocean(**settings)
    second.location.x = -40
    st.edit(second, ground=ground)
    assert crack(first, second) < 1e-3
    select(second)
    bpy.ops.object.duplicate()
    third = bpy.context.object
    third.location.x = -80
    update()
    assert max(crack(first, second), crack(second, third)) < 1e-3
    for each in (second, third):
        each.location.y = 300
    update()
    assert surface(first, 9) == pytest.approx(alone, abs=1e-3)
    for each in (second, third):
        each.location.y = 0
    update()
    for each in (third, first, second):
        st.freeze(each, 8, 10)
        assert max(crack(first, second), crack(second, third)) < 0.01


def test_applying_a_tiles_modifier_leaves_its_neighbours_waves():
    settings = {"size": 40, "resolution": 41, "waves": 3, "wavelength": 30, "ground": beach()}
    first, second = st.add_ocean(**settings), st.add_ocean(**settings)
    second.location.x = -40
    update()
    before = surface(first, 9)
    with bpy.context.temp_override(object=second):
        bpy.ops.object.modifier_apply(modifier=second.modifiers[0].name)
    st.rebuild(first)
    assert surface(first, 9) == pytest.approx(before, abs=1e-4)
