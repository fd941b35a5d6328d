"""Text files as editors and spreadsheets save them."""

import codecs
from pathlib import Path

from .errors import SplineToolsError, suggest

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_text(file: Path, max_bytes: int) -> str:
    """The text, whatever its encoding, with every line end as a line feed."""
    require_file(file)
    try:
        if file.stat().st_size > max_bytes:
            raise SplineToolsError(
                f"{file.name} is larger than the limit of {max_bytes // 10**6} MB. Split it."
            )
        data = file.read_bytes()
    except OSError as error:
        raise SplineToolsError(f"{file} cannot be read: {error.strerror}.") from None
    # DOS ended a file with Ctrl-Z, and a logger that loses power leaves zeros.
    text = _decode(data).lstrip("\ufeff").rstrip("\x1a\0")
    if "\0" in text or data.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise SplineToolsError(f"{file.name} is not a text file. Unpack it, or save it as plain text.")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def require_file(file: Path) -> None:
    try:
        if file.is_file():
            return
        if file.exists():
            raise SplineToolsError(f"{file} is {'a folder, ' * file.is_dir()}not a file. Choose a file.")
        alike = sorted(each.name for each in file.parent.iterdir()) if file.parent.is_dir() else []
    except (OSError, ValueError):
        alike = []
    hint = suggest(file.name, alike)
    raise SplineToolsError(f"There is no file {file}. {hint if hint.endswith('?') else 'Check the path.'}")


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    # Without a mark, UTF-16 shows by the zeros in every other byte.
    even, odd = data[0:400:2], data[1:400:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 10:
            return data.decode(encoding, "replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
