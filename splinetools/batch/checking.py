"""Finds a job's mistakes without doing any of its work.

An object that an earlier step would make is played by a blank one, so every setting is checked by the very
code that checks it in a run.
"""

import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Action, Collection, Material, Object

from ..core.errors import SplineToolsError, collected_warnings, suggest
from ..core.textfile import require_file
from ..engine.settings import Column, Reference, Setting
from ..engine.tool import TOOLS
from .binding import Scope, command_of
from .job import Step

_MAX_SHOWN = 20
_BRING_UNKNOWN_NAMES = ("import_model", "append", "append_scene")

Names = dict[type[ID], set[str]]


def names_among(data: Any) -> Names:
    """`data` is `bpy.data`, or the contents of a library."""
    kinds = {
        Object: data.objects,
        Collection: data.collections,
        Material: data.materials,
        Action: data.actions,
    }
    return {kind: {getattr(each, "name", each) for each in blocks} for kind, blocks in kinds.items()}


def names_in_file(blend: Path) -> Names:
    if bpy.data.filepath and blend.samefile(bpy.data.filepath):
        return names_among(bpy.data)
    try:
        with bpy.data.libraries.load(str(blend)) as (contents, _):  # type: ignore[func-returns-value, attr-defined]
            return names_among(contents)
    except OSError:
        raise SplineToolsError(f"{blend.name} is no .blend file that this Blender can read.") from None


def no_names() -> Names:
    return {Object: set(), Collection: set(), Material: set(), Action: set()}


def check_steps(scope: Scope, present: Names | None) -> None:
    """`present` is what the scene starts with, if that is known. Raises one error, a line a mistake."""
    problems: list[str] = []
    with closing(_Cast(present)) as cast, collected_warnings():
        for step in scope.job.steps:
            try:
                command_of(step).settings(**scope.arguments(step, cast.find))
            except SplineToolsError as error:
                problems += [f"{step}: {line}" for line in str(error).split("\n")]
            cast.add_results(step, scope)
            if len(problems) >= _MAX_SHOWN:
                break
    _raise(scope, problems[:_MAX_SHOWN])


def check_files(scope: Scope) -> None:
    problems = []
    for step, file in scope.files(written=False):
        try:
            require_file(file)
        except SplineToolsError as error:
            problems.append(f"{step}: {error}")
    _raise(scope, problems)


def _raise(scope: Scope, problems: list[str]) -> None:
    if problems:
        raise SplineToolsError("\n".join(f"{scope.job.file.name}, {problem}" for problem in problems))


class _Cast:
    """The names that the scene will have, and the blanks that play them."""

    def __init__(self, present: Names | None) -> None:
        self.names = {kind: set(names) for kind, names in (present or no_names()).items()}
        self.knows_all = present is not None
        self.stems: set[str] = set()
        """What the names start with that tools choose themselves: "Road", "Track 3", "Head Target"."""
        self.blanks: dict[tuple[str, str], ID] = {}

    def add_results(self, step: Step, scope: Scope) -> None:
        try:
            declared = command_of(step).settings.declared
            texts = {
                key: str(scope.value(value, declared[key]))
                for key, value in step.values.items()
                if key in declared and isinstance(value, str)
            }
        except SplineToolsError:
            self.knows_all = False  # One mistake must not be reported again for every later step.
            return
        self.knows_all &= step.tool not in _BRING_UNKNOWN_NAMES
        self.names[Collection].update(filter(None, [texts.get("collection")]))
        if name := texts.get("name"):
            self.names[Object].add(name)
            self.stems.add(name)
        elif "name" in declared:
            defaults = (getattr(each, "default", None) for each in declared.values())
            words = [*texts.values(), *(each for each in defaults if isinstance(each, str))]
            words.append(step.tool.removeprefix("add_"))
            self.stems.update(tool.label for tool in TOOLS.values())
            self.stems.update(form for word in words for form in (word, word.title(), Path(word).stem))

    def find(self, name: str, kind: type[ID], setting: Setting) -> ID:
        # Where a name or a choice will do, an unknown word in capitals is a misspelt choice.
        is_choice = name.isupper() and not isinstance(setting, Reference | Column)
        if name not in self.names[kind] and (is_choice or not self._may_have(name, kind)):
            nearest = suggest(name, sorted(self.names[kind]))
            mend = (
                nearest if self.names[kind] else "Name it in an earlier step, or give a --blend that has it."
            )
            raise SplineToolsError(f'there is no {kind.__name__.lower()} named "{name[:80]}". {mend}')
        types: Iterable[str] = getattr(getattr(setting, "item", setting), "types", ())
        return self._blank(name, next(iter(types), "MESH") if kind is Object else kind.__name__.upper())

    def _may_have(self, name: str, kind: type[ID]) -> bool:
        if not self.knows_all:
            return True
        ends = [match.start() for match in re.finditer(r"[ .]|\Z", name[:100])]
        return kind in (Object, Action) and any(name[:end] in self.stems for end in ends)

    def _blank(self, name: str, kind: str) -> ID:
        if (name, kind) not in self.blanks:
            self.blanks[name, kind] = self._new_blank(name, kind)
        return self.blanks[name, kind]

    def _new_blank(self, name: str, kind: str) -> ID:
        if kind == "COLLECTION":
            collection = bpy.data.collections.new(name)
            member = self._blank("Member", "MESH")
            assert isinstance(member, Object)
            collection.objects.link(member)
            return collection
        if kind == "MATERIAL":
            return bpy.data.materials.new(name)
        if kind == "ACTION":
            return bpy.data.actions.new(name)
        if kind == "CURVE":
            return bpy.data.objects.new(name, bpy.data.curves.new(name, "CURVE"))
        makers = {"ARMATURE": bpy.data.armatures.new, "CAMERA": bpy.data.cameras.new}
        return bpy.data.objects.new(name, makers.get(kind, bpy.data.meshes.new)(name))

    def close(self) -> None:
        blanks = list(self.blanks.values())
        bpy.data.batch_remove([*blanks, *(each.data for each in blanks if isinstance(each, Object))])
