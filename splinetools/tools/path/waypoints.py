"""The path that waypoints give, wherever they stand."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender.motion import is_animated
from ...blender.sampling import current_matrices
from ...core import tangents
from ...core.arrays import Bools, Floats
from ...core.corners import rounded, rounded_from_above, sagged
from ...core.errors import SplineToolsError
from ...core.ground.drape import Drape
from ...core.spline import Spline, segments_through
from ...engine.recipe import Recipe
from . import draping
from .settings import BY_HAND, BuildPath

_BATCH = 20_000  # Waypoints times frames.


class WaypointPath:
    """What stays the same from frame to frame. `spline` adds where the objects are."""

    def __init__(
        self, settings: BuildPath, locate: Callable[[Sequence[Object]], Floats] = current_matrices
    ) -> None:
        if len(settings.waypoints) < 2:
            raise SplineToolsError(
                f"A path needs at least two waypoints, and this has {len(settings.waypoints)}. Add more."
            )
        self.settings, self._locate = settings, locate
        kinds = settings.entries("handles")
        self.corners: Bools = np.array(kinds) == "CORNER"
        self.handles: dict[tuple[int, int], Object] = {
            (side, index): handle
            for side, column in enumerate(("left_handles", "right_handles"))
            for index, handle in enumerate(settings.entries(column))
            if handle and kinds[index] in BY_HAND and settings.kind == "CUBIC"
        }
        """Those placed by hand, by side (left is 0) and waypoint."""
        self.objects: list[Object] = [*settings.waypoints, *self.handles.values()]

    @cached_property
    def matrices(self) -> Floats:
        """Those of `objects`, now."""
        return self._locate(self.objects)

    @property
    def points(self) -> Floats:
        return self.matrices[: len(self.settings.waypoints), :3, 3]

    @cached_property
    def skipped(self) -> Bools:
        """Waypoints on top of their neighbour. One that only passes by on this frame still counts."""
        waypoints = self.settings.waypoints
        repeats = tangents.is_repeat(self.points, self.settings.closed) & (self.settings.kind != "BEZIER")
        for index in np.flatnonzero(repeats).tolist():
            gap = np.abs(self.points[index] - self.points[[index - 1, 0]]).max(axis=1)
            twin = waypoints[index - 1 if gap[0] <= gap[1] else 0]
            repeats[index] = twin == waypoints[index] or not is_animated(twin, waypoints[index])
        return repeats

    @cached_property
    def moves(self) -> bool:
        return is_animated(*self.objects)

    @property
    def is_shaped(self) -> bool:
        """Whether the curve has more to it than a point for each waypoint, with its handles."""
        settings = self.settings
        return bool(
            settings.ground or (settings.kind == "LINEAR" and (settings.corner_radius or settings.sag))
        )

    def spline(self) -> Spline:
        """In the world, with `objects` where they are now."""
        return self._spline_now

    def splines(self, matrices: Floats) -> Iterator[Spline]:
        """One for each row of matrices of `objects`. While they stand still, it is the same one."""
        is_new = np.append(True, (matrices[1:] != matrices[:-1]).any(axis=(1, 2, 3)))
        rows, batch = np.flatnonzero(is_new), _BATCH // len(self.objects) + 1
        plains = chain.from_iterable(
            self._plains_at(matrices[rows[first : first + batch]]) for first in range(0, len(rows), batch)
        )
        for plain, count in zip(plains, np.diff(rows, append=len(matrices)), strict=True):
            yield from repeat(self.shaped(plain), count)

    @cached_property
    def _spline_now(self) -> Spline:
        return self.shaped(self.plain)

    def shaped(self, plain: Spline) -> Spline:
        if self.settings.kind != "LINEAR":
            return plain
        if self.settings.corner_radius:
            plain = rounded(plain, self.settings.corner_radius)[0]
        return sagged(plain, self.settings.sag) if self.settings.sag else plain

    @cached_property
    def plain(self) -> Spline:
        """Now, with no ground, arcs or sag."""
        return self._plain(*self._segments(self.matrices), self.matrices)

    def _plains_at(self, matrices: Floats) -> Iterator[Spline]:
        return map(self._plain, *self._segments(matrices), matrices)

    def _segments(self, matrices: Floats) -> tuple[Floats, Floats]:
        settings, count, places = self.settings, len(self.settings.waypoints), matrices[..., :3, 3]
        by_hand = np.full((2, *places[..., :count, :].shape), np.nan)
        for column, (side, index) in enumerate(self.handles, count):
            by_hand[side, ..., index, :] = places[..., column, :]
        return segments_through(
            places[..., :count, :],
            settings.kind,
            settings.tangents,
            settings.closed,
            self.corners,
            (by_hand[0], by_hand[1]),
            self.skipped,
        )

    def _plain(self, control: Floats, marks: Floats, matrices: Floats) -> Spline:
        settings, rotations = self.settings, matrices[: len(marks), :3, :3]
        return Spline(
            control,
            settings.closed,
            marks,
            settings.up,
            ups=rotations[..., 2],
            rotations=rotations,
            **self._columns,
        )

    @cached_property
    def _columns(self) -> dict[str, Any]:
        settings = self.settings
        given = {name: getattr(settings, name) for name in ("rolls", "radii", "times", "stops")}
        whole, *sides = (
            np.array(settings.entries(name), float) for name in ("widths", "widths_left", "widths_right")
        )
        return {
            **{name: np.array(values, float) for name, values in given.items() if values},
            "widths": np.stack([np.where(np.isnan(side), whole / 2, side) for side in sides], axis=1),
            "smooth": settings.kind != "LINEAR",
        }


class DrapedPath(WaypointPath):
    """One with a ground, or one that lies as it did until its ground was deleted."""

    def __init__(
        self, recipe: Recipe[BuildPath], locate: Callable[[Sequence[Object]], Floats] = current_matrices
    ) -> None:
        super().__init__(recipe.settings, locate)
        self._recipe = recipe

    def spline(self) -> Spline:
        return super().spline() if self.moves else self.as_built

    def splines(self, matrices: Floats) -> Iterator[Spline]:
        return super().splines(matrices) if self.moves else repeat(self.as_built, len(matrices))

    @cached_property
    def as_built(self) -> Spline:
        return draping.kept(self._recipe, self.plain) or self.plain

    def shaped(self, plain: Spline) -> Spline:
        settings = self.settings
        if not settings.ground:
            return super().shaped(plain)
        if settings.kind == "LINEAR" and settings.sag:
            return super().shaped(self._drape.waypoints(plain))
        if settings.kind == "LINEAR" and settings.corner_radius:
            plain = rounded_from_above(plain, settings.corner_radius)
        return self._drape(plain)

    @cached_property
    def _drape(self) -> Drape:
        names = [f'"{each.name}"' for each in self.settings.waypoints]
        return draping.drape_of(
            self.settings, self._recipe.owner, np.array(self.settings.entries("pinned")), names
        )


def shape_in(
    recipe: Recipe[BuildPath], locate: Callable[[Sequence[Object]], Floats] = current_matrices
) -> WaypointPath:
    is_draped = recipe.settings.ground or recipe.array(draping.DRAPED) is not None
    return DrapedPath(recipe, locate) if is_draped else WaypointPath(recipe.settings, locate)
