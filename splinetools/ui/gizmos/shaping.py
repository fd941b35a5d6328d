"""One drag of one of a waypoint's gizmos."""

import numpy as np
from bpy.types import Object

from ...blender.types import Context
from ...core.arrays import Floats, Z, across, divide, dot
from ...engine.commands import changing_scene
from ...engine.recipe import AnyRecipe
from ...engine.settings import Values
from ...tools.path import aligning, empties
from ...tools.path.settings import BY_HAND
from ..dragging import auto_key, move
from ..pointer import Pixel, View
from ..selection import results_on
from .grips import Grips


class Shaping:
    def __init__(self, grips: Grips, part: str) -> None:
        self._grips, self._part, self._is_ready = grips, part, False
        self._before: dict[AnyRecipe, Values] = {grips.recipe: grips.recipe.values}
        stored = grips.recipe.stored.rows[grips.row]
        self._handles = {
            each: each.location.copy() for each in (stored.left_handle, stored.right_handle) if each
        }
        self._start, self._widths, self._roll, self._turn = grips.places[part], grips.widths, stored.roll, 0.0
        self._origin: Floats | None = None

    def drag(self, view: View, pixel: Pixel) -> None:
        """It sets values as a field does, so slow results wait for the end of the drag."""
        grips, side = self._grips, self._part.partition("_")[0].lower()
        if not self._is_ready:
            self._is_ready = True
            self._prepare()
        row = grips.recipe.stored.rows[grips.row]
        if self._part == "ROLL":
            # The nearest place on the dial, without a leap to its far side when it is seen edge on.
            turns = self._turn + np.linspace(-np.pi / 2, np.pi / 2, 721)
            self._turn = turns[
                (view.gaps(grips.on_dial(turns), pixel) + 2 * np.abs(turns - self._turn)).argmin()
            ]
            row.roll = self._roll + self._turn
        elif self._part.endswith("WIDTH"):
            axis, (origin, ray) = grips.frame.right[0] * (1 if side == "right" else -1), view.ray(pixel)
            seen = across(axis, ray)
            moved = divide(dot(origin - self._start, seen), dot(seen, seen)) / (grips.frame.radius[0] or 1)
            setattr(row, f"width_{side}", max(self._widths[side == "right"] + float(moved), 0.0))
        else:
            handle: Object = getattr(row, f"{side}_handle")
            if self._origin is None:
                self._origin = np.array(handle.matrix_world.translation)
            normal = Z if grips.recipe.values["ground"] else view.facing
            move(handle, self._origin + view.on_plane(pixel, self._start, normal) - self._start)

    def finish(self, context: Context) -> None:
        if self._origin is None or not context.scene.tool_settings.use_keyframe_insert_auto:
            return
        with changing_scene():  # The other handle of an aligned pair may be waiting for the drag to end.
            aligning.align_handles(self._grips.recipe)
        row = self._grips.recipe.stored.rows[self._grips.row]
        pair = row.left_handle, row.right_handle
        for handle in pair if row.handles == "ALIGNED" else [getattr(row, self._part.lower())]:
            auto_key(context, handle)

    def _prepare(self) -> None:
        grips, recipe = self._grips, self._grips.recipe
        rows = recipe.settings.rows()
        if self._part.endswith("HANDLE") and rows[grips.row]["handles"] not in BY_HAND:
            rows[grips.row]["handles"] = "FREE" if rows[grips.row]["handles"] == "CORNER" else "ALIGNED"
            self._change({recipe: recipe.settings.with_rows(rows).values()})
        elif self._part.endswith("WIDTH") and not grips.path.has_widths:
            # The road's width becomes that of every waypoint. The other extrusions keep theirs.
            changes = {recipe: recipe.values | {"widths": [sum(self._widths)] * len(rows)}}
            for each in results_on(recipe.owner) if grips.road else ():
                if each == grips.road:
                    changes[each] = each.values | {"width": None}
                elif (
                    each.tool.name == "extrude"
                    and not each.values["width"]
                    and each.stored.profile != "TUNNEL"
                ):
                    changes[each] = each.values | {"width": 1.0}
            self._change(changes)

    def _change(self, changes: dict[AnyRecipe, Values]) -> None:
        self._before = {each: each.values for each in changes} | self._before
        with changing_scene():
            for recipe, values in changes.items():
                recipe.write(recipe.tool.settings(**values))
            self._grips.recipe.build()

    def revert(self) -> None:
        if not self._is_ready:
            return
        recipe = self._grips.recipe
        for handle, location in self._handles.items():
            handle.location = location
        aligning.note_locations(recipe)
        # The handles that the drag made are still named, so that the build deletes them.
        made = {name: recipe.values[name] for name in empties.HANDLE_COLUMNS}
        self._change(self._before | {recipe: self._before[recipe] | made})
