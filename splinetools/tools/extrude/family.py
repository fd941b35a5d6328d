"""An object's children are placed with it, as the wheels of a car or the leaves of a tree."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bpy.types import Collection, NodesModifier, Object

from ...blender import nodes, objects, rna
from ...blender.nodes import Geometry, Integer, Tree, Vector, shared_group
from ...blender.nodes import maths as m
from ...blender.nodes.modifiers import ModifierInput, add_modifier, remove_modifier
from ...core.ordering import natural_key
from ...engine.hidden import drop_helper, helper_object
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of

CHOICE = "copy_choice"
"""On what the helper shows: the number of the family that it is a member of."""
_ROLE, _GROUP, _VERSION = "Family", "Add a Member", 2
_SHOWN = ("MESH", "CURVE", "CURVES", "FONT", "SURFACE", "POINTCLOUD", "VOLUME", "LIGHT")
_OUTLINED = ("WIRE", "BOUNDS")


class Family(NamedTuple):
    """What one copy shows, about the origin of its head."""

    head: Object | Collection
    children: Sequence[Object] = ()
    left_out: Sequence[str] = ()

    @property
    def objects(self) -> list[Object]:
        return [self.head, *self.children] if isinstance(self.head, Object) else list(self.head.all_objects)


class Gathered(Memory):
    left_out: Sequence[str] = ()


def families_of(recipe: AnyRecipe) -> list[Family]:
    """Those that a copy may be, in the order in which the Collection Info node gives a collection's."""
    source = recipe.settings.object
    if isinstance(source, Object):
        return [_family(recipe, source, source.children_recursive)]
    if not recipe.settings.pick_one:
        return [Family(source)]
    below = _by_head(source.objects[:])
    # One empty over everything, as an importer adds, holds a pack to pick from.
    while len(below) == 1 and not source.children and _is_holder(*next(iter(below.items()))):
        below = _by_head(*below.values())
    found = [_family(recipe, *each) for each in below.items()]
    found += [Family(each) for each in source.children]
    return sorted(found, key=lambda each: natural_key(each.head.name))


def _by_head(members: list[Object]) -> dict[Object, list[Object]]:
    """Those that hang on none of the others, each with all that hang on it."""
    among, below = set(members), defaultdict[Object, list[Object]](list)
    for each in members:
        above = [one for one in objects.ancestors(each) if one in among]
        below[above[-1] if above else each] += [each] * bool(above)
    return below


def _is_holder(head: Object, below: list[Object]) -> bool:
    return bool(below) and head.type == "EMPTY" and not head.instance_collection


def _family(recipe: AnyRecipe, head: Object, below: Sequence[Object]) -> Family:
    """With the children that a render shows, but for the path and what is built on it."""
    path = recipe.settings.path
    gone = {path, *objects.deleted_among(below)}
    found = [
        each
        for each in below
        if (each.type in _SHOWN or each.instance_collection)
        and each not in gone
        and not any(path in other.references for other in recipes_of(each))
    ]
    hidden = [each for each in found if each.hide_render]
    if head.hide_render:  # The whole original is kept out of renders, which says nothing of the copies.
        modifiers = (each for member in (head, *found) for each in member.modifiers)
        cutters = {block for each in modifiers for _, _, block in rna.pointers(each)}
        before = Gathered.of(recipe).left_out
        hidden = [
            each
            for each in hidden
            if each.name in before or each in cutters or each.display_type in _OUTLINED
        ]
    left_out = [each.name for each in hidden]
    return Family(head, [each for each in found if each.name not in left_out], left_out)


def is_gathered(recipe: AnyRecipe, families: list[Family]) -> bool:
    """Whether it takes a helper to show them."""
    source = recipe.settings.object
    if isinstance(source, Collection) and recipe.settings.pick_one:
        return len(families) < len(source.objects) + len(source.children)
    return bool(families[0].children) and recipe.settings.mode != "BEND"


def gathered(recipe: AnyRecipe) -> Object | None:
    """One object that shows every family, each about its head's origin. None if none is needed."""
    families = families_of(recipe)
    Gathered.of(recipe).left_out = [name for each in families for name in each.left_out]
    if not is_gathered(recipe, families):
        drop_helper(recipe, _ROLE)
        return None
    helper = helper_object(recipe, _ROLE, is_instanced=True)
    members = [
        (row, each.head, one) for row, each in enumerate(families) for one in (each.head, *each.children)
    ]
    modifiers = [each for each in helper.modifiers if isinstance(each, NodesModifier)]
    for spare in modifiers[len(members) :]:
        remove_modifier(helper, spare)
    modifiers += [
        add_modifier(helper, _GROUP, shared_group(_GROUP, _add_member, _VERSION))
        for _ in members[len(modifiers) :]
    ]
    for modifier, (row, head, member) in zip(modifiers, members, strict=False):
        is_object = isinstance(member, Object)
        ModifierInput(modifier, "Member").assign(member if is_object else None)
        ModifierInput(modifier, "Root").assign(head if is_object else None)
        ModifierInput(modifier, "Collection").assign(None if is_object else member)
        ModifierInput(modifier, "Choice").assign(row)
    return helper


def _add_member(tree: Tree) -> None:
    others = tree.input(Geometry, "Geometry")
    member, root = (tree.input(nodes.Object, name) for name in ("Member", "Root"))
    whole = tree.node("GeometryNodeCollectionInfo", tree.input(nodes.Collection, "Collection")).out(Geometry)
    shown = tree.node("GeometryNodeObjectInfo", member, as_instance=True, transform_space="RELATIVE")
    origin = tree.node("GeometryNodeObjectInfo", root).out(Vector, "location")
    moved = tree.node("GeometryNodeTransform", shown.out(Geometry, "geometry"), translation=-origin)
    added = tree.node("GeometryNodeJoinGeometry", [moved.out(Geometry), whole]).out(Geometry)
    added = m.store(added, CHOICE, tree.input(Integer, "Choice"), "INSTANCE")
    tree.output("Geometry", tree.node("GeometryNodeJoinGeometry", [others, added]).out(Geometry))
