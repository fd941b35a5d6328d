import math

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import add_empties, add_object, evaluated, snapshot, update, vertices
from tests.tools.extrude.helpers import LOOP, STRAIGHT, WINDING, box, instances, path_through, solid_volume

CIRCLE = [(10 * math.cos(a), 10 * math.sin(a), 0) for a in np.linspace(0, math.tau, 48, endpoint=False)]


def places(result):
    return instances(result)[1][:, :3, 3]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"spacing": 3}, [0, 3, 6, 9]),
        ({"spacing": 0.1}, np.arange(101) / 10),
        ({"count": 3}, [0, 5, 10]),
        ({"count": 1}, [0]),
        ({"count": 2, "spacing": 3}, [0, 3]),
        ({"count": 2, "start": 0.2, "end": 0.6}, [2, 6]),
    ],
)
def test_copies_go_by_spacing_or_count(settings, expected):
    assert places(st.place(box(), path_through(STRAIGHT), **settings))[:, 1] == pytest.approx(
        expected, abs=1e-4
    )


def test_sleepers_on_a_closed_track_have_equal_gaps():
    found = places(st.place(box(), path_through(CIRCLE, closed=True), spacing=1.5))
    assert len(found) == 42
    gaps = np.linalg.norm(found - np.roll(found, 1, axis=0), axis=1)
    assert gaps == pytest.approx(20 * math.sin(math.pi / 42), rel=1e-3)


def test_copies_face_along_the_path_or_stand_upright_as_they_are_seen():
    post = box()
    post.location, post.scale = (7, 7, 7), (1, 1, 3)
    path = path_through([(0, 0, 0), (4, 0, 3)])
    leaning = instances(st.place(post, path, count=2, offset=(1, 0, 5)))[1][0]
    assert (
        pytest.approx(np.array([(0, 1, 0), (-0.8, 0, -0.6), (-1.8, 0, 2.4), (-3, -1, 4)]), abs=1e-5)
        == leaning[:3].T
    )
    upright = instances(st.place(post, path, count=2, upright=True, forward="X"))[1][0]
    assert upright[:3, :3] == pytest.approx(np.diag([1, 1, 3]), abs=1e-5)


def test_randomness_is_seeded_and_bounded():
    source, path = box(), path_through(STRAIGHT)
    wild = {"count": 50, "random_offset": (2, 0, 0), "random_rotation": (0, 0, 1), "random_scale": 0.5}
    first, again, other = (instances(st.place(source, path, seed=seed, **wild))[1] for seed in (1, 1, 2))
    assert (first == again).all()
    assert not np.allclose(first, other)
    assert 1.5 < np.abs(first[:, 0, 3]).max() <= 2
    assert 0.4 < np.abs(first[:, 2, 2] - 1).max() <= 0.5
    assert 0.8 < np.abs(np.arctan2(first[:, 1, 0], -first[:, 0, 0])).max() <= 1


def test_a_collection_is_placed_whole_or_one_member_at_a_time():
    trees = bpy.data.collections.new("Trees")
    for name, x in (("Oak", 1), ("Pine", -1)):
        tree = box(name=name)
        tree.location.x = x
        trees.objects.link(tree)
    result = st.place(trees, path_through(STRAIGHT), count=20)
    assert sorted(instances(result)[0]) == ["Oak"] * 20 + ["Pine"] * 20
    assert np.abs(places(result)[:, 0]) == pytest.approx(1)
    st.edit(result, pick_one=True)
    assert (len(places(result)), set(instances(result)[0])) == (20, {"Oak", "Pine"})
    assert places(result)[:, 0] == pytest.approx(0, abs=1e-5)


def test_copies_follow_an_edit_and_a_change_of_mode():
    empties, source = add_empties(STRAIGHT), box()
    result = st.place(source, st.build_path(empties), spacing=1)
    empties[1].location.y = 20
    update()
    assert len(places(result)) == 21
    st.edit(result, mode="BEND")
    assert solid_volume(result) == pytest.approx(20)
    assert not result.modifiers
    source.scale.z = 2
    update()
    assert solid_volume(result) == pytest.approx(40)


@pytest.mark.parametrize(("suffix", "write", "read"), [("glb", "gltf", "gltf"), ("fbx", "fbx", "fbx")])
def test_instances_reach_the_exporters(tmp_path, suffix, write, read):
    source = box()
    source.location.z = -50
    expected = places(st.place(source, path_through(WINDING), count=7))
    file = str(tmp_path / f"posts.{suffix}")
    getattr(bpy.ops.export_scene, write)(filepath=file)
    bpy.ops.wm.read_homefile(use_empty=True)
    getattr(bpy.ops.import_scene, read)(filepath=file)
    update()
    found = [
        each.matrix_world.translation[:]
        for each in bpy.data.objects
        if each.type == "MESH" and each.data.polygons
    ]
    assert np.array(sorted(each for each in found if each[2] > -40)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("scale", [(1, 1, 1), (1, -1, 1)])
def test_a_bent_rail_closes_round_a_circle(scale):
    rail = box((2, 0.2, 0.5))
    rail.scale = scale
    rail.data.materials.append(bpy.data.materials.new("Steel"))
    result = st.place(rail, path_through(CIRCLE, closed=True), mode="BEND", offset=(3, 0, 1))
    points = vertices(result)
    assert len(points) == 41 * 8
    assert len(np.unique(points.round(4), axis=0)) == 41 * 4
    assert np.abs(np.linalg.norm(points[:, :2], axis=1) - 13) == pytest.approx(0.1, abs=1e-3)
    assert solid_volume(result) == pytest.approx(math.tau * 13 * 0.1, rel=0.01)
    assert (result.data.materials[0].name, len(result.data.uv_layers)) == ("Steel", 1)


def test_links_of_a_chain_overlap_and_end_on_the_ends():
    links = vertices(st.place(box((0.2, 2, 0.2)), path_through(STRAIGHT), spacing=1, mode="BEND")).reshape(
        -1, 8, 3
    )
    assert links[..., 1].min(axis=1) == pytest.approx(np.arange(9), abs=1e-5)
    assert links[..., 1].max() == pytest.approx(10)


def test_copies_can_follow_the_edge_of_a_road(tmp_path):
    file = tmp_path / "road.csv"
    file.write_text("x,y,w_tr_right_m,w_tr_left_m\n0,0,2,3\n0,10,4,6\n")
    path = st.import_path(file)
    assert places(st.place(box(), path, count=2, side="LEFT", offset=(-1, 0, 0)))[:, 0] == pytest.approx(
        [-4, -7]
    )
    rail = vertices(st.place(box((0.2, 1, 1)), path, mode="BEND", side="RIGHT"))
    assert (rail[:, 0].min(), rail[:, 0].max()) == pytest.approx((1.9, 4.1))


def test_children_are_placed_with_their_parent():
    root, crown = add_object("Tree", location=(50, 0, 0)), box(name="Crown")
    crown.parent, crown.location.z, root.scale = root, 2, (2, 2, 2)
    trees = st.place(root, path_through(STRAIGHT), count=2)

    def shown(name):
        names, matrices = instances(trees)
        return matrices[np.array(names) == name][:, :3, 3]

    assert shown("Crown") == pytest.approx(np.array([(0, 0, 4), (0, 10, 4)]), abs=1e-4)
    crown.location.z = 3
    st.freeze(trees)
    assert shown("Crown")[:, 2] == pytest.approx([6, 6])


def with_child(parent, name, height):
    child = box(name=name)
    child.parent, child.location.z = parent, height
    return child


def heights_of(result, name):
    names, matrices = instances(result)
    return matrices[np.array(names) == name][:, 2, 3]


@pytest.mark.parametrize("moves", [False, True])
def test_pick_one_picks_whole_families_and_follows_the_collection(moves):
    trees, bushes = (bpy.data.collections.new(name) for name in ("Trees", "Bushes"))
    trees.children.link(bushes)
    oak, pine, bush = (box(name=name) for name in ("Oak", "Pine", "Bush"))
    oak.location, bush.location, bushes.instance_offset = (30, 0, 5), (9, 0, 1), (9, 0, 0)
    crown = with_child(oak, "Crown", 3)
    for each in (oak, pine, crown, with_child(crown, "Nest", 1)):
        trees.objects.link(each)
    bushes.objects.link(bush)
    empties = add_empties(STRAIGHT)
    if moves:
        empties[0].keyframe_insert("location", frame=1)
    result = st.place(trees, st.build_path(empties), count=40, pick_one=True)
    oaks, pines, others = (len(heights_of(result, name)) for name in ("Oak", "Pine", "Bush"))
    assert oaks + pines + others == 40
    assert min(oaks, pines, others) > 5
    for name, expected in (("Crown", [3] * oaks), ("Nest", [4] * oaks), ("Bush", [1] * others)):
        assert heights_of(result, name) == pytest.approx(expected, abs=1e-4)
    assert places(result)[:, 0] == pytest.approx(0, abs=1e-4)

    trees.objects.link(with_child(pine, "Cone", 2))
    update()
    assert heights_of(result, "Cone") == pytest.approx([2] * pines, abs=1e-4)


def test_each_family_that_is_picked_is_stretched_by_its_own_length():
    panels = bpy.data.collections.new("Panels")
    for name, length in (("C", 1), ("A", 2), ("B", 4)):
        panel = box((0.1, length, 1), name)
        for each in (panel, with_child(panel, f"{name} top", 1)):
            panels.objects.link(each)
    result = st.place(panels, path_through(STRAIGHT), mode="SPANS", count=11, pick_one=True, forward="-Y")
    lengths = {"C": 1, "A": 2, "B": 4}
    shown = [(name, matrix) for name, matrix in zip(*instances(result), strict=True) if name in lengths]
    assert len({name for name, _ in shown}) == 3
    assert [lengths[name] * abs(matrix[1, 1]) for name, matrix in shown] == pytest.approx([1] * 10, abs=1e-4)


def test_copies_keep_their_children_when_the_whole_original_is_kept_out_of_renders():
    pole = box(name="Pole")
    head, collider = with_child(pole, "Head", 3), with_child(pole, "Collider", 1)
    collider.hide_render = True
    result = st.place(pole, path_through(STRAIGHT), count=2)
    pole.hide_render = head.hide_render = True
    st.edit(result, count=3)
    assert heights_of(result, "Head") == pytest.approx([3] * 3)
    assert "Collider" not in instances(result)[0]


def test_pick_one_picks_from_a_pack_that_hangs_on_one_empty():
    pack, root, inner = bpy.data.collections.new("Pack"), add_object("Root"), add_object("Inner")
    inner.parent = root
    for each in (root, inner, *(with_child(inner, "Rock", height) for height in (10, 20, 30))):
        pack.objects.link(each)
    names, matrices = instances(st.place(pack, path_through(STRAIGHT), count=12, pick_one=True))
    assert len(set(names)) == 3
    assert matrices[:, 2, 3] == pytest.approx([0] * 12, abs=1e-4)


def test_the_cutter_of_a_hidden_original_is_not_copied():
    pole = box(name="Pole")
    head, cutter = with_child(pole, "Head", 3), with_child(pole, "Cutter", 0.8)
    pole.modifiers.new("Cut", "BOOLEAN").object = cutter
    pole.hide_render = head.hide_render = cutter.hide_render = True
    assert {"Head", "Cutter"} & set(instances(st.place(pole, path_through(STRAIGHT)))[0]) == {"Head"}


def test_children_are_bent_with_their_parent():
    root = add_object("Rail", location=(50, 0, 0))
    beam, post = with_child(root, "Beam", 0), with_child(root, "Post", 3)
    beam.scale, post.scale = (0.5, 2, 1), (-0.5, 0.5, 1)
    post.data.uv_layers[0].name = "Other"
    post.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT").data.foreach_set("color", [0.5] * 32)
    post.data.normals_split_custom_set_from_vertices([(0, 0, 1)] * 8)
    for each in (beam, post):
        each.data.materials.append(bpy.data.materials.new(each.name))
    result = st.place(root, path_through(STRAIGHT), mode="BEND")
    mesh = result.data
    assert solid_volume(result) == pytest.approx(5 * 1.25)
    assert [each.name for each in mesh.materials] == ["Beam", "Post"]
    assert mesh.uv_layers.keys() == ["UVMap"]
    for face in mesh.polygons:
        is_post = face.center.z > 2
        assert face.material_index == is_post
        assert mesh.color_attributes["Paint"].data[face.vertices[0]].color[0] == (0.5 if is_post else 1)
        if not is_post:
            assert mesh.corner_normals[face.loop_start].vector[:] == pytest.approx(face.normal[:], abs=1e-3)
    post.location.z = 5
    update()
    assert vertices(result)[:, 2].max() == pytest.approx(5.5)


@pytest.mark.parametrize(("offset", "count"), [(5, 47), (-5, 16)])
def test_the_spacing_holds_beside_a_bend(offset, count):
    circle = path_through(CIRCLE, closed=True)
    posts = st.place(box(), circle, spacing=2, offset=(offset, 0, 0))
    points = places(posts)
    assert len(points) == count
    assert np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1) == pytest.approx(2, abs=0.05)
    st.edit(posts, along_path=True)
    assert len(places(posts)) == 31


@pytest.mark.parametrize("settings", [{"spacing": 0.5}, {"count": 40}])
def test_gaps_are_even_beside_any_path(settings):
    points = places(st.place(box(), path_through(WINDING), offset=(1, 0, 0.5), **settings))
    gaps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    assert gaps == pytest.approx(settings.get("spacing", gaps.mean()), rel=0.03)


@pytest.mark.parametrize("side", [2, -2])
def test_posts_go_round_a_sharp_corner(side):
    path = path_through([(0, 0, 0), (10, 0, 0), (10, 10, 0)], kind="LINEAR")
    leg = np.arange(0, 11 + side, 2)
    expected = [*((x, -side, 0) for x in leg), *((10 + side, y - side, 0) for y in leg[1:])]
    assert places(st.place(box(), path, spacing=2, offset=(side, 0, 0))) == pytest.approx(
        np.array(expected), abs=1e-3
    )


@pytest.mark.parametrize("mirror", [1, -1])
def test_bending_keeps_normals_and_colours(mirror):
    block = box((2, 1, 1))
    block.scale.y = mirror
    block.data.shade_smooth()
    for name, kind, domain in (("Dirt", "FLOAT_COLOR", "POINT"), ("Paint", "BYTE_COLOR", "CORNER")):
        layer = block.data.color_attributes.new(name, kind, domain)
        rows = range(8) if domain == "POINT" else [each.vertex_index for each in block.data.loops]
        for value, row in zip(layer.data, rows, strict=True):
            value.color = (*(float(part > 0) for part in block.data.vertices[row].co), 1)
    block.data.color_attributes.default_color_name = "Paint"
    block.modifiers.new("Weighted", "WEIGHTED_NORMAL").weight = 100
    result = st.place(block, path_through([(-1, 0, 0), (5, 0, 0)]), mode="BEND")

    def corners(mesh, scale):
        colours = mesh.color_attributes
        rows = [
            (
                *np.multiply(normal.vector, scale),
                *colours["Paint"].data[loop.index].color,
                *colours["Dirt"].data[loop.vertex_index].color,
            )
            for loop, normal in zip(mesh.loops, mesh.corner_normals, strict=True)
        ]
        return np.array(sorted(rows, key=lambda row: np.round(row, 1).tolist()))

    expected = corners(evaluated(block).data, (1, mirror, 1)).repeat(3, axis=0)
    assert corners(result.data, 1) == pytest.approx(expected, abs=0.01)
    assert result.data.color_attributes.default_color_name == "Paint"
    block.data.color_attributes["Dirt"].data[0].color = (0.5, 0.5, 0.5, 1)
    update()
    assert result.data.color_attributes["Dirt"].data[0].color[0] == 0.5


def in_collection_with(path):
    collection = bpy.data.collections.new("Everything")
    bpy.context.scene.collection.children.link(collection)
    collection.objects.link(path)
    bpy.context.scene.collection.objects.unlink(path)
    return collection


@pytest.mark.parametrize(
    ("source", "settings", "reason"),
    [
        (lambda path: box(), {"spacing": 1e-6}, "Raise spacing"),
        (lambda path: box(), {"count": 10**8, "mode": "BEND"}, "Lower count"),
        (lambda path: add_object(), {"mode": "BEND"}, "cannot be bent"),
        (lambda path: box((1, 0, 1)), {"mode": "BEND", "forward": "Y"}, "no length"),
        (lambda path: bpy.data.collections.new("Nothing"), {}, "is empty"),
        (in_collection_with, {}, "ring.*reads .Everything."),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(source, settings, reason):
    path = path_through(LOOP)
    source = source(path)
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match=reason):
        st.place(source, path, **settings)
    assert snapshot() == before


def test_a_mesh_too_coarse_to_bend_is_pointed_out():
    with pytest.warns(st.SplineToolsWarning, match="loop cuts"):
        st.place(box((20, 0.1, 0.3)), path_through([(0, 0, 0), (5, 5, 0), (10, 0, 0)]), mode="BEND")
