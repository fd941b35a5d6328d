"""Where each node of a written file must be on each frame, relative to its parent.

Each exporter turns cameras, lights and bones in a way of its own. That turn is read off the file, as the
difference between where a node stands in it and where it stood on the stage.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, dot, held_over
from ..core.errors import warn
from ..core.rotations import unscaled
from .model import Model, Node, at_origin
from .stage import Stage

Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
"""From Blender's axes to those of both formats."""

_SKEW = 1e-3
_ROUNDING = 5e-7  # Of a coordinate, in 32 bits.
_STILL = 2e-5


@dataclass(frozen=True)
class Written:
    """A node as the exporter wrote it."""

    name: str
    matrix: Floats
    children: Sequence[int]


@dataclass(frozen=True)
class Track:
    """A part that does not change has one frame."""

    translations: Floats
    rotations: Floats  # (frames, 3, 3)
    scales: Floats

    def matrices(self) -> Floats:
        matrices = at_origin().repeat(max(map(len, (self.translations, self.rotations, self.scales))), axis=0)
        matrices[:, :3, :3], matrices[:, :3, 3] = self.rotations * self.scales[:, None], self.translations
        return matrices


def tracks_of(written: Sequence[Written], stage: Stage) -> Iterator[tuple[int, Node, Track]]:
    children = {child for each in written for child in each.children}
    waiting: list[tuple[int, Floats, Floats, Node | None]] = [
        (index, np.eye(4), at_origin(), None) for index in range(len(written)) if index not in children
    ]
    for index, parent_at_rest, parent, above in waiting:  # The list grows as it is walked.
        entry = written[index]
        at_rest, node = parent_at_rest @ entry.matrix, stage.node_called(entry.name, above)
        if node:
            turn = np.linalg.inv(Y_UP @ stage.rest[node]) @ at_rest
            track = _track(node, parent, Y_UP @ node.world @ turn)
            between = None if node.between is None else np.linalg.inv(turn) @ node.between @ turn
            yield index, node, track if between is None else _refined(track, between)
        # Children make up for what a track cannot hold.
        world = parent @ (track.matrices() if node else entry.matrix)
        waiting += [(child, at_rest, world, node or above) for child in entry.children]


def _track(node: Node, parent: Floats, world: Floats) -> Track:
    inverse = _inverted(parent)
    local: Floats = inverse @ world
    if len(parent) > 1:  # While its parent has no size, any key will do.
        local = held_over(local.reshape(-1, 16), _has_size(parent), np.eye(4).ravel()).reshape(-1, 4, 4)
    sized = inverse[_has_size(inverse), :3, :3]
    rotations, scales = _split(local)
    if _is_skewed(local):
        name = node.armature.name if node.armature else node.name
        warn(f'An uneven scale skews "{name}", which keys cannot hold. Exported, it differs a little.')
    places = local[:, :3, 3]
    magnified = min(np.abs(sized).max(axis=(1, 2)), default=0)
    noise = _ROUNDING * (1 + np.abs(world[:, :3, 3]).max()) * magnified
    return Track(
        _reduced(places, noise + _STILL * np.abs(places).max() * node.is_bone),
        _reduced(rotations, _STILL),
        _reduced(scales, _STILL * np.abs(scales).max()),
    )


def _refined(track: Track, between: Floats) -> Track:
    whole = np.broadcast_to(track.matrices(), (len(between) + 1, 4, 4))
    local = np.vstack([(whole[:-1, None] @ between).reshape(-1, 4, 4), whole[-1:]])
    rotations, scales = _split(local)
    return Track(
        _reduced(local[:, :3, 3], _ROUNDING), rotations, _reduced(scales, _STILL * np.abs(scales).max())
    )


def _has_size(matrices: Floats) -> Bools:
    return np.asarray(matrices[:, :3, :3].any(axis=(1, 2)))


def _inverted(matrices: Floats) -> Floats:
    """As far as that goes, for a size of 0."""
    return np.linalg.inv(matrices) if np.linalg.det(matrices).all() else np.linalg.pinv(matrices)


def _reduced(values: Floats, tolerance: float) -> Floats:
    return values[:1] if np.abs(values - values[0]).max() <= tolerance else values


def _split(matrices: Floats) -> tuple[Floats, Floats]:
    linear, has_size = matrices[:, :3, :3], _has_size(matrices)
    rotations = held_over(unscaled(linear).reshape(-1, 9), has_size, np.eye(3).ravel()).reshape(-1, 3, 3)
    return rotations, dot(rotations.swapaxes(1, 2), linear.swapaxes(1, 2))


def _is_skewed(matrices: Floats) -> bool:
    rotations, scales = _split(matrices)
    return bool(
        np.abs(rotations * scales[:, None] - matrices[:, :3, :3]).max() > _SKEW * np.abs(scales).max()
    )


def remove_skew(model: Model) -> None:
    """A node has a place, a turn and a scale, which cannot skew. Two nodes can."""
    for node in [each for each in model.nodes if not each.armature]:
        parent = node.parent.world if node.parent else at_origin()
        local = _inverted(parent) @ node.world
        if not _is_skewed(local):
            continue
        if np.allclose(local, local[0], atol=_SKEW) and node.between is None:
            left, scales, _ = np.linalg.svd(local[0, :3, :3])
            outer = local[0].copy()
            outer[:3, :3] = left * scales
            node.parent = Node(f"{node.name} Skew", parent @ outer, node.parent)
            model.nodes.append(node.parent)
        elif not _is_skewed(node.world):
            node.parent = node.between = None
