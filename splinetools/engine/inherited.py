"""The tables of a recipe that an override has from its library.

Blender keeps an override's changes by the index of their row, so they land on another when the library adds
or removes one. So the override keeps a copy of its own tables and of the library's, and merges them itself.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import field
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import ID, Object

from ..blender import objects
from ..blender.types import Struct
from . import recipe as recipes
from .identity import Identity, identity_of, traced
from .memory import Memory
from .merging import Row, merged, paired
from .settings import Column, Reference, Values

if TYPE_CHECKING:
    from .recipe import AnyRecipe

Tables = dict[str, list[Row]]
_LINKED = "linked "


class Inherited(Memory, stored_in="inherited"):
    ours: Tables = field(default_factory=dict)
    base: Tables = field(default_factory=dict)
    """The library's, as they were at the last merge."""
    known: dict[str, list[Identity]] = field(default_factory=dict)
    """The object that each of those rows was for."""


def _source(recipe: AnyRecipe) -> AnyRecipe | None:
    """The same recipe in the library."""
    override = recipe.owner.override_library
    linked = override.reference if override and not recipe.owner.library else None
    found = recipes.recipes_of(linked, recipe.tool) if isinstance(linked, Object) else []
    return next((each for each in found if each.key == recipe.key), None)


def note(recipe: AnyRecipe) -> None:
    """For after any change to its settings."""
    if _source(recipe):
        facts = Inherited.of(recipe)
        facts.ours = facts.ours | _as_plain(_tables(recipe))
    elif not recipe.owner.override_library:  # It was made local, and may be a library itself some day.
        recipe.set(inherited="")


def merge(recipe: AnyRecipe) -> None:
    if not (source := _source(recipe)):
        return
    facts, changes = Inherited.of(recipe), dict[str, Any]()
    for table, rows in _tables(source).items():
        columns, theirs = _columns(recipe)[table], _as_plain({table: rows})[table]
        if columns[0].rows_for and _keys(recipe, columns[0]) is None:
            continue  # It waits until its objects are back.
        known = [identity_of(row[0]) if isinstance(row[0], Object) else ["", ""] for row in rows]
        if table in facts.base and table in facts.ours:
            names = _new_names(facts.base[table], theirs, traced(facts.known[table], known).rows)
            base, ours = (
                [[names.get(row[0], row[0]), *row[1:]] for row in each[table]]
                for each in (facts.base, facts.ours)
            )
            # Blender cannot keep the removal of a row, so the library's last ones are back after opening.
            are_back = len(ours) < len(base) == len(getattr(recipe.stored, table))
            if are_back or not facts.base[table] == base == theirs:
                changes |= _merged(recipe, columns, base, ours, theirs)
        facts.update(base=facts.base | {table: theirs}, known=facts.known | {table: known})
    is_mended = any(recipe.values[name] != value for name, value in changes.items())
    # Facts that the override has of its own still go by the old rows.
    if is_mended or (changes and recipe.item.memory != source.item.memory):
        recipe.write_values({**recipe.values, **changes})
        recipe.make_stale()
        recipe.tool.merged(recipe)


def _new_names(base: list[Row], theirs: list[Row], moves: dict[int, int]) -> dict[object, object]:
    """For the objects that rows are for. The name of one that is gone may be another's now."""
    return {
        row[0]: theirs[moves[index]][0] if index in moves else f"gone {row[0]}"
        for index, row in enumerate(base)
        if str(row[0]).startswith(_LINKED)
    }


def _columns(recipe: AnyRecipe) -> dict[str, list[Column]]:
    found = defaultdict(list)
    for each in recipe.tool.settings.declared.values():
        if isinstance(each, Column) and each.stored:
            found[each.table].append(each)
    return found


def _tables(recipe: AnyRecipe) -> Tables:
    """A row starts with what it is for. A table whose rows do not match those things is left out."""
    found = {}
    for table, columns in _columns(recipe).items():
        entries: list[Any] = [each.item.read_each(getattr(recipe.stored, table)) for each in columns]
        if entries[0] and columns[0].rows_for:
            entries.insert(0, _keys(recipe, columns[0]) or ())
        if len(entries[0]) == len(entries[-1]):
            found[table] = list(map(list, zip(*entries, strict=True)))
    return found


def _keys(recipe: AnyRecipe, column: Column) -> Sequence[Object | int] | None:
    keys = column.rows_for(recipe.values) if column.rows_for else None
    return None if any(each is None or getattr(each, "is_missing", False) for each in keys or ()) else keys


def _merged(
    recipe: AnyRecipe, columns: list[Column], base: list[Row], ours: list[Row], theirs: list[Row]
) -> Values:
    if (keys := _keys(recipe, columns[0])) is not None:
        blank = [each.item.default for each in columns]
        had = {row[0] for row in base}
        ours = [row for row in ours if row[0] in had or row[1:] != blank]
        rows = merged(base, ours, theirs, [itemgetter(0)])
        pairs = paired([[_plain(each)] for each in keys], rows, [itemgetter(0)])
        rows = [rows[pairs[row]][1:] if row in pairs else blank for row in range(len(keys) if rows else 0)]
    else:
        pointing = [index for index, each in enumerate(columns) if isinstance(each.item, Reference)]
        rows = merged(base, ours, theirs, [itemgetter(index) for index in (*pointing, 0)])
    blocks, changes = _objects_for(recipe.owner), dict[str, Any]()
    for index, each in enumerate(columns):
        is_reference = isinstance(each.item, Reference)
        entries = tuple(blocks.get(row[index]) if is_reference else row[index] for row in rows)
        changes[each.name] = each.as_read(entries)
    return changes


def _as_plain(tables: Tables) -> Tables:
    return {table: [list(map(_plain, row)) for row in rows] for table, rows in tables.items()}


def _plain(entry: object) -> object:
    """An override stands for its linked object, as the library's own row names it."""
    if not isinstance(entry, ID):
        return entry
    source = objects.linked_source(entry)
    return (_LINKED if source.library else "local ") + source.name


def _objects_for(owner: Object) -> dict[object, Object]:
    """By their plain form. Of several with one form, the nearest to the owner."""
    used = {each for recipe in recipes.recipes_of(owner) for each in recipe.references}
    home: Struct = owner.override_library

    def nearness(each: Object) -> tuple[bool, bool, bool]:
        override = each.override_library
        is_fellow = bool(override and override.hierarchy_root == home.hierarchy_root)
        return is_fellow, each in used, each.library == home.reference.library

    return {_plain(each): each for each in sorted(bpy.data.objects, key=nearness)}
