"""A layer: the keys that one bake laid over a range of an object's frames, and what was there before."""

from dataclasses import dataclass
from typing import Any

from bpy.types import ID, FCurve, Object

from ...blender import keys, objects, rollback
from ...blender.keys import Keys
from ...core.digest import digest
from ...core.errors import SplineToolsError
from ...engine.recipe import AnyRecipe, recipes_of
from . import mixing
from .keying import KeysByPath

_GROUP = "Object Transforms"
_SHARED_ACTION = "shared action"
Span = tuple[float, float]


def layers_of(owner: Object) -> "list[Layer]":
    return [layer for layer in map(Layer, recipes_of(owner)) if layer.span]


@dataclass(frozen=True)
class Layer:
    recipe: AnyRecipe

    @property
    def owner(self) -> Any:
        return self.recipe.owner

    @property
    def span(self) -> Span | None:
        span = self.recipe.recall("keyed_frames")
        return (span[0], span[1]) if span else None

    @property
    def rest(self) -> dict[str, list[float]]:
        """For each data path that it keys, the values that the object had before any bake."""
        return dict(self.recipe.recall("rest", {}))

    @property
    def others(self) -> "list[Layer]":
        return [layer for layer in layers_of(self.owner) if layer != self]

    @property
    def written(self) -> tuple[ID | None, tuple[str, ...]]:
        """See `Tool.written`."""
        covered = (f"{path}_{index}" for path, values in self.rest.items() for index in range(len(values)))
        return keys.action_of(self.owner), ("keyed_frames", "keys", "rest", "repeats", *covered)

    def overlaps(self, first: float, last: float) -> bool:
        """One bake may start on the frame on which another ends."""
        span = self.span
        return bool(span and ((span[0] < last and first < span[1]) or span[0] == first))

    def values_at_rest(self, path: str) -> list[float]:
        known = (layer.rest[path] for layer in (self, *self.others) if path in layer.rest)
        return next(known, list(getattr(self.owner, path)))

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
        self._replace(new, (first, last))
        self.recipe.remember(rest=rest, keyed_frames=(first, last), repeats=repeat)
        if repeat:
            self._repeat()
        self.recipe.remember(keys=self._digest(new))

    def clear(self) -> None:
        if not self.span:
            return
        self._replace({}, self.span)
        self.recipe.remember(rest={}, keyed_frames=None, repeats=False)
        animation, extrapolation = self.owner.animation_data, self.recipe.recall("extrapolation")
        if extrapolation and animation and not self.others:
            rollback.assign(animation, "action_extrapolation", extrapolation)
        shared, own = self.recipe.linked(_SHARED_ACTION), keys.action_of(self.owner)
        if shared and own and not self.others and self._contents(own) == self._contents(shared):
            keys.assign_action(self.owner, shared, keys.slot_of(self.owner))
            if not own.users:
                objects.delete(own)
        # Last of all, since a bake that replaces this one goes on with its action.
        rollback.on_success(lambda: keys.drop_empty_animation(self.owner))

    def give_up_last_frame(self) -> None:
        """To the bake that starts there."""
        assert self.span
        first, last = self.span
        was_edited = self.is_edited
        own = self._present()
        repeats = self.recipe.recall("repeats")
        self._replace(own, (first, last - 0.125))
        self.recipe.remember(keyed_frames=(first, last - 0.125), repeats=False)
        self.recipe.remember(keys="" if was_edited or repeats else self._digest(own))

    @property
    def is_edited(self) -> bool:
        return bool(self.span) and self._digest(self._present()) != self.recipe.recall("keys")

    def _replace(self, new: KeysByPath, span: Span) -> None:
        old, rest = self.span, self.rest
        for path in dict.fromkeys([*rest, *new]):
            for index, fcurve in enumerate(self._fcurves(path)):
                name = f"{path}_{index}"
                present = Keys.of(fcurve)
                if old and path in rest:
                    covered = self.recipe.array(name)
                    present = present[~present.within(*old)]
                    present += Keys.none() if covered is None else Keys(covered.reshape(-1, Keys.WIDTH))
                    if fcurve and self.recipe.recall("repeats"):
                        self._stop_repeating(path, index)
                inside = present.within(*span) & (path in new)
                self.recipe.keep_array(name, present[inside].rows)
                laid = new[path][index] if path in new else Keys.none()
                present = present[~inside] + laid[laid.within(*span)]
                keys.set_keys(self.owner, path, index, present, _GROUP)
                if not len(present) and path in rest:
                    values = list(getattr(self.owner, path))
                    values[index] = rest[path][index]
                    rollback.assign(self.owner, path, values)

    def _fcurves(self, path: str) -> list[FCurve | None]:
        return [keys.find_fcurve(self.owner, path, index) for index in range(len(getattr(self.owner, path)))]

    def _present(self) -> KeysByPath:
        return {path: [Keys.of(fcurve) for fcurve in self._fcurves(path)] for path in self.rest}

    def _digest(self, keyed: KeysByPath) -> str:
        span = self.span
        assert span
        return digest(each[each.within(*span)].signature() for path in sorted(keyed) for each in keyed[path])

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
        fcurve: Any = keys.find_fcurve(self.owner, path, index)
        cycles = fcurve.modifiers.new("CYCLES")
        rollback.on_failure(lambda: self._stop_repeating(path, index))
        if path == "rotation_euler":  # A lap adds a whole turn.
            cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"

    def _stop_repeating(self, path: str, index: int) -> None:
        keys.own_action(self.owner)
        fcurve: Any = keys.find_fcurve(self.owner, path, index)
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
        before = next((layer.recipe.recall("extrapolation") for layer in self.others), None)
        if not keys.fcurves_of(self.owner) and mixing.strips_move(self.owner, new):
            before = self.owner.animation_data.action_extrapolation
            rollback.assign(self.owner.animation_data, "action_extrapolation", "NOTHING")
        self.recipe.remember(extrapolation=before)

    def _contents(self, action: Any) -> list[tuple[str, int, str]]:
        fcurves = keys.namesake_fcurves(action, keys.slot_of(self.owner))
        return sorted((each.data_path, each.array_index, digest(Keys.of(each).rows)) for each in fcurves)
