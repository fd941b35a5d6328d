"""A setting is declared once, as a field of a `Settings` class.

    class Follow(Settings):
        path: Object = reference(REQUIRED, "The curve to travel along", types=("CURVE",))
        speed: float | None = number(None, "Speed along the path", unit=Unit.SPEED, above=0)

That line gives the Python keyword, the check of its value, the stored property, the operator's
property, the panel's field, the job file's key and the row in the reference.
"""

from ...core.units import Unit
from .base import REQUIRED, Setting, Settings, Value, Values, declarer, props
from .columns import Column, column
from .frames import frame
from .references import Bone, Owner, Reference, bone, object_or_collection, owner, reference
from .values import (
    Choice,
    File,
    Flag,
    Number,
    Text,
    Vector,
    Whole,
    choice,
    file,
    flag,
    number,
    object_name,
    text,
    vector,
    whole,
)

__all__ = [
    "REQUIRED", "Bone", "Choice", "Column", "File", "Flag", "Number", "Owner", "Reference", "Setting",
    "Settings", "Text", "Unit", "Value", "Values", "Vector", "Whole", "bone", "choice", "column", "declarer",
    "file", "flag", "frame", "number", "object_name", "object_or_collection", "owner", "props",
    "reference", "text", "vector", "whole",
]  # fmt: skip
