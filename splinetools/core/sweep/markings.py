"""The textures of a road and its kerbs, as linear colours shaped (along, across, 3)."""

import re

import numpy as np

from ..arrays import Floats, Triple

ROAD, KERB, PLAIN_KERB, LINING = "Road", "Kerb", "Plain Kerb", "Tunnel Lining"
ASPHALT: Triple = (0.05, 0.05, 0.055)
CONCRETE: Triple = (0.45, 0.45, 0.43)
WHITE: Triple = (0.8, 0.8, 0.8)

_ACROSS, _ALONG = 512, 128
_EDGE_LINE, _LINE_WIDTH = 0.035, 0.016  # As shares of the road's width.
_PAINT = 16.0  # Times as bright as the asphalt.


def road_name(lanes: int) -> str:
    """That of its material."""
    return ROAD if lanes == 2 else f"{ROAD} with {lanes} Lane{'s' * (lanes > 1)}"


def lanes_of(name: str) -> int | None:
    found = re.fullmatch(rf"{ROAD}(?: with (\d+) Lanes?)?", name)
    return int(found[1] or 2) if found else None


def texture_of(name: str, colour: Triple) -> Floats | None:
    """None for a material of one colour."""
    if lanes := lanes_of(name):
        return _road(lanes)[..., None] * colour
    return _stripes() * colour if name == KERB else None


def _road(lanes: int) -> Floats:
    """U runs from edge to edge, and V repeats every road's width unless a tile is set."""
    u, v = np.meshgrid(_centres(_ACROSS), _centres(_ALONG))
    half_width = _LINE_WIDTH / 2 * min(1, 3 / lanes)

    def line(distance: Floats) -> Floats:
        return np.asarray(np.clip((half_width - distance) * _ACROSS + 0.5, 0, 1))

    edges = line(abs(np.minimum(u, 1 - u) - _EDGE_LINE * min(1, 3 / lanes)))
    dashes = sum(line(abs(u - lane / lanes)) for lane in range(1, lanes)) * (v < 0.5)
    grain = np.random.default_rng(0).uniform(0.9, 1.1, u.shape)
    return np.asarray(np.maximum(grain, _PAINT * (edges + dashes)))


def _stripes() -> Floats:
    is_red = _centres(_ALONG) * 4 % 1 < 0.5
    return np.where(is_red[:, None, None], (0.75, 0.04, 0.04), np.ones((1, 4, 3)))


def _centres(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count
