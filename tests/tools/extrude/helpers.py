import bpy
import numpy as np

import bmesh  # isort: skip (it exists only once bpy is loaded)

import splinetools as st
from tests.support import add_empties, add_object
from tests.tools.path.curves import add_curve, add_spline

P = [(0, 0, 0), (20, 15, 0), (40, 0, 3), (60, -15, 0), (80, 0, 0)]
STRAIGHT = [(0, 0, 0), (0, 10, 0)]
WINDING = [(0, 0, 0), (6, 3, 1), (12, -2, 2), (18, 4, 0)]
LOOP = [(10, 0, 0), (0, 10, 3), (-10, 0, 0), (0, -10, 5)]
SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]


def path_through(points, **settings):
    return st.build_path(add_empties(points), **settings)


def mesh_object(points, edges=(), faces=(), name="Profile"):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, edges, faces)
    return add_object(name, mesh)


def box(size=(1, 1, 1), name="Box"):
    made = mesh_object([], name=name)
    shape = bmesh.new()
    shape.loops.layers.uv.new("UVMap")
    bmesh.ops.create_cube(shape, size=1, calc_uvs=True)
    bmesh.ops.scale(shape, vec=size, verts=shape.verts)
    shape.to_mesh(made.data)
    return made


def solid_volume(result):
    """Fails unless Blender finds the mesh valid, closed and consistently wound."""
    assert not result.data.validate()
    shape = bmesh.new()
    shape.from_mesh(result.data)
    assert all(edge.is_contiguous for edge in shape.edges)
    return shape.calc_volume(signed=True)


def instances(result):
    """The name and world matrix of each thing that Blender shows for the object."""
    found = bpy.context.evaluated_depsgraph_get().object_instances
    shown = [
        (each.object.name, np.array(each.matrix_world))
        for each in found
        if each.is_instance and each.parent.original == result
    ]
    return [name for name, _ in shown], np.array([matrix for _, matrix in shown])


def problem(result):
    return result.splinetools[0].problem


def drawn_curve(*splines, kind="BEZIER", **options):
    curve = add_curve(kind, splines[0], **options)
    for points in splines[1:]:
        add_spline(curve.data, kind, points, **options)
    return curve


def key(empty, **frames):
    for frame, location in frames.items():
        empty.location = location
        empty.keyframe_insert("location", frame=int(frame[1:]))
