"""Drains a generator of poses into arrays. The operator and `bake` both get their poses this way.

Our own moves know all their poses at once. Asked for many, they yield them as one `Run`, which spares
a step of Python for each frame. `yield from` passes the request on, so the user's generators need not
know; one that reads the poses in a loop gets them one by one.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import GeneratorType
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Quaternion, Vector

from ...blender.keys import LAST_FRAME
from ...core.errors import SplineToolsError
from ...core.follow.poses import Opening, Pose, Poses, Recording, Run
from ...engine.recipe import Recipe
from .keying import KeysByPath


@dataclass
class Baking:
    """What the generators may ask of the bake that is draining them."""

    body: Object
    recording: Recording
    paths: list[Object] = field(default_factory=list)
    jumps: list[int] = field(default_factory=list)
    """The rows of the recording that do not carry on from the one before."""
    keyer: Callable[[KeysByPath], Recipe[Any]] | None = None
    """Set by a move that has more to key than the object. It gets the object's keys, and writes all."""


_running: list[Baking] = []


def running_bake() -> Baking | None:
    return _running[-1] if _running else None


@contextmanager
def _run(baking: Baking) -> Iterator[None]:
    _running.append(baking)
    try:
        yield
    finally:
        _running.pop()


class _UpTo(int):
    """Asks a move for this many poses at once. Anything else that is sent to it means nothing."""


def played(poses: Poses, jumps: Iterable[int] = ()) -> Generator[Any, object, None]:
    """The poses of one move, in turn. On the rows of `jumps`, it is somewhere else at once."""
    # Left out here, the opening is also gone where the user's generator makes new poses of ours.
    baking = running_bake()
    run, row, wanted = Run.of(poses), int(baking is not None and baking.recording.has_begun), 0
    if baking:
        last = baking.recording.last.location
        starts_elsewhere = (
            row
            and last
            and poses.locations is not None
            and not np.allclose(poses.locations[0], last, atol=1e-4)
        )
        baking.jumps += [
            baking.recording.count - row + each for each in (*jumps, *[1] * bool(starts_elsewhere))
        ]
    while row < len(poses):
        if wanted:
            piece: Pose | Run = run[row : row + wanted]
        else:
            location, rotation = run.pose(row)
            piece = (Pose if row else Opening)(
                location and Vector(location), rotation and Quaternion(rotation)
            )
        row += wanted or 1
        sent = yield piece
        wanted = sent if isinstance(sent, _UpTo) else 0


def drain(poses: Iterable[Pose | None], baking: Baking, frame_end: int | None = None) -> Any:
    """Adds the poses to the bake's recording. Returns what their generator returns."""
    recording = baking.recording
    last_frame = LAST_FRAME + 1 if frame_end is None else frame_end
    with _run(baking):
        source: Any = iter(poses)
        while (room := last_frame + 1 - recording.frame) > 0:
            try:
                piece = source.send(_UpTo(room)) if _is_in_a_move(source) else next(source)
            except StopIteration as end:
                return end.value
            recording.add(piece)
    if frame_end is None:
        raise SplineToolsError(
            f"The poses go on past Blender's last frame, {LAST_FRAME:,}. "
            "Give frame_end, or end the generator."
        )
    return None


def _is_in_a_move(source: Any) -> bool:
    """Whether what is sent to it would reach `played`, through nothing but `yield from`."""
    while type(source) is GeneratorType:
        if source.gi_code is played.__code__:
            return True
        source = source.gi_yieldfrom
    return False
