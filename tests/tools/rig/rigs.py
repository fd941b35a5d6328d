"""Armatures to test on, and measures of what Blender evaluated."""

import math

import bpy
import numpy as np
from mathutils import Euler, Quaternion, Vector

from splinetools.engine.recipe import recipes_of
from splinetools.tools.rig.helper import helper_of
from tests.support import add_object, evaluated, shared_file, update

MODES = ("QUATERNION", "XYZ", "ZXY", "YZX", "AXIS_ANGLE")

# Each bone's parent and head. The character faces -Y, and each tail is at the bone's first child.
BODY = {
    "hips": (None, (0, 0, 1)),
    "spine": ("hips", (0, 0, 1.15)),
    "neck": ("spine", (0, 0, 1.5)),
    "head": ("neck", (0, 0, 1.6)),
    "nose": ("head", (0, -0.12, 1.66)),
}
for side, x in (("L", 1), ("R", -1)):
    BODY |= {
        f"eye.{side}": ("head", (0.03 * x, -0.09, 1.7)),
        f"arm.{side}": ("spine", (0.2 * x, 0, 1.45)),
        f"forearm.{side}": (f"arm.{side}", (0.48 * x, 0.06, 1.4)),
        f"hand.{side}": (f"forearm.{side}", (0.74 * x, 0, 1.37)),
        f"thigh.{side}": ("hips", (0.1 * x, 0, 0.95)),
        f"shin.{side}": (f"thigh.{side}", (0.1 * x, -0.04, 0.5)),
        f"foot.{side}": (f"shin.{side}", (0.1 * x, 0, 0.08)),
        f"toe.{side}": (f"foot.{side}", (0.1 * x, -0.14, 0.02)),
    }
ARM = ("arm.L", "forearm.L", "hand.L")


def armature(bones=BODY, name="Rig", roll=0.0, random=None):
    """With a random generator, tails, rolls, connections and rotation modes are all arbitrary."""
    made = add_object(name, bpy.data.armatures.new(name))
    bpy.context.view_layer.objects.active = made
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, (parent, head) in bones.items():
        bone = made.data.edit_bones.new(bone_name)
        children = [place for above, place in bones.values() if above == bone_name and place != head]
        bone.head, bone.tail = head, children[0] if children else Vector(head) + Vector((0, 0, 0.1))
        bone.roll, bone.parent = roll, made.data.edit_bones.get(parent or "")
        if random:
            bone.roll = random.uniform(-3, 3)
            if random.random() < 0.5:
                bone.tail = bone.head + Vector(random.normal(size=3)).normalized() * 0.1
            bone.use_connect = bool(parent) and bone.parent.tail == bone.head and random.random() < 0.5
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in made.pose.bones if random else ():
        bone.rotation_mode = random.choice(MODES)
    return made


def chain(*heads, names=("upper", "lower", "end"), **options):
    return armature(dict(zip(names, zip((None, *names), heads, strict=False), strict=True)), **options)


def rotate(bone, angles, frame=None):
    turn = Euler(angles).to_quaternion()
    if bone.rotation_mode == "QUATERNION":
        channel, value = "rotation_quaternion", turn
    elif bone.rotation_mode == "AXIS_ANGLE":
        channel, value = "rotation_axis_angle", (turn.angle, *turn.axis)
    else:
        channel, value = "rotation_euler", turn.to_euler(bone.rotation_mode)
    setattr(bone, channel, value)
    if frame is not None:
        bone.keyframe_insert(channel, frame=frame)


def key(holder, channel, values):
    for frame, value in values.items():
        setattr(holder, channel, value)
        holder.keyframe_insert(channel, frame=frame)


def random_character(seed):
    """Scaled, mirrored, parented and animated; every second one has location and scale keys on its bones."""
    random = np.random.default_rng(seed)
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = armature(random=random)
    size = random.choice([0.01, 1.0, 30.0])
    rig.scale = np.array([(1, 1, 1), (-1, 1, 1), (1, 1.5, 0.8)][seed % 3]) * size
    rig.parent = add_object("Parent")
    key(rig.parent, "rotation_euler", {frame: random.uniform(-3, 3, 3) for frame in (1, 10)})
    key(rig, "location", {frame: random.uniform(-1, 1, 3) * size for frame in (1, 10)})
    for bone in rig.pose.bones:
        for frame in (1, 10):
            rotate(bone, random.uniform(-0.6, 0.6, 3), frame)
            if seed % 2:
                key(bone, "location", {frame: random.uniform(-0.03, 0.03, 3)})
                key(bone, "scale", {frame: random.uniform(0.9, 1.1, 3)})
    go_to(1)
    return rig, random


def direction(random):
    return Vector(random.normal(size=3)).normalized()


def awkward_limb(seed):
    """Of any proportions. Its bones are short, or nearly along Y, where Blender rounds a bone's axes most."""
    random = np.random.default_rng(seed)
    heads = [direction(random)]
    for _ in range(3):
        heads.append(heads[-1] + direction(random) * random.uniform(0.2, 1))
    rig = chain(*(head[:] for head in heads), names=("root", "upper", "lower", "end"), roll=1.0)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.data.edit_bones:
        way = Vector((0, random.choice([-1, 1]), 0)) + direction(random) * 10 ** random.uniform(-5, -2)
        bone.tail = bone.head + way * 10 ** random.uniform(-3, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        rotate(bone, random.uniform(-1, 1, 3))
    update()
    return rig, random


def imported(file):
    path = str(shared_file(f"rigs/{file}"))
    (bpy.ops.import_scene.fbx if file.endswith("fbx") else bpy.ops.import_scene.gltf)(filepath=path)
    return next(each for each in bpy.context.scene.objects if each.type == "ARMATURE")


def go_to(frame):
    bpy.context.scene.frame_set(frame)


def move(target, location):
    target.location = location
    update()


def world(rig, bone):
    result = evaluated(rig)
    return result.matrix_world @ result.pose.bones[bone].matrix


def at(rig, bone):
    return world(rig, bone).translation


def pose(rig, names=None):
    result = evaluated(rig)
    return np.array([bone.matrix for bone in map(result.pose.bones.get, names or real_names(rig))])


def real_names(rig):
    return [bone.name for bone in rig.data.bones if bone.use_deform]


def limb_length(rig, names=ARM):
    ball, hinge, end = (at(rig, name) for name in names)
    return (hinge - ball).length + (end - hinge).length


def degrees(a, b):
    a, b = np.array(a, float), np.array(b, float)
    return math.degrees(math.atan2(np.linalg.norm(np.cross(a, b)), a @ b))


def sight(rig, bone="head", front=(0, -1, 0)):
    """Where the direction that is `front` at rest now points."""
    return world(rig, bone).to_3x3() @ rig.data.bones[bone].matrix_local.to_3x3().inverted() @ Vector(front)


def gaze_error(rig, point, bone="head", front=(0, -1, 0)):
    return degrees(sight(rig, bone, front), Vector(point) - at(rig, bone))


def pole_error(rig, pole, names=ARM):
    ball, hinge, end = (at(rig, name) for name in names)
    return degrees((end - ball).cross(hinge - ball), (end - ball).cross(pole.location - ball))


def local_turn(rig, bone):
    posed = evaluated(rig).pose.bones[bone]
    return Quaternion((posed.parent.matrix.inverted() @ posed.matrix).to_quaternion())


def own_scale(rig, bone):
    """A matrix that is diagonal, with the bone's scale, unless the bone is skewed."""
    axes = np.array(world(rig, bone).to_3x3())
    products = axes.T @ axes
    return products / np.sqrt(np.diag(products))


def helpers(rig):
    return [helper_of(recipe) for recipe in recipes_of(rig) if helper_of(recipe)]


def assert_drivers_are_sound(rig):
    drivers = [curve.driver for helper in helpers(rig) for curve in helper.animation_data.drivers]
    assert drivers
    assert [each.expression for each in drivers if not (each.is_valid and each.is_simple_expression)] == []
