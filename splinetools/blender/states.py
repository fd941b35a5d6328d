"""The state of parts of a scene, for fingerprints. It changes with an edit, and not with the frame."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import bpy
import numpy as np
from bpy.types import FCurve, Mesh, NodeTree, Object

from ..core.digest import digest
from . import cache, context, rna
from .dependencies import (
    CHANNELS,
    Aspect,
    Part,
    animation_of,
    closure,
    direct,
    is_rigid_body,
    modifiers_of,
    stack_of,
)
from .edits import until_edited
from .keys import read_column, strips_of
from .meshes import attribute_sums
from .nodes.groups import shared_name
from .nodes.modifiers import all_inputs
from .sampling import sampled_matrices
from .types import Struct

_BLENDING = ("action_blend_type", "action_extrapolation", "action_influence", "use_nla")
_STRIP = (
    "frame_start", "frame_end", "action_frame_start", "action_frame_end", "scale", "repeat", "blend_type",
    "extrapolation", "blend_in", "blend_out", "use_reverse", "mute",
)  # fmt: skip
_INHERITANCE = ("use_connect", "use_inherit_rotation", "inherit_scale", "use_local_location")


def state_of(parts: Iterable[Part]) -> str:
    """With all that they depend on. Those count by their own state, so renaming one changes nothing."""
    with cache.scope():
        chain = closure(parts)
        position = {part: index for index, part in enumerate(chain)}
        return digest((own_state(part), [position[each] for each in direct(part)]) for part in chain)


@cache.cached
def own_state(part: Part) -> str:
    """Without what it depends on."""
    keyed, drivers = animation_of(part)
    animated = {(curve.data_path, curve.array_index) for curve in (*keyed, *drivers)}
    return digest(
        _STATES[part.aspect](part, animated),
        map(fcurve_state, keyed),
        map(_driver_state, drivers),
        _blending(part.block) if keyed else None,
    )


Animated = set[tuple[str, int]]
"""The data path and the index of each channel that changes with the frame."""


def _paths(animated: Animated) -> set[str]:
    return {path for path, _ in animated}


def _channels(holder: Struct, names: Iterable[str], animated: Animated) -> Iterator[object]:
    for name in names:
        if hasattr(holder, name):
            path = holder.path_from_id(name) if animated else ""
            yield [each for index, each in enumerate(getattr(holder, name)) if (path, index) not in animated]


def _parenting(child: Object) -> object:
    inverse = np.array(child.matrix_parent_inverse)
    return child.parent and (child.parent_type, child.parent_vertices[:], inverse)


def _of_origin(part: Part, animated: Animated) -> Iterator[object]:
    yield _channels(part.block, ("location", "delta_location"), animated), _parenting(part.block)


def _of_place(part: Part, animated: Animated) -> Iterator[object]:
    holder = part.holder
    yield holder.rotation_mode, _channels(holder, CHANNELS, animated)
    yield [(each.type, rna.settings(each, _paths(animated))) for each in holder.constraints]
    if part.name:
        bone = holder.bone
        yield np.array(bone.matrix_local), np.array(bone.tail_local)
        yield [getattr(bone, flag) for flag in _INHERITANCE]
    else:
        yield _parenting(holder)
    if is_rigid_body(part):
        yield _rigid_body_state(holder)


def _rigid_body_state(body: Object) -> object:
    """Python cannot read a bake, which any object may have changed. Two of its frames stand for it."""
    world = context.scene().rigidbody_world
    if not (world and world.point_cache.is_baked):
        return None
    first, last = world.point_cache.frame_start, world.point_cache.frame_end
    return first, last, sampled_matrices([body], [(first + last) // 2, last])


def _of_shape(part: Part, animated: Animated) -> Iterator[object]:
    owner, paths = part.block, _paths(animated)
    for modifier in modifiers_of(owner, part.name):
        yield modifier.type, rna.settings(modifier, paths)
        yield [
            (None if paths and each.data_path() in paths else rna.plain(each.get()), each.attribute)
            for each in all_inputs(modifier)
        ]
    if owner.type == "MESH" and owner.vertex_groups and stack_of(owner, part.name):
        yield owner.vertex_groups.keys(), _weights(owner.data)


@until_edited
def _weights(mesh: Mesh) -> str:
    """Blender has no way to read them in bulk."""
    rows = [(vertex.index, each.group, each.weight) for vertex in mesh.vertices for each in vertex.groups]
    return digest(np.array(rows))


def _of_data(part: Part, animated: Animated) -> Iterator[object]:
    block = part.block
    if isinstance(block, NodeTree):
        yield _nodes(block)
    elif hasattr(block, "attributes"):
        yield _geometry(block)
    elif isinstance(block, bpy.types.Key):
        yield [rna.settings(key, _paths(animated), nested=False) for key in block.key_blocks]
        yield _shape_keys(block)
    elif isinstance(block, bpy.types.Curve):
        yield rna.settings(block, {*_paths(animated), "eval_time"})
        yield [_spline_state(index, each, _paths(animated)) for index, each in enumerate(block.splines)]
    elif isinstance(block, bpy.types.Armature):
        yield block.pose_position
    elif not isinstance(block, bpy.types.Collection):
        yield rna.settings(block, _paths(animated))


@until_edited
def _nodes(tree: NodeTree) -> str:
    animated = {curve.data_path for curve in animation_of(Part(tree, Aspect.DATA)).curves}
    # Each Blender adds such sockets to the nodes of an older file, which is no edit to a tool's own group.
    return digest(rna.node_settings(tree, animated, ("MENU", "BOOLEAN") if shared_name(tree) else ()))


@until_edited
def _geometry(block: Mesh) -> str:
    return digest(attribute_sums(block))


@until_edited
def _shape_keys(keys: bpy.types.Key) -> str:
    blocks: Struct = keys.key_blocks
    return digest(
        _column(key.data, name, 3)
        for key in blocks
        for name in ("co", "handle_left", "handle_right")
        if key.data and hasattr(key.data[0], name)
    )


def _column(points: Struct, name: str, width: int) -> Struct:
    values = np.empty((len(points), width), np.float32)
    points.foreach_get(name, values.ravel())
    return values


def _spline_state(index: int, spline: Struct, animated: set[str]) -> Iterator[object]:
    is_bezier = spline.type == "BEZIER"
    points = spline.bezier_points if is_bezier else spline.points
    widths = dict.fromkeys(("co", "handle_left", "handle_right"), 3) if is_bezier else {"co": 4}
    values = np.hstack([_column(points, *each) for each in {**widths, "tilt": 1, "radius": 1}.items()])
    for path in animated:  # Keys and drivers write into the curve.
        if point := re.match(rf"splines\[{index}\]\.\w+\[(\d+)\]", path):
            values[int(point[1]) : int(point[1]) + 1] = 0
    yield spline.type, rna.settings(spline, animated, nested=False), values


def _of_property(part: Part, animated: Animated) -> Iterator[object]:
    if part.name not in ("frame_current", "frame_current_final", "frame_float"):
        with suppress(ValueError):  # The path leads nowhere.
            value = rna.plain(part.block.path_resolve(part.name))
            values = value if isinstance(value, list) else [value]
            yield [each for index, each in enumerate(values) if (part.name, index) not in animated]


_STATES = {
    Aspect.PLACE: _of_place,
    Aspect.ORIGIN: _of_origin,
    Aspect.SHAPE: _of_shape,
    Aspect.DATA: _of_data,
    Aspect.PROPERTY: _of_property,
}


def fcurve_state(fcurve: FCurve) -> Iterator[object]:
    yield fcurve.data_path, fcurve.array_index, fcurve.mute, fcurve.extrapolation
    yield bool(fcurve.group and fcurve.group.mute)
    yield [
        read_column(fcurve, name) for name in ("co", "handle_left", "handle_right", "interpolation", "easing")
    ]
    yield [(modifier.type, rna.settings(modifier)) for modifier in fcurve.modifiers]


def _driver_state(fcurve: Struct) -> Iterator[object]:
    driver = fcurve.driver
    yield fcurve_state(fcurve) if fcurve.keyframe_points or fcurve.modifiers else fcurve.mute
    yield driver.type, driver.expression
    for variable in driver.variables:
        yield variable.name, variable.type
        yield [(each.transform_type, each.transform_space, each.data_path[-4:]) for each in variable.targets]


def _blending(block: Struct) -> Iterator[object]:
    animation = block.animation_data
    yield [getattr(animation, name) for name in _BLENDING], [each.is_solo for each in animation.nla_tracks]
    for strip in strips_of(block):
        yield [getattr(strip, name) for name in _STRIP], map(fcurve_state, strip.fcurves)
