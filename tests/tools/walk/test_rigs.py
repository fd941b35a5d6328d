"""Rigs and clips that nobody here made."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender import keys
from splinetools.core.rotations import about, quaternions_of
from splinetools.samples.cycle import walk_cycle
from tests.support import shared_file, vertices
from tests.tools.walk.walkers import (
    bends,
    feet_of,
    figures,
    key,
    knee_angles,
    line,
    played,
    slope,
    stairs,
    stepping,
)

pytestmark = pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")
MANNEQUIN = "AnimationLibrary_Godot_Standard.gltf"
_PAWS = [f"{leg}_{side}" for leg in ("Back_Leg_Foot", "Front_Leg_Ankle") for side in "LR"]
WALKERS = [  # The file, its clip, its feet, and the height of its hips.
    ("cesium_man.gltf", None, ["Node_5", "Node_9"], 0.6),
    ("walk.fbx", None, ["LeftFoot", "RightFoot"], 1.0),
    (MANNEQUIN, "Walk_Loop", ["DEF-foot.L", "DEF-foot.R"], 0.9),
    (MANNEQUIN, "Jog_Fwd_Loop", ["DEF-foot.L", "DEF-foot.R"], 0.9),
    ("knight.glb", "Walking_A", ["foot.l", "foot.r"], 0.5),
    ("knight.glb", "Running_A", ["foot.l", "foot.r"], 0.5),
    ("kaiju.glb", "Walk", _PAWS[:2], 1.0),
    ("kaiju.glb", "Walk RM", _PAWS[:2], 1.0),
    ("fox.glb", "Walk", _PAWS, 0.9),
]


def imported(name, clip):
    importer = bpy.ops.import_scene.fbx if name.endswith("fbx") else bpy.ops.import_scene.gltf
    importer(filepath=str(shared_file(f"rigs/{name}")))
    (rig,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    for each in rig.children:
        each.hide_viewport = True  # Only the bones are measured.
    # Blender 4.2 adds the armature's name.
    return rig, clip and (bpy.data.actions.get(clip) or bpy.data.actions[f"{clip}_{rig.name}"])


def knees(rig, feet, poses):
    """The most that a knee's angle changes in a frame, and the most that this change does."""
    legs = ([each.name for each in rig.data.bones[foot].parent_recursive[1::-1]] + [foot] for foot in feet)
    angles = np.array([knee_angles(poses, *leg) for leg in legs])
    return np.array([np.abs(np.diff(angles, order)).max() for order in (1, 2)])


def clips_knees(rig, feet, cycle):
    """Played by Blender alone. A walk shows the poses between its frames too."""
    cycle = cycle or keys.action_of(rig)
    keys.assign_action(rig, cycle, next(iter(getattr(cycle, "slots", ())), None))
    poses = played(rig, np.arange(*cycle.frame_range, 1 / 3))
    return np.max(
        [knees(rig, feet, {name: each[n::3] for name, each in poses.items()}) for n in range(3)], axis=0
    )


@pytest.mark.parametrize(("name", "clip", "feet", "leg"), WALKERS, ids=lambda each: str(each)[:12])
def test_every_walker_is_planted_through_bends_on_a_slope_and_on_stairs(name, clip, feet, leg):
    rig, cycle = imported(name, clip)
    walks, path = not any(word in (clip or "") for word in ("Jog", "Run")), bends(leg)
    # A knee may be a little brisker than in its clip. Five degrees are too few to see as a pop.
    most = np.maximum(clips_knees(rig, feet, cycle), 5) * 1.4
    found = figures(st.bake_walk(rig, path, cycle))
    assert sorted(each[0] for each in found["contacts"]) == feet
    for share in (0.75, 1, 1.3):
        st.edit(rig, speed=share * found["cycle_speed"])
        poses = played(rig)
        feet_of(rig, feet, leg=leg, poses=poses).check(walks)
        assert (knees(rig, feet, poses) < most * max(share, 1)).all()
    for (land, height), length in [(slope(), 12), (stairs(), 8)]:
        st.bake_walk(rig, line(length), cycle, ground=land)
        poses = played(rig)
        feet_of(rig, feet, height, leg, poses).check(walks)
        assert (knees(rig, feet, poses) < most).all()


def test_a_clip_that_floats_keeps_its_cadence_and_its_straight_legs():
    rig, _ = imported("cesium_man.gltf", None)
    poses = played(st.bake_walk(rig, line(8)), range(60, 300))
    heights = poses["Node_5"][:, 2, 3]
    kicks = np.flatnonzero(np.diff((heights > 0.25).astype(int)) > 0)
    assert np.diff(kicks).mean() == pytest.approx(48, abs=2)
    thigh, shin = (each.name for each in rig.data.bones["Node_5"].parent_recursive[1::-1])
    assert np.quantile(knee_angles(poses, thigh, shin, "Node_5"), 0.2) < 25


@pytest.mark.parametrize("name", ["fox.glb", "kaiju.glb"])
def test_a_tails_skin_stays_out_of_stairs(name):
    (rig, cycle), (land, height) = imported(name, "Walk"), stairs()
    st.bake_walk(rig, st.build_path([(4, 0, 0), (10, 0, 0)]), cycle, ground=land)
    (skin,) = (each for each in rig.children if each.find_armature())
    skin.hide_viewport = False
    for frame in np.linspace(1, figures(rig)["frame_end"], 40).astype(int).tolist():
        bpy.context.scene.frame_set(frame)
        points = vertices(skin)
        assert (points[:, 2] - height(points)).min() > -0.03, frame


def test_a_runner_on_its_toes_stands_on_its_heels():
    rig, cycle = imported(MANNEQUIN, "Jog_Fwd_Loop")
    ankle = played(st.bake_walk(rig, line(9), cycle), [1])["DEF-foot.L"][0, 2, 3]
    assert ankle == pytest.approx(rig.data.bones["DEF-foot.L"].head_local.z, abs=0.005)


@pytest.mark.parametrize(
    ("name", "clip"),
    [
        ("shark.glb", "Swim Vertical"),
        (MANNEQUIN, "Swim_Fwd_Loop"),
        (MANNEQUIN, "Swim_Idle_Loop"),
        ("knight.glb", "Idle"),
    ],
)
def test_a_swim_and_an_idle_are_refused(name, clip):
    rig, cycle = imported(name, clip)
    with pytest.raises(st.SplineToolsError, match="has no steps"):
        st.bake_walk(rig, line(), cycle)


@pytest.fixture
def rigify(tmp_path_factory):
    file = tmp_path_factory.getbasetemp() / "rigify.blend"
    if not file.exists():
        bpy.ops.preferences.addon_enable(module="rigify")
        bpy.ops.object.armature_basic_human_metarig_add()
        bpy.ops.pose.rigify_generate()
        bpy.ops.wm.save_as_mainfile(filepath=str(file))
        bpy.ops.preferences.addon_disable(module="rigify")
    bpy.ops.wm.open_mainfile(filepath=str(file))
    return bpy.data.objects["rig"]


def key_rigify(rig, mode):
    """On its IK controls with root motion on each of them, or on its FK controls in place."""
    frames, channels = np.arange(25), {}
    phases = frames / 24

    def axes(bone):
        return np.array(rig.data.bones[bone].matrix_local)[:3, :3]

    def move(bone, shifts):
        is_local = rig.data.bones[bone].use_local_location
        channels[f'pose.bones["{bone}"].location'] = shifts @ axes(bone) if is_local else shifts

    def turn(bone, turns):
        rig.pose.bones[bone].rotation_mode = "QUATERNION"
        channels[f'pose.bones["{bone}"].rotation_quaternion'] = quaternions_of(
            axes(bone).T @ turns @ axes(bone)
        )

    turns, shifts = walk_cycle(phases)
    travel = np.outer(phases, (0, -1.2, 0)) * (mode == "IK")
    move("torso", shifts + travel - (0, 0, 0.05 * (mode == "IK")))
    for side, offset in (("L", 0), ("R", 0.5)):
        rig.pose.bones[f"thigh_parent.{side}"]["IK_FK"] = float(mode == "FK")
        if mode == "IK":
            ahead, up = stepping(phases + offset, 1.2, 0.6, 0.12)
            move(f"foot_ik.{side}", np.column_stack([0 * up, -ahead, up]) + travel)
            turn(f"foot_heel_ik.{side}", about(np.eye(3)[0], 0.5 * np.clip(-ahead / 0.36, 0, 1) ** 2))
        else:
            above = np.eye(3)
            for ours, theirs in (("Thigh", "thigh_fk"), ("Shin", "shin_fk"), ("Foot", "foot_fk")):
                turn(f"{theirs}.{side}", above.swapaxes(-1, -2) @ turns[f"{ours}.{side}"])
                above = turns[f"{ours}.{side}"]
    key(rig, "Walk", frames, channels)
    rig.update_tag()


def test_rigifys_quadruped_keeps_its_feet_and_its_tail_out_of_stairs():
    bpy.ops.preferences.addon_enable(module="rigify")
    try:
        bpy.ops.object.armature_basic_quadruped_metarig_add()
        bpy.ops.pose.rigify_generate()
    finally:
        bpy.ops.preferences.addon_disable(module="rigify")
    rig, frames, (land, height) = bpy.context.object, np.arange(25), stairs()
    channels = {'pose.bones["torso"].location': np.tile((0, 0, -0.06), (25, 1))}
    for name, offset in {
        "foot_ik.L": 0,
        "foot_ik.R": 0.5,
        "front_foot_ik.L": 0.75,
        "front_foot_ik.R": 0.25,
    }.items():
        ahead, up = stepping(frames / 24 + offset, 0.5, 0.65, 0.07)
        bone, shifts = rig.data.bones[name], np.column_stack([0 * up, -ahead, up])
        axes = np.array(bone.matrix_local)[:3, :3] if bone.use_local_location else np.eye(3)
        channels[f'pose.bones["{name}"].location'] = shifts @ axes
    rig.pose.bones["spine.003"].rotation_quaternion = (1, -0.17, 0, 0)  # It droops.
    key(rig, "Walk", frames, channels)
    poses = played(st.bake_walk(rig, st.build_path([(4, 0, 0), (8, 0, 0)]), ground=land))
    feet_of(rig, [each[0] for each in figures(rig)["contacts"]], height, 0.7, poses).check()
    tips = poses["DEF-spine"][:, :3, 3]
    assert -0.005 < (tips[:, 2] - height(tips)).min() < 0.05


@pytest.mark.parametrize("mode", ["IK", "FK"])
def test_rigify_walks_on_its_own_controls(rigify, mode):
    key_rigify(rigify, mode)
    land, height = stairs()
    st.add_gaze(rigify, "head")
    poses = played(st.bake_walk(rigify, line(5), ground=land, holds=[0, 10, 0]))
    feet_of(rigify, ["DEF-foot.L", "DEF-foot.R"], height, 1.0, poses).check()
    keyed = {each.group.name for each in keys.fcurves_of(rigify)}
    assert not [name for name in keyed if name.startswith(("DEF", "MCH", "ORG")) or "tweak" in name]
    joints = np.array([poses[f"DEF-{name}.L"][:, :3, 3] for name in ("thigh", "shin", "foot")])
    at_rest = sum(rigify.data.bones[f"ORG-{name}.L"].length for name in ("thigh", "shin"))
    assert np.linalg.norm(np.diff(joints, axis=0), axis=2).sum(axis=0).max() < 1.001 * at_rest
    assert np.abs(np.diff(knee_angles(poses, "DEF-thigh.L", "DEF-shin.L", "DEF-foot.L"))).max() < 40
