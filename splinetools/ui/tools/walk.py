"""The Walk panel."""

from typing import Any

from bpy.types import Object

from ...blender import context
from ...blender.types import Context, Layout
from ...core.errors import SplineToolsError
from ...engine.recipe import AnyRecipe, recipes_of
from ...engine.settings import Column, Values, props
from ...tools.walk import SCRIPTED, WALK, bake_walk
from ...tools.walk.cycles import likely_cycle, likely_idle
from ...tools.walk.settings import CONTACTS
from .. import text
from ..operators import Arguments
from ..panels import ToolPanel, main_buttons, result_panel
from ..recipes import RecipeOperator, SwitchAuto
from ..selection import Selection, lies_along
from .along import AlongPath, draw_along_path
from .follow import offer_range
from .timing import draw_edit_timing, draw_timetable, timed_by

_MAX_SEARCHED = 8
_COLUMNS = [
    each for each in WALK.settings.declared.values() if isinstance(each, Column) and each.table == CONTACTS
]


class BakeWalk(AlongPath, calls=bake_walk):
    bl_label = "Walk Path"
    icon = "MOD_DYNAMICPAINT"
    needs = "Select a path and a character"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """One more mesh that lies along the path is the ground."""
        path = cls.path_in(selection)
        named = selection.named.get("armature")
        rigs = {each: _armature_of(each) for each in selection.riders(path)}
        armatures = [named] if named else list(dict.fromkeys(filter(None, rigs.values())))
        if not armatures:
            raise SplineToolsError(cls.needs)
        meshes = [
            each for each, rig in rigs.items() if each.type == "MESH" and not rig and lies_along(each, path)
        ]
        ground = {"ground": meshes[0]} if len(meshes) == 1 else {}
        return [{"armature": each, "path": path, **ground} for each in armatures]

    def calls(self, context: Context) -> list[Arguments]:
        calls = super().calls(context)
        for name, likely in (("cycle", likely_cycle), ("idle", likely_idle)):
            for each in calls:
                if not each.get(name) and isinstance(armature := each["armature"], Object):
                    each[name] = likely(armature)
            if len(calls) == 1 and calls[0].get(name) and not getattr(self, name):
                self._show(calls[0], {name})
        return calls


def _armature_of(part: Object) -> Object | None:
    """Whichever part of a character is selected: its skin, what it holds, or the empty that it hangs on."""
    if part.type == "ARMATURE":
        return part
    rigs = (part.find_armature(), part.parent, *(part.children_recursive if part.type == "EMPTY" else ()))
    return next((each for each in rigs if each and each.type == "ARMATURE"), None)


class ContactsOperator(RecipeOperator):
    """The walk is baked again as after any edit in the panel, so edits by hand are kept."""

    def change(self, recipe: AnyRecipe) -> None:
        values = recipe.values
        count = len(getattr(recipe.stored, CONTACTS))
        rows = list(zip(*(values[each.name] or [None] * count for each in _COLUMNS), strict=True))
        columns = list(zip(*self.changed(rows, recipe.tool.figures(recipe)), strict=True)) or [()] * len(
            _COLUMNS
        )
        recipe.write_values(values | {each.name: own for each, own in zip(_COLUMNS, columns, strict=True)})
        recipe.owner.update_tag()

    def changed(self, rows: list[tuple[object, ...]], figures: Values) -> list[tuple[object, ...]]:
        raise NotImplementedError


class AddContact(ContactsOperator):
    """List the feet and their frames, to correct them. Once they are listed, add a row"""

    bl_idname = "splinetools.add_contact"
    bl_label = "Correct Contacts"
    icon = "GREASEPENCIL"

    def changed(self, rows: list[tuple[object, ...]], figures: Values) -> list[tuple[object, ...]]:
        return [*rows, (None, None, None)] if rows else list(figures.get("contacts", ()))


class RemoveContact(ContactsOperator):
    """Take this out, to have it found again"""

    bl_idname = "splinetools.remove_contact"
    bl_label = "Back to Auto"
    icon = "X"
    __annotations__ = {
        "row": props.IntProperty(
            description="Which row; -1 for all", default=-1, options={"HIDDEN", "SKIP_SAVE"}
        )
    }

    def changed(self, rows: list[tuple[object, ...]], figures: Values) -> list[tuple[object, ...]]:
        return [each for index, each in enumerate(rows) if self.row not in (index, -1)]


class WalkPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_walk"
    bl_label = "Walk"
    shows = (WALK.name, SCRIPTED.name)

    @classmethod
    def fits(cls, selection: Selection) -> bool:
        return bool(_walks_in(selection)) or not BakeWalk.obstacle(selection)

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        recipes = _walks_in(selection)
        main_buttons(layout, selection, BakeWalk, explain=not recipes)
        for recipe in recipes[:1]:
            figures = recipe.tool.figures(recipe)
            title = f"Frames {figures.get('frame_start', '?')} to {figures.get('frame_end', '?')}"
            if body := result_panel(layout, recipe, title, BakeWalk.icon):
                offer_range(body, recipe)
                if recipe.tool is WALK:
                    draw_edit_timing(body, recipe, selection)
                _draw_walk(body, recipe, figures)


def _walks_in(selection: Selection) -> list[AnyRecipe]:
    armatures = filter(None, map(_armature_of, selection.objects[:_MAX_SEARCHED]))
    recipes = [each for armature in armatures for each in recipes_of(armature)] + timed_by(selection)
    return [each for each in recipes if each.tool in (WALK, SCRIPTED)]


def _draw_walk(layout: Layout, recipe: AnyRecipe, figures: Values) -> None:
    if "slide" in figures:
        slide, sinking = (text.measure(_above_noise(figures, name)) for name in ("slide", "sinking"))
        text.hint(layout, f"Worst slide {slide}, worst sinking {sinking}")
    if recipe.tool is SCRIPTED:
        text.hint(layout, "A script made these keys")
        return
    extras = {
        "": lambda body: (
            draw_timetable(body, recipe, closed=True) if recipe.stored.timing == "WAYPOINTS" else None
        ),
        "Gait": lambda body: _draw_gait(body, recipe, figures),
    }
    draw_along_path(layout, recipe, extras=extras)


def _above_noise(figures: Values, name: str) -> float:
    return float(figures[name]) if figures[name] > 1e-4 * figures["leg_length"] else 0.0


def _draw_gait(layout: Layout, recipe: AnyRecipe, figures: Values) -> None:
    if "stride" in figures:
        stride, speed = text.measure(figures["stride"]), text.measure(figures["cycle_speed"], "VELOCITY")
        seconds = figures["stride"] / figures["cycle_speed"]
        text.hint(layout, f"A stride of {stride} in {seconds * context.frame_rate():.3g} frames: {speed}")
    rows, table = getattr(recipe.stored, CONTACTS), layout.column(align=True)
    for found in [("Foot", "Lands", "Lifts"), *(() if rows else figures.get("contacts", ()))]:
        for cell, entry in zip(_cells(table), found, strict=False):
            cell.label(text=entry if isinstance(entry, str) else f"{entry:g}", translate=False)
    for index, row in enumerate(rows):
        foot, *frames, end = _cells(table)
        foot.prop_search(row, "foot", recipe.owner.data, "bones", text="")
        for cell, column in zip(frames, _COLUMNS[1:], strict=True):
            setting: Any = column.item
            if setting.read(row) is None:
                SwitchAuto.of(recipe, column, index)(cell, setting, True, text="Auto", icon="NONE")
            else:
                cell.prop(row, setting.name, text="")
        RemoveContact.button(end, recipe, text="", emboss=False).row = index
    buttons = layout.row(align=True)
    AddContact.button(buttons, recipe, **({"text": "Add", "icon": "ADD"} if rows else {}))
    if rows:
        RemoveContact.button(buttons, recipe)


def _cells(layout: Layout) -> list[Layout]:
    split = layout.split(factor=0.44, align=True)
    foot, rest = split.row(align=True), split.row(align=True)
    return [foot, *(rest.row(align=True) for _ in range(3))]


CLASSES = (BakeWalk, AddContact, RemoveContact, WalkPanel)
