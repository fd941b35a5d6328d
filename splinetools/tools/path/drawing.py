"""Puts a path through waypoints into its curve, and notices what the user then did to that curve."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object

from ...blender import objects, rollback
from ...blender.sampling import current_matrices
from ...blender.types import Struct
from ...core.arrays import Floats, is_image, norm, transform, translation
from ...core.digest import digest
from ...core.errors import warn
from ...core.spline import Spline
from ...engine.settings import Values
from . import curves, wiring
from .settings import BuildPath
from .waypoints import WaypointPath

_DRAWN = "splinetools_drawn"
"""What was last put into the curve. It is kept on the curve, so a curve that is out of step shows it."""
_ENTERED = "entered"
"""Its entry for the points with which Edit Mode began."""


def draw(owner: Object, shape: WaypointPath, spline: Spline) -> None:
    curve, settings = objects.own_data(owner), shape.settings
    held = wiring.driven_points(owner, shape)
    if held is None:
        cause, mend = (
            ("A curve with a ground, arcs or sag cannot itself move with its animated waypoints", "")
            if shape.is_shaped
            else (
                "Too many waypoints are animated for the curve itself to move with them",
                " Animate fewer, or animate the path's object.",
            )
        )
        warn(f"{cause}. Followers, extrusions and copies do, unless it has modifiers.{mend}")
        held = np.zeros(0, int)
    if settings.kind == "BEZIER" and held.size:
        control = wiring.bezier_weights(shape) @ shape.points
        spline = replace(spline, control=control, marks=spline.marks * len(control) / len(spline.control))
    into_curve = np.linalg.pinv(current_matrices([owner])[0])
    fields = curves.bezier_fields(transform(into_curve, spline.control), spline.closed)
    has_own_points = settings.kind == "BEZIER" or shape.is_shaped
    rows = np.empty(0, int) if has_own_points else np.flatnonzero(~shape.skipped)
    for name, column in (("tilt", "rolls"), ("radius", "radii")):
        values = np.array(settings.entries(column), float)
        fields[name] = (
            values[rows] if rows.size else np.interp(np.arange(len(fields["co"])), spline.marks, values)
        )

    driven = wiring.can_drive(shape)
    layout = digest(
        settings.kind, settings.tangents, settings.closed, rows, shape.corners, list(shape.handles)
    )
    is_wired = (
        driven
        and _ENTERED not in _drawn(curve)
        and _drawn(curve).get("layout") == layout
        and _reads(owner, shape)
        and not is_reshaped(owner)
    )
    if not is_wired:
        rollback.on_failure(lambda: release(owner))  # The next update then draws it from the old settings.
        wiring.unwire(curve)
    curves.write_bezier(
        curve, fields, spline.closed, straight=settings.kind == "LINEAR" and not shape.is_shaped
    )
    if held.size and not is_wired:
        wiring.wire(owner, shape, held)
    curve[_DRAWN] = {"held": [] if driven else held.tolist()}
    curve[_DRAWN] = {
        **curve[_DRAWN].to_dict(),
        "layout": layout,
        "objects": {str(index): each for index, each in enumerate(shape.objects) if driven},
        "count": len(fields["co"]),
        "closed": int(spline.closed),
        "rows": rows.tolist(),
        "places": "" if driven else _places(curve),
        "points": [] if driven else _points(curve).ravel().tolist(),
        "matrix": current_matrices([owner])[0].ravel(),
        **{name: curves.read_field(curve.splines[0], name).tolist() for name in ("tilt", "radius")},
    }


def release(owner: Object) -> None:
    """Leaves a plain curve."""
    curve = objects.own_data(owner)
    wiring.unwire(curve)
    curve.pop(_DRAWN, None)


def draw_remains(owner: Object, waypoints: list[Object]) -> None:
    """What is left of a path with too few waypoints, so that no point falls to the origin."""
    release(owner)
    curve: Struct = owner.data
    curve.splines.clear()
    if waypoints:
        own, first = current_matrices([owner, waypoints[0]])
        point = transform(np.linalg.pinv(own), first[None, :3, 3])
        curves.write_bezier(curve, dict.fromkeys(curves.BEZIER_FIELDS, point), closed=False)


def state(owner: Struct, shape: WaypointPath) -> object:
    drawn = _drawn(owner.data)
    if not drawn:
        return None
    # In an override, the curve's record names the library's objects, and its drivers read the right ones.
    is_alone = owner.data.users - owner.data.use_fake_user == 1
    is_own = is_alone and (
        _reads(owner, shape) if wiring.can_drive(shape) else wiring.wired_to(owner.data) in (owner, None)
    )
    is_inherited = not objects.is_local(owner.data) and wiring.wired_to(owner.data) in (owner, None)
    return drawn["layout"], is_inherited or is_own, is_reshaped(owner)


def is_reshaped(owner: Struct) -> bool:
    """Whether points were added, deleted or moved."""
    curve = owner.data
    drawn = _drawn(curve)
    if not drawn:
        return False
    if len(curve.splines) != 1 or len(curve.splines[0].bezier_points) != drawn["count"]:
        return True
    if _ENTERED in drawn:  # In any order, since Switch Direction is no change of shape.
        before, now = np.reshape(drawn[_ENTERED], (-1, 3)), _shaping_points(curve)
        return before.shape != now.shape or not np.allclose(
            np.sort(before, axis=0), np.sort(now, axis=0), 0, 1e-5 * np.abs(before).max()
        )
    return bool(drawn["places"] and drawn["places"] != _places(curve)) and not _is_moved_whole(owner)


def yield_to_edit_mode(owner: Struct) -> None:
    """There the drivers rest, or they would undo each edit. They come back if the shape is still the same."""
    curve, drawn = owner.data, _drawn(owner.data)
    if not drawn or not objects.is_local(curve):
        return
    if owner.mode == "EDIT":
        if wiring.is_muted(curve):
            if _ENTERED not in drawn:  # Undo has come back here. The drivers may have later targets now.
                drawn["layout"], drawn[_ENTERED] = "", _points_outside_edit_mode(curve).ravel()
        elif wiring.wired_to(curve):
            drawn.pop(_ENTERED, None)  # Undo has brought back the drivers that Edit Mode began with.
            if not is_reshaped(owner):
                drawn[_ENTERED] = _shaping_points(curve).ravel()
                wiring.mute(curve, True)
    elif _ENTERED in drawn and is_reshaped(owner):
        wiring.unwire(curve)
    elif _ENTERED in drawn:
        del drawn[_ENTERED]
        wiring.mute(curve, False)


def _points_outside_edit_mode(curve: Struct) -> Floats:
    copy = curve.copy()
    try:
        return _shaping_points(copy)
    finally:
        bpy.data.curves.remove(copy)


def _shaping_points(curve: Struct) -> Floats:
    """Blender places the handles of straight lines anew, also when the curve is only closed."""
    spline = curve.splines[0]
    is_straight = all(each.handle_right_type == "VECTOR" for each in spline.bezier_points)
    return np.vstack(
        [curves.read_field(spline, name) for name in curves.BEZIER_FIELDS[: 1 if is_straight else 3]]
    )


def was_transformed(owner: Object) -> bool:
    """Whether Set Origin or Apply Transform has left a curve that should be drawn again."""
    drawn = _drawn(owner.data)
    if not drawn or is_reshaped(owner):
        return False
    return bool(drawn["places"] and drawn["places"] != _places(owner.data)) or _has_scale_in_radii(owner)


def scale_of(owner: Object) -> Floats:
    return norm(current_matrices([owner])[0, :3, :3].T).round(4)


def _is_moved_whole(owner: Object) -> bool:
    """Against a move of its object, or to that object's origin."""
    drawn = _drawn(owner.data)
    if not len(drawn.get("points", ())):
        return False
    before, now = np.reshape(drawn["points"], (-1, 3)), _points(owner.data)
    back = np.linalg.pinv(current_matrices([owner])[0]) @ np.reshape(drawn["matrix"], (4, 4))
    return any(is_image(now, each, before) for each in (back, translation((now - before).mean(axis=0))))


def _has_scale_in_radii(owner: Struct) -> bool:
    """Apply Transform multiplies every radius by the scale."""
    drawn = _drawn(owner.data)
    before, now = np.array(drawn["radius"]), curves.read_field(owner.data.splines[0], "radius")
    if "matrix" not in drawn or (before == now).all() or not before.any():
        return False
    was_scaled = not np.allclose(
        norm(np.reshape(drawn["matrix"], (4, 4))[:3, :3].T), scale_of(owner), atol=1e-4
    )
    return was_scaled and np.allclose(now, before * now.sum() / before.sum(), rtol=1e-5)


def with_curve_edits(owner: Struct, settings: BuildPath) -> BuildPath:
    """Tilting a point, scaling its radius, closing the curve and switching it round change the settings."""
    drawn = _drawn(owner.data)
    if not drawn or is_reshaped(owner):
        return settings
    spline, rows = owner.data.splines[0], np.array(drawn["rows"], int)
    changes: Values = {"closed": spline.use_cyclic_u} if spline.use_cyclic_u != drawn["closed"] else {}
    seen: Values = {"closed": int(spline.use_cyclic_u)} if changes else {}
    was_switched = bool(drawn.get("switched"))
    is_switched = not drawn["places"] and wiring.is_switched(owner.data) == (not was_switched)
    if is_switched:
        settings, rows = (
            settings.with_rows(settings.rows_reversed()),
            len(settings.waypoints) - 1 - rows[::-1],
        )
        # With no layout it is wired anew, since Blender leaves each handle's drivers on the wrong side.
        seen |= {"switched": int(not was_switched), "rows": rows.tolist(), "layout": ""}
    for name, column in (("tilt", "rolls"), ("radius", "radii")):
        if name == "radius" and _has_scale_in_radii(owner):
            continue
        now = curves.read_field(spline, name)
        edited = (now != np.array(drawn[name])) | is_switched
        if edited.any() and rows.size and rows[-1] < len(settings.waypoints):
            changes[column] = np.array(settings.entries(column), float)
            changes[column][rows[edited]] = now[edited]
            seen[name] = now.tolist()
    if seen:
        _note(owner.data, seen)
    return settings.changed(**changes) if changes else settings


def _note(curve: Struct, seen: Values) -> None:
    """Nothing is drawn in Edit Mode, and there the next edit counts from this one."""
    before = _drawn(curve).to_dict()
    rollback.on_failure(lambda: curve.__setitem__(_DRAWN, before))
    curve[_DRAWN] = before | seen


def _drawn(curve: Struct) -> Struct:
    return curve.get(_DRAWN, {})


def _reads(owner: Struct, shape: WaypointPath) -> bool:
    """Whether the drivers are there, and read these objects."""
    wired = list(_drawn(owner.data)["objects"].values())
    return wiring.wired_to(owner.data) == owner and wired == shape.objects


def _free_fields(curve: Struct) -> list[Floats]:
    """The points and handles that no driver holds."""
    held = list(_drawn(curve).get("held", ()))
    return [
        np.delete(curves.read_field(curve.splines[0], name), held, axis=0) for name in curves.BEZIER_FIELDS
    ]


def _points(curve: Struct) -> Floats:
    return np.concatenate(_free_fields(curve))


def _places(curve: Struct) -> str:
    return digest(_free_fields(curve))


def note_transform(owner: Object) -> None:
    """For a curve from a release that did not note what it was drawn under."""
    drawn = _drawn(owner.data)
    if drawn and "matrix" not in drawn and not is_reshaped(owner):
        drawn["points"] = _points(owner.data).ravel().tolist() if drawn["places"] else []
        drawn["matrix"] = current_matrices([owner])[0].ravel()
