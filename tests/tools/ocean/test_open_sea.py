import math

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.tools.ocean.inputs import input_for
from splinetools.tools.ocean.modifier import ocean_modifier
from tests.support import (
    ROOT,
    add_object,
    matrices,
    positions,
    update,
)
from tests.tools.ocean.support import (
    PLAIN,
    attribute,
    hull,
    sheet,
    surface,
)


def key_input(sea, name, values):
    field = input_for(ocean_modifier(sea), name)
    for frame, value in values.items():
        field.set(value)
        sea.keyframe_insert(field.data_path(), frame=frame)
    update()


def pace(sea, frame):
    return (surface(sea, frame + 1) - surface(sea, frame)).std()


def test_keys_on_speed_late_in_a_shot_give_that_speed():
    sea = st.add_ocean(**PLAIN, size=20, resolution=41, wavelength=10)
    key_input(sea, "speed", {1000: 1, 1048: 1.5})

    def phase(frame):
        x, _, z = surface(sea, frame)[:40].T
        return np.angle((z * np.exp(1j * math.tau * x / 10)).sum())

    omega = math.sqrt(9.81 * math.tau / 10) / 24
    for frame, speed in ((5, 1), (999, 1), (1023.5, 1.25), (1048, 1.5), (5000, 1.5)):
        assert (phase(frame + 1) - phase(frame)) % math.tau == pytest.approx(omega * speed, rel=0.01)


@pytest.mark.parametrize(
    ("name", "first", "last"), [("wavelength", 12, 20), ("direction", 0, 1.5), ("noise_size", 2.5, 4)]
)
def test_other_keys_make_no_race_far_from_the_origin(name, first, last):
    sea = st.add_ocean(size=40, resolution=64, **{name: first})
    sea.location.x = 30 if name == "noise_size" else 900
    before, usual = surface(sea, 990), pace(sea, 990)
    key_input(sea, name, {1000: first, 1048: last})
    assert surface(sea, 990) == pytest.approx(before, abs=2e-3)
    assert max(pace(sea, frame) for frame in range(998, 1051)) < 1.6 * usual


def test_a_keyed_wavelength_ends_as_a_steady_one():
    keyed, steady = (st.add_ocean(**PLAIN, resolution=32, wavelength=each) for each in (12, 20))
    key_input(keyed, "wavelength", {10: 12, 200: 20})
    assert surface(keyed, 230) == pytest.approx(surface(steady, 230), abs=1e-4)


def test_a_driven_speed_is_summed_too_and_a_loop_still_closes():
    sea = st.add_ocean(size=20, resolution=24, loop=48)
    path = input_for(ocean_modifier(sea), "speed").data_path()
    sea.driver_add(path).driver.expression = "1 + 0.5 * sin(frame * 2 * pi / 48)"
    sea.update_tag()
    update()
    assert pace(sea, 12) > 2 * pace(sea, 36)
    assert surface(sea, 60) == pytest.approx(surface(sea, 12), abs=1e-3)


def test_a_coarse_skirt_leaves_the_middle_its_waves():
    lines = [-4000, -900, -200, -40, *np.arange(-10, 10.1, 0.5), 40, 200, 900, 4000]
    sea = st.add_ocean(sheet(lines, lines), **PLAIN, wavelength=10, height=0.3)
    x, y, z = surface(sea, 0).T
    middle = np.maximum(abs(x), abs(y)) < 9.9
    assert z[middle] == pytest.approx(0.3 * np.sin(math.tau * x[middle] / 10), abs=1e-4)
    assert not z[np.maximum(abs(x), abs(y)) > 30].any()


@pytest.mark.parametrize("settings", [{}, {"tileable": True}, {"preset": "STORM"}])
def test_a_boat_rides_on_over_the_next_tile(settings):
    here, there = (st.add_ocean(size=20, resolution=101, **settings) for _ in range(2))
    here.location.z = there.location.z = 3
    there.location.x = 20
    for boat in (hull(0.05, 0.05, (17, 3, 0)), hull(location=(22, -2, 0))):
        twin = add_object("Twin", boat.data, boat.location)
        st.add_float(boat, here)
        st.add_float(twin, there)
        frames = [1, 20, 45, 70]
        assert np.ptp(positions(boat, frames)[:, 2]) > 0.1
        assert positions(boat, frames) == pytest.approx(positions(twin, frames), abs=0.02)
    assert matrices(boat, frames) == pytest.approx(matrices(twin, frames), abs=0.03)


def test_a_new_sea_is_less_of_a_lattice_than_a_stored_one():
    def echo(**settings):
        """How like itself it is, at most, when it is moved by two to ten wavelengths."""
        sea = st.add_ocean(size=400, resolution=400, noise_strength=0, choppiness=0, **settings)
        z = surface(sea, 30)[:, 2].reshape(400, 400)
        likeness = np.fft.irfft2(abs(np.fft.rfft2(z, (800, 800))) ** 2)[:120, np.r_[:120, -120:0]]
        dy, dx = np.arange(120)[:, None], abs(np.r_[:120, -120:0])
        likeness /= (400 - dy) * (400 - dx) * z.var()
        return likeness[np.hypot(dx, dy) > 24].max()

    assert echo() < 0.6 < 0.85 < echo(waves=8, irregularity=0)


@pytest.mark.parametrize("speed", [1, -1])
def test_foam_lingers_behind_a_crest(speed):
    sea = st.add_ocean(**PLAIN, size=20, resolution=81, wavelength=10, foam=0.8, speed=speed)
    x = surface(sea, 0)[:81, 0]
    ahead, behind = (attribute(sea, "foam")[abs(x - 2.5 - each * speed).argmin()] for each in (2.5, -2.5))
    assert ahead < 0.02 < 0.3 < behind


def test_a_stored_sea_keeps_its_nodes_until_it_needs_others_and_its_look_even_then():
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/released/format_1.blend"))
    sea = bpy.data.objects["Sea"]
    before, group, material = surface(sea, 9), sea.modifiers[0].node_group, sea.active_material
    foam = attribute(sea, "foam")
    st.rebuild(sea)
    assert (sea.modifiers[0].node_group, sea.active_material) == (group, material)
    key_input(sea, "speed", {100: 1, 120: 2})
    assert sea.modifiers[0].node_group != group
    assert surface(sea, 9) == pytest.approx(before, abs=1e-4)
    assert attribute(sea, "foam") == pytest.approx(foam, abs=1e-3)
    st.edit(sea, horizon=True)
    assert sea.active_material.node_tree.nodes.get("Camera Data")


@pytest.mark.parametrize(("settings", "step"), [({}, 1), ({"loop": 48, "tileable": True}, 4)])
def test_beyond_the_edge_a_boat_rides_on_when_the_sea_is_frozen(settings, step):
    sea = st.add_ocean(size=20, resolution=32, **settings)
    sea.location.z = 3
    boat, frames = st.add_float(hull(location=(40, 0, 0)), sea), [1, 10, 20, 30]
    live = matrices(boat, frames)
    assert np.ptp(live[:, 2, 3]) > 0.1
    st.freeze(sea, 1, 30, step)
    assert matrices(boat, frames) == pytest.approx(live, abs=5e-3)
    sea.location.z = 0
    live[:, 2, 3] -= 3
    assert matrices(boat, frames) == pytest.approx(live, abs=5e-3)
    st.freeze(boat, 1, 30)
    assert matrices(boat, frames) == pytest.approx(live, abs=5e-3)
    assert sorted(bpy.data.objects.keys()) == ["Boat", "Ocean"]
