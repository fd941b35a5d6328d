import math

import numpy as np
import pytest
from mathutils import Vector

import splinetools as st
from tests.support import add_object, update
from tests.tools.rig.rigs import (
    BODY,
    armature,
    assert_drivers_are_sound,
    at,
    awkward_limb,
    chain,
    degrees,
    direction,
    gaze_error,
    go_to,
    imported,
    key,
    move,
    own_scale,
    pose,
    random_character,
    rotate,
    sight,
    world,
)

HEAD = Vector((0, 0, 1.6))


def around(angle, height=0.0):
    """A point so many degrees round from the character's front."""
    return HEAD + Vector((math.sin(math.radians(angle)), -math.cos(math.radians(angle)), height)) * 3


@pytest.mark.parametrize("seed", range(20))
def test_the_gaze_is_exact_where_blender_rounds_the_bones_axes(seed):
    rig, random = awkward_limb(seed)
    target = st.add_gaze(rig, "lower", add_object(), look="end", chain=1 + seed % 2)
    for _ in range(3):
        move(target, direction(random) * 20)
        assert degrees(at(rig, "end") - at(rig, "lower"), target.location - at(rig, "lower")) < 0.001


@pytest.mark.parametrize("seed", range(12))
def test_any_rig_looks_at_the_target(seed, capfd):
    rig, random = random_character(seed)
    look = "nose" if seed % 4 < 2 else None
    before = pose(rig)
    target = st.add_gaze(rig, "head", look=look, chain=1 + seed // 4)
    assert pose(rig) == pytest.approx(before, abs=2e-5)
    st.edit(rig, upright=seed % 5 == 0)
    for frame in (1, 7, 4):
        go_to(frame)
        move(target, world(rig, "head") @ Vector(random.normal(size=3) * 2))
        line = at(rig, "nose") - at(rig, "head") if look else sight(rig)
        assert degrees(line, target.location - at(rig, "head")) < 0.01
    assert_drivers_are_sound(rig)
    assert "cycle" not in capfd.readouterr().out


@pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")
@pytest.mark.parametrize(("file", "head"), [("cesium_man.gltf", "Node_20"), ("walk.fbx", "Head")])
def test_imported_characters_face_the_target_and_a_jump_is_as_good_as_playing(file, head):
    rig, target = imported(file), add_object()
    key(target, "location", {1: (2, 1, 2), 20: (-2, -3, 0)})
    st.add_gaze(rig, head, target)
    for frame in range(1, 16):
        go_to(frame)
        assert gaze_error(rig, target.matrix_world.translation, head, front=(1, 0, 0)) < 0.01
    played = pose(rig)
    go_to(2)
    go_to(15)
    assert (pose(rig) == played).all()


@pytest.mark.parametrize("axis", ["X", "-Y", "Z"])
def test_a_chosen_axis_looks_even_straight_behind(axis):
    rig = armature()
    line = world(rig, "head").to_3x3().col["XYZ".index(axis[-1])] * (-1 if "-" in axis else 1)
    target = st.add_gaze(rig, "head", axis=axis)
    for place in (HEAD - line * 2, HEAD - line * 2 + line.orthogonal() * 1e-5, HEAD, Vector((1, 2, 3))):
        move(target, place)
        now = world(rig, "head").to_3x3().col["XYZ".index(axis[-1])] * (-1 if "-" in axis else 1)
        assert degrees(now, place - HEAD) < 0.01


def test_without_feet_the_front_is_minus_y_and_the_user_is_told():
    rig = chain((0, 0, 0), (0, 0, 1), (0, 0, 2), roll=0.7)
    with pytest.warns(st.SplineToolsWarning, match="-Y"):
        target = st.add_gaze(rig, "end")
    assert degrees(target.location - Vector((0, 0, 2)), (0, -1, 0)) < 0.01


def test_without_feet_a_y_up_armature_faces_minus_y_as_it_stands():
    rig = chain((0, 0, 0), (0, 1, 0), (0, 2, 0))
    rig.rotation_euler.x = math.pi / 2
    with pytest.warns(st.SplineToolsWarning, match="-Y"):
        target = st.add_gaze(rig, "end")
    assert degrees(target.location - Vector((0, 0, 2)), (0, -1, 0)) < 0.01


def test_a_limit_is_exact_then_eased_then_let_go():
    rig = armature()
    target = st.add_gaze(rig, "head", limit=math.radians(70))
    turns = {}
    for angle in range(-180, 181, 2):
        move(target, around(angle))
        line = sight(rig)
        turns[angle] = math.degrees(math.atan2(line.x, -line.y))
    assert [turns[angle] for angle in (-56, 20, 56)] == pytest.approx([-56, 20, 56], abs=0.01)
    assert 69 < max(map(abs, turns.values())) <= 70
    assert np.abs(np.diff(list(turns.values()))).max() < 4
    assert turns[180] == pytest.approx(0, abs=0.01)


def test_upright_keeps_the_ears_level():
    rig = armature(roll=0.6)
    rotate(rig.pose.bones["spine"], (0.2, 0, 0.3))
    target = st.add_gaze(rig, "head", add_object(location=around(70, 0.8)))
    assert abs(sight(rig, front=(1, 0, 0)).z) > 0.1
    st.edit(rig, upright=True)
    assert sight(rig, front=(1, 0, 0)).z == pytest.approx(0, abs=1e-5)
    assert sight(rig, front=(0, 0, 1)).z > 0
    assert gaze_error(rig, target.location) < 0.01


def test_spine_neck_and_head_share_the_turn_and_the_eyes_finish_it():
    rig = armature(roll=0.6)
    target = st.add_gaze(rig, "head", add_object(location=around(60)), chain=3)

    def turns():
        return [degrees(sight(rig, name), (0, -1, 0)) for name in ("hips", "spine", "neck", "head")]

    assert turns() == pytest.approx([0, 20, 40, 60], abs=0.01)
    st.edit(rig, left_eye="eye.L", right_eye="eye.R", eye_share=0.25)
    move(target, around(60) + Vector((0, 0, 0.1)))  # Level with the eyes.
    assert turns() == pytest.approx([0, 15, 30, 45], abs=0.01)
    assert max(gaze_error(rig, target.location, eye) for eye in ("eye.L", "eye.R")) < 0.01


@pytest.mark.parametrize("options", [{}, {"chain": 2}])
def test_two_characters_look_at_each_other(options, capfd):
    one, other = armature(name="One"), armature(name="Other")
    key(other, "location", {1: (1, -2, 0), 9: (-2, -1, 0.5)})
    st.add_gaze(one, "head", other.pose.bones["head"])
    st.add_gaze(other, "head", one, target_bone="head", **options)
    go_to(6)
    assert gaze_error(one, at(other, "head")) < 0.01
    assert gaze_error(other, at(one, "head")) < 0.01
    st.remove(one)
    update()
    assert gaze_error(other, at(one, "head")) < 0.01
    assert "cycle" not in capfd.readouterr().out


def test_a_character_watches_its_own_reaching_hand(capfd):
    rig = armature()
    st.add_gaze(rig, "head", (rig, "hand.L"))
    move(st.add_ik(rig, "hand.L"), (0.3, -0.3, 1.5))
    assert gaze_error(rig, (0.3, -0.3, 1.5)) < 0.01
    assert "cycle" not in capfd.readouterr().out


@pytest.mark.parametrize("settings", [{}, {"look": "nose"}, {"chain": 3, "upright": True, "limit": 2.5}])
def test_a_stretched_head_takes_its_stretch_along(settings):
    rig = armature(roll=0.5)
    rig.pose.bones["head"].scale = (0.9, 1.3, 0.8)
    target = st.add_gaze(rig, "head", **settings)
    move(target, around(50, 0.6))
    line = at(rig, "nose") - at(rig, "head") if "look" in settings else sight(rig)
    assert degrees(line, target.location - at(rig, "head")) < 0.01
    assert own_scale(rig, "head") == pytest.approx(np.diag((0.9, 1.3, 0.8)), abs=1e-5)
    assert_drivers_are_sound(rig)


def test_a_stretched_neck_and_eye_take_their_stretch_along():
    rig = armature(roll=0.5)
    rig.data.bones["head"].inherit_scale = "NONE"
    for name in ("neck", "eye.L"):
        rig.pose.bones[name].scale = (0.9, 1.3, 0.8)
    target = st.add_gaze(rig, "head", chain=2, left_eye="eye.L")
    move(target, around(50, 0.6))
    assert gaze_error(rig, target.location, "eye.L") < 0.01
    for name in ("neck", "eye.L"):
        assert own_scale(rig, name) == pytest.approx(np.diag((0.9, 1.3, 0.8)), abs=1e-5)


def test_with_eyes_the_new_target_is_level_with_them_and_they_only_converge():
    rig = armature()
    before = pose(rig, ["head"])
    target = st.add_gaze(rig, "head", left_eye="eye.L", right_eye="eye.R")
    assert pose(rig, ["head"]) == pytest.approx(before, abs=1e-5)
    assert target.location.z == pytest.approx(1.7, abs=1e-5)
    for eye in ("eye.L", "eye.R"):
        assert sight(rig, eye).z == pytest.approx(0, abs=1e-5)
        assert degrees(sight(rig, eye), (0, -1, 0)) < 2


@pytest.mark.parametrize("turn", [(0, 0, 1, 0), (0, 0.6, 0.8, 0), (-0.5, 0.5, 0.5, 0.5), (1e-9, 0, 3, 0)])
def test_nothing_jumps_on_a_head_whose_quaternion_is_a_half_turn(turn):
    rig = armature(BODY)
    rig.pose.bones["head"].rotation_quaternion = turn
    before = pose(rig)
    st.add_gaze(rig, "head")
    assert pose(rig) == pytest.approx(before, abs=1e-5)
