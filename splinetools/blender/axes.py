"""Which of an object's axes leads, and which is then up."""

import numpy as np
from bpy.types import Object

from ..core.arrays import Floats, Y, Z, cross

FORWARD_AXES = {
    "AUTO": "Automatic: -Z for cameras and lights, and -Y, Blender's front, for all else",
    **{
        sign + axis: f"{sign}{axis}: The object's {sign or '+'}{axis} axis leads"
        for axis in "XYZ"
        for sign in ("", "-")
    },
}


def axes_of(body: Object | None, forward: str = "AUTO") -> Floats:
    """The body's own right, forward and up, as columns. Up is its Z, or its Y if Z leads."""
    if forward == "AUTO":
        forward = "-Z" if body and body.type in ("CAMERA", "LIGHT", "SPEAKER") else "-Y"
    leading = np.eye(3)["XYZ".index(forward[-1])] * (-1 if forward[0] == "-" else 1)
    up = Y if forward[-1] == "Z" else Z
    return np.column_stack([cross(leading, up), leading, up])
