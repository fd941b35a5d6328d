"""The Gaze and IK panel."""

from typing import Any, ClassVar

from ...core.errors import SplineToolsError
from ...scene import live
from ...scene.recipe import Recipe
from ...scene.rig import add_gaze, add_ik, add_pole
from ...scene.rig.ik import Reach, reach_of
from ...scene.rig.tool import leading_constraint, rigs_of
from .. import text
from ..fields import labelled, property_of
from ..operators import Arguments, CommandOperator
from ..panels import ToolPanel, draw_settings, main_buttons, result_panel
from ..recipes import SelectObject
from ..selection import Selection

_GOALS = ("target", "pole")


class RigOperator(CommandOperator):
    example: ClassVar[str]

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        armature = next((each for each in selection.objects if each.type == "ARMATURE"), None)
        if armature is None or armature.data.bones.active is None:
            raise SplineToolsError(f"Select {cls.example} in an armature's Pose Mode")
        arguments = {"armature": armature, "bone": armature.data.bones.active.name}
        # The character's own skin may be selected with it.
        others = (each for each in selection.besides([armature]) if each.find_armature() != armature)
        if target := next(others, None):
            arguments["target"] = target
            if target.type == "ARMATURE" and target.data.bones.active:
                arguments["target_bone"] = target.data.bones.active.name
        return [arguments]


class AddGaze(RigOperator, calls=add_gaze):
    icon = "HIDE_OFF"
    example = "a head"


class AddIK(RigOperator, calls=add_ik):
    bl_label = "Add IK"
    icon = "CON_KINEMATIC"
    example = "a hand or a foot"
    first = ("target", "target_bone", "pole", "pole_bone")


class AddPole(CommandOperator, calls=add_pole):
    bl_options = {"UNDO"}
    icon = "ADD"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        limbs = [each for each in shown_rigs(selection) if each.tool.name == "add_ik"]
        if not limbs:
            raise SplineToolsError("Select a hand or a foot that has IK")
        armature = limbs[0].owner
        bone = _active_bone(armature) if armature in selection.objects else None
        return [{"armature": armature, "bone": bone or limbs[0].stored.bone}]


def shown_rigs(selection: Selection) -> list[Recipe[Any]]:
    """Those of a selected armature, or else those that aim at the active object."""
    if rigs := selection.recipes("add_gaze", "add_ik"):
        return rigs
    goal = selection.active
    if goal is None or goal.users < 2:
        return []
    rigs = [rig for owner in live.owners() if owner.type == "ARMATURE" for rig in rigs_of(owner)]
    return [rig for rig in rigs if any(getattr(rig.stored, name, None) == goal for name in _GOALS)]


def measured(recipe: Recipe[Any]) -> Reach | None:
    """None for a gaze, and for a limb that is not working just now."""
    armature: Any = recipe.owner
    if (
        recipe.tool.name != "add_ik"
        or recipe.problem
        or not recipe.stored.target
        or armature.data.is_editmode
    ):
        return None
    try:
        return reach_of(recipe)
    except (SplineToolsError, KeyError):  # Bones have gone, and the next update will say so.
        return None


def _active_bone(armature: Any) -> str | None:
    return armature.data.bones.active and armature.data.bones.active.name  # type: ignore[no-any-return]


class RigPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_rig"
    bl_label = "Gaze and IK"

    @staticmethod
    def fill(layout: Any, selection: Selection) -> None:
        rigs = shown_rigs(selection)
        main_buttons(layout, selection, AddGaze, AddIK, explain=False)
        if not rigs and AddGaze.obstacle(selection):
            text.hint(layout, "Select a head, a hand or a foot in an armature's Pose Mode")
        for recipe in rigs:
            operator = AddIK if recipe.tool.name == "add_ik" else AddGaze
            title = f"{recipe.tool.label}: {recipe.stored.bone}"
            if body := result_panel(layout, recipe, title, operator.icon):
                _draw_goals(body, recipe)
                _draw_reach(body, recipe)
                leader = leading_constraint(recipe)
                influence = {"influence": property_of(leader, "influence")} if leader else {}
                draw_settings(body, recipe, operator.first, elsewhere=influence)


def _draw_goals(layout: Any, recipe: Recipe[Any]) -> None:
    row = layout.row(align=True)
    goals = {name: getattr(recipe.stored, name) for name in _GOALS if hasattr(recipe.stored, name)}
    for name, goal in goals.items():
        if goal:
            SelectObject.button(row, goal, f"Select {name.title()}")
        elif name == "pole":
            AddPole.button(row, armature=recipe.owner.name, bone=recipe.stored.bone)


def _draw_reach(layout: Any, recipe: Recipe[Any]) -> None:
    if reach := measured(recipe):
        column = layout.column(align=True)
        labelled(column, "Limb Spans").label(text=text.length((reach.effector - reach.ball).length))
        labelled(column, "To Target").label(text=text.length((reach.target - reach.ball).length))
        if reach.shortfall:
            column.label(text="Out of reach" if reach.shortfall > 0 else "Too close to reach", icon="ERROR")


CLASSES = (AddGaze, AddIK, AddPole, RigPanel)
