"""The Jobs panel: the scene as a job file, a job file as a scene, and the demo.

`batch` is imported on a click, so that Blender does not wait for it at start-up.
"""

from pathlib import Path

import bpy

from ...blender import rollback
from ...blender.types import Context, Layout
from ...core.errors import SplineToolsError, collected_warnings
from ...engine.settings import props
from ..files import browse, file_properties
from ..operators import ReportingOperator
from ..panels import ToolPanel
from ..selection import Selection

_EXTENSIONS = (".toml", ".json")
_FILLING_ZOOM = 20  # The camera's frame takes most of the view's width.


class JobOperator(ReportingOperator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return bool(context.mode == "OBJECT")

    def chosen_file(self) -> Path:
        if not self.filepath:
            raise SplineToolsError("No file was given. Choose a .toml or .json file.")
        return Path(bpy.path.abspath(self.filepath))


class SaveJob(JobOperator):
    """Save the scene's results as a job file, which builds them again without a window"""

    bl_idname = "splinetools.save_job"
    bl_label = "Save Job"
    bl_options = {"REGISTER"}
    __annotations__ = file_properties(*_EXTENSIONS) | {
        "check_existing": props.BoolProperty(
            default=True, description="Warn before overwriting a file", options={"HIDDEN"}
        )
    }

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        self.filepath = str(Path(bpy.data.filepath or "job").with_suffix(".toml"))
        return browse(self, context)

    def check(self, context: Context) -> bool:
        """Blender calls this as the name is typed, so that its warning is about the file that is written."""
        if Path(self.filepath).suffix.lower() in _EXTENSIONS or not bpy.path.basename(self.filepath):
            return False
        self.filepath += ".toml"
        return True

    def run(self, context: Context) -> None:
        from ...batch.saving import save_job

        written = save_job(self.chosen_file())
        self.report({"INFO"}, f"Saved {' and '.join(file.name for file in written)}")


class RunJob(JobOperator):
    """Run a job file in this scene"""

    bl_idname = "splinetools.run_job"
    bl_label = "Run Job"
    __annotations__ = file_properties(*_EXTENSIONS)

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        return browse(self, context)

    def run(self, context: Context) -> None:
        from ...batch.running import run_job

        self.report({"INFO"}, f"Made {len(run_job(self.chosen_file()))} objects")


class OpenDemo(JobOperator):
    """Build the demo, an island with the tools at work, as a new scene. Press Space to play it"""

    bl_idname = "splinetools.open_demo"
    bl_label = "Open Demo Scene"

    def run(self, context: Context) -> None:
        from ...batch import DEMO
        from ...batch.running import run_job

        with rollback.transaction():
            scene = rollback.created(bpy.data.scenes.new("Spline Tools Demo"))
            rollback.assign(context.window, "scene", scene)
            with collected_warnings():  # That another scene has taken a name is nothing to act on.
                run_job(DEMO)
        if context.area and context.area.type == "VIEW_3D" and (view := context.space_data.region_3d):
            # The shading and the overlays are left alone, since the user's own scenes share them.
            view.view_perspective, view.view_camera_zoom = "CAMERA", _FILLING_ZOOM


class JobsPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_jobs"
    bl_label = "Demo and Jobs"

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        layout.operator(OpenDemo.bl_idname, icon="SCENE_DATA")
        job_buttons(layout.row(align=True))


def job_buttons(layout: Layout) -> None:
    layout.operator_context = "INVOKE_DEFAULT"  # A menu would skip the file browser.
    layout.operator(SaveJob.bl_idname, text="Save Job...", icon="FILE_TICK")
    layout.operator(RunJob.bl_idname, text="Run Job...", icon="PLAY")


CLASSES = (SaveJob, RunJob, OpenDemo, JobsPanel)
