"""Settings that point at objects, collections, materials and bones."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

import bpy
from bpy.types import ID, Action, Collection, Material, Object

from ...blender.objects import exists, require_editable
from ...blender.types import Layout, Properties
from ...core.errors import SplineToolsError, suggest
from .base import REQUIRED, Setting, Settings, declarer, props
from .values import Text, refuse

_S = TypeVar("_S", bound=Settings)
_TYPE_NOUNS = {"CURVE": "a curve", "MESH": "a mesh", "ARMATURE": "an armature"}


_LISTS: dict[type[ID], str] = {
    Object: "objects",
    Collection: "collections",
    Material: "materials",
    Action: "actions",
}


def find_block(name: str, id_type: type[ID] = Object) -> Any:
    blocks = getattr(bpy.data, _LISTS[id_type])
    if name not in blocks:
        noun = id_type.__name__.lower()
        raise SplineToolsError(f'There is no {noun} named "{name[:80]}". {suggest(name, blocks.keys())}')
    return blocks[name]


@dataclass(frozen=True)
class Reference(Setting):
    """An object, a collection, a material or an action. Operators cannot hold one, so they hold its name."""

    _: KW_ONLY
    types: tuple[str, ...] = ()
    """The types of object that will do; any, if empty."""
    id_type: type[ID] = Object

    def check(self, value: object) -> Any:
        if isinstance(value, str):
            value = find_block(value, self.id_type)
        if value is None or (isinstance(value, ID) and not exists(value)):
            raise SplineToolsError(f"it is missing or was deleted. Choose {self.accepts()}.")
        if not isinstance(value, self.id_type):
            raise refuse(value, f"Give {self.accepts()}.")
        if not self._will_do(value):
            raise SplineToolsError(f'"{value.name}" is not {self.accepts()}. Choose one that is.')
        return value.original

    def _will_do(self, block: Any) -> bool:
        return not self.types or block.type in self.types

    def accepts(self) -> str:
        if self.id_type is not Object:
            return "an action" if self.id_type is Action else f"a {self.id_type.__name__.lower()}"
        return f"{' or '.join(_TYPE_NOUNS.get(kind, kind.lower()) for kind in self.types) or 'an'} object"

    def properties(self, **common: object) -> dict[str, object]:
        def poll(holder: Properties, block: ID) -> bool:
            return block != holder.id_data and self._will_do(block)

        return {self.name: props.PointerProperty(type=self.id_type, poll=poll, **self._described(common))}

    def operator_properties(self, **common: object) -> dict[str, object]:
        return {self.name: props.StringProperty(**self._described(common))}

    def read(self, holder: Properties) -> object:
        return getattr(holder, self.name) or None

    def draw(self, layout: Layout, holder: Properties) -> None:
        if isinstance(getattr(holder, self.name), str):
            layout.prop_search(holder, self.name, bpy.data, _LISTS[self.id_type])
        else:
            layout.prop(holder, self.name)

    def from_plain(self, value: object, find: Callable[[str, type[ID]], ID]) -> object:
        return find(value, self.id_type) if isinstance(value, str) else value


@dataclass(frozen=True)
class ObjectOrCollection(Reference):
    """An object or a collection. Blender holds the collection beside it, as `<name>_collection`."""

    @property
    def _collection(self) -> Reference:
        tip = "A collection, in place of the object"
        return Reference(None, tip, label="Collection", name=f"{self.name}_collection", id_type=Collection)

    def check(self, value: object) -> object:
        named = isinstance(value, str) and value not in bpy.data.objects and value in bpy.data.collections
        return (
            self._collection.check(value) if named or isinstance(value, Collection) else super().check(value)
        )

    def accepts(self) -> str:
        return f"{super().accepts()} or a collection"

    def properties(self, **common: object) -> dict[str, object]:
        return {**super().properties(**common), **self._collection.properties(**common)}

    def operator_properties(self, **common: object) -> dict[str, object]:
        return {**super().operator_properties(**common), **self._collection.operator_properties(**common)}

    def write(self, holder: Properties, value: object) -> None:
        is_collection = isinstance(value, Collection)
        super().write(holder, None if is_collection else value)
        self._collection.write(holder, value if is_collection else None)

    def read(self, holder: Properties) -> object:
        collection = self._collection.read(holder)
        if isinstance(collection, str):
            collection = bpy.data.collections.get(collection, collection)
        return collection or super().read(holder)

    def draw(self, layout: Layout, holder: Properties) -> None:
        if not self._collection.read(holder):
            super().draw(layout, holder)
        self._collection.draw(layout, holder)

    def from_plain(self, value: object, find: Callable[[str, type[ID]], ID]) -> object:
        try:
            return super().from_plain(value, find)
        except SplineToolsError as no_object:
            try:
                return self._collection.from_plain(value, find)
            except SplineToolsError:
                raise no_object from None


@dataclass(frozen=True)
class Owner(Reference):
    """The object that a tool changes and that holds the recipe, which therefore need not store it."""

    def properties(self, **common: object) -> dict[str, object]:
        return {}

    def write(self, holder: Properties, value: object) -> None:
        pass

    def read(self, holder: Properties) -> object:
        return getattr(holder, self.name, holder.id_data) or None

    def is_shown(self, holder: Properties) -> bool:
        return False


def with_editable_owner(settings: _S) -> _S:
    """For a command. The stored settings of a linked result can still be read."""
    for name, each in settings.declared.items():
        if isinstance(each, Owner) and (found := getattr(settings, name)):
            try:
                require_editable(found)
            except SplineToolsError as error:
                raise SplineToolsError(f"{name}: {error}") from None
    return settings


@dataclass(frozen=True)
class Bone(Text):
    """A bone's name. A bone or a pose bone may be given for it."""

    _: KW_ONLY
    of: str = "armature"
    """The setting that holds the armature."""

    def check(self, value: object) -> object:
        return super().check(value.name if isinstance(value, bpy.types.Bone | bpy.types.PoseBone) else value)

    def accepts(self) -> str:
        return "a bone's name"

    def draw(self, layout: Layout, holder: Properties) -> None:
        armature = getattr(holder, self.of, holder.id_data)
        if isinstance(armature, str):
            armature = bpy.data.objects.get(armature)
        if isinstance(armature, Object) and armature.type == "ARMATURE":
            layout.prop_search(holder, self.name, armature.data, "bones")


reference = declarer(Reference)
object_or_collection = declarer(ObjectOrCollection)
bone = declarer(Bone)


def owner(description: str, types: tuple[str, ...] = (), default: None = REQUIRED) -> Any:
    return declarer(Owner)(default, description, types=types)
