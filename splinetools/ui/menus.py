"""The tools in Blender's own menus, where its search finds them too."""

import bpy

from ..blender.types import Context, Menu, Panel
from .overlay import SWITCH
from .pen.operators import DrawPath
from .tools import carve, export, extrude, follow, jobs, ocean, path, results, rig, shots, walk, waypoints

_SECTIONS = (
    (path.AddPath, path.BuildPath),
    (follow.BakeFollow, walk.BakeWalk, extrude.Extrude, extrude.Place, carve.Carve),
    (rig.AddGaze, rig.AddIK),
    (ocean.AddOcean, ocean.AddFloat, ocean.AddWake),
)
_FIXED: dict[type, dict[str, str]] = {ocean.AddOcean: {"object": ""}}  # A new one, whatever is selected.


class AddMenu(Menu):
    bl_idname = "SPLINETOOLS_MT_add"
    bl_label = "Spline Tools"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator(DrawPath.bl_idname, icon=DrawPath.icon)
        for number, section in enumerate(_SECTIONS):
            if number:
                layout.separator()
            for operator in section:
                operator.button(layout, **_FIXED.get(operator, {}))
        layout.separator()
        layout.operator(shots.AddMark.bl_idname, icon=shots.AddMark.icon)
        layout.operator(rig.AddCharacter.bl_idname, icon=rig.AddCharacter.icon)
        layout.operator(jobs.OpenDemo.bl_idname, icon="SCENE_DATA")


class ObjectMenu(Menu):
    bl_idname = "SPLINETOOLS_MT_object"
    bl_label = "Spline Tools"

    def draw(self, context: Context) -> None:
        layout = self.layout
        if context.mode == "POSE":
            for operator in (rig.AddGaze, rig.AddIK, rig.AddPole):
                operator.button(layout)
        else:
            waypoints.InsertWaypoint.button(layout)
            waypoints.RemoveWaypoint.button(layout)
            layout.menu(waypoints.WaypointsMenu.bl_idname)
        layout.separator()
        for each in (results.Rebuild, results.Freeze, results.Remove):
            each.button(layout)
        layout.separator()
        jobs.job_buttons(layout)


def _in_add_menu(menu: Menu, context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu(AddMenu.bl_idname, icon=path.BuildPath.icon)


def _in_object_menu(menu: Menu, context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu(ObjectMenu.bl_idname)


def _in_import_menu(menu: Menu, context: Context) -> None:
    path.ImportPath.button(menu.layout, "Path (.csv, .gpx, .kml, .geojson)", "NONE")


def _in_export_menu(menu: Menu, context: Context) -> None:
    export.export_button(menu.layout, "For a Game Engine (.glb, .fbx)")


def _in_overlays(panel: Panel, context: Context) -> None:
    panel.layout.prop(context.scene, SWITCH)


_ENTRIES = {
    "VIEW3D_MT_add": _in_add_menu,
    "VIEW3D_MT_object": _in_object_menu,
    "VIEW3D_MT_pose": _in_object_menu,
    "TOPBAR_MT_file_import": _in_import_menu,
    "TOPBAR_MT_file_export": _in_export_menu,
    "VIEW3D_PT_overlay_object": _in_overlays,
}
CLASSES = (AddMenu, ObjectMenu)


def register() -> None:
    for host, entry in _ENTRIES.items():
        getattr(bpy.types, host).append(entry)


def unregister() -> None:
    for host, entry in _ENTRIES.items():
        getattr(bpy.types, host).remove(entry)
