"""Up along a moving path that swings about the vertical, as a tentacle or a hanging cable does.

Level up has no meaning there, and would spin round as the path passes. So such a path keeps the up that it
starts with on the first frame of its motion, and has no twist from there on.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Floats, Z, dot, norm, unit
from ...core.errors import SplineToolsError
from ...core.path import Path
from ...core.spline import Spline
from .drawn import Splines

_WIDEST, _STEEP, _NEAREST = np.cos(np.radians([60, 45, 12]))
"""Its start keeps within the first angle of the vertical, and passes within the last."""
SAMPLES = 33


def without_spin(frames: Iterable[Splines], sample: Callable[[], list[Splines]]) -> Iterator[Splines]:
    """`sample` gives the splines on frames that are spread over the whole motion, if there is any."""
    ups: dict[int, Floats] | None = None
    for splines in frames:
        if ups is None:
            steep = [index for index, each in enumerate(splines) if _starts_steeply(each)]
            samples = sample() if steep else []
            found = {
                index: _up_at_pole([each[index] for each in samples if index < len(each)]) for index in steep
            }
            ups = {index: up for index, up in found.items() if up is not None}
        yield [_with_up(each, ups.get(index)) for index, each in enumerate(splines)] if ups else splines


def _start(spline: Spline) -> Floats:
    steps = spline.control[0, 1:] - spline.control[0, 0]
    return unit(steps[np.argmax(norm(steps) > 1e-6 * norm(steps).max())])


def _starts_steeply(spline: Spline | SplineToolsError) -> bool:
    if not isinstance(spline, Spline) or spline.closed or spline.up == "WAYPOINTS":
        return False
    return bool(abs(_start(spline)[2]) > _WIDEST)


def _up_at_pole(samples: Sequence[Spline | SplineToolsError]) -> Floats | None:
    """The up that it has when it starts straight up or down. None if it does not swing."""
    splines = [each for each in samples if isinstance(each, Spline) and _starts_steeply(each)]
    if not splines or len(splines) < len(samples):
        return None
    starts = np.array([_start(each) for each in splines])
    passes = np.abs(starts[:, 2]).max() > _NEAREST or (starts[:, :2] @ starts[:, :2].T).min() < 0
    if not passes or np.ptp(np.sign(starts[:, 2])) or not any(map(_has_no_level, splines)):
        return None
    up = Path(replace(splines[0], rolls=None)).frames(0).up[0]
    return _turned(up, starts[0], Z * np.sign(starts[0, 2]))


def _has_no_level(spline: Spline) -> bool:
    """A stretch that is not steep would say which way is up."""
    chords = spline.control[:, 3] - spline.control[:, 0]
    return spline.up == "MIN_TWIST" or bool((np.abs(chords[:, 2]) >= _STEEP * norm(chords)).all())


def _with_up(spline: Spline | SplineToolsError, at_pole: Floats | None) -> Spline | SplineToolsError:
    if at_pole is None or not isinstance(spline, Spline):
        return spline
    ups, start = np.zeros((len(spline.marks), 3)), _start(spline)
    ups[0] = _turned(at_pole, Z * np.copysign(1, start[2]), start)
    return replace(spline, up="WAYPOINTS", ups=ups)


def _turned(normal: Floats, forward: Floats, onto: Floats) -> Floats:
    """By the shortest turn."""
    return normal - (forward + onto) * dot(normal, onto) / (1 + dot(forward, onto))
