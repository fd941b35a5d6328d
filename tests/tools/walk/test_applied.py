"""Blender keeps an object in place through Apply and Clear Parent by changing values that keys override."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import splinetools as st
from tests.support import add_object, matrices, select, update, vertices
from tests.tools.walk.walkers import bends, character, played, problem

FRAMES = (1, 10, 40, 90)
TIPPED = Matrix.Rotation(np.pi / 2, 4, "X")


def imported():
    """As from a file whose up is Y: its bones lie, and an empty stands it up."""
    rig, holder = character(), add_object("Holder")
    for each in (rig, *rig.children):
        each.data.transform(TIPPED.inverted())
    holder.matrix_basis, rig.parent, rig.location = TIPPED @ Matrix.Scale(1.5, 4), holder, (2, 0, 1)
    update()
    return rig


def joints(rig):
    return np.array(list(played(rig, FRAMES).values()))[..., :3, 3]


def clear_parent(child):
    select(child)
    bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")


def apply_to_parent(child):
    select(child.parent)
    bpy.ops.object.transform_apply()


def apply_parents_scale(child):
    select(child.parent)
    bpy.ops.object.transform_apply(location=False, rotation=False)


def apply_rotation(rig):
    clear_parent(rig)
    select(*rig.children, rig)
    bpy.ops.object.transform_apply(location=False, scale=False)


def apply_rotation_to_all(rig):
    """Not the scale: Blender does not scale the clip's keys with it, so the walk would differ."""
    select(*rig.children, rig.parent, rig)
    bpy.ops.object.transform_apply(location=False, scale=False)


@pytest.mark.parametrize(
    "change",
    [clear_parent, apply_to_parent, apply_parents_scale, apply_rotation, apply_rotation_to_all],
)
def test_it_walks_upright_and_remove_leaves_it_where_it_stood(change):
    rig = imported()
    stood, skin = joints(rig), vertices(rig.children[0])
    walked = joints(st.bake_walk(rig, bends()))
    change(rig)
    update()
    assert problem(rig) == ""
    assert joints(rig) == pytest.approx(walked, abs=2e-3)
    st.remove(rig)
    assert joints(rig) == pytest.approx(stood, abs=1e-4)
    assert vertices(rig.children[0]) == pytest.approx(skin, abs=1e-4)


def test_after_apply_all_transforms_remove_leaves_it_where_it_stood():
    clear_parent(rig := imported())
    stood = joints(rig)
    joints(st.bake_walk(rig, bends()))
    select(rig)
    bpy.ops.object.transform_apply()
    st.remove(rig)
    assert joints(rig) == pytest.approx(stood, abs=1e-4)


def test_a_skin_that_the_walk_parented_goes_back_to_its_place():
    clear_parent(rig := imported())
    clear_parent(skin := rig.children[0])
    before = vertices(skin)
    joints(st.bake_walk(rig, bends()))
    select(rig)
    bpy.ops.object.transform_apply(location=False)
    st.remove(rig)
    assert skin.parent is None
    assert vertices(skin) == pytest.approx(before, abs=1e-4)


def test_bones_that_are_moved_in_edit_mode_leave_the_object_where_it_was():
    rig = imported()
    select(st.bake_walk(rig, bends()))
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.data.edit_bones:
        bone.use_connect = False
    for bone in rig.data.edit_bones:
        bone.head.x += 0.5
        bone.tail.x += 0.5
    bpy.ops.object.mode_set(mode="OBJECT")
    st.remove(rig)
    assert rig.location[:] == pytest.approx((2, 0, 1))


def test_it_goes_with_a_parent_that_is_moved():
    rig = st.bake_walk(imported(), bends())
    rig.parent.location.x = 3
    clear_parent(rig)
    st.remove(rig)
    assert rig.location[:] == pytest.approx((6, -1.5, 0), abs=1e-5)


@pytest.mark.parametrize("change", [clear_parent, apply_to_parent])
@pytest.mark.parametrize("is_scripted", [False, True])
def test_a_following_camera_is_left_where_it_stood_too(change, is_scripted):
    camera, holder = add_object("Camera", bpy.data.cameras.new("Camera")), add_object("Holder")
    holder.location, holder.rotation_euler, holder.scale = (1, 2, 3), (0.3, 0, 1), (2, 2, 2)
    camera.parent, camera.location, camera.rotation_euler = holder, (0, -4, 1), (1.2, 0, 0.2)
    stood = matrices(camera, [30])
    if is_scripted:
        st.bake(camera, st.follow(bends()))
    else:
        st.bake_follow(camera, bends())
    matrices(camera, [30])
    change(camera)
    st.remove(camera)
    assert matrices(camera, [30]) == pytest.approx(stood, abs=1e-4)
