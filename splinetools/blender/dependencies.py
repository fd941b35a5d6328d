"""What depends on what in a scene: parents, constraints, drivers, modifiers and their inputs.

This is the one walker. Fingerprints, the order of rebuilding and the refusal of rings all go by it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

import bpy
from bpy.types import ID, FCurve, Object

from . import cache, rna
from .data_paths import split_bone
from .drivers import drivers_of
from .keys import action_of, fcurves_of, strip_fcurves, strips_of
from .nodes.modifiers import all_inputs, find_modifier
from .types import Struct

CHANNELS = (
    "location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale",
    "delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale",
)  # fmt: skip

_COMPONENT = re.compile(r'(\[\d+\]|(?<=\w)\["[wxyz]"\]|\.[wxyz])$')
_READ_GEOMETRY = {"SHRINKWRAP", "FOLLOW_PATH", "CLAMP_TO", "SPLINE_IK", "GEOMETRY_ATTRIBUTE"}
_TIMED = {
    "TRANSFORM_CACHE", "FOLLOW_TRACK", "CAMERA_SOLVER", "OBJECT_SOLVER",
    "WAVE", "BUILD", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "CLOTH", "SOFT_BODY", "EXPLODE", "FLUID",
    "DYNAMIC_PAINT", "PARTICLE_SYSTEM", "INPUT_SCENE_TIME", "SIMULATION_OUTPUT", "BAKE",
}  # fmt: skip
"""The types of constraint, modifier and node that change with the frame by themselves."""
_NODES_WITH_BLOCKS = {"GROUP", "OBJECT_INFO", "COLLECTION_INFO", "SWITCH", "INDEX_SWITCH", "MENU_SWITCH"}
_NODES_THAT_READ_PLACE = {"OBJECT_INFO", "COLLECTION_INFO", "SELF_OBJECT"}


class Aspect(Enum):
    PLACE = auto()
    """The matrix of an object, or of its bone, in the world."""
    ORIGIN = auto()
    """Where an object's own location and its parent put it, however it is turned."""
    SHAPE = auto()
    """An object's geometry after its modifiers, in its own space."""
    DATA = auto()
    """All of a data-block that is no object, such as a mesh, a node tree or a collection."""
    PROPERTY = auto()
    """One property, as it is stored or animated."""

    __hash__ = object.__hash__  # That of Enum runs in Python, and parts are hashed on every edit.


class Part(NamedTuple):
    """One thing that can be read of a data-block."""

    block: Struct
    aspect: Aspect = Aspect.PLACE
    name: str = ""
    """A bone's name, or a property's data path. A shape ends before the modifier of this shared group."""

    @property
    def holder(self) -> Struct:
        """Of a place: the object or the pose bone."""
        return self.block.pose.bones[self.name] if self.name else self.block


def place_of(owner: Object, bone: str = "") -> Part:
    """That of the object itself, if it has no such bone."""
    return Part(owner, Aspect.PLACE, bone if owner.pose and bone in owner.pose.bones else "")


def origin_of(owner: Object) -> Part:
    is_plain = not (owner.constraints or owner.rigid_body)
    return Part(owner, Aspect.ORIGIN if is_plain else Aspect.PLACE)


def shape_of(block: ID) -> Part:
    """Of an object or a collection."""
    return Part(block, Aspect.SHAPE if isinstance(block, Object) else Aspect.DATA)


def space_of(child: Object) -> list[Part]:
    """What an object's parent gives it."""
    parent: Struct = child.parent
    if parent is None:
        return []
    if child.parent_type == "BONE":
        return [place_of(parent, child.parent_bone)]
    if "VERTEX" in child.parent_type:
        return [Part(parent), shape_of(parent)]
    rides_curve = parent.type == "CURVE" and parent.data.use_path and action_of(parent.data)
    return [Part(parent), *([shape_of(parent), _path_time(parent)] if rides_curve else [])]


def _path_time(curve: Object) -> Part:
    return Part(curve.data, Aspect.PROPERTY, "eval_time")


def closure(parts: Iterable[Part]) -> list[Part]:
    """These parts, and then all that they depend on, always in the same order."""
    found = list(dict.fromkeys(parts))
    seen = set(found)
    with cache.scope():
        for part in found:
            for other in direct(part):
                if other not in seen:
                    seen.add(other)
                    found.append(other)
    return found


@cache.cached
def direct(part: Part) -> list[Part]:
    """What Blender reads to evaluate this part."""
    found = list(_WALKS[part.aspect](part))
    for curve in animation_of(part).drivers:
        driver: Struct = curve.driver
        found += [read for variable in driver.variables for read in _read_by(variable)]
    return found


def _of_place(part: Part) -> Iterator[Part]:
    owner, holder = part.block, part.holder
    if part.name:
        yield place_of(owner, holder.parent.name if holder.parent else "")
        yield Part(owner.data, Aspect.DATA)
        yield from _solvers(owner).get(part.name, ())
    else:
        yield from space_of(owner)
    for constraint in holder.constraints:
        if part.name or constraint.type != "IK":  # Blender solves none on an object.
            yield from targets_of(constraint)


def targets_of(constraint: Struct) -> Iterator[Part]:
    for holder, name, target in rna.pointers(constraint):
        if not isinstance(target, Object):
            yield Part(target, Aspect.DATA)
            continue
        bone = getattr(holder, name.replace("target", "subtarget").replace("_object", "_subtarget"), "")
        yield place_of(target, bone if isinstance(bone, str) else "")
        if target.type != "ARMATURE" and (bone or constraint.type in _READ_GEOMETRY):
            yield shape_of(target)
        if constraint.type == "FOLLOW_PATH":
            yield _path_time(target)


@cache.cached
def _solvers(armature: Struct) -> dict[str, list[Part]]:
    """Blender's IK moves the parents of the bone that holds it."""
    found = defaultdict(list)
    for bone in armature.pose.bones:
        for constraint in bone.constraints:
            if constraint.type in ("IK", "SPLINE_IK"):
                for each in bone.parent_recursive[: constraint.chain_count or None]:
                    found[each.name].append(place_of(armature, bone.name))
    return found


def _of_shape(part: Part) -> Iterator[Part]:
    owner = part.block
    yield from (Part(each, Aspect.DATA) for each in (owner.data, owner.instance_collection) if each)
    yield from (place_of(owner, bone.name) for bone in (owner.pose.bones if owner.pose else ()))
    if owner.parent and owner.parent_type in ("ARMATURE", "LATTICE"):
        yield shape_of(owner.parent)
    for modifier in modifiers_of(owner, part.name):
        blocks = [block for _, _, block in rna.pointers(modifier)]
        blocks += [value for each in all_inputs(modifier) if isinstance(value := each.get(), ID)]
        if modifier.type == "HOOK" and modifier.object:
            yield place_of(modifier.object, modifier.subtarget)
        else:
            yield from wholes_of(blocks)
        if _is_simulation(modifier) or any(map(_reads_place, blocks)):
            yield Part(owner)


def stack_of(owner: Struct, before: str = "") -> list[Struct]:
    """All its modifiers, or those before the one that runs this shared group."""
    end = find_modifier(owner, before) if before else None
    return list(takewhile(lambda each: each != end, owner.modifiers))


def modifiers_of(owner: Struct, before: str = "") -> list[Struct]:
    """Those of the stack that are switched on, on any frame."""
    keyed = {curve.data_path for curve in animation_of(shape_of(owner)).curves}
    stack = stack_of(owner, before)
    return [each for each in stack if each.show_viewport or each.path_from_id("show_viewport") in keyed]


def _reads_place(block: ID) -> bool:
    """Whether a modifier that uses this block depends on where its own object is."""
    if not isinstance(block, bpy.types.NodeTree):
        return isinstance(block, Object | bpy.types.Collection)
    nodes: Struct = block.nodes
    groups = (node.node_tree for node in nodes if node.type == "GROUP" and node.node_tree)
    return any(node.type in _NODES_THAT_READ_PLACE for node in nodes) or any(map(_reads_place, groups))


def _of_data(part: Part) -> Iterator[Part]:
    block = part.block
    if isinstance(block, bpy.types.Collection):
        yield from wholes_of(sorted(block.all_objects, key=lambda each: each.name))
    elif isinstance(block, bpy.types.NodeTree):
        nodes: Struct = block.nodes
        for node in nodes:
            sockets = node.inputs if node.type in _NODES_WITH_BLOCKS else ()
            yield from wholes_of(each for struct in (node, *sockets) for _, _, each in rna.pointers(struct))
    elif not isinstance(block, bpy.types.Key):  # Its one pointer leads back to its mesh.
        yield from wholes_of(each for _, _, each in rna.pointers(block))


def wholes_of(blocks: Iterable[ID]) -> Iterator[Part]:
    """The place and the shape of each."""
    for block in blocks:
        if isinstance(block, Object):
            yield Part(block)
        if not isinstance(block, bpy.types.Material):
            yield shape_of(block)


def _read_by(variable: Struct) -> Iterator[Part]:
    for target in variable.targets:
        block, path = target.id, _COMPONENT.sub("", target.data_path)
        if block is None:
            continue
        bone, of_bone = split_bone(path)
        if variable.type != "SINGLE_PROP":
            yield place_of(block, target.bone_target)
        elif not isinstance(block, Object):
            yield Part(block, Aspect.PROPERTY, path)
        elif bone and of_bone.startswith((".matrix", ".head", ".tail")):
            yield place_of(block, bone)
        elif path == "location":
            yield Part(block, Aspect.ORIGIN)
        elif path in CHANNELS or path.startswith("matrix_"):
            yield Part(block)
        else:
            yield from wholes_of([block]) if path == "dimensions" else [Part(block, Aspect.PROPERTY, path)]


_WALKS: dict[Aspect, Callable[[Part], Iterable[Part]]] = {
    Aspect.PLACE: _of_place,
    Aspect.ORIGIN: lambda part: space_of(part.block),
    Aspect.SHAPE: _of_shape,
    Aspect.DATA: _of_data,
    Aspect.PROPERTY: lambda part: (),
}


class Animation(NamedTuple):
    keyed: list[FCurve]
    drivers: list[FCurve]

    @property
    def curves(self) -> list[FCurve]:
        return self.keyed + self.drivers


def animation_of(part: Part) -> Animation:
    """The F-curves that animate this part, in its action, its NLA strips and its drivers."""
    if not getattr(part.block, "animation_data", None):
        return Animation([], [])
    key = (part.aspect, "" if part.aspect is Aspect.SHAPE else part.name)
    return _animation_by_part(part.block).get(key) or Animation([], [])


@cache.cached
def _animation_by_part(block: ID) -> dict[object, Animation]:
    found: dict[object, Animation] = defaultdict(lambda: Animation([], []))
    keyed = [*fcurves_of(block), *(each for strip in strips_of(block) for each in strip_fcurves(strip))]
    for side, curves in enumerate((keyed, drivers_of(block))):
        for curve in curves:
            for key in _parts_with(block, curve.data_path):
                found[key][side].append(curve)
    return found


def _parts_with(block: ID, path: str) -> Iterator[tuple[Aspect, str]]:
    yield Aspect.PROPERTY, path
    bone, of_bone = split_bone(path)
    if not isinstance(block, Object):
        if path != "eval_time":
            yield Aspect.DATA, ""
    elif bone and of_bone.startswith("."):  # A custom property does not move it.
        yield Aspect.PLACE, bone
    elif path.startswith("modifiers["):
        yield Aspect.SHAPE, ""
    elif path in CHANNELS or path.startswith(("constraints[", "rigid_body.")):
        yield Aspect.PLACE, ""
        if path.endswith("location"):
            yield Aspect.ORIGIN, ""


def changes_over_time(parts: Iterable[Part]) -> bool:
    """Whether any of them may be different on another frame."""
    with cache.scope():
        return any(map(_changes_by_itself, closure(parts)))


@cache.cached
def _changes_by_itself(part: Part) -> bool:
    return bool(animation_of(part).curves) or runs_by_itself(part)


def runs_by_itself(part: Part) -> bool:
    """Whether it changes with the frame without keys or drivers, as a simulation does."""
    if is_rigid_body(part):
        return True
    if part.aspect is Aspect.PLACE:
        steps = part.holder.constraints
    elif part.aspect is Aspect.SHAPE:
        steps = modifiers_of(part.block, part.name)
    else:
        steps = getattr(part.block, "nodes", ())
    return any(each.type in _TIMED for each in steps)


def is_rigid_body(part: Part) -> bool:
    """Whether it is the place of an object that the simulation moves."""
    body = part[1:] == (Aspect.PLACE, "") and part.block.rigid_body
    return bool(body and body.type == "ACTIVE")


def _is_simulation(modifier: Struct) -> bool:
    return modifier.type in ("CLOTH", "SOFT_BODY")


def simulations_of(part: Part, scene: bpy.types.Scene) -> list[Struct]:
    """The point caches that play this part."""
    if is_rigid_body(part):
        return [scene.rigidbody_world.point_cache] if scene.rigidbody_world else []
    modifiers = modifiers_of(part.block, part.name) if part.aspect is Aspect.SHAPE else ()
    return [each.point_cache for each in modifiers if _is_simulation(each)]


def blocks_of(part: Part) -> list[ID]:
    """The data-blocks that Blender reports when this part is edited."""
    block = part.block
    if not getattr(block, "animation_data", None):
        return [block]
    return [block, *filter(None, (action_of(block), *(strip.action for strip in strips_of(block))))]
