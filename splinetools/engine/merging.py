"""A three-way merge of tables whose rows have no names."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
Row = list[Any]
Clue = Callable[[T], Hashable]
"""What may tell an entry from the others. None tells nothing."""


def paired(old: Sequence[T], new: Sequence[T], clues: Sequence[Clue[T]]) -> dict[int, int]:
    """For the index of each old entry, that of the new one with the same clue. Earlier clues count more."""
    pairs: dict[int, int] = {}
    for clue in clues:
        taken, free = set(pairs.values()), defaultdict[Hashable, deque[int]](deque)
        for index, each in enumerate(new):
            if index not in taken and (value := clue(each)) is not None:
                free[value].append(index)
        for index, each in enumerate(old):
            if index not in pairs and (found := free.get(clue(each))):
                pairs[index] = found.popleft()
    return pairs


def _traced(base: list[Row], rows: list[Row], clues: Sequence[Clue[Row]]) -> dict[int, int]:
    """If no row came, went or moved, one that has changed past knowing is still the same row."""
    pairs = paired(base, rows, [tuple, *clues])
    is_in_step = len(base) == len(rows) and all(old == new for old, new in pairs.items())
    return {index: index for index in range(len(base))} if is_in_step else pairs


def merged(base: list[Row], ours: list[Row], theirs: list[Row], clues: Sequence[Clue[Row]]) -> list[Row]:
    """Both sides' changes to `base`. Where they clash ours win, but a row that either has removed is gone."""
    to_ours, to_theirs = _traced(base, ours, clues), _traced(base, theirs, clues)
    both = {to_ours[old]: (to_theirs[old], old) for old in to_ours.keys() & to_theirs.keys()}
    from_ours = {
        mine: [a if a != was else b for a, b, was in zip(ours[mine], theirs[other], base[old], strict=True)]
        for mine, (other, old) in both.items()
    }
    added = sorted(set(range(len(ours))) - set(to_ours.values()))
    gained = sorted(set(range(len(theirs))) - set(to_theirs.values()))
    from_ours |= {mine: ours[mine] for mine in added}
    twins = paired([theirs[each] for each in gained], [ours[each] for each in added], [lambda row: row[0]])
    shared = {other: mine for mine, (other, _) in both.items()}
    shared |= {gained[other]: added[mine] for other, mine in twins.items()}
    # Their new rows are numbered on from ours.
    rows = from_ours | {len(ours) + other: theirs[other] for other in gained if other not in shared}
    our_order = sorted(from_ours)
    their_order = [shared.get(other, len(ours) + other) for other in sorted({*shared, *gained})]
    kept = [to_ours[old] for old in sorted(to_ours)]
    orders = (their_order, our_order) if kept == sorted(kept) else (our_order, their_order)
    return [rows[each] for each in _woven(*orders)]


def _woven(first: list[int], second: list[int]) -> list[int]:
    """The first, with those that only the second has, each after the one that it follows there."""
    after, last, known = defaultdict[int | None, list[int]](list), None, set(first)
    for each in second:
        if each in known:
            last = each
        else:
            after[last].append(each)
    return [*after[None], *(each for one in first for each in (one, *after[one]))]
