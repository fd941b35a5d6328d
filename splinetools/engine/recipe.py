"""A recipe: the settings of one result, and what is needed to rebuild it or take it off again."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

import numpy as np
from bpy.types import ID, Object

from ..blender import cache, context, drag, edits, objects, rollback, undo_log
from ..blender.types import Properties
from ..core.arrays import Floats
from ..core.digest import digest
from ..core.errors import SplineToolsError, collected_warnings, warn
from . import graph, home, inherited, missing
from .inputs import Input, digest_of
from .settings import Values
from .store import FORMAT_VERSION
from .tool import TOOLS, S, Tool

_FIRST_ON_OVERRIDE = 1000
"""The keys of an override's own recipes start here, clear of any that its library may gain."""


def stored_items(owner: Object) -> Any:
    return getattr(owner, "splinetools", ())


def recipes_of(owner: Object, tool: Tool[Any] | None = None) -> "list[AnyRecipe]":
    """The object's recipes, oldest first: those of one tool, or all that this version knows."""
    tools = {tool.name: tool} if tool else TOOLS
    return [
        Recipe(owner, known, item.name)
        for item in stored_items(owner)
        if (known := tools.get(item.tool)) and known.object_type in ("", owner.type)
    ]


def forget_if_converted(owner: Object) -> None:
    """Or its recipes would wake up, and overwrite it, if it were converted back."""
    tools = {item.name: TOOLS[item.tool] for item in stored_items(owner) if item.tool in TOOLS}
    for key, tool in tools.items():
        if tool.object_type not in ("", owner.type) and objects.is_local(owner):
            undo_log.note_lasting_change()
            Recipe(owner, tool, key).forget()


def recipe_of(owner: Object | None, tool: Tool[S]) -> "Recipe[S] | None":
    """The newest one, if any."""
    return next(reversed(recipes_of(owner, tool)), None) if owner else None


@dataclass(frozen=True)
class Recipe(Generic[S]):
    """A handle on stored data. Every change that it makes is taken back if the transaction fails."""

    owner: Object
    tool: Tool[S]
    key: str
    """Tells it from the owner's other recipes."""

    @staticmethod
    def add(owner: Object, tool: Tool[S], settings: S) -> "Recipe[S]":
        objects.unlock(owner)
        items = stored_items(owner)
        least = _FIRST_ON_OVERRIDE if owner.override_library else 0
        recipe = Recipe(owner, tool, str(max(least, *(int(item.name) for item in items), 0) + 1))
        item = items.add()
        item.name, item.tool, item.version = recipe.key, tool.name, FORMAT_VERSION
        rollback.on_failure(recipe._erase)
        recipe._store(settings.values())
        home.note_scene(recipe)
        home.note_unlinked(recipe, settings.values(), before={})
        return recipe

    @staticmethod
    def put(owner: Object, tool: Tool[S], settings: S) -> "Recipe[S]":
        """For a tool of which an object has one result: its recipe with these settings, or a new one."""
        if recipe := recipe_of(owner, tool):
            recipe.write(settings)
        return recipe or Recipe.add(owner, tool, settings)

    @property
    def item(self) -> Properties:
        """Looked up each time, since Blender moves items when their collection changes."""
        item: Properties = stored_items(self.owner)[self.key]
        return item

    @property
    def stored(self) -> Properties:
        """The property group of its settings, for panels."""
        stored: Properties = getattr(self.item, self.tool.name)
        return stored

    @property
    def exists(self) -> bool:
        if not objects.exists(self.owner) or self.key not in stored_items(self.owner):
            return False
        return bool(self.item.tool == self.tool.name)

    @property
    @cache.cached
    def values(self) -> Values:
        """Its settings as they are stored, unchecked."""
        return self.tool.read(self)

    @property
    def references(self) -> list[ID]:
        """The data-blocks that its settings name, besides its owner."""
        entries = (
            each
            for value in self.values.values()
            for each in (value if isinstance(value, tuple) else [value])
        )
        return [each for each in entries if isinstance(each, ID) and each != self.owner]

    @property
    @cache.cached
    def settings(self) -> S:
        """Read and checked. Raises if they are no longer of use."""
        if self.item.version > FORMAT_VERSION:
            raise SplineToolsError(
                f'"{self.owner.name}" was made by a newer Spline Tools. Update the add-on.'
            )
        return drag.reused((self, "settings"), lambda: self.values, lambda: self.tool.settings(**self.values))

    def write(self, settings: S) -> None:
        self.write_values(settings.values())

    def write_values(self, values: Values) -> None:
        """Unchecked, for `sync`, which must work while some other setting is of no use."""
        before = self.values
        undo_log.note_lasting_change()
        try:
            self._store(values)
        finally:  # Taken back first, since a tool forgets facts as it writes, and would forget them again.
            rollback.on_failure(lambda: self._store(before))
        home.note_unlinked(self, values, before)
        home.note_given(self, among=[name for name in values if values[name] != before.get(name)])
        inherited.note(self)

    def amend(self, **changes: object) -> None:
        """Changes some stored settings where they are, which is safe while the user drags one of the fields.

        Unchecked, and a list keeps its length.
        """
        before = {name: self.values[name] for name in changes}
        if before == changes:
            return
        undo_log.note_lasting_change()
        rollback.on_failure(lambda: self.amend(**before))
        for name, value in changes.items():
            self.tool.settings.declared[name].overwrite(self.stored, value)
        cache.clear()

    def _store(self, values: Values) -> None:
        self.tool.write(self, values)
        cache.clear()  # The tool may have read the old ones meanwhile.

    @property
    def problem(self) -> str:
        """Why the result is out of date; empty if it is not."""
        return str(self.item.problem)

    @property
    def notes(self) -> list[str]:
        """The warnings of the last build."""
        return str(self.item.notes).splitlines()

    def sync(self) -> None:
        """Has the tool mend the stored settings, unless it would go by a placeholder."""
        inherited.merge(self)
        if not missing.read_by(self):
            self.tool.sync(self)
            inherited.note(self)

    def build(self) -> None:
        """Makes the result, or makes it again in place."""
        with context.working_in(home.scene_of(self)), cache.scope():
            self.sync()
            # `sync` may have handed it to another tool.
            (recipe,) = (each for each in recipes_of(self.owner) if each.key == self.key)
            missing.refuse(recipe)
            home.require_inputs(recipe)
            graph.refuse_ring(recipe)
            recipe.make()

    def make(self) -> None:
        """As `build`, for a caller that has made its checks."""
        objects.unlock(self.owner)
        with collected_warnings() as notes, cache.scope():
            self.tool.build(self)
            fingerprint = self.fingerprint()
            missing.hold(self)
        self.set(fingerprint=fingerprint, problem="", notes="\n".join(notes))
        home.note_given(self)
        inherited.note(self)
        self.owner.update_tag()
        edits.note(self.owner, *filter(None, [self.owner.data]))
        for note in notes:
            warn(note)

    @cache.cached
    def inputs(self) -> list[Input]:
        return list(self.tool.inputs(self))

    def inputs_or_none(self) -> list[Input]:
        """While its settings are of no use. The edit that mends them will come through the owner."""
        try:
            return self.inputs()
        except SplineToolsError:
            return []

    def watched(self) -> list[ID]:
        """The data-blocks whose edits may make it stale."""
        found: list[ID] = [self.owner]
        with suppress(SplineToolsError):
            found += self.references
            found += [block for each in self.inputs() for block in each.watched() if block]
        return found

    @cache.cached
    def settings_digest(self) -> str:
        """By name, and without those at their default, so that a new setting changes no fingerprint.

        Data-blocks count as inputs, and not by their names, so that renaming one changes nothing.
        What is not `stored`, such as a modifier's input, is Blender's to evaluate.
        """
        return drag.reused((self, "digest"), lambda: self.values, self._digest_of_values)

    def _digest_of_values(self) -> str:
        declared = self.tool.settings.declared
        stored = {name: value for name, value in self.values.items() if declared[name].stored}
        chosen = (name for name, value in stored.items() if not declared[name].is_default(value))
        return digest((name, _without_names(self.values[name])) for name in sorted(chosen))

    def fingerprint(self) -> str:
        return digest(self.settings_digest(), digest_of(self.inputs()))

    def make_stale(self) -> None:
        """For a change that the user did not type. An empty fingerprint would say that they did."""
        self.set(fingerprint=self.item.fingerprint and "stale")

    def hand_to(self, tool: str, values: Values) -> "AnyRecipe":
        """Makes it another tool's recipe, with these settings and all that it remembers. It is then stale."""
        undo_log.note_lasting_change()
        self.set(tool=tool, fingerprint="")
        successor = Recipe(self.owner, TOOLS[tool], self.key)
        successor._store(values)
        return successor

    def remove(self) -> None:
        """Takes the result off, and deletes the recipe."""
        self.tool.remove(self)
        self.forget()

    def forget(self) -> None:
        """Deletes the recipe and its helpers, and leaves the result."""
        objects.delete(*(block for _, block in self.links() if objects.is_helper(block)))
        self.set(tool="")  # Out of sight at once, and gone when nothing can fail any more.
        rollback.on_success(self._erase)
        self.owner.update_tag()  # Other results may have gone by this recipe.

    def _erase(self) -> None:
        items = stored_items(self.owner)
        if self.owner.override_library and int(self.key) < _FIRST_ON_OVERRIDE:
            return  # The library's own item cannot go. With no tool, it does nothing.
        items.remove(items.find(self.key))
        if not items:
            self.owner.property_unset("splinetools")

    def set(self, **fields: str) -> None:
        for name, value in fields.items():
            before = getattr(self.item, name)
            if value != before:  # Each assignment has Blender evaluate the owner again.
                rollback.on_failure(partial(self.set, **{name: before}), bookkeeping=True)
                setattr(self.item, name, value)

    def remember(self, **facts: Any) -> None:
        """Keeps small facts, as JSON. Those under `figures` go into batch reports."""
        self.set(memory=json.dumps({**json.loads(self.item.memory or "{}"), **facts}))

    def recall(self, fact: str, default: Any = None) -> Any:
        return json.loads(self.item.memory or "{}").get(fact, default)

    def keep_array(self, name: str, array: Floats | None) -> None:
        """Keeps many numbers, flattened. An override saves no custom property here, so it gets text."""
        before, item = self.array(name), self.item
        rollback.on_failure(lambda: self.keep_array(name, before))
        numbers = np.ravel(() if array is None else array).astype(np.float64, copy=False)
        texts = json.loads(item.arrays) if item.arrays else {}
        if self.owner.override_library:
            texts[name] = b64encode(numbers.tobytes()).decode()
        else:
            texts.pop(name, None)
            item.pop(f"array_{name}", None)
            if numbers.size:
                item[f"array_{name}"] = numbers
        self.set(arrays=json.dumps(texts) if texts else "")

    def array(self, name: str) -> Floats | None:
        item = self.item
        text = json.loads(item.arrays).get(name) if item.arrays else None
        kept = item.get(f"array_{name}", ()) if text is None else np.frombuffer(b64decode(text))
        return np.array(kept, dtype=np.float64) if len(kept) else None

    def link(self, key: str, block: ID | None) -> None:
        """Keeps hold of a data-block under any name that the user gives it later."""
        before = self.linked(key)
        rollback.on_failure(lambda: self.link(key, before))
        links = self.item.links
        if block is not None:
            link = links.get(key) or links.add()
            link.name, link.block = key, block
        elif key in links and self.owner.override_library:  # It cannot drop its library's items.
            links[key].block = None
        elif key in links:
            links.remove(links.find(key))

    def linked(self, key: str) -> Any:
        link = self.item.links.get(key)
        return link.block if link else None

    def links(self) -> Iterator[tuple[str, ID]]:
        return iter([(link.name, link.block) for link in self.item.links if link.block])


AnyRecipe = Recipe[Any]
"""A recipe of whichever tool."""


def _without_names(value: object) -> object:
    if isinstance(value, tuple):
        return [_without_names(part) for part in value]
    return value if value is None or isinstance(value, str | int | float) else type(value).__name__
