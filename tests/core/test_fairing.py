"""Least squares over time, against numpy's own."""

import numpy as np
import pytest

from splinetools.core.walk.fairing import Term, best_step


@pytest.mark.parametrize("count", [2, 3, 4, 7, 16, 37])
def test_the_step_is_that_of_dense_least_squares(count):
    rng = np.random.default_rng(count)
    is_free = rng.random((count, 3)) < 0.8
    terms = [
        Term(rng.normal(size=count), {n: rng.normal(size=count) for n in own}, rng.random(count), 50.0)
        for own in ([0], [1], [2], [0, 1], [0, 2])
    ]
    found = best_step(terms, is_free)

    is_free[[0, -1]] = False
    second = np.diff(np.pad(np.eye(count), ((1, 1), (0, 0)), "edge"), 2, axis=0)
    rows, errors = [], []
    for term in terms:
        slopes = np.stack([np.diag(term.slopes.get(n, np.zeros(count))) for n in range(3)], axis=2)
        for costs in (np.diag(term.weights**0.5), term.stiffness**0.5 * second):
            rows.append(costs @ slopes[:, is_free])
            errors.append(costs @ term.errors)
    expected = np.zeros((count, 3))
    expected[is_free] = np.linalg.lstsq(np.vstack(rows), -np.concatenate(errors), rcond=None)[0]
    assert found == pytest.approx(expected, abs=1e-8)
