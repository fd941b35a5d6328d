"""Brings extrusions and placements from earlier releases up to today's format."""

import numpy as np

from ...blender import objects, rollback
from ...blender.meshes import shading_of
from ...blender.sampling import current_matrices
from ...blender.types import curve_of, mesh_of
from ...core.digest import digest
from ...engine.migrations import migration
from ...engine.recipe import AnyRecipe
from ..path import path_moves
from ..path.modified import has_line_modifiers
from ..path.reading import unmodified_spline
from .materials import stock_name
from .procedural import look_of_new
from .radius import note_radii
from .space import Space, note_path
from .written import Written


@migration("extrude", "place", to=2)
def keep_spline(recipe: AnyRecipe) -> None:
    """Version 1 took the first spline if none was set."""
    if recipe.settings.spline is None and len(curve_of(recipe.settings.path).splines) > 1:
        rollback.assign(recipe.stored, "spline", 0)


@migration("extrude", "place", to=2)
def keep_radius(recipe: AnyRecipe) -> None:
    """Version 1 took every radius as it is."""
    note_radii(recipe, unit=1.0)


@migration("place", to=2)
def keep_spacing(recipe: AnyRecipe) -> None:
    """Version 1 measured along the path, whatever the offset."""
    if recipe.settings.side != "CENTRE" or any(recipe.settings.offset):
        rollback.assign(recipe.stored, "along_path", True)


@migration("place", to=2)
def note_shading(recipe: AnyRecipe) -> None:
    """Version 1 kept no record of it. It is taken for the source's, and not the user's."""
    Written.of(recipe).shading = shading_of(mesh_of(recipe.owner))


@migration("extrude", "place", to=2)
def note_materials(recipe: AnyRecipe) -> None:
    """Version 1 kept no record of how a stock material was made, which tells whether it was edited."""
    for slot in recipe.owner.material_slots:
        if slot.material and (name := stock_name(slot.material)):
            objects.note_look(slot.material, look_of_new(name))


@migration("extrude", "place", to=2)
def check_path(recipe: AnyRecipe) -> None:
    """The path may have been edited while the add-on was off."""
    path, noted = recipe.settings.path, Space.of(recipe)
    if path_moves(path):  # Version 1 kept such a result on its path, wherever its object was.
        matrix = current_matrices([recipe.owner])[0]
        noted.matrix, noted.space = matrix.tolist(), np.linalg.pinv(matrix).tolist()
        note_path(recipe)
    elif has_line_modifiers(path):  # Version 1 did not see them.
        was_edited = noted.path != digest(unmodified_spline(path, recipe.settings.spline).control)
        recipe.set(fingerprint="" if was_edited else recipe.item.fingerprint)
        note_path(recipe)
    elif note_path(recipe):
        recipe.set(fingerprint="")
