"""Drivers that read the scene's frame, or its keyed properties.

Blender plays only the scene that it evaluates, so in a scratch scene these would stand still.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from bpy.types import Object

from . import cache, context
from .dependencies import Part, animation_of, closure, shape_of
from .keys import action_of, assign_action, fcurves_of, slot_of
from .types import Struct

_CLOCKS = ("frame_current", "frame_float")


def scene_readers(objects: Iterable[Object]) -> list[Struct]:
    """The targets of such drivers, in these objects and in all that they depend on."""
    home = context.scene()
    changing = (*_CLOCKS, *(each.data_path for each in fcurves_of(home)))
    with cache.scope():
        parts = closure(part for each in objects for part in (Part(each), shape_of(each)))
        drivers: Struct = [curve.driver for part in parts for curve in animation_of(part).drivers]
    return [
        target
        for variable in (each for driver in drivers for each in driver.variables)
        for target in variable.targets
        if variable.type == "CONTEXT_PROP" or (target.id == home and target.data_path.startswith(changing))
    ]


@contextmanager
def reading(scratch: Struct, readers: Sequence[Struct]) -> Iterator[None]:
    """Meanwhile they read this scene, which is given the properties and keys of the user's."""
    home: Struct = context.scene()
    for name, value in home.items():  # Also with no readers, which are not sought for the current frame.
        scratch[name] = value
    if readers and (action := action_of(home)):
        assign_action(scratch, action, slot_of(home))
    redirected = [each for each in readers if each.id == home]
    try:
        for target in redirected:
            target.id = scratch
        yield
    finally:
        for target in redirected:
            target.id = home
