"""What applies to the results of every tool."""

from bpy.types import Scene

from ...blender.types import Context
from ...core.errors import SplineToolsError
from ...engine.graph import dependants_first
from ...engine.results import freeze, rebuild, remove
from ..operators import Arguments, CommandOperator
from ..recipes import RebuildRecipe, RemoveRecipe, SelectObject, SwitchAuto
from ..selection import Selection, holds


class ResultsOperator(CommandOperator):
    needs = "Select an object that Spline Tools made or changed"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        holders = [each for each in selection.objects if holds(each)]
        if not holders:
            raise SplineToolsError(cls.needs)
        return [{"object": each} for each in holders]

    def calls(self, context: Context) -> list[Arguments]:
        """With `tool`, the selected objects that have nothing from that tool are passed over."""
        calls = super().calls(context)
        if len(calls) > 1:
            by_object = {each["object"]: each for each in calls}
            calls = [by_object[each] for each in dependants_first(by_object)]
        if len(calls) == 1 or not calls[0].get("tool"):
            return calls
        return [each for each in calls if holds(each["object"], each["tool"])] or calls

    def unused(self, selection: Selection) -> set[str]:
        return {"object", "tool", "bone"}


class Freeze(ResultsOperator, calls=freeze):
    bl_label = "Freeze"
    icon = "FREEZE"
    needs = "Select a result, such as an ocean, a boat, or an armature with gaze or IK"

    def invoke(self, context: Context, event: object) -> set[str]:
        """An ocean can be too much to freeze on every frame, and a refusal leaves no redo panel."""
        if not any(holds(each, "add_ocean") for each in Selection(context).objects):
            return self.execute(context)
        self._show_range(context.scene)
        return set(context.window_manager.invoke_props_dialog(self, confirm_text="Freeze"))

    def run(self, context: Context) -> None:
        self._show_range(context.scene)
        super().run(context)
        self.report({"INFO"}, f"Froze frames {self.frame_start} to {self.frame_end}")

    def _show_range(self, scene: Scene) -> None:
        for name in ("frame_start", "frame_end"):
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(scene, name))


class Rebuild(ResultsOperator, calls=rebuild):
    bl_label = "Rebuild Results"
    bl_options = {"UNDO"}
    icon = "FILE_REFRESH"

    def calls(self, context: Context) -> list[Arguments]:
        return super().calls(context)[::-1]


class Remove(ResultsOperator, calls=remove):
    bl_label = "Remove Results"
    bl_options = {"UNDO"}
    icon = "X"


CLASSES = (Freeze, Rebuild, Remove, RebuildRecipe, RemoveRecipe, SelectObject, SwitchAuto)
