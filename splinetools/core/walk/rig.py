"""An armature as arrays: where its channels put its bones, and the channels that put a bone somewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..arrays import Bools, Floats
from ..rotations import continuous_quaternions, matrices_of
from .clip import LOCATION, OBJECT, ROTATION, SCALE, Motion, Track

Matrices = dict[int, Floats]
"""For each bone, a 4 x 4 matrix a frame."""


def apply(matrices: Floats, vectors: Floats) -> Floats:
    """Each vector through its own 3 x 3 matrix, or each point through its own 4 x 4 one."""
    turned: Floats = np.einsum("...ij,...j->...i", matrices[..., :3, :3], vectors)
    return turned + matrices[..., :3, 3] if matrices.shape[-1] == 4 else turned


def composed(locations: Floats, axes: Floats) -> Floats:
    matrices = np.zeros((max(len(locations), len(axes)), 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = axes, locations, 1
    return matrices


def inverse(turns: Floats) -> Floats:
    return turns.swapaxes(-1, -2)


@dataclass
class Rig:
    """Bones are numbered with parents first. A subclass answers for what only Blender knows."""

    names: list[str]
    parents: list[int]
    """-1 for none."""
    offsets: Floats
    """Each bone's matrix at rest, in its parent's space."""
    lengths: Floats
    deforms: Bools
    is_plain: Bools
    """Whether a bone and its ancestors go by their own channels alone, with no constraint or driver."""
    location_axes: Floats
    """The way that each location channel moves its bone, in the bone's space at rest. 0 if connected."""
    carriers: list[int]
    """The bones that carry all the rest."""
    space: Floats
    """From the object's channels to the world."""
    deltas: tuple[Floats, Floats, Floats]
    """The object's delta location, rotation matrix and scale."""

    def at_rest(self, track: Track) -> Floats:
        """The one row of a track that a motion lacks."""
        raise NotImplementedError

    def played(self, motion: Motion, count: int, bones: Sequence[int]) -> Matrices:
        """As `pose`, through constraints and drivers."""
        raise NotImplementedError

    def controls_of(self, bones: Sequence[int]) -> list[int]:
        """All that may move these bones, those that an animator would pick first."""
        raise NotImplementedError

    def skin_of(self, bones: Sequence[int]) -> dict[int, Floats]:
        """The vertices that each of these bones has the most say over, in the bone's space."""
        raise NotImplementedError

    def values(self, motion: Motion, node: int, name: str) -> Floats:
        track = Track(node, name)
        return motion[track] if track in motion else self.at_rest(track)

    def _axes(self, motion: Motion, node: int) -> Floats:
        turns = matrices_of(self.values(motion, node, ROTATION))
        return turns * self.values(motion, node, SCALE)[:, None]

    def ancestors(self, bone: int) -> list[int]:
        """Itself first."""
        chain = [bone]
        while self.parents[chain[-1]] >= 0:
            chain.append(self.parents[chain[-1]])
        return chain

    def unposed(self, bones: Iterable[int]) -> Matrices:
        """As the armature was modelled."""
        return {bone: reduce(np.matmul, self.offsets[self.ancestors(bone)[::-1]])[None] for bone in bones}

    def pose(self, motion: Motion, count: int, bones: Iterable[int]) -> Matrices:
        """In the armature's space."""
        bones = sorted(set(bones))
        if not self.is_plain[bones].all():
            return self.played(motion, count, bones)
        found = {-1: np.eye(4)}
        for bone in sorted(set().union(*map(self.ancestors, bones))):
            locations = self.values(motion, bone, LOCATION) @ self.location_axes[bone].T
            own = self.offsets[bone] @ composed(locations, self._axes(motion, bone))
            found[bone] = found[self.parents[bone]] @ own
        return {bone: np.broadcast_to(found[bone], (count, 4, 4)) for bone in bones}

    def place(self, motion: Motion, count: int, spaces: Floats | None = None) -> Floats:
        """The object's matrices in the world."""
        shift, turn, scale = self.deltas
        own = composed(
            self.values(motion, OBJECT, LOCATION) + shift, turn @ self._axes(motion, OBJECT) * scale
        )
        return np.broadcast_to((self.space if spaces is None else spaces) @ own, (count, 4, 4))

    def set_place(self, motion: Motion, matrices: Floats, spaces: Floats) -> None:
        shift, turn, scale = self.deltas
        own = np.linalg.inv(spaces) @ matrices
        turns = turn.T @ own[:, :3, :3] / (self.values(motion, OBJECT, SCALE) * scale)[:, None]
        motion[Track(OBJECT, LOCATION)] = own[:, :3, 3] - shift
        motion[Track(OBJECT, ROTATION)] = continuous_quaternions(turns, np.eye(4)[0])

    def turn(self, motion: Motion, bone: int, matrices: Floats, turns: Floats) -> None:
        """Turns a bone about its head. Its `matrices` and the `turns` are in the armature's space."""
        axes, own = matrices[:, :3, :3], self.values(motion, bone, ROTATION)
        unscaled = axes / self.values(motion, bone, SCALE)[:, None]
        turned = matrices_of(own) @ np.linalg.inv(unscaled) @ turns @ unscaled
        motion[Track(bone, ROTATION)] = continuous_quaternions(turned, own[0])

    def move(self, motion: Motion, bone: int, matrices: Floats, shifts: Floats) -> None:
        """As `turn`, and before it."""
        to_channels = np.linalg.pinv(self.location_axes[bone]) @ self._axes(motion, bone)
        steps = apply(to_channels @ np.linalg.inv(matrices[:, :3, :3]), shifts)
        motion[Track(bone, LOCATION)] = self.values(motion, bone, LOCATION) + steps
