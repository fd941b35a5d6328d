"""Writes the scene as .blend, .glb or .fbx."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ..blender import context, objects
from ..core.errors import SplineToolsError, warn
from ..engine.graph import dependants_first
from ..engine.recipe import recipes_of
from ..engine.results import freeze
from ..tools.ocean.tool import OCEAN

_MAX_POSITIONS = 10_000_000
"""In the shape keys of one mesh, unless the job sets the step: 120 MB of a .glb."""
_MAX_SHAPE_KEYS = 500

_operators: Any = bpy.ops


def prepare(step: int | None) -> None:
    """Freezes what is live and selects what to export. Afterwards the scene is not fit to be saved."""
    scene = context.scene()
    shown = _rendered(context.view_layer().layer_collection)
    guides = {each for owner in scene.objects for each in _guides_of(owner)}
    for each in shown:
        each.hide_viewport = each.hide_select = False
        each.hide_set(False)
    owners = [each for each in shown if recipes_of(each) and each.type != "CURVE"]
    for owner in dependants_first(owners):
        _freeze(owner, step)
    shown = [each for each in shown if objects.exists(each)]
    shown += _make_instances_real([each for each in owners if objects.exists(each)])

    depsgraph = bpy.context.evaluated_depsgraph_get()
    chosen = {each for each in shown if each not in guides and _has_content(each.evaluated_get(depsgraph))}
    for each in list(chosen):
        chosen.update(_carriers(each))
    for each in context.view_layer().objects:
        if each in chosen:
            each.hide_viewport = each.hide_select = False
            each.hide_set(False)
        each.select_set(each in chosen)
    if not chosen:
        warn("The export is empty. Paths are left out: extrude them, or add something that follows them.")


def _rendered(layer: Any) -> list[Object]:
    """The objects that a render would show. Their collections are opened, so that they can be selected."""
    if layer.exclude or layer.collection.hide_render:
        return []
    if layer.hide_viewport or layer.collection.hide_viewport or layer.collection.hide_select:
        layer.hide_viewport = layer.collection.hide_viewport = layer.collection.hide_select = False
    own = [each for each in layer.collection.objects if not each.hide_render and not objects.is_helper(each)]
    return list(dict.fromkeys([*own, *(each for child in layer.children for each in _rendered(child))]))


def _guides_of(owner: Object) -> list[Object]:
    """The empties that only steer its results: waypoints, handles, targets and poles."""
    named = [block for recipe in recipes_of(owner) for block in recipe.references]
    empties = [each for each in named if isinstance(each, Object) and each.type == "EMPTY"]
    return [each for each in empties if not recipes_of(each) and not each.instance_collection]


def _has_content(evaluated: Any) -> bool:
    if evaluated.is_instancer or evaluated.type not in ("MESH", "CURVE"):
        return True
    mesh = evaluated.data if evaluated.type == "MESH" else evaluated.to_mesh()
    has_faces = bool(mesh and mesh.polygons)
    evaluated.to_mesh_clear()
    return has_faces


def _carriers(each: Any) -> list[Object]:
    """Its parents, but for hidden geometry, and the armatures that deform it."""
    found = [
        modifier.object for modifier in each.modifiers if modifier.type == "ARMATURE" and modifier.object
    ]
    while each := each.parent:
        if not (each.hide_render and each.type == "MESH"):
            found.append(each)
    return found


def _freeze(owner: Any, step: int | None) -> None:
    scene = context.scene()
    if not objects.is_editable(owner):
        warn(f'"{owner.name}" is linked from another file, so it cannot be frozen. Make it local.')
        return
    deforms = any(recipe.tool.makes_object or recipe.tool is OCEAN for recipe in recipes_of(owner))
    chosen = 1
    if deforms:
        vertices = len(owner.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices)
        most = max(2, min(_MAX_SHAPE_KEYS, _MAX_POSITIONS // max(vertices, 1)))
        chosen = step or min(1000, max(1, math.ceil((scene.frame_end - scene.frame_start) / (most - 1))))
    try:
        freeze(owner, step=chosen)
    except SplineToolsError as error:
        raise SplineToolsError(f'"{owner.name}" cannot be frozen for export. {error}') from None
    if not step and chosen > 1 and owner.data.shape_keys:
        warn(
            f'"{owner.name}" has a shape key only every {chosen} frames, to keep the file small. '
            "Set export_step in the job, or use fewer frames or vertices."
        )


def _make_instances_real(owners: list[Object]) -> list[Object]:
    """Copies become objects that share a mesh. The exporters differ in which instances they see."""
    context.view_layer().update()
    wanted, meshes, copies = set(owners), dict[int, Any](), []
    instance: Any
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        source = instance.object
        if instance.is_instance and instance.parent.original in wanted and source.type == "MESH":
            key = source.data.as_pointer()
            if key not in meshes:
                meshes[key] = source.data.copy()
                for index, slot in enumerate(source.material_slots[: len(meshes[key].materials)]):
                    meshes[key].materials[index] = slot.material and slot.material.original
            matrix = instance.parent.matrix_world.inverted_safe() @ instance.matrix_world
            copies.append((instance.parent.original, meshes[key], matrix))
    made = []
    for number, (owner, mesh, matrix) in enumerate(copies, 1):
        copy = bpy.data.objects.new(f"{owner.name[:50]} {number}", mesh)
        copy.parent, copy.matrix_basis = owner, matrix
        context.scene().collection.objects.link(copy)
        made.append(copy)
    for owner in {owner for owner, _, _ in copies if owner.modifiers}:
        owner.modifiers.clear()
        owner.instance_type = "NONE"
        owner.data = bpy.data.meshes.new(owner.name)
    context.view_layer().update()
    return made


def _write_blend(file: Path) -> None:
    _operators.wm.save_as_mainfile(filepath=str(file), copy=True, compress=True, relative_remap=True)


def _write_glb(file: Path) -> None:
    """With the whole scene as one clip that starts at time 0."""
    _operators.export_scene.gltf(
        filepath=str(file),
        export_format="GLB",
        use_selection=True,
        use_active_scene=True,
        export_apply=True,
        export_cameras=True,
        export_lights=True,
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
        export_anim_slide_to_zero=True,
        export_morph_normal=False,
    )


def _write_fbx(file: Path) -> None:
    _operators.export_scene.fbx(
        filepath=str(file),
        use_selection=True,
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0.0,
    )


WRITERS: dict[str, Callable[[Path], None]] = {".blend": _write_blend, ".glb": _write_glb, ".fbx": _write_fbx}
