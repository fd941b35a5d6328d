"""From its second step on, a drag reads neither mesh nor settings. No edit meanwhile may be lost for that."""

import bpy
import numpy as np
import pytest

import bmesh  # isort: skip (it exists only once bpy is loaded)

import splinetools as st
from splinetools.blender import host, meshes
from splinetools.engine.recipe import recipes_of
from tests.support import add_empties, add_object, select, update, vertices
from tests.tools.extrude.helpers import STRAIGHT, WINDING, problem


@pytest.fixture
def dragged():
    end = (empties := add_empties(STRAIGHT))[1]
    beam = st.extrude(st.build_path(empties), "SQUARE")

    def drag(*steps):
        for step in steps:
            end.location.y = step
            update()

    return beam, drag


def in_bulk(beam):
    beam.data.vertices.foreach_set("co", 2 * meshes.positions_of(beam.data).ravel())


def unwrapped_in_bulk(beam):
    beam.data.uv_layers[0].data.foreach_set("uv", np.zeros(2 * len(beam.data.loops), np.float32))


def one_vertex(beam):
    beam.data.vertices[1].co.z = 3


def through_bmesh(beam):
    shape = bmesh.new()
    shape.from_mesh(beam.data)
    next(iter(shape.verts)).co.z = 3
    shape.to_mesh(beam.data)


def in_edit_mode(beam):
    bpy.ops.object.mode_set(mode="EDIT")
    next(iter(bmesh.from_edit_mesh(beam.data).verts)).co.z = 3
    bpy.ops.object.mode_set(mode="OBJECT")


def applied_modifier(beam):
    bpy.ops.object.modifier_apply(modifier=beam.modifiers.new("Swell", "DISPLACE").name)


def while_hidden(beam):
    beam.hide_viewport = True
    update()
    one_vertex(beam)
    update()
    beam.hide_viewport = False


def before_a_frame(beam):
    one_vertex(beam)
    bpy.context.scene.frame_set(2)


def in_another_scene(beam):
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(beam)
    one_vertex(beam)
    other.view_layers[0].update()


def in_a_later_handler(beam):
    def edit(*_):
        one_vertex(beam)

    bpy.app.handlers.depsgraph_update_post.append(edit)
    try:
        beam.splinetools[0].extrude.path.splinetools[0].build_path.rows[1].object.location.y += 0.5
        update()
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(edit)


def with_the_add_on_off(beam):
    st.unregister()
    one_vertex(beam)
    update()
    st.register()


@pytest.mark.parametrize("is_evaluated", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        in_bulk,
        unwrapped_in_bulk,
        one_vertex,
        through_bmesh,
        in_edit_mode,
        applied_modifier,
        while_hidden,
        before_a_frame,
        in_another_scene,
        in_a_later_handler,
        with_the_add_on_off,
        lambda beam: beam.data.vertices.add(1),
        lambda beam: beam.data.edges.add(1),
        lambda beam: beam.data.uv_layers.remove(beam.data.uv_layers[0]),
        lambda beam: beam.data.flip_normals(),
        lambda beam: beam.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT"),
        lambda beam: beam.data.uv_layers.new(),
        lambda beam: beam.shape_key_add(),
    ],
)
def test_an_edit_between_two_steps_is_kept(dragged, edit, is_evaluated):
    beam, drag = dragged
    select(beam)
    drag(11, 12, 13)
    edit(beam)
    if is_evaluated:
        update()
    edited = meshes.contents(beam.data)
    drag(14, 15)
    assert meshes.contents(beam.data) == edited
    assert "by hand" in problem(beam)


def test_an_edit_that_is_not_yet_evaluated_counts(dragged):
    beam, drag = dragged
    drag(11, 12)
    one_vertex(beam)
    (recipe,) = recipes_of(beam)
    assert recipe.tool.edited_by_hand(recipe)


def test_an_edit_through_a_linked_copy_is_kept(dragged):
    beam, drag = dragged
    drag(11, 12, 13)
    select(copy := add_object("Copy", beam.data))
    in_edit_mode(copy)
    drag(14)
    assert vertices(beam)[:, 2].max() == pytest.approx(3)


def test_set_origin_between_two_steps_leaves_it_on_its_path(dragged):
    beam, drag = dragged
    select(beam)
    drag(11, 12, 13)
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    drag(14, 15)
    along = vertices(beam)[:, 1]
    assert (along.min(), along.max(), problem(beam)) == (pytest.approx(0, abs=1e-5), pytest.approx(15), "")


def test_only_the_first_step_reads_the_mesh(dragged, monkeypatch):
    beam, drag = dragged
    drag(11)
    read, real = [], meshes.read_attribute
    monkeypatch.setattr(meshes, "read_attribute", lambda *given: read.append(given[1]) or real(*given))
    drag(12, 13)
    assert read.count("position") == (0 if host.REPORTS_FOREACH_SET else 2)
    assert vertices(beam)[:, 1].max() == pytest.approx(13)


def keyed(each):
    for frame in (1, 20):
        each.location.z += 1
        each.keyframe_insert("location", frame=frame)
    return each


def keyed_on_another_channel(first, *_):
    """It has an action already."""
    keyed(first)


def parented(first, *_):
    first.parent = bpy.data.objects["Mover"]


def constrained(first, *_):
    first.constraints.new("COPY_LOCATION").target = bpy.data.objects["Mover"]


def driven(first, *_):
    first.driver_add("location", 2).driver.expression = "frame / 10"


def in_other_units(*_):
    bpy.context.scene.unit_settings.scale_length = 0.5


def roll_typed(first, path, beam):
    path.splinetools[0].build_path.rows[1].roll = 0.5


def width_typed_while_hidden(first, path, beam):
    beam.hide_viewport = True
    update()
    beam.splinetools[0].extrude.width = 3


CHANGES = [
    keyed_on_another_channel,
    parented,
    constrained,
    driven,
    in_other_units,
    roll_typed,
    width_typed_while_hidden,
    lambda first, path, beam: setattr(beam.splinetools[0].extrude, "width", 3),
    lambda first, path, beam: setattr(path.splinetools[0].build_path, "closed", True),
    lambda first, path, beam: setattr(path.data.splines[0].bezier_points[1], "tilt", 0.5),
    lambda first, path, beam: setattr(beam.location, "z", 2),
    lambda first, path, beam: path.splinetools[0].build_path.rows.remove(1),
    lambda first, path, beam: path.splinetools[0].build_path.rows.move(1, 2),
    lambda first, path, beam: beam.splinetools[0].extrude.property_unset("rings"),
    lambda first, path, beam: setattr(path.modifiers["Hook"], "show_viewport", True),
    lambda first, path, beam: st.edit(beam, twist=1),
    lambda first, path, beam: bpy.data.objects.remove(first),
]


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_between_two_steps_gives_what_it_does_with_no_drag(change):
    def shapes_after(*steps):
        bpy.ops.wm.read_homefile(use_empty=True)
        keyed(add_object("Mover", None))
        first, *_, last = empties = add_empties(WINDING)
        first.keyframe_insert("empty_display_size")
        path = st.build_path(empties)
        hook = path.modifiers.new("Hook", "HOOK")
        hook.object, hook.show_viewport = bpy.data.objects["Mover"], False
        hook.vertex_indices_set([3, 4, 5])
        beam = st.extrude(path, "SQUARE", start="2 m", rings=20)
        for step in steps:
            last.location.y = step
            update()
        change(first, path, beam)
        last.location.y = 9
        update()
        shapes = [meshes.positions_of(beam.data)]
        beam.hide_viewport = False
        bpy.context.scene.frame_set(15)
        return [*shapes, vertices(beam)]

    np.testing.assert_allclose(shapes_after(6, 7, 8), shapes_after(), atol=1e-5)
