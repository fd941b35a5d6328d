"""Keeps the two handles of an aligned waypoint in line when the user moves one."""

import numpy as np
from bpy.types import Object

from ...blender import context
from ...blender.drivers import drivers_of
from ...blender.keys import find_fcurve, strips_of
from ...blender.motion import is_animated
from ...blender.sampling import current_matrices
from ...core.arrays import Floats, norm, unit
from ...engine.recipe import Recipe
from . import empties
from .settings import BuildPath

_OFFSETS = "handles"
"""Those of the handles from their waypoints, in the world, at the last build."""
_LOCATIONS = "handle_locations"
"""The frame of the last build, and then each handle's own location."""


def align_handles(recipe: Recipe[BuildPath]) -> None:
    """Swings each aligned handle into line with the one that was moved. Animation is no such move."""
    trios = _trios(recipe.settings)
    recipe.keep_array(_OFFSETS, _align(recipe, trios) if trios else None)
    note_locations(recipe)


def note_locations(recipe: Recipe[BuildPath]) -> None:
    """The handles then count as unmoved."""
    locations = [each.location[:] for trio in _trios(recipe.settings) for each in trio[1:]]
    if locations or recipe.array(_LOCATIONS) is not None:
        recipe.keep_array(_LOCATIONS, np.append(context.current_frame(), locations) if locations else None)


def was_posed(recipe: Recipe[BuildPath]) -> bool:
    """Whether a keyed handle was moved. No fingerprint shows that, since it goes by the keys."""
    handles = [each for trio in _trios(recipe.settings) for each in trio[1:]]
    if not any(each.animation_data for each in handles):
        return False
    noted = recipe.array(_LOCATIONS)
    if noted is None or noted.size != 3 * len(handles) + 1:
        noted = np.append(np.nan, [each.location[:] for each in handles])
    return any(
        _moved_by_hand(each, before, noted[0]) > 1e-6 * norm(before)
        for each, before in zip(handles, noted[1:].reshape(-1, 3), strict=True)
    )


def _trios(settings: BuildPath) -> list[list[Object]]:
    """Each aligned waypoint, with its left and right handle."""
    rows = settings.rows() if "ALIGNED" in (settings.handles or ()) else ()
    trios = (
        [row[name] for name in ("waypoints", *empties.HANDLE_COLUMNS)]
        for row in rows
        if row["handles"] == "ALIGNED"
    )
    return [each for each in trios if all(each)]


def _align(recipe: Recipe[BuildPath], trios: list[list[Object]]) -> Floats:
    """Gives the new offsets, shaped (aligned waypoints, 2, 3)."""
    points = current_matrices([each for trio in trios for each in trio])[:, :3, 3].reshape(-1, 3, 3)
    offsets = points[:, 1:] - points[:, :1]
    before, noted = recipe.array(_OFFSETS), recipe.array(_LOCATIONS)
    if before is None or before.size != offsets.size:
        before = offsets
    moves, is_stale = norm(offsets - before.reshape(offsets.shape)), False
    for index, (trio, pair, moved) in enumerate(zip(trios, offsets, moves, strict=True)):
        centre = points[index, 0]
        epsilon = 1e-6 * (norm(pair).max() + norm(centre))
        if not norm(pair).all() or norm(unit(pair).sum(axis=0)) * norm(pair).max() <= epsilon:
            continue
        if noted is not None and noted.size == offsets.size + 1 and is_animated(*trio):
            locations = noted[1:].reshape(offsets.shape)[index]
            moved = np.array([_moved_by_hand(trio[1 + side], locations[side], noted[0]) for side in (0, 1)])
            if moved.max() <= epsilon:
                continue
        # If a lock holds the other handle, the one that was moved goes back onto its line.
        for side in (0, 1) if moved[1] >= moved[0] else (1, 0):
            handle, wanted = trio[1 + side], -unit(pair[1 - side]) * norm(pair[side])
            shift = empties.location_for(handle, centre + wanted) - np.array(handle.location)
            if norm(shift * np.array(handle.lock_location)) <= epsilon:
                empties.move(handle, centre + wanted)
                pair[side], is_stale = wanted, True
                break
    if is_stale:
        context.view_layer().update()
    return offsets


def _moved_by_hand(handle: Object, before: Floats, frame: float) -> float:
    """How far, since it had this location on that frame. A frame change puts it back on its keys."""
    now = context.current_frame()
    if now != frame:
        if strips_of(handle) or any(each.data_path == "location" for each in drivers_of(handle)):
            return 0.0
        keys = (find_fcurve(handle, "location", axis) for axis in range(3))
        before = np.array(
            [
                each.evaluate(now) if each and not each.mute else old
                for each, old in zip(keys, before, strict=True)
            ]
        )
    return float(norm(np.array(handle.location) - before))
