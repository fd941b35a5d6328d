"""The public names, which `splinetools` hands out."""

from importlib import import_module, util

from .scene.follow import Pose, bake, bake_follow, follow, lerp, wait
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
    "Pose",
    "add_path",
    "add_waypoints",
    "bake",
    "bake_follow",
    "build_path",
    "edit",
    "follow",
    "freeze",
    "import_path",
    "insert_waypoint",
    "lerp",
    "move_waypoint",
    "paths_of",
    "read_path",
    "rebuild",
    "remove",
    "remove_waypoint",
    "reverse_path",
    "settings_of",
    "sort_waypoints",
    "wait",
    "waypoints_of",
]  # fmt: skip

for _name in ("extrude", "rig", "ocean"):
    if util.find_spec(f".scene.{_name}", __package__):
        _tool = import_module(f".scene.{_name}", __package__)
        globals().update({name: getattr(_tool, name) for name in getattr(_tool, "__all__", ())})
        __all__ += getattr(_tool, "__all__", ())
