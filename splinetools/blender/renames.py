"""The F-curves whose data paths Blender mends when a bone is renamed."""

import bpy
from bpy.types import FCurve, Object

from . import keys
from .types import Struct

_GOES_BY_SLOT = bpy.app.version >= (5, 0, 0)


def reached_in(action: Struct, slot: Struct) -> list[FCurve]:
    """If the action is on the armature, with this slot."""
    slots = [slot] if _GOES_BY_SLOT else getattr(action, "slots", [None])
    return [fcurve for each in slots for fcurve in keys.namesake_fcurves(action, each)] if action else []


def reached_on(armature: Object) -> list[FCurve]:
    """Those of its action and of its NLA strips."""
    holders = filter(None, (armature.animation_data, *keys.strips_of(armature, muted=True)))
    return [
        fcurve for each in holders for fcurve in reached_in(each.action, getattr(each, "action_slot", None))
    ]
