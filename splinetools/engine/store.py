"""The properties that hold recipes in a .blend file: `object.splinetools`, one item a recipe."""

from collections.abc import Callable

import bpy

from ..blender import host
from ..blender.types import Context, Properties
from .settings import Column, Setting, Settings, Values, props
from .tool import TOOLS

FORMAT_VERSION = 2

OnEdit = Callable[[Properties, Context], None]

_OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}
_INSERTABLE = {*_OVERRIDABLE, "USE_INSERTION"}

_classes: list[type] = []


def register(on_edit: OnEdit) -> None:
    link = _group("Link", {"block": props.PointerProperty(type=bpy.types.ID)})
    recipe = _group(
        "Recipe",
        {
            "tool": props.StringProperty(),
            "version": props.IntProperty(),
            "fingerprint": props.StringProperty(),
            "problem": props.StringProperty(),
            "notes": props.StringProperty(),
            "memory": props.StringProperty(),
            "arrays": props.StringProperty(),
            "home": props.StringProperty(),
            "inherited": props.StringProperty(),
            "links": props.CollectionProperty(type=link),
            **{
                name: props.PointerProperty(type=_settings_group(name, tool.settings, on_edit))
                for name, tool in TOOLS.items()
            },
        },
    )
    # A collection, unlike a pointer, can be read without leaving data on the object.
    bpy.types.Object.splinetools = props.CollectionProperty(type=recipe, override=_INSERTABLE)  # type: ignore[attr-defined]


def unregister() -> None:
    del bpy.types.Object.splinetools  # type: ignore[attr-defined]
    while _classes:
        bpy.utils.unregister_class(_classes.pop())


def is_registered() -> bool:
    return bool(_classes)


def drop_legacy_copy(owner: bpy.types.Object) -> None:
    """Blender 5 copies an older file's recipes to a store of its own, and leaves the custom property too.

    That would keep deleted objects in the file, and bring a removed recipe back in Blender 4.
    """
    if host.LEAVES_LEGACY_COPIES and owner.library is None and "splinetools" in owner:
        del owner["splinetools"]


def _settings_group(name: str, settings: type[Settings], on_edit: OnEdit) -> type:
    properties: Values = {}
    tables: dict[str, Values] = {}
    for setting in settings.declared.values():
        if setting.stored:
            home = tables.setdefault(setting.table, {}) if isinstance(setting, Column) else properties
            home.update(setting.properties(update=_after_edit(setting, settings, on_edit)))
    for table, row in tables.items():
        properties[table] = props.CollectionProperty(type=_group(f"{name}_{table}", row))
        properties[f"{table}_index"] = props.IntProperty(
            name="Active Row", description="The row whose settings are shown", min=0, options=set()
        )
    return _group(name, properties)


def _after_edit(setting: Setting, settings: type[Settings], on_edit: OnEdit) -> OnEdit:
    def update(holder: Properties, context: Context) -> None:
        setting.displace(settings, holder)
        on_edit(holder, context)

    return update


def _group(name: str, properties: Values) -> type:
    for each in properties.values():  # Or a library override would not keep it.
        each.keywords["override"] = _INSERTABLE if each.function is props.CollectionProperty else _OVERRIDABLE
    group = type(f"SPLINETOOLS_PG_{name}", (bpy.types.PropertyGroup,), {"__annotations__": properties})
    bpy.utils.register_class(group)
    _classes.append(group)
    return group
