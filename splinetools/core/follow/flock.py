"""A loose formation: each member has a lane of its own beside the path, and drifts within it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, norm

_ROOM = 1.9  # Of a member's size. What is over 1 is for its drift, and for the inside of bends.
_WAVES = 3


@dataclass(frozen=True)
class Flock:
    count: int
    size: float
    """Across a ball round the largest member."""
    spread: float
    seed: int
    is_flat: bool
    """Whether it keeps to a ground."""

    @cached_property
    def _cell(self) -> float:
        """A few members with much room take all of it."""
        across = self.count ** (1 / 2 if self.is_flat else 1 / 3)
        return float(max(_ROOM * self.size, 2 * self.spread / (across + 1)))

    @cached_property
    def _drift(self) -> float:
        return min((self._cell - 1.1 * self.size) / 2, self.spread)

    @cached_property
    def _lanes(self) -> Floats:
        """The leader's is first, on the path."""
        steps = np.arange(-(reach := int((self.spread - self._drift) / self._cell)), reach + 1) * self._cell
        lanes = np.stack(np.meshgrid(steps, [0.0] if self.is_flat else steps), axis=-1).reshape(-1, 2)
        lanes = lanes[(norm(lanes) <= self.spread - self._drift) & lanes.any(axis=1)]
        return np.vstack([(0, 0), np.random.default_rng(self.seed).permutation(lanes)])

    @property
    def spacing(self) -> float:
        """From one member to the next along the path, for those that share a lane to keep clear."""
        return (self._cell if len(self._lanes) > 1 else _ROOM * self.size) / len(self._lanes)

    def lane(self, rank: int) -> Floats:
        return np.asarray(self._lanes[rank % len(self._lanes)])

    def strays(self, rank: int, travel: Floats, lap: float | None) -> tuple[Floats, Floats]:
        """To the right and up, and how fast those change along the way. On a `lap` they come round again."""
        chance = np.random.default_rng([self.seed, rank]).random((2, _WAVES, 2))
        rates = 2 * np.pi / (self._cell * (12 + 30 * chance[0]))
        if lap:
            rates = np.maximum(np.round(rates * lap / (2 * np.pi)), 1) * 2 * np.pi / lap
        phases = travel[:, None, None] * rates + 2 * np.pi * chance[1]
        reach = (
            bool(rank) * self._drift / _WAVES * (np.array([1, 0]) if self.is_flat else np.full(2, 0.5**0.5))
        )
        return self.lane(rank) + reach * np.sin(phases).sum(axis=1), reach * (rates * np.cos(phases)).sum(
            axis=1
        )
