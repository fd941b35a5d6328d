"""Paths through waypoints, paths from files, and any curve read as a path."""

from . import migrations as migrations
from .building import add_path, build_path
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
    path_as_it_stands,
    path_inputs,
    path_moves,
    paths_of,
    paths_on_frames,
    read_path,
    spline_setting,
    waypoints_of,
)
from .settings import in_natural_order
from .tool import PATH

__all__ = [
    "IMPORT", "PATH", "add_path", "add_waypoints", "build_path", "import_path", "in_natural_order",
    "insert_waypoint", "move_waypoint", "path_as_it_stands", "path_inputs", "path_moves",
    "paths_of", "paths_on_frames", "read_path", "remove_waypoint", "reverse_path", "sort_waypoints",
    "spline_setting", "waypoints_of",
]  # fmt: skip
