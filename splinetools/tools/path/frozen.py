"""What a frozen path's waypoints said. It stays with the curve, so what is built on that does not change."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...blender import rollback
from ...blender.sampling import current_matrices
from ...blender.types import curve_of
from ...core.arrays import Floats, cross, norm
from ...core.spline import Spline
from ...engine.settings import Values
from . import curves

_KEPT = "splinetools_waypoints"
_SHAPES = {"widths": (-1, 2), "times": (-1,), "stops": (-1,), "ups": (-1, 3), "rotations": (-1, 3, 3)}


def keep(owner: Object, spline: Spline) -> None:
    """`spline` is the path in the world, just before it is frozen."""
    curve, matrix = curve_of(owner), current_matrices([owner])[0]
    drawn = curves.read_spline(curve.splines[0], matrix)
    if len(drawn.marks) == len(spline.marks) and not _says_more(spline):
        return
    arrays = {name: getattr(spline, name) for name in _SHAPES} | {
        "matrix": matrix,
        "marks": spline.marks * len(drawn.control) / len(spline.control),
    }
    kept: Values = {name: np.ravel(each).astype(float) for name, each in arrays.items() if each is not None}
    kept |= {"count": len(drawn.control), "up": spline.up, "smooth": int(spline.smooth)}
    rollback.on_success(lambda: curve.__setitem__(_KEPT, kept))


def _says_more(spline: Spline) -> bool:
    """Than a curve can."""
    columns = (spline.widths, spline.times)
    varies = any(each is not None and np.ptp(each) for each in (spline.rolls, spline.radii))
    is_turned = spline.rotations is not None and not np.allclose(spline.rotations, np.eye(3))
    is_given = any(each is not None and np.isfinite(each).any() for each in columns)
    return spline.up != "LEVEL" or varies or is_turned or is_given


def with_kept(owner: Object, drawn: Spline, matrix: Floats) -> Spline:
    """Once points are added or deleted, it is a curve like any other."""
    kept = curve_of(owner).get(_KEPT)
    if not kept or kept["count"] != len(drawn.control):
        return drawn
    arrays: Values = {name: np.reshape(kept[name], shape) for name, shape in _SHAPES.items() if name in kept}
    turn = matrix[:3, :3] @ np.linalg.pinv(np.reshape(kept["matrix"], (4, 4))[:3, :3])
    if "widths" in arrays:
        upward = cross(turn[:, 0], turn[:, 1])
        arrays["widths"] = arrays["widths"][:, :: -1 if upward[2] < 0 else 1] * np.sqrt(norm(upward))
    if "ups" in arrays:
        arrays["ups"] = arrays["ups"] @ turn.T
    if "rotations" in arrays:
        arrays["rotations"] = turn @ arrays["rotations"]
    marks = np.array(kept["marks"])
    for name in ("rolls", "radii"):  # These are the curve's own, and can still be edited there.
        arrays[name] = np.interp(marks, drawn.marks, getattr(drawn, name))
    return replace(drawn, marks=marks, up=kept["up"], smooth=bool(kept["smooth"]), **arrays)
