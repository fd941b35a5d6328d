"""The public names, which `splinetools` hands out."""

from importlib import import_module, util

from .scene.results import edit, freeze, rebuild, remove, settings_of

__all__ = ["edit", "freeze", "rebuild", "remove", "settings_of"]

for _name in ("path", "follow", "extrude", "rig", "ocean"):
    if util.find_spec(f".scene.{_name}", __package__):
        _tool = import_module(f".scene.{_name}", __package__)
        globals().update({name: getattr(_tool, name) for name in getattr(_tool, "__all__", ())})
        __all__ += getattr(_tool, "__all__", ())
