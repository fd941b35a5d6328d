"""A setting that is one of Blender's frames."""

from typing import Any

from ...blender.keys import FIRST_FRAME, LAST_FRAME
from ...core.units import Unit
from .values import whole


def frame(default: Any, description: str, least: int = FIRST_FRAME, **options: Any) -> Any:
    """With a default of None it may be left unset."""
    if default is None:
        options["unset"] = least - 1
    return whole(default, description, unit=Unit.FRAMES, min=least, max=LAST_FRAME, **options)
