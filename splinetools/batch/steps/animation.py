"""`add_keys`: simple animation, for targets, waypoints and props."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from bpy.types import Object

from ...blender import context, rollback
from ...blender.keys import FIRST_FRAME, LAST_FRAME, Keys, find_fcurve, replace_keys
from ...core.arrays import Floats, Triple
from ...core.errors import SplineToolsError
from ...core.interpolate import monotone_slopes
from ...engine.settings import REQUIRED, Settings, Unit, Whole, bone, flag, owner
from .fields import list_of, triples
from .placing import pose_bone
from .table import step

_CHANNELS = {"locations": "location", "rotations": "rotation_euler", "scales": "scale"}


class AddKeys(Settings):
    object: Object = owner("The object to animate")
    frames: Sequence[int] = list_of(
        REQUIRED,
        "The frames that get keys",
        Whole(REQUIRED, "", unit=Unit.FRAMES, min=FIRST_FRAME, max=LAST_FRAME),
    )
    locations: Sequence[Triple] | None = triples("Its location on each frame", Unit.LENGTH)
    rotations: Sequence[Triple] | None = triples("Its turn about X, Y and Z on each frame", Unit.ANGLE)
    scales: Sequence[Triple] | None = triples("Its scale on each frame", Unit.NONE)
    bone: str | None = bone(None, "The bone to animate, if the object is an armature", of="object")
    smooth: bool = flag(True, "Ease from key to key, in place of straight lines")
    repeat: bool = flag(False, "Play the keys over and over")

    def check(self) -> None:
        if not self.frames or any(later <= earlier for earlier, later in pairwise(self.frames)):
            raise SplineToolsError("frames must be in rising order, with at least one. Mend the list.")
        given = {name: values for name in _CHANNELS if (values := getattr(self, name)) is not None}
        if not given:
            raise SplineToolsError("there is nothing to key. Give locations, rotations or scales.")
        for name, values in given.items():
            if len(values) != len(self.frames):
                raise SplineToolsError(
                    f"{name} has {len(values)} entries, for {len(self.frames)} frames. Give one for each."
                )


@step(AddKeys)
def add_keys(settings: AddKeys) -> None:
    """Key the location, rotation or scale of an object or a bone."""
    target = settings.object
    holder = pose_bone(target, settings.bone) if settings.bone else target
    if settings.rotations:
        rollback.assign(holder, "rotation_mode", "XYZ")
    frames = np.array(settings.frames, float)
    for name, channel in _CHANNELS.items():
        path = holder.path_from_id(channel)
        for index, values in enumerate(np.array(getattr(settings, name) or np.empty((0, 0))).T):
            keys = Keys.through(frames, values, _slopes(frames, values) if settings.smooth else None)
            replace_keys(target, path, index, keys, settings.bone or "Object Transforms")
            fcurve = find_fcurve(target, path, index)
            if settings.repeat and fcurve and not fcurve.modifiers:
                fcurve.modifiers.new("CYCLES")
    scene = context.scene()
    rollback.assign(scene, "frame_end", max(scene.frame_end, settings.frames[-1]))


def _slopes(frames: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Level at the ends and at each extreme, so that no value is overshot."""
    slopes = np.zeros(len(frames))
    if len(frames) > 2:
        slopes[1:-1] = monotone_slopes(frames, values)[1:-1]
    return slopes, slopes
