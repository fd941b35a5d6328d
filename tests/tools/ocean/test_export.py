import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.tools.ocean.inputs import input_for
from tests.support import ROOT, add_object, positions, snapshot, vertices


def surfaces(sea, frames):
    return np.array([bpy.context.scene.frame_set(frame) or vertices(sea) for frame in frames])


def test_shape_keys_match_the_waves_and_blend_between_steps():
    sea = st.add_ocean(size=20, resolution=24)
    sea.location, sea.scale = (3, 1, 2), (1, 1.2, 2)
    live = surfaces(sea, [1, 5, 9, 10])
    st.freeze(sea, 1, 10, step=4)
    assert not sea.modifiers
    assert not bpy.data.node_groups
    assert [mesh.name for mesh in bpy.data.meshes] == ["Ocean"]
    assert sea.active_material == bpy.data.materials["Water"]
    assert surfaces(sea, [1, 5, 9, 10]) == pytest.approx(live, abs=0.004)
    assert surfaces(sea, [3])[0] == pytest.approx(live[:2].mean(axis=0), abs=0.004)


def test_earlier_modifiers_are_applied_and_later_ones_stay():
    bpy.ops.mesh.primitive_grid_add(size=10)
    sea = bpy.context.object
    sea.shape_key_add()
    sea.modifiers.new("Before", "SUBSURF")
    st.add_ocean(sea)
    sea.modifiers.new("After", "ARRAY")
    live = surfaces(sea, [1, 3])
    with pytest.warns(st.SplineToolsWarning, match="Before"):
        st.freeze(sea, 1, 3)
    assert sea.modifiers.keys() == ["After"]
    assert surfaces(sea, [1, 3]) == pytest.approx(live, abs=1e-5)


@pytest.mark.parametrize("subdivisions", [0, 4])
def test_too_much_is_refused(subdivisions):
    sea = st.add_ocean(resolution=32 if subdivisions else 256, subdivisions=subdivisions)
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match="Raise the step"):
        st.freeze(sea, 1, 50_000)
    assert snapshot() == before
    assert sea.modifiers[0].show_viewport


@pytest.mark.parametrize(("loop", "last", "most"), [(96, 97, 12), (0, 250, 48)])
def test_a_few_shape_keys_hold_the_sea_within_a_hundredth_of_its_height(loop, last, most):
    sea = st.add_ocean(resolution=96, loop=loop)
    frames = range(1, last + 1, 7)
    live = surfaces(sea, frames)
    st.freeze(sea, 1, last)
    assert len(sea.data.shape_keys.key_blocks) - 1 <= most
    assert np.linalg.norm(surfaces(sea, frames) - live, axis=2).max() < 0.004


def test_a_frozen_sea_moves_after_an_fbx_export_with_the_defaults(tmp_path):
    sea = st.add_ocean(size=20, resolution=16)
    live = surfaces(sea, [1, 7, 13])
    st.freeze(sea, 1, 13)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "sea.fbx"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "sea.fbx"))
    assert surfaces(bpy.data.objects["Ocean"], [1, 7, 13]) == pytest.approx(live, abs=0.01)


def seam(sea, frame):
    """How far the opposite edges of a grid are from fitting, and how rough it is."""
    size, side = st.settings_of(sea)["size"], st.settings_of(sea)["resolution"]
    grid = surfaces(sea, [frame])[0].reshape(side, side, 3)
    gaps = [np.sort(np.abs(each), axis=1) for each in (grid[-1] - grid[0], grid[:, -1] - grid[:, 0])]
    return np.abs(np.array(gaps) - (0, 0, size)).max(), grid[..., 2].std()


@pytest.mark.parametrize("settings", [{}, {"loop": 48, "direction": 0.6}, {"preset": "SWELL", "size": 13}])
def test_a_tileable_sea_joins_up_with_itself(settings):
    sea = st.add_ocean(resolution=48, tileable=True, **settings)
    sea.location = (7, -3, 0)
    for size in (st.settings_of(sea)["size"], 31):
        st.edit(sea, size=size)
        gap, roughness = seam(sea, 17)
        assert gap < 1e-4
        assert roughness > 0.15


def test_a_sea_from_the_first_release_can_be_made_tileable_and_back_with_its_keys():
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/released/format_1.blend"))
    sea = bpy.data.objects["Sea"]
    height = input_for(sea.modifiers[0], "height")
    for frame, value in ((1, 0.4), (20, 1.5)):
        height.set(value)
        sea.keyframe_insert(height.data_path(), frame=frame)
    before = surfaces(sea, [1, 20])
    assert seam(sea, 20)[0] > 0.1
    st.edit(sea, tileable=True)
    assert seam(sea, 20)[0] < 1e-4
    assert seam(sea, 20)[1] > 2 * seam(sea, 1)[1]
    st.edit(sea, tileable=False)
    assert surfaces(sea, [1, 20]) == pytest.approx(before, abs=1e-6)
    assert not any("Tileable" in each.name or not each.users for each in bpy.data.node_groups)


def test_crests_travel_and_the_boat_bobs_after_gltf(tmp_path):
    bpy.context.scene.frame_end = 13
    sea = st.add_ocean(
        size=20, resolution=21, waves=1, wavelength=10, height=1, noise_strength=0, choppiness=0
    )
    boat = st.add_float(add_object("Boat", location=(1, 1, 0)), sea)
    live = positions(boat, [1, 7, 13])
    st.freeze(sea, step=2)
    st.freeze(boat)
    file = str(tmp_path / "sea.glb")
    bpy.ops.export_scene.gltf(filepath=file, export_animation_mode="ACTIVE_ACTIONS")  # One clip for both.
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=file)
    assert sorted(bpy.data.objects.keys()) == ["Boat", "Ocean"]
    k = np.pi / 5
    for frame in (1, 7, 13):
        x, _, z = surfaces(bpy.data.objects["Ocean"], [frame])[0].T
        assert z == pytest.approx(np.sin(k * x - np.sqrt(9.81 * k) * frame / 24), abs=1e-3)
    assert positions(bpy.data.objects["Boat"], [1, 7, 13]) == pytest.approx(live, abs=1e-3)
