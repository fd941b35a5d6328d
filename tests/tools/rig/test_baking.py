import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import add_object
from tests.tools.rig.rigs import BODY, at, go_to, imported, key, pose, random_character, real_names


@pytest.mark.parametrize("seed", [0, 2, 4, 6])
def test_frozen_bones_play_the_same_without_drivers_or_helpers(seed):
    rig, _ = random_character(seed)
    st.add_gaze(rig, "head", chain=3, left_eye="eye.L")
    st.add_ik(rig, "hand.L", add_object(location=at(rig, "hand.R")))
    live = [(go_to(frame), pose(rig, BODY))[1] for frame in range(1, 11)]
    st.freeze(rig, 1, 10)
    assert np.array([(go_to(frame), pose(rig, BODY))[1] for frame in range(1, 11)]) == pytest.approx(
        np.array(live), abs=2e-5
    )
    assert len(rig.data.bones) == len(BODY)
    assert not rig.animation_data.drivers
    assert not any(bone.constraints or bone.keys() for bone in rig.pose.bones)


@pytest.mark.parametrize("format", ["glb", "fbx"])
def test_an_export_carries_the_frozen_reach(format, tmp_path):
    rig = imported("cesium_man.gltf")
    names = real_names(rig)
    go_to(1)
    target = st.add_ik(rig, "Node_18")
    key(
        target,
        "location",
        {1: target.location.copy(), 12: at(rig, "Node_16") + (at(rig, "Node_20") - at(rig, "Node_12")) * 2},
    )
    bpy.context.scene.frame_end = 12
    expected = [(go_to(frame), at(rig, "Node_18"))[1] for frame in (1, 6, 12)]
    st.freeze(rig)
    bpy.data.objects.remove(target)

    file = str(tmp_path / f"man.{format}")
    if format == "glb":
        bpy.ops.export_scene.gltf(filepath=file)
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=file)
    else:
        bpy.ops.export_scene.fbx(
            filepath=file,
            add_leaf_bones=False,
            bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
        )
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.fbx(filepath=file, anim_offset=0)
    rig = next(each for each in bpy.context.scene.objects if each.type == "ARMATURE")
    assert sorted(rig.data.bones.keys()) == sorted(names)
    assert np.array([(go_to(frame), at(rig, "Node_18"))[1] for frame in (1, 6, 12)]) == pytest.approx(
        np.array(expected), abs=1e-3
    )
