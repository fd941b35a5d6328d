"""Files that appear whole or not at all."""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Self

from .endings import is_whole
from .errors import SplineToolsError


class Outputs:
    """Each file is written under a hidden name beside its own, and renamed once all are complete."""

    def __init__(self) -> None:
        self.partials: dict[Path, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self.partials:
            discard_partials(file)

    def staged(self, file: Path) -> Path:
        """Where to write it. The folder is the same, so relative paths in a .blend stay right."""
        file = file.resolve()  # Writes through a link, as other programs do.
        partial = file.with_name(f"{_prefix(file)}{secrets.token_hex(4)}{file.suffix.lower()}")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            partial.touch()
            partial.unlink()
        except OSError as error:
            raise cannot_write(file, error) from None
        return self.partials.setdefault(file, partial)

    def commit(self) -> list[Path]:
        for step in (_flush, Path.replace):
            for file, partial in self.partials.items():
                try:
                    step(partial, file)
                except OSError as error:
                    raise cannot_write(file, error) from None
        return list(self.partials)


def _flush(partial: Path, _file: Path) -> None:
    """Some file systems admit that they are full only now."""
    with partial.open("rb+") as stream:
        os.fsync(stream.fileno())
    if not is_whole(partial):
        raise OSError("it was cut short")


def _prefix(file: Path) -> str:
    return f".partial-{hashlib.sha256(os.fsencode(file.name)).hexdigest()[:12]}-"


def discard_partials(file: Path) -> None:
    """Also those that a killed run left behind."""
    with suppress(OSError):
        file = file.resolve()
        for partial in file.parent.glob(f"{_prefix(file)}*"):
            partial.unlink()


def cannot_write(file: Path, error: Exception) -> SplineToolsError:
    return SplineToolsError(
        f"{file} cannot be written: {cause_of(error)}. Check the folder and the free space."
    )


def cause_of(error: Exception) -> str:
    """A failed operator's message is a whole traceback, which ends with the cause and its location."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
    return (lines[-1] if lines else type(error).__name__).removeprefix("Error: ").rstrip(". ")[:300]


def write_text(outputs: Outputs, file: Path, text: str) -> None:
    try:
        outputs.staged(file).write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise cannot_write(file, error) from None
