"""What can be done to a path of straight lines: round its corners, or let its spans hang."""

from dataclasses import replace

import numpy as np

from .arrays import Floats, Ints, Z, across, divide, dot, lerp, norm, unit
from .spline import Spline

_ARC_PIECES = 4
"""Cubics to an arc. With four, a half circle is true to five millionths of its radius."""


def _straight(starts: Floats, ends: Floats) -> Floats:
    return lerp(starts[:, None], ends[:, None], np.linspace(0, 1, 4)[:, None])


def rounded(spline: Spline, radius: float) -> tuple[Spline, Ints]:
    """With an arc at each corner, whose middle is the waypoint's new place.

    Also returns the corners that had to take a smaller radius, since their lines are too short.
    """
    starts, ends = spline.control[:, 0], spline.control[:, 3]
    lengths, leaving = norm(ends - starts), unit(ends - starts)
    arriving = np.roll(leaving, 1, axis=0)
    angles = np.arccos(np.clip(dot(arriving, leaving), -1, 1))
    angles[(angles < 1e-6) | (angles > np.pi - 1e-6)] = 0
    angles[0] *= spline.closed
    wanted = radius * np.tan(angles / 2)
    room = np.minimum(divide(lengths, wanted + np.roll(wanted, -1), 1.0), 1)
    share = np.minimum(room, np.roll(room, 1))
    setback, radii = wanted * share, (radius * share)[:, None, None]

    inwards = unit(across(leaving, arriving))[:, None]
    turns = (angles[:, None] * np.linspace(0, 1, _ARC_PIECES + 1))[..., None]
    entry = (starts - arriving * setback[:, None])[:, None]
    points = entry + radii * (arriving[:, None] * np.sin(turns) + inwards * (1 - np.cos(turns)))
    handles = (
        radii
        * 4
        / 3
        * np.tan(turns[:, 1:2] / 4)
        * (arriving[:, None] * np.cos(turns) + inwards * np.sin(turns))
    )
    arcs = np.stack(
        [points[:, :-1], (points + handles)[:, :-1], (points - handles)[:, 1:], points[:, 1:]], axis=2
    )
    lines = _straight(
        points[:, -1],
        np.roll(points[:, 0], -1, axis=0) if spline.closed else np.vstack([points[1:, 0], ends[-1]]),
    )

    # From the middle of each arc: its second half, the line, and the first half of the next.
    half, has_arc = _ARC_PIECES // 2, angles > 0
    pieces = np.concatenate([arcs[:, half:], lines[:, None], np.roll(arcs[:, :half], -1, axis=0)], axis=1)
    has_line = lengths - setback - np.roll(setback, -1) > 1e-9 * lengths
    kept = np.column_stack([*[has_arc] * half, has_line, *[np.roll(has_arc, -1)] * half])
    firsts = np.append(0, np.cumsum(kept.sum(axis=1))).astype(float)
    tight = np.flatnonzero(has_arc & (share < 0.999))
    return replace(spline, control=pieces[kept], marks=firsts[spline.marks.astype(int)]), tight


def rounded_from_above(spline: Spline, radius: float) -> Spline:
    """With arcs that are true on a map. Its heights go evenly from waypoint to waypoint."""
    heights = np.append(spline.control[:, 0, 2], spline.control[-1, 3, 2])
    level = replace(spline, control=spline.control * (1, 1, 0), marks=np.arange(len(heights), dtype=float))
    arcs = rounded(level, radius)[0]
    parameters = np.arange(len(arcs.control))[:, None] + np.linspace(0, 1, 4)
    arcs.control[..., 2] = np.interp(parameters, arcs.marks, heights)
    return replace(spline, control=arcs.control, marks=arcs.marks[spline.marks.astype(int)])


def sagged(spline: Spline, sag: float) -> Spline:
    """Each straight segment hangs as a parabola, with its middle this share of its chord lower."""
    control = spline.control.copy()
    chords = norm(control[:, 3] - control[:, 0])
    is_straight = norm(np.diff(control, axis=1)).sum(axis=1) < chords * (1 + 1e-9)
    control[:, 1:3] -= (4 / 3 * sag * chords * is_straight)[:, None, None] * Z
    return replace(spline, control=control)
