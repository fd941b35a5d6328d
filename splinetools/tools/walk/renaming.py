"""Follows renamed bones where Blender cannot: in the action that a walk has displaced, and in its recipe."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import field

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...blender import keys, objects, rollback, undo_log
from ...blender.data_paths import bone_path, split_bone
from ...blender.renames import reached_in, reached_on
from ...blender.skeleton import pose_bones
from ...engine.memory import Memory, Report
from ...engine.recipe import AnyRecipe
from .action import Taken, displaced, walks_of

Renames = Mapping[str, str]
Bones = Sequence[tuple[str, int]]
"""Each one's name, and a checksum of its place at rest."""


class Named(Memory):
    known_bones: Bones = ()
    aliases: dict[str, str] = field(default_factory=dict)
    """Names that are gone, with the present ones. A clip that is not the armature's own keeps the old."""


class Read(Memory):
    bones: Sequence[str] = ()
    """Those that the legs go by."""


def aliases_of(armature: Object) -> Renames:
    return next((Named.of(recipe).aliases for recipe in walks_of(armature)), {})


def renamed_path(path: str, renames: Renames) -> str:
    name, rest = split_bone(path) if renames else ("", path)
    return bone_path(renames[name]) + rest if name in renames else path


def sync(recipe: AnyRecipe) -> None:
    """Armatures that share their bones may share an action too, which must be renamed only once."""
    armature = recipe.owner
    bones = _bones_of(armature)
    if list(map(tuple, Named.of(recipe).known_bones)) == bones:
        return
    users = [each for each in bpy.data.objects if each.data == armature.data and each.pose]
    done = {fcurve for each in users for fcurve in reached_on(each)}
    for walk in {recipe, *(walk for each in filter(objects.is_editable, users) for walk in walks_of(each))}:
        facts, bones = Named.of(walk), _bones_of(walk.owner)
        keyed = {split_bone(each.data_path)[0] for each in keys.fcurves_of(walk.owner)}
        if renames := _renames(facts.known_bones, bones, keyed):
            undo_log.note_lasting_change()  # A quick undo would leave the action as it is.
            _rename_in_recipe(walk, renames)
            action, slot = displaced(walk)
            if action and objects.is_local(action):
                fcurves = [each for each in reached_in(action, slot) if each not in done]
                _rename_in_fcurves(fcurves, renames)
                action.update_tag()
                done.update(fcurves)
        facts.known_bones = bones


def _bones_of(armature: Object) -> list[tuple[str, int]]:
    """By the pose, which has a new name at once in Edit Mode too."""
    posed = [each for each in pose_bones(armature) if each.bone] if armature.pose else []
    places = np.round([each.bone.head_local[:] + each.bone.tail_local[:] for each in posed], 4) + 0.0
    return [(each.name, zlib.crc32(place.tobytes())) for each, place in zip(posed, places, strict=True)]


def _renames(before: Bones, now: Bones, keyed: Collection[str]) -> Renames:
    """A bone has no identity but its name, so they are paired by the surest sign that is left."""
    old, new, found = dict(enumerate(before)), dict(enumerate(now)), {}

    def pair(sign: Callable[[int, str, int], object]) -> None:
        waiting = defaultdict(list)
        for index, bone in old.items():
            waiting[sign(index, *bone)].append(index)
        for index, bone in list(new.items()):
            if matches := waiting[sign(index, *bone)]:
                found[old.pop(matches.pop(0))[0]] = new.pop(index)[0]

    if len(before) == len(now):  # Names may have been swapped.
        counts = Counter(place for _, place in now)
        pair(lambda index, name, place: (index, place) if counts[place] == 1 else (index, name))
    pair(lambda index, name, place: name)
    pair(lambda index, name, place: place)
    # One that was moved as well differs from a new bone in that Blender has renamed its keys.
    new = {index: bone for index, bone in new.items() if bone[0] in keyed}
    pair(lambda index, name, place: index)
    return {was: name for was, name in found.items() if was != name}


def _rename_in_recipe(recipe: AnyRecipe, renames: Renames) -> None:
    taken, read, named, report = Taken.of(recipe), Read.of(recipe), Named.of(recipe), Report.of(recipe)
    taken.rest = {renamed_path(path, renames): value for path, value in taken.rest.items()}
    read.bones = [renames.get(name, name) for name in read.bones]
    aliases = {was: renames.get(name, name) for was, name in named.aliases.items()} | dict(renames)
    named.aliases = {was: name for was, name in aliases.items() if was not in pose_bones(recipe.owner)}
    if contacts := report.figures.get("contacts"):
        contacts = [(renames.get(name, name), *frames) for name, *frames in contacts]
        report.figures = {**report.figures, "contacts": contacts}
    if feet := recipe.values.get("feet"):
        recipe.amend(feet=tuple(renames.get(name, name) for name in feet))


def _rename_in_fcurves(fcurves: list[FCurve], renames: Renames) -> None:
    """As Blender would have, whoever else uses the action."""
    groups = set()
    for fcurve in fcurves:
        if (name := split_bone(fcurve.data_path)[0]) in renames:
            rollback.assign(fcurve, "data_path", renamed_path(fcurve.data_path, renames))
            if fcurve.group and fcurve.group.name == name:
                groups.add((fcurve.group, renames[name]))
    for group, _ in groups:  # Out of the way first, since two may swap their names.
        rollback.assign(group, "name", "")
    for group, name in groups:
        rollback.assign(group, "name", name)
