"""Bezier curves. `control` is shaped (curves, control points, dimensions), with one t a curve."""

import math
from collections.abc import Callable

import numpy as np

from .arrays import Floats, Ints, dot, lerp, norm

FIT_TOLERANCE = 1e-5
"""How far cubic pieces may stray from the curve that they stand for, as a share of its size."""

Evaluate = Callable[[Ints, Floats], tuple[Floats, Floats]]
"""Gives points and derivatives for spans and for t, 0 to 1, within each."""


def de_casteljau(control: Floats, t: Floats) -> Floats:
    """Repeated interpolation, for any degree."""
    while control.shape[1] > 1:
        control = lerp(control[:, :-1], control[:, 1:], t[:, None, None])
    return control[:, 0]


def polynomial(control: Floats, t: Floats) -> Floats:
    """The same point of a cubic, from its polynomial."""
    s = 1 - t
    inner = 3 * t * s
    weights = np.array([s * s * s, inner * s, inner * t, t * t * t])
    point: Floats = np.einsum("kn,dkn->dn", weights, control.T).T
    return point


def velocity_terms(control: Floats) -> tuple[Floats, Floats, Floats]:
    """a, b and c of each cubic's derivative, a t^2 + b t + c."""
    d0, d1, d2 = 3 * np.diff(control, axis=1).transpose(1, 0, 2)
    return d0 - 2 * d1 + d2, 2 * (d1 - d0), d0


def runs_backwards(control: Floats) -> Ints:
    """The cubics that somewhere move against the line from their start to their end.

    One that sets off just past a right angle to that line is only a tight bend.
    """
    chord = control[:, 3] - control[:, 0]
    a, b, c = velocity_terms(control)
    slowest = np.clip(-dot(b, chord) / np.where(dot(a, chord) > 0, 2 * dot(a, chord), np.inf), 0, 1)[:, None]
    velocities = np.stack([c, (a * slowest + b) * slowest + c, a + b + c])
    against = -dot(velocities, chord) > np.maximum(0.2 * norm(velocities), 1e-6 * norm(chord)) * norm(chord)
    return np.flatnonzero(against.any(axis=0))


def fit_cubics(evaluate: Evaluate, spans: int, places: int = 3) -> Floats:
    """Cubic pieces, the same number for each span, that match a smooth curve's points and derivatives.

    The first `places` columns are x, y and z, over and over. Any others only come along.
    """
    pieces = 1
    while True:
        span, start = np.repeat(np.arange(spans), pieces), np.tile(np.arange(pieces) / pieces, spans)
        (b0, v0), (b3, v3) = evaluate(span, start), evaluate(span, start + 1 / pieces)
        control = np.stack([b0, b0 + v0 / (3 * pieces), b3 - v3 / (3 * pieces), b3], axis=1)
        miss = size = 0.0
        for t in (0.25, 0.5, 0.75):
            exact = evaluate(span, start + t / pieces)[0][:, :places]
            misses = polynomial(control, np.full(len(span), t))[:, :places] - exact
            miss = max(miss, norm(misses.reshape(-1, 3)).max())
            size = max(size, np.ptp(np.vstack([exact, b0[:, :places], b3[:, :places]]), axis=0).max())
        if miss <= FIT_TOLERANCE * size or pieces >= 4096:
            return control
        pieces *= 2


def as_cubics(points: Floats) -> Floats:
    """The one Bezier curve of degree N - 1 that N control points give, as cubic pieces even in t.

    With a first axis of frames, each frame gets as many pieces as the hardest needs.
    """
    if points.ndim == 2:
        return _fitted(points, 3)
    control = _fitted(np.hstack(list(points)), 3 * len(points))
    return np.moveaxis(control.reshape(-1, 4, len(points), 3), 2, 0)


def _fitted(points: Floats, places: int) -> Floats:
    derivative = (len(points) - 1) * np.diff(points, axis=0)
    return fit_cubics(lambda _, t: (_one_curve(points, t), _one_curve(derivative, t)), 1, places)


def _one_curve(points: Floats, t: Floats) -> Floats:
    degree = len(points) - 1
    if degree <= 24 and points.shape[1] == 3:
        return de_casteljau(np.broadcast_to(points, (len(t), *points.shape)), t)
    # De Casteljau's work grows with the square of the degree; Bernstein's weights give the same point.
    k = np.arange(degree + 1)
    log_factorial = np.array([math.lgamma(i + 1) for i in range(degree + 1)])
    log_t, log_s = (np.log(np.maximum(x, 1e-300))[:, None] for x in (t, 1 - t))
    logs = log_factorial[-1] - log_factorial - log_factorial[::-1] + k * log_t + (degree - k) * log_s
    weights: Floats = np.exp(logs)
    return weights @ points


def part_of(control: Floats, start: Floats, end: Floats) -> Floats:
    """Of each cubic, the stretch from one t to another, as a cubic of its own."""
    a, b, c = velocity_terms(control)
    first, last = (((a * t[:, None] + b) * t[:, None] + c) * (end - start)[:, None] / 3 for t in (start, end))
    b0, b3 = polynomial(control, start), polynomial(control, end)
    return np.stack([b0, b0 + first, b3 - last, b3], axis=1)
