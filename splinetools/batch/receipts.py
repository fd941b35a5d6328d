"""What each finished run was made from, so that --skip-done skips only a run that would give the same again.

With --skip-done a receipt lies beside the outputs, where every machine of a farm finds it. Without, it goes
into Blender's user folder, and the output folder holds only what was asked for.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import bpy

from ..core.digest import digest
from .plan import Run, identity

Stamps = dict[str, list[int] | None]
"""Each file's size and date, or None if it is missing."""


def stamps(files: Iterable[str]) -> Stamps:
    found: Stamps = dict.fromkeys(files)
    for file in found:
        with suppress(OSError):
            status = Path(file).stat()
            found[file] = [status.st_size, status.st_mtime_ns]
    return found


def write_receipt(run: Run, inputs: Stamps) -> None:
    """`inputs` are as the run found them. Without a receipt a run is merely done again."""
    if not run.writes:
        return
    beside, private = _places(run)
    file = beside if run.skips_done else private
    written = {identity(each) for each in run.writes}
    replaced = [each for each in inputs if identity(each) in written]  # By --overwrite, under any spelling.
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"call": _call(run), "files": inputs | stamps([*run.writes, *replaced])}))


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
