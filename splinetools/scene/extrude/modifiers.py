"""The Geometry Nodes modifiers that a result keeps at the top of its stack, above the user's own."""

from collections.abc import Callable, Mapping
from typing import Any

from bpy.types import Object

from .. import rollback
from ..nodes import Tree, is_shared_group, release_group, shared_group
from ..nodes.modifiers import ModifierInput, add_modifier


def find(owner: Object, name: str) -> Any:
    """By its node group, so that the user may rename it."""
    found = (each for each in owner.modifiers if is_shared_group(getattr(each, "node_group", None), name))
    return next(found, None)


def ensure(owner: Object, name: str, build: Callable[[Tree], None], inputs: Mapping[str, object]) -> None:
    modifier = find(owner, name)
    if modifier is None:
        group = shared_group(name, build)
        modifier = add_modifier(owner, name, group)
        owner.modifiers.move(len(owner.modifiers) - 1, 0)
        rollback.on_failure(lambda: _remove(owner, name))
    for label, value in inputs.items():
        field = ModifierInput(modifier, label)
        if (before := field.get()) != value:
            rollback.on_failure(lambda field=field, before=before: field.set(before))  # type: ignore[misc]
            field.set(value)


def clear(owner: Object, name: str) -> None:
    if modifier := find(owner, name):
        for shown in ("show_viewport", "show_render"):
            rollback.assign(modifier, shown, False)
        rollback.on_success(lambda: _remove(owner, name))


def _remove(owner: Object, name: str) -> None:
    if modifier := find(owner, name):
        group = modifier.node_group
        owner.modifiers.remove(modifier)
        release_group(group)
