"""Carries a section along a range, and gives the mesh."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, dot, norm
from ..errors import SplineToolsError, warn
from . import spacing
from .caps import cap_faces
from .folds import repair_folds
from .kinks import find_kinks
from .limits import refuse_too_many
from .mitres import MITRE_LIMIT, Mitres
from .path_range import PathRange, Rings, nearest_index
from .profile import SMOOTH_ANGLE, Profile
from .scratch import BLOCK
from .sections import Section, box_section
from .surface import Cap, Surface

_UNSEEN = 0.04  # Of the profile's size.


@dataclass(frozen=True)
class SweepOptions:
    rings: int | None = None
    spacing: float | None = None
    tolerance: float | None = None
    rings_at_waypoints: bool = True
    may_bend: bool = False  # Whether what is straight now may be bent on another frame.
    caps: bool = True
    cap_material: int = 1
    tile: float | None = None
    mitre_limit: float = MITRE_LIMIT
    smooth_angle: float = SMOOTH_ANGLE


@dataclass(frozen=True)
class Sweep:
    surface: Surface
    rings: Rings
    folds: Rings  # One in each bend that was repaired.
    thinned: Rings  # At the corners that are past the mitre limit.
    reach: Floats  # How far the profile goes from the path, in x and in y.
    points: Floats  # Of the profile, as a Cut has them.


def sweep(span: PathRange, section: Section, options: SweepOptions) -> Sweep:
    swept = _sweep(span, section, options)
    tight = np.append(swept.folds.distance, swept.thinned.distance)
    if tight.size and len(kinks := find_kinks(span, tight, float(norm(swept.reach)))):
        where = _places(span, span.rings(kinks.mean(axis=1)))
        warn(f"The path doubles back {where}. The mesh goes straight on.")
        swept = _sweep(span.bridged(kinks), section, options)
    if len(swept.folds):
        warn_of_folds(span, swept.folds)
    if len(swept.thinned):
        where = _places(span, swept.thinned)
        warn(f"The corner {where} is past the mitre limit, and thinner. Raise mitre_limit.")
    return swept


def _sweep(span: PathRange, section: Section, options: SweepOptions) -> Sweep:
    mitres = Mitres(span, section, options.mitre_limit)
    distances = _ring_distances(span, section, mitres, options)
    rings = span.rings(distances[:-1] if span.closed else distances)
    cut = section.cut(rings)

    if len(mitres.at):  # A Python shape shows its size only now.
        mitres = Mitres(span, section, options.mitre_limit)
    axes = mitres.axes(rings)
    axes *= rings.scale[:, None, None]
    vertices = _placed(cut.points, rings.position, axes)

    folds = rings[:0]
    if repair := repair_folds(distances, rings.position, axes, cut.points, span.closed):
        points = np.broadcast_to(cut.points, (*vertices.shape[:2], 2))[repair.rings]
        repaired = rings.position[repair.rings, None] + repair.offsets(points)
        # Where a road goes over a ridge, only its thin underside gives way, which is not worth a word.
        sizes = np.ptp(points, axis=1).max(axis=1) * rings.scale[repair.rings]
        moves = repaired - vertices[repair.rings]
        sideways = np.abs(dot(moves, rings.right[repair.rings, None])).max(axis=1)
        shows = (sideways > 1e-3 * sizes) | (norm(moves).max(axis=1) > _UNSEEN * sizes)
        folds = rings[
            np.unique(
                repair.middles[nearest_index(distances[repair.middles], distances[repair.rings[shows]])]
            )
        ]
        vertices[repair.rings] = repaired

    creased = rings.at(mitres.at[mitres.angles > options.smooth_angle + 1e-3])
    caps = _caps(cut.profile, cut.points) if options.caps and not span.closed else ()
    v = distances / _tile(span, options.tile or cut.profile.texture_width * (abs(rings.scale).mean() or 1))
    surface = Surface(cut.profile, vertices, v, creased, caps, options.cap_material)
    some, scales = slice(None, None, 1 + len(cut.points) // 16), np.abs(rings.scale)
    sizes = np.minimum(scales, scales.mean())[some, None, None] if len(cut.points) > 1 else scales.mean()
    reach = (np.abs(cut.points[some]) * sizes).max(axis=(0, 1))
    return Sweep(surface, rings, folds, rings[rings.at(mitres.at[mitres.limited])], reach, cut.points)


def ring_poses(span: PathRange, distances: Floats, reach: Floats, limit: float) -> tuple[Floats, Floats]:
    """Mitred, and scaled by the curve's radius."""
    rings = span.rings(distances)
    axes = Mitres(span, box_section(reach), limit).axes(rings) * rings.scale[:, None, None]
    return rings.position, np.stack([axes[:, 0], rings.forward, axes[:, 1]], axis=-1)


def warn_of_folds(span: PathRange, folds: Rings) -> None:
    warn(
        f"The path bends more tightly than the mesh is wide {_places(span, folds)}. "
        "The inner edge was drawn in there. Widen the bend, or narrow the mesh."
    )


def _places(span: PathRange, rings: Rings, most: int = 5) -> str:
    """Says where the rings are, by distance and by position."""
    named = [
        f"{distance:.6g} along it, near ({x:.4g}, {y:.4g}, {z:.4g})"
        for distance, (x, y, z) in zip(
            span.on_path(rings.distance[:most]).round(2), rings.position[:most].round(3) + 0.0, strict=True
        )
    ]
    more = f"; and in {len(rings) - most} more places" if len(rings) > most else ""
    return f"at {'; at '.join(named)}{more}"


def _ring_distances(span: PathRange, section: Section, mitres: Mitres, options: SweepOptions) -> Floats:
    if options.rings is None and options.spacing is not None and not section.unpredictable:
        return spacing.by_spacing(span, section, options.spacing)
    fewest = 3 if span.closed else 2
    if options.rings is not None:
        count, mend = options.rings, "Lower rings or sides."
        if count < fewest:
            raise SplineToolsError(f"This path needs at least {fewest} rings, not {count}. Raise rings.")
    elif options.spacing is not None:
        count, mend = (
            max(round(span.length / options.spacing) + (not span.closed), fewest),
            "Raise spacing.",
        )
    else:
        marks = span.knots if options.rings_at_waypoints else np.zeros(0)
        if options.may_bend:
            marks = spacing.for_bending(span)
        needed = spacing.by_need(span, section, mitres, options.tolerance, marks)
        if not section.unpredictable:
            return needed
        count, mend = spacing.even_count(span, needed), "Lower sides."
    refuse_too_many(count * section.point_count, mend)
    return spacing.by_count(span, mitres, count)


def _placed(points: Floats, centres: Floats, axes: Floats) -> Floats:
    """Every ring's points in space, as (rings, points, 3).

    A product of matrices would be shorter, but is slow where numpy has no tuned BLAS. This works on a block
    of rings at a time, which stays in the cache, with the rings along the last axis, where numpy is fastest.
    """
    vertices = np.empty((len(centres), points.shape[1], 3), np.float32)
    frames = np.stack([axes[:, 0].T, axes[:, 1].T, centres.T]).astype(np.float32, "C")
    shares = points.astype(np.float32, copy=False).T[:, :, None]
    weights = np.column_stack([points[0], np.ones(points.shape[1])]).astype(np.float32)
    step = max(BLOCK // vertices[0].size, 64)
    for first in range(0, len(centres), step):
        rings = slice(first, first + step)
        if len(points) == 1:  # In one pass, where all rings have the same points.
            block = np.einsum("pk,kn->pn", weights, frames[..., rings].reshape(3, -1))
        else:
            (x, y), (across, up, origin) = shares[..., rings], frames[..., rings]
            block = np.multiply(x, across, order="C")
            block += np.multiply(y, up, order="C")
            block += origin
        vertices[rings] = block.reshape(len(weights), 3, -1).transpose(2, 0, 1)
    return vertices


def _tile(span: PathRange, wanted: float) -> float:
    """Round a loop the texture must meet itself."""
    return span.length / max(round(span.length / wanted), 1) if span.closed else wanted


def _caps(profile: Profile, points: Floats) -> tuple[Cap, Cap] | tuple[()]:
    def cap(ring: Floats, way: int) -> Cap:
        ring = ring.astype(float)
        if not np.ptp(ring, axis=0).all():
            ring = profile.points
        low, high = ring.min(axis=0), ring.max(axis=0)
        uvs = 0.5 + (ring - (low + high) / 2) * (way, 1) / (high - low).max()
        return Cap([face[::way] for face in cap_faces(ring, profile.islands)], uvs)

    return (cap(points[0], 1), cap(points[-1], -1)) if profile.islands else ()
