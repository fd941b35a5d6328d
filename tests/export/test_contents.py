"""What is in the file, and how it looks."""

import json

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

import splinetools as st
from splinetools.samples.building import add_sample
from tests.export.reader import TO_BLENDER, Glb, errors_in, has_validator
from tests.export.scenes import P, box, formats, gap, reimport, worst_gap
from tests.support import ROOT, add_object, vertices
from tests.tools.extrude.test_markings import image_of, lines


def texture(file, material):
    if file.suffix == ".glb":
        return bpy.data.images.load(Glb(file).base_colour_image(material, file.parent))
    reimport(file)
    return image_of(bpy.data.materials[material])


@formats
def test_a_road_has_the_markings_that_blender_shows(tmp_path, suffix):
    road = st.extrude(st.build_path(P), "ROAD", width=12, lanes=3)
    shown = {each.name: image_of(each).pixels[:] for each in road.data.materials[:2]}
    file = st.export(tmp_path / f"a{suffix}")
    for name, pixels in shown.items():
        assert texture(file, name).pixels[:] == pixels


@formats
def test_a_road_from_the_first_release_has_them_too_in_its_own_colour(tmp_path, suffix):
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/released/format_1.blend"))
    mix = next(each for each in bpy.data.materials["Road"].node_tree.nodes if each.type == "MIX")
    mix.inputs[6].default_value = (0.2, 0.05, 0.05, 1)
    file = st.export(tmp_path / f"a{suffix}", [bpy.data.objects["Road"]])
    assert not bpy.data.images
    image = texture(file, "Road")
    assert lines(image, 0.25) == pytest.approx([0.035, 0.5, 0.965], abs=0.005)
    assert image.pixels[0] > 1.5 * image.pixels[1]


@formats
def test_images_that_are_unsaved_or_behind_other_nodes_are_embedded(tmp_path, suffix):
    for name, red in (("A", 1.0), ("B", 0.0)):
        material, image = bpy.data.materials.new(name), bpy.data.images.new("Paint", 1, 1)
        image.pixels = (red, 1, 0, 1)
        if not material.node_tree:
            material.use_nodes = True
        tree = material.node_tree
        source, reroute = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("NodeReroute")
        source.image = image
        tree.links.new(source.outputs[0], reroute.inputs[0])
        tree.links.new(reroute.outputs[0], tree.nodes["Principled BSDF"].inputs[0])
        mesh = box(name).data
        mesh.materials.append(material)
        mesh.uv_layers.remove(mesh.uv_layers[0])
    file = st.export(tmp_path / f"a{suffix}")
    assert all(each.is_dirty and not each.packed_file for each in bpy.data.images)
    assert [texture(file, name).pixels[:3] for name in "AB"] == [(1, 1, 0), (0, 1, 0)]


def test_copies_keep_their_materials_in_an_fbx_and_nothing_is_printed(tmp_path, capsys):
    def materials(owner):
        return [owner.material_slots[each.material_index].name for each in owner.data.polygons]

    st.place(tree := add_sample("TREE", "Tree"), st.build_path(P), count=3)
    shown, file = materials(tree), st.export(tmp_path / "a.fbx")
    assert not capsys.readouterr().out
    assert len(set(shown)) > 1
    assert [materials(each) for each in reimport(file) if each.data] == [shown] * 4


def names(tmp_path, **settings):
    return set(Glb(st.export(tmp_path / "a.glb", frame_end=2, **settings)).index)


@pytest.mark.parametrize("hide", ["eye", "viewports", "renders"])
def test_a_hidden_original_is_left_out_and_its_copies_are_not(tmp_path, hide):
    path, post, profile = st.build_path(P), box("Post"), box("Bent")
    st.place(post, path, count=2, name="Posts")
    st.place(profile, path, count=20, mode="BEND", name="Rail")
    for each in (post, profile):
        each.hide_set(hide == "eye")
        each.hide_viewport, each.hide_render = hide == "viewports", hide == "renders"
    assert names(tmp_path) == {"Posts", "Posts 1", "Posts 2", "Rail"}
    assert post.hide_viewport == (hide == "viewports")


def test_the_rest_is_what_a_render_would_show(tmp_path):
    box("Out of the Way").hide_set(True)
    box("Disabled", hide_viewport=True)
    box("Child", parent=box("Unrendered", hide_render=True))
    box("Alone", hide_render=True)
    st.add_float(box("Boat"), st.add_ocean(resolution=8, size=8))
    assert names(tmp_path) == {"Out of the Way", "Disabled", "Child", "Unrendered", "Boat", "Ocean"}
    assert "mesh" not in (glb := Glb(tmp_path / "a.glb")).nodes[glb.index["Unrendered"]]


def test_chosen_objects_come_with_their_children_and_move_as_they_did(tmp_path):
    sea = st.add_ocean(resolution=8, size=8)
    boat = st.add_float(box("Boat"), sea)
    box("Mast", parent=boat)
    assert names(tmp_path, objects=[boat]) == {"Boat", "Mast"}
    assert Glb(tmp_path / "a.glb").keyed == {"Boat"}


@formats
def test_curves_and_text_arrive_once_and_names_stay_as_they_are(tmp_path, suffix):
    bpy.ops.curve.primitive_bezier_circle_add()
    bpy.context.object.data.bevel_depth, bpy.context.object.name = 0.1, 'Ring "é" 道'
    bpy.ops.object.text_add()
    assert worst_gap(tmp_path / f"a{suffix}") < 1e-5
    found = Glb(tmp_path / "a.glb").index if suffix == ".glb" else bpy.data.objects.keys()
    assert sorted(found) == ['Ring "é" 道', "Text"]


@formats
def test_an_empty_scene_gives_a_valid_file_and_a_warning(tmp_path, suffix):
    st.build_path(P)
    with pytest.warns(st.SplineToolsWarning, match="empty"):
        file = st.export(tmp_path / f"a{suffix}")
    assert not (Glb(file).nodes if suffix == ".glb" else reimport(file))


def test_godot_gets_a_plain_collider_for_each_extrusion(tmp_path):
    path = st.build_path(P)
    road = st.extrude(path, "ROAD", width=8)
    st.add_ocean(st.extrude(path, "RIBBON", name="River"), subdivisions=0, wavelength=100)
    glb = Glb(st.export(tmp_path / "a.glb", frame_end=2, collision=True))
    assert set(glb.index) == {"Road", "Road-colonly", "River"}
    assert gap(glb.vertices("Road-colonly"), vertices(road)) < 1e-4
    assert "material" not in glb.mesh("Road-colonly")["primitives"][0]


@pytest.mark.parametrize(("profile", "top"), [("ROAD", 0), ("RIBBON", 0), ("CIRCLE", 4)])
def test_unreal_gets_convex_pieces_that_follow_the_surface(tmp_path, profile, top):
    path = st.build_path(P)
    st.extrude(path, profile, width=8, name="Way")
    frames = st.read_path(path).frames(np.linspace(1, 95, 200))
    hulls = [each for each in reimport(st.export(tmp_path / "a.fbx", collision=True)) if each.name != "Way"]
    assert {each.name for each in hulls} == {f"UCX_Way_{number:02}" for number in range(len(hulls))}
    trees = []
    for each in hulls:
        points, faces = vertices(each), [face.vertices[:] for face in each.data.polygons]
        for a, b, c in points[faces]:
            normal = np.cross(b - a, c - a)
            assert ((points - a) @ normal).max() <= 5e-3 * np.linalg.norm(normal) + 1e-5
        trees.append(BVHTree.FromPolygons(points.tolist(), faces))

    def drop(start, up):
        return min((d for tree in trees if (d := tree.ray_cast(start, -up)[3]) is not None), default=None)

    for at, up, right in zip(frames.position, frames.up, frames.right, strict=True):
        assert drop(at + 6 * up, up) == pytest.approx(6 - top, abs=0.1)
        assert drop(at + 6 * up + 4.5 * right, up) is None
        assert drop(at + 6 * up - 4.5 * right, up) is None


@pytest.mark.parametrize("closed", [False, True])
def test_paths_carry_even_points_and_ups_in_the_files_axes_and_metres(tmp_path, closed):
    bpy.context.scene.unit_settings.scale_length = 0.5
    curve = st.build_path(P, closed=closed, name="Lap")
    curve.hide_render, path = True, st.read_path(curve)
    glb = Glb(st.export(tmp_path / "a.glb", paths=True))
    extras = glb.nodes[glb.index["Lap"]]["extras"]
    points, ups = (np.array(extras[name]) @ TO_BLENDER[:3, :3].T for name in ("points", "ups"))
    assert (extras["length"], extras["closed"]) == (pytest.approx(path.length / 2), closed)
    steps = np.linalg.norm(np.diff(np.vstack([points, points[: int(closed)]]), axis=0), axis=1)
    assert steps == pytest.approx(extras["length"] / len(steps), rel=0.02)
    assert points[0] == pytest.approx(P[0])
    assert ups == pytest.approx(path.frames(np.arange(len(ups)) * path.length / len(steps)).up, abs=1e-4)
    lap = reimport(st.export(tmp_path / "a.fbx", paths=True))["Lap"]
    assert json.loads(lap["points"]) == extras["points"]


def test_tiles_of_sea_meet_with_the_same_normals(tmp_path):
    st.add_ocean(size=20, resolution=24, tileable=True, loop=24)
    glb = Glb(st.export(tmp_path / "a.glb"))
    (primitive,) = glb.mesh("Ocean")["primitives"]
    points, normals = (glb.morphed("Ocean", primitive, each, 7) for each in ("POSITION", "NORMAL"))
    for shift in ((20, 0, 0), (0, 0, 20)):
        these, those = np.nonzero(np.linalg.norm(points[:, None] + shift - points, axis=2) < 1e-3)
        assert len(these) == 24
        assert normals[these] == pytest.approx(normals[those], abs=1e-5)


@pytest.mark.skipif(not has_validator(), reason="the glTF validator needs Node.js; scripts/test installs it")
def test_the_validator_finds_no_error_in_the_demo_but_does_in_a_spoilt_file(tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "demo.blend"))
    file = st.export(tmp_path / "demo.glb", frame_end=24, collision=True, paths=True)
    assert errors_in(file) == []
    file.write_bytes(
        file.read_bytes().replace(b'"weights":[', b'"weighty":[').replace(b'"targets"', b'"targetz"')
    )
    assert errors_in(file)


def test_a_selection_brings_the_paths_that_it_uses(tmp_path):
    car = st.bake_follow(add_object("Car"), st.build_path(P, name="Used"))
    st.build_path(P, name="Other")
    assert names(tmp_path, objects=[car], paths=True) == {"Car", "Used"}


@pytest.mark.parametrize("kind", ["gltf", "fbx"])
def test_blenders_own_exporters_see_no_helper_of_a_floating_boat(tmp_path, kind):
    st.add_float(box("Boat"), st.add_ocean(resolution=8, size=8))
    file = tmp_path / ("a.glb" if kind == "gltf" else "a.fbx")
    getattr(bpy.ops.export_scene, kind)(filepath=str(file))
    assert sorted(Glb(file).index if kind == "gltf" else reimport(file).keys()) == ["Boat", "Ocean"]


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_the_file_names_none_of_the_users_folders(tmp_path, suffix):
    folder = tmp_path / "Secret Client"
    folder.mkdir()
    st.extrude(st.build_path([(0, 0, 0), (9, 0, 0)]), "ROAD", width=3)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "Shot.blend"))
    written = st.export(folder / f"a{suffix}").read_bytes()
    assert b"Secret" not in written
    assert str(tmp_path.parent).encode() not in written


def test_what_nodes_work_out_arrives_as_the_viewport_shows_it(tmp_path):
    material = add_sample("HILLS", "Island").data.materials["Land"]
    links = len(material.node_tree.links)
    materials = Glb(st.export(tmp_path / "a.glb")).json["materials"]
    found = next(each["pbrMetallicRoughness"] for each in materials if each["name"] == "Land")
    assert found["baseColorFactor"] == pytest.approx(material.diffuse_color[:])
    assert len(material.node_tree.links) == links


@pytest.mark.skipif(bpy.app.version >= (5, 0), reason="its exporter drops unused nodes, and is quick anyway")
def test_blenders_own_exporter_finds_plain_water(tmp_path):
    st.add_ocean(resolution=8, size=8)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"))
    (material,) = Glb(tmp_path / "a.glb").json["materials"]
    assert material["pbrMetallicRoughness"]["roughnessFactor"] == pytest.approx(0.15)


@formats
@pytest.mark.parametrize("kind", ["still", "waving", "skinned", "instanced"])
def test_a_material_that_is_linked_to_the_object_overrides_that_of_its_mesh(tmp_path, suffix, kind):
    red = box("Red")
    red.data.materials.append(bpy.data.materials.new("Red"))
    blue = add_object("Blue", red.data)
    blue.location.x = 4
    blue.material_slots[0].link = "OBJECT"
    blue.material_slots[0].material = bpy.data.materials.new("Blue")
    if kind == "waving":
        blue.modifiers.new("Wave", "WAVE")
    elif kind == "skinned":
        bpy.ops.object.armature_add()
        blue.modifiers.new("Skin", "ARMATURE").object = bpy.context.object
        blue.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    elif kind == "instanced":
        holder = add_object("Holder")
        holder.instance_type, holder.instance_collection = "COLLECTION", bpy.data.collections.new("Parts")
        blue.users_collection[0].objects.unlink(blue)
        holder.instance_collection.objects.link(blue)
    file = st.export(tmp_path / f"a{suffix}", frame_end=5)
    bpy.ops.wm.read_homefile(use_empty=True)
    (bpy.ops.import_scene.gltf if suffix == ".glb" else bpy.ops.import_scene.fbx)(filepath=str(file))
    painted = [each for each in bpy.data.objects if each.material_slots]
    painted.sort(key=lambda each: vertices(each)[:, 0].mean())
    assert [each.material_slots[0].name for each in painted] == ["Red", "Blue"]
