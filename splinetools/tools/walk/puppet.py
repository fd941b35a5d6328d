"""An armature as a `Rig`. What constraints make of a motion is asked of a copy, in a scratch scene."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

import bpy
import numpy as np
from bpy.types import Object

from ...blender import channels, keys
from ...blender.dependencies import Aspect, Part, animation_of, closure, place_of
from ...blender.meshes import positions_of
from ...blender.sampling import as_array, current_matrices, evaluated_frames
from ...blender.skeleton import data_of, is_gaze_or_ik, pose_bones
from ...blender.types import Struct, mesh_of
from ...core.arrays import Floats, norm, transform
from ...core.errors import SplineToolsError
from ...core.walk.clip import OBJECT, Motion, Track
from ...core.walk.rig import Matrices, Rig
from .channels import Channels, Rest, set_values
from .renaming import aliases_of, renamed_path
from .skins import is_loose, skins_of, strays

_MAX_SKIN = 4000
"""Vertices of one mesh near one foot. Blender has no way to read their weights in bulk."""


class Puppet(Rig):
    def __init__(self, armature: Object, rest: Rest) -> None:
        self.armature, self._rest = armature, rest
        bones = _parents_first(data_of(armature).bones)
        if not bones:
            raise SplineToolsError(f'"{armature.name}" has no bones. Choose a rigged character.')
        posed = [pose_bones(armature)[bone.name] for bone in bones]
        self.numbers = {bone.name: number for number, bone in enumerate(bones)}
        parents = [self.numbers[bone.parent.name] if bone.parent else -1 for bone in bones]
        self._at_rest = as_array([bone.matrix_local for bone in bones])
        offsets = np.linalg.inv(np.vstack([self._at_rest, np.eye(4)[None]])[parents]) @ self._at_rest

        is_free = np.array([_is_free(armature, each) for each in posed], bool)
        for each in posed:
            for solver in (c for c in own_constraints(armature, each) if c.type in ("IK", "SPLINE_IK")):
                chain = [each, *each.parent_recursive][
                    : solver.chain_count + 1 if solver.chain_count else None
                ]
                is_free[[self.numbers[link.name] for link in chain]] = False
        is_plain = is_free & [_inherits_all(bone) for bone in bones]
        for number, parent in enumerate(parents):
            is_plain[number] &= parent < 0 or is_plain[parent]

        deforms = np.array([bone.use_deform for bone in bones], bool)
        super().__init__(
            list(self.numbers),
            parents,
            offsets,
            np.array([bone.length for bone in bones]),
            deforms if deforms.any() else ~deforms,
            is_plain,
            np.array([_location_axes(*each) for each in zip(bones, offsets, strict=True)]),
            [number for number, each in enumerate(posed) if not each.parent and not _is_hung(armature, each)],
            channels.first_space(armature),
            (*channels.still_deltas(armature), np.array(armature.delta_scale)),
        )
        aliases = {was: name for was, name in aliases_of(armature).items() if was not in self.numbers}
        self.channels = Channels(armature, self.names, rest, partial(renamed_path, renames=aliases))
        self.keyed: set[int] = set()
        """The bones that the cycle keys."""
        self.unwalked: Floats = self.place({}, 1)[0]
        """The object's matrix in the world, with no walk."""
        if not np.linalg.det(self.unwalked):
            raise SplineToolsError(f'"{armature.name}" has a scale of 0. Give it a size.')

    def at_rest(self, track: Track) -> Floats:
        return self.channels.at_rest(track)

    def played(self, motion: Motion, count: int, bones: Sequence[int]) -> Matrices:
        frames, found = np.arange(count, dtype=float), np.empty((count, len(bones), 4, 4))
        posing = {track: values for track, values in motion.items() if track.node != OBJECT}
        rows = [pose_bones(self.armature).find(self.names[bone]) for bone in bones]
        matrices = np.empty((len(self.names), 4, 4), np.float32)
        with self.stand_in(bones) as copy:
            keys.fill_action(copy, self.channels.curves(posing, frames))
            with closing(evaluated_frames([copy], frames.tolist())) as depsgraphs:
                for row, depsgraph in enumerate(depsgraphs):
                    pose_bones(copy.evaluated_get(depsgraph)).foreach_get("matrix", matrices.ravel())
                    found[row] = matrices[rows].swapaxes(1, 2)
        return dict(zip(bones, found.swapaxes(0, 1), strict=True))

    @contextmanager
    def stand_in(self, bones: Sequence[int], targets: Sequence[Object] = ()) -> Iterator[Object]:
        """With only the constraints and drivers that these bones go by, those to the `targets` too."""
        needed = {self.names[bone] for bone in self.controls_of(bones)}
        copy: Struct = self.armature.copy()
        made = [copy]
        try:
            made.append(action := bpy.data.actions.new("Spline Tools walk"))
            made.append(data := copy.data.copy())
            data.animation_data_clear()  # Its drivers would have the real armature evaluated too.
            copy.data, data.pose_position = data, "POSE"
            animation = copy.animation_data or copy.animation_data_create()
            animation.action, animation.use_nla = action, False
            animation.action_influence, animation.action_blend_type = 1, "REPLACE"
            copy.hide_viewport = False
            set_values(copy, self._rest)
            for bone in pose_bones(copy):
                bone.custom_shape = None
                kept = own_constraints(copy, bone, targets) if bone.name in needed else []
                for each in [each for each in bone.constraints if each not in kept]:
                    bone.constraints.remove(each)
            for driver in [each for each in animation.drivers if not keys.resolves(copy, each.data_path)]:
                animation.drivers.remove(driver)
            yield copy
        finally:
            bpy.data.batch_remove(made)

    def controls_of(self, bones: Sequence[int]) -> list[int]:
        parts = closure(place_of(self.armature, self.names[bone]) for bone in bones)
        names = [name for block, aspect, name in parts if block == self.armature and aspect is Aspect.PLACE]
        posed = pose_bones(self.armature)
        return sorted(
            (self.numbers[name] for name in names if name),
            key=lambda bone: (not posed[self.names[bone]].custom_shape, bone not in self.keyed, bone),
        )

    def skin_of(self, bones: Sequence[int]) -> dict[int, Floats]:
        heads = self._at_rest[list(bones), :3, 3]
        centre, found = heads.mean(axis=0), {bone: [np.empty((0, 3))] for bone in bones}
        radius = norm(heads - centre).max() + 2.5 * self.lengths[list(bones)].max()
        skins = [each for each in skins_of(self.armature) if not strays(each, self.armature)]
        own, *others = current_matrices([self.armature, *skins])
        for skin, matrix in zip(skins, others, strict=True):
            groups = {each.index: self.numbers.get(each.name) for each in skin.vertex_groups}
            if found.keys().isdisjoint(groups.values()):
                continue
            if is_loose(skin, self.armature):
                bound = (
                    np.linalg.inv(self.unwalked) @ channels.first_space(skin) @ np.array(skin.matrix_basis)
                )
            else:
                bound = np.linalg.inv(own) @ matrix
            points = transform(bound, positions_of(mesh := mesh_of(skin)))
            near = np.flatnonzero(norm(points - centre) < radius)
            for index in near[:: 1 + len(near) // _MAX_SKIN].tolist():
                weights = [(each.weight, groups.get(each.group)) for each in mesh.vertices[index].groups]
                _, bone = max(
                    (each for each in weights if each[0] and each[1] is not None), default=(0, None)
                )
                if bone in found:
                    found[bone].append(points[index])
        return {bone: transform(np.linalg.inv(self._at_rest[bone]), np.vstack(found[bone])) for bone in bones}


def _parents_first(bones: Struct) -> list[Struct]:
    found = [bone for bone in bones if not bone.parent]
    children: dict[str, list[Struct]] = {}
    for bone in bones:
        if bone.parent:
            children.setdefault(bone.parent.name, []).append(bone)
    for bone in found:  # The list grows as it is walked.
        found += children.get(bone.name, ())
    return found


def rigged(bone: Struct) -> list[Struct]:
    """The constraints that are enabled, but for those of a gaze or an IK, which work on top of the walk."""
    return [each for each in bone.constraints if not (each.mute or is_gaze_or_ik(each))]


def own_constraints(armature: Object, bone: Struct, targets: Sequence[Object] = ()) -> list[Struct]:
    """Those that are part of the rig. One that aims at another object works on top too."""
    return [each for each in rigged(bone) if getattr(each, "target", None) in (None, armature, *targets)]


def _is_free(armature: Object, bone: Struct) -> bool:
    drivers = animation_of(Part(armature, name=bone.name)).drivers
    return not own_constraints(armature, bone) and all(".constraints[" in each.data_path for each in drivers)


def _is_hung(armature: Object, bone: Struct) -> bool:
    """Whether a constraint has it go with another bone, as a parent would."""
    carrying = ("ARMATURE", "CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION")
    return any(each.type in carrying for each in own_constraints(armature, bone))


def _inherits_all(bone: Struct) -> bool:
    return bool(bone.use_inherit_rotation and bone.inherit_scale == "FULL")


def _location_axes(bone: Struct, offset: Floats) -> Floats:
    return (np.eye(3) if bone.use_local_location else offset[:3, :3].T) * (not bone.use_connect)
