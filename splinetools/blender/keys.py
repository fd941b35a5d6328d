"""F-curves in bulk. Blender 4.4 put them into slots of an action; only this file knows."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve

from ..core.arrays import Bools, Floats
from ..core.interpolate import monotone_slopes
from . import objects, rollback
from .types import Struct

FIRST_FRAME, LAST_FRAME = -1_048_574, 1_048_574
MAX_TAG = 2**23
_TAG_COLUMN, _TAG_STEP = 12, 2.0**-60
"""A key has no custom properties. So a tag is a tiny amplitude, which only Elastic interpolation reads."""

_HAS_SLOTS = bpy.app.version >= (4, 4, 0)
_POINTS = ("co", "handle_left", "handle_right")
_ENUMS = ("interpolation", "handle_left_type", "handle_right_type", "easing", "type")
_SCALARS = ("back", "amplitude", "period")
_CONSTANT, _LINEAR, _BEZIER, _ELASTIC = 0, 1, 2, 7
_FREE, _VECTOR, _ALIGNED, _AUTO_CLAMPED = 0, 2, 3, 4
_NEW_KEY = np.array(
    [0, 0, 0, 0, 0, 0, _BEZIER, _AUTO_CLAMPED, _AUTO_CLAMPED, 0, 0, 0, 0, 0], dtype=np.float32
)
"""What `keyframe_points.add` gives, in the order of a row; columns that still match need no writing."""


@dataclass(frozen=True)
class Keys:
    """One row a key, with everything that shapes the curve, in order of frame."""

    rows: Floats

    WIDTH = len(_NEW_KEY)

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty((0, cls.WIDTH), dtype=np.float32))

    @classmethod
    def through(cls, frames: Floats, values: Floats, slopes: tuple[Floats, Floats] | None = None) -> Self:
        """Straight from key to key, or curved by the slopes, a frame, before and after each key."""
        rows = np.repeat(_NEW_KEY[:, None], len(frames), axis=1).T  # Each column in one piece.
        gaps = np.concatenate([[1], frames[1:] - frames[:-1], [1]]) / 3
        before, after = slopes or (np.zeros(1), np.zeros(1))
        rows[:, 0], rows[:, 1] = frames, values
        rows[:, 2], rows[:, 3] = frames - gaps[:-1], values - before * gaps[:-1]
        rows[:, 4], rows[:, 5] = frames + gaps[1:], values + after * gaps[1:]
        if slopes is None:
            rows[:, 6] = _LINEAR
        return cls(rows)

    def with_free_handles(self) -> Self:
        """Blender works out other handles anew whenever the curve is edited or given a modifier."""
        rows = self.rows.copy()
        rows[:, 7:9] = _FREE
        return type(self)(rows)

    @classmethod
    def eased(cls, frames: Floats, values: Floats) -> Self:
        """From rest to rest, and never past a key's value."""
        slopes = monotone_slopes(frames, values)
        slopes[[0, -1]] = 0
        return cls.through(frames, values, (slopes, slopes)).for_editing()

    def for_editing(self) -> Self:
        """With handles that keep their shape: in line where they are, and straight on a straight curve."""
        rows = self.rows.copy()
        before, after = ((rows[:, at + 1] - rows[:, 1]) / (rows[:, at] - rows[:, 0]) for at in (2, 4))
        rows[:, 7:9] = np.where(np.isclose(before, after, 1e-3, 1e-9), _ALIGNED, _FREE)[:, None]
        rise, run = rows[-1, 1] - rows[0, 1], rows[-1, 0] - rows[0, 0]
        if len(rows) == 2 and np.allclose([after[0], before[1]], rise / run, 1e-3, 0):
            rows[:, 7:9] = _VECTOR
        return type(self)(rows)

    def revalued(self, values: Floats, growth: Floats) -> Self:
        """With these values, and slopes that are so many times as steep."""
        rows = self.rows.copy()
        rows[:, 1:6:2] = values[:, None] + (rows[:, 1:6:2] - rows[:, 1:2]) * growth[:, None]
        return type(self)(rows)

    def move(self, fcurve: FCurve) -> None:
        """As `write`, for as many keys as the curve has. They stay selected as they are."""
        for index, name in enumerate(_POINTS):
            fcurve.keyframe_points.foreach_set(name, self.rows[:, 2 * index : 2 * index + 2].ravel())
        action: Struct = fcurve.id_data
        action.update_tag()

    def holding(self, frames: Floats) -> Self:
        """Changes the keys on these frames to hold their value until the next, and returns all."""
        if len(frames):
            self.rows[np.isin(self.frames, frames), 6] = _CONSTANT
        return self

    def tagged(self, tag: int) -> Self:
        """Changes these keys, and returns them."""
        self.rows[:, _TAG_COLUMN] = tag * _TAG_STEP
        return self

    def has_tag(self, tag: int) -> Bools:
        matches: Bools = (self.rows[:, _TAG_COLUMN] == np.float32(tag * _TAG_STEP)) & bool(tag)
        return matches

    def later(self, frames: float) -> Self:
        rows = self.rows.copy()
        rows[:, 0:6:2] += frames
        return type(self)(rows)

    def stretched(self, scale: float, about: float) -> Self:
        rows = self.rows.copy()
        rows[:, 0:6:2] = about + (rows[:, 0:6:2].astype(float) - about) * scale
        return type(self)(rows)

    @classmethod
    def of(cls, fcurve: FCurve | None) -> Self:
        if fcurve is None:
            return cls.none()
        columns = [read_column(fcurve, name) for name in (*_POINTS, *_ENUMS, *_SCALARS)]
        return cls(np.hstack(columns, dtype=np.float32))

    @property
    def frames(self) -> Floats:
        return self.rows[:, 0]

    @property
    def values(self) -> Floats:
        return self.rows[:, 1]

    def within(self, first: float, last: float) -> Bools:
        return (self.frames >= first) & (self.frames <= last)

    def signature(self) -> tuple[Floats, Floats]:
        """What changes if the user edits these keys, and not if Blender only redoes automatic handles."""
        by_hand = (self.rows[:, 7] != _AUTO_CLAMPED) | (self.rows[:, 8] != _AUTO_CLAMPED)
        return self.rows[:, [0, 1, 6]].astype(np.float32), self.rows[by_hand, 2:6].astype(np.float32)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Bools) -> Self:
        return self if which.all() else type(self)(self.rows[which])

    def __add__(self, other: Self) -> Self:
        if not len(self):
            return other
        rows = np.vstack([self.rows, other.rows])
        return type(self)(rows[np.argsort(rows[:, 0], kind="stable")])

    def write(self, fcurve: FCurve) -> None:
        points = fcurve.keyframe_points
        points.clear()
        points.add(len(self))
        pairs = np.empty((len(self), 2), np.float32)
        for index, name in enumerate(_POINTS):
            pairs[:, 0], pairs[:, 1] = self.rows[:, 2 * index], self.rows[:, 2 * index + 1]
            points.foreach_set(name, pairs.ravel())
        differs = (self.rows[:, 6:] != _NEW_KEY[6:]).any(axis=0)
        for name, column in compress(zip((*_ENUMS, *_SCALARS), self.rows.T[6:], strict=True), differs):
            points.foreach_set(name, column.astype(np.int32 if name in _ENUMS else np.float32))


def read_column(fcurve: FCurve, name: str) -> Floats:
    points = fcurve.keyframe_points
    values: Any = np.empty(
        (len(points), 2 if name in _POINTS else 1), np.int32 if name in _ENUMS else np.float32
    )
    points.foreach_get(name, values.ravel())
    return np.asarray(values)


def tag_keys(fcurve: FCurve, first: float, last: float, tag: int) -> None:
    present = Keys.of(fcurve)
    chosen = present.within(first, last) & (present.rows[:, 6] != _ELASTIC)
    amplitudes = np.where(chosen, tag * _TAG_STEP, present.rows[:, _TAG_COLUMN])
    fcurve.keyframe_points.foreach_set("amplitude", amplitudes.astype(np.float32))


def action_of(block: ID) -> Action | None:
    return getattr(getattr(block, "animation_data", None), "action", None)


def slot_of(block: Any) -> Any:
    return block.animation_data.action_slot if _HAS_SLOTS and block.animation_data else None


def _channels(action: Any, slot: Any) -> Any:
    """The collection that holds the F-curves, or None while there is none."""
    if action is None or not _HAS_SLOTS:
        return action and action.fcurves
    if slot is None or not action.layers or not action.layers[0].strips:
        return None
    bag = action.layers[0].strips[0].channelbag(slot)
    return bag.fcurves if bag else None


def fcurves_of(block: ID) -> list[FCurve]:
    """Those of its active action."""
    return list(_channels(action_of(block), slot_of(block)) or ())


def namesake_fcurves(action: Any, slot: Any) -> list[FCurve]:
    """Those that `assign_action` would put to work."""
    return list(_channels(action, slot and action.slots.get(slot.identifier)) or ())


def strip_fcurves(strip: Any) -> list[FCurve]:
    return list(_channels(strip.action, strip.action_slot if _HAS_SLOTS else None) or ())


def fcurves_for(block: Any, action: Any) -> list[FCurve]:
    """Those of any action that would play on it: of the slot that it has used, or else of the best fit."""
    if not _HAS_SLOTS:
        return list(action.fcurves)
    used = [each.action_slot for each in (block.animation_data, *strips_of(block, muted=True)) if each]

    def fit(slot: Any) -> tuple[bool, int]:
        return slot in used, sum(resolves(block, each.data_path) for each in _channels(action, slot) or ())

    slots = list(action.slots)
    return list(_channels(action, max(slots, key=fit) if slots[1:] else next(iter(slots), None)) or ())


def resolves(block: ID, data_path: str) -> bool:
    try:
        block.path_resolve(data_path)
    except ValueError:
        return False
    return True


def fill_action(block: ID, curves: Iterable[tuple[str, int, str, Keys]]) -> None:
    """In place of all its action's F-curves, these: each a data path, an index, a group and keys.

    For hundreds of channels at once. It takes nothing back on failure.
    """
    action: Any = action_of(block)
    present = _channels(action, slot_of(block))
    for fcurve in list(present or ())[::-1]:
        present.remove(fcurve)
    for data_path, index, group, keys in curves:
        keys.write(_new_fcurve(block, action, data_path, index, group))
    action.update_tag()
    block.update_tag(refresh={"TIME"})


def find_fcurve(block: ID, data_path: str, index: int = 0) -> FCurve | None:
    channels = _channels(action_of(block), slot_of(block))
    return channels.find(data_path, index=index) if channels else None


def assign_action(block: Any, action: Any, slot: Any = None) -> None:
    """The slot may be one of another action: its namesake is taken."""
    if block.animation_data is None:
        rollback.on_failure(block.animation_data_clear)
    animation = block.animation_data or block.animation_data_create()
    identifier = slot.identifier if slot else None
    before = animation.action, slot_of(block)
    rollback.on_failure(lambda: assign_action(block, *before))
    animation.action = action
    if action and identifier in getattr(action, "slots", {}).keys():  # noqa: SIM118 (None is no key)
        animation.action_slot = action.slots[identifier]


def shares_action(block: ID) -> bool:
    """Whether a key written for this data-block would move anything else. Helpers share on purpose."""
    action = action_of(block)
    if action is None or (action.users - action.use_fake_user <= 1 and not action.library):
        return False
    harmless = sum(
        action_of(other) == action and (objects.is_helper(other) or slot_of(other) != slot_of(block))
        for other in bpy.data.objects
    )
    # The glTF importer stashes each action in a strip of its own object as well.
    for user in (block, *(other for other in bpy.data.objects if objects.is_helper(other))):
        harmless += sum(strip.action == action for strip in strips_of(user, muted=True))
    return action.library is not None or action.users - action.use_fake_user - harmless > 1


def strips_of(block: ID, muted: bool = False) -> list[Struct]:
    """Its NLA strips, with those inside meta strips. Those on muted tracks only if asked for."""
    animation = getattr(block, "animation_data", None)
    tracks = animation.nla_tracks if animation else ()
    strips = [strip for track in tracks if muted or not track.mute for strip in track.strips]
    for strip in strips:  # The list grows as it is walked.
        strips += strip.strips
    return strips


def own_action(block: Any) -> Action:
    """Its action: a new one if it has none, a copy if it shares one."""
    action = action_of(block)
    if action is None:
        assign_action(block, rollback.created(bpy.data.actions.new(f"{block.name}Action")))
    elif shares_action(block):
        assign_action(block, rollback.created(action.copy()), slot_of(block))
    return block.animation_data.action  # type: ignore[no-any-return]


def set_keys(block: ID, data_path: str, index: int, keys: Keys, group: str = "") -> None:
    """Replaces all the keys of one channel. A channel that is left with nothing is removed."""
    fcurve = find_fcurve(block, data_path, index)
    if fcurve is None and not len(keys):
        return
    action: Any = own_action(block)
    before, group_before = Keys.of(fcurve), fcurve.group.name if fcurve and fcurve.group else ""
    rollback.on_failure(lambda: set_keys(block, data_path, index, before, group_before))
    fcurve = find_fcurve(block, data_path, index) or _new_fcurve(block, action, data_path, index, group)
    if len(keys) or fcurve.modifiers:
        keys.write(fcurve)
    else:
        _channels(action, slot_of(block)).remove(fcurve)
    action.update_tag()
    block.update_tag(refresh={"TIME"} if isinstance(block, bpy.types.Object) else set())


def _new_fcurve(block: ID, action: Any, data_path: str, index: int, group: str) -> Any:
    if not _HAS_SLOTS:
        return action.fcurves.new(data_path, index=index, action_group=group)
    fcurve = action.fcurve_ensure_for_datablock(block, data_path, index=index)
    if group:
        groups = action.layers[0].strips[0].channelbag(slot_of(block)).groups
        fcurve.group = groups.get(group) or groups.new(group)
    return fcurve


def replace_keys(block: ID, data_path: str, index: int, keys: Keys, group: str = "") -> Keys:
    """Writes keys over their own range of frames, and returns those that were there."""
    present = Keys.of(find_fcurve(block, data_path, index))
    covered = present.within(keys.frames[0], keys.frames[-1])
    set_keys(block, data_path, index, present[~covered] + keys, group)
    return present[covered]


def drop_empty_animation(block: Any) -> None:
    """Takes away an action without keys, and then animation data without anything."""
    animation = block.animation_data
    action = action_of(block)
    if action and not fcurves_of(block):
        assign_action(block, None)
        if not action.users:
            objects.delete(action)
    if animation and not (animation.action or animation.drivers or animation.nla_tracks):
        block.animation_data_clear()
