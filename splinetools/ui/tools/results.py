"""The Export panel: what applies to the results of every tool."""

from typing import Any

from ...core.errors import SplineToolsError
from ...scene.recipe import recipes_of
from ...scene.results import freeze, rebuild, remove
from ..operators import Arguments, CommandOperator
from ..panels import ToolPanel, main_buttons
from ..recipes import RebuildRecipe, RemoveRecipe, SelectObject
from ..selection import Selection, holds


class ResultsOperator(CommandOperator):
    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """What is made from another result comes before it: a boat before its sea, a road before its path."""
        holders = [each for each in selection.objects if holds(each)]
        if not holders:
            raise SplineToolsError("Select an object that Spline Tools made or changed")
        holders.sort(key=lambda each: -max(recipe.tool.order for recipe in recipes_of(each)))
        return [{"object": each} for each in holders]

    def unused(self) -> set[str]:
        return {"object", "tool", "bone"}


class Freeze(ResultsOperator, calls=freeze):
    bl_label = "Freeze for Export"
    icon = "FREEZE"

    def run(self, context: Any) -> None:
        for name in ("frame_start", "frame_end"):  # So that the redo panel shows the range that was used.
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(context.scene, name))
        super().run(context)


class Rebuild(ResultsOperator, calls=rebuild):
    bl_label = "Rebuild Results"
    bl_options = {"UNDO"}
    icon = "FILE_REFRESH"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        return super().gather(selection)[::-1]


class Remove(ResultsOperator, calls=remove):
    bl_label = "Remove Results"
    bl_options = {"UNDO"}
    icon = "X"


class ExportPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_export"
    bl_label = "Export"

    @staticmethod
    def fill(layout: Any, selection: Selection) -> None:
        main_buttons(layout, selection, Freeze)


CLASSES = (Freeze, Rebuild, Remove, RebuildRecipe, RemoveRecipe, SelectObject, ExportPanel)
