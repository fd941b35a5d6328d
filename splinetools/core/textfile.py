"""Text files as editors and spreadsheets save them."""

from pathlib import Path

from charset_normalizer import from_bytes

from .errors import SplineToolsError, suggest

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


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
    # Rows of figures look like noise to the library, which would give up on them, or read a ° as two letters.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10)
    best = min(readings, key=lambda each: each.encoding != "utf_8" or "\0" in str(each)[:4], default=None)
    # DOS ended a file with Ctrl-Z, and a logger that loses power leaves zeros.
    text = str(best).lstrip("\ufeff").rstrip("\x1a\0")
    if best is None or "\0" in text:
        raise SplineToolsError(f"{file.name} is not a text file. Save it as plain text, in UTF-8.")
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
