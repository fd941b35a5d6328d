"""Brings results up to date, each after those that it rests on.

The fingerprint is stored with each result, so this is right after undo, reloading and appending too.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable

from ..blender import cache, context, objects, rollback, undo_log
from ..core.errors import SplineToolsError, collected_warnings
from . import home, migrations, missing
from .graph import Graph, outputs_of
from .helpers import sort_out_helpers
from .hidden import hide_again
from .recipe import AnyRecipe
from .watchlist import Watchlist, key_of

EDITED_BY_HAND = "It was edited by hand, so it is not rebuilt. Rebuild overwrites those edits."
_LINKED = "What it is made from has changed, but it is linked from another file. Open that file, and save it."
_UNSETTLED = "It and another result keep changing each other. Remove one of them, or change their inputs."
_MAX_BUILDS = 5
_USUAL_COST = 0.01  # Seconds, for a result that has not been timed yet.


class Rebuilder:
    """One run through what is dirty. With a `budget`, in seconds, slow results stay dirty."""

    def __init__(
        self, watchlist: Watchlist, budget: float = math.inf, scene_was_copied: bool = False
    ) -> None:
        self._watchlist, self._budget, self._scene_was_copied = watchlist, budget, scene_was_copied
        self._builds = Counter[AnyRecipe]()
        self._unevaluated: set[AnyRecipe] = set()
        self._waiting: set[AnyRecipe] = set()

    @cache.scope()
    def run(self) -> None:
        """A fault in one tool is raised only when the other results have had their turn."""
        faults = []
        self._watchlist.note_measures()
        while due := self._due():
            graph = Graph(due)
            for recipe in graph.order:
                if not objects.exists(recipe.owner):  # An earlier rebuild deleted it, as a flock's copy.
                    continue
                sources = graph.sources[recipe]
                if not self._waiting.isdisjoint(sources):
                    self._waiting.add(recipe)
                elif recipe not in self._waiting and self._is_dirty(recipe):
                    if not self._unevaluated.isdisjoint(sources):
                        self._evaluate()
                    try:
                        self._visit(recipe, graph.rings.get(recipe))
                    except Exception as fault:
                        faults.append(fault)
        if faults:
            raise faults[0]

    def _is_dirty(self, recipe: AnyRecipe) -> bool:
        return recipe.exists and key_of(recipe) in self._watchlist.dirty

    def _due(self) -> list[AnyRecipe]:
        if self._watchlist.needs_survey:
            self._survey()
        for deleted in self._watchlist.take_released():
            self._finish_update()
            objects.detach(deleted)
            self._watchlist.mark_readers(deleted.session_uid)
            self._evaluate()
        dirty = [each for each in self._watchlist.dirty_recipes() if each not in self._waiting]
        by_tool = defaultdict(list)
        for each in dirty:
            by_tool[each.tool].append(self._watchlist.costs.get(key_of(each), _USUAL_COST))
        # A tool's results wait all or none: it would look broken if three cars of a hundred followed.
        for tool in sorted(by_tool, key=lambda each: sum(by_tool[each])):
            if sum(by_tool[tool]) <= self._budget:
                self._budget -= sum(by_tool[tool])
            else:
                self._waiting.update(each for each in dirty if each.tool is tool)
        return [each for each in dirty if each not in self._waiting]

    def _survey(self) -> None:
        new, concerns_results = self._watchlist.survey()
        migrations.upgrade(new)
        hide_again(each for each in new if each.session_uid in self._watchlist.in_scenes)
        for duplicate in sort_out_helpers() if concerns_results else ():
            self._watchlist.mark(duplicate)

    def _visit(self, recipe: AnyRecipe, ring: str | None) -> None:
        key, started, builds = key_of(recipe), time.perf_counter(), self._builds[recipe]
        owner, costs, problem = recipe.owner, self._watchlist.costs, recipe.problem
        try:
            with context.working_in(home.scene_of(recipe)):
                if ring:
                    recipe.set(problem=ring)
                elif _attempt(recipe, self._is_stale):
                    self._finish_update()
                    _attempt(recipe, self._rebuild)
                if recipe.exists:
                    if self._builds[recipe] == builds or recipe.problem:
                        self._watchlist.watch(recipe, recipe.watched())
                    # A ring that is made or broken in one place concerns each result on it.
                    if self._builds[recipe] > builds or recipe.problem != problem:
                        for block in {owner, *(part.block for part in outputs_of(recipe))}:
                            self._watchlist.mark_readers(block.session_uid)
        finally:
            self._watchlist.dirty.discard(key)
        if not recipe.exists and objects.exists(owner):  # It has become another tool's.
            self._watchlist.mark(owner)
        spent = time.perf_counter() - started
        costs[key] = spent if self._builds[recipe] > builds else max(spent, 0.7 * costs.get(key, _USUAL_COST))

    def _is_stale(self, recipe: AnyRecipe) -> bool:
        is_editable = objects.is_editable(recipe.owner)
        if is_editable:
            recipe.sync()
            if not recipe.exists:
                return False
            home.note_scene(recipe)
        missing.refuse(recipe)
        home.require_inputs(recipe)
        fingerprint = recipe.fingerprint()
        home.require_given(recipe)  # After its settings have said what it cannot do without.
        if recipe.item.fingerprint in (fingerprint, migrations.UNSTAMPED):
            recipe.set(fingerprint=fingerprint, problem="")
            if is_editable:
                missing.hold(recipe)
                home.note_given(recipe)
            return False
        if not is_editable:
            raise SplineToolsError(_LINKED)
        if recipe.owner.mode == "EDIT":  # Leaving edit mode is an update of its own.
            return False
        if recipe.tool.edited_by_hand(recipe):
            raise SplineToolsError(EDITED_BY_HAND)
        if self._builds[recipe] >= _MAX_BUILDS:
            raise SplineToolsError(_UNSETTLED)
        return True

    def _rebuild(self, recipe: AnyRecipe) -> bool:
        self._builds[recipe] += 1
        recipe.make()
        self._watchlist.watch(recipe, recipe.watched())  # While its inputs are still in the cache.
        undo_log.note_rebuild(recipe.owner, recipe.key)
        self._unevaluated.add(recipe)
        return True

    def _evaluate(self) -> None:
        context.view_layer().update()
        self._unevaluated.clear()

    def _finish_update(self) -> None:
        """Makes it safe for a tool to update the view layer from inside the handler.

        Until the handlers have run, Blender keeps the flag that makes it copy the scene. An update in that
        time copies it again without its view layer, and 4.x crashes. Tagging the scene has it all redone.
        """
        if self._scene_was_copied:
            self._scene_was_copied = False
            context.active_scene().update_tag()
            self._evaluate()


def _attempt(recipe: AnyRecipe, step: Callable[[AnyRecipe], bool]) -> bool:
    """A result that cannot be rebuilt stays as it is, and says why."""
    try:
        with collected_warnings(), rollback.transaction():
            return step(recipe)
    except SplineToolsError as error:
        recipe.set(problem=str(error))
        return False
