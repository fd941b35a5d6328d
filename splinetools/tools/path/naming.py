"""Names for new waypoints, by which the outliner lists them in the path's order."""

import re
from collections.abc import Collection, Sequence

from bpy.types import Object

from ...blender import objects, rollback
from .empties import is_made

_NUMBERED = re.compile(r"(.*) \d+(\.\d{3})?")


def name_in_order(waypoints: Sequence[Object], new: Collection[Object]) -> None:
    """If the tool named them all, they are numbered again. The user's names stay."""
    stems = [_NUMBERED.fullmatch(each.name) if is_made(each) else None for each in waypoints]
    old = {stem and stem[1] for stem, each in zip(stems, waypoints, strict=True) if each not in new}
    if len(old) == 1 and all(stems) and all(map(objects.is_local, waypoints)):
        stem = old.pop()
        names = {each: f"{stem} {row + 1}" for row, each in enumerate(waypoints)}
        changing = [each for each in names if each.name != names[each]]
        for each in changing:  # Out of each other's way first.
            rollback.assign(each, "name", "Renumbering")
        for each in changing:
            rollback.assign(each, "name", names[each])
        return
    for row, each in enumerate(waypoints):
        if each in new and is_made(each) and row:
            before = waypoints[row - 1].name[:60]
            follows_letter = re.search(r"\d[a-y]$", before) and waypoints[row - 1] in new
            rollback.assign(
                each, "name", before[:-1] + chr(ord(before[-1]) + 1) if follows_letter else f"{before}a"
            )
