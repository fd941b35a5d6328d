"""Writes a model as .fbx."""

import io
import json
import os
from collections import Counter, defaultdict
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path

import numpy as np
from bpy.types import Armature, Mesh
from mathutils import Euler

from ..blender.shape_keys import add_shape_keys
from ..blender.types import Struct
from ..core.arrays import Floats
from ..core.morph_basis import Morph
from ..core.rotations import continuous_eulers
from .fbx_file import Element, full_name, read_fbx, write_elements
from .materials import FbxMaterials
from .model import Model, Node
from .normals import fitted_normals, is_smooth, vertices_of_normals
from .stage import Stage
from .tracks import Track, Written, tracks_of

_TICKS = 46_186_158_000  # A second.
_PARTS = {b"Lcl Translation": [0.0] * 3, b"Lcl Rotation": [0.0] * 3, b"Lcl Scaling": [1.0] * 3}
_LINEAR = 1 << 2
_STILL = {"R": 1e-3}  # Degrees.


def write_fbx(model: Model, draft: Path, file: Path) -> None:
    _mount_meshes_on_armatures(model)
    stage = Stage(model, FbxMaterials())
    owners = {node.data: made for node, made in stage.objects.items()}
    normals = {
        mesh: _shaped(owners[mesh], each.morph, each.tile)
        for mesh, each in model.deformations.items()
        if each.morph
    }
    for node, made in stage.objects.items():
        for name, value in node.extras.items():
            made[name] = json.dumps(value) if isinstance(value, list) else value
    with redirect_stdout(io.StringIO()):  # Blender 4.5 prints a false warning for each copy of a mesh.
        stage.run(
            "fbx",
            filepath=str(draft),
            apply_scale_options="FBX_SCALE_ALL",  # The unit is the metre, and nothing is scaled by 100.
            use_mesh_modifiers=False,
            mesh_smooth_type="FACE",  # Unreal warns of a mesh without smoothing groups.
            use_custom_props=True,
            add_leaf_bones=False,
            use_armature_deform_only=True,
            bake_anim=False,
            path_mode="COPY",
            embed_textures=True,
        )
    root, version = read_fbx(draft)
    document = _Document(root, model)
    written, done, skinned = document.written(), set(), []
    for index, node, track in tracks_of(written, stage):
        document.place(document.models[index], node, track)
        if node.armature and not node.is_bone:
            skinned.append(index)
        if node.data in model.deformations and node.data not in done:
            done.add(node.data)
            document.deform(
                document.models[index], model.deformations[node.data].weights, normals.get(node.data)
            )
    placed = document.written() if skinned else []
    for index in skinned:
        moved = _world_of(placed, index) @ np.linalg.inv(_world_of(written, index))
        document.move_bind_pose(document.models[index], moved)
    document.finish()
    # Blender writes the .blend's whole path there, which would show a user's folders to all who get the file.
    about = root.one(b"FBXHeaderExtension").one(b"SceneInfo")
    about.set(b"Original|ApplicationNativeFile", b"KString", b"", b"", b"")
    for element in root.walk():
        for index, code in enumerate(element.types):
            if code == "S":
                text = element.values[index].decode(errors="surrogateescape")
                text = text.removeprefix(f"{draft.parent}{os.sep}")  # That of the embedded images.
                element.values[index] = stage.named(text).encode(errors="surrogateescape")
    write_elements(file, root, version)


def _mount_meshes_on_armatures(model: Model) -> None:
    """Blender's importer drops the keys of a mesh whose parent is an armature or a bone."""
    for node in [each for each in model.nodes if isinstance(each.data, Mesh) and not each.armature]:
        parent = node.parent
        if parent and (parent.is_bone or isinstance(parent.data, Armature)):
            local = np.linalg.pinv(parent.world) @ node.world
            if not np.allclose(local, local[0], atol=1e-4):
                node.parent = Node(f"{node.name} Mount", parent.world, parent)
                model.nodes.append(node.parent)


def _world_of(written: list[Written], index: int) -> Floats:
    parent = next((at for at, each in enumerate(written) if index in each.children), None)
    return written[index].matrix if parent is None else _world_of(written, parent) @ written[index].matrix


def _shaped(owner: Struct, morph: Morph, tile: float) -> Floats:
    """Gives it shape keys, and returns what each adds to the normal of each vertex."""
    mesh = owner.data
    base, normals = fitted_normals(mesh, morph, tile)
    vertices = vertices_of_normals(mesh)
    assign = mesh.normals_split_custom_set_from_vertices if is_smooth(mesh) else mesh.normals_split_custom_set
    add_shape_keys(owner, morph)
    assign(base)
    sums = np.zeros(morph.targets.shape)
    np.add.at(sums.swapaxes(0, 1), vertices, normals.swapaxes(0, 1))
    return sums / np.maximum(np.bincount(vertices, minlength=len(morph.base)), 1)[:, None]


class _Document:
    def __init__(self, root: Element, model: Model) -> None:
        self._root, self._name = root, model.clip
        self._objects, self._links = root.one(b"Objects"), root.one(b"Connections")
        self._end = round(model.duration * _TICKS)
        self.models = list(self._objects.all(b"Model"))
        by_id = {each.values[0]: each for each in self._objects.children}
        self._below = defaultdict(list)
        for kind, child, parent, *_ in (each.values for each in self._links.children):
            if kind == b"OO":
                self._below[parent].append(by_id[child])
        self._ids = (each for each in count(1_000_000) if each not in by_id)
        self._added = Counter[bytes]()
        self._layer = 0

    def _under(self, parent: Element, id: bytes) -> list[Element]:
        return [each for each in self._below[parent.values[0]] if each.id == id]

    def written(self) -> list[Written]:
        indices = {each.values[0]: index for index, each in enumerate(self.models)}
        found = []
        for element in self.models:
            place, angles, scale = (np.array([element.get(*each)]) for each in _PARTS.items())
            turn = np.array([Euler(np.radians(angles[0]).tolist()).to_matrix()])
            children = [indices[each.values[0]] for each in self._under(element, b"Model")]
            found.append(Written(element.name, Track(place, turn, scale).matrices()[0], children))
        return found

    def place(self, element: Element, node: Node, track: Track) -> None:
        angles = np.degrees(continuous_eulers(track.rotations, "XYZ", np.zeros(3)))
        parts = (track.translations, angles, track.scales)
        for name, letter, values in zip(_PARTS, "TRS", parts, strict=True):
            # What starts with no size rests at the first that it gets, or its skin could not be bound.
            resting = values[values.all(axis=1).argmax() if letter == "S" else 0]
            element.set(name, name, b"", b"A+" if len(values) > 1 else b"A", *resting.tolist())
            if len(values) > 1:
                self._key(element, name, letter, dict(zip("XYZ", values.T, strict=True)))
        if node.lens is not None:
            (camera,) = self._under(element, b"NodeAttribute")
            self._key(camera, b"FocalLength", "FocalLength", {"FocalLength": node.lens})

    def move_bind_pose(self, element: Element, matrix: Floats) -> None:
        """A skin was bound at the origin. Some readers take it to be bound where its node starts."""
        if not np.linalg.det(matrix):
            return
        (geometry,) = self._under(element, b"Geometry")
        skins = (each for each in self._under(geometry, b"Deformer") if each.values[2] == b"Skin")
        clusters = (each for skin in skins for each in self._under(skin, b"Deformer"))
        worlds = [
            each.one(part) for each in clusters for part in (b"TransformLink", b"TransformAssociateModel")
        ]
        for pose in self._objects.all(b"Pose"):
            if any(each.one(b"Node").values[0] == element.values[0] for each in pose.all(b"PoseNode")):
                worlds += [each.one(b"Matrix") for each in pose.all(b"PoseNode")]
        for each in worlds:  # They are stored column by column.
            each.values[0] = (np.reshape(each.values[0], (4, 4)) @ matrix.T).ravel()

    def deform(self, element: Element, weights: Floats, normals: Floats | None) -> None:
        (geometry,) = self._under(element, b"Geometry")
        (blend,) = (each for each in self._under(geometry, b"Deformer") if each.values[2] == b"BlendShape")
        for index, channel in enumerate(self._under(blend, b"Deformer")):
            percent = 100 * weights[:, index]
            channel.one(b"DeformPercent").values[0] = float(percent[0])
            channel.set(b"DeformPercent", b"Number", b"", b"A+", float(percent[0]))
            if np.ptp(percent):
                self._key(channel, b"DeformPercent", "DeformPercent", {"DeformPercent": percent})
            if normals is not None:
                (shape,) = self._under(channel, b"Geometry")
                moved = np.array(shape.one(b"Indexes").values[0])
                shape.one(b"Normals").values[:], shape.one(b"Normals").types = (
                    [normals[index, moved].ravel()],
                    "d",
                )

    def _new(self, id: bytes, name: str, kind: bytes) -> Element:
        self._added[id] += 1
        return self._objects.add(id, next(self._ids), full_name(name, kind), b"")

    def _key(self, target: Element, property: bytes, name: str, curves: dict[str, Floats]) -> None:
        self._layer = self._layer or self._start_clip()
        group = self._new(b"AnimationCurveNode", name, b"AnimCurveNode")
        self._links.add(b"C", b"OO", group.values[0], self._layer)
        self._links.add(b"C", b"OP", group.values[0], target.values[0], property)
        for part, keys in curves.items():
            values = keys if np.ptp(keys) > _STILL.get(name, 0) else keys[[0, -1]]
            group.set(f"d|{part}".encode(), b"Number", b"", b"A", float(values[0]))
            curve = self._new(b"AnimationCurve", "", b"AnimCurve")
            curve.add(b"Default", float(values[0]))
            curve.add(b"KeyVer", 4008, types="I")
            curve.add(b"KeyTime", np.rint(np.linspace(0, self._end, len(values))).astype(np.int64), types="l")
            curve.add(b"KeyValueFloat", values.astype(np.float32), types="f")
            curve.add(b"KeyAttrFlags", np.array([_LINEAR], np.int32), types="i")
            curve.add(b"KeyAttrDataFloat", np.zeros(4, np.float32), types="f")
            curve.add(b"KeyAttrRefCount", np.array([len(values)], np.int32), types="i")
            self._links.add(b"C", b"OP", curve.values[0], group.values[0], f"d|{part}".encode())

    def _start_clip(self) -> int:
        """Gives the id of its one layer."""
        end, name = self._end, self._name.encode()
        stack = self._new(b"AnimationStack", self._name, b"AnimStack")
        for each in (b"LocalStop", b"ReferenceStop"):
            stack.set(each, b"KTime", b"Time", b"", end)
        self._root.one(b"GlobalSettings").set(b"TimeSpanStop", b"KTime", b"Time", b"", end)
        take = self._root.one(b"Takes").add(b"Take", name)
        take.add(b"FileName", name + b".tak")
        for each in (b"LocalTime", b"ReferenceTime"):
            take.add(each, 0, end)
        layer: int = self._new(b"AnimationLayer", self._name, b"AnimLayer").values[0]
        self._links.add(b"C", b"OO", layer, stack.values[0])
        return layer

    def finish(self) -> None:
        """The file counts its objects of each kind."""
        definitions = self._root.one(b"Definitions")
        definitions.one(b"Count").values[0] += self._added.total()
        for kind, number in self._added.items():
            definitions.add(b"ObjectType", kind).add(b"Count", number, types="I")
