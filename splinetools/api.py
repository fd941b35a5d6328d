"""The public names, which `splinetools` hands out."""

from .engine.results import edit, freeze, rebuild, remove, settings_of
from .exporting import export
from .tools.carve import carve
from .tools.extrude import (
    CircleShape,
    RailsShape,
    RibbonShape,
    Rings,
    RoadShape,
    Shape,
    SquareShape,
    TubesShape,
    TunnelShape,
    extrude,
    place,
    register_shape,
    unregister_shape,
)
from .tools.follow import Pose, bake, bake_follow, find_wheels, follow, lerp, timing_curve, wait
from .tools.ocean import add_float, add_ocean, add_wake
from .tools.path import (
    add_path,
    add_waypoints,
    build_path,
    convert_curve,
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
from .tools.rig import add_gaze, add_ik, add_pole
from .tools.subjects import switch_target
from .tools.walk import bake_walk, walk

__all__ = [
    "CircleShape", "Pose", "RailsShape", "RibbonShape", "Rings", "RoadShape", "Shape", "SquareShape",
    "TubesShape", "TunnelShape", "add_float", "add_gaze", "add_ik", "add_ocean", "add_path", "add_pole",
    "add_wake", "add_waypoints", "bake", "bake_follow", "bake_walk", "build_path", "carve", "convert_curve",
    "edit", "export", "extrude", "find_wheels", "follow", "freeze", "import_path", "insert_waypoint",
    "lerp", "move_waypoint", "paths_of", "place", "read_path", "rebuild", "register_shape", "remove",
    "remove_waypoint", "reverse_path", "settings_of", "sort_waypoints", "switch_target", "timing_curve",
    "unregister_shape", "wait", "walk", "waypoints_of",
]  # fmt: skip
