import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import add_object, positions, snapshot, vertices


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
    assert surfaces(sea, [1, 5, 9, 10]) == pytest.approx(live, abs=1e-5)
    assert surfaces(sea, [3])[0] == pytest.approx(live[:2].mean(axis=0), abs=1e-5)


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
        st.freeze(sea, 1, 1000)
    assert snapshot() == before
    assert sea.modifiers[0].show_viewport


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
