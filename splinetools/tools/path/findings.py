"""What is worth telling about a path."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.arrays import norm
from ...core.bezier import runs_backwards
from ...core.errors import warn
from ...core.path import Path
from ...core.spline import Spline


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def warn_if_backwards(spline: Spline, kind: str, tangents: str, names: Sequence[str] | None = None) -> None:
    if kind != "CUBIC" or tangents != "SIXTH":
        return
    starts = np.searchsorted(spline.marks, runs_backwards(spline.control)).tolist()
    if starts:
        where = listed([names[start] if names else f"point {start + 1}" for start in starts])
        warn(
            f"The path overshoots and runs backwards after {where}, where the points are unevenly spaced "
            "or turn back. Set tangents to CENTRIPETAL, or space them more evenly."
        )


def figures_of(path: Path) -> dict[str, Any]:
    """The tightest bend is a radius: 0 at a sharp corner, and None on a straight line."""
    stations = path.stations
    curvature = norm(path.frames(np.append(stations, (stations[1:] + stations[:-1]) / 2)).curvature).max()
    radius = float(1 / curvature) if curvature * path.length > 1e-4 else None
    return {
        "length": path.length,
        "points": len(path.waypoints),
        "tightest_bend": 0.0 if path.corners.size else radius,
    }
