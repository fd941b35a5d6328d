"""Plays a .glb as the specification says, with none of the code that wrote it."""

import json
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
from mathutils import Matrix, Quaternion

from tests.support import ROOT

VALIDATOR = ROOT / ".venvs/gltf-validator"
TO_BLENDER = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_TYPES = {5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_VALIDATE = """
require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[1])))
  .then(report => console.log(JSON.stringify(report.issues.messages.filter(each => each.severity == 0))))
"""


def has_validator():
    return bool(shutil.which("node")) and (VALIDATOR / "node_modules/gltf-validator").exists()


def errors_in(file):
    """Those that Khronos's validator finds."""
    command = ["node", "-e", _VALIDATE, str(Path(file).resolve())]
    return json.loads(subprocess.run(command, cwd=VALIDATOR, capture_output=True, check=True).stdout)


class Glb:
    """Frames count from 0, and what it gives is in Blender's axes."""

    def __init__(self, file, rate=24):
        data, self.rate = Path(file).read_bytes(), rate
        (length,) = struct.unpack_from("<I", data, 12)
        self.json, self.buffer = json.loads(data[20 : 20 + length]), data[28 + length :]
        self.nodes = self.json.get("nodes", [])
        self.index = {each["name"]: index for index, each in enumerate(self.nodes)}
        self.parents = {child: at for at, each in enumerate(self.nodes) for child in each.get("children", ())}
        self.keys = {
            (channel["target"].get("node"), channel["target"]["path"]): clip["samplers"][channel["sampler"]]
            for clip in self.json.get("animations", ())
            for channel in clip["channels"]
        }
        if has_validator():
            assert errors_in(file) == []

    @property
    def last_frame(self):
        return round(
            float(max(self.array(each["input"]).max() for each in self.keys.values())) * self.rate, 3
        )

    @property
    def keyed(self):
        return {self.nodes[index]["name"] for index, _ in self.keys if index is not None}

    def array(self, index):
        accessor = self.json["accessors"][index]
        count, width = accessor["count"], _WIDTHS[accessor["type"]]

        def read(holder, kind, size):
            start = self.json["bufferViews"][holder["bufferView"]]["byteOffset"] + holder.get("byteOffset", 0)
            return np.frombuffer(self.buffer, _TYPES[kind], size, start)

        values = np.zeros((count, width))
        if "bufferView" in accessor:
            values = read(accessor, accessor["componentType"], count * width).reshape(count, width).copy()
        if sparse := accessor.get("sparse"):
            rows = read(sparse["indices"], sparse["indices"]["componentType"], sparse["count"])
            values[rows] = read(sparse["values"], 5126, sparse["count"] * width).reshape(-1, width)
        return values / np.iinfo(values.dtype).max if accessor.get("normalized") else values

    def value(self, index, path, frame, default):
        if sampler := self.keys.get((index, path)):
            times = self.array(sampler["input"]).ravel()
            values = self.array(sampler["output"]).reshape(len(times), -1)
            at = np.interp(frame / self.rate, times, np.arange(len(times)))
            before, after = values[int(at)], values[min(int(at) + 1, len(times) - 1)]
            if path == "rotation":
                return np.array(Quaternion(before).slerp(Quaternion(after), at % 1))
            return before + (after - before) * (at % 1)
        return self.nodes[index].get(path, default)

    def _world(self, index, frame):
        x, y, z, w = self.value(index, "rotation", frame, (0, 0, 0, 1))
        place, scale = (
            self.value(index, *each)
            for each in (("translation", frame, (0, 0, 0)), ("scale", frame, (1, 1, 1)))
        )
        local = np.array(Matrix.LocRotScale(place, Quaternion((w, x, y, z)).normalized(), scale))
        return self._world(self.parents[index], frame) @ local if index in self.parents else local

    def matrix(self, name, frame=0):
        """From the node's own axes to Blender's world."""
        return TO_BLENDER @ self._world(self.index[name], frame)

    def mesh(self, name):
        return self.json["meshes"][self.nodes[self.index[name]]["mesh"]]

    def morphed(self, name, primitive, attribute, frame):
        weights = self.value(self.index[name], "weights", frame, self.mesh(name).get("weights", ()))
        targets = zip(weights, primitive.get("targets", ()), strict=True)
        return self.array(primitive["attributes"][attribute]) + sum(
            w * self.array(t[attribute]) for w, t in targets
        )

    def vertices(self, name, frame=0):
        node, found = self.nodes[self.index[name]], []
        for primitive in self.mesh(name)["primitives"]:
            points = np.pad(
                self.morphed(name, primitive, "POSITION", frame), ((0, 0), (0, 1)), constant_values=1
            )
            matrices = self.matrix(name, frame)
            if "skin" in node:
                skin = self.json["skins"][node["skin"]]
                binds = self.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
                joints = TO_BLENDER @ np.array([self._world(each, frame) for each in skin["joints"]]) @ binds
                chosen, shares = (
                    self.array(primitive["attributes"][each]) for each in ("JOINTS_0", "WEIGHTS_0")
                )
                matrices = (joints[chosen] * shares[..., None, None]).sum(axis=1)
            found.append((matrices @ points[..., None])[:, :3, 0])
        return np.vstack(found)

    def all_vertices(self, frame=0):
        shown = (name for name, index in self.index.items() if "mesh" in self.nodes[index])
        return np.vstack(
            [self.vertices(name, frame) for name in shown if self.matrix(name, frame)[:3, :3].any()]
        )

    def base_colour_image(self, material, folder):
        """Saved as a file."""
        (found,) = (each for each in self.json["materials"] if each["name"] == material)
        texture = self.json["textures"][found["pbrMetallicRoughness"]["baseColorTexture"]["index"]]
        view = self.json["bufferViews"][self.json["images"][texture["source"]]["bufferView"]]
        file = folder / f"{material}.png"
        file.write_bytes(self.buffer[view["byteOffset"] :][: view["byteLength"]])
        return str(file)
