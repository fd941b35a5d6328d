"""What the tools' panels share: a button, and then the settings and the state of each result."""

from collections.abc import Collection, Mapping
from types import SimpleNamespace
from typing import ClassVar

from ..blender import objects
from ..blender.types import Context, Layout, Panel
from ..engine.recipe import AnyRecipe
from . import text
from .fields import Drawer, Extras, Fields
from .operators import CommandOperator
from .recipes import RebuildRecipe, RemoveRecipe, SwitchAuto
from .selection import Selection

CATEGORY = "Spline Tools"


class ToolPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = CATEGORY
    shows: ClassVar[tuple[str, ...]] = ()
    """The tools whose results it shows."""

    @classmethod
    def fits(cls, selection: Selection) -> bool:
        """Whether the selection is for this panel, which then comes first."""
        return bool(cls.shows and selection.recipes(*cls.shows))

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not cls.fits(Selection(context))

    def draw(self, context: Context) -> None:
        self.fill(self.layout, Selection(context))

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        raise NotImplementedError


def leading(panel: type[ToolPanel]) -> type:
    """Blender cannot move a panel, so each has a twin at the top, and only one of the two is shown."""
    poll = classmethod(lambda _, context: panel.fits(Selection(context)))
    return type(
        f"Leading{panel.__name__}", (panel,), {"bl_idname": f"{panel.bl_idname}_leading", "poll": poll}
    )


def main_buttons(
    layout: Layout, selection: Selection, *operators: type[CommandOperator], explain: bool = True
) -> None:
    """Side by side. If the first is greyed out, a line below says what to select."""
    row = layout.row(align=True)
    row.scale_y = 1.3
    obstacles = [guarded_button(row, selection, operator) for operator in operators]
    if explain and obstacles[0]:
        text.hint(layout, obstacles[0])


def guarded_button(layout: Layout, selection: Selection, operator: type[CommandOperator]) -> str:
    """Returns why it is greyed out. Its poll will not do: that passes while its redo panel is up."""
    cell, obstacle = layout.row(align=True), operator.obstacle(selection)
    cell.enabled = not obstacle
    operator.button(cell)
    return obstacle


def result_panel(
    layout: Layout, recipe: AnyRecipe, title: str, icon: str, closed: bool = False
) -> Layout | None:
    """The result's heading and state. Returns the place for its settings, or None while it is closed."""
    header, body = layout.panel(f"splinetools {recipe.tool.name} {recipe.key}", default_closed=closed)
    header.label(text=title, icon="ERROR" if recipe.problem else icon, translate=False)
    is_editable = objects.is_editable(recipe.owner)
    tools = header.row(align=True)
    tools.enabled = is_editable
    RebuildRecipe.button(tools, recipe, text="", emboss=False)
    RemoveRecipe.button(tools, recipe, text="", emboss=False)
    if body is None:
        return None
    settings = body.column()  # Messages come after, so that none moves the field which is being edited.
    if not is_editable:
        text.paragraph(body, recipe.problem or "It is linked from another file. Change it there.", "LINKED")
    elif recipe.problem:
        box = body.box()
        text.paragraph(box, f"Out of date. {recipe.problem}", "ERROR")
        RebuildRecipe.button(
            box, recipe, text="Bake Again" if recipe.tool.name.startswith("bake_") else "Rebuild"
        )
    else:
        for note in recipe.notes:
            text.paragraph(body.box(), note, "INFO")
    body.enabled = is_editable
    return settings


def draw_settings(
    layout: Layout,
    recipe: AnyRecipe,
    first: tuple[str, ...] = (),
    without: Collection[str] = (),
    elsewhere: Mapping[str, Drawer] | None = None,
    extras: Extras | None = None,
) -> None:
    tool, elsewhere = recipe.tool, elsewhere or {}
    names = {name for name, each in tool.settings.declared.items() if each.stored or name in elsewhere}
    values = SimpleNamespace(**tool.read(recipe)) if elsewhere else None
    switch, names = SwitchAuto.of(recipe), names - set(without)
    fields = Fields(tool.settings, recipe.stored, switch, names, first, elsewhere, values, extras or {})
    fields.draw(layout, f"splinetools {tool.name} {recipe.key}")
