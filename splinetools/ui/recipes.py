"""The buttons beside one result in a panel. An object may have several from one tool, so they go by key."""

from bpy.types import Object

from ..blender import objects
from ..blender.types import Context, Layout, Properties
from ..core.errors import SplineToolsError
from ..engine.commands import changing_scene
from ..engine.recipe import AnyRecipe, recipes_of
from ..engine.results import remove
from ..engine.settings import Column, Setting, props
from .auto import Switch, flip, is_optional
from .first_values import first_entry, first_value
from .operators import ReportingOperator
from .selection import select_only

_OWNER = "splinetools_owner"
_OBJECT = "splinetools_object"


class RecipeOperator(ReportingOperator):
    bl_options = {"UNDO", "INTERNAL"}
    icon = "NONE"
    __annotations__ = {
        "key": props.StringProperty(description="Which of the object's results", options={"HIDDEN"})
    }

    @classmethod
    def button(cls, layout: Layout, recipe: AnyRecipe, **look: object) -> Properties:
        layout.context_pointer_set(_OWNER, recipe.owner)
        properties = layout.operator(cls.bl_idname, **{"icon": cls.icon, **look})
        properties.key = recipe.key
        return properties

    @classmethod
    def poll(cls, context: Context) -> bool:
        if context.mode not in ("OBJECT", "POSE"):
            cls.poll_message_set("Switch to Object Mode")
            return False
        return bool(getattr(context, _OWNER, None))

    def run(self, context: Context) -> None:
        recipe = self.recipe(context)
        with changing_scene():
            self.change(recipe)

    def recipe(self, context: Context) -> AnyRecipe:
        owner = getattr(context, _OWNER)
        objects.require_editable(owner)
        recipe = next((each for each in recipes_of(owner) if each.key == self.key), None)
        if recipe is None:
            raise SplineToolsError(f'"{owner.name}" no longer has that result. Choose another.')
        return recipe

    def change(self, recipe: AnyRecipe) -> None:
        raise NotImplementedError


class RebuildRecipe(RecipeOperator):
    """Build this again from its settings, overwriting any edits made to it by hand"""

    bl_idname = "splinetools.rebuild_recipe"
    bl_label = "Rebuild"
    icon = "FILE_REFRESH"

    def change(self, recipe: AnyRecipe) -> None:
        recipe.build()


class RemoveRecipe(RecipeOperator):
    """Take this off again. An object that the tool made is deleted, and its inputs stay"""

    bl_idname = "splinetools.remove_recipe"
    bl_label = "Remove"
    icon = "X"

    def change(self, recipe: AnyRecipe) -> None:
        if recipe.tool.makes_object:
            remove(recipe.owner)
        else:
            recipe.sync()
            recipe.remove()


class SwitchAuto(RecipeOperator):
    """Switch between the tool's choice and a value of your own"""

    bl_idname = "splinetools.switch_auto"
    bl_label = "Switch Auto"
    __annotations__ = {
        "setting": props.StringProperty(description="The setting's name", options={"HIDDEN"}),
        "row": props.IntProperty(description="Which entry, if the setting is a list", options={"HIDDEN"}),
        "tip": props.StringProperty(description="The button's tooltip", options={"HIDDEN", "SKIP_SAVE"}),
    }

    @classmethod
    def of(cls, recipe: AnyRecipe, column: Column | None = None, row: int = 0) -> Switch:
        """For the recipe's own settings, or for one entry of a column."""

        def switch(layout: Layout, setting: Setting, is_auto: bool, **look: object) -> None:
            declared, button = column or setting, cls.button(layout, recipe, **look)
            button.setting, button.row = declared.name, row
            button.tip = f"{declared.description}.\nClick to give a value" if is_auto else "Go back to Auto"

        return switch

    @classmethod
    def description(cls, context: Context, properties: Properties) -> str:
        return str(properties.tip)

    def run(self, context: Context) -> None:
        """Outside a transaction, so that the result is rebuilt as after typing into a field."""
        recipe = self.recipe(context)
        setting = recipe.tool.settings.declared.get(self.setting)
        if isinstance(setting, Column) and is_optional(item := setting.item):
            rows = getattr(recipe.stored, setting.table)
            if 0 <= self.row < len(rows):
                return flip(item, rows[self.row], lambda: first_entry(item, recipe, rows, self.row))
        elif setting and setting.stored and is_optional(setting):
            return flip(setting, recipe.stored, lambda: first_value(setting, recipe))
        raise SplineToolsError(f'"{self.setting}" has no Auto here. Choose a setting that has.')


class SelectObject(ReportingOperator):
    """Select this object, to move or key it"""

    bl_idname = "splinetools.select_object"
    bl_label = "Select"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def button(cls, layout: Layout, chosen: Object, text: str) -> None:
        row = layout.row(align=True)
        row.context_pointer_set(_OBJECT, chosen)
        row.operator(cls.bl_idname, text=text, icon="RESTRICT_SELECT_OFF")

    @classmethod
    def poll(cls, context: Context) -> bool:
        chosen = getattr(context, _OBJECT, None)
        if chosen and not chosen.visible_get():
            cls.poll_message_set("It is hidden. Show it in the Outliner first")
            return False
        return bool(chosen)

    def run(self, context: Context) -> None:
        select_only(context, getattr(context, _OBJECT))
