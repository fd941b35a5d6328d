"""The whole scene, as Blender stores it and as Blender evaluates it."""

import bpy
import numpy as np

from splinetools.blender.nodes.modifiers import all_inputs
from splinetools.blender.objects import is_helper
from splinetools.engine.recipe import recipes_of
from tests.support import evaluated, snapshot, update, vertices

KINDS = ("meshes", "curves", "armatures", "actions", "materials", "node_groups", "collections", "objects")


def stored():
    """`snapshot`, with the recipes, the bones, the drivers and the geometry as well."""
    state = snapshot()
    state["frame"] = bpy.context.scene.frame_current, bpy.context.mode
    for each in bpy.data.objects:
        state["recipes", each.name] = [
            (recipe.tool.name, repr(recipe.tool.read(recipe)), recipe.problem) for recipe in recipes_of(each)
        ]
        state["drivers", each.name] = sorted(
            (driver.data_path, driver.array_index, driver.driver.expression)
            for block in (each, each.data)
            if getattr(block, "animation_data", None)
            for driver in block.animation_data.drivers
        )
        if each.type == "ARMATURE":
            state["bones", each.name] = {
                bone.name: ([part.name for part in bone.constraints], sorted(bone.keys()))
                for bone in each.pose.bones
            }
            state["bone collections", each.name] = each.data.collections.keys()
        if each.type == "MESH":
            mesh = each.data
            shape_keys = mesh.shape_keys and mesh.shape_keys.key_blocks.keys()
            state["mesh", each.name] = len(mesh.vertices), mesh.materials.keys(), shape_keys
    return state


def played(frames=(1, 17)):
    """Where everything in the scene is on these frames, by name."""
    scene, found = bpy.context.scene, {}
    update()
    now = scene.frame_current
    for frame in frames:
        scene.frame_set(frame)
        for each in scene.objects:
            if each.get("splinetools_helper"):
                continue
            result = evaluated(each)
            found[each.name_full, "matrix", frame] = np.array(result.matrix_world)
            if each.type in ("MESH", "CURVE"):
                found[each.name_full, "vertices", frame] = vertices(each)
            if each.type == "ARMATURE":
                bones = sorted(
                    (bone for bone in result.pose.bones if bone.bone.use_deform), key=lambda b: b.name
                )
                found[each.name_full, "pose", frame] = np.array([bone.matrix for bone in bones])
        for instance in bpy.context.evaluated_depsgraph_get().object_instances:
            if instance.is_instance:
                key = instance.parent.original.name_full, "instances", frame
                found[key] = np.vstack([found.get(key, np.empty((0, 4))), instance.matrix_world])
    scene.frame_set(now)
    return found


def differences(before, after, tolerance=1e-3):
    def gap(key):
        if key not in before or key not in after or before[key].shape != after[key].shape:
            return np.inf
        return float(np.abs(before[key] - after[key]).max(initial=0))

    return [(*key, gap(key)) for key in sorted(before.keys() | after.keys()) if not gap(key) <= tolerance]


def orphans():
    """With the objects that the user deleted, which last as long as a recipe points at them."""
    unused = {(kind, block.name) for kind in KINDS for block in getattr(bpy.data, kind) if not block.users}
    linked = {
        block for each in bpy.data.objects for recipe in recipes_of(each) for _, block in recipe.links()
    }
    read = {  # By the modifier of a frozen result.
        value
        for owner in bpy.data.objects
        for modifier in owner.modifiers
        for each in all_inputs(modifier)
        if isinstance(value := each.get(), bpy.types.Object) and not is_helper(value)
    }
    loose = (
        each
        for each in bpy.data.objects
        if not (each.users_collection or each in (linked if is_helper(each) else read))
    )
    return unused | {("objects", each.name) for each in loose}
