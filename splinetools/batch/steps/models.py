"""`import_model`, and the care of whatever comes in from another file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

import bpy
from bpy.types import ID, Object

from ...blender import context, objects, rollback
from ...blender.keys import Keys, fcurves_of
from ...core.errors import SplineToolsError
from ...core.glb import read_json
from ...core.outputs import cause_of
from ...engine.settings import REQUIRED, Settings, object_name
from .fields import file_of_kind
from .placing import Placement
from .table import step

_KINDS = (
    "objects",
    "meshes",
    "curves",
    "armatures",
    "actions",
    "materials",
    "images",
    "collections",
    "node_groups",
    "cameras",
    "lights",
    "worlds",
    "scenes",
)
_IMPORTERS = {
    ".glb": ("import_scene", "gltf"),
    ".gltf": ("import_scene", "gltf"),
    ".fbx": ("import_scene", "fbx"),
    ".obj": ("wm", "obj_import"),
}


@contextmanager
def arrivals(file: Path) -> Iterator[list[ID]]:
    """Afterwards the list holds the new data-blocks, which a failure deletes."""

    def blocks() -> list[ID]:
        return [block for kind in _KINDS for block in getattr(bpy.data, kind)]

    before, new = set(blocks()), list[ID]()
    try:
        yield new
    except (RuntimeError, OSError) as error:
        raise SplineToolsError(f"{file.name} cannot be read: {cause_of(error)}. Export it again.") from None
    finally:
        new += [rollback.created(block) for block in blocks() if block not in before]


def companions(file: Path) -> list[Path]:
    """The files that a model keeps its data, its materials and its textures in."""
    names: list[str] = []
    with suppress(OSError, ValueError, AttributeError, TypeError):  # Its import says what is wrong with it.
        if file.suffix.lower() in (".gltf", ".glb"):
            with file.open("rb") as stream:
                model = read_json(stream)
            uris = (each.get("uri", "data:") for key in ("buffers", "images") for each in model.get(key, ()))
            names = [unquote(uri) for uri in uris if not uri.startswith("data:")]
        elif file.suffix.lower() == ".obj":
            found = re.findall(rb"^mtllib +(.+)", file.read_bytes(), re.MULTILINE)
            names = [each.decode().strip(' "\r') for each in found]
    return [file.parent / name for name in names]


class _Model(Settings):
    file: str = file_of_kind(REQUIRED, "The model", suffixes=tuple(_IMPORTERS))


class ImportModel(Placement, _Model):
    name: str | None = object_name("empty that carries the model")


@step(ImportModel)
def import_model(settings: ImportModel) -> Object:
    """Import a glTF, FBX or OBJ model, under one empty that moves it all."""
    file, render = Path(settings.file), context.scene().render
    holder = objects.new_object(settings.name) if settings.name else None
    group, operator = _IMPORTERS[file.suffix.lower()]
    rate, fps, base = context.frame_rate(), render.fps, render.fps_base
    try:
        with arrivals(file) as new:
            getattr(getattr(bpy.ops, group), operator)(filepath=str(file))
        stretch = rate / context.frame_rate()
    finally:
        render.fps, render.fps_base = fps, base  # An FBX file brings its own.
    parts = [each for each in new if isinstance(each, Object) and each.visible_get()]
    if not parts:
        raise SplineToolsError(f"{file.name} has no objects in it. Export it again.")
    holder = holder or objects.new_object(file.stem)
    for each in parts:
        each.parent = each.parent or holder
        if stretch != 1:
            _stretch_keys(each, stretch)
    settings.apply(holder)
    return holder


def _stretch_keys(part: Object, stretch: float) -> None:
    for block in filter(None, (part, getattr(part.data, "shape_keys", None))):
        for fcurve in fcurves_of(block):
            keys = Keys.of(fcurve)
            keys.rows[:, 0:6:2] = 1 + (keys.rows[:, 0:6:2] - 1) * stretch
            keys.write(fcurve)
