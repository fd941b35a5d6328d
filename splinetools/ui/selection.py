"""What the selection stands for. The order in which things were selected never matters."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object

from ..blender import edits
from ..blender.objects import ancestors, in_natural_order
from ..blender.skeleton import armature_of
from ..blender.types import Context, Struct
from ..core.arrays import Floats, transform
from ..engine import live
from ..engine.recipe import AnyRecipe, recipe_of, recipes_of, stored_items
from ..engine.tool import TOOLS
from ..tools.path import paths_of
from ..tools.path.settings import objects_of
from ..tools.path.tool import PATH

PATH_TOOLS = ("build_path", "import_path")
SHOWN_PATH = "splinetools_path"
"""A panel that has found the path puts it into the context, to spare each of its buttons the search."""

_MAX_SEARCHED = 8
_searched: dict[int, tuple[int, str]] = {}
_last_found: list[tuple[int, int]] = []
"""The session_uid of a waypoint and of its path."""


class Selection:
    """Made anew for each poll and each draw, since references to objects do not outlive undo."""

    def __init__(self, context: Context, given: Mapping[str, object] | None = None) -> None:
        """`given` are an operator's properties. An object that one of them names has that role alone."""
        self.context = context
        self.named: dict[str, Struct] = {
            role: found
            for role, name in (given or {}).items()
            if isinstance(name, str) and (found := bpy.data.objects.get(name))
        }

    @cached_property
    def active(self) -> Object | None:
        """The active object, if it is selected or is being posed or edited."""
        active = self.context.view_layer.objects.active
        return active if active and (active.select_get() or active.mode != "OBJECT") else None

    @cached_property
    def objects(self) -> list[Object]:
        """The active one first."""
        others = [each for each in self.context.view_layer.objects.selected if each and each != self.active]
        return [self.active, *others] if self.active else others

    def besides(self, taken: Iterable[Object | None]) -> list[Object]:
        """The selected objects that have no role yet, by name."""
        left_out = {*taken, *self.named.values()}
        return in_natural_order(each for each in self.objects if each not in left_out)

    @cached_property
    def path(self) -> Object | None:
        """A selected curve, or the path of a selected waypoint. One that a tool made comes first."""
        known: Object | None = self.named.get("path") or getattr(self.context, SHOWN_PATH, None)
        if known:
            return known
        curves = [each for each in self.objects if each.type == "CURVE" and each not in self.named.values()]
        if made := [each for each in curves if holds(each, *PATH_TOOLS)]:
            return made[0]
        empties = [each for each in self.objects if each.type == "EMPTY"]
        return (
            _path_through(empties) or _longest(curves) or _path_through(self.objects) or self._bereft_path()
        )

    def _bereft_path(self) -> Object | None:
        """That of the waypoint which was selected, and has just been deleted."""
        if self.objects or self.context.view_layer.objects.active or not _last_found:
            return None
        (waypoint, path), present = _last_found[0], {e.session_uid: e for e in self.context.scene.objects}
        if waypoint in present:
            _last_found.clear()
        return None if waypoint in present else present.get(path)

    @cached_property
    def path_in_use(self) -> Object | None:
        """A road hides its path, so whatever was made along a path stands for it."""
        return self.path or next(filter(None, map(path_under, self.objects)), None)

    def riders(self, path: Object) -> list[Object]:
        """What is selected to go along the path: not its waypoints, nor what was made along it.

        Another path does only if nothing else is selected.
        """
        if self.objects == [path]:  # Spares a long path the reading of its waypoints.
            return []
        chosen = wholes([each for each in self.besides(_with_waypoints(path)) if path_under(each) != path])
        found = [each for each in chosen if each not in self.named.values()]
        of_paths = {one for each in found if holds(each, *PATH_TOOLS) for one in _with_waypoints(each)}
        return [each for each in found if each not in of_paths] or found

    def targets_for(self, owner: Object) -> list[Object]:
        """The selected objects that are no part of it, nor the path or the ground that it is on."""
        own = [owner, *ancestors(owner)]
        ways = [
            getattr(recipe.stored, role, None)
            for each in own
            for recipe in recipes_of(each)
            for role in ("path", "ground")
        ]
        return [
            each
            for each in self.besides([*own, *ways])
            if armature_of(each) != owner and not (each.type == "MESH" and each.parent == owner)
        ]

    def ground_under(self, line: Sequence[Object]) -> Object | None:
        """A selected mesh that is wide and low, and spreads under most of a path or of its waypoints."""
        meshes = (each for each in self.besides(line) if each.type == "MESH" and not path_under(each))
        ground = self.named.get("ground") or widest(meshes)
        if ground is None or "ground" in self.named:
            return ground
        (low, high), (first, last) = _box([ground]), _box(line)
        size, shared = high - low, np.minimum(high, last) - np.maximum(low, first)
        is_under = (shared[:2] >= 0.5 * (last - first)[:2]).all() and size[:2].min() > 0.2 * (
            last - first
        ).max()
        return ground if is_under and size[2] < size[:2].max() else None

    def recipes(self, *tools: str) -> list[AnyRecipe]:
        """Those of the active object, or else of the first selected one that has any."""
        holder = next((each for each in self.objects if holds(each, *tools)), None)
        return [recipe for recipe in recipes_of(holder) if recipe.tool.name in tools] if holder else []


def holds(holder: Object, *tools: str) -> bool:
    """Whether it has a result of one of these tools, or of any if none is named."""
    return any(item.tool in (tools or TOOLS) for item in stored_items(holder))


def _with_waypoints(path: Object) -> list[Object]:
    recipe = recipe_of(path, PATH)
    return [path, *(objects_of(recipe) if recipe else ())]


def wholes(chosen: list[Object]) -> list[Object]:
    """A child goes with its parent, as the wheels of a car do, and a skin stands for the rig over it."""
    among = dict.fromkeys(
        rig if (rig := armature_of(each)) and rig in ancestors(each) else each for each in chosen
    )
    return [each for each in among if among.keys().isdisjoint(ancestors(each))]


def lies_along(mesh: Object, path: Object) -> bool:
    """Whether a good part of the path may be on it, seen from above, as on a flight of stairs."""
    (low, high), (first, last) = _box([mesh])[:, :2], _box([path])[:, :2]
    shared, way = np.minimum(high, last) - np.maximum(low, first), last - first
    return bool((shared >= 0).all() and shared[way.argmax()] >= 0.15 * way.max())


def path_under(made: Object) -> Object | None:
    """The path along which an extrusion or a placement runs."""
    return next(
        (each.stored.path for each in recipes_of(made) if each.tool.name in ("extrude", "place")), None
    )


def widest(meshes: Iterable[Object]) -> Object | None:
    return max(meshes, key=lambda each: float(np.ptp(_box([each]), axis=0)[:2].prod()), default=None)


def _box(chosen: Sequence[Object]) -> Floats:
    """The low and the high corner, in the world."""
    corners = np.concatenate([transform(np.array(e.matrix_world), np.array(e.bound_box)) for e in chosen])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def results_on(path: Object) -> list[AnyRecipe]:
    """What is built along it, or follows it."""
    recipes = (each for owner in in_natural_order(live.owners()) for each in recipes_of(owner))
    return [each for each in recipes if getattr(each.stored, "path", None) == path]


def is_flat(shape: Object, within: float) -> bool:
    """Whether it lies in its own XY plane, within this share of its size."""
    x, y, z = (high - low for low, high in zip(shape.bound_box[0], shape.bound_box[6], strict=True))
    return bool(z <= within * max(x, y))


def _path_through(candidates: list[Object]) -> Object | None:
    """That of the first waypoint among them. Each search walks the scene, so it holds until the next edit."""
    for each in candidates[:_MAX_SEARCHED]:
        edit, name = _searched.get(each.session_uid, (None, ""))
        if edit != edits.last_edit():
            if len(_searched) > _MAX_SEARCHED:
                _searched.clear()
            name = next((path.name for path in paths_of(each)), "")
            _searched[each.session_uid] = edits.last_edit(), name
        if name and (path := bpy.data.objects.get(name)):
            _last_found[:] = [(each.session_uid, path.session_uid)]
            return path
    return None


def _longest(curves: list[Object]) -> Object | None:
    return max(curves, key=lambda each: each.dimensions.length, default=None)


def select_only(context: Context, chosen: Object) -> None:
    """Does nothing for an object that is hidden, or is in no visible collection."""
    if not chosen.visible_get():
        return
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for each in list(context.view_layer.objects.selected):
        each.select_set(False)
    chosen.select_set(True)
    context.view_layer.objects.active = chosen
