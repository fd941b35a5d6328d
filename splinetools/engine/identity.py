"""Tells which of a library's objects is which after the library has changed.

Blender finds a linked object by its name alone. But the user may rename it, and a path numbers its waypoints
anew when one comes or goes.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from bpy.types import Object

from ..blender import channels, objects
from ..blender.types import Struct
from .merging import paired

Identity = list[str]
"""An object's name and place in its library. Both are empty for a local one."""
_NUMBERED = re.compile(r" \d+(\.\d+)?$")


class Trace(NamedTuple):
    rows: dict[int, int]
    """The new row for each old one that is still there, or may be."""
    doubtful: set[int]
    """The old rows that may have been changed, or else replaced."""


def identity_of(each: Object) -> Identity:
    source: Struct = objects.linked_source(each)
    if not source.library:
        return ["", ""]
    return [source.name, " ".join(f"{value:.5g}" for value in channels.first_values(source, "location"))]


def traced(old: Sequence[Identity], new: Sequence[Identity]) -> Trace:
    """By name or by place, and then by the two that it lies between."""
    rows = paired(old, new, [tuple, _given_name, lambda each: each[1] or None])
    doubtful, new_gaps = set[int](), _gaps(new, {after: before for before, after in rows.items()})
    for gap, lost in _gaps(old, {row: row for row in rows}).items():
        found = new_gaps.get(gap, [])
        rows |= dict(zip(lost, found, strict=False))
        were_moved = len(lost) == len(found) and not any(
            map(_given_name, (*(old[row] for row in lost), *(new[row] for row in found)))
        )
        doubtful.update(lost if found and not were_moved else ())
    return Trace(rows, doubtful)


def _given_name(each: Identity) -> str | None:
    return None if _NUMBERED.search(each[0]) else each[0] or None


def _gaps(listed: Sequence[Identity], found: dict[int, int]) -> dict[frozenset[int], list[int]]:
    """The rows that were not found, by the values in `found` on either side of them."""
    values = [found.get(row, -1) if name else -1 for row, (name, _) in enumerate(listed)]
    before, after = (list(accumulate(each, _last_found)) for each in (values, values[::-1]))
    gaps = defaultdict(list)
    for row, (name, _) in enumerate(listed):
        if name and row not in found:
            gaps[frozenset((before[row], after[-1 - row]))].append(row)
    return gaps


def _last_found(last: int, value: int) -> int:
    return last if value < 0 else value
