"""A curve after the modifiers and node trees that work on the line which Blender draws of it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils.kdtree import KDTree

from ...blender import rollback
from ...blender.dependencies import modifiers_of
from ...blender.keys import action_of
from ...blender.meshes import positions_of, read_attribute
from ...blender.nodes import Float, Geometry, Integer, Tree
from ...blender.nodes import maths as m
from ...blender.nodes.modifiers import add_modifier
from ...blender.types import Struct, curve_of
from ...core import tangents
from ...core.arrays import Floats, cross, norm, running_sum, transform
from ...core.chains import rounded_segments, trace_chains
from ...core.errors import SplineToolsError
from ...core.spline import Spline
from . import curves

_NAME = "Spline Tools reading"
_ON_POINTS = ("HOOK", "SOFT_BODY", "MESH_DEFORM")
_RESOLUTION = 32
_EXTRAS = "path_extras"


class Chain(NamedTuple):
    points: Floats
    closed: bool
    extras: Floats | None
    """The roll and the radius of each point, if the modifiers gave a curve and not a mesh."""


def has_line_modifiers(owner: Object) -> bool:
    """As against those that move its control points."""
    return any(not (each.type in _ON_POINTS or each.use_apply_on_spline) for each in modifiers_of(owner))


@contextmanager
def line_reader(owner: Object) -> Iterator[Object]:
    """A passing mesh object that shows the curve's line as edges. Python cannot read what nodes give."""
    with rollback.trial(), ExitStack() as stack:
        if _has_surface(curve_of(owner)):
            owner = _bare_copy(owner, stack)
        with Tree.geometry(_NAME) as tree:
            _as_edges(tree, owner)
        reader = rollback.created(bpy.data.objects.new(_NAME, rollback.created(bpy.data.meshes.new(_NAME))))
        add_modifier(reader, _NAME, tree.group)
        yield reader


def _has_surface(curve: Struct) -> bool:
    is_filled = curve.dimensions == "2D" and curve.fill_mode != "NONE"
    return bool(curve.bevel_depth or curve.bevel_object or curve.extrude or is_filled or action_of(curve))


def _bare_copy(owner: Object, stack: ExitStack) -> Object:
    copy: Struct = owner.copy()
    curve = copy.data = copy.data.copy()
    stack.callback(bpy.data.batch_remove, [copy, curve])
    curve.bevel_mode, curve.bevel_object, curve.extrude = "OBJECT", None, 0
    if curve.dimensions == "2D":
        curve.fill_mode = "NONE"
    bare: Object = copy
    return bare


def _as_edges(tree: Tree, owner: Object) -> None:
    shown = tree.node("GeometryNodeObjectInfo", owner).out(Geometry, "geometry")
    parts = tree.node(
        "GeometryNodeSeparateComponents", tree.node("GeometryNodeRealizeInstances", shown).out(Geometry)
    )
    lines = tree.node("GeometryNodeSetSplineResolution", parts.out(Geometry, "curve"), resolution=_RESOLUTION)
    tilt, radius = (
        tree.node(kind).out(Float) for kind in ("GeometryNodeInputCurveTilt", "GeometryNodeInputRadius")
    )
    marked = m.store(lines.out(Geometry), _EXTRAS, m.vector(tilt, radius, 0.0))
    count = tree.node("GeometryNodeAttributeDomainSize", marked, component="CURVE").out(Integer)
    edges = tree.node("GeometryNodeCurveToMesh", marked).out(Geometry)
    tree.output("Geometry", m.switch(count > 0.0, edges, parts.out(Geometry, "mesh")))


def read_chains(reader: Object, depsgraph: Depsgraph, matrix: Floats, name: str) -> list[Chain]:
    mesh: Struct = reader.evaluated_get(depsgraph).data
    points = transform(matrix, positions_of(mesh).astype(float))
    try:
        if mesh.polygons:
            raise SplineToolsError("it has faces")
        if not mesh.edges:
            raise SplineToolsError("nothing is left of its line")
        traced = trace_chains(read_attribute(mesh, ".edge_verts", "INT32_2D", len(mesh.edges)), points)
    except SplineToolsError as error:
        raise SplineToolsError(
            f'After its modifiers, "{name}" is no curve or chain of edges: {error}. '
            "Switch that modifier off, or move it to a copy of the curve."
        ) from None
    if _EXTRAS not in mesh.attributes:
        return [Chain(points[rows], closed, None) for rows, closed in traced]
    extras = read_attribute(mesh, _EXTRAS, "FLOAT_VECTOR", len(points))[:, :2].astype(float)
    extras[:, 0] *= -1 if curves.is_mirror(matrix) else 1
    return [Chain(points[rows], closed, extras[rows]) for rows, closed in traced]


def splines_along(chains: list[Chain], before: list[Spline], resolution: int, is_plain: bool) -> list[Spline]:
    """With what the splines from `before` the modifiers said at their points, such as rolls and widths.

    A plain curve has only tilts and radii to say, which the nodes may have set.
    """
    found = []
    for index, chain in enumerate(chains):
        kept = ~tangents.is_repeat(chain.points, chain.closed)
        kept[-1] |= kept.sum() < 2
        control = rounded_segments(chain.points[kept], chain.closed)
        if not before or (is_plain and chain.extras is not None):
            rolls, radii = (None, None) if chain.extras is None else chain.extras[kept].T
            marks = np.arange(kept.sum(), dtype=float)
            found.append(Spline(control, chain.closed, marks, rolls=rolls, radii=radii, smooth=False))
            continue
        # Mirror and Array give copies after the originals.
        source, first = before[index % len(before)], chains[index % len(before)]
        is_copy = index >= len(before) and len(first.points) == len(chain.points)
        places = _places_on(first if is_copy else chain, source, resolution)
        marks = np.interp(places, np.arange(len(kept) + 1), np.append(np.cumsum(kept) - 1, len(control)))
        source = _mirrored(source) if is_copy and _turns(chain) @ _turns(first) < 0 else source
        found.append(replace(source, control=control, closed=chain.closed, marks=marks))
    return found


def _places_on(chain: Chain, source: Spline, resolution: int) -> Floats:
    """Where the source's waypoints have gone, counted in edges of the chain."""
    edges, segments = len(chain.points) - (not chain.closed), len(source.control)
    if edges / segments in (1, resolution, _RESOLUTION):  # It was only deformed.
        return source.marks * edges / segments
    knots = np.vstack([source.control[:, 0], source.control[-1, 3]])
    tree = KDTree(len(chain.points))
    for index, point in enumerate(chain.points.tolist()):
        tree.insert(point, index)
    tree.balance()
    places = np.array([tree.find(knot)[1] for knot in knots.tolist()], float)
    if chain.closed:
        places[[0, -1]] = places[0] * (places[0] <= places[1]), edges
    if (np.diff(places) < 0).any() or not np.ptp(
        places
    ):  # It is elsewhere now, so shares of the length must do.
        line = np.vstack([chain.points, chain.points[:1]])[: edges + 1]
        now, then = (running_sum(norm(np.diff(each, axis=0))) for each in (line, knots))
        places = np.interp(then * now[-1], now * then[-1], np.arange(edges + 1))
    return np.asarray(np.interp(source.marks, np.arange(segments + 1), places))


def _turns(chain: Chain) -> Floats:
    """To the left, at each point, as seen from above."""
    steps = np.diff(chain.points, axis=0)
    return cross(steps[:-1], steps[1:])[:, 2]


def _mirrored(spline: Spline) -> Spline:
    rolls = None if spline.rolls is None else -spline.rolls
    return replace(spline, rolls=rolls, widths=None if spline.widths is None else spline.widths[:, ::-1])
