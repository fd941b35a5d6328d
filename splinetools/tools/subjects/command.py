"""`switch_target`."""

from bpy.types import Object

from ...blender import context, objects
from ...blender.keys import LAST_FRAME
from ...core.errors import SplineToolsError
from ...engine import settings as declare
from ...engine.commands import command
from ...engine.memory import Report
from ...engine.recipe import AnyRecipe, recipes_of
from ...engine.settings import Unit
from .switches import USUAL_BLEND, Aiming, Switch, Switching, columns_of, require_bone, switches_in


class SwitchTarget(Aiming):
    object: Object = declare.owner("The follower, or the armature that has the gaze or the IK")
    target: Object | None = declare.reference(None, "What to go over to. With none, it lets go")
    frame: int | None = declare.frame(None, "The frame from which it goes over. If not set, the current one")
    blend: int = declare.whole(
        USUAL_BLEND, "How many frames it takes. 0 is a cut", unit=Unit.FRAMES, min=0, max=LAST_FRAME
    )
    bone: str | None = declare.bone(None, "The bone that has the gaze or the IK", of="object", shown=False)
    target_bone: str | None = declare.bone(
        None, "The bone to go to, if the target is an armature", of="target"
    )


@command(SwitchTarget)
def switch_target(settings: SwitchTarget) -> Object:
    """From a frame on, have a follower, a gaze or an IK go over to another target, or let go."""
    frame = context.scene().frame_current if settings.frame is None else settings.frame
    require_bone(settings.target, settings.target_bone)
    recipe = _chosen(settings, frame)
    if recipe.tool.edited_by_hand(recipe):
        raise SplineToolsError(
            f'"{recipe.owner.name}" was edited by hand. Rebuild it first to overwrite that.'
        )
    add_switch(recipe, Switch(frame, settings.target, settings.target_bone, settings.blend))
    recipe.build()
    return settings.object


def add_switch(recipe: AnyRecipe, switch: Switch) -> None:
    """In the place of one on the same frame."""
    objects.require_in_collections(filter(None, [switch.target]))
    others = [each for each in switches_in(recipe.values) if each.frame != switch.frame]
    columns = columns_of(sorted([*others, switch], key=lambda each: each.frame))
    recipe.write(recipe.settings.changed(**columns))


def _chosen(settings: SwitchTarget, frame: int) -> AnyRecipe:
    owner, bone = settings.object, settings.bone
    for each in recipes_of(owner):
        each.sync()
    able = [each for each in recipes_of(owner) if issubclass(each.tool.settings, Switching)]
    found = [each for each in able if each.values.get("bone") == bone] or ([] if bone else able)
    if not found:
        lacks = f'no gaze or IK on "{bone}"' if bone else "no Follow, gaze or IK of its own"
        raise SplineToolsError(f'"{owner.name}" has {lacks}. Add one first.')
    if len(found) > 1 and "bone" in found[0].values:
        names = " or ".join(f'"{each.values["bone"]}"' for each in found)
        raise SplineToolsError(f'"{owner.name}" has more than one gaze or IK. Give the bone: {names}.')
    # Of several moves in turn, the one that is under way.
    found.sort(key=_first_frame)
    return next((each for each in reversed(found) if _first_frame(each) <= frame), found[0])


def _first_frame(recipe: AnyRecipe) -> int:
    return int(Report.of(recipe).figures.get("frame_start", 0))
