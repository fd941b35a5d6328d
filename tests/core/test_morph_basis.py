import numpy as np
import pytest

from splinetools.core import morph_basis
from splinetools.core.morph_basis import MorphFit


def fitted(frames):
    fit = MorphFit(frames[0])
    for each in frames[1:]:
        fit.add(each)
    morph = fit.morph()
    return morph, np.linalg.norm(morph.on_frames(np.arange(len(frames))) - frames, axis=2).max()


def mixtures(shapes, frames=200, seed=0):
    dice = np.random.default_rng(seed)
    return np.tensordot(dice.normal(size=(frames, shapes)), dice.normal(size=(shapes, 300, 3)), 1)


@pytest.mark.parametrize("shapes", [0, 1, 5, 70])
@pytest.mark.parametrize("offset", [0, 5000])
def test_it_takes_as_many_targets_as_the_motion_has_shapes(shapes, offset):
    morph, error = fitted((mixtures(shapes) + offset).astype(np.float32))
    assert len(morph.targets) == shapes
    assert error < 0.01
    assert ((morph.weights >= 0) & (morph.weights <= 1)).all()


def test_one_vertex_that_twitches_once_is_not_lost():
    frames = mixtures(3)
    frames[150, 7, 2] += 0.2
    morph, error = fitted(frames)
    assert (len(morph.targets), error < 0.01) == (4, True)


def test_past_the_limit_it_says_how_far_it_is_off(monkeypatch):
    monkeypatch.setattr(morph_basis, "MAX_TARGETS", 10)
    frames = mixtures(100)
    morph, error = fitted(frames)
    assert len(morph.targets) == 10
    assert morph.error >= 0.8 * error / np.sqrt(frames.var(axis=0).sum(axis=1).max()) > 0.01


def test_a_vertex_is_left_out_of_the_targets_that_it_does_not_need():
    frames = mixtures(3)
    frames[:, :30] += 0.05 * mixtures(40, seed=1)[:, :30]
    morph, error = fitted(frames)
    assert error < 0.01 * np.sqrt(frames.var(axis=0).sum(axis=1).max())
    assert len(morph.targets) == 43
    assert morph.targets[:, 30:].any(axis=2).mean() < 0.5


def test_a_still_vertex_far_away_does_not_make_the_others_rough():
    frames = 0.1 * mixtures(5)
    frames[:, 0] = 500_000
    assert fitted(frames)[1] < 0.002
