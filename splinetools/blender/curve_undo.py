"""A curve's undo steps in Edit Mode hold its drivers, with the bare addresses of their targets.

An undo that reads everything moves all data-blocks. One that then returns to such a step would crash
Blender, so the targets are set anew, without ever being read.
"""

from collections.abc import Iterator

import bpy

from .drivers import drivers_of
from .types import Struct

_addresses: dict[int, int] = {}
_moved: set[int] = set()
"""The curves whose present Edit Mode began before they moved."""
_targets: dict[object, int | None] = {}


def note_targets() -> None:
    """Before an undo or a redo."""
    for curve in bpy.data.curves:
        _addresses[curve.session_uid] = curve.as_pointer()
        _targets.update((key, each.id and each.id.session_uid) for key, each in _targets_of(curve))


def restore_targets() -> None:
    """After one, and before any update."""
    for curve in bpy.data.curves:
        uid = curve.session_uid
        if not curve.is_editmode:
            _moved.discard(uid)
        elif uid in _moved or _addresses.get(uid) != curve.as_pointer():
            _moved.add(uid)
            blocks = _by_uid()
            for key, each in _targets_of(curve):
                each.id = blocks.get(_targets.get(key))


def forget() -> None:
    for each in (_addresses, _moved, _targets):
        each.clear()


def _by_uid() -> dict[int | None, Struct]:
    """Not from `user_map`, which would follow the old addresses."""
    data: Struct = bpy.data
    lists = (getattr(data, each.identifier) for each in data.bl_rna.properties if each.type == "COLLECTION")
    return {block.session_uid: block for each in lists for block in each}


def _targets_of(curve: Struct) -> Iterator[tuple[object, Struct]]:
    for fcurve in drivers_of(curve):
        driver: Struct = fcurve.driver
        channel = curve.session_uid, fcurve.data_path, fcurve.array_index
        for variable in (each for each in driver.variables if each.type != "CONTEXT_PROP"):
            for number, target in enumerate(variable.targets):
                yield (channel, variable.name, number, target.id_type), target
