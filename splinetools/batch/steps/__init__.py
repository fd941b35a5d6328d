"""The steps that only a job has. In the sidebar, Blender's own tools do their work.

To add one, write its `Settings` and a function with `@step`, and import its module here.
"""

from . import animation, appending, editing, models, placing, rendering, scenes, staging, stand_ins  # noqa: F401
from .table import STEPS

__all__ = ["STEPS"]
