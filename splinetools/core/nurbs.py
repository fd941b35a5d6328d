"""Blender's NURBS splines as cubic pieces."""

import numpy as np

from .arrays import Floats, Ints, divide, lerp
from .bezier import fit_cubics


def knot_vector(count: int, order: int, cyclic: bool, endpoint: bool, bezier: bool) -> Floats:
    """The knots that Blender gives a spline with these options. It does not expose them."""
    inner = order - 1 if bezier else 1
    first = order - cyclic if endpoint else min(2, inner)
    lead = int(endpoint and cyclic)
    total = count + order + (order - 1) * cyclic
    index = np.arange(total) - lead - first
    knots = np.where(index < 0, 0, index // inner + 1) + lead
    knots[:lead] = 0
    # The last knots repeat the spacing of the first, which closes a cyclic spline or clamps an open one.
    tail = 2 * order - 1 if cyclic else order * endpoint
    for i in range(tail):
        knots[total - tail + i] = knots[total - tail] + knots[i]
    return knots.astype(float)


def nurbs_as_cubics(points: Floats, weights: Floats, knots: Floats, order: int) -> Floats:
    """`points` may have more than three columns; the rest are carried along. Cyclic ones wrap round."""
    weighted = np.column_stack([points * weights[:, None], weights])
    starts = np.arange(order - 1, len(knots) - order)
    starts = starts[knots[starts + 1] > knots[starts]]

    def evaluate(span: Ints, t: Floats) -> tuple[Floats, Floats]:
        """De Boor's algorithm. Its last two points give the derivative."""
        k = starts[span][:, None]
        u = lerp(knots[k], knots[k + 1], t[:, None])
        level = weighted[(k + np.arange(1 - order, 1)) % len(points)]
        for left in range(order - 1, 0, -1):
            derivative = (order - 1) * (level[:, -1] - level[:, -2])
            low = k + np.arange(1 - left, 1)
            share = divide(u - knots[low], knots[low + left] - knots[low])
            level = lerp(level[:, :-1], level[:, 1:], share[..., None])
        point = level[:, 0, :-1] / level[:, 0, -1:]
        return point, (derivative[:, :-1] - point * derivative[:, -1:]) / level[:, 0, -1:]

    return fit_cubics(evaluate, len(starts))
