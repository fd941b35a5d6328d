"""Between an armature's F-curves and the tracks of a motion."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...blender import keys
from ...blender.channels import rotation_values
from ...blender.keys import Keys
from ...blender.transforms import rotation_path
from ...blender.types import Struct
from ...core.arrays import Floats, Y, unit
from ...core.rotations import about, continuous_quaternions, matrices_of
from ...core.walk.clip import LOCATION, OBJECT, PROPERTY, ROTATION, SCALE, Clip, Motion, Track

Rest = Mapping[str, object]
"""By data path, the values that the armature had before it was keyed."""

_STILL = {LOCATION: 2e-6, ROTATION: 2e-6, SCALE: 2e-5}
"""Importers key every channel, with this much noise."""


class Curve(NamedTuple):
    data_path: str
    element: int
    group: str
    keys: Keys


class Channels:
    """`names` numbers the bones. `present_path` gives what a clip's data path is on this armature."""

    def __init__(
        self, armature: Struct, names: list[str], rest: Rest, present_path: Callable[[str], str]
    ) -> None:
        self._armature, self._rest, self._present_path = armature, rest, present_path
        self._holders = {
            OBJECT: armature,
            **{node: armature.pose.bones[name] for node, name in enumerate(names)},
        }
        self._paths: dict[Track, str] = {
            Track(node, name): holder.path_from_id(rotation_path(holder) if name == ROTATION else name)
            for node, holder in self._holders.items()
            for name in (LOCATION, ROTATION, SCALE)
        }
        self._tracks = {path: track for track, path in self._paths.items()}

    def path_of(self, track: Track) -> str:
        return self._paths.get(track, track.name)

    def _stored(self, path: str) -> Floats:
        value: Struct = self._rest[path] if path in self._rest else self._armature.path_resolve(path)
        return np.array([value[:]], float)

    def at_rest(self, track: Track) -> Floats:
        return self._converted(track, self._stored(self._paths[track]))

    def _converted(self, track: Track, values: Floats) -> Floats:
        """Rotations of any mode become quaternions."""
        if track.name != ROTATION:
            return values
        mode = self._holders[track.node].rotation_mode
        if mode == "QUATERNION":
            matrices = matrices_of(unit(values, np.eye(4)[0]))
        elif mode == "AXIS_ANGLE":
            matrices = about(unit(values[:, 1:], Y), values[:, 0])
        else:
            axes = ["XYZ".index(letter) for letter in reversed(mode)]
            matrices = reduce(np.matmul, [about(np.eye(3)[axis], values[:, axis]) for axis in axes])
        return continuous_quaternions(matrices, np.eye(4)[0])

    def sampled(self, action: Action) -> tuple[Motion, Floats]:
        """With the frames of its samples."""
        fcurves = playing(self._armature, action)
        first, last = _range(action, fcurves)
        frames = np.linspace(first, last, int(np.clip(3 * round(last - first), 64, 3000)) + 1)
        columns: dict[Track, dict[int, Floats]] = {}
        for each in fcurves:
            path = self._present_path(each.data_path)
            if track := self._tracks.get(path):
                columns.setdefault(track, {})[each.array_index] = _sampled(each, frames)
            elif not _is_transform(path) and keys.resolves(self._armature, path):
                columns[Track(PROPERTY, path, each.array_index)] = {0: _sampled(each, frames)}
        samples = {}
        for track, known in columns.items():
            stored = [0.0] if track.node == PROPERTY else self._stored(self._paths[track])[0]
            values = np.column_stack(
                np.broadcast_arrays(*(known.get(n, [each]) for n, each in enumerate(stored)))
            )
            samples[track] = self._converted(track, values)
        return samples, frames

    def curves(self, motion: Motion, frames: Floats) -> Iterator[Curve]:
        for track in sorted(motion, key=lambda each: (each.node == PROPERTY, each)):
            values, holder = motion[track], self._holders.get(track.node)
            if track.name == ROTATION and holder:
                values = rotation_values(
                    holder, matrices_of(values), self._stored(self._paths[track])[0].tolist()
                )
            group = "" if holder is None else "Object Transforms" if track.node == OBJECT else holder.name
            for element, column in enumerate(values.T, start=track.element):
                count = 1 if np.ptp(column) <= 1e-7 else len(column)
                yield Curve(self.path_of(track), element, group, Keys.through(frames[:count], column[:count]))


def looped(name: str, samples: Motion, frames: Floats) -> Clip:
    moves = {track: np.ptp(each, axis=0).max() > _STILL.get(track.name, 0) for track, each in samples.items()}
    return Clip.looped(
        name, {track: each if moves[track] else each[:1] for track, each in samples.items()}, frames
    )


def span_of(armature: Object, action: Action) -> float:
    return float(np.ptp(_range(action, playing(armature, action))))


def playing(armature: Object, action: Action) -> list[FCurve]:
    fcurves = keys.fcurves_for(armature, action)
    return [each for each in fcurves if not (each.mute or each.is_empty or (each.group and each.group.mute))]


def _is_transform(path: str) -> bool:
    """Those that are no track: rotations of a mode that is not in use, and deltas, which count as still."""
    return path.rpartition(".")[2].startswith(("rotation_", "delta_"))


def _range(action: Action, fcurves: list[FCurve]) -> tuple[float, float]:
    """Curves that repeat by themselves may be staggered, so their usual length is the cycle's."""
    spans = [(each.range()[:], any(m.type == "CYCLES" for m in each.modifiers)) for each in fcurves]
    repeating = Counter(span for span, repeats in spans if repeats and span[1] > span[0])
    if action.use_frame_range or not spans:
        first, last = action.frame_range[:]
    elif repeating:
        first, last = repeating.most_common(1)[0][0]
    else:
        first, last = min(span[0] for span, _ in spans), max(span[1] for span, _ in spans)
    return first, max(last, first + 1)


def _sampled(fcurve: FCurve, frames: Floats) -> Floats:
    heights = [keys.read_column(fcurve, name)[:, 1] for name in ("co", "handle_right")]
    is_still = len(heights[0]) and not fcurve.modifiers and np.ptp(heights) < 1e-6
    return np.fromiter(map(fcurve.evaluate, frames[: 1 if is_still else None].tolist()), float)


def stored_values(armature: Object, paths: Iterable[str]) -> dict[str, object]:
    found: dict[str, Struct] = {path: armature.path_resolve(path) for path in paths}
    return {path: each if isinstance(each, str | int | float) else list(each) for path, each in found.items()}


def set_values(armature: Object, values: Rest) -> None:
    """Leaves out what is gone since."""
    for path, value in values.items():
        if keys.resolves(armature, path):
            prop: Struct = armature.path_resolve(path, False)
            if path.endswith('"]'):
                holder_path, _, name = path[:-2].rpartition('["')
                holder: Struct = armature.path_resolve(holder_path) if holder_path else armature
                holder[bpy.utils.unescape_identifier(name)] = value
            else:
                setattr(prop.data, path.rpartition(".")[2], value)
