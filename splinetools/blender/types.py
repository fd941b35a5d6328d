"""Blender's types as this add-on meets them, where the stubs are too loose or too strict.

The stubs say that a context may have no scene, and know nothing of properties that are made at run time.
"""

from typing import TYPE_CHECKING, Any, Protocol, cast

import bpy

Struct = Any
"""For the few places that handle any of Blender's structs, or what differs between its versions."""


class Properties(Protocol):
    """A property group or an operator, whose properties are made at run time, from declared settings."""

    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: object) -> None: ...


class Context(Protocol):
    """That of an operator or a panel in a window."""

    mode: str
    scene: bpy.types.Scene
    view_layer: bpy.types.ViewLayer
    window: bpy.types.Window
    window_manager: Properties
    """Whose methods take our own operators."""
    preferences: bpy.types.Preferences
    area: bpy.types.Area
    region: bpy.types.Region
    region_data: bpy.types.RegionView3D
    space_data: bpy.types.SpaceView3D
    active_operator: Properties | None
    object: bpy.types.Object | None
    visible_objects: list[bpy.types.Object]

    def evaluated_depsgraph_get(self) -> bpy.types.Depsgraph: ...


class Layout(Protocol):
    """A `UILayout` whose icons are plain text."""

    active: bool
    enabled: bool
    alignment: str
    scale_y: float
    operator_context: str
    use_property_split: bool
    use_property_decorate: bool

    def row(self, *, align: bool = ...) -> "Layout": ...
    def column(self, *, align: bool = ...) -> "Layout": ...
    def box(self) -> "Layout": ...
    def split(self, *, factor: float = ..., align: bool = ...) -> "Layout": ...
    def panel(self, key: str, *, default_closed: bool = ...) -> "tuple[Layout, Layout | None]": ...
    def separator(self, *, factor: float = ...) -> None: ...
    def label(self, **look: object) -> None: ...
    def menu(self, name: str, **look: object) -> None: ...
    def operator(self, name: str, **look: object) -> Properties: ...
    def prop(self, holder: object, name: str, **look: object) -> None: ...
    def grid_flow(self, **look: object) -> "Layout": ...
    def prop_enum(self, holder: object, name: str, value: str, **look: object) -> None: ...
    def prop_search(self, holder: object, name: str, among: object, names: str, **look: object) -> None: ...
    def template_list(self, *names_and_holders: object, **look: object) -> None: ...
    def context_pointer_set(self, name: str, value: object) -> None: ...


if TYPE_CHECKING:

    class _Drawn:
        layout: Layout
        bl_idname: str
        bl_label: str

    class Operator(_Drawn):
        bl_description: str

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: object) -> None: ...
        def report(self, kind: set[str], message: str) -> None: ...
        @classmethod
        def poll_message_set(cls, message: str) -> None: ...

    class Panel(_Drawn): ...

    class Menu(_Drawn): ...

    class UIList(_Drawn):
        list_id: str

else:
    Operator, Panel, Menu, UIList = bpy.types.Operator, bpy.types.Panel, bpy.types.Menu, bpy.types.UIList


def window_context() -> Context:
    return cast(Context, bpy.context)


def mesh_of(owner: bpy.types.Object) -> bpy.types.Mesh:
    return cast(bpy.types.Mesh, owner.data)


def curve_of(owner: bpy.types.Object) -> bpy.types.Curve:
    return cast(bpy.types.Curve, owner.data)
