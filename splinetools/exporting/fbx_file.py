"""An .fbx file, to add to. Blender's FBX add-on reads and writes the bytes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from ..blender.types import Struct

_SEPARATOR = b"\0\1"  # Between an element's name and its class.
_CODES = {int: "L", float: "D", bytes: "S"}


@dataclass
class Element:
    id: bytes
    values: list[Struct]
    types: str
    """The format's letter for each value."""
    children: list["Element"] = field(default_factory=list)

    def all(self, id: bytes) -> Iterator["Element"]:
        return (each for each in self.children if each.id == id)

    def one(self, id: bytes) -> "Element":
        return next(self.all(id), None) or self.add(id)

    def add(self, id: bytes, *values: object, types: str = "") -> "Element":
        codes = types or "".join(_CODES[type(each)] for each in values)
        self.children.append(Element(id, list(values), codes))
        return self.children[-1]

    @property
    def name(self) -> str:
        return str(self.values[1].partition(_SEPARATOR)[0].decode())

    def get(self, name: bytes, default: list[float]) -> list[float]:
        """A property's values."""
        found = (each.values[4:] for each in self.one(b"Properties70").children if each.values[0] == name)
        return next(found, default)

    def set(self, name: bytes, kind: bytes, label: bytes, flags: bytes, *values: object) -> None:
        properties = self.one(b"Properties70")
        properties.children = [each for each in properties.children if each.values[0] != name]
        properties.add(b"P", name, kind, label, flags, *values)

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


def full_name(name: str, kind: bytes) -> bytes:
    return name.encode() + _SEPARATOR + kind


def read_fbx(file: Path) -> tuple[Element, int]:
    """With the format's version."""

    def converted(parsed: Struct) -> Element:
        return Element(
            parsed.id, list(parsed.props), bytes(parsed.props_type).decode(), [*map(converted, parsed.elems)]
        )

    root, version = import_module("io_scene_fbx.parse_fbx").parse(str(file))
    return converted(root), version


def write_elements(file: Path, root: Element, version: int) -> None:
    encoder, codes = (import_module(f"io_scene_fbx.{name}") for name in ("encode_bin", "data_types"))
    methods = {
        chr(code): f"add_{name.lower()}"
        for name, code in vars(codes).items()
        if isinstance(code, int) and not name.startswith("ARRAY_")
    }

    def converted(element: Element) -> Struct:
        made = encoder.FBXElem(element.id)
        for code, value in zip(element.types, element.values, strict=True):
            getattr(made, methods[code])(value)
        made.elems.extend(map(converted, element.children))
        return made

    encoder.write(str(file), converted(root), version)
