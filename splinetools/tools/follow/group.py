"""A leader's recipe keys its whole group and their wheels. Each of those has a recipe that holds its keys."""

from functools import partial

from bpy.types import Object

from ...blender import objects, rollback
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of
from ...engine.settings import Values
from .lanes import Lanes
from .settings import BakeFollow

LEADER, _LED = "leader", "led "
COPY = "splinetools_copy"
"""Marks a member that the tool made."""
_BAKE, _FOLLOW = "bake", "bake_follow"


class Led(Memory):
    leader: str | None = None
    """The key of the leader's recipe."""
    is_heir: bool = False
    """Whether it has a copy of the leader's settings, to go on with if the leader is deleted."""


class Row(Memory):
    """What a leader keeps of its frozen members."""

    row_count: int = 0
    """How many ranks there are at least. 0 if no member was frozen."""
    frozen_length: float = 0.0
    frozen_reach: float = 0.0


def join(member: AnyRecipe, leader: AnyRecipe) -> None:
    member.link(LEADER, leader.owner)
    Led.of(member).leader = leader.key
    leader.link(f"{_LED}{max(links_of(leader), default=0) + 1}", member.owner)


def let_go(leader: AnyRecipe, number: int) -> None:
    leader.link(f"{_LED}{number}", None)


def links_of(leader: AnyRecipe) -> dict[int, Object]:
    """The objects that it has keyed besides its owner, by the numbers of their links."""
    found = ((key, block) for key, block in leader.links() if isinstance(block, Object))
    return {int(key.removeprefix(_LED)): block for key, block in found if key.startswith(_LED)}


def led_by(leader: AnyRecipe) -> dict[Object, AnyRecipe]:
    """The recipes that hold the keys of its group and wheels."""
    found = (each for moved in links_of(leader).values() for each in recipes_of(moved))
    return {each.owner: each for each in found if each.tool.name == _BAKE and leader_of(each) == leader}


def carried_by(member: Object, leader: AnyRecipe) -> list[Object]:
    """The wheels and parts that hang on a member or a trailer, and leave the group with it."""
    values = leader.values
    holders = {leader.owner, *(values["group"] or ()), *(values["trailers"] or ())}
    return [
        each
        for each in (*(values["wheels"] or ()), *(values["parts"] or ()))
        if each and next((above for above in objects.ancestors(each) if above in holders), None) == member
    ]


def leader_of(member: AnyRecipe) -> AnyRecipe | None:
    owner, key = member.linked(LEADER), Led.of(member).leader
    return next((each for each in recipes_of(owner) if each.key == key), None) if owner else None


def has_lost_leader(member: AnyRecipe) -> bool:
    leader = leader_of(member)
    return Led.of(member).leader is not None and (not leader or bool(objects.deleted_among([leader.owner])))


def name_heir(leader: AnyRecipe) -> None:
    """A script that deletes the leader takes its settings with it, so the next in line keeps a copy."""
    settings, led = leader.settings, led_by(leader)
    for each in led.values():
        is_heir = settings.bodies[1:2] == [each.owner]
        if is_heir or Led.of(each).is_heir:
            rollback.on_failure(partial(_keep_copy, each, _copy_in(each) if Led.of(each).is_heir else {}))
            _keep_copy(each, leader.values if is_heir else {})
            Led.of(each).is_heir = is_heir
        if is_heir:
            _hand_down(leader, each)


def _hand_down(leader: AnyRecipe, heir: AnyRecipe) -> None:
    for kind in (Row, Lanes):
        if kind.of(leader) != kind.of(heir):
            kind.of(heir).update(**{name: getattr(kind.of(leader), name) for name in vars(kind())})


def _copy_in(holder: AnyRecipe) -> Values:
    stored = getattr(holder.item, _FOLLOW)
    return {name: each.read(stored) for name, each in BakeFollow.declared.items() if each.stored}


def _keep_copy(heir: AnyRecipe, values: Values) -> None:
    heir.item.property_unset(_FOLLOW)
    for name, value in values.items():
        BakeFollow.declared[name].write(getattr(heir.item, _FOLLOW), value)


def succeed(member: AnyRecipe) -> None:
    """If its leader was deleted and it is the first of those left, its recipe becomes the group's."""
    leader = leader_of(member)  # One that was deleted in the window stays in the file, with its settings.
    if not (leader or Led.of(member).is_heir):
        return
    values = _copy_in(leader or member)
    listed = [each for name in ("group", "wheels") for each in values[name] or () if each]
    left = set(listed) - objects.deleted_among(listed)
    bodies = [each for each in values["group"] or () if each in left]
    if bodies[:1] != [member.owner]:
        return
    key = Led.of(member).leader
    others = [
        each
        for moved in listed
        for each in (recipes_of(moved) if moved in left and moved != member.owner else ())
        if each.tool.name == _BAKE and Led.of(each).leader == key and has_lost_leader(each)
    ]
    wheels = [each for each in values["wheels"] or () if each in left and _hangs_on(each, bodies)]
    _hand_down(leader or member, member)
    member.link(LEADER, None)
    facts = Led.of(member)
    facts.leader, facts.is_heir = None, False
    heir = member.hand_to(
        _FOLLOW,
        {
            **values,
            "group": bodies[1:],
            "wheels": wheels,
            "trailers": None,
            "parts": None,
            "copies": sum(bool(each.get(COPY)) for each in bodies[1:]),
        },
    )
    for each in others:
        join(each, heir)


def _hangs_on(child: Object, bodies: list[Object]) -> bool:
    return child.parent is not None and (child.parent in bodies or _hangs_on(child.parent, bodies))
