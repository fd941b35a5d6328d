"""Orders in which to visit waypoints."""

import re

import numpy as np

from .arrays import Floats, norm


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts "Empty" before "Empty.2" before "Empty.10", whatever the letter case."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def nearest_neighbour_order(points: Floats) -> list[int]:
    """From the first point, always on to the nearest one not yet visited."""
    order, left = [0], np.arange(1, len(points))
    while left.size:
        nearest = int(np.argmin(norm(points[left] - points[order[-1]])))
        order.append(int(left[nearest]))
        left = np.delete(left, nearest)
    return order
