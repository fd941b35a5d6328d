"""What the tools that work along a path share: following, extruding and placing."""

from collections.abc import Collection
from typing import ClassVar

from bpy.types import Object

from ...blender.types import Layout, Properties, curve_of
from ...core.errors import SplineToolsError
from ...engine.recipe import AnyRecipe
from ..fields import Extras
from ..operators import CommandOperator
from ..panels import draw_settings
from ..recipes import SelectObject
from ..selection import Selection


class AlongPath(CommandOperator):
    needs: ClassVar[str]
    """Says what to select."""

    @classmethod
    def path_in(cls, selection: Selection) -> Object:
        if selection.path_in_use is None:
            raise SplineToolsError(cls.needs)
        return selection.path_in_use

    @classmethod
    def riders_in(cls, selection: Selection) -> list[Object]:
        """One at least. That which `object` names comes first."""
        riders = selection.riders(cls.path_in(selection))
        if "object" in selection.named:
            return [selection.named["object"], *riders]
        if not riders:
            raise SplineToolsError(cls.needs)
        return riders

    def unused(self, selection: Selection) -> set[str]:
        return super().unused(selection) | _unused_on(selection.path_in_use, self)


def draw_along_path(
    layout: Layout,
    recipe: AnyRecipe,
    first: tuple[str, ...] = (),
    extras: Extras | None = None,
    without: Collection[str] = (),
) -> None:
    """The result may well hide its path in the viewport, so a button selects that."""
    path = recipe.stored.path
    if path:
        SelectObject.button(layout, path, "Select Path")
    draw_settings(
        layout, recipe, ("path", *first), {*without, *_unused_on(path, recipe.stored)}, extras=extras
    )


def _unused_on(path: Object | None, holder: Properties) -> set[str]:
    has_one_spline = path and path.type == "CURVE" and len(curve_of(path).splines) == 1
    return {"spline"} if has_one_spline and holder.spline < 0 else set()
