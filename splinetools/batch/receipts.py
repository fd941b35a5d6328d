"""What each finished run was made from, so that --skip-done skips only a run that would give the same again.

With --skip-done a receipt lies beside the outputs, where every machine of a farm finds it. Without, it goes
into Blender's user folder, and the output folder holds only what was asked for.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import bpy

from ..blender import context
from ..core.digest import digest
from ..engine.recipe import recipes_of
from ..engine.settings import File
from .plan import Run
from .steps.models import companions

Stamps = dict[str, list[int] | None]
"""Each file's size and date, or None if it is missing."""


def stamps(files: Iterable[str]) -> Stamps:
    found: Stamps = dict.fromkeys(files)
    for file in found:
        with suppress(OSError):
            status = Path(file).stat()
            found[file] = [status.st_size, status.st_mtime_ns]
    return found


def indirect_inputs(run: Run) -> list[str]:
    """What the run's inputs and the open scene refer to: textures, libraries, tracks, a model's parts."""
    files = list(bpy.utils.blend_paths(absolute=True))
    files += [str(part) for file in run.reads for part in companions(Path(file))]
    for owner in context.scene().objects:
        for recipe in recipes_of(owner):
            declared = recipe.tool.settings.declared
            named = (each.read(recipe.stored) for each in declared.values() if isinstance(each, File))
            files += [bpy.path.abspath(each, library=owner.library) for each in named if each]
    return files


def write_receipt(run: Run, inputs: Stamps) -> None:
    """`inputs` are as the run found them. Without a receipt a run is merely done again."""
    if not run.writes:
        return
    beside, private = _places(run)
    file = beside if run.skips_done else private
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"call": _call(run), "files": stamps(run.writes) | inputs}))


def is_done(run: Run) -> bool:
    """Whether this very call wrote the outputs, and no file that it read or wrote has changed since."""
    for file in _places(run) if run.writes else ():
        with suppress(OSError, ValueError, KeyError, TypeError):
            receipt = json.loads(file.read_text())
            if receipt["call"] == _call(run) and receipt["files"] == stamps(receipt["files"]):
                return True
    return False


def _call(run: Run) -> str:
    return digest(bpy.app.version_string, run.blend, sorted(run.variables.items()), run.reads)


def _places(run: Run) -> tuple[Path, Path]:
    name = digest(sorted(run.writes))
    private = Path(bpy.utils.user_resource("DATAFILES", path="splinetools"), "receipts", name)
    return Path(min(run.writes)).with_name(f".receipt-{name}"), private
