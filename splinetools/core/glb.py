"""A .glb file, to add to."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .arrays import Floats

Json = dict[str, Any]

_SHORT, _INDEX, _FLOAT, _VERTEX_DATA = 5122, 5125, 5126, 34962
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}


def read_json(stream: BinaryIO) -> Json:
    """All of a .gltf. Of a .glb it is the first chunk, whose length is at byte 12."""
    head = stream.read(20)
    is_binary = head.startswith(b"glTF")
    model: Json = json.loads(
        stream.read(int.from_bytes(head[12:16], "little")) if is_binary else head + stream.read()
    )
    return model


class Glb:
    def __init__(self, file: Path) -> None:
        with file.open("rb") as stream:
            self.json = read_json(stream)
            buffer = memoryview(stream.read())[8:]
        self._views = [
            (each, buffer[each.get("byteOffset", 0) :][: each["byteLength"]])
            for each in self.all("bufferViews")
        ]

    def all(self, kind: str) -> list[Json]:
        entries: list[Json] = self.json.setdefault(kind, [])
        return entries

    def numbers(self, accessor: int) -> Floats:
        """Of a dense accessor of single floats."""
        entry = self.all("accessors")[accessor]
        return np.frombuffer(
            self._views[entry["bufferView"]][1], "<f4", entry["count"], entry.get("byteOffset", 0)
        )

    def add(self, values: Floats, is_attribute: bool = False) -> int:
        """Gives the new accessor."""
        rows = np.ascontiguousarray(values, "<f4").reshape(len(values), -1)
        self._views.append(({"target": _VERTEX_DATA} if is_attribute else {}, rows.data.cast("B")))
        self.all("accessors").append({"bufferView": len(self._views) - 1, **_layout(rows)})
        return len(self.all("accessors")) - 1

    def add_offsets(self, vectors: Floats) -> int:
        """A morph target's. Those that are zero are left out, if that takes less room."""
        rows = np.ascontiguousarray(vectors, "<f4")
        is_kept = np.asarray(rows.any(axis=1))
        is_kept[0] = True  # A sparse accessor may not be empty.
        if is_kept.mean() >= 3 / 4:
            return self.add(rows, is_attribute=True)
        self._views += [
            ({}, each.data.cast("B")) for each in (is_kept.nonzero()[0].astype("<u4"), rows[is_kept])
        ]
        sparse = {
            "count": int(is_kept.sum()),
            "indices": {"bufferView": len(self._views) - 2, "componentType": _INDEX},
            "values": {"bufferView": len(self._views) - 1},
        }
        self.all("accessors").append({**_layout(rows), "sparse": sparse})
        return len(self.all("accessors")) - 1

    def add_coarse(self, quaternions: Floats) -> int:
        """In 16 bits, which hold a turn to 0.004 degrees."""
        rows = np.ascontiguousarray(np.rint(quaternions * (2**15 - 1)), "<i2")
        self._views.append(({}, rows.data.cast("B")))
        layout = {"componentType": _SHORT, "normalized": True, "count": len(rows), "type": "VEC4"}
        self.all("accessors").append({"bufferView": len(self._views) - 1, **layout})
        return len(self.all("accessors")) - 1

    def write(self, file: Path) -> None:
        """Without the data that nothing uses any more."""
        self.json["accessors"] = _renumbered(self.all("accessors"), list(self._accessor_uses()))
        holders = [*self.all("accessors"), *self.all("images")]
        holders += [
            each["sparse"][part] for each in holders if "sparse" in each for part in ("indices", "values")
        ]
        views = _renumbered(self._views, [(each, "bufferView") for each in holders if "bufferView" in each])
        chunks: list[bytes | memoryview] = []
        size = 0
        for view, data in views:
            view.update(buffer=0, byteOffset=size, byteLength=len(data))
            chunks += [data, bytes(-len(data) % 4)]
            size += len(data) + -len(data) % 4
        self.json.update(
            bufferViews=[view for view, _ in views], buffers=[{"byteLength": size}] if size else []
        )
        filled = {key: value for key, value in self.json.items() if value != []}
        text = json.dumps(filled, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        with file.open("wb") as stream:
            total = 20 + len(text) + (8 + size if size else 0)
            stream.write(struct.pack("<4sIII4s", b"glTF", 2, total, len(text), b"JSON") + text)
            stream.writelines([struct.pack("<I4s", size, b"BIN\0"), *chunks] if size else [])

    def _accessor_uses(self) -> Iterator[tuple[Json, str]]:
        for primitive in (each for mesh in self.all("meshes") for each in mesh["primitives"]):
            yield from [(primitive, "indices")] * ("indices" in primitive)
            for attributes in (primitive["attributes"], *primitive.get("targets", ())):
                yield from ((attributes, name) for name in attributes)
        yield from ((skin, "inverseBindMatrices") for skin in self.all("skins"))
        for sampler in (each for clip in self.all("animations") for each in clip["samplers"]):
            yield from ((sampler, "input"), (sampler, "output"))


def _layout(rows: Floats) -> Json:
    bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
    return {"componentType": _FLOAT, "count": len(rows), "type": _TYPES[rows.shape[1]], **bounds}


def _renumbered(entries: list[Any], uses: list[tuple[Json, str]]) -> list[Any]:
    """Those that are used. The uses are changed to match."""
    numbers: dict[int, int] = {}
    for holder, key in uses:
        holder[key] = numbers.setdefault(holder[key], len(numbers))
    return [entries[each] for each in numbers]
