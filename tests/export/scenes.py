"""Small scenes, and an export measured beside the scene that it came from."""

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree

import splinetools as st
from tests.export.reader import Glb

P = [(0, 0, 0), (20, 15, 0), (40, 0, 3), (60, -15, 0), (80, 0, 0)]
formats = pytest.mark.parametrize("suffix", [".glb", ".fbx"])


def box(name="Box", **values):
    bpy.ops.mesh.primitive_cube_add()
    made = bpy.context.object
    for key, value in {"name": name, **values}.items():
        setattr(made, key, value)
    return made


def key(holder, path, **by_frame):
    for frame, value in by_frame.items():
        setattr(holder, path, value)
        holder.keyframe_insert(path, frame=int(frame[1:]))


def shown_vertices(frame):
    """Of all the faces that Blender shows, in metres."""
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    found = []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        matrix, each = np.array(instance.matrix_world), instance.object
        is_shown = instance.is_instance or each.original.visible_get()
        if each.type == "MESH" and each.data.polygons and is_shown and np.abs(matrix[:3, :3]).max() > 1e-9:
            points = np.empty((len(each.data.vertices), 3), np.float32)
            each.data.vertices.foreach_get("co", points.ravel())
            found.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    return np.vstack(found) * bpy.context.scene.unit_settings.scale_length


def gap(points, others):
    """Between two shapes whose vertices may be split, and in another order."""

    def furthest(these, those):
        tree = KDTree(len(those))
        for index, point in enumerate(those.tolist()):
            tree.insert(point, index)
        tree.balance()
        return max(tree.find(point)[2] for point in these.tolist())

    return max(furthest(points, others), furthest(others, points))


def reimport(file):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(file))
    return bpy.data.objects


def worst_gap(file, frames=(1, 7, 13), **settings):
    """Exports the scene up to the last of these frames. After an .fbx, the scene is the imported one."""
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = frames[0], frames[-1]
    st.export(file, **settings)
    live = [shown_vertices(each) for each in frames]
    if file.suffix == ".glb":
        glb = Glb(file, bpy.context.scene.render.fps)
        played = [glb.all_vertices(each - frames[0]) for each in frames]
    else:
        reimport(file)
        played = [shown_vertices(each - frames[0] + 1) for each in frames]
    return max(map(gap, live, played))
