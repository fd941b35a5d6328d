"""`export`, which the button, the File menu and jobs all come to."""

import gc
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy
from bpy.types import ID, Object

from ..blender import context, objects, rollback
from ..core.errors import SplineToolsError, warn
from ..core.outputs import Outputs, cannot_write
from ..engine import live
from ..engine.commands import changing_scene
from ..engine.recipe import recipes_of
from ..engine.settings import REQUIRED, Reference, Settings, column, file, flag, frame
from .capture import capture
from .choosing import shown
from .clip import clip_of, frames_of
from .colliders import add_colliders
from .fbx import write_fbx
from .glb import write_glb
from .paths import add_paths
from .tracks import remove_skew

_WRITERS = {".glb": write_glb, ".fbx": write_fbx}
FORMATS = tuple(_WRITERS)
_KINDS = ("scenes", "objects", "meshes", "armatures", "cameras", "lights", "materials", "images", "actions")


class Export(Settings):
    file: str = file(REQUIRED, "The .glb or .fbx to write")
    objects: Sequence[Object] | None = column(
        None, "What to export, with its children", Reference(REQUIRED, ""), table="objects"
    )
    frame_start: int | None = frame(None, "First frame; the scene's if not given", label="Start Frame")
    frame_end: int | None = frame(
        None, "Last frame. If not given, the end of one loop, or else the scene's", label="End Frame"
    )
    collision: bool = flag(False, "Add a collider for each extrusion, for Godot (.glb) or Unreal (.fbx)")
    paths: bool = flag(False, "Add each path's points and ups, for a game to drive along")

    def check(self) -> None:
        if Path(self.file).suffix.lower() not in FORMATS:
            raise SplineToolsError(
                f'"{Path(self.file).name:.80}" cannot be exported. End its name in .glb or .fbx.'
            )
        if self.objects is not None and not self.objects:
            raise SplineToolsError(
                "objects is empty, which leaves nothing to export. Name some, or leave it out."
            )
        objects.require_in_collections(self.objects or ())


def export(
    file: str | os.PathLike[str],
    objects: Sequence[Object] | None = None,
    frame_start: int | None = None,
    frame_end: int | None = None,
    collision: bool = False,
    paths: bool = False,
) -> Path:
    """Write the scene, or some objects, as .glb or .fbx for a game engine. The scene stays as it is."""
    given: str = file  # type: ignore[assignment]  # The setting takes a path too.
    settings = Export(given, objects, frame_start, frame_end, collision, paths)
    if settings.file.startswith("//") and not bpy.data.filepath:
        raise SplineToolsError(
            "A path that starts with // needs a saved .blend. Save it, or give a full path."
        )
    target = Path(bpy.path.abspath(settings.file)).expanduser()
    with Outputs() as outputs, changing_scene():
        warn_of_stale_results()
        write(settings, outputs.staged(target))
        return outputs.commit()[0]


def write(settings: Export, staged: Path, step: int = 1) -> None:
    """Into `staged`, which the caller renames. `step` is from one sample of a moving mesh to the next."""
    suffix = Path(settings.file).suffix.lower()
    with live.paused(), rollback.trial(), _sweeping_up():
        frames = frames_of(settings.frame_start, settings.frame_end)
        chosen = shown(settings.objects, frames)
        clip = clip_of(chosen, frames, settings.frame_end is None, step)
        model, nodes = capture(chosen, clip)
        if settings.collision:
            add_colliders(model, nodes, convex=suffix == ".fbx")
        if settings.paths:
            add_paths(model, nodes, settings.objects, clip.first)
        if not model.nodes:
            warn("The export is empty. Paths are left out: extrude them, or add something that follows them.")
        remove_skew(model)
        try:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                _WRITERS[suffix](model, Path(folder, Path(settings.file).stem[:40] + suffix), staged)
        except (RuntimeError, OSError) as error:
            _close_abandoned_files()
            raise cannot_write(Path(settings.file), error) from None


@contextmanager
def _sweeping_up() -> Iterator[None]:
    """Deletes all data-blocks that are made meanwhile. One by one, that would take the square of the time."""

    def blocks() -> set[ID]:
        return {block for kind in _KINDS for block in getattr(bpy.data, kind)}

    before = blocks()
    try:
        yield
    finally:
        bpy.data.batch_remove(list(blocks() - before))


def _close_abandoned_files() -> None:
    """A failed exporter's traceback keeps its file open, and Python would complain of that at exit."""
    for name in ("last_exc", "last_value", "last_traceback"):
        vars(sys).pop(name, None)
    gc.collect()


def warn_of_stale_results() -> None:
    for owner in context.scene().objects:
        for recipe in recipes_of(owner):
            if recipe.problem:
                warn(f'The {recipe.tool.label} of "{owner.name}" is out of date: {recipe.problem}')
