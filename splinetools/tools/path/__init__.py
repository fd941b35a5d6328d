"""Paths through waypoints, paths from files, and any curve read as a path."""

from . import migrations as migrations
from .building import add_path, build_path
from .converting import convert_curve
from .editing import (
    add_waypoints,
    insert_waypoint,
    move_waypoint,
    remove_waypoint,
    reverse_path,
    sort_waypoints,
)
from .importing import IMPORT, import_path
from .reading import (
    all_splines_on_frames,
    control_points_of,
    path_as_it_stands,
    path_inputs,
    path_may_bend,
    path_moves,
    paths_of,
    paths_on_frames,
    period_of_path,
    read_path,
    read_paths,
    spline_setting,
    waypoints_of,
)
from .tool import PATH

__all__ = [
    "IMPORT",
    "PATH",
    "add_path",
    "add_waypoints",
    "all_splines_on_frames",
    "build_path",
    "control_points_of",
    "convert_curve",
    "import_path",
    "insert_waypoint",
    "move_waypoint",
    "path_as_it_stands",
    "path_inputs",
    "path_may_bend",
    "path_moves",
    "paths_of",
    "paths_on_frames",
    "period_of_path",
    "read_path",
    "read_paths",
    "remove_waypoint",
    "reverse_path",
    "sort_waypoints",
    "spline_setting",
    "waypoints_of",
]  # fmt: skip
