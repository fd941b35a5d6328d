"""What gaze and IK share: refusals, edits, removal, and surviving what users do."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender import drivers, keys
from splinetools.engine.recipe import recipes_of
from tests.support import add_object, run_without_addon, select, snapshot, update
from tests.tools.rig.rigs import (
    BODY,
    armature,
    assert_drivers_are_sound,
    at,
    chain,
    gaze_error,
    go_to,
    helpers,
    imported,
    key,
    move,
    pose,
    real_names,
    rotate,
)

GOAL = (0.4, -0.3, 1.4)


def walker():
    rig = armature(roll=0.3)
    for name in ("spine", "head", "arm.L", "forearm.L"):
        rotate(rig.pose.bones[name], (0.1, 0, 0), 1)
        rotate(rig.pose.bones[name], (-0.1, 0.3, 0.1), 10)
    go_to(5)
    return rig


def rigged(**gaze):
    rig, target = walker(), add_object("Target", location=GOAL)
    st.add_gaze(rig, "head", target, **gaze)
    st.add_ik(rig, "hand.L", target)
    return rig, target


def assert_on_target(rig, point=GOAL, head="head", hand="hand.L"):
    update()
    assert at(rig, hand)[:] == pytest.approx(point, abs=1e-5)
    assert gaze_error(rig, point, head) < 0.01
    assert_drivers_are_sound(rig)


def everything(rig):
    curves = [curve for each in (rig, *helpers(rig)) for curve in drivers.drivers_of(each)]
    return (
        snapshot(),
        len(bpy.data.armatures),
        [each.name for each in rig.data.collections_all],
        {b.name: ([c.name for c in b.constraints], b.bone.use_connect) for b in rig.pose.bones},
        {b.name: sorted(b.keys()) for b in rig.pose.bones},
        sorted((each.data_path, each.array_index, each.driver.expression) for each in curves),
    )


def rest(rig):
    return np.array([rig.data.bones[name].matrix_local for name in real_names(rig)])


@pytest.mark.parametrize("make", [armature, walker, lambda: imported("walk.fbx")])
def test_remove_leaves_the_armature_as_it_was(make):
    rig = make()
    head, hand = ("head", "hand.L") if "head" in rig.data.bones else ("Head", "Lefthand")
    before, shape, posed = everything(rig), rest(rig), pose(rig)
    move(st.add_gaze(rig, head, chain=2), (1, 2, 3))
    move(st.add_ik(rig, hand), GOAL)
    st.add_pole(rig, hand)
    rig.pose.bones[head].constraints[0].keyframe_insert("influence")
    st.remove(rig, bone=head)
    assert len(recipes_of(rig)) == 1
    st.remove(rig)
    assert everything(rig) == before
    assert np.abs(rest(rig) - shape).max() < 2e-6 * np.abs(shape).max()
    assert np.abs(pose(rig) - posed).max() < 1e-5 * np.abs(posed).max()


def test_adding_again_replaces():
    rig = armature()
    st.add_ik(rig, "hand.L")
    st.add_gaze(rig, "head")
    before = everything(rig)
    target = st.add_ik(rig, "hand.L")
    st.add_gaze(rig, "head")
    assert everything(rig)[1:] == before[1:]
    assert len(bpy.context.scene.objects) == 3
    assert st.add_ik(rig, "hand.L", target, soft=0.1) == target
    st.remove(rig)
    assert bpy.data.objects.keys() == ["Rig"]


def test_a_made_target_stays_while_something_else_uses_it():
    rig = armature()
    target = st.add_ik(rig, "hand.L")
    st.add_gaze(rig, "head", target)
    st.remove(rig, "add_ik")
    move(target, GOAL)
    assert gaze_error(rig, GOAL) < 0.01


def test_influence_can_be_keyed_and_at_zero_the_pose_is_the_original():
    original = pose(walker())
    rig, _ = rigged(chain=2)
    for name in ("head", "arm.L"):
        key(rig.pose.bones[name].constraints[0], "influence", {5: 0, 9: 1})
    st.rebuild(rig)
    go_to(5)
    assert pose(rig) == pytest.approx(original, abs=2e-6)
    assert st.settings_of(rig)["influence"] == 0
    go_to(9)
    assert_on_target(rig)


def test_every_bone_can_be_renamed_to_anything():
    rig, target = rigged()
    names = {"head": 'tête "a" \\', "hand.L": "h" * 63, "arm.L": "forearm", "forearm.L": 'x"].y["'}
    for index, bone in enumerate(rig.data.bones):
        bone.name = names.get(bone.name, f"bone {index}")
    rig.name, target.name = 'a "rig"', "\\"
    go_to(8)  # No handler runs on a frame change: this is Blender's own mending.
    assert at(rig, names["hand.L"])[:] == pytest.approx(GOAL, abs=1e-5)
    assert_on_target(rig, head=names["head"], hand=names["hand.L"])
    st.rebuild(rig)
    assert_on_target(rig, head=names["head"], hand=names["hand.L"])
    st.remove(rig, bone=names["head"])
    st.remove(rig, bone=names["hand.L"])
    assert len(rig.data.bones) == len(BODY)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_has_rigs_of_its_own(linked):
    rig, _ = rigged()
    select(rig)
    bpy.ops.object.duplicate(linked=linked)
    copy = bpy.context.object
    move(copy, (0.05, -0.1, 0))
    assert_on_target(copy)
    st.edit(copy, "add_gaze", chain=2)
    assert_on_target(rig)
    st.remove(rig)
    assert_on_target(copy)
    st.remove(copy)
    assert len(copy.data.bones) == len(rig.data.bones) == len(BODY)


def test_clearing_the_pose_and_editing_the_rest_pose():
    rig, _ = rigged()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    assert_on_target(rig)
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["forearm.L"].head.y += 0.05
    rig.data.edit_bones["arm.L"].head.z += 0.03
    rig.data.edit_bones["head"].roll += 1
    with pytest.raises(st.SplineToolsError, match="Edit Mode"):
        st.add_ik(rig, "hand.R")
    bpy.ops.object.mode_set(mode="POSE")
    assert_on_target(rig)
    assert rig.mode == "POSE"


def test_it_plays_without_the_addon_and_can_be_appended(tmp_path):
    rig, target = rigged(chain=2, limit=2.0, upright=True)
    key(target, "location", {1: GOAL, 10: (0.3, -0.4, 1.6)})
    go_to(8)
    expected, names = pose(rig), real_names(rig)
    go_to(1)
    file = tmp_path / "rig.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(file), copy=True)
    script = f"""
bpy.context.scene.frame_set(8)
result = [bpy.data.objects["Rig"].pose.bones[name].matrix for name in {names}]"""
    assert run_without_addon(file, script) == pytest.approx(expected, abs=1e-6)

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{file}/Object/", filename="Rig")
    go_to(1)
    st.edit(bpy.data.objects["Rig"], "add_gaze", chain=1)
    assert_on_target(bpy.data.objects["Rig"])

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.link(directory=f"{file}/Object/", filename="Rig")
    with pytest.raises(st.SplineToolsError, match="linked"):
        st.add_ik(bpy.data.objects["Rig"], "hand.R")


def test_the_users_mode_and_selection_stay_and_helpers_are_out_of_sight():
    rig, other = armature(), armature(name="Other")
    select(rig, other)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    rig.data.bones.active = rig.data.bones["hand.L"]
    before = sorted(bone.name for bone in bpy.context.selected_pose_bones)
    st.add_ik(rig, "hand.L")
    st.add_gaze(other, "head")
    assert (rig.mode, other.mode, bpy.context.object) == ("POSE", "POSE", other)
    assert set(bpy.context.selected_objects) == {rig, other}
    assert sorted(bone.name for bone in bpy.context.selected_pose_bones) == before
    assert rig.data.bones.active.name == "hand.L"
    bpy.ops.pose.reveal()
    assert {bone.name for bone in bpy.context.visible_pose_bones} == set(BODY)


def test_a_hidden_armature_can_be_rigged():
    rig = walker()
    expected = at(rig, "hand.L")
    rig.hide_viewport = True
    go_to(9)
    go_to(5)
    assert st.add_ik(rig, "hand.L").location[:] == pytest.approx(expected[:], abs=1e-5)


def test_settings_that_need_other_helpers_change_in_the_panel_in_pose_mode():
    rig, _ = rigged()
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    gaze, ik = (recipe.stored for recipe in recipes_of(rig))
    gaze.upright, gaze.limit = True, 3.0
    ik.soft, ik.pole = 0.01, add_object(location=(0, 2, 0))
    gaze.target = ik.target = add_object(location=(0.3, -0.3, 1.5))
    rig.pose.bones["forearm.L"].location.x = 0.02
    assert_on_target(rig, (0.3, -0.3, 1.5))
    rig.pose.bones["forearm.L"].scale.y = 1.1
    assert_on_target(rig, (0.3, -0.3, 1.5))
    assert (bpy.context.mode, bpy.context.object, len(helpers(rig))) == ("POSE", rig, 2)
    assert sum("Helper" in each.name for each in bpy.data.objects) == 2


def test_a_rig_whose_target_is_deleted_rests_until_it_gets_another():
    original = pose(walker())
    rig, target = rigged()
    bpy.data.objects.remove(target)
    update()
    assert pose(rig) == pytest.approx(original, abs=2e-6)
    assert "no target" in recipes_of(rig)[0].notes[0]
    target = add_object(location=GOAL)
    for recipe in recipes_of(rig):
        recipe.stored.target = target
    assert_on_target(rig)


def held_by(rig, bone):
    held = add_object("Held")
    held.parent, held.parent_type, held.parent_bone = rig, "BONE", bone
    return held


def following(other):
    follower = add_object("Follower")
    follower.constraints.new("COPY_LOCATION").target = other
    return follower


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda rig: st.add_ik(rig, "spine"), "no grandparent"),
        (lambda rig: st.add_ik(rig, "hnad.L"), 'Did you mean "hand.L"'),
        (lambda rig: st.add_ik(rig, "hand.L", "Held"), "moves with"),
        (lambda rig: st.add_ik(rig, "hand.L", pole="Follower"), "moves with"),
        (lambda rig: st.add_ik(rig, "hand.L", bend_axis="Y"), "runs along"),
        (lambda rig: st.add_ik(rig, "hand.L", hinge="neck"), "does not hang from"),
        (lambda rig: st.add_ik(rig, "foot.R"), "already moved"),
        (lambda rig: st.add_gaze(rig, "head", rig.pose.bones["nose"]), "moves with"),
        (lambda rig: st.add_gaze(rig, "head", "Held", target_bone="nose"), "needs an armature"),
        (lambda rig: st.add_gaze(rig, "head", look="hips"), "does not hang from"),
        (lambda rig: st.add_gaze(rig, "head", chain=9), "too few parents"),
        (lambda rig: st.add_gaze(rig, "shin.L"), "already turned"),
        (lambda rig: st.add_pole(rig, "hand.L"), "not part of a limb"),
    ],
)
def test_what_cannot_work_is_refused_and_changes_nothing(call, reason):
    rig = armature()
    following(held_by(rig, "hand.L"))
    rig.pose.bones["shin.R"].constraints.new("IK").chain_count = 2
    st.add_ik(rig, "foot.L")
    before = everything(rig)
    with pytest.raises(st.SplineToolsError, match=reason):
        call(rig)
    assert everything(rig) == before


def test_a_link_of_no_length_is_refused():
    with pytest.raises(st.SplineToolsError, match="no length"):
        st.add_ik(chain((0, 0, 1), (0, 0, 1), (0, 0, 0)), "end")


@pytest.mark.parametrize(
    "call",
    [
        lambda rig: st.add_ik(rig, "foot.L"),
        lambda rig: st.add_pole(rig, "hand.L"),
        lambda rig: st.add_gaze(rig, "head", chain=3, influence=0.5),
    ],
)
def test_failing_half_way_changes_nothing(call, monkeypatch):
    rig, _ = rigged()
    before, drive, calls = everything(rig), drivers.drive, iter(range(1000))

    def failing(*arguments):
        if next(calls) == 6:
            raise MemoryError
        return drive(*arguments)

    monkeypatch.setattr(drivers, "drive", failing)
    with pytest.raises(MemoryError):
        call(rig)
    assert everything(rig) == before
    assert_on_target(rig)


def test_undo_and_redo():
    armature()
    bpy.ops.ed.undo_push()
    move(st.add_ik(bpy.data.objects["Rig"], "hand.L"), GOAL)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert bpy.data.objects.keys() == ["Rig"]
    bpy.ops.ed.redo()
    assert at(bpy.data.objects["Rig"], "hand.L")[:] == pytest.approx(GOAL, abs=1e-5)


def test_a_scale_that_is_keyed_later_in_a_muted_clip_is_followed():
    rig = walker()
    clip = rig.animation_data.action
    key(rig.pose.bones["arm.L"], "scale", {1: (1, 1, 1), 9: (1, 1, 1)})
    track = rig.animation_data.nla_tracks.new()
    strip = track.strips.new("Clip", 1, clip)
    track.mute, rig.animation_data.action = True, None
    st.add_ik(rig, "hand.L", add_object(location=GOAL))
    for curve in keys.strip_fcurves(strip):
        if curve.data_path.endswith("scale"):
            curve.keyframe_points[1].co.y = 1.3
    track.mute = False
    update()
    go_to(9)
    assert at(rig, "hand.L")[:] == pytest.approx(GOAL, abs=1e-5)
