"""Makes a file that was built from an empty scene open on what was built, and on nothing of this machine."""

from typing import Any

import bpy

from ..blender import context
from .steps.staging import bounds


def aim_viewports() -> None:
    """Through the camera, or else at everything."""
    centre, radius = bounds()
    manager: Any = bpy.context.window_manager
    layout = (area for window in manager.windows for area in window.screen.areas)
    for view in (area.spaces.active for area in layout if area.type == "VIEW_3D"):
        _aim(view, centre, radius)


def clear_file_browsers() -> None:
    """Those of Blender's startup file hold the home folder of whoever ran the job."""
    spaces: Any = (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces)
    for space in spaces:
        if space.type == "FILE_BROWSER" and space.params:
            space.params.directory = b"/" * 1000  # Or the end of the old path would stay in the file.
            space.params.directory = b"//"


def _aim(view: Any, centre: Any, radius: float) -> None:
    scene: Any = context.scene()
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
