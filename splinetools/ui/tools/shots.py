"""The buttons that make a camera move from views."""

from mathutils import Matrix

from ...blender.types import Context, Layout, Struct
from ...core.errors import SplineToolsError
from ...engine.commands import changing_scene
from ...engine.settings import props
from ...tools.follow import shots
from ...tools.path import waypoints_of
from ..fields import split_column
from ..operators import ReportingOperator
from ..panels import ToolPanel
from ..recipes import SelectObject
from ..selection import Selection, results_on, select_only
from ..viewport import views

_VIEW_SENSOR = 72  # Millimetres: a viewport shows twice as wide as a camera with its lens.


class AddMark(ReportingOperator):
    """Add a mark that sees what the viewport does. It is a camera, and the shot's next waypoint"""

    bl_idname = "splinetools.add_mark"
    bl_label = "Add Mark from View"
    bl_options = {"UNDO"}
    icon = "VIEW_CAMERA"
    __annotations__ = {
        "new": props.BoolProperty(name="New Shot", description="Start another path", options={"SKIP_SAVE"})
    }

    @classmethod
    def description(cls, context: Context, properties: Struct) -> str:
        return (
            "Start another shot, with a first mark that sees what the viewport does" if properties.new else ""
        )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("It needs a 3D view, in Object Mode")
        return bool(context.mode in ("OBJECT", "POSE") and views())

    def run(self, context: Context) -> None:
        selection = Selection(context)
        path = None if self.new else _shot_in(selection)
        marks = waypoints_of(path) if path else []
        after = marks.index(selection.active) if selection.active in marks else -1
        with changing_scene():
            mark = shots.add_mark(*_view_of(context), path, after)
        select_only(context, mark)


def _shot_in(selection: Selection) -> Struct:
    """The path of what is selected, or else the last mark's: the user selects subjects to frame them."""
    paths = [
        selection.path,
        *(each.stored.path for each in selection.recipes("bake_follow") if each.owner.type == "CAMERA"),
    ]
    is_chosen = selection.active is not None and selection.active == selection.path
    usable = (
        each for each in paths if each and (shots.has_marks(each) or (is_chosen and waypoints_of(each)))
    )
    return next(usable, None) or shots.latest_shot()


def _view_of(context: Context) -> tuple[Matrix, float, float]:
    """Its place, its lens, and the distance to what it orbits."""
    area = (
        context.area if context.area in views() else max(views(), key=lambda each: each.width * each.height)
    )
    space: Struct = area.spaces.active
    camera: Struct = space.camera or context.scene.camera
    view = space.region_3d
    if view.view_perspective == "CAMERA" and camera and camera.type == "CAMERA":
        lens = camera.data.lens * _VIEW_SENSOR / 2 / camera.data.sensor_width
        return camera.matrix_world.normalized(), lens, camera.data.dof.focus_distance
    behind = Matrix.Translation((0, 0, view.view_distance))
    matrix = Matrix.LocRotScale(view.view_location, view.view_rotation, None) @ behind
    return matrix, space.lens / 2, view.view_distance


class AddShotCamera(ReportingOperator):
    """Add a camera that goes through the marks, two seconds apart, and make it the scene's"""

    bl_idname = "splinetools.add_shot_camera"
    bl_label = "Add Camera on Marks"
    bl_options = {"UNDO"}
    icon = "OUTLINER_OB_CAMERA"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a path whose waypoints are cameras, or one of those")
        return bool(context.mode == "OBJECT" and shots.has_marks(Selection(context).path))

    def run(self, context: Context) -> None:
        path = Selection(context).path
        if path is None:
            raise SplineToolsError("Select a path whose waypoints are cameras.")
        with changing_scene():
            camera = shots.add_camera(path)
        select_only(context, camera)


def _chosen_mark(selection: Selection) -> Struct:
    mark = selection.active
    if not (mark and mark.type == "CAMERA"):
        return None
    return mark if shots.is_mark(mark) or (selection.path and mark in waypoints_of(selection.path)) else None


def draw_add_mark(layout: Layout) -> None:
    row = layout.row(align=True)
    row.operator(AddMark.bl_idname, icon=AddMark.icon)
    row.operator(AddMark.bl_idname, text="", icon="FILE_NEW").new = True


class ShotPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_shot"
    bl_label = "Camera Marks"
    shows = ("bake_follow",)

    @classmethod
    def fits(cls, selection: Selection) -> bool:
        return bool(_chosen_mark(selection) or shots.has_marks(selection.path))

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Only its twin at the top is ever shown. Otherwise the Follow panel has the button."""
        return False

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        draw_add_mark(layout)
        if (path := selection.path) and shots.has_marks(path):
            riders = [each.owner for each in results_on(path) if each.owner.type == "CAMERA"]
            if riders:
                SelectObject.button(layout, riders[0], "Select Camera")
            else:
                layout.operator(AddShotCamera.bl_idname, icon=AddShotCamera.icon)
        if mark := _chosen_mark(selection):
            column = split_column(layout)
            column.prop(mark.data, "lens", text="Mark's Lens")
            column.prop(mark.data.dof, "use_dof", text="Depth of Field")
            if mark.data.dof.use_dof:
                column.prop(mark.data.dof, "focus_distance", text="Focus")
                column.prop(mark.data.dof, "aperture_fstop")


CLASSES = (AddMark, AddShotCamera, ShotPanel)
