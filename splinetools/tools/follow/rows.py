"""Each body's rank in its group. A frozen member cannot move up, so from then on all keep theirs."""

from bpy.types import Object

from ...blender.axes import axes_of
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from . import standing
from .group import Row, led_by
from .sizes import length_of, reach_of


class Ranked(Memory):
    rank: int | None = None


def _bodies(leader: AnyRecipe) -> list[Object]:
    return [leader.owner, *filter(None, leader.values["group"] or ())]


def holders_of(leader: AnyRecipe) -> dict[Object, AnyRecipe]:
    """The recipe that holds each object's keys."""
    return {**led_by(leader), leader.owner: leader}


def ranks_of(leader: AnyRecipe) -> dict[Object, int]:
    """The bodies share out their ranks in the group's order. A new member adds one at the back."""
    bodies, count = _bodies(leader), Row.of(leader).row_count
    holders = holders_of(leader) if count else {}
    held = (Ranked.of(holders[each]).rank for each in bodies if each in holders)
    ranks = sorted(each for each in held if each is not None)
    back = max(count, max(ranks, default=-1) + 1)
    return dict(zip(bodies, [*ranks, *range(back, back + len(bodies) - len(ranks))], strict=True))


def count_of(leader: AnyRecipe) -> int:
    """With the gaps."""
    return max(Row.of(leader).row_count, max(ranks_of(leader).values()) + 1)


def note_ranks(leader: AnyRecipe) -> None:
    if Row.of(leader).row_count:
        _store(leader)


def _store(leader: AnyRecipe) -> None:
    holders = holders_of(leader)
    for body, rank in ranks_of(leader).items():
        if body in holders:
            Ranked.of(holders[body]).rank = rank


def keep_gap(leader: AnyRecipe, member: AnyRecipe) -> None:
    """For one that is being frozen. Its size goes on counting towards the spacing."""
    body, values, row = member.owner, leader.values, Row.of(leader)
    if body not in _bodies(leader):
        return
    if not row.row_count:
        _store(leader)
    forward = axes_of(body, values["forward"], standing.facing_of(body, member))[:, 1]
    row.update(
        row_count=max(row.row_count or count_of(leader), (Ranked.of(member).rank or 0) + 1),
        frozen_length=max(row.frozen_length, length_of(body, forward, values["bend"])),
        frozen_reach=max(row.frozen_reach, reach_of(body)),
    )
