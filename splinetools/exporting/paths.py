"""Paths as points and ups, for a game to drive along."""

from collections.abc import Iterator, Sequence

import numpy as np
from bpy.types import Object

from ..blender import context
from ..blender.types import Struct
from ..core.errors import SplineToolsError, warn
from ..core.path import Path
from ..engine.recipe import recipes_of
from ..tools.path import paths_on_frames
from .model import Model, Node, at_origin
from .tracks import Y_UP

_SPACING = 0.5  # Metres.
_FEWEST, _MOST = 128, 100_000


def add_paths(model: Model, nodes: dict[Object, Node], given: Sequence[Object] | None, frame: int) -> None:
    for curve in _paths(nodes, given):
        data: Struct = curve.data
        for spline in range(len(data.splines)):
            try:
                (path,) = paths_on_frames(curve, [frame], spline)
            except SplineToolsError as error:
                warn(f'The path "{curve.name}" is left out. {error}')
                continue
            node = None if spline else nodes.get(curve)
            if node is None or node not in model.nodes:
                node = Node(f"{curve.name} Spline {spline}" if spline else curve.name, at_origin())
                model.nodes.append(node)
            node.extras = _extras(path)


def _paths(nodes: dict[Object, Node], given: Sequence[Object] | None) -> Iterator[Object]:
    """Hidden ones too. A curve with a surface, or one that is a profile, counts only if used as a path."""
    candidates = list(context.scene().objects) if given is None else list(nodes)
    recipes = [recipe for each in candidates for recipe in recipes_of(each)]
    used = [recipe.values.get("path") for recipe in recipes]
    otherwise_used = {block for recipe in recipes for block in recipe.references}
    for each in dict.fromkeys([*candidates, *used]):
        if isinstance(each, Object) and each.type == "CURVE":
            is_bare = each not in otherwise_used and not (each in nodes and nodes[each].data)
            if each in used or recipes_of(each) or is_bare:
                yield each


def _extras(path: Path) -> dict[str, object]:
    metres, axes = context.metres_per_unit(), Y_UP[:3, :3].T
    steps = int(np.clip(np.ceil(path.length * metres / _SPACING), _FEWEST, _MOST))
    frames = path.frames(np.linspace(0, path.length, steps + 1)[: -1 if path.closed else None])
    return {
        "points": np.round(frames.position @ axes * metres, 5).tolist(),
        "ups": np.round(frames.up @ axes, 6).tolist(),
        "length": float(path.length * metres),
        "closed": bool(path.closed),
    }
