"""The public names, which `splinetools` hands out."""

from importlib import import_module, util

from .scene.path import (
    add_path,
    add_waypoints,
    build_path,
    import_path,
    insert_waypoint,
    move_waypoint,
    paths_of,
    read_path,
    remove_waypoint,
    reverse_path,
    sort_waypoints,
    waypoints_of,
)
from .scene.results import edit, freeze, rebuild, remove, settings_of

__all__ = [
    "add_path", "add_waypoints", "build_path", "edit", "freeze", "import_path", "insert_waypoint",
    "move_waypoint", "paths_of", "read_path", "rebuild", "remove", "remove_waypoint", "reverse_path",
    "settings_of", "sort_waypoints", "waypoints_of",
]  # fmt: skip

for _name in ("follow", "extrude", "rig", "ocean"):
    if util.find_spec(f".scene.{_name}", __package__):
        _tool = import_module(f".scene.{_name}", __package__)
        globals().update({name: getattr(_tool, name) for name in getattr(_tool, "__all__", ())})
        __all__ += getattr(_tool, "__all__", ())
