"""The setting that takes a profile of any kind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import ID, Object

from ...blender.types import Layout
from ...core.errors import SplineToolsError, suggest
from ...core.sweep.builtin import BUILT_IN
from ...core.sweep.shapes import is_shape
from ...engine.settings import Reference, Setting, declarer, props
from .registry import NONE, OBJECT, REGISTERED, SHAPE, name_for, unnamed_shape

MESH_LIKE = ("MESH", "CURVE", "FONT")


@dataclass(frozen=True)
class ProfileField(Setting):
    """A built-in's name, an object, a shape or a registered shape's name.

    Blender holds it as a menu, with `<name>_object` and `<name>_shape` beside it.
    """

    @property
    def _object(self) -> Reference:
        tip = "A flat mesh, curve or text in its own XY plane: X to the right of travel, Y up"
        return Reference(None, tip, label="Object", name=f"{self.name}_object", types=MESH_LIKE)

    def check(self, value: Any) -> Any:
        if isinstance(value, ID):
            return self._object.check(value)
        if not isinstance(value, str):
            if not is_shape(value):
                raise SplineToolsError(f"{value!r:.60} cannot be used. Give {self.accepts()}.")
            return value
        if value.strip().upper() in BUILT_IN:
            return value.strip().upper()
        if value in REGISTERED:
            return value
        if value == OBJECT:
            raise SplineToolsError("its object is missing. Choose a flat mesh or curve.")
        if value in bpy.data.objects:
            return self._object.check(value)
        raise SplineToolsError(
            f'there is no profile, object or Python shape "{value[:80]}". '
            f"{suggest(value, [*BUILT_IN, *REGISTERED])} "
            "A shape's code must call register_shape each time that Blender starts."
        )

    def accepts(self) -> str:
        names = ", ".join(f"`{name}`" for name in BUILT_IN)
        return f"{names}, a mesh or curve object, or a shape with side_count and get_position"

    def properties(self, **common: Any) -> dict[str, Any]:
        return {**self._menu_and_shape(common), **self._object.properties(**common)}

    def operator_properties(self, **common: Any) -> dict[str, Any]:
        return {**self._menu_and_shape(common), **self._object.operator_properties(**common)}

    def _menu_and_shape(self, common: dict[str, Any]) -> dict[str, Any]:
        # Files store these numbers.
        items = [(NONE, "None", "The same profile all the way", 100)] if self.default is None else []
        items += [
            (name, name.title(), kind.__doc__ or "", n) for n, (name, kind) in enumerate(BUILT_IN.items())
        ]
        items += [(OBJECT, "Object", "Your own flat mesh, curve or text", 101)]
        items += [(SHAPE, "Python Shape", "A shape that a script has registered", 102)]
        shape = {**self._described(common), "name": "Shape", "description": "The name of a registered shape"}
        return {
            self.name: props.EnumProperty(
                items=items, default=self.default or NONE, **self._described(common)
            ),
            f"{self.name}_shape": props.StringProperty(
                search=lambda _holder, _context, _text: sorted(REGISTERED), **shape
            ),
        }

    def write(self, holder: Any, value: Any) -> None:
        if isinstance(value, Object):
            self._object.write(holder, value)
            value = OBJECT
        elif value is not None and not (isinstance(value, str) and value in (*BUILT_IN, OBJECT)):
            setattr(holder, f"{self.name}_shape", value if isinstance(value, str) else name_for(value))
            value = SHAPE
        setattr(holder, self.name, value or NONE)

    def read(self, holder: Any) -> Any:
        choice = getattr(holder, self.name)
        if choice == OBJECT:
            found = self._object.read(holder)
            return bpy.data.objects.get(found, found) if isinstance(found, str) else found or OBJECT
        if choice == SHAPE:
            name = getattr(holder, f"{self.name}_shape")
            return name if (shape := unnamed_shape(name)) is None else shape
        return None if choice == NONE else choice

    def draw(self, layout: Layout, holder: Any) -> None:
        layout.prop(holder, self.name)
        if getattr(holder, self.name) == OBJECT:
            self._object.draw(layout, holder)
        elif getattr(holder, self.name) == SHAPE:
            layout.prop(holder, f"{self.name}_shape")

    def from_plain(self, value: Any, find: Callable[[str, type[ID]], Any]) -> Any:
        if not isinstance(value, str) or value.strip().upper() in BUILT_IN or value in REGISTERED:
            return value
        try:
            return find(value, Object)
        except SplineToolsError:
            return value  # `check` refuses it, and offers the nearest profile.

    def to_plain(self, value: Any) -> Any:
        if is_shape(value):
            raise SplineToolsError("A job file cannot hold a Python shape. Name it with register_shape.")
        return super().to_plain(value)


profile_field = declarer(ProfileField)
