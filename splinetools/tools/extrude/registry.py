"""Python shapes by name. A .blend file can hold the name, but never the code."""

import uuid
from typing import Any

from ...core.errors import SplineToolsError, suggest
from ...core.sweep.builtin import BUILT_IN
from ...core.sweep.shapes import Shape, is_shape
from ...engine import live
from ...engine.recipe import stored_items

OBJECT, SHAPE, NONE = "OBJECT", "SHAPE", "NONE"
"""The choices of profile besides the built-in ones."""

REGISTERED: dict[str, Shape | type[Shape]] = {}
_unnamed: dict[str, Shape] = {}
_THIS_RUN = uuid.uuid4().hex[:6]  # Keeps a name from a saved file from finding some other shape.


def register_shape(name: str, shape: Shape | type[Shape]) -> None:
    """Offers a shape, or a class that makes one with no arguments, to the panel and to job files.

    Extrusions that use the name are rebuilt with it.
    """
    if (
        not isinstance(name, str)
        or not name.strip()
        or name.strip().upper() in {*BUILT_IN, OBJECT, SHAPE, NONE}
    ):
        raise SplineToolsError(
            f"{name!r:.60} cannot name a shape. Choose some text that no built-in profile has."
        )
    if not is_shape(shape):
        raise SplineToolsError(
            f"{shape!r:.60} is not a shape. Give it side_count and get_position(t, index)."
        )
    REGISTERED[name] = shape
    _rebuild_users(name)


def unregister_shape(name: str) -> None:
    """Extrusions that use the name keep their meshes, and are marked out of date."""
    if name not in REGISTERED:
        raise SplineToolsError(f'No shape is registered as "{name}". {suggest(name, REGISTERED)}')
    del REGISTERED[name]
    _rebuild_users(name)


def name_for(shape: Any) -> str:
    """A name under which a shape that was passed directly is found again, until Blender quits."""
    name = f"{getattr(shape, '__name__', type(shape).__name__)} ({_THIS_RUN}{id(shape):x})"
    _unnamed[name] = shape
    return name


def unnamed_shape(name: str) -> Shape | None:
    return _unnamed.get(name)


def _rebuild_users(name: str) -> None:
    for owner in live.owners():
        for item in stored_items(owner):
            if item.tool == "extrude" and name in (item.extrude.profile_shape, item.extrude.morph_to_shape):
                item.fingerprint = ""
                live.mark_dirty(owner)
