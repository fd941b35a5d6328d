"""Finding a skeleton's front, a limb's real joints and the way that it bends."""

import itertools
import math

import numpy as np
import pytest
from mathutils import Vector

import splinetools as st
from splinetools.blender.skeleton import facing_of
from splinetools.engine import live
from splinetools.engine.recipe import recipes_of
from tests.support import add_object, update
from tests.tools.rig.rigs import (
    ARM,
    BODY,
    armature,
    assert_drivers_are_sound,
    at,
    degrees,
    go_to,
    imported,
    limb_length,
    local_turn,
    move,
    pose,
    rotate,
    world,
)

pytestmark = pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")
LEG = ("thigh.L", "shin.L", "foot.L")


def with_bones(**changes):
    """BODY with bones of its left side changed or added."""
    bones, ordered = BODY | {f"{name}.L": value for name, value in changes.items()}, {}
    while len(ordered) < len(bones):
        ordered |= {name: each for name, each in bones.items() if each[0] is None or each[0] in ordered}
    return armature(ordered, roll=0.4)


def with_legs(*joints):
    parents = ("hips", "thigh.{}", "shin.{}", "foot.{}")
    toe = np.add(joints[-1], (0, -0.14, -0.06))
    legs = {
        f"{name}.{side}": (parent.format(side), (x * sign, y, z))
        for side, sign in (("L", 1), ("R", -1))
        for name, parent, (x, y, z) in zip(
            ("thigh", "shin", "foot", "toe"), parents, (*joints, toe), strict=True
        )
    }
    return armature(BODY | legs, roll=0.4)


def turned(rig):
    return {bone.name for bone in rig.pose.bones if any(not each.mute for each in bone.constraints)}


def knee_way(rig):
    hip, knee, ankle = (at(rig, name) for name in LEG)
    return knee - hip - (knee - hip).project(ankle - hip)


@pytest.mark.parametrize("file", ["knight.glb", "kaiju.glb", "fox.glb", "shark.glb"])
def test_imported_skeletons_face_minus_y(file):
    assert np.array(facing_of(imported(file))) == pytest.approx(np.array([(0, -1, 0), (0, 0, 1)]))


def test_the_knights_controls_and_short_bones_stand_for_its_limbs():
    rig = imported("knight.glb")
    arm = ("hand.l", "wrist.l", "handslot.l", "handIK.l")
    for pick in (*arm, "foot.l", "toes.l", "IK-foot.l", "IK-toe.l", "control-toe-roll.l"):
        st.add_ik(rig, pick)
        assert turned(rig) == {f"{part}{'arm' if pick in arm else 'leg'}.l" for part in ("upper", "lower")}
        st.remove(rig)


@pytest.mark.parametrize("file", ["kaiju.glb", "fox.glb"])
def test_an_imported_hind_leg_bends_at_the_knee_from_ankle_to_toe_tip(file):
    rig = imported(file)
    for pick in ("Ankle", "Foot", "Foot_1", "Tip"):
        st.add_ik(rig, f"Back_Leg_{pick}_L")
        assert turned(rig) == {"Back_Leg_Upper_L", "Back_Leg_Lower_L"}
        st.remove(rig)


WRIST = {"wrist": ("forearm.L", (0.74, 0, 1.37)), "hand": ("wrist.L", (0.8, -0.04, 1.35))}
TWISTS = {
    "a": ("arm.L", (0.34, 0.03, 1.425)),
    "forearm": ("a.L", (0.48, 0.06, 1.4)),
    "b": ("forearm.L", (0.61, 0.03, 1.385)),
    "hand": ("b.L", (0.74, 0, 1.37)),
}
COLLARBONE = {
    "collar": ("spine", (0.05, 0, 1.45)),
    "arm": ("collar.L", (0.2, 0, 1.45)),
    "forearm": ("arm.L", (0.48, 0, 1.45)),
    "hand": ("forearm.L", (0.74, 0, 1.45)),
}


@pytest.mark.parametrize("bones", [WRIST, TWISTS, COLLARBONE])
def test_the_elbow_bends_and_no_bone_beside_it(bones):
    rig = with_bones(**bones)
    hand = local_turn(rig, "hand.L")
    move(st.add_ik(rig, "hand.L"), (0.4, -0.25, 1.4))
    assert turned(rig) == {"arm.L", "forearm.L"}
    assert at(rig, "hand.L")[:] == pytest.approx((0.4, -0.25, 1.4), abs=1e-5)
    assert local_turn(rig, "hand.L")[:] == pytest.approx(hand[:], abs=1e-5)


def on_both_sides(parent, *joints):
    """BODY with a chain of these names and heads in place of its arms or its legs."""
    replaced = ("arm", "forearm", "hand") if parent == "spine" else ("thigh", "shin", "foot", "toe")
    bones = {name: each for name, each in BODY.items() if name[:-2] not in replaced}
    for side, sign in (("L", 1), ("R", -1)):
        above = parent
        for name, x, y, z in joints:
            bones[f"{name}.{side}"], above = (above, (x * sign, y, z)), f"{name}.{side}"
    return armature(bones, roll=0.4)


@pytest.mark.parametrize("collar", [[], [("collar", 0.03, -0.03, 1.45)]], ids=["bare", "collarbone"])
@pytest.mark.parametrize("elbow", [0, 0.02])
@pytest.mark.parametrize("twists", ["a", "b", "ab"])
def test_twist_bones_need_no_name_even_in_a_straight_arm(twists, elbow, collar):
    joints = [("arm", 0.2, 0), ("a", 0.34, 0.5), ("forearm", 0.48, 1), ("b", 0.61, 0.5), ("hand", 0.74, 0)]
    kept = [(name, x, share * elbow, 1.45) for name, x, share in joints if len(name) > 1 or name in twists]
    rig = on_both_sides("spine", *collar, *kept)
    st.add_ik(rig, "hand.L")
    assert turned(rig) == {"arm.L", "forearm.L"}


def test_twist_bones_beside_the_arm_do_not_end_it():
    beside = {"a": ("forearm.L", (0.55, 0.044, 1.392)), "b": ("a.L", (0.65, 0.021, 1.38))}
    rig = with_bones(**WRIST, **beside)
    st.add_ik(rig, "hand.L")
    assert turned(rig) == {"arm.L", "forearm.L"}


@pytest.mark.parametrize("knee", [(0.1, 0, 0.5), (0.1, -0.02, 0.5), (0.1, -0.01, 0.2)])
def test_a_knee_bends_to_the_front_for_a_toe_too(knee):
    rig = with_legs((0.1, 0, 2 * knee[2] - 0.08), knee, (0.1, 0, 0.08))
    before = pose(rig)
    target = st.add_ik(rig, "toe.L")
    assert pose(rig) == pytest.approx(before, abs=2e-4)
    move(target, target.location.lerp(at(rig, "thigh.L"), 0.3))
    assert turned(rig) == {"thigh.L", "shin.L"}
    assert at(rig, "toe.L")[:] == pytest.approx(target.location[:], abs=1e-5)
    assert knee_way(rig).y < -0.05


def test_a_fingers_ik_stays_in_the_finger():
    fingers = {
        f"{name}{n}": (f"{name}{n - 1}.L" if n else "hand.L", (x, y, 1.37 - 0.002 * n * n))
        for name, y in (("index", -0.02), ("ring", 0.02))
        for n, x in enumerate((0.84, 0.87, 0.89))
    }
    rig = with_bones(**fingers)
    st.add_ik(rig, "index2.L")
    assert turned(rig) == {"index0.L", "index1.L"}


def test_a_limb_from_the_first_release_keeps_its_joints():
    rig = with_bones(**WRIST)
    st.add_ik(rig, "hand.L", add_object(location=(0.6, -0.2, 1.4)), hinge="wrist.L")
    before, (recipe,) = pose(rig), recipes_of(rig)
    recipe.stored.property_unset("hinge")
    recipe.item.version = 1
    live.mark_all_dirty()
    update()
    st.rebuild(rig)
    assert pose(rig) == pytest.approx(before, abs=1e-6)


@pytest.mark.parametrize("has_pole", [False, True])
@pytest.mark.parametrize(
    "joints",
    [
        [(0.2, -0.625, 0.94), (0.15, -0.6, 0.52), (0.15, -0.555, 0.22)],
        [(0.1, 0, 0.95), (0.12, 0, 0.5), (0.1, 0, 0.08)],
        [(0.1, 0, 0.95), (0.1, 0.01, 0.5), (0.1, 0, 0.08)],
    ],
    ids=["knock knees", "bow legs", "locked knees"],
)
def test_a_standing_leg_bends_to_the_front(joints, has_pole):
    rig = with_legs(*joints)
    before = pose(rig)
    target = st.add_ik(rig, "foot.L")
    if has_pole:
        st.add_pole(rig, "foot.L")
    assert pose(rig) == pytest.approx(before, abs=2e-4)
    move(target, target.location.lerp(joints[0], 0.3))
    assert at(rig, "foot.L")[:] == pytest.approx(target.location[:], abs=1e-5)
    way = knee_way(rig)
    assert degrees((way.x, way.y, 0), (0, -1, 0)) < 3
    assert_drivers_are_sound(rig)


@pytest.mark.parametrize("knee_y", [0, -0.04])
def test_a_knee_that_is_posed_backwards_stays_and_then_bends_to_the_front(knee_y):
    rig = with_legs((0.1, 0, 0.95), (0.1, knee_y, 0.5), (0.1, 0, 0.08))
    shin = rig.pose.bones["shin.L"]
    side = shin.bone.matrix_local.to_3x3().inverted() @ Vector((1, 0, 0))
    for frame, angle in ((1, -math.radians(15) + knee_y / 0.217), (9, 0.1)):
        shin.rotation_quaternion = (math.cos(angle / 2), *(side * math.sin(angle / 2)))
        shin.keyframe_insert("rotation_quaternion", frame=frame)
    go_to(1)
    before = pose(rig)
    assert knee_way(rig).y > 0.05
    target = st.add_ik(rig, "foot.L")
    assert pose(rig) == pytest.approx(before, abs=1e-5)
    home, knees = target.location.copy(), []
    for share in np.linspace(0, 0.05, 60):
        move(target, home.lerp((0.1, 0, 0.95), share))
        assert at(rig, "foot.L")[:] == pytest.approx(target.location[:], abs=1e-5)
        knees.append(at(rig, "shin.L"))
    assert np.linalg.norm(np.diff(knees, axis=0), axis=1).max() < 0.02
    assert knee_way(rig).y < -0.1
    go_to(9)
    move(target, home)
    assert knee_way(rig).y < -0.05


@pytest.mark.parametrize(("bones", "knee_x"), [(ARM, 0.1), (LEG, 0.1), (LEG, 0.12)])
def test_a_kinked_limb_with_a_pole_does_not_roll_as_it_comes_straight(bones, knee_x):
    rig = with_legs((0.1, 0, 0.95), (knee_x, -0.02, 0.5), (0.1, 0, 0.08))
    rotate(rig.pose.bones[bones[1]], (0.6, 0, 0.3))
    target = st.add_ik(rig, bones[2])
    st.add_pole(rig, bones[2])
    start, turns = at(rig, bones[0]), []
    span = (target.location - start).normalized() * limb_length(rig, bones)
    for bend in np.linspace(0.2, 0, 21):
        move(target, start + span * math.cos(bend / 2))
        turns.append(world(rig, bones[0]).to_quaternion())
    steps = [one.rotation_difference(other).angle for one, other in itertools.pairwise(turns)]
    assert max(min(each, math.tau - each) for each in steps) < math.radians(2)


@pytest.mark.parametrize("seed", range(24))
def test_nothing_jumps_in_any_pose(seed):
    random = np.random.default_rng(seed)
    rig = with_legs(
        (0.1, 0, 0.95), np.add((0.1, 0, 0.5), random.normal(size=3) * 0.02 * (seed % 3)), (0.1, 0, 0.08)
    )
    for bone in rig.pose.bones:
        rotate(bone, random.uniform(-1, 1, 3) * (0.02, 0.3, 0.8, 2.5)[seed % 4])
    before = pose(rig)
    for name in ("foot.L", "hand.R"):
        st.add_ik(rig, name, soft=0.05 * (seed > 19))
        st.add_pole(rig, name)
    st.add_gaze(rig, "head")
    assert pose(rig) == pytest.approx(before, abs=5e-4)
    assert_drivers_are_sound(rig)


@pytest.mark.parametrize("pick", ["hand.L", "grip.L"])
def test_a_limb_with_blenders_own_ik_is_led_by_its_control(pick, capfd):
    rig = with_bones(grip=(None, BODY["hand.L"][1]))
    rig.data.bones["grip.L"].use_deform = False
    solver = rig.pose.bones["forearm.L"].constraints.new("IK")
    solver.target, solver.subtarget, solver.chain_count = rig, "grip.L", 2
    rig.pose.bones["grip.L"].location = (0.5, 0.1, 0)
    before = pose(rig)
    target = st.add_ik(rig, pick, match_rotation=True)
    assert pose(rig) == pytest.approx(before, abs=1e-4)
    move(target, (0.4, -0.3, 1.4))
    assert at(rig, "hand.L")[:] == pytest.approx((0.4, -0.3, 1.4), abs=1e-3)
    with pytest.raises(st.SplineToolsError, match="own IK"):
        st.add_pole(rig, pick)
    st.freeze(rig, 1, 2)
    assert at(rig, "hand.L")[:] == pytest.approx((0.4, -0.3, 1.4), abs=1e-3)
    assert "cycle" not in capfd.readouterr().out
