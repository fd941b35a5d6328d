"""Transactions: a tool that fails half way leaves the scene as it was.

Code that changes the scene says how to take the change back, right where it makes it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import bpy

from . import cache, undo_log

IdType = TypeVar("IdType", bound=bpy.types.ID)


@dataclass
class _Transaction:
    undo: list[Callable[[], object]] = field(default_factory=list)
    commit: list[Callable[[], object]] = field(default_factory=list)


_open: list[_Transaction] = []


@contextmanager
def transaction() -> Iterator[None]:
    """One that is nested and succeeds is still taken back if the outer one fails."""
    this = _Transaction()
    _open.append(this)
    try:
        yield
    except BaseException:
        # The steps may call code that records steps of its own; those go nowhere.
        _open[-1] = _Transaction()
        _run(this.undo[::-1])
        raise
    finally:
        _open.pop()
    if _open:
        _open[-1].undo += this.undo
        _open[-1].commit += this.commit
    else:
        _run(this.commit)


class _TrialOver(Exception):
    pass


@contextmanager
def trial() -> Iterator[Callable[[], None]]:
    """A transaction that is always taken back.

    It gives a function that does the steps which wait for success. That is safe if they touch only what the
    trial made.
    """
    with suppress(_TrialOver), transaction():
        yield partial(_run, _open[-1].commit)
        raise _TrialOver


def _run(steps: list[Callable[[], object]]) -> None:
    for step in steps:
        with suppress(ReferenceError):  # An earlier step deleted what this one is about.
            step()
        cache.clear()


def in_progress() -> bool:
    return bool(_open)


def on_failure(step: Callable[[], object], bookkeeping: bool = False) -> None:
    """Steps run last first. A change that is mere `bookkeeping` leaves true all that the cache holds."""
    if _open:  # First of all, since the change may have been made already.
        _open[-1].undo.append(step)
    if not bookkeeping:
        cache.clear()


def on_success(step: Callable[[], object]) -> None:
    """For what cannot be taken back, such as a deletion: it waits until everything else has worked."""
    if _open:
        _open[-1].commit.append(step)
    else:
        step()
        cache.clear()


def created(block: IdType) -> IdType:
    """Marks a new data-block, to be deleted on failure."""
    on_failure(lambda: bpy.data.batch_remove([block.original]))  # `original` raises if it is gone already.
    undo_log.note_lasting_change()
    return block


def while_exists(holder: object, step: Callable[[], object]) -> Callable[[], object]:
    """For a step that changes a part of a data-block, such as a modifier.

    Blender raises for a deleted data-block, but lets Python write into the memory that its parts had.
    """
    block = getattr(holder, "id_data", None)
    return step if block is None else lambda: block.original and step()


def assign(holder: object, attribute: str, value: object) -> None:
    """Sets an attribute, to be set back on failure."""
    before = getattr(holder, attribute)
    if not isinstance(before, bpy.types.ID) and hasattr(before, "copy"):
        before = before.copy()
    elif isinstance(before, bpy.types.bpy_prop_array):
        before = before[:]
    on_failure(while_exists(holder, lambda: setattr(holder, attribute, before)))
    setattr(holder, attribute, value)
