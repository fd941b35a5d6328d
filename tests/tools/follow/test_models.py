"""Models as people bring them: stood up by a rotation or a parent, and facing any way."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector

import splinetools as st
from splinetools.engine import live
from splinetools.engine.recipe import recipes_of
from splinetools.tools.follow.standing import Standing
from tests.support import add_empties, add_object, evaluated, matrices, select, update
from tests.tools.rig.rigs import BODY, armature, at, degrees, go_to, imported

WAY, UP = (0.6, 0.8, 0), (0, 0, 1)


@pytest.fixture
def path():
    return st.build_path(add_empties([(0, 0, 0), (30, 40, 0)]))


def pointing(body, axis, frame=20):
    return matrices(body, [frame])[0, :3, :3] @ np.array(axis)


def stood_up(name="Model", yaw=0.0):
    model = add_object(name)
    model.rotation_euler, model.scale = (math.pi / 2, 0, yaw), (0.01,) * 3
    return model


def turned_body(turn):
    return armature({name: (parent, (turn @ Vector(head))[:]) for name, (parent, head) in BODY.items()})


def assert_walks_upright(rig, hips=("thigh.L", "thigh.R"), head="head", within=0.01):
    go_to(20)
    left, right = (at(rig, name) for name in hips)
    assert degrees((left - right).cross(UP), WAY) < within
    assert degrees(at(rig, head) - (left + right) / 2, UP) < within


@pytest.mark.parametrize("yaw", [0, 2])
@pytest.mark.parametrize("bake", [st.bake_follow, lambda body, path: st.bake(body, st.follow(path))])
def test_a_y_up_model_stays_upright_however_often_it_is_baked(path, bake, yaw):
    model = stood_up(yaw=yaw)
    for _ in range(2):
        bake(model, path)
        assert degrees(pointing(model, (0, 1, 0)), UP) < 0.01
        assert degrees(pointing(model, (0, 0, 1)), WAY) < 0.01


def test_a_chosen_axis_leads_a_model_that_stays_upright(path):
    model = st.bake_follow(stood_up(), path, forward="X")
    assert degrees(pointing(model, (0, 1, 0)), UP) < 0.01
    assert degrees(pointing(model, (1, 0, 0)), WAY) < 0.01


@pytest.mark.parametrize("rotation", [(0, 0, 0), (0, 0, 2), (0.6, 0.3, 1)])
def test_an_upright_or_tilted_object_leads_with_minus_y(path, rotation):
    body = add_object()
    body.rotation_euler = rotation
    st.bake_follow(body, path)
    assert degrees(pointing(body, (0, -1, 0)), WAY) < 0.01
    assert degrees(pointing(body, UP), UP) < 0.01


def test_a_group_on_a_steep_path_is_rebuilt_the_same_on_any_frame():
    path = st.build_path(add_empties([(0, 0, 0), (10, 0, 0), (11, 0, 30)]))
    first, second = stood_up(), stood_up("Second")
    st.bake_follow(first, path, group=[second])
    before = [matrices(each, [1, 30, 60]) for each in (first, second)]
    st.rebuild(first)
    assert np.allclose([matrices(each, [1, 30, 60]) for each in (first, second)], before, atol=1e-6)
    assert degrees(pointing(first, (0, 1, 0), 1), UP) < 30


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("follower", ["root", "armature"])
@pytest.mark.parametrize("angles", [(0, 0, 90), (0, 0, 180), (-90, 0, 0), (90, 90, 0), (0, 0, 40)])
def test_a_character_leads_with_its_skeletons_front(path, angles, follower, mirror):
    turn = Euler(np.radians(angles)).to_matrix()
    rig, root = turned_body(turn), add_object("Root")
    rig.parent, rig.scale = root, (2, 2, 2)
    root.matrix_basis = (Matrix.Rotation(1, 3, "Z") @ turn.inverted()).to_4x4()
    if mirror < 0:
        rig.matrix_basis = (turn @ Matrix.Diagonal((-1, 1, 1)) @ turn.inverted()).to_4x4()
    st.bake_follow(root if follower == "root" else rig, path)
    assert_walks_upright(rig, ("thigh.L", "thigh.R")[::mirror])


@pytest.mark.parametrize(
    ("file", "hips", "head"),
    [
        ("cesium_man.gltf", ("Node_3", "Node_7"), "Node_20"),
        ("walk.fbx", ("LeftUpLeg", "RightUpLeg"), "Head"),
        ("knight.glb", ("upperleg.l", "upperleg.r"), "head"),
    ],
)
def test_imported_characters_walk_upright_and_forwards(path, file, hips, head):
    rig = imported(file)
    rig.data.pose_position = "REST"
    st.bake_follow(rig.parent or rig, path)
    assert_walks_upright(rig, hips[:: -1 if "cesium" in file else 1], head, within=10)


def from_its_hips(scale=1.0):
    rig = armature({name: (parent, (x, y, z - 1)) for name, (parent, (x, y, z)) in BODY.items()})
    rig.scale = (scale,) * 3
    return rig


def height_of(rig, bone="toe.L"):
    go_to(20)
    return at(rig, bone).z


@pytest.mark.parametrize("rotation", ["PATH", "KEEP"])
def test_characters_whose_origins_are_their_hips_stand_on_the_path(path, rotation):
    tall, small, usual = from_its_hips(), from_its_hips(0.5), armature()
    st.bake_follow(tall, path, group=[small, usual], spacing=2, rotation=rotation)
    assert [height_of(each) for each in (tall, small, usual)] == pytest.approx([0, 0, 0.02], abs=1e-5)
    small.scale = (2, 2, 2)
    st.edit(tall, offset_up=1)
    assert [height_of(each) for each in (tall, small, usual)] == pytest.approx([1, 1, 1.02], abs=1e-5)


def test_it_still_does_once_its_scale_is_applied(path):
    rig = st.bake_follow(from_its_hips(0.5), path)
    select(rig)
    bpy.ops.object.transform_apply(location=False, rotation=False, scale=True)
    update()
    assert rig.scale[:] == (1, 1, 1)
    assert height_of(rig) == pytest.approx(0, abs=1e-5)


def test_so_does_one_that_a_generator_leads(path):
    assert height_of(st.bake(from_its_hips(), st.follow(path))) == pytest.approx(0, abs=1e-5)


def test_motion_capture_stands_on_the_path(path):
    rig = st.bake_follow(imported("walk.fbx"), path)
    lowest = min(height_of(rig, f"Bip01{side}Toe0Nub") for side in "LR")
    assert abs(lowest) < 0.1 * height_of(rig, "Head")


def test_a_swimmer_has_its_origin_on_the_path(path):
    shark = st.bake_follow(imported("shark.glb"), path)
    assert matrices(shark, [20])[0, 2, 3] == pytest.approx(0, abs=1e-5)


def test_a_character_from_the_first_release_keeps_its_height(path):
    rig = st.bake_follow(from_its_hips(), path)
    (recipe,) = recipes_of(rig)
    Standing.of(recipe).above_feet, recipe.item.version = 0.0, 1
    live.mark_all_dirty()
    update()
    st.rebuild(rig)
    assert height_of(rig, "hips") == pytest.approx(0, abs=1e-5)


def test_a_follower_from_the_first_release_keeps_its_motion(path):
    model = st.bake_follow(stood_up(), path)
    (recipe,) = recipes_of(model)
    recipe.item.version = 1
    live.mark_all_dirty()
    update()
    st.rebuild(model)
    assert degrees(pointing(model, (0, -1, 0)), WAY) < 0.01


@pytest.mark.parametrize("whole", [False, True])
def test_placed_copies_of_a_character_face_along_the_path(path, whole):
    rig = turned_body(Matrix.Rotation(math.pi / 2, 3, "Z"))
    skin = add_object("Skin", bpy.data.meshes.new("Skin"))
    skin.data.from_pydata([(0, 0, 0), (1, 0, 0), (0, 0, 1)], [], [(0, 1, 2)])
    skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = rig, rig
    cast = bpy.data.collections.new("Cast")
    cast.objects.link(skin)
    copies = st.place(cast if whole else skin, path, count=2)
    for yaw in (0, math.pi / 2):
        rig.rotation_euler.z = yaw
        update()
        shown = bpy.context.evaluated_depsgraph_get().object_instances
        fronts = [e.matrix_world.col[0].xyz for e in shown if e.parent == evaluated(copies)]
        assert fronts
        assert max(degrees(each, WAY) for each in fronts) < 0.01


def long_model(kind):
    """3 long, of a mesh that is stood up, scaled, and off its root's origin."""
    bpy.ops.mesh.primitive_cube_add(size=1, scale=(0.5, 0.5, 1.5), rotation=(math.pi / 2, 0, 0))
    body, root = bpy.context.object, add_object("Root")
    body.location.y, root.scale = 0.2, (2, 2, 2)
    if kind == "child":
        body.parent = root
    else:
        root.instance_type, root.instance_collection = "COLLECTION", bpy.data.collections.new("Parts")
        body.users_collection[0].objects.unlink(body)
        root.instance_collection.objects.link(body)
    return root


@pytest.mark.parametrize("kind", ["child", "instance"])
@pytest.mark.parametrize("copied", [False, True])
def test_models_under_an_empty_keep_their_length_apart(path, kind, copied):
    first = long_model(kind)
    st.bake_follow(first, path, **{"copies": 1} if copied else {"group": [long_model(kind)]})
    places = [matrices(each, [30])[0, :3, 3] for each in (first, bpy.data.objects["Root.001"])]
    assert math.dist(*places) == pytest.approx(1.1 * 3, abs=0.01)


def test_a_flock_of_instances_keeps_their_length_apart():
    st.bake_follow(long_model("instance"), st.build_path([(0, 0, 0), (200, 0, 0)]), copies=7, spread=4)
    roots = [each for each in bpy.data.objects if each.name.startswith("Root")]
    places = np.array([matrices(each, [40])[0, :3, 3] for each in roots])
    assert np.sort(np.linalg.norm(places - places[:, None], axis=-1))[:, 1].min() > 3


def test_a_copy_that_is_made_larger_widens_the_gaps(path):
    first = st.bake_follow(long_model("child"), path, copies=1)
    copy = bpy.data.objects["Root.001"]
    copy.scale = (4, 4, 4)
    update()
    places = [matrices(each, [30])[0, :3, 3] for each in (first, copy)]
    assert math.dist(*places) == pytest.approx(1.1 * 6, abs=0.01)
