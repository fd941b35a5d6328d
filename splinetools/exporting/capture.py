"""Samples what Blender evaluates into a model. Only what may move is sampled on more than one frame."""

from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np
from bpy.types import ID, Depsgraph, Object

from ..blender import cache, context, objects, rollback
from ..blender.motion import dependencies
from ..blender.objects import ancestors
from ..blender.sampling import evaluated_frames, require_baked
from ..blender.types import Struct
from ..core.arrays import Bools, Floats
from ..engine.recipe import recipes_of
from ..tools.ocean.features import hold_rings
from ..tools.ocean.tool import OCEAN
from .choosing import SURFACES, parent_of
from .clip import Clip
from .model import Deformation, Model, Node, at_origin
from .spins import between_frames
from .subjects import Shared, Subject
from .surfaces import Morphed


def capture(shown: list[Object], clip: Clip) -> tuple[Model, dict[Object, Node]]:
    """With each object's node. The caller deletes what this makes, and takes back what it unhides."""
    for each in dependencies(shown):
        if each.hide_viewport and not objects.is_helper(each):  # Blender would leave out its instances.
            rollback.assign(each, "hide_viewport", False)
        hold_rings(each, clip.first, light=True)
    shared = Shared(clip, context.metres_per_unit())
    subjects = _subjects(shown, shared)
    if len(clip.frames) > 1:
        require_baked(part for each in subjects for part in each.parts)
    _sample(subjects, shared)
    loops = bool(clip.period) and _repeats(subjects, shared)
    length = clip.period + 1 if loops else clip.length

    nodes: dict[Object, list[Node]] = {}
    for subject in sorted(subjects, key=lambda each: len(ancestors(each.owner))):
        parent = subject.owner.parent
        space = nodes[parent][0].world if parent and subject.is_carried else at_origin()
        nodes[subject.owner] = _nodes_of(subject, space, length, shared.metres)
    for subject in subjects:
        _connect(subject, nodes)
        if subject.travels and subject.owner.parent == parent_of(subject.owner):
            _add_spin(subject.owner, nodes[subject.owner][0], clip.frames[:length], shared.metres)
    for subject in subjects:
        if not subject.is_rendered[:length].all():
            _shrink_while_hidden(nodes[subject.owner], subject.is_rendered[:length], nodes.values())
    empty = {nodes[each.owner][0] for each in subjects if not each.is_shown or each.owner.type in SURFACES}
    kept = _with_carriers(
        [node for some in nodes.values() for node in some if node.data or node not in empty]
    )
    name = context.scene().name + "-loop" * loops  # Godot loops a clip whose name ends so.
    deformations = dict(_deformations(shared, length))
    for subject in subjects:
        for sea in recipes_of(subject.owner, OCEAN):
            if sea.values["tileable"] and subject.data in deformations:
                deformations[subject.data].tile = sea.values["size"] * shared.metres
    seconds = (length - 1) * context.time_stretch() / context.frame_rate()
    model = Model(kept, seconds, name, shared.names, deformations)
    return model, {owner: some[0] for owner, some in nodes.items()}


def _subjects(shown: list[Object], shared: Shared) -> list[Subject]:
    """With the parents and the armatures that they need."""
    with cache.scope():
        subjects, known = [Subject(each, True, shared) for each in shown], set(shown)
        for subject in subjects:  # The list grows as it is walked.
            for carrier in (parent_of(subject.owner), subject.armature):
                if carrier and carrier not in known:
                    known.add(carrier)
                    subjects.append(Subject(carrier, False, shared))
    return subjects


def _sample(subjects: list[Subject], shared: Shared) -> None:
    clip = shared.clip
    samples = {row: number for number, row in enumerate(clip.mesh_rows.tolist())}
    with closing(_evaluated(subjects, clip.frames[:1])) as depsgraphs:
        depsgraph = next(depsgraphs)
        for each in subjects:
            each.start(depsgraph)
        _place_instances([each for each in subjects if each.is_shown], 0, 0, depsgraph)
    moving = [each for each in subjects if each.travels or each.deforms]
    deforming = [each for each in moving if each.deforms]
    with closing(_evaluated(moving, clip.frames[1:] if moving else range(0))) as depsgraphs:
        for row, depsgraph in enumerate(depsgraphs, 1):
            shared.by_address.clear()
            for each in moving:
                each.place(depsgraph)
            for each in deforming if row in samples else ():
                if each.surface:
                    each.surface.add(each.source.evaluated_get(depsgraph), depsgraph)
            _place_instances(deforming, row, samples.get(row), depsgraph)
    sources = {each.surface: each.source for each in subjects}
    for each in deforming:
        for instance in each.instances.values():
            each.catch_up(instance, len(samples), depsgraph)
    for surface in shared.surfaces:
        if isinstance(surface, Morphed) and not surface.is_stable:
            surface.rest_on_stable_mesh(sources.get(surface), clip)


def _evaluated(subjects: list[Subject], frames: range) -> Struct:
    wanted = [each for subject in subjects for each in (subject.owner, subject.source)]
    instancers = [each for each in wanted if each.instance_type in ("VERTS", "FACES")]
    wanted += [child for each in instancers for child in each.children]
    return evaluated_frames(wanted, frames)


def _place_instances(subjects: list[Subject], row: int, sample: int | None, depsgraph: Depsgraph) -> None:
    by_source = {each.source: each for each in subjects}
    instances: Struct = depsgraph.object_instances if subjects else ()
    for instance in instances:
        if instance.is_instance and (subject := by_source.get(instance.parent.original)):
            subject.place_instance(instance, row, sample, depsgraph)


def _repeats(subjects: list[Subject], shared: Shared) -> bool:
    period, rows = shared.clip.period, shared.clip.mesh_rows
    tracks = [track for each in subjects for track in (each.matrices, each.is_rendered.astype(float))]
    tracks += [instance.matrices for each in subjects for instance in each.instances.values()]
    if not all(np.allclose(each[period:], each[:-period], 1e-5, 2e-3) for each in tracks if len(each) > 1):
        return False
    _, these, those = np.intersect1d(rows + period, rows, return_indices=True)
    return all(each.repeats(these, those) for each in shared.surfaces)


def _nodes_of(subject: Subject, space: Floats, length: int, metres: float) -> list[Node]:
    """Its own first."""

    def in_metres(matrices: Floats) -> Floats:
        scaled = matrices[:length].copy()
        scaled[..., :3, 3] *= metres
        return scaled

    matrices, name = in_metres(subject.matrices), subject.owner.name
    node = Node(name, space @ matrices[:, 0], data=subject.data)
    if len(set(subject.lenses[:length])) > 1:
        node.lens = np.array(subject.lenses[:length])
    bones = {
        bone.name: Node(bone.name, node.world @ matrices[:, index], is_bone=True, armature=node)
        for index, bone in enumerate(subject.bones, 1)
    }
    for bone in subject.bones:
        bones[bone.name].parent = bones.get(bone.parent.name, node) if bone.parent else node
    filled = (each for each in subject.instances.values() if len(getattr(each.data, "polygons", [None])))
    copies = [
        Node(f"{name} {number}", node.world @ in_metres(each.matrices), node, each.data)
        for number, each in enumerate(filled, 1)
    ]
    return [node, *bones.values(), *copies]


def _connect(subject: Subject, nodes: dict[Object, list[Node]]) -> None:
    owner, node = subject.owner, nodes[subject.owner][0]
    if subject.armature and node.data:
        node.parent = node.armature = nodes[subject.armature][0]
        node.world = node.armature.world
    elif parent := parent_of(owner):
        bone = owner.parent_bone if owner.parent_type == "BONE" and parent == owner.parent else None
        bones = (each for each in nodes[parent] if each.is_bone and each.name == bone)
        node.parent = next(bones, nodes[parent][0])


def _add_spin(owner: Object, node: Node, frames: range, metres: float) -> None:
    node.between = between_frames(owner, frames, metres)
    undone = np.array(owner.matrix_parent_inverse)
    stretches = np.linalg.svd(undone[:3, :3], compute_uv=False)
    if node.between is not None and node.parent and not np.allclose(stretches, stretches[0], 1e-3):
        # Only a node of its own can undo the stretch of a car's body while the wheel turns.
        undone[:3, 3] *= metres
        node.parent = Node(f"{node.name} Mount", node.parent.world @ undone, node.parent)


def _shrink_while_hidden(own: list[Node], is_rendered: Bools, everyone: Iterable[list[Node]]) -> None:
    """Engines play no keys on visibility. Its children stay in sight, so they go to its parent."""
    for first, *_ in everyone:
        if first.parent is own[0]:
            first.parent, first.between = own[0].parent, None
    for node in own:
        node.world = node.world * np.where(is_rendered[:, None, None], 1, (0, 0, 0, 1))


def _with_carriers(nodes: list[Node]) -> list[Node]:
    known = set(nodes)
    for node in nodes:  # The list grows as it is walked.
        if node.parent and node.parent not in known:
            known.add(node.parent)
            nodes.append(node.parent)
    return nodes


def _deformations(shared: Shared, length: int) -> Iterator[tuple[ID, Deformation]]:
    """With weights on every frame."""
    rows = shared.clip.mesh_rows
    for surface in shared.surfaces:
        if surface.mesh.polygons and (found := surface.deformation(int((rows < length).sum()))):
            sampled = rows[: len(found.weights)]
            found.weights = np.array(
                [np.interp(np.arange(length), sampled, each) for each in found.weights.T]
            ).T
            yield surface.mesh, found
