"""Makes a file that was built from an empty scene open on what was built, and on nothing of this machine."""

import bpy
from bpy.types import SpaceFileBrowser, SpaceView3D
from mathutils import Vector

from ..blender import context
from .steps.staging import bounds


def aim_viewports() -> None:
    """Through the camera, or else at everything."""
    centre, radius = bounds()
    windows = (window for manager in bpy.data.window_managers for window in manager.windows)
    for view in (area.spaces.active for window in windows for area in window.screen.areas):
        if isinstance(view, SpaceView3D):
            _aim(view, centre, radius)


def clear_file_browsers() -> None:
    """Those of Blender's startup file hold the home folder of whoever ran the job."""
    spaces = (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces)
    for space in spaces:
        if isinstance(space, SpaceFileBrowser) and space.params:
            space.params.directory = b"/" * 1000  # Or the end of the old path would stay in the file.
            space.params.directory = b"//"


def _aim(view: SpaceView3D, centre: Vector, radius: float) -> None:
    scene = context.scene()
    assert view.region_3d
    view.region_3d.view_location, view.region_3d.view_distance = centre, 3 * radius
    view.clip_end = max(view.clip_end, 10 * radius)
    view.clip_start = view.clip_end / 1e5
    if not scene.camera:
        return
    view.region_3d.view_perspective = "CAMERA"
    view.region_3d.view_camera_zoom = 28  # The picture just fills the view's width.
    view.overlay.show_relationship_lines = False
    view.overlay.show_floor = view.overlay.show_axis_x = view.overlay.show_axis_y = False
    if scene.world:
        # Solid shading shows at once on any graphics card, where materials must first be compiled.
        view.shading.background_type = "WORLD"
        view.shading.studio_light = "paint.sl"
        view.shading.show_shadows = True
