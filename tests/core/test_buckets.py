import numpy as np
import pytest

from splinetools.core.ground.buckets import Buckets


def tiles(random):
    low = np.mgrid[:12, :9].reshape(2, -1).T * 5.025 + 300
    return low, low + 5.025


def scattered(random):
    low = random.uniform(-50, 50, (200, 2))
    return low, low + random.choice([0, 1e-4, 3, 40], (200, 2), p=[0.1, 0.1, 0.75, 0.05])


def in_a_line(random):
    low = np.column_stack([np.arange(30.0), np.zeros(30)])
    return low, low + (1, 0)


@pytest.mark.parametrize("boxes", [tiles, scattered, in_a_line])
def test_every_box_that_holds_a_point_is_found_also_on_its_edge(boxes):
    random = np.random.default_rng(1)
    low, high = boxes(random)
    shares = random.choice([-0.3, -1e-3, 0, 1e-9, 1e-3, 2e-3, 0.3, 0.5, 0.999, 1, 1.001], (20, *low.shape))
    points = (low + shares * (high - low)).reshape(-1, 2)
    holds = ((points[:, None] >= low) & (points[:, None] <= high)).all(axis=2)
    rows, found = Buckets(low, high).pairs(points)
    assert (np.diff(rows) >= 0).all()
    assert sorted(np.column_stack([rows, found]).tolist()) == np.argwhere(holds).tolist()
