"""The list of switches, in the panel of a follower, a gaze or an IK."""

from ...blender import context
from ...blender.types import Layout, window_context
from ...core.errors import SplineToolsError
from ...engine.recipe import AnyRecipe
from ...engine.settings import props
from ...tools.subjects import switch_target
from ...tools.subjects.command import add_switch
from ...tools.subjects.switches import SWITCHES, USUAL_BLEND, Switch, columns_of, switches_in
from ..fields import sub_panel
from ..lists import rebuild_after_edit
from ..operators import Arguments, CommandOperator
from ..recipes import RecipeOperator
from ..selection import Selection


class SwitchTarget(CommandOperator, calls=switch_target):
    """For scripts and Blender's search. The panels have a button for each result."""

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        recipes = selection.recipes("bake_follow", "add_gaze", "add_ik")
        owner = selection.named.get("object") or (recipes and recipes[0].owner)
        if not owner:
            raise SplineToolsError("Select a follower, or an armature that has a gaze or an IK")
        others = selection.targets_for(owner)
        return [{"object": owner, **({"target": others[0]} if len(others) == 1 else {})}]


class AddSwitch(RecipeOperator):
    """From the current frame, go over to another target: one that is selected too, or one that you then pick.
    With none, it lets go"""

    bl_idname = "splinetools.add_switch"
    bl_label = "Switch Target"
    icon = "ADD"

    def change(self, recipe: AnyRecipe) -> None:
        recipe.sync()
        selected = Selection(window_context()).targets_for(recipe.owner)
        others = [each for each in selected if each.parent != recipe.owner]
        target = others[0] if len(others) == 1 else None
        add_switch(recipe, Switch(context.scene().frame_current, target, None, USUAL_BLEND))
        rebuild_after_edit(recipe)


class _OnSwitch(RecipeOperator):
    __annotations__ = {"row": props.IntProperty(description="Which switch", options={"HIDDEN"})}

    def change(self, recipe: AnyRecipe) -> None:
        listed = switches_in(recipe.values)
        if not 0 <= self.row < len(listed):
            raise SplineToolsError("That switch is gone. Choose another.")
        listed[self.row : self.row + 1] = self.changed(listed[self.row])
        recipe.write_values(recipe.values | columns_of(sorted(listed, key=lambda each: each.frame)))
        rebuild_after_edit(recipe)

    def changed(self, switch: Switch) -> list[Switch]:
        raise NotImplementedError


class SwitchNow(_OnSwitch):
    """Move this switch to the current frame"""

    bl_idname = "splinetools.switch_now"
    bl_label = "Take Current Frame"
    icon = "TIME"

    def changed(self, switch: Switch) -> list[Switch]:
        return [switch._replace(frame=context.scene().frame_current)]


class RemoveSwitch(_OnSwitch):
    """Take this switch out"""

    bl_idname = "splinetools.remove_switch"
    bl_label = "Take Out"
    icon = "X"

    def changed(self, switch: Switch) -> list[Switch]:
        return []


def draw_switches(layout: Layout, recipe: AnyRecipe) -> None:
    rows = getattr(recipe.stored, SWITCHES)
    if rows and (body := sub_panel(layout, f"splinetools switches {recipe.key}", "Switches", closed=False)):
        for index, row in enumerate(rows):
            box = body.column(align=True)
            line = box.row(align=True)
            line.prop(row, "target", text="", placeholder="Let go")
            RemoveSwitch.button(line, recipe, text="").row = index
            if row.target and row.target.type == "ARMATURE":
                box.prop_search(row, "bone", row.target.data, "bones", text="")
            line = box.row(align=True)
            line.prop(row, "frame", text="From")
            SwitchNow.button(line, recipe, text="").row = index
            line.prop(row, "blend", text="Over")
    AddSwitch.button(layout, recipe)


CLASSES = (SwitchTarget, AddSwitch, SwitchNow, RemoveSwitch)
