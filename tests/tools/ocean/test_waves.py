import math
import warnings

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender.nodes import Float, Geometry, Tree
from splinetools.blender.nodes import maths as m
from splinetools.blender.nodes.modifiers import add_modifier
from splinetools.tools.ocean.inputs import input_for
from splinetools.tools.ocean.modifier import ocean_modifier
from splinetools.tools.ocean.settings import INPUTS, PRESETS
from tests.support import add_empties, add_object, evaluated, select, snapshot, update, vertices

PLAIN = {"waves": 1, "choppiness": 0, "noise_strength": 0, "size": 20, "resolution": 41}


def surface(sea, frame):
    bpy.context.scene.frame_set(frame)
    return vertices(sea)


def rest(sea):
    return np.array([sea.matrix_world @ vertex.co for vertex in sea.data.vertices])


def mesh_object(points, faces=()):
    mesh = bpy.data.meshes.new("Mine")
    mesh.from_pydata(np.array(points).tolist(), [], faces)
    return add_object("Mine", mesh)


def own_grid(size=20):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=60, y_subdivisions=60, size=size)
    return bpy.context.object


def perlin(x, y):
    """What a bare Noise Texture node gives at these points."""
    probe = mesh_object(np.stack([x, y, 0 * x], axis=1))
    with Tree.geometry("Noise") as tree:
        mesh = tree.input(Geometry, "Geometry")
        noise = tree.node("ShaderNodeTexNoise", tree.position(), noise_dimensions="2D", scale=1, detail=0)
        tree.output("Geometry", m.displace(mesh, m.vector(0, 0, noise.out(Float))))
    add_modifier(probe, "Noise", tree.group)
    return vertices(probe)[:, 2]


def areas_from_above(sea):
    mesh = evaluated(sea).data
    corners = vertices(sea)[np.array([triangle.vertices for triangle in mesh.loop_triangles])]
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] / 2


def test_classic_is_its_formula_in_the_objects_own_space():
    p = np.random.default_rng(1).uniform(-5, 5, (50, 3))
    sea = mesh_object(p)
    sea.location = (3, 4, 5)
    st.add_ocean(sea, "CLASSIC", 50, 256, 0.7, 1.3, 0.4, 2.0, 0.5, 3.0)
    t, (x, y, z) = 30 / 24, p.T
    dx, dy = x * math.cos(0.5) - y * math.sin(0.5), x * math.sin(0.5) + y * math.cos(0.5)
    z = z + np.sin(t * 2 + dx + z + dy * 3) * 0.4 + perlin(x + 1.3, z + math.sin(0.1 * t)) * 0.7
    assert surface(sea, 30) - (3, 4, 5) == pytest.approx(np.stack([x, y, z], axis=1), abs=1e-4)


@pytest.mark.parametrize(("direction", "speed", "metres"), [(0, 1, 1), (2.0, -0.5, 1), (0, 1, 0.01)])
def test_one_wave_travels_at_its_deep_water_speed(direction, speed, metres):
    bpy.context.scene.unit_settings.scale_length = metres
    sea = st.add_ocean(**PLAIN, wavelength=10, height=0.3, direction=direction, speed=speed)
    sea.location, sea.rotation_euler.z, sea.scale = (7, -3, 2), 0.4, (1.5, 2, 3)
    x, y, z = surface(sea, 50).T
    k = math.tau / 10
    along = x * math.cos(direction) + y * math.sin(direction)
    expected = 2 + 0.3 * np.sin(k * along - math.sqrt(9.81 / metres * k) * speed * 50 / 24)
    assert z == pytest.approx(expected, abs=1e-4)


def test_height_is_the_root_of_the_summed_squared_amplitudes():
    sea = st.add_ocean(size=300, resolution=400, wavelength=25, height=0.8, noise_strength=0, waves=16)
    assert surface(sea, 9)[:, 2].std() * math.sqrt(2) == pytest.approx(0.8, rel=0.03)


def test_a_loop_rounds_to_whole_cycles():
    sea = st.add_ocean(**PLAIN, wavelength=10, height=1, loop=240)
    for frame in (-20, 0, 17, 230):
        x, _, z = surface(sea, frame).T
        assert z == pytest.approx(np.sin(math.tau * (x / 10 - 4 * frame / 240)), abs=1e-4)


@pytest.mark.parametrize("height", [0, 0.5])
def test_the_seam_of_a_loop_is_like_any_other_frame(height):
    sea = st.add_ocean(size=20, resolution=32, loop=48, noise_strength=0.5, height=height)
    shapes = np.array([surface(sea, frame) for frame in range(-2, 52)])
    assert shapes[48:] == pytest.approx(shapes[:6], abs=1e-5)
    for order in (1, 2):
        change = np.diff(shapes, order, axis=0).std(axis=(1, 2))
        assert 0 < change.max() < 1.5 * np.median(change)


@pytest.mark.parametrize("waves", [1, 8, 32])
def test_full_choppiness_never_folds_even_at_a_hard_shore(waves):
    sea = own_grid()
    sea.vertex_groups.new(name="Bank").add([v.index for v in sea.data.vertices if v.co.x > 3], 1, "REPLACE")
    st.add_ocean(sea, waves=waves, height=3, wavelength=8, choppiness=1)
    assert np.abs(surface(sea, 5) - rest(sea))[:, 0].max() > 0.1
    for shore in (None, "Bank"):
        st.edit(sea, shore=shore)
        for frame in (1, 20, 77):
            bpy.context.scene.frame_set(frame)
            assert areas_from_above(sea).min() > 0
    moved = np.linalg.norm(vertices(sea) - rest(sea), axis=1)
    assert moved[rest(sea)[:, 0] > 3].max() == 0
    assert moved.max() > 1


def test_choppiness_sharpens_crests_and_foam_lies_on_them():
    sea = st.add_ocean(**{**PLAIN, "choppiness": 1}, height=1, wavelength=10, foam_trail=0)
    x, _, z = surface(sea, 3)[:41].T
    assert np.diff(x)[z[:40].argmax()] < 0.25 < 0.75 < np.diff(x)[z[:40].argmin()]
    foam = np.array([each.value for each in evaluated(sea).data.attributes["foam"].data])[:41]
    assert foam[z.argmax()] > 0.03
    assert foam[z < 0].max() == 0


def test_tiles_meet():
    left, right = (st.add_ocean(size=10, resolution=33) for _ in range(2))
    right.location.x = 10
    assert surface(left, 40)[32::33] == pytest.approx(surface(right, 40)[::33], abs=1e-4)


def test_waves_too_short_for_the_grid_fade_and_say_so():
    with pytest.warns(st.SplineToolsWarning, match="too short"):
        sea = st.add_ocean(**PLAIN, wavelength=0.9, height=1)
    assert np.abs(surface(sea, 7)[:, 2]).max() == 0


def test_the_seed_picks_the_sea():
    a, again, b = (surface(st.add_ocean(resolution=32, seed=seed), 1) for seed in (1, 1, 2))
    assert np.array_equal(a, again)
    assert np.abs(a - b).max() > 0.1


def test_a_concave_outline_gets_room_for_waves_without_overlap():
    lake = mesh_object([(0, 0, 0), (30, 0, 0), (30, 5, 0), (5, 5, 0), (5, 30, 0), (0, 30, 0)], [range(6)])
    st.add_ocean(lake, choppiness=0)
    assert surface(lake, 1)[:, 2].std() > 0.15
    st.edit(lake, subdivisions=3, wavelength=40)
    assert np.abs(areas_from_above(lake)).sum() == pytest.approx(275)


def test_the_modifier_is_the_one_store_and_can_be_keyed():
    sea = st.add_ocean(**PLAIN, wavelength=10)
    modifier = ocean_modifier(sea)
    modifier.name = 'Mer "agitée" \\'
    height = input_for(modifier, "height")
    for frame, value in (1, 0.0), (21, 2.0):
        height.set(value)
        sea.keyframe_insert(height.data_path(), frame=frame)
    assert surface(sea, 11)[:, 2].max() == pytest.approx(1, rel=0.02)
    assert st.settings_of(sea)["height"] == pytest.approx(1)
    for name in INPUTS.keys() - {"shore"}:
        assert sea.keyframe_insert(input_for(modifier, name).data_path()), name


def test_presets_yield_to_what_is_given_and_can_be_changed():
    sea = st.add_ocean(resolution=64, preset="STORM", height=2)
    assert (st.settings_of(sea)["height"], st.settings_of(sea)["foam"]) == (2, PRESETS["STORM"]["foam"])
    sea.splinetools[0].add_ocean.preset = "SWELL"
    sea.splinetools[0].add_ocean.resolution = 40
    update()
    assert st.settings_of(sea)["wavelength"] == PRESETS["SWELL"]["wavelength"]
    assert len(vertices(sea)) == 1600
    st.edit(sea, preset="STORM", height=3)
    assert (st.settings_of(sea)["height"], st.settings_of(sea)["foam"]) == (3, PRESETS["STORM"]["foam"])


def test_a_river_is_water_follows_its_path_and_turns_back_into_a_ribbon():
    empties = add_empties([(0, 0, 0), (30, 10, 0), (60, 0, 0)])
    river = st.extrude(st.build_path(empties), "RIBBON", width=8)
    st.add_ocean(river, preset="LAKE")
    empties[2].location.x = 70
    update()
    points = surface(river, 5)
    assert (points[:, 0].max() > 69, points[:, 2].std() > 0.04) == (True, True)
    assert river.data.materials.keys() == bpy.data.materials.keys() == ["Water"]
    st.remove(river, "add_ocean")
    assert river.data.materials.keys() == bpy.data.materials.keys() == ["Extrusion"]


def test_a_mesh_too_coarse_for_the_waves_is_pointed_out():
    with pytest.warns(st.SplineToolsWarning, match="Raise the subdivisions"):
        st.add_ocean(own_grid(size=400))


def test_a_duplicate_is_edited_on_its_own():
    sea = st.add_ocean(resolution=32)
    select(sea)
    bpy.ops.object.duplicate(linked=True)
    copy = bpy.context.object
    st.edit(copy, resolution=40, height=0, noise_strength=0)
    assert (len(vertices(sea)), len(vertices(copy))) == (1024, 1600)
    assert np.abs(vertices(copy)[:, 2]).max() == 0 < vertices(sea)[:, 2].max()


@pytest.mark.parametrize("mine", [False, True])
def test_remove_leaves_the_scene_as_it_was(mine):
    mesh = own_grid() if mine else None
    before = snapshot()
    sea = st.add_ocean(mesh, resolution=32)
    sea.keyframe_insert(input_for(ocean_modifier(sea), "height").data_path())
    st.remove(sea)
    assert snapshot() == before


@pytest.mark.parametrize("bad", [{"waves": 33}, {"resolution": 10**6}, {"height": math.nan}, {"shore": "No"}])
def test_bad_input_changes_nothing(bad):
    mine = own_grid()
    before = snapshot()
    with pytest.raises(st.SplineToolsError):
        st.add_ocean(mine, **bad)
    assert snapshot() == before


def test_failing_at_the_very_end_changes_nothing():
    before = snapshot()
    with warnings.catch_warnings(action="error"), pytest.raises(st.SplineToolsWarning):
        st.add_ocean(resolution=2)
    assert snapshot() == before


def test_a_value_that_equals_its_default_still_wins_over_the_preset():
    found = st.settings_of(st.add_ocean(preset="STORM", resolution=32, waves=8, height=0.4))
    assert (found["waves"], found["height"], found["wavelength"]) == (8, 0.4, 26)
