"""The empties that a path makes for itself: waypoints given as coordinates, and handles."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import context, objects, rollback
from ...blender.sampling import current_matrices
from ...core.arrays import Floats, norm, transform
from .curves import bezier_fields
from .settings import BY_HAND, BuildPath, Place
from .waypoints import WaypointPath

_MADE = "splinetools_waypoint"
HANDLE_COLUMNS = ("left_handles", "right_handles")


def is_made(each: Object | None) -> bool:
    return bool(each and each.get(_MADE))


def make_empty(
    name: str, position: Iterable[float], size: float, parent: Object | None, beside: Object
) -> Object:
    """At this position in the world. Its matrix is right without an update, which can be slow."""
    empty = objects.new_empty(name, position, size, beside)
    space = Matrix(current_matrices([parent])[0].tolist()) if parent else Matrix()
    local = Matrix.Translation(space.inverted_safe() @ empty.location)
    empty.matrix_world = space @ local
    empty.parent, empty.matrix_basis = parent, local
    empty[_MADE], empty.show_in_front = True, beside.show_in_front
    return empty


def make_places(
    owner: Object, places: Iterable[Place], parent: Object | None, first: int = 0
) -> list[Object]:
    """The objects for these places, with new empties for coordinates."""
    places = list(places)
    points = np.array(
        [
            context.evaluated(each).matrix_world.translation if isinstance(each, Object) else each
            for each in places
        ]
    )
    if all(isinstance(each, Object) for each in places):
        return places
    size = 0.08 * float(np.median(norm(np.diff(points, axis=0)))) if len(places) > 1 else 0.0
    return [
        each
        if isinstance(each, Object)
        else make_empty(f"{owner.name[:50]} {number}", each, size or 0.25, parent, owner)
        for number, each in enumerate(places, start=first + 1)
    ]


def with_objects(owner: Object, settings: BuildPath) -> BuildPath:
    """The settings with an empty for each set of coordinates. Waypoints move with the path."""
    waypoints = make_places(owner, settings.waypoints, owner)
    changes: dict[str, Any] = {"waypoints": waypoints}
    for side, column in enumerate(HANDLE_COLUMNS):
        changes[column] = [
            _make_handle(waypoint, side, place) if isinstance(place, tuple) else place
            for waypoint, place in zip(waypoints, settings.entries(column), strict=True)
        ]
    return settings.changed(**changes)


def with_handles(settings: BuildPath) -> BuildPath:
    """Gives hand-placed handles their empties, where the curve does not change, and takes spare ones away."""
    if not (settings.handles or settings.left_handles or settings.right_handles):
        return settings
    columns = [settings.entries(name) for name in HANDLE_COLUMNS]
    wanted = [kind in BY_HAND for kind in settings.entries("handles")]
    missing = [
        (side, row) for side in (0, 1) for row, want in enumerate(wanted) if want and not columns[side][row]
    ]
    spare = [
        (side, row)
        for side in (0, 1)
        for row, want in enumerate(wanted)
        if not want and is_made(columns[side][row])
    ]
    if missing:
        shape = WaypointPath(settings.changed(kind="CUBIC"))
        spline = shape.plain
        fields = bezier_fields(spline.control, spline.closed)
        for side, row in missing:
            position = fields[("handle_left", "handle_right")[side]][
                int(spline.marks[row]) % len(fields["co"])
            ]
            columns[side][row] = _make_handle(settings.waypoints[row], side, position)
    for side, row in spare:
        objects.delete(columns[side][row])
        columns[side][row] = None
    return (
        settings.changed(**dict(zip(HANDLE_COLUMNS, columns, strict=True))) if missing or spare else settings
    )


def _make_handle(waypoint: Object, side: int, position: Iterable[float]) -> Object:
    name = f"{waypoint.name[:50]} {('In', 'Out')[side]}"
    handle = make_empty(name, position, 0.4 * waypoint.empty_display_size, waypoint, waypoint)
    handle.empty_display_type = "CUBE"
    return handle


def location_for(each: Object, position: Floats) -> Floats:
    """The location that puts it at this position in the world."""
    parent = each.parent and context.evaluated(each.parent)
    space = np.array(parent.matrix_world @ each.matrix_parent_inverse if parent else Matrix())
    return np.asarray(transform(np.linalg.pinv(space), position) - np.array(each.delta_location))


def move(each: Object, position: Floats) -> None:
    rollback.assign(each, "location", location_for(each, position).tolist())


def copy_under(original: Object, parent: Object) -> Object:
    copy: Any = rollback.created(original.copy())
    objects.home_of(parent).objects.link(copy)
    copy.parent = parent
    copy.matrix_parent_inverse = original.matrix_parent_inverse
    return copy  # type: ignore[no-any-return]
