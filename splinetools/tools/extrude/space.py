"""Where a result's mesh lies in its own object.

A result that is moved alone keeps that offset from its path. One that moves as its path changes, because
it was selected with it or hangs on it, must not move twice: that move is taken out of the rebuilt mesh.
"""

from contextlib import suppress

import numpy as np

from ...blender.motion import is_animated
from ...blender.sampling import current_matrices
from ...core.arrays import Floats
from ...core.digest import digest
from ...core.errors import SplineToolsError
from ...core.path import Path
from ...engine.recipe import AnyRecipe
from ..path import read_path

_UNMOVED = np.eye(4)


def into_own_space(recipe: AnyRecipe) -> Floats | None:
    """The matrix from the world to the mesh. None if there is no need of one."""
    space = recipe.recall("space")
    return None if space is None else np.array(space)


def note_path(recipe: AnyRecipe, path: Path) -> bool:
    """Gives whether it has changed since it was last noted."""
    before, now = recipe.recall("path"), digest(path.spline.control)
    recipe.remember(path=now)
    return bool(now != before)


def note_move(recipe: AnyRecipe) -> None:
    """An object that is animated is meant to carry its mesh away."""
    now, before = current_matrices([recipe.owner])[0], np.array(recipe.recall("matrix", _UNMOVED))
    if (now == before).all() or not np.linalg.det(now) or is_animated(recipe.owner):
        return
    recipe.remember(matrix=now.tolist())
    with suppress(SplineToolsError):  # The next build will say what is wrong with the path.
        settings = recipe.settings
        if note_path(recipe, read_path(settings.path, settings.spline)):
            space = np.array(recipe.recall("space", _UNMOVED)) @ before @ np.linalg.inv(now)
            recipe.remember(space=space.tolist())
