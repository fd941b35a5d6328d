"""Blender renames the bone in a constraint, as it does not in a setting. So each setting has a tracker.

That is a disabled IK constraint on the helper's object: the one kind that adds nothing to the dependency
graph, and so costs no time on a frame.
"""

from collections.abc import Mapping

from bpy.types import Object

from ...blender import rollback
from ...blender.skeleton import pose_bones
from ...blender.types import Struct
from .dependence import Place
from .helper import Helpers


def names_in(helpers: Helpers) -> dict[str, str]:
    """By setting, what its bone is called now. Version 1 has its trackers on a helper bone."""
    holder, roles = helpers
    bone = pose_bones(holder).get(roles.get("names", ""))
    found: Struct = bone.constraints if bone else _trackers(holder)
    return {each.name: each.subtarget for each in found}


def replace(holder: Object, places: Mapping[str, Place]) -> None:
    """`places` goes by setting."""
    before = {each.name: Place(each.target, each.subtarget) for each in _trackers(holder)}
    if before == places:
        return
    rollback.on_failure(lambda: replace(holder, before))
    for each in _trackers(holder):
        holder.constraints.remove(each)
    for setting, place in places.items():
        tracker: Struct = holder.constraints.new("IK")
        tracker.name, tracker.mute = setting, True
        tracker.target, tracker.subtarget = place


def _trackers(holder: Object) -> list[Struct]:
    return [each for each in holder.constraints if each.type == "IK"]
