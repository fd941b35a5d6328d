import itertools
import math

import numpy as np
import pytest
from mathutils import Vector

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.support import add_object, update
from tests.tools.rig.rigs import (
    ARM,
    BODY,
    armature,
    assert_drivers_are_sound,
    at,
    awkward_limb,
    chain,
    degrees,
    direction,
    go_to,
    imported,
    key,
    limb_length,
    local_turn,
    move,
    own_scale,
    pole_error,
    pose,
    random_character,
    rotate,
    world,
)

BENT = (0, 0, 2), (0, -0.1, 1), (0, 0, 0)
STRAIGHT = (0, 0, 2), (0, 0, 1), (0, 0, 0)
LIMB = ("upper", "lower", "end")


def miss(rig, target, names=ARM):
    return (at(rig, names[-1]) - target.matrix_world.translation).length / limb_length(rig, names)


@pytest.mark.parametrize("seed", range(12))
def test_the_hand_lands_and_the_elbow_points_at_the_pole_on_any_rig(seed, capfd):
    rig, random = random_character(seed)
    target, pole = add_object("Target"), add_object("Pole")
    st.add_ik(rig, "hand.L", target, pole if seed % 4 < 2 else None)
    for frame in (1, 7, 4):
        go_to(frame)
        pole.location = world(rig, "arm.L") @ Vector(random.normal(size=3))
        move(
            target,
            world(rig, "arm.L") @ (Vector(random.normal(size=3)).normalized() * random.uniform(0.2, 0.35)),
        )
        assert miss(rig, target) < 1e-5
        assert seed % 4 >= 2 or pole_error(rig, pole) < 0.1
    assert_drivers_are_sound(rig)
    assert "cycle" not in capfd.readouterr().out


@pytest.mark.parametrize("seed", range(30))
def test_the_hand_lands_where_blender_rounds_the_bones_axes(seed):
    rig, random = awkward_limb(seed)
    upper, lower = ((at(rig, a) - at(rig, b)).length for a, b in itertools.pairwise(LIMB))
    target = st.add_ik(rig, "end", add_object())
    for _ in range(3):
        move(target, at(rig, "upper") + direction(random) * random.uniform(abs(upper - lower), upper + lower))
        assert miss(rig, target, LIMB) < 1e-5


@pytest.mark.parametrize("distance", [2, 100])
def test_a_finger_far_from_the_origin_is_off_only_by_blenders_rounding(distance):
    random = np.random.default_rng(distance)
    rig = chain((0.8, 0, 1.4), (0.83, 0.005, 1.4), (0.86, 0, 1.4), random=random)
    rig.location, rig.rotation_euler = (distance, 0, 0), (1, 2, 3)
    target = st.add_ik(rig, "end")
    for _ in range(20):
        move(target, at(rig, "upper") + direction(random) * random.uniform(0.01, 0.06))
        assert (at(rig, "end") - target.location).length < 2e-6 * target.location.length


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("cesium_man.gltf", ("Node_16", "Node_17", "Node_18")),
        ("walk.fbx", ("LeftArm", "LeftForeArm", "Lefthand")),
        ("walk.fbx", ("RightUpLeg", "RightLeg", "RightFoot")),
    ],
)
def test_imported_characters_do_not_jump_and_then_reach_while_they_walk(file, names):
    rig = imported(file)
    go_to(6)
    before, size = [at(rig, name) for name in names], limb_length(rig, names)
    target = st.add_ik(rig, names[-1])
    pole = st.add_pole(rig, names[-1])
    assert max((at(rig, name) - was).length for name, was in zip(names, before, strict=True)) < 2e-5 * size
    for frame in range(1, 30, 4):
        go_to(frame)
        move(
            target,
            at(rig, names[0])
            + Vector((math.sin(frame), math.cos(frame), -1)).normalized() * size * (0.4 + frame / 50),
        )
        assert miss(rig, target, names) < 1e-5
        assert pole_error(rig, pole, names) < 0.1
    assert_drivers_are_sound(rig)


@pytest.mark.parametrize("soft", [0, 0.1])
@pytest.mark.parametrize("joints", [BENT, STRAIGHT])
def test_nothing_moves_when_a_target_and_a_pole_are_made(joints, soft):
    rig = chain(*joints, roll=math.radians(37))
    before = pose(rig)
    st.add_ik(rig, "end", soft=soft)
    assert pose(rig) == pytest.approx(before, abs=1e-3 if soft else 1e-5)
    st.add_pole(rig, "end")
    assert pose(rig) == pytest.approx(before, abs=1e-3 if soft else 1e-5)


def test_nothing_moves_on_a_pose_that_twists_and_kinks_the_hinge():
    rig = chain(*BENT)
    rotate(rig.pose.bones["upper"], (0.3, 0.5, -0.2))
    rotate(rig.pose.bones["lower"], (0.7, 0.9, 0.3))
    before = pose(rig)
    target = st.add_ik(rig, "end")
    st.add_pole(rig, "lower")
    assert pose(rig) == pytest.approx(before, abs=1e-5)
    move(target, (0, 0, -5))
    assert degrees(at(rig, "lower") - at(rig, "upper"), (0, 0, -1)) < 0.01


def test_a_pole_in_the_plane_of_the_limb_moves_nothing():
    rig = chain(*BENT, roll=math.radians(37))
    before = pose(rig)
    st.add_ik(rig, "end", pole=add_object(location=(0, -1, 1)))
    assert pose(rig) == pytest.approx(before, abs=1e-5)


def test_a_straight_limb_bends_towards_its_pole_without_twisting():
    rig = chain(*STRAIGHT, roll=1.0)
    before = pose(rig)
    target = st.add_ik(rig, "end", pole=add_object(location=(3, 4, 1)))
    assert pose(rig) == pytest.approx(before, abs=1e-5)
    move(target, (0, 0, 0.4))
    assert at(rig, "lower")[:] == pytest.approx((0.36, 0.48, 1.2), abs=1e-5)


def test_a_straight_knee_without_a_pole_bends_to_the_front():
    rig = armature({**BODY, "shin.L": ("thigh.L", (0.1, 0, 0.5))}, roll=1.0)
    move(st.add_ik(rig, "foot.L"), (0.1, 0, 0.3))
    assert at(rig, "shin.L").x == pytest.approx(0.1, abs=1e-5)
    assert at(rig, "shin.L").y < -0.2


@pytest.mark.parametrize(("bend_axis", "kink"), [("AUTO", 0), ("X", 0), ("-X", 0.2)])
def test_the_hinge_turns_about_one_axis(bend_axis, kink):
    rig = chain(*BENT, roll=kink)
    rest = local_turn(rig, "lower")
    target = st.add_ik(rig, "end", add_object(), bend_axis=bend_axis)
    for place in ((1, 0, 1), (-0.5, 1, 2), (0.1, 0.2, 1.2)):
        move(target, place)
        assert miss(rig, target, LIMB) < 1e-5
        assert (
            min(degrees(rest.rotation_difference(local_turn(rig, "lower")).axis, (x, 0, 0)) for x in (1, -1))
            < 0.01
        )


def test_far_it_points_straight_and_close_it_folds():
    rig = chain((0, 0, 2), (0, -0.1, 1), (0, 0, 0.4))
    upper, lower = math.hypot(0.1, 1), math.hypot(0.1, 0.6)
    target = st.add_ik(rig, "end", pole=add_object(location=(0, -3, 1)))
    for place, span in (((9, 0, 2), upper + lower), ((0.1, 0, 2), upper - lower), ((0, 0, 7), upper + lower)):
        move(target, place)
        expected = Vector((0, 0, 2)) + (Vector(place) - Vector((0, 0, 2))).normalized() * span
        assert at(rig, "end")[:] == pytest.approx(expected[:], abs=1e-5)
    move(target, (0, 0, 2))
    assert np.isfinite(pose(rig)).all()
    assert_drivers_are_sound(rig)


def test_a_limb_scaled_to_nothing_recovers():
    rig = chain(*BENT)
    key(rig.pose.bones["lower"], "scale", {1: (1, 1, 1), 2: (0, 0, 0)})
    key(rig.pose.bones["upper"], "scale", {1: (1, 1, 1), 2: (1, 1, 1), 3: (0, 0, 0)})
    target = st.add_ik(rig, "end", add_object(location=(1, 0, 1)), add_object(location=(0, -3, 1)), soft=0.05)
    for frame in (2, 3, 1):
        go_to(frame)
        assert np.isfinite(pose(rig)).all()
    assert miss(rig, target, LIMB) < 1e-5


def test_the_elbow_moves_smoothly_as_the_target_sweeps_past_the_pole():
    rig = chain(*BENT)
    target = st.add_ik(rig, "end", pole=add_object(location=(0, -3, 2)))
    elbows = []
    for x in np.linspace(-1, 1, 81):
        move(target, (x, -1.2, 1.7))
        elbows.append(at(rig, "lower"))
    assert np.linalg.norm(np.diff(elbows, axis=0), axis=1).max() < 0.08


def test_a_soft_knee_slows_down_as_it_straightens():
    rig = chain(*STRAIGHT)
    target = st.add_ik(rig, "end", pole=add_object(location=(0, -3, 1)))

    def offsets():
        return [(move(target, (0, 0, 2 - reach)), -at(rig, "lower").y)[1] for reach in (1.96, 1.98, 2.0)]

    assert offsets() == pytest.approx([0.199, 0.141, 0], abs=1e-3)
    st.edit(rig, soft=0.05)
    first, second = -np.diff(offsets())
    assert 0 < second < first < 0.03


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 2, 2)])
def test_the_hand_can_take_the_targets_rotation(scale):
    rig = armature(roll=0.4)
    rig.scale = scale
    before, hand = pose(rig), world(rig, "hand.L").to_3x3()
    target = st.add_ik(rig, "hand.L", match_rotation=True)
    assert pose(rig) == pytest.approx(before, abs=1e-5)
    move(target, at(rig, "arm.L") + Vector((0.2, -0.2, 0.1)))
    assert np.array(world(rig, "hand.L").to_3x3()) == pytest.approx(np.array(hand), abs=1e-5)


def test_a_limb_without_a_hand_reaches_with_its_tip():
    rig = chain((0, 0, 0), (0, 0.05, 0.1), names=("upper", "lower"))
    st.add_ik(rig, "lower", add_object(location=(0.1, 0.05, 0.1)), tip=True)
    assert (world(rig, "lower") @ Vector((0, 0.1, 0)))[:] == pytest.approx((0.1, 0.05, 0.1), abs=2e-6)


@pytest.mark.parametrize(
    ("names", "joints"),
    [
        (("upper", "upper_twist", "lower", "LowerRoll", "end"), {}),
        (("upper", "a", "lower", "b", "end"), {"ball": "upper", "hinge": "lower"}),
    ],
)
def test_twist_bones_may_lie_between_the_joints(names, joints):
    rig = chain((0, 0, 2), (0, -0.05, 1.5), (0, -0.1, 1), (0, -0.05, 0.5), (0, 0, 0), names=names)
    rotate(rig.pose.bones[names[1]], (0, 0.5, 0))
    rotate(rig.pose.bones[names[3]], (0, -0.8, 0))
    target = st.add_ik(rig, "end", add_object(location=(0.5, 0.3, 1)), **joints)
    assert miss(rig, target, LIMB) < 1e-5
    assert degrees(at(rig, names[3]) - at(rig, "lower"), at(rig, "end") - at(rig, "lower")) < 0.01


def test_a_hinge_that_inherits_neither_rotation_nor_scale():
    rig = armature()
    rig.data.bones["forearm.L"].use_inherit_rotation, rig.data.bones["forearm.L"].inherit_scale = (
        False,
        "NONE",
    )
    rig.pose.bones["spine"].scale = (1.3, 1.3, 1.3)
    rotate(rig.pose.bones["spine"], (0.2, 0.1, 0))
    assert miss(rig, st.add_ik(rig, "hand.L", add_object(location=(0.4, -0.3, 1.4)))) < 1e-5


def test_the_users_own_constraints_are_part_of_the_pose():
    rig = armature()
    constraint = rig.pose.bones["arm.L"].constraints.new("COPY_ROTATION")
    constraint.target, constraint.influence = add_object(), 0.4
    before = pose(rig)
    target = st.add_ik(rig, "hand.L")
    assert pose(rig) == pytest.approx(before, abs=1e-5)
    move(target, (0.4, -0.3, 1.4))
    assert miss(rig, target) < 1e-5


def test_it_stays_right_when_the_bones_are_later_moved_scaled_or_switched_to_euler():
    rig = armature()
    target = st.add_ik(rig, "hand.L", add_object(location=(0.4, -0.3, 1.4)))
    for name in ARM:
        key(rig.pose.bones[name], "location", {1: (0, 0, 0), 9: (0.02, 0.03, -0.02)})
        key(rig.pose.bones[name], "scale", {1: (1, 1, 1), 9: (1, 1.2, 1)})
        rig.pose.bones[name].rotation_mode = "ZYX"
    update()
    go_to(6)
    assert miss(rig, target) < 1e-5


def test_a_report_counts_the_frames_out_of_reach():
    rig, target = chain(*STRAIGHT), add_object()
    key(target, "location", {1: (0, 0, 1), 200: (0, 0, 1), 201: (0, 0, -1)})
    st.add_ik(rig, "end", target)
    (recipe,) = recipes_of(rig)
    assert recipe.tool.figures(recipe) == pytest.approx(
        {"frames_out_of_reach": 50, "largest_miss": 1}, abs=1e-5
    )


@pytest.mark.parametrize("space", ["LOCAL", "POSE"])
def test_a_users_constraint_may_work_in_a_bones_space(space):
    rig = armature()
    rotate(rig.pose.bones["forearm.R"], (0.3, 0, 0.2))
    copy = rig.pose.bones["forearm.L"].constraints.new("COPY_ROTATION")
    copy.target, copy.subtarget, copy.influence = rig, "forearm.R", 0.1
    copy.owner_space = copy.target_space = space
    target = add_object("Target", location=(0.4, -0.3, 1.3))
    st.add_ik(rig, "hand.L", target)
    assert (at(rig, "hand.L") - target.location).length < 1e-5


@pytest.mark.parametrize("inherits", ["FULL", "NONE", "ALIGNED"])
@pytest.mark.parametrize("soft", [0, 0.05])
def test_a_stretched_upper_bone_takes_its_stretch_along(inherits, soft):
    rig = chain(*BENT, roll=0.6)
    rig.data.bones["lower"].inherit_scale = inherits
    rig.pose.bones["upper"].scale = (0.9, 1.3, 0.8)
    rotate(rig.pose.bones["lower"], (0.8, 0, 0))
    before, size = pose(rig), limb_length(rig, LIMB)
    target = st.add_ik(rig, "end", soft=soft)
    for add in (lambda: None, lambda: st.add_pole(rig, "end")):
        move(target, target.location)
        home = target.location.copy()
        pole = add()
        assert pose(rig) == pytest.approx(before, abs=1e-5)
        for way in ((1, 0, 0), (0, 0.6, 0.8)):
            move(target, at(rig, "upper") + Vector(way) * 0.94 * size)
            assert miss(rig, target, LIMB) < 1e-5
            assert limb_length(rig, LIMB) == pytest.approx(size, abs=1e-5)
            assert own_scale(rig, "upper") == pytest.approx(np.diag((0.9, 1.3, 0.8)), abs=1e-5)
            assert pole is None or pole_error(rig, pole, LIMB) < 0.1
        move(target, home)
    assert_drivers_are_sound(rig)


def test_the_hand_lands_though_the_hinge_gets_an_armature_constraint():
    rig = armature()
    rotate(rig.pose.bones["hips"], (0, 0.3, 0))
    target = st.add_ik(rig, "hand.L", add_object(location=(0.4, -0.3, 1.35)))
    stack = rig.pose.bones["forearm.L"].constraints
    carrier = stack.new("ARMATURE").targets.new()
    carrier.target, carrier.subtarget = rig, "hips"
    stack.move(1, 0)
    update()
    assert (at(rig, "hand.L") - target.location).length < 1e-5


@pytest.mark.parametrize("turn", [(0, 0, 0, 0), (0, 0, 1, 0), (-3, 0.5, 1, -1), (1e-3, 0, 0, 2e-4)])
def test_the_hand_lands_whatever_the_hinges_quaternion_is(turn):
    rig = armature(roll=0.4)
    target = st.add_ik(rig, "hand.L", add_object(location=(0.4, -0.3, 1.35)))
    rig.pose.bones["forearm.L"].rotation_quaternion = turn
    update()
    assert (at(rig, "hand.L") - target.location).length < 1e-5


def test_of_two_who_hold_each_others_forearm_the_second_matches_its_pose():
    one, other = armature(), armature(name="Other")
    move(other, (0.1, -0.3, 0))
    rotate(one.pose.bones["forearm.L"], (0.8, 0, 0.3))
    update()
    posed = world(one, "forearm.L")
    st.add_ik(one, "hand.L", other, target_bone="forearm.L")
    st.add_ik(other, "hand.L", one, target_bone="forearm.L", match_rotation=True)
    assert np.array(world(other, "hand.L")) == pytest.approx(np.array(posed), abs=1e-5)
