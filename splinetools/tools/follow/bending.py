"""Bodies that bend: a modifier that lays a follower's mesh along its path.

A helper mesh holds the path's frames at even steps, and after those each body's distance on each frame.
"""

from collections.abc import Mapping

import numpy as np
from bpy.types import Mesh, Object

from ...blender import meshes, objects, rollback
from ...blender.nodes import Float, Geometry, Matrix, Rotation, Tree, Vector, shared_group
from ...blender.nodes import Object as ObjectSocket
from ...blender.nodes import maths as m
from ...blender.nodes.modifiers import ModifierInput, add_modifier, find_modifier, remove_modifier
from ...blender.types import mesh_of
from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...engine.hidden import drop_helper, helper_object, new_hidden, set_free
from ...engine.inputs import Input, Measured
from ...engine.recipe import AnyRecipe, recipes_of
from .group import leader_of
from .journey import Journey, Rider
from .resting import family, points_at_rest

_GROUP, TABLE, _BENT = "Bend Along Path", "Course", "bent "
_MOST_STEPS = 500_000
_COLUMNS = ("position", "bend_right", "bend_up")


def bend(recipe: AnyRecipe, journey: Journey, bodies: Mapping[Object, Rider]) -> None:
    settings, route, path = journey.settings, journey.route, journey.route.path
    if journey.path_moves or settings.rotation != "PATH":
        raise SplineToolsError(
            "bend needs rotation PATH, and a path that stands still. Set that, or leave bend out."
        )
    skins = {body: [each for each in family(body) if each.type == "MESH"] for body in bodies}
    if not all(skins.values()):
        raise SplineToolsError(f'"{recipe.owner.name}" has no mesh to bend. Choose one, or what it hangs on.')
    size = float(np.ptp(points_at_rest(*skins[recipe.owner]), axis=0).max()) or 1.0
    steps = int(np.clip(path.length / size * 100, 500, _MOST_STEPS))
    frames = path.frames(np.linspace(0, path.length, steps + 1))
    rows, table, bent = (
        [np.hstack([frames.position, frames.right, frames.up])],
        helper_object(recipe, TABLE),
        [],
    )
    for body, (axes, lift, behind, later) in bodies.items():
        first, times, _ = journey.moments(later)
        travel = journey.travel(route, times)
        ways = np.sign(route.span) * (
            route.split(travel)[2] if settings.turn_round and not journey.train else 1
        )
        distances = route.behind(behind).distances(travel)
        if path.closed:
            distances = np.unwrap(distances, period=path.length)
        inputs = {
            "Course": table,
            "Body": body,
            **dict(zip(("Right", "Forward", "Up"), map(tuple, axes.T.tolist()), strict=True)),
            "Offset": (settings.offset_side, 0.0, settings.offset_up + lift),
            "Steps": (steps, path.length, float(path.closed)),
            "Frames": (first, len(times) - 1, float(settings.repeat)),
            "First Row": float(sum(map(len, rows))),
        }
        rows.append(np.pad(np.column_stack([distances, ways + 0 * distances]), ((0, 0), (0, 7))))
        for skin in skins[body]:
            objects.require_editable(skin)
            modifier = find_modifier(skin, _GROUP) or add_modifier(skin, "Bend", shared_group(_GROUP, _nodes))
            for name, value in inputs.items():
                ModifierInput(modifier, name).assign(value)
            bent.append(skin)
    straighten(recipe, but=bent)
    for number, skin in enumerate(bent):
        recipe.link(f"{_BENT}{number}", skin)
    rollback.on_success(lambda: _fill(mesh_of(table), np.vstack(rows)))


def straighten(recipe: AnyRecipe, but: list[Object] | None = None) -> None:
    table = recipe.linked(TABLE)
    for key, skin in _skins(recipe).items():
        recipe.link(key, None)
        modifier = find_modifier(skin, _GROUP)
        # A duplicate's recipe starts with the links of its original.
        if modifier and skin not in (but or ()) and ModifierInput(modifier, "Course").get() == table:
            remove_modifier(skin, modifier)
            _tell_other_bakes(recipe, skin)
    if but is None:
        drop_helper(recipe, TABLE)


def _tell_other_bakes(recipe: AnyRecipe, skin: Object) -> None:
    """They shared its modifier, and must not take the loss for an edit by hand."""
    above = (each for holder in (skin, *objects.ancestors(skin)) for each in recipes_of(holder))
    for other in {leader_of(each) or each for each in above} - {recipe}:
        for key, each in _skins(other).items():
            if each == skin:
                other.link(key, None)


def _skins(recipe: AnyRecipe) -> dict[str, Object]:
    return {key: each for key, each in recipe.links() if key.startswith(_BENT) and isinstance(each, Object)}


def has_lost_modifier(recipe: AnyRecipe) -> bool:
    """If it was applied, a new one would bend the mesh a second time."""
    straight = [each for each in _skins(recipe).values() if not is_bent(each)]
    bodies = {recipe.owner, *(recipe.values["group"] or ())} if straight else set()
    return any(not bodies.isdisjoint((each, *objects.ancestors(each))) for each in straight)


def inputs(recipe: AnyRecipe) -> list[Input]:
    return [Measured(lambda: has_lost_modifier(recipe) or None, list(_skins(recipe).values()))]


def freeze_member(leader: AnyRecipe, member: Object) -> None:
    """It gets a table of its own, since the leader's is filled again without it."""
    table = leader.linked(TABLE)
    found = (find_modifier(each, _GROUP) for each in family(member)) if table else ()
    courses = [ModifierInput(each, "Course") for each in found if each]
    if courses := [each for each in courses if each.get() == table]:
        mesh = rollback.created(table.data.copy())
        own = new_hidden(f"{member.name[:50]} {TABLE}", mesh)
        set_free(own)
        for each in courses:
            each.assign(own)


def is_bent(skin: Object) -> bool:
    return find_modifier(skin, _GROUP) is not None


def strip(copy: Object) -> None:
    if modifier := find_modifier(copy, _GROUP):
        copy.modifiers.remove(modifier)


def _fill(mesh: Mesh, rows: Floats) -> None:
    mesh.clear_geometry()
    mesh.vertices.add(len(rows))
    for name, values in zip(_COLUMNS, np.split(rows, 3, axis=1), strict=True):
        meshes.write_attribute(mesh, name, values, "FLOAT_VECTOR")
    mesh.update()


def _nodes(tree: Tree) -> None:
    tree.group.is_modifier = True
    skin = tree.input(Geometry, "Geometry")
    course, body = (
        tree.node("GeometryNodeObjectInfo", tree.input(ObjectSocket, name, hide_in_modifier=True))
        for name in ("Course", "Body")
    )
    right, forward, up, offset, steps, frames = (
        tree.input(Vector, name, hide_in_modifier=True, force_non_field=True)
        for name in ("Right", "Forward", "Up", "Offset", "Steps", "Frames")
    )
    first_row = tree.input(Float, "First Row", hide_in_modifier=True, force_non_field=True)
    table = course.out(Geometry, "geometry")

    def read(name: str, row: Float, last: Float, first: Float | float = 0.0) -> Vector:
        before = m.clamp(m.floor(row), 0, last - 1)
        field = tree.attribute(Vector, name)
        return m.lerp(
            m.sample(table, field, first + before), m.sample(table, field, first + before + 1), row - before
        )

    def wrapped(value: Float, period: Float, wraps: Float) -> Float:
        return value - wraps * period * m.floor(value / period)

    elapsed = tree.node("GeometryNodeInputSceneTime").out(Float, "frame") - frames.x
    now = read("position", m.clamp(wrapped(elapsed, frames.y, frames.z), 0, frames.y), frames.y, first_row)
    way = m.switch(now.y < 0, -1.0, tree.constant(1))

    own = tree.node("GeometryNodeObjectInfo", tree.node("GeometryNodeSelfObject").out(ObjectSocket)).out(
        Matrix, "transform"
    )
    in_world = own @ tree.position()
    back = tree.node("FunctionNodeInvertRotation", body.out(Rotation, "rotation")).out(Rotation)
    local = tree.node("FunctionNodeRotateVector", in_world - body.out(Vector, "location"), back).out(Vector)

    row = wrapped((now.x + way * m.dot(local, forward)) / steps.y * steps.x, steps.x, steps.z)
    # Past an open end, the last step goes straight on.
    point = read("position", row, steps.x)
    side, top = (m.unit(read(name, m.clamp(row, 0, steps.x), steps.x)) for name in _COLUMNS[1:])
    bent = point + side * (way * (m.dot(local, right) + offset.x)) + top * (m.dot(local, up) + offset.z)
    tree.output("Geometry", m.set_position(skin, own.inverted() @ bent))
