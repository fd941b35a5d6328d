"""The steps that only a job has. In the sidebar, Blender's own tools do their work."""

from . import animation, editing, models, placing, rendering, staging  # noqa: F401 (each enters its steps)
from .table import STEPS

__all__ = ["STEPS"]
