"""A layer: the keys that one bake laid over a range of an object's frames, and what was there before."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import ID, FCurve, Object

from ...blender import cache, keys, objects, rollback, undo_log
from ...blender.channels import first_values, rotation_matrix, rotation_values
from ...blender.keys import Keys
from ...blender.transforms import rotation_path
from ...blender.types import Struct
from ...core.arrays import Bools
from ...core.digest import digest, exact_digest
from ...core.errors import SplineToolsError
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of
from . import linked_camera, mixing
from .keying import KeysByPath

_GROUP = "Object Transforms"
_OF_DATA = "data."
"""How the path of a camera's own property starts. Its keys go into the camera's own action."""
_SHARED_ACTION = "shared action"
Span = tuple[float, float]


class Keyed(Memory):
    keyed_frames: Sequence[float] | None = None
    rest: dict[str, list[float]] = field(default_factory=dict)
    """For each data path that it keys, the values that the object had before any bake."""
    keys: str = ""
    """A digest of its keys as they were written."""
    tag: int = 0
    """What its keys carry, so that they are known wherever the user moves them."""
    repeats: bool = False
    extrapolation: str | None = None
    """That of the object's action, before the bake changed it."""
    library_rest: dict[str, list[float]] = field(default_factory=dict)
    """For an override, the values at rest that its library had when it was last seen."""


class Spun(Memory):
    rotation_mode: str = ""
    """A wheel's own, if it was given another."""


def layers_of(owner: Object) -> "list[Layer]":
    return [layer for layer in map(Layer, recipes_of(owner)) if layer.span]


def values_at_rest(part: Object, path: str) -> list[float]:
    """What the user has animated counts as on the scene's first frame, whichever frame is shown."""
    known = (rest[path] for layer in layers_of(part) if path in (rest := layer.rest))
    return next(known, None) or first_values(part, path)


@dataclass(frozen=True)
class Layer:
    recipe: AnyRecipe

    @property
    def owner(self) -> Any:
        return self.recipe.owner

    @property
    def facts(self) -> Keyed:
        return Keyed.of(self.recipe)

    @property
    def span(self) -> Span | None:
        span = self.facts.keyed_frames
        return (span[0], span[1]) if span else None

    @property
    def rest(self) -> dict[str, list[float]]:
        return self.facts.rest

    @property
    def others(self) -> "list[Layer]":
        return [layer for layer in layers_of(self.owner) if layer != self]

    @property
    def written(self) -> tuple[ID | None, tuple[str, ...]]:
        """See `Tool.written`."""
        covered = (f"{path}_{index}" for path, values in self.rest.items() for index in range(len(values)))
        return keys.action_of(self.owner), ("keyed_frames", "keys", "rest", "repeats", "tag", *covered)

    def overlaps(self, first: float, last: float) -> bool:
        """One bake may start on the frame on which another ends."""
        span = self.span
        return bool(span and ((span[0] < last and first < span[1]) or span[0] == first))

    def values_at_rest(self, path: str) -> list[float]:
        for layer in (self, *self.others):
            if path in layer.rest:
                return layer.rest[path]
        return self._values(path) if path.startswith(_OF_DATA) else first_values(self.owner, path)

    def _place(self, path: str) -> tuple[Struct, str]:
        """The data-block that has the keys, and their path there."""
        return (self.owner.data if path.startswith(_OF_DATA) else self.owner), path.removeprefix(_OF_DATA)

    def _values(self, path: str) -> list[float]:
        value = self.owner.path_resolve(path)
        return [value] if path.startswith(_OF_DATA) else list(value)

    def _put_back(self, path: str, index: int, value: float) -> None:
        if path.startswith(_OF_DATA):
            holder, _, name = path.rpartition(".")
            rollback.assign(self.owner.path_resolve(holder), name, value)
            rollback.on_success(lambda: _drop_empty_animation(self.owner.data))
        else:
            values = self._values(path)
            values[index] = value
            rollback.assign(self.owner, path, values)

    def write(self, new: KeysByPath, repeat: bool = False) -> None:
        """In place of its earlier keys, if any."""
        mixing.refuse_tweak_mode(self.owner)
        frames = next(iter(new.values()))[0].frames
        first, last = float(frames[0]), float(frames[-1])
        for other in self.others:
            if other.overlaps(first, last):
                assert other.span
                raise SplineToolsError(
                    f'Frames {first:g} to {last:g} run into another bake of "{self.owner.name}", on frames '
                    f"{other.span[0]:g} to {other.span[1]:g}. Move or shorten one of them."
                )
            if other.span and other.span[1] == first:
                other.give_up_last_frame()
            if other.span and other.span[0] == last:
                last -= 0.125
        mixing.warn_if_overridden(self.owner, new)
        if repeat:
            new = {path: [each.with_free_handles() for each in new[path]] for path in new}
        self._note_shared_action()
        self._uncover_strips(new)
        rest = {path: self.values_at_rest(path) for path in new}
        tag = self._tag()
        new = {path: [each[each.within(first, last)].tagged(tag) for each in new[path]] for path in new}
        self._replace(new, (first, last))
        facts = self.facts
        facts.rest, facts.keyed_frames, facts.repeats = rest, (first, last), repeat
        if (library_rest := self._library_rest()) or facts.library_rest:
            facts.library_rest = library_rest
        if repeat:
            self._repeat()
        facts.keys = _digest(new)

    def clear(self) -> None:
        if not self.span:
            return
        self._replace({}, self.span)
        facts, paths = self.facts, [path for path in self.rest if not path.startswith(_OF_DATA)]
        facts.rest, facts.keyed_frames, facts.repeats = {}, None, False
        animation, extrapolation = self.owner.animation_data, facts.extrapolation
        if extrapolation and animation and not self.others:
            rollback.assign(animation, "action_extrapolation", extrapolation)
        shared, own = self.recipe.linked(_SHARED_ACTION), keys.action_of(self.owner)
        if shared and own and not self.others and self._contents(own) == self._contents(shared):
            keys.assign_action(self.owner, shared, keys.slot_of(self.owner))
            if not own.users:
                objects.delete(own)
        # Last of all, since a bake that replaces this one goes on with its action.
        rollback.on_success(lambda: keys.drop_empty_animation(self.owner))
        rollback.on_success(lambda: objects.inherit_again(self.owner, {rotation_path(self.owner), *paths}))
        if source := linked_camera.source_of(self.recipe):
            rollback.on_success(lambda: linked_camera.give_back(self.owner, source))

    def follow_library(self) -> bool:
        """Keys hide what a library changes, so its values at rest are taken here. Returns whether any was."""
        linked_camera.sync(self.recipe)
        seen, rest = self.facts.library_rest, self.rest
        now = self._library_rest() if seen else {}
        moved = {path: now[path] for path in now.keys() & seen.keys() if not _is_close(now[path], seen[path])}
        taken = {path: values for path, values in moved.items() if _is_close(rest[path], seen[path])}
        if moved:
            self.facts.update(rest=rest | taken, library_rest=seen | moved)
            cache.clear()
        return bool(taken)

    def _library_rest(self) -> dict[str, list[float]]:
        found = {}
        for path, rest in self.rest.items():
            block, name = self._place(path)
            linked = self.owner.override_library and self.owner.override_library.reference
            source = linked_camera.source_of(self.recipe) if path.startswith(_OF_DATA) else linked
            if not source or source.is_missing:
                continue
            if path.startswith(_OF_DATA):
                kept = (each.rest[path] for each in layers_of(linked) if path in each.rest)
                found[path] = next(kept, [source.path_resolve(name)])
            elif path == rotation_path(block) and source.rotation_mode != block.rotation_mode:
                turn = rotation_matrix(source, values_at_rest(source, rotation_path(source)))
                found[path] = rotation_values(block, turn[None], rest)[0].tolist()
            else:
                found[path] = values_at_rest(source, path)
        return found

    def give_up_last_frame(self) -> None:
        """To the bake that starts there."""
        assert self.span
        first, last = self.span
        facts, was_edited = self.facts, self.is_edited or self.facts.repeats
        own = {
            path: [each[~each.within(last - 0.12, last)] for each in channels]
            for path, channels in self._own_keys().items()
        }
        self._replace(own, (first, last - 0.125))
        facts.keyed_frames, facts.repeats = (first, last - 0.125), False
        facts.keys = "" if was_edited else _digest(own)

    @property
    def is_edited(self) -> bool:
        return bool(self.span) and _digest(self._own_keys()) != self.facts.keys

    def adopt_keys(self) -> None:
        """Tags the keys that have none yet: those on its frames, or all of them moved along in time."""
        span, present = self.span, self._present()
        frames = [
            float(frame) for channels in present.values() for each in channels for frame in each.frames[:1]
        ]
        if not span or not frames:
            return

        def shifted(by: float) -> KeysByPath:
            back = {path: [each.later(-by) for each in channels] for path, channels in present.items()}
            return {path: [each[each.within(*span)] for each in channels] for path, channels in back.items()}

        shift = next(
            (by for by in (0.0, min(frames) - span[0]) if _digest(shifted(by)) == self.facts.keys), 0.0
        )
        for path in self.rest:
            for fcurve in filter(None, self._fcurves(path)):
                keys.tag_keys(fcurve, span[0] + shift, span[1] + shift, self._tag())

    def _tag(self) -> int:
        """Unlike that of any keys that are there already, such as a frozen bake's, or another object's."""
        facts = self.facts
        if not facts.tag:
            taken = [
                keys.read_column(each, "amplitude").max(initial=0) for each in keys.fcurves_of(self.owner)
            ]
            facts.tag = (
                zlib.crc32(digest(self.owner.name, self.recipe.key, taken).encode()) % keys.MAX_TAG + 1
            )
        return facts.tag

    def _is_own(self, present: Keys) -> Bools:
        """Its keys, wherever they are now, and those that the user has set among them on its frames."""
        tagged, span = present.has_tag(self.facts.tag), self.span
        if tagged.all() or not tagged.any() or not span:
            return tagged
        first, last = present.frames[tagged][[0, -1]]
        return tagged | present.within(max(first, span[0]), min(last, span[1]))

    def _own_keys(self) -> KeysByPath:
        return {
            path: [each[self._is_own(each)] for each in channels]
            for path, channels in self._present().items()
        }

    def _replace(self, new: KeysByPath, span: Span) -> None:
        old, rest = self.span, self.rest
        if any(path.startswith(_OF_DATA) for path in (*rest, *new)):
            linked_camera.own(self.recipe)
            undo_log.note_lasting_change()  # A quick undo could take one of the two actions back alone.
        for path in dict.fromkeys([*rest, *new]):
            for index, fcurve in enumerate(self._fcurves(path)):
                name = f"{path}_{index}"
                present = Keys.of(fcurve)
                if old and path in rest:
                    covered = self.recipe.array(name)
                    present = present[~self._is_own(present)]
                    if covered is not None:
                        before = Keys(covered.reshape(-1, Keys.WIDTH))
                        present += before[~np.isin(before.frames, present.frames)]
                    if fcurve and self.facts.repeats:
                        self._stop_repeating(path, index)
                inside = present.within(*span) & (path in new)
                self.recipe.keep_array(name, present[inside].rows)
                laid = new[path][index] if path in new else Keys.none()
                present = present[~inside] + laid
                keys.set_keys(*self._place(path), index, present, "" if path.startswith(_OF_DATA) else _GROUP)
                if not len(present) and path in rest:
                    self._put_back(path, index, rest[path][index])

    def _fcurves(self, path: str) -> list[FCurve | None]:
        return [keys.find_fcurve(*self._place(path), index) for index in range(len(self._values(path)))]

    def _present(self) -> KeysByPath:
        return {path: [Keys.of(fcurve) for fcurve in self._fcurves(path)] for path in self.rest}

    def _repeat(self) -> None:
        assert self.span
        for path in self.rest:
            for index, fcurve in enumerate(self._fcurves(path)):
                assert fcurve
                if fcurve.modifiers or not Keys.of(fcurve).within(*self.span).all():
                    raise SplineToolsError(
                        f'"{self.owner.name}" has other keys or modifiers on its {path}, which would '
                        "repeat too. Delete them, or switch repeat off."
                    )
                self._start_repeating(path, index)

    def _start_repeating(self, path: str, index: int) -> None:
        fcurve: Any = keys.find_fcurve(*self._place(path), index)
        cycles = fcurve.modifiers.new("CYCLES")
        rollback.on_failure(lambda: self._stop_repeating(path, index))
        if path == "rotation_euler":  # A lap adds a whole turn.
            cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"

    def _stop_repeating(self, path: str, index: int) -> None:
        keys.own_action(self._place(path)[0])
        fcurve: Any = keys.find_fcurve(*self._place(path), index)
        for modifier in [each for each in fcurve.modifiers if each.type == "CYCLES"]:
            fcurve.modifiers.remove(modifier)
            rollback.on_failure(lambda: self._start_repeating(path, index))

    def _note_shared_action(self) -> None:
        """The object is about to get a copy of an action that others use. `clear` goes back to that one."""
        inherited = (layer.recipe.linked(_SHARED_ACTION) for layer in self.others)
        shared = keys.action_of(self.owner) if keys.shares_action(self.owner) else next(inherited, None)
        if shared and not self.span:
            self.recipe.link(_SHARED_ACTION, shared)

    def _uncover_strips(self, new: KeysByPath) -> None:
        """A new action would hold its end keys for ever, and hide the NLA strips on all other frames."""
        if self.span:
            return
        before = next((layer.facts.extrapolation for layer in self.others), None)
        if not keys.fcurves_of(self.owner) and mixing.strips_move(self.owner, new):
            before = self.owner.animation_data.action_extrapolation
            rollback.assign(self.owner.animation_data, "action_extrapolation", "NOTHING")
        self.facts.extrapolation = before

    def _contents(self, action: Any) -> list[tuple[str, int, str]]:
        return linked_camera.contents_of(keys.namesake_fcurves(action, keys.slot_of(self.owner)))


def _drop_empty_animation(data: Struct) -> None:
    if data.animation_data:
        keys.drop_empty_animation(data)


def _is_close(one: list[float], other: list[float]) -> bool:
    return np.allclose(one, other, atol=1e-5)


def _digest(keyed: KeysByPath) -> str:
    return exact_digest(each.signature() for path in sorted(keyed) for each in keyed[path])
