"""The files that a run reads without being given them: libraries, textures, tracks and a model's parts."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import bpy
from bpy.types import ID, Collection, Image, LayerCollection, Library, Text

from ..blender import context
from ..core.errors import SplineToolsError, warn
from ..engine.recipe import recipes_of
from ..engine.settings import File
from .plan import Run, identity
from .steps.models import companions


class Inputs(NamedTuple):
    needed: list[str]
    optional: list[str]
    """Read if they are there. No warning is due here if they are not."""


def indirect_inputs(run: Run) -> Inputs:
    """What the run's inputs and the open scene refer to, whether it is there or not."""
    needed, files = _scene_files()
    needed += [str(part) for file in run.reads for part in companions(Path(file))]
    # Blender reads this one, though the model does not name it.
    files += [str(each.with_suffix(".mtl")) for each in map(Path, run.reads) if each.suffix.lower() == ".obj"]
    for owner in context.scene().objects:
        for recipe in recipes_of(owner):
            declared = recipe.tool.settings.declared
            named = (each.read(recipe.stored) for each in declared.values() if isinstance(each, File))
            files += [_absolute(each, owner.library) for each in named if each]
    return Inputs(needed, files)


def refuse_overwriting(run: Run, inputs: Iterable[str]) -> None:
    read = {identity(file) for file in inputs}
    for file in () if run.may_overwrite else run.writes:
        if os.path.lexists(file) and identity(file) in read:
            raise SplineToolsError(
                f"{file} is an input of the scene. Name another output, or allow it with --overwrite."
            )


def warn_of_missing_files(needed: Iterable[str]) -> None:
    # Blender does not miss a library whose linked data is all packed.
    loaded = {_absolute(each.filepath) for each in bpy.data.libraries if not each.is_missing}
    for file in sorted(set(needed) - loaded):
        # Without an extension it is a cache's folder, which Blender makes when it needs it.
        if Path(file).suffix and not os.path.exists(file):  # noqa: PTH110 (Path's can raise)
            warn(f"The scene uses {file}, which is missing. Put it back, or mend the path to it.")


def require_linked_objects() -> None:
    """An export or a render would leave them out. A .blend keeps its links, and so loses nothing."""
    lost: dict[Library, ID] = {}
    for block in _rendered(context.view_layer().layer_collection):
        if block.is_missing and block.library:
            lost.setdefault(block.library, block)
    if lost:
        raise SplineToolsError(
            "\n".join(
                f'"{block.name}" would be left out, since {_absolute(library.filepath)} '
                f"{'is missing' if library.is_missing else 'no longer has it'}. Put it back, or relink it."
                for library, block in lost.items()
            )
        )


def _rendered(layer: LayerCollection) -> Iterator[ID]:
    if not layer.exclude and not layer.collection.hide_render:
        yield from _contents(layer.collection, set())
        for child in layer.children:
            yield from _rendered(child)


def _contents(collection: Collection, instanced: set[Collection]) -> Iterator[ID]:
    """The collection, its own objects with their data, and all that these instance."""
    yield collection
    for each in (each for each in collection.objects if not each.hide_render):
        yield from filter(None, (each, each.data))
        if each.instance_type == "COLLECTION" and (source := each.instance_collection):
            for part in (source, *source.children_recursive):
                if part not in instanced and not part.hide_render:
                    instanced.add(part)
                    yield from _contents(part, instanced)


def _scene_files() -> Inputs:
    paths = Counter(map(os.path.normpath, bpy.utils.blend_paths(absolute=True)))
    users = bpy.data.user_map()
    # Blender also lists where a text or an appended data-block came from, which it does not read again.
    origins = [(each.library_weak_reference, each) for each in users]
    for origin, block in (*origins, *((each, each) for each in bpy.data.texts)):
        if origin:
            paths[_absolute(origin.filepath, block.library)] -= 1
    unused = _unreached(users)
    paths.subtract(_absolute(path, each.library) for each in unused if (path := _listed_path(each)))
    awaited = []
    for image in bpy.data.images:
        file = _absolute(image.filepath, image.library)
        if image not in unused and paths[file] > 0 and (parts := _parts(image, file)).needed:
            paths[file] -= 1
            paths.update(parts.needed)
            awaited += parts.optional
    return Inputs([*+paths], awaited)


def _unreached(users: dict[ID, set[ID]]) -> set[ID]:
    """What no scene or fake user leads to. A count of users would include editors and leftovers."""
    uses: defaultdict[ID, list[ID]] = defaultdict(list)
    for block, its_users in users.items():
        for user in its_users:
            uses[user].append(block)
    # What has a fake user is kept on purpose, and goes into a written .blend.
    pending: list[ID] = [*bpy.data.scenes, *(each for each in users if each.use_fake_user)]
    reached = set(pending)
    while pending:
        found = set(uses[pending.pop()]) - reached
        reached |= found
        pending += found
    return users.keys() - reached


def _listed_path(block: ID) -> str:
    """The block's share of `blend_paths`. To take off more would unguard another block's file."""
    # A library stays guarded whoever uses it, and texts are taken off already.
    if isinstance(block, Library | Text) or getattr(block, "packed_file", None):
        return ""
    if isinstance(block, Image) and block.source in {"GENERATED", "VIEWER"}:
        return ""
    return str(getattr(block, "filepath", ""))


def _parts(image: Image, file: str) -> Inputs:
    """The tiles or the frames that an image's one path stands for, and the frames that may come next."""
    if image.source == "TILED":
        tiles = ((tile.number, *divmod(tile.number - 1001, 10)) for tile in image.tiles)
        files = [
            file.replace("<UDIM>", str(n)).replace("<UVTILE>", f"u{u + 1}_v{v + 1}") for n, v, u in tiles
        ]
        return Inputs(files, [])
    path = Path(file)
    if image.source == "SEQUENCE" and (name := re.fullmatch(r"(.*?)(\d+)(\D*)", path.stem)):
        # Blender pads a frame's number with zeros to this width, and no further.
        width = len(name[2])
        number = rf"(\d{{{width}}}|[1-9]\d{{{width},}})"
        frame = re.compile(re.escape(name[1]) + number + re.escape(name[3] + path.suffix))
        with suppress(OSError):
            there = {int(found[1]) for each in path.parent.iterdir() if (found := frame.fullmatch(each.name))}
            beside = {each + step for each in there for step in (-1, 1)} - there - {-1}
            return Inputs(
                *(
                    [str(path.with_stem(f"{name[1]}{each:0{width}}{name[3]}")) for each in numbers]
                    for numbers in (there, beside)
                )
            )
    return Inputs([], [])


def _absolute(path: str, library: Library | None = None) -> str:
    return os.path.normpath(bpy.path.abspath(path, library=library))
