"""Where a result's mesh lies in its own object.

A result that is moved alone keeps that offset from its path. One that is moved together with its path, as
with a whole scene, must not move twice: so that move is taken out of the mesh when it is rebuilt.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from ...core.arrays import Floats, transform
from ...core.errors import SplineToolsError
from ...core.path import Path
from ..motion import is_animated
from ..path import read_path
from ..recipe import Recipe
from ..sampling import current_matrices

_UNMOVED = np.eye(4)


def into_own_space(recipe: Recipe[Any]) -> Floats | None:
    """The matrix from the world to the mesh. None if there is no need of one."""
    space = recipe.recall("space")
    return None if space is None else np.array(space)


def note_path(recipe: Recipe[Any], path: Path) -> Floats:
    """Remembers a few of its points, by which to tell later how it has moved."""
    points = np.append(path.spline.control[:, 0], path.spline.control[-1:, -1], axis=0)
    landmarks: Floats = points[np.linspace(0, len(points) - 1, 4).astype(int)]
    recipe.remember(landmarks=landmarks.tolist())
    return landmarks


def note_move(recipe: Recipe[Any]) -> None:
    """An object that is animated is meant to carry its mesh away."""
    now, before = current_matrices([recipe.owner])[0], np.array(recipe.recall("matrix", _UNMOVED))
    if (now == before).all() or not np.linalg.det(now) or is_animated(recipe.owner):
        return
    recipe.remember(matrix=now.tolist())
    with suppress(SplineToolsError):  # The next build will say what is wrong with the path.
        settings, move = recipe.settings, now @ np.linalg.inv(before)
        old = np.array(recipe.recall("landmarks", np.zeros((1, 3))))
        new = note_path(recipe, read_path(settings.path, settings.spline))
        if np.abs(new - transform(move, old)).max() < np.abs(new - old).max() / 2:
            space = np.array(recipe.recall("space", _UNMOVED)) @ np.linalg.inv(move)
            recipe.remember(space=space.tolist())
