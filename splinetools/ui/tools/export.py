"""The Export panel, and the operator behind its button and behind File > Export."""

from pathlib import Path
from typing import TYPE_CHECKING

import bpy

from ...blender.types import Context, Layout
from ...core.errors import SplineToolsError
from ...engine.settings import Values, props
from ...exporting import FORMATS, Export, export
from ..files import browse, file_properties
from ..operators import ReportingOperator
from ..panels import ToolPanel, guarded_button
from ..selection import Selection
from .results import Freeze

_FRAMES, _EXTRAS = ("frame_start", "frame_end"), ("collision", "paths")


class ExportScene(ReportingOperator):
    """Write the scene or the selection as .glb or .fbx, for a game engine. The scene stays as it is"""

    bl_idname = "splinetools.export"
    bl_label = "Export"
    bl_options = set()
    __annotations__ = file_properties(*FORMATS) | {
        "check_existing": props.BoolProperty(
            default=True, description="Warn before overwriting a file", options={"HIDDEN"}
        ),
        "format": props.EnumProperty(
            name="Format",
            description="The kind of file, unless its name says otherwise",
            items=[
                ("GLB", ".glb", "glTF, for Godot, three.js, Bevy and most others"),
                ("FBX", ".fbx", "FBX, for Unreal and Unity"),
            ],
        ),
        "selected_only": props.BoolProperty(
            name="Selected Only", description="Export the selected objects and their children"
        ),
        "use_range": props.BoolProperty(
            name="Choose Frames", description="In place of one loop, or else the scene's frame range"
        ),
        **{
            name: value
            for each in (*_FRAMES, *_EXTRAS)
            for name, value in Export.declared[each]
            .operator_properties(options={"SKIP_SAVE"} if each in _FRAMES else set())
            .items()
        },
    }

    if TYPE_CHECKING:
        format: str
        use_range: bool

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        self.filepath = str(Path(bpy.data.filepath or "untitled").with_suffix(self._suffix()))
        self._shown_format = self.format
        self.frame_start, self.frame_end = context.scene.frame_start, context.scene.frame_end
        self.use_range = self.use_range  # Now it counts as set, and decides whether those frames do.
        return browse(self, context)

    def _suffix(self) -> str:
        return f".{self.format.lower()}"

    def check(self, context: Context) -> bool:
        """The name and the format follow whichever of them was changed."""
        file, before = Path(self.filepath), (self.filepath, self.format)
        is_known = file.suffix.lower() in FORMATS
        if is_known and self.format == getattr(self, "_shown_format", self.format):
            self.format = file.suffix[1:].upper()
        elif bpy.path.basename(self.filepath):
            self.filepath = self.filepath.removesuffix(file.suffix * is_known) + self._suffix()
        self._shown_format = self.format
        return before != (self.filepath, self.format)

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "format", expand=True)
        for name in ("selected_only", *_EXTRAS, "use_range"):
            layout.prop(self, name)
        frames = layout.column(align=True)
        frames.enabled = self.use_range
        for name in _FRAMES:
            frames.prop(self, name)

    def run(self, context: Context) -> None:
        if not self.filepath:
            raise SplineToolsError("No file was given. Choose a .glb or .fbx file.")
        chosen = Selection(context).objects if self.selected_only else None
        if chosen == []:
            raise SplineToolsError("Nothing is selected. Select what to export, or untick Selected Only.")
        has_range = self.use_range or not self.properties.is_property_set("use_range")
        given: Values = {name: Export.declared[name].read(self) for name in _FRAMES if has_range}
        file = export(self.filepath, chosen, collision=self.collision, paths=self.paths, **given)
        self.report({"INFO"}, f"Exported {file.name}, {file.stat().st_size / 1e6:.1f} MB")


def export_button(layout: Layout, text: str, icon: str = "NONE") -> None:
    layout.operator_context = "INVOKE_DEFAULT"  # A menu would skip the file browser.
    layout.operator(ExportScene.bl_idname, text=text, icon=icon)


class ExportPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_export"
    bl_label = "Export"

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        row = layout.row()
        row.scale_y = 1.3
        export_button(row, "Export...", "EXPORT")
        guarded_button(layout, selection, Freeze)


CLASSES = (ExportScene, ExportPanel)
