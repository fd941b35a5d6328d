"""Which results rest on which, from what each reads and writes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from bpy.types import Object

from ..blender import cache
from ..blender.dependencies import Aspect, Part, closure
from ..core.errors import SplineToolsError
from . import recipe as recipes
from .inputs import Input, Live

Node = tuple["recipes.AnyRecipe", Aspect | None]
"""A result, or the one aspect of it that its inputs reach by themselves. Two cameras that are aimed at
each other make no ring: the place of each rests on the origin of the other, and that on its path alone."""


class Graph:
    """These results, and all those that they rest on."""

    def __init__(self, roots: Iterable[recipes.AnyRecipe]) -> None:
        with cache.scope():
            self._inputs = _discovered(roots)
            self._writes = {each: outputs_of(each) for each in self._inputs}
        self._writers: defaultdict[Part, list[recipes.AnyRecipe]] = defaultdict(list)
        for each, parts in self._writes.items():
            for part in parts:
                self._writers[part].append(each)
        self.sources = {each: [source for source, _ in self._edges((each, None))] for each in self._inputs}
        """The results that each reads directly."""
        self.rings: dict[recipes.AnyRecipe, str] = {}
        """For each result that rests on itself, what to tell the user."""
        self.order = self._sorted()
        """Each after its sources."""

    def _edges(self, node: Node) -> list[Node]:
        recipe, aspect = node
        found: list[Node] = []
        for each in self._inputs[recipe]:
            if aspect is None or each.affects in (None, aspect):
                found += [(source, None) for source in each.results]
                found += [
                    (writer, part.aspect) for part in each.parts for writer in self._writers.get(part, ())
                ]
        return list(dict.fromkeys(found))

    def _sorted(self) -> list[recipes.AnyRecipe]:
        with suppress(CycleError):
            return list(TopologicalSorter(self.sources).static_order())
        aspects = {
            each: dict.fromkeys([None, *(p.aspect for p in parts)]) for each, parts in self._writes.items()
        }
        edges = {(each, aspect): self._edges((each, aspect)) for each in aspects for aspect in aspects[each]}
        rings = {node: ring for node in edges if (ring := _way_back(node, edges))}
        self.rings = {each: self._described(ring) for (each, _), ring in rings.items()}
        nodes = TopologicalSorter(edges | {node: [] for node in rings}).static_order()
        return [each for each, aspect in nodes if aspect is None]

    def _described(self, ring: list[recipes.AnyRecipe]) -> str:
        names = [f'the {each.tool.label} of "{each.owner.name}"' for each in ring]
        steps = [
            f"{self._link(each, source)} {name}"
            for each, source, name in zip(ring, [*ring[1:], ring[0]], [*names[1:], names[0]], strict=True)
        ]
        return (
            f"This is a ring, in which each would wait for the other: {names[0]} {', which '.join(steps)}. "
            "Choose another input, or clear the parent or constraint so that none moves with it."
        )

    def _link(self, reader: recipes.AnyRecipe, writer: recipes.AnyRecipe) -> str:
        read = (part for each in self._inputs[reader] if isinstance(each, Live) for part in each.read)
        link = next(
            (part for part in read if not set(self._writes[writer]).isdisjoint(closure([part]))), None
        )
        return f'reads "{link.block.name}", which moves with' if link else "is made from"


def _way_back(start: Node, edges: dict[Node, list[Node]]) -> list[recipes.AnyRecipe]:
    """The results on the shortest ring through this node, from its own on. None, if it is on no ring."""
    ways, waiting = {start: [start[0]]}, [start]
    for node in waiting:  # The list grows as it is walked.
        for source in edges[node]:
            if source == start:
                return ways[node]
            if source not in ways:
                ways[source] = [*ways[node], source[0]]
                waiting.append(source)
    return []


def _discovered(roots: Iterable[recipes.AnyRecipe]) -> dict[recipes.AnyRecipe, list[Input]]:
    found: dict[recipes.AnyRecipe, list[Input]] = {}
    waiting, seen = list(roots), set[Part]()
    for recipe in waiting:  # The list grows as it is walked.
        if recipe not in found:
            found[recipe] = recipe.inputs_or_none()
            parts = [part for each in found[recipe] for part in each.parts if part not in seen]
            seen.update(parts)
            holders = dict.fromkeys(part.block for part in parts if isinstance(part.block, Object))
            waiting += [other for holder in holders for other in recipes.recipes_of(holder)]
            waiting += [source for each in found[recipe] for source in each.results]
    return found


def outputs_of(recipe: recipes.AnyRecipe) -> list[Part]:
    try:
        return list(recipe.tool.outputs(recipe))
    except SplineToolsError:  # Its settings are of no use, so it is not built.
        return []


def refuse_ring(recipe: recipes.AnyRecipe) -> None:
    if message := Graph([recipe]).rings.get(recipe):
        raise SplineToolsError(message)


def in_order(wanted: Iterable[recipes.AnyRecipe]) -> list[recipes.AnyRecipe]:
    """Each after those that it rests on."""
    chosen = dict.fromkeys(wanted)
    return [each for each in Graph(chosen).order if each in chosen]


def dependants_first(owners: Iterable[Object]) -> list[Object]:
    """Those that hold results, in the order to freeze or remove them: a boat before its sea."""
    order = in_order(each for owner in owners for each in recipes.recipes_of(owner))
    return list(dict.fromkeys(each.owner for each in reversed(order)))
