"""Spline Tools: paths, path animation, extrusions, gaze and IK, and an ocean for Blender.

The public names are those of `api`. They load on first use, so that `splinetools.core` needs no bpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .core.errors import SplineToolsError as SplineToolsError
from .core.errors import SplineToolsWarning as SplineToolsWarning

if TYPE_CHECKING:
    from .api import *  # noqa: F403

_MODULES = ("addon", "api", "batch", "blender", "core", "engine", "exporting", "samples", "tools", "ui")


def register() -> None:
    """Blender calls this for an enabled extension. Under the bpy module, call it yourself."""
    import_module(".addon", __name__).register()


def unregister() -> None:
    import_module(".addon", __name__).unregister()


def glTF2ExportUserExtension() -> object:
    """Blender's glTF exporter looks for this name in every enabled add-on."""
    return import_module(".tools.rig.gltf", __name__).WithoutHelperBones()


def __getattr__(name: str) -> object:
    # Python asks here before it imports a subpackage, and Blender probes for bl_info and the like.
    if name not in _MODULES and not name.startswith(("__", "bl_")):
        api = import_module(".api", __name__)
        if name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
