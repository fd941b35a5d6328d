"""The Gaze and IK panel."""

from functools import partial

import bpy
from bpy.types import Object
from mathutils import Vector

from ...blender import cache
from ...blender.skeleton import data_of, selectable_bones
from ...blender.types import Context, Layout, Struct
from ...core.errors import SplineToolsError
from ...engine import live
from ...engine.commands import changing_scene
from ...engine.recipe import AnyRecipe
from ...engine.settings import Bone, Setting, props
from ...tools.rig import add_gaze, add_ik, add_pole
from ...tools.rig.holds import influence_holder
from ...tools.rig.ik import gauge_of
from ...tools.rig.reach import Reach
from ...tools.rig.tool import rigs_of
from ...tools.subjects.switches import bone_of
from .. import text
from ..fields import Drawer, labelled, property_of, split_column
from ..operators import Arguments, CommandOperator, ReportingOperator
from ..panels import ToolPanel, draw_settings, main_buttons, result_panel
from ..recipes import RecipeOperator, SelectObject
from ..selection import Selection, select_only
from ..viewport import bring_into_view
from .switches import draw_switches

_GOALS = ("target", "pole")
_NEEDS_BONE = "Select a head, a hand or a foot in an armature's Pose Mode"


class RigOperator(CommandOperator):
    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        armature = _armature_in(selection)
        if armature is None:
            raise SplineToolsError(_NEEDS_BONE)
        arguments = {"armature": armature, "bone": _chosen_bone(armature)}
        roles = [name for name in _GOALS if name in cls.command.settings.declared]
        goals = selection.targets_for(armature)
        if len(goals) > len(roles):  # As after an import, which selects the cameras and lights too.
            return [arguments]
        if posed := armature.pose.bones.get(arguments["bone"] or ""):
            tip = armature.matrix_world @ posed.head
            goals.sort(key=lambda each: (each.matrix_world.translation - tip).length)
        for role, goal in zip(roles, goals, strict=False):
            arguments[role] = goal
            if goal.type == "ARMATURE":
                arguments[f"{role}_bone"] = _chosen_bone(goal)
        return [arguments]

    @classmethod
    def obstacle(cls, selection: Selection) -> str:
        return super().obstacle(selection) or ("" if _chosen_bone(_armature_in(selection)) else _NEEDS_BONE)

    @classmethod
    def poll(cls, context: Context) -> bool:
        """A script may name the bone, so an armature is enough."""
        return super().poll(context) or not super().obstacle(Selection(context))

    def calls(self, context: Context) -> list[Arguments]:
        calls = super().calls(context)
        if not calls[0]["bone"]:
            raise SplineToolsError(_NEEDS_BONE)
        return calls

    def drawers(self, selection: Selection) -> dict[str, Drawer]:
        armature = _armature_in(selection)

        def own_bone(layout: Layout, setting: Setting) -> None:
            layout.prop_search(self, setting.name, armature.data, "bones")

        bones = (each for each in self.command.settings.declared.values() if isinstance(each, Bone))
        return {each.name: own_bone for each in bones if armature and each.of == "armature"}


def _armature_in(selection: Selection) -> Struct:
    """A second one is the target."""
    armatures = [each for each in selection.objects if each.type == "ARMATURE"]
    armatures.sort(key=lambda each: each in selection.named.values())
    return selection.named.get("armature") or next(iter(armatures), None)


def _chosen_bone(armature: Object) -> str | None:
    """The active bone, or else the only selected one."""
    if armature.type != "ARMATURE" or armature.pose is None:
        return None
    if active := data_of(armature).bones.active:
        return str(active.name)
    names = [each.name for each in selectable_bones(armature) if each.select]
    return names[0] if len(names) == 1 else None


class AddGaze(RigOperator, calls=add_gaze):
    icon = "HIDE_OFF"


class AddIK(RigOperator, calls=add_ik):
    """Of two objects that are selected with the armature, the one further from the hand is the pole."""

    bl_label = "Add IK"
    icon = "CON_KINEMATIC"
    first = ("target", "target_bone", "pole", "pole_bone")


class AddPole(CommandOperator, calls=add_pole):
    bl_options = {"UNDO"}
    icon = "ADD"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        limbs = [each for each in shown_rigs(selection) if each.tool.name == "add_ik"]
        if not limbs:
            raise SplineToolsError("Select a hand or a foot that has IK")
        return [{"armature": limbs[0].owner, "bone": limbs[0].stored.bone}]


class BackToBone(RecipeOperator):
    """Select this bone in Pose Mode"""

    bl_idname = "splinetools.select_bone"
    bl_label = "Select Bone"
    icon = "POSE_HLT"
    __annotations__ = {
        "goal": props.StringProperty(
            description="The target or the pole, in place of the rig's own bone",
            options={"HIDDEN", "SKIP_SAVE"},
        )
    }

    def run(self, context: Context) -> None:
        recipe = self.recipe(context)
        stored, is_own = recipe.stored, self.goal not in _GOALS
        armature = recipe.owner if is_own else getattr(stored, self.goal, None)
        name = stored.bone if is_own else getattr(stored, f"{self.goal}_bone", "")
        if not (armature and armature.pose and armature.visible_get() and name in armature.pose.bones):
            raise SplineToolsError("That bone is gone, or its armature is hidden. Show it in the Outliner.")
        select_only(context, armature)
        bpy.ops.object.mode_set(mode="POSE")
        for each in selectable_bones(armature):
            each.select = each.name == name
        data_of(armature).bones.active = data_of(armature).bones[name]


class AddCharacter(ReportingOperator):
    """Add a character at the 3D cursor to try a walk, gaze and IK on, in Pose Mode with a hand picked"""

    bl_idname = "splinetools.add_character"
    bl_label = "Add Sample Character"
    bl_options = {"UNDO"}
    icon = "OUTLINER_OB_ARMATURE"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return bool(context.mode == "OBJECT")

    def run(self, context: Context) -> None:
        from ...batch.steps import STEPS  # On a click, so that Blender does not wait for it at start-up.

        with changing_scene():
            rig = STEPS["add_object"].function(kind="CHARACTER", location=_standing_place(context))
        rig.show_in_front = True  # Its bones are inside its body.
        rig.data.bones.active = rig.data.bones["Hand.L"]
        selectable_bones(rig)["Hand.L"].select = True
        select_only(context, rig)
        bpy.ops.object.mode_set(mode="POSE")
        if self.options.is_invoke:
            bring_into_view(rig.children[0])


def _standing_place(context: Context) -> Vector:
    """The cursor, or the top of what it is inside, such as the cube of a new file."""
    cursor = context.scene.cursor.location
    top: Vector
    is_hit, top, normal, *_ = context.scene.ray_cast(context.evaluated_depsgraph_get(), cursor, (0, 0, 1))
    return top if is_hit and normal.z > 0 else cursor


def shown_rigs(selection: Selection) -> list[AnyRecipe]:
    """Those of a selected armature, the picked bone's first, or else those that aim at the active object."""
    if rigs := selection.recipes("add_gaze", "add_ik"):
        picked = _chosen_bone(rigs[0].owner)
        return sorted(rigs, key=lambda each: each.stored.bone != picked)
    goal = selection.active
    if goal is None or goal.users < 2:
        return []
    rigs = [rig for owner in live.owners() if owner.type == "ARMATURE" for rig in rigs_of(owner)]
    return [rig for rig in rigs if goal in rig.references]


@cache.scope()
def measured(recipe: AnyRecipe) -> Reach | None:
    """None for a gaze, and for a limb that is not working just now."""
    if (
        recipe.tool.name != "add_ik"
        or recipe.problem
        or not recipe.stored.target
        or data_of(recipe.owner).is_editmode
    ):
        return None
    try:
        return gauge_of(recipe).now()
    except (SplineToolsError, KeyError):  # Blender's IK bends it, or bones have gone.
        return None


class RigPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_rig"
    bl_label = "Gaze and IK"
    shows = ("add_gaze", "add_ik")

    @classmethod
    def fits(cls, selection: Selection) -> bool:
        return bool(shown_rigs(selection) or _armature_in(selection))

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        rigs = shown_rigs(selection)
        armature = _armature_in(selection)
        can_pick = armature and selection.context.mode == "OBJECT"
        main_buttons(layout, selection, AddGaze, AddIK, explain=not rigs and not can_pick)
        if not bpy.data.armatures:
            layout.operator(AddCharacter.bl_idname, icon=AddCharacter.icon)
        if can_pick:  # Outside Pose Mode, nothing else shows which bone the buttons would take.
            data = armature.data
            split_column(layout).prop_search(data.bones, "active", data, "bones", text="Bone")
            if not _chosen_bone(armature):
                text.hint(layout, "Choose a head, a hand or a foot, here or in Pose Mode")
        for recipe in rigs:
            operator = AddIK if recipe.tool.name == "add_ik" else AddGaze
            title = f"{recipe.tool.label}: {recipe.stored.bone}"
            if body := result_panel(layout, recipe, title, operator.icon):
                _draw_goals(body, recipe, selection)
                _draw_reach(body, recipe)
                holder = influence_holder(recipe)
                influence = {"influence": property_of(holder, "influence")} if holder else {}
                extras = {"": partial(draw_switches, recipe=recipe)}
                draw_settings(body, recipe, operator.first, elsewhere=influence, extras=extras)


def _draw_goals(layout: Layout, recipe: AnyRecipe, selection: Selection) -> None:
    if selection.active != recipe.owner or selection.context.mode != "POSE":
        BackToBone.button(layout, recipe, text=f"Back to {recipe.stored.bone}", translate=False)
    row = layout.row(align=True)
    goals = {name: getattr(recipe.stored, name) for name in _GOALS if hasattr(recipe.stored, name)}
    for name, goal in goals.items():
        if goal and bone_of(goal, getattr(recipe.stored, f"{name}_bone")):
            BackToBone.button(
                row, recipe, text=f"Select {name.title()}", icon="RESTRICT_SELECT_OFF"
            ).goal = name
        elif goal:
            SelectObject.button(row, goal, f"Select {name.title()}")
        elif name == "pole":
            AddPole.button(row, armature=recipe.owner.name, bone=recipe.stored.bone)


def _draw_reach(layout: Layout, recipe: AnyRecipe) -> None:
    if reach := measured(recipe):
        column = layout.column(align=True)
        labelled(column, "Limb Spans").label(text=text.measure((reach.effector - reach.ball).length))
        labelled(column, "To Target").label(text=text.measure((reach.target - reach.ball).length))
        if reach.shortfall:
            column.label(text="Out of reach" if reach.shortfall > 0 else "Too close to reach", icon="ERROR")


CLASSES = (AddGaze, AddIK, AddPole, BackToBone, AddCharacter, RigPanel)
