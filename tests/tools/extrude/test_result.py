import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender import meshes
from tests.support import add_empties, add_object, select, snapshot, update, vertices
from tests.tools.extrude.helpers import (
    SQUARE,
    STRAIGHT,
    box,
    instances,
    mesh_object,
    path_through,
    problem,
    solid_volume,
)

ODD_NAME = "a\"b\\c'é" + "x" * 55


@pytest.fixture
def empties():
    return add_empties(STRAIGHT)


@pytest.fixture
def beam(empties):
    return st.extrude(st.build_path(empties), "SQUARE", name=ODD_NAME)


def lengthen(empty, to):
    empty.location.y = to
    update()


def test_it_is_rebuilt_in_place_and_keeps_materials_and_modifiers(beam, empties):
    mesh, paint, spare = beam.data, bpy.data.materials.new("Paint"), bpy.data.materials.new("Spare")
    mesh.materials[0] = paint
    mesh.materials.append(spare)
    beam.modifiers.new("Triangulate", "TRIANGULATE")
    lengthen(empties[1], 20)
    assert solid_volume(beam) == pytest.approx(20)
    beam.splinetools[0].extrude.width = 2
    update()
    assert solid_volume(beam) == pytest.approx(80)
    st.edit(beam, profile="ROAD")
    assert [each.name for each in mesh.materials] == ["Paint", "Kerb", "Extrusion Cap", "Spare"]
    assert (beam.data, beam.name, beam.modifiers.keys()) == (mesh, ODD_NAME, ["Triangulate"])


def test_bounds_and_normals_follow_a_drag(beam, empties):
    assert beam.data.polygons[-1].normal[:] == pytest.approx((0, 1, 0))
    empties[1].location = (20, 0, 0)
    update()
    assert beam.dimensions[:] == pytest.approx((20, 1, 1))
    assert beam.data.polygons[-1].normal[:] == pytest.approx((1, 0, 0))


def test_stock_materials_follow_the_profile(beam):
    st.edit(beam, profile="ROAD")
    assert [each.name for each in beam.data.materials] == ["Road", "Kerb", "Extrusion Cap"]
    st.edit(beam, profile="RIBBON")
    assert bpy.data.materials.keys() == ["Extrusion"]


def test_editing_the_profile_updates_it():
    profile = mesh_object(SQUARE, faces=[(0, 1, 2, 3)], name=ODD_NAME)
    result = st.extrude(path_through(STRAIGHT), profile)
    profile.scale.x = 2
    update()
    assert solid_volume(result) == pytest.approx(80)
    profile.data.vertices[2].co.y = 3
    profile.data.materials.append(bpy.data.materials.new("Oak"))
    update()
    assert solid_volume(result) == pytest.approx(120)
    assert result.data.materials[0].name == "Oak"
    bpy.data.objects.remove(profile)
    update()
    assert solid_volume(result) == pytest.approx(120)
    assert "missing" in problem(result)


@pytest.mark.parametrize(
    "by_hand",
    [
        lambda result: setattr(result.data.vertices[0].co, "z", 3),
        lambda result: setattr(result.data.uv_layers[0].data[0].uv, "x", 9),
        lambda result: setattr(result.data.polygons[0], "material_index", 1),
        lambda result: result.data.flip_normals(),
        lambda result: result.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT"),
        lambda result: result.shape_key_add(),
        lambda result: result.vertex_groups.new().add([0], 1, "ADD"),
    ],
)
def test_edits_by_hand_are_only_overwritten_when_asked(beam, empties, by_hand):
    by_hand(beam)
    lengthen(empties[1], 20)
    assert vertices(beam)[:, 1].max() == pytest.approx(10)
    assert "by hand" in problem(beam)
    st.rebuild(beam)
    assert solid_volume(beam) == pytest.approx(20)
    lengthen(empties[1], 30)
    assert solid_volume(beam) == pytest.approx(30)


@pytest.mark.parametrize(
    "hide",
    [
        lambda profile: setattr(profile, "hide_viewport", True),
        lambda profile: profile.hide_set(True),
        lambda profile: bpy.context.scene.collection.objects.unlink(profile),
    ],
)
def test_a_hidden_profile_counts_with_its_modifiers(hide):
    bpy.ops.curve.primitive_bezier_circle_add()
    profile = bpy.context.object
    profile.modifiers.new("Twice", "ARRAY").relative_offset_displace = (2, 0, 0)
    hide(profile)
    result = st.extrude(path_through(STRAIGHT), profile)
    assert result.dimensions[:] == pytest.approx((6, 10, 2))
    profile.scale = (2, 2, 2)
    st.edit(result, end=0.5)
    assert result.dimensions[:] == pytest.approx((12, 5, 4))


def test_results_stay_on_a_path_that_is_moved_together_with_them(beam, empties):
    posts, root = st.place(box(), st.settings_of(beam)["path"], count=3), add_object("Root")
    points, matrices = vertices(beam), instances(posts)[1]
    for each in (beam, posts, *empties):
        each.parent = root
    root.location, root.rotation_euler.z = (5, 6, 7), 1
    update()
    moved = np.array(root.matrix_world)
    assert vertices(beam) == pytest.approx(points @ moved[:3, :3].T + (5, 6, 7), abs=1e-4)
    assert instances(posts)[1] == pytest.approx(moved @ matrices, abs=1e-4)


def test_looking_at_it_in_edit_mode_is_no_edit(beam, empties):
    select(beam)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.shade_flat()
    lengthen(empties[1], 20)
    assert solid_volume(beam) == pytest.approx(20)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_has_settings_of_its_own(beam, empties, linked):
    select(beam)
    bpy.ops.object.duplicate(linked=linked)
    twin = bpy.context.object
    st.edit(twin, width=2)
    lengthen(empties[1], 20)
    assert (solid_volume(beam), solid_volume(twin)) == pytest.approx((20, 80))


def test_it_stays_live_through_undo(beam, empties):
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    lengthen(empties[1], 20)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    update()
    assert solid_volume(bpy.data.objects[ODD_NAME]) == pytest.approx(10)
    lengthen(bpy.data.objects["Point.1"], 30)
    assert solid_volume(bpy.data.objects[ODD_NAME]) == pytest.approx(30)


def test_it_stays_live_when_appended(beam, tmp_path):
    file = str(tmp_path / "beam.blend")
    bpy.ops.wm.save_as_mainfile(filepath=file)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(file) as (source, target):
        target.objects = source.objects
    for each in target.objects:
        bpy.context.scene.collection.objects.link(each)
    lengthen(bpy.data.objects["Point.1"], 30)
    assert solid_volume(bpy.data.objects[ODD_NAME]) == pytest.approx(30)


@pytest.mark.parametrize("animated", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda path, source: st.extrude(path, "ROAD"),
        lambda path, source: st.place(source, path),
        lambda path, source: st.place(source, path, mode="BEND"),
    ],
)
def test_removing_it_or_failing_half_way_leaves_the_scene_as_it_was(empties, make, animated, monkeypatch):
    if animated:
        empties[1].keyframe_insert("location")
    path, source = st.build_path(empties), box()
    before = snapshot()
    st.remove(make(path, source))
    assert snapshot() == before

    def out_of_memory(*_):
        raise MemoryError

    monkeypatch.setattr(meshes, "write_attribute", out_of_memory)
    with pytest.raises(MemoryError):
        make(path, source)
    assert snapshot() == before


def test_the_road_shows_its_markings_in_a_render(tmp_path):
    st.extrude(path_through(STRAIGHT), "ROAD", width=10)
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, 5, 5))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 10
    bpy.ops.object.light_add(type="SUN")
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.render.resolution_x = scene.render.resolution_y = 128
    scene.render.filepath = str(tmp_path / "road.png")
    bpy.ops.render.render(write_still=True)
    grey = np.array(bpy.data.images.load(scene.render.filepath).pixels).reshape(128, 128, 4)[..., 1]
    dash, gap, edge, lane = grey[32, 64], grey[96, 64], grey[64, 4], grey[64, 30]
    assert min(dash, edge) > 2 * max(gap, lane)


@pytest.mark.parametrize("make", [st.extrude, lambda path: st.place(box((1, 0.1, 0.1)), path, mode="BEND")])
def test_a_result_that_is_moved_alone_keeps_its_offset(empties, make):
    path = st.build_path(empties)
    lifted, plain = make(path), make(path)
    lifted.location.z = 3
    for moved in ([], [empties[1]], [*empties, lifted, plain], [empties[0]]):
        for each in moved:
            each.location.x += 0.5
        update()
        assert vertices(lifted) == pytest.approx(vertices(plain) + np.array([0, 0, 3]), abs=1e-4)
    assert vertices(plain) == pytest.approx(vertices(make(path)), abs=1e-4)


def test_a_result_parented_to_its_curve_stays_on_it():
    bpy.ops.curve.primitive_bezier_curve_add()
    curve = bpy.context.object
    wire = st.extrude(curve, width=0.1, rings=8)
    select(wire, curve)
    bpy.ops.object.parent_set(type="OBJECT")
    update()
    for moved in (curve.location, curve.data.splines[0].bezier_points[0].co):
        moved.z += 1
        update()
        assert vertices(wire) == pytest.approx(vertices(st.extrude(curve, width=0.1, rings=8)), abs=1e-4)


def smooth_faces(result):
    return {each.use_smooth for each in result.data.polygons}


def test_shade_flat_outlasts_a_new_number_of_rings(empties):
    pipe = st.extrude(st.build_path(empties), spacing=1)
    select(pipe)
    bpy.ops.object.shade_flat()
    for length in (20, 30):
        lengthen(empties[1], length)
        assert len(pipe.data.polygons) == 16 * length + 2
        assert smooth_faces(pipe) == {False}
    bpy.ops.object.shade_smooth()
    lengthen(empties[1], 40)
    assert smooth_faces(pipe) == {True}


def test_a_placement_is_shaded_as_its_source_until_it_is_shaded_itself(empties):
    block = box((1, 1, 1))
    block.data.shade_flat()
    row = st.place(block, st.build_path(empties), mode="BEND")
    for shade, expected in ((block.data.shade_smooth, {True}), (block.data.shade_flat, {False})):
        shade()
        block.data.update()
        update()
        assert smooth_faces(row) == expected
    select(row)
    bpy.ops.object.shade_smooth()
    lengthen(empties[1], 30)
    assert smooth_faces(row) == {True}


def visit_vertex_paint(result):
    select(result)
    bpy.ops.object.mode_set(mode="VERTEX_PAINT")
    bpy.ops.object.mode_set(mode="OBJECT")


def test_vertex_paint_is_an_edit_only_once_something_is_painted(beam, empties):
    visit_vertex_paint(beam)
    for length in (20, 30):
        lengthen(empties[1], length)
        assert solid_volume(beam) == pytest.approx(length)
    visit_vertex_paint(beam)
    beam.data.color_attributes[0].data[3].color = (1, 0.9, 1, 1)
    lengthen(empties[1], 40)
    assert "by hand" in problem(beam)
    assert beam.data.color_attributes[0].data[3].color[1] == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize(("kind", "domain"), [("BYTE_COLOR", "CORNER"), ("FLOAT_COLOR", "POINT")])
@pytest.mark.parametrize("grey", [0.3, 1])
def test_paint_over_the_colours_that_copies_came_with_is_not_lost(empties, kind, domain, grey):
    block = box()
    layer = block.data.color_attributes.new("Paint", kind, domain)
    layer.data.foreach_set("color", [grey] * 4 * len(layer.data))
    wall = st.place(block, st.build_path(empties), mode="BEND")
    lengthen(empties[1], 20)
    assert vertices(wall)[:, 1].max() == pytest.approx(20)
    wall.data.color_attributes["Paint"].data[3].color = (1, 0, 0, 1)
    lengthen(empties[1], 30)
    assert "by hand" in problem(wall)
    assert wall.data.color_attributes["Paint"].data[3].color[:] == (1, 0, 0, 1)


def test_a_mesh_that_cannot_be_written_is_left_valid(monkeypatch):
    def fail(surface):
        raise MemoryError

    tube = st.extrude(path_through(STRAIGHT))
    monkeypatch.setattr("splinetools.core.sweep.surface.Surface.corner_edges", fail)
    with pytest.raises(MemoryError):
        st.edit(tube, sides=5)
    assert not tube.data.validate()
    monkeypatch.undo()
    st.rebuild(tube)
    assert solid_volume(tube) > 0
