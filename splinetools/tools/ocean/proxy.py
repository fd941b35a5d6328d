"""The proxy: an empty that moves as a floating object would without the water.

The probe cannot read the object itself, which depends on the probe. So the proxy shares the object's
parent and actions, and has copies of its values, drivers and constraints.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Constraint, Object

from ...blender import objects
from ...blender.channels import PARENTING
from ...blender.dependencies import CHANNELS, targets_of
from ...blender.drivers import drivers_of
from ...blender.keys import action_of, assign_action, fcurves_of, slot_of, strips_of
from ...blender.states import fcurve_state
from ...core.digest import digest

_SHARED = "splinetools_action"
_BLENDING = ("action_blend_type", "action_extrapolation", "action_influence", "use_nla")
_STRIP = (
    "action_slot", "action_frame_start", "action_frame_end", "scale", "repeat", "frame_start", "frame_end",
    "blend_type", "extrapolation", "blend_in", "blend_out", "use_reverse", "mute",
)  # fmt: skip


def _copy(source: object, target: object, names: tuple[str, ...]) -> None:
    for name in names:
        if hasattr(source, name) and getattr(target, name) != getattr(source, name):
            setattr(target, name, getattr(source, name))


def retrace(body: Any, proxy: Any, constraints: list[Constraint]) -> None:
    """Makes the proxy move as the body does under these constraints."""
    _copy(body, proxy, (*PARENTING, "rotation_mode", *CHANNELS))
    proxy.constraints.clear()
    for constraint in constraints:
        proxy.constraints.copy(constraint)

    before = action_of(proxy)
    was_empty = not fcurves_of(proxy)
    proxy.animation_data_clear()
    if body.animation_data:
        assign_action(proxy, action_of(body), slot_of(body))
        _copy(body.animation_data, proxy.animation_data, _BLENDING)
        _copy_tracks(body.animation_data, proxy.animation_data)
        for driver in drivers_of(body):
            if driver.data_path in CHANNELS or driver.data_path.startswith("constraints["):
                proxy.animation_data.drivers.from_existing(src_driver=driver)
    proxy[_SHARED] = getattr(action_of(body), "name", "")
    if before and was_empty and not before.users:  # Only the proxy kept it alive.
        objects.delete(before)
    proxy.update_tag(refresh={"OBJECT", "TIME"})


def _copy_tracks(source: Any, target: Any) -> None:
    for track in source.nla_tracks:
        twin = target.nla_tracks.new()
        for strip in track.strips:
            if strip.action:
                start = int(np.ceil(strip.frame_start))
                _copy(strip, twin.strips.new(strip.name, start, strip.action), _STRIP)
        _copy(track, twin, ("mute", "is_solo"))


def share_action_again(body: Object, proxy: Object) -> None:
    """A full copy of a scene gives the two an action each. One that the body has let go of is the user's."""
    held = action_of(proxy)
    if held and held != action_of(body) and held.users == 1 and held.name != proxy.get(_SHARED):
        theirs, ours = (digest(map(fcurve_state, fcurves_of(each))) for each in (body, proxy))
        if theirs == ours:
            assign_action(proxy, action_of(body), slot_of(body))
            objects.delete(held)
    if (shared := action_of(proxy)) and shared == action_of(body):
        proxy[_SHARED] = shared.name


def links_state(body: Object, proxy: Object | None) -> Iterator[object]:
    """For a fingerprint: whether the two still share their data-blocks, which values alone cannot tell."""
    if proxy:
        yield (
            action_of(body) == action_of(proxy),
            slot_of(body) == slot_of(proxy),
            (body.parent, body.parent_bone) == (proxy.parent, proxy.parent_bone),
            _read_by(body) >= _read_by(proxy),
        )


def _read_by(mover: Object) -> set[object]:
    targets = (part for each in mover.constraints for part in targets_of(each))
    return {*targets, *(strip.action for strip in strips_of(mover))}
