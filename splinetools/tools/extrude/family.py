"""An object's children are placed with it, as the wheels of a car or the leaves of a tree."""

from bpy.types import NodesModifier, Object

from ...blender import objects
from ...blender.nodes import Geometry, Tree, Vector, shared_group
from ...blender.nodes import Object as ObjectSocket
from ...blender.nodes.modifiers import ModifierInput, add_modifier, remove_modifier
from ...engine.hidden import drop_helper, helper_object
from ...engine.recipe import AnyRecipe, recipes_of

_ROLE, _GROUP = "Family", "Add a Member"
_SHOWN = ("MESH", "CURVE", "CURVES", "FONT", "SURFACE", "POINTCLOUD", "VOLUME", "LIGHT")


def children_of(recipe: AnyRecipe) -> list[Object]:
    """Those that a render shows, but for the path and what is built on it."""
    source, path = recipe.settings.object, recipe.settings.path
    found = source.children_recursive if isinstance(source, Object) and recipe.settings.mode != "BEND" else []
    gone = {path, *objects.deleted_among(found)}
    return [
        each
        for each in found
        if (each.type in _SHOWN or each.instance_collection)
        and not each.hide_render
        and each not in gone
        and not any(path in other.references for other in recipes_of(each))
    ]


def gathered(recipe: AnyRecipe) -> Object | None:
    """One object that shows the source and its children, about the source's origin. None if it has none."""
    source, children = recipe.settings.object, children_of(recipe)
    if not children:
        drop_helper(recipe, _ROLE)
        return None
    helper, members = helper_object(recipe, _ROLE), [source, *children]
    modifiers = [each for each in helper.modifiers if isinstance(each, NodesModifier)]
    for spare in modifiers[len(members) :]:
        remove_modifier(helper, spare)
    modifiers += [
        add_modifier(helper, _GROUP, shared_group(_GROUP, _add_member)) for _ in members[len(modifiers) :]
    ]
    for modifier, member in zip(modifiers, members, strict=False):
        ModifierInput(modifier, "Member").assign(member)
        ModifierInput(modifier, "Root").assign(source)
    return helper


def _add_member(tree: Tree) -> None:
    others = tree.input(Geometry, "Geometry")
    member, root = (tree.input(ObjectSocket, name) for name in ("Member", "Root"))
    shown = tree.node("GeometryNodeObjectInfo", member, as_instance=True, transform_space="RELATIVE")
    origin = tree.node("GeometryNodeObjectInfo", root).out(Vector, "location")
    moved = tree.node("GeometryNodeTransform", shown.out(Geometry, "geometry"), translation=-origin)
    tree.output(
        "Geometry", tree.node("GeometryNodeJoinGeometry", [others, moved.out(Geometry)]).out(Geometry)
    )
