"""Settings that hold a list of objects, such as a follower's wheels."""

from bpy.types import Object

from ..blender.types import Context, Layout, window_context
from ..core.errors import SplineToolsError
from ..engine.recipe import AnyRecipe
from ..engine.settings import props
from .recipes import RecipeOperator
from .selection import Selection


def rebuild_after_edit(recipe: AnyRecipe) -> None:
    """As after any edit in the panel, so edits by hand are kept."""
    if recipe.tool.edited_by_hand(recipe):
        recipe.set(fingerprint="")
        recipe.owner.update_tag()
    else:
        recipe.build()


class ListOperator(RecipeOperator):
    __annotations__ = {
        "setting": props.StringProperty(description="The setting that holds the list", options={"HIDDEN"})
    }

    def change(self, recipe: AnyRecipe) -> None:
        recipe.sync()
        settings = recipe.settings
        entries = self.changed(list(getattr(settings, self.setting) or ()), recipe)
        recipe.write(settings.changed(**{self.setting: entries or None}))
        rebuild_after_edit(recipe)

    def changed(self, entries: list[Object], recipe: AnyRecipe) -> list[Object]:
        raise NotImplementedError


class AddToList(ListOperator):
    """Add the other selected objects to this list, in the order of their names"""

    bl_idname = "splinetools.add_to_list"
    bl_label = "Add Selected"
    icon = "ADD"

    @classmethod
    def poll(cls, context: Context) -> bool:
        if len(Selection(context).objects) < 2:
            cls.poll_message_set("Select the objects to add, and then this one with Shift")
            return False
        return super().poll(context)

    def changed(self, entries: list[Object], recipe: AnyRecipe) -> list[Object]:
        added = Selection(window_context()).besides(
            [recipe.owner, getattr(recipe.stored, "path", None), *entries]
        )
        if not added:
            raise SplineToolsError("Nothing new is selected. Select the objects to add as well.")
        return entries + added


class RemoveFromList(ListOperator):
    """Take this object out of the list"""

    bl_idname = "splinetools.remove_from_list"
    bl_label = "Take Out"
    icon = "X"
    __annotations__ = {"entry": props.StringProperty(description="The object's name", options={"HIDDEN"})}

    def changed(self, entries: list[Object], recipe: AnyRecipe) -> list[Object]:
        return [each for each in entries if each and each.name_full != self.entry]


def draw_object_list(layout: Layout, recipe: AnyRecipe, name: str) -> None:
    setting = recipe.tool.settings.declared[name]
    column = layout.column(align=True)
    for each in filter(None, setting.read(recipe.stored) or ()):
        row = column.box().row(align=True)
        row.label(text=each.name, icon="OBJECT_DATA", translate=False)
        button = RemoveFromList.button(row, recipe, text="", emboss=False)
        button.setting, button.entry = name, each.name_full
    AddToList.button(column, recipe, text=f"Add Selected to {setting.title}").setting = name


CLASSES = (AddToList, RemoveFromList)
