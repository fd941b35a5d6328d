"""Writes a model as .glb."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bpy.types import ID, Mesh

from ..blender.meshes import write_attribute
from ..blender.shape_keys import target_names
from ..core.arrays import Floats, Ints
from ..core.glb import Glb, Json
from ..core.morph_basis import Morph
from ..core.rotations import continuous_quaternions, matrices_of
from .materials import portable
from .model import Model
from .normals import fitted_normals, is_smooth, vertices_of_normals
from .stage import Stage
from .tracks import Y_UP, Track, Written, tracks_of

_INDEX = "_SPLINETOOLS_INDEX"
"""The exporter splits and sorts vertices. This attribute tells which of ours each one is."""
_POINTER = "KHR_animation_pointer"
_RESTING = {"translation": [0.0, 0.0, 0.0], "rotation": [0.0, 0.0, 0.0, 1.0], "scale": [1.0, 1.0, 1.0]}


class _Targets(NamedTuple):
    morph: Morph
    vertices: Ints  # For each normal.
    base_normals: Floats
    normals: Floats


def write_glb(model: Model, draft: Path, file: Path) -> None:
    stage = Stage(model, portable)
    targets = {
        mesh: _indexed(mesh, each.morph, each.tile)
        for mesh, each in model.deformations.items()
        if each.morph and isinstance(mesh, Mesh)
    }
    stage.run(
        "gltf",
        filepath=str(draft),
        export_format="GLB",
        use_active_scene=True,
        export_animations=False,
        export_current_frame=True,
        export_cameras=True,
        export_lights=True,
        export_import_convert_lighting_mode="COMPAT",  # In lux, a sun would dazzle three.js and Godot.
        export_def_bones=True,
        export_attributes=True,
    )
    glb = Glb(draft)
    _add_motion(glb, model, stage, targets)
    for entries in (
        *glb.json.values(),
        glb.json.get("extensions", {}).get("KHR_lights_punctual", {}).get("lights"),
    ):
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict) and "name" in entry:
                entry["name"] = stage.named(entry["name"])
    glb.write(file)


def _indexed(mesh: Mesh, morph: Morph, tile: float) -> _Targets:
    base, normals = fitted_normals(mesh, morph, tile)
    vertices = vertices_of_normals(mesh)
    if is_smooth(mesh):
        write_attribute(mesh, _INDEX, vertices, "FLOAT")
    else:  # The corners of a vertex stay one, if their normals do.
        alike = np.column_stack([vertices, np.round(1e3 * base), np.round(1e3 * normals.sum(axis=0))])
        _, first, group = np.unique(alike, axis=0, return_index=True, return_inverse=True)
        write_attribute(mesh, _INDEX, group.ravel(), "FLOAT", "CORNER")
        vertices, base, normals = vertices[first], base[first], normals[:, first]
    return _Targets(morph, vertices, base, normals)


def _add_motion(glb: Glb, model: Model, stage: Stage, targets: dict[Mesh, _Targets]) -> None:
    entries = glb.all("nodes")
    written = [Written(each.get("name", ""), _matrix_of(each), each.get("children", ())) for each in entries]
    channels: list[Json] = []
    samplers: list[Json] = []
    weights = dict[ID, int]()

    @cache
    def times(keys: int) -> int:
        return glb.add(np.linspace(0, model.duration, keys))

    def key(target: Json, keys: int, output: int) -> None:
        channels.append({"sampler": len(samplers), "target": target})
        samplers.append({"input": times(keys), "output": output, "interpolation": "LINEAR"})

    for index, node, track in tracks_of(written, stage):
        entry = entries[index]
        for path, values in _parts_of(track).items():
            entry[path] = values[0].astype(np.float32).tolist()
            if np.allclose(entry[path], _RESTING[path], rtol=0, atol=1e-7):
                del entry[path]
            if len(values) > 1:
                add = glb.add_coarse if path == "rotation" and node.between is not None else glb.add
                key({"node": index, "path": path}, len(values), add(values))
        if node.lens is not None and (view := glb.all("cameras")[entry["camera"]].get("perspective")):
            angles = 2 * np.arctan(np.tan(view["yfov"] / 2) * node.lens[0] / node.lens)
            key(_pointer(glb, f"/cameras/{entry['camera']}/perspective/yfov"), len(angles), glb.add(angles))
        if node.extras:
            entry["extras"] = node.extras
        if node.data and "mesh" in entry and (deformation := model.deformations.get(node.data)):
            mesh = glb.all("meshes")[entry["mesh"]]
            if isinstance(node.data, Mesh) and node.data in targets and "weights" not in mesh:
                _add_targets(glb, mesh, targets[node.data])
            mesh["weights"] = deformation.weights[0].tolist()
            if np.ptp(deformation.weights, axis=0).any():
                if node.data not in weights:
                    weights[node.data] = glb.add(deformation.weights.ravel())
                key({"node": index, "path": "weights"}, len(deformation.weights), weights[node.data])
    if channels:
        glb.all("animations").append({"name": model.clip, "channels": channels, "samplers": samplers})


def _pointer(glb: Glb, property: str) -> Json:
    """A channel's target that is no node. Readers without the extension pass it over."""
    glb.json["extensionsUsed"] = sorted({*glb.json.get("extensionsUsed", ()), _POINTER})
    return {"path": "pointer", "extensions": {_POINTER: {"pointer": property}}}


def _matrix_of(entry: Json) -> Floats:
    place, turn, scale = (np.array([entry.get(path, usual)], float) for path, usual in _RESTING.items())
    return np.asarray(Track(place, matrices_of(np.roll(turn, 1, axis=1)), scale).matrices()[0])


def _parts_of(track: Track) -> dict[str, Floats]:
    turns = continuous_quaternions(track.rotations, np.array([1.0, 0, 0, 0]))
    return {"translation": track.translations, "rotation": np.roll(turns, -1, axis=1), "scale": track.scales}


def _add_targets(glb: Glb, mesh: Json, targets: _Targets) -> None:
    def shape(positions: Floats, normals: Floats, chosen: Ints, add: Callable[[Floats], int]) -> Json:
        parts = {"POSITION": positions[targets.vertices[chosen]], "NORMAL": normals[chosen]}
        return {name: add(each @ Y_UP[:3, :3].T) for name, each in parts.items()}

    for primitive in mesh["primitives"]:
        chosen = glb.numbers(primitive["attributes"].pop(_INDEX)).astype(int)
        primitive["attributes"] |= shape(
            targets.morph.base, targets.base_normals, chosen, partial(glb.add, is_attribute=True)
        )
        pairs = zip(targets.morph.targets, targets.normals, strict=True)
        primitive["targets"] = [
            shape(positions, normals, chosen, glb.add_offsets) for positions, normals in pairs
        ]
    mesh["extras"] = {"targetNames": target_names(targets.morph)}
