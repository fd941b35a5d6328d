"""Plain questions about whole objects, answered by `dependencies`."""

from collections.abc import Iterable

from bpy.types import Object

from .dependencies import Part, changes_over_time, closure, shape_of


def dependencies(objects: Iterable[Object]) -> list[Object]:
    """These objects, and all others that their places, poses and geometry depend on."""
    parts = closure(part for each in objects for part in (Part(each), shape_of(each)))
    return list(dict.fromkeys(part.block for part in parts if isinstance(part.block, Object)))


def is_animated(*objects: Object) -> bool:
    """Whether any of them may be somewhere else on another frame."""
    return changes_over_time(map(Part, objects))
