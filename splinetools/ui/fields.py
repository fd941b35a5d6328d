"""Draws settings from their declarations: the few that matter first, and the rest in closed sub-panels."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import bpy

from ..blender.types import Layout, Properties
from ..engine.settings import Setting, Settings
from ..tools.path.positions import Position
from .auto import Switch, draw_optional, is_optional

Drawer = Callable[[Layout, Setting], None]
Extras = Mapping[str, Callable[[Layout], None]]

_LABEL_SHARE = 0.4  # As in Blender's own split layouts.


@dataclass(frozen=True)
class Fields:
    settings: type[Settings]
    holder: Properties
    """The operator or the property group."""
    switch: Switch
    names: Collection[str]
    first: tuple[str, ...] = ()
    elsewhere: Mapping[str, Drawer] = field(default_factory=dict)
    """How to draw the settings that the holder does not have."""
    values: Any = None
    """What decides which settings are shown, if not the holder."""
    extras: Extras = field(default_factory=dict)
    """What to draw after the fields of a sub-panel, by its title."""

    def draw(self, layout: Layout, key: str) -> None:
        """Blender remembers by the key which sub-panels are open."""
        groups: dict[str, list[Setting]] = {"": []}
        for name in dict.fromkeys((*self.first, *self.settings.declared)):
            setting = self.settings.declared[name]
            group = groups.setdefault(setting.group, [])  # Even if hidden, so that no mode reorders them.
            if name in self.names and setting.is_shown(self.values or self.holder):
                group.append(setting)
        for title, settings in groups.items():
            if title and not settings:
                continue
            if body := (sub_panel(layout, f"{key} {title}", title) if title else layout):
                column = split_column(body)
                for setting in settings:
                    if setting.name in self.elsewhere:
                        self.elsewhere[setting.name](column, setting)
                    else:
                        draw_field(column, setting, self.holder, self.switch)
                if title in self.extras:
                    self.extras[title](body)


def sub_panel(layout: Layout, key: str, title: str, closed: bool = True) -> Layout | None:
    """Its body, or None while it is closed."""
    header, body = layout.panel(key, default_closed=closed)
    header.label(text=title)
    return body


def split_column(layout: Layout) -> Layout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


def draw_field(layout: Layout, setting: Setting, holder: Properties, switch: Switch) -> None:
    if isinstance(setting, Position):
        _draw_position(labelled(layout, setting.title), setting, holder, switch)
    elif is_optional(setting):
        draw_optional(labelled(layout, setting.title), setting, holder, switch)
    else:
        setting.draw(layout, holder)


def _draw_position(row: Layout, setting: Position, holder: Properties, switch: Switch) -> None:
    by = setting.by.read(holder)
    if by == "SHARE" and setting.default is None:
        draw_optional(row, setting, holder, switch)
    elif by == "WAYPOINT" and isinstance(getattr(holder, setting.waypoint.name), str):
        row.prop_search(holder, setting.waypoint.name, bpy.data, "objects", text="")
    else:
        row.prop(holder, setting.name if by == "SHARE" else f"{setting.name}_{str(by).lower()}", text="")
    row.prop(holder, setting.by.name, text="", icon="DOWNARROW_HLT", icon_only=True)


def labelled(layout: Layout, label: str) -> Layout:
    """The place beside a label, in line with the fields."""
    split = layout.split(factor=_LABEL_SHARE, align=True)
    split.use_property_split = False
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    return split.row(align=True)


def property_of(holder: Properties, name: str) -> Drawer:
    return lambda layout, setting: layout.prop(holder, name, text=setting.title)
