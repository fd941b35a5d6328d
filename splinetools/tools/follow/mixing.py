"""What else moves a baked object: NLA strips, drivers and mutes."""

from collections.abc import Collection

from bpy.types import NlaStrip, NlaTrack, Object

from ...blender.drivers import drivers_of
from ...blender.keys import fcurves_of, strip_fcurves
from ...core.errors import SplineToolsError, warn


def refuse_tweak_mode(owner: Object) -> None:
    if owner.animation_data and owner.animation_data.use_tweak_mode:
        raise SplineToolsError(
            f'"{owner.name}" is tweaking an NLA strip, which the keys would go into. '
            "Press Tab in the NLA editor to leave it."
        )


def playing_strips(owner: Object) -> list[NlaStrip]:
    return [strip for track in _tracks(owner) if not track.mute for strip in track.strips if not strip.mute]


def strips_move(owner: Object, paths: Collection[str]) -> bool:
    """Whether a strip under the action keys any of these properties."""
    strips = playing_strips(owner)
    return any(fcurve.data_path in paths for strip in strips for fcurve in strip_fcurves(strip))


def warn_if_overridden(owner: Object, paths: Collection[str]) -> None:
    for driver in drivers_of(owner):
        if driver.data_path in paths and not driver.mute:
            warn(f'A driver overrides the {driver.data_path} keys of "{owner.name}". Delete it.')
    for fcurve in fcurves_of(owner):
        if fcurve.data_path in paths and (fcurve.mute or (fcurve.group and fcurve.group.mute)):
            warn(f'The {fcurve.data_path} keys of "{owner.name}" are muted. Tick them in the Graph Editor.')
    tracks, animation = _tracks(owner), owner.animation_data
    if any(track.is_solo for track in tracks):
        warn(f'A solo NLA track hides the keys of "{owner.name}". Switch its star off.')
    elif (
        animation
        and tracks
        and (
            animation.action_influence < 1
            or (animation.action_blend_type != "REPLACE" and strips_move(owner, paths))
        )
    ):
        warn(
            f'The NLA blends the keys of "{owner.name}" with its strips. '
            "Set the action's Blending to Replace, and its Influence to 1."
        )


def _tracks(owner: Object) -> list[NlaTrack]:
    animation = owner.animation_data
    return list(animation.nla_tracks) if animation and animation.use_nla else []
