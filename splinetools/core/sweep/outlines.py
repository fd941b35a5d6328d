"""Turns the loose edges of a user's drawing into outlines, or says why they are no profile."""

from collections import defaultdict

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import SplineToolsError
from .profile import Outline, corners_of, cross2

MAX_POINTS = 10_000
_WELD = 1e-6  # Of the drawing's size.
_FLAT = 1e-3


def trace_outlines(
    points: Floats, edges: Ints, materials: Ints, sharp: Bools, smooth_angle: float
) -> list[Outline]:
    """Chains the edges of a drawing in the XY plane. `materials` goes by edge and `sharp` by point."""
    if len(edges) > MAX_POINTS:
        raise SplineToolsError(
            f"its outline has {len(edges):,} edges. Simplify it to {MAX_POINTS:,} or fewer."
        )
    if not len(edges):
        raise SplineToolsError("it has no outline. Use a flat shape of edges, faces or curves.")
    extent = np.ptp(points[edges.ravel()], axis=0)
    if not np.isfinite(extent).all() or not extent.any():
        raise SplineToolsError("it has no size. Check its points and its scale.")
    if extent[2] > _FLAT * extent.max():
        raise SplineToolsError(
            "it is not flat in its own XY plane. Turn or flatten it in Edit Mode, to be seen from the top."
        )

    flat = points[:, :2]
    neighbours: dict[int, dict[int, int]] = defaultdict(dict)
    for (a, b), material in zip(_welded(flat, edges, extent.max()).tolist(), materials.tolist(), strict=True):
        if a != b:
            neighbours[a][b] = neighbours[b][a] = material
    for point, others in neighbours.items():
        if len(others) > 2:
            raise SplineToolsError(
                f"{len(others)} edges meet at {_place(flat[point])}. Delete edges until no outline branches."
            )

    outlines = []
    ends_first = sorted(neighbours, key=lambda point: (len(neighbours[point]), point))
    for start in ends_first:
        if neighbours[start]:
            chain, closed, chain_materials = _consume_chain(neighbours, start)
            if closed:
                _refuse_crossing(flat[chain])
            corners = sharp[chain] | corners_of(flat[chain], closed, smooth_angle)
            outlines.append(Outline(flat[chain], closed, corners, np.array(chain_materials)))
    return outlines


def _welded(points: Floats, edges: Ints, size: float) -> Ints:
    """Joins the ends of edges with no length, and loose ends that lie on one another."""
    cells = np.round(points / (size * _WELD)).astype(np.int64)
    weldable = np.bincount(edges.ravel(), minlength=len(points)) == 1
    weldable[edges[(cells[edges[:, 0]] == cells[edges[:, 1]]).all(axis=1)]] = True
    loose = np.flatnonzero(weldable)
    target = np.arange(len(points))
    if len(loose):
        _, first, group = np.unique(cells[loose], axis=0, return_index=True, return_inverse=True)
        target[loose] = loose[first[group.ravel()]]
    return target[edges]


def _consume_chain(neighbours: dict[int, dict[int, int]], start: int) -> tuple[list[int], bool, list[int]]:
    chain, materials = [start], []
    while others := neighbours[chain[-1]]:
        following = min(others)
        materials.append(others.pop(following))
        del neighbours[following][chain[-1]]
        chain.append(following)
    closed = chain[-1] == start
    return chain[: len(chain) - closed], closed, materials


def _refuse_crossing(loop: Floats) -> None:
    """A loop that crosses itself has no one outside for its faces to look at."""
    steps = np.roll(loop, -1, axis=0) - loop
    low, high = np.minimum(loop, loop + steps), np.maximum(loop, loop + steps)
    # In order of their left ends, an edge can only meet those that start before it ends.
    order = np.argsort(low[:, 0])
    stops = np.searchsorted(low[order, 0], high[order, 0], "right")
    margin = -((_WELD * np.ptp(loop, axis=0).max() ** 2) ** 2) * _WELD
    for rank, (edge, stop) in enumerate(zip(order, stops, strict=True)):
        others = order[rank + 1 : stop]
        gap, step, other = loop[others] - loop[edge], steps[edge], steps[others]
        crossed = (cross2(step, gap) * cross2(step, gap + other) < margin) & (
            cross2(other, gap) * cross2(other, gap - step) < margin
        )
        if crossed.any():
            raise SplineToolsError(f"its outline crosses itself near {_place(loop[edge])}. Untangle it.")


def _place(point: Floats) -> str:
    return f"({point[0]:.4g}, {point[1]:.4g})"
