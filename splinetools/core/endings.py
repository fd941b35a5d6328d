"""Whether a file was written to its end.

On a full disk, Blender can cut a compressed .blend, a picture or a film short and still report success.
Reading it back proves nothing, since Blender also accepts each of them with its last bytes missing. Nor does
the free space, which another run may have given back since. So each format's own ending is looked for.
"""

import os
import struct
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO


def is_whole(file: Path) -> bool:
    with file.open("rb") as stream:
        try:
            return _TESTS.get(file.suffix, lambda *_: True)(stream, file.stat().st_size)
        except (struct.error, OSError):  # It is shorter than its own ending.
            return False


def _last(stream: BinaryIO, count: int) -> bytes:
    stream.seek(-count, os.SEEK_END)
    return stream.read()


def _blend(stream: BinaryIO, size: int) -> bool:
    """Zstandard's seekable format ends with the size of each frame, their number and a mark."""
    frames, _, mark = struct.unpack("<IBI", _last(stream, 9))
    if mark != 0x8F92EAB1:
        return False
    table = _last(stream, 8 * frames + 9)[:-9]
    return bool(sum(packed for packed, _ in struct.iter_unpack("<II", table)) + len(table) + 17 == size)


def _film(stream: BinaryIO, size: int) -> bool:
    """An MP4 file is a row of boxes, one of which is the index."""
    position, kinds = 0, set()
    while position < size:
        stream.seek(position)
        length, kind = struct.unpack(">I4s", stream.read(8))
        length = struct.unpack(">Q", stream.read(8))[0] if length == 1 else length
        if length < 8:
            return False
        position += length
        kinds.add(kind)
    return position == size and b"moov" in kinds


_TESTS: dict[str, Callable[[BinaryIO, int], bool]] = {
    ".blend": _blend,
    ".mp4": _film,
    ".png": lambda stream, _: _last(stream, 8).startswith(b"IEND"),
    **dict.fromkeys((".jpg", ".jpeg"), lambda stream, _: _last(stream, 2) == b"\xff\xd9"),
}
