"""A run keeps a scene's libraries and textures, names those that are missing, and sees them change."""

import json
import struct
from pathlib import Path

import bpy
import pytest

from tests.batch.samples import CUBE, step

STILL = step("render", file="still.png", width=4, height=4, samples=1)


def save(name):
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(name).absolute()), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)


def paint(name, size=4):
    image = bpy.data.images.new("Paint", size, size)
    image.filepath_raw = str(Path(name).absolute())
    image.save()
    bpy.data.images.remove(image)


def texture(file):
    paint(file)
    return bpy.data.images.load(str(Path(file).absolute()))


def material_with(image):
    material = bpy.data.materials.new("Painted")
    if not material.node_tree:
        material.use_nodes = True
    material.node_tree.nodes.new("ShaderNodeTexImage").image = image
    return material


def show(image):
    bpy.ops.mesh.primitive_plane_add()
    bpy.context.object.data.materials.append(material_with(image))


def textured_shot(file="paint.png", source="FILE", path=None):
    image = texture(file)
    image.use_fake_user, image.source = True, source
    image.filepath = str(Path(path or file).absolute())
    save("shot.blend")


def shot_with_props(how="object"):
    bpy.ops.mesh.primitive_cube_add()
    props = bpy.data.collections.new("Props")
    props.objects.link(bpy.context.object)
    bpy.context.scene.collection.children.link(props)
    save("props.blend")
    with bpy.data.libraries.load(str(Path("props.blend").absolute()), link=how != "appended") as (_, wanted):
        wanted.objects, wanted.meshes, wanted.collections = ["Cube"], ["Cube"], ["Props"]
    home = bpy.data.collections.new("Home")
    bpy.context.scene.collection.children.link(home)
    if how == "collection":
        home.children.link(wanted.collections[0])
    elif how == "instance":
        home.objects.link(empty := bpy.data.objects.new("Instance", None))
        empty.instance_type, empty.instance_collection = "COLLECTION", wanted.collections[0]
    else:
        home.objects.link(
            bpy.data.objects.new("Own", wanted.meshes[0]) if how == "mesh" else wanted.objects[0]
        )
    home.hide_render = how == "hidden"
    save("shot.blend")


def model_with_outside_texture():
    """A triangle in a .glb, whose texture is paint.png."""
    model = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "paint.png"}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36}],
    }
    text = json.dumps(model).encode().ljust(1000)
    body = struct.pack("<I4s1000sI4s9f", 1000, b"JSON", text, 36, b"BIN", 0, 0, 0, 1, 0, 0, 0, 1, 0)
    Path("a.glb").write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
    paint("paint.png")
    return step("import_model", file="a.glb")


def test_a_library_is_not_overwritten_unasked(cli, job):
    shot_with_props()
    before, call = Path("props.blend").read_bytes(), ("run", job(CUBE), "--blend", "shot.blend")
    outcome = cli(*call, "--out", "props.blend")
    assert (outcome.status, "--overwrite" in outcome.err) == (1, True)
    assert Path("props.blend").read_bytes() == before


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_texture_is_overwritten_only_when_asked(cli, job, is_imported):
    textured_shot()
    steps, start = (
        ([model_with_outside_texture()], []) if is_imported else ([CUBE], ["--blend", "shot.blend"])
    )
    before, call = Path("paint.png").read_bytes(), ("run", job(*steps, STILL | {"file": "paint.png"}), *start)
    outcome = cli(*call)
    assert (outcome.status, "--overwrite" in outcome.err) == (1, True)
    assert Path("paint.png").read_bytes() == before
    assert cli(*call, "--overwrite").status == 0
    assert Path("paint.png").read_bytes() != before


def test_what_a_scene_only_names_is_no_input(cli, job):
    shot_with_props("appended")
    bpy.ops.wm.open_mainfile(filepath="shot.blend")
    bpy.context.scene.render.filepath = str(Path("still.png").absolute())
    bpy.data.objects["Cube"].modifiers.new("Sea", "OCEAN").resolution = 1
    Path("notes.txt").write_text("Notes")
    bpy.data.texts.load(str(Path("notes.txt").absolute()))
    save("named.blend")
    for name in ("props.blend", "notes.txt"):
        Path(name).unlink()
    for _ in range(2):
        outcome = cli("run", job(STILL), "--blend", "named.blend", "--out", "props.blend")
        assert (outcome.status, outcome.err) == (0, "")


def test_an_image_that_is_only_viewed_is_no_input(cli, job):
    areas = (area for screen in bpy.data.screens for area in screen.areas)
    next(area for area in areas if area.type == "IMAGE_EDITOR").spaces[0].image = texture("still.png")
    save("shot.blend")
    outcome = cli("run", job(CUBE, STILL), "--blend", "shot.blend")
    assert (outcome.status, outcome.err) == (0, "")


def test_the_texture_of_an_unused_material_is_not_missed(cli, job):
    material_with(texture("old.png"))
    save("shot.blend")
    Path("old.png").unlink()
    outcome = cli("run", job(CUBE), "--blend", "shot.blend", "--out", "out.blend")
    assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize("kind", ["FILE", "GENERATED", "packed"])
def test_an_unused_image_of_the_same_file_leaves_a_texture_guarded(cli, job, kind):
    show(texture("still.png"))
    twin = texture("still.png")
    material_with(twin)
    if kind == "packed":
        twin.pack()
    else:
        twin.source = kind
    save("shot.blend")
    outcome = cli("run", job(STILL), "--blend", "shot.blend")
    assert (outcome.status, "--overwrite" in outcome.err) == (1, True)


def test_a_library_that_no_scene_uses_stays_guarded(cli, job):
    material_with(None).use_fake_user = True
    save("props.blend")
    with bpy.data.libraries.load(str(Path("props.blend").absolute()), link=True) as (_, wanted):
        wanted.materials = ["Painted"]
    # The object is not saved, but makes Blender save its mesh, and so the link.
    bpy.data.objects.new("Spare", bpy.data.meshes.new("Spare")).data.materials.append(wanted.materials[0])
    save("shot.blend")
    outcome = cli("run", job(CUBE), "--blend", "shot.blend", "--out", "props.blend")
    assert (outcome.status, "--overwrite" in outcome.err) == (1, True)


@pytest.mark.parametrize(
    ("file", "status"), [("fr2.png", 0), ("fr00002.png", 0), ("fr0002.png", 1), ("fr10000.png", 1)]
)
def test_only_names_with_a_sequences_padding_are_its_frames(cli, job, file, status):
    paint(file)
    textured_shot("fr0001.png", "SEQUENCE")
    outcome = cli("run", job(STILL | {"file": file}), "--blend", "shot.blend")
    assert (outcome.status, "--overwrite" in outcome.err) == (status, bool(status))


@pytest.mark.parametrize("how", ["object", "mesh", "collection", "instance"])
def test_an_export_that_would_lose_linked_objects_fails(cli, job, how):
    shot_with_props(how)
    call = ("run", job(CUBE), "--blend", "shot.blend", "--out")
    assert cli(*call, "whole.glb").err == ""
    Path("props.blend").unlink()
    outcome = cli(*call, "a.glb")
    assert (outcome.status, "props.blend is missing" in outcome.err, Path("a.glb").exists()) == (
        1,
        True,
        False,
    )
    outcome = cli(*call, "a.blend")
    assert (outcome.status, "props.blend, which is missing" in outcome.err) == (0, True)


@pytest.mark.parametrize(("how", "status"), [("object", 1), ("hidden", 0)])
def test_a_render_fails_only_if_it_would_show_the_lost_objects(cli, job, how, status):
    shot_with_props(how)
    Path("props.blend").unlink()
    outcome = cli("run", job(CUBE, STILL), "--blend", "shot.blend")
    assert (outcome.status, "props.blend" in outcome.err) == (status, True)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="linked data can be packed since Blender 5.0")
def test_packed_data_does_not_need_its_library(cli, job):
    shot_with_props()
    bpy.ops.wm.open_mainfile(filepath="shot.blend")
    cube = bpy.data.objects["Cube"]
    cube.user_remap(bpy.data.pack_linked_ids_hierarchy(cube))
    save("packed.blend")
    Path("props.blend").unlink()
    outcome = cli("run", job(CUBE), "--blend", "packed.blend", "--out", "a.glb")
    assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_missing_texture_is_named_in_the_report(cli, job, is_imported):
    textured_shot()
    call = [job(model_with_outside_texture())] if is_imported else [job(CUBE), "--blend", "shot.blend"]
    Path("paint.png").unlink()
    outcome = cli("run", *call, "--out", "out.glb", "--report", "report.json")
    (warning,) = outcome.report["runs"][0]["warnings"]
    assert (outcome.status, "paint.png, which is missing" in warning) == (0, True)


def is_run(cli, *call):
    outcome = cli("run", *call, "--out", "out.blend", "--skip-done")
    assert (outcome.status, outcome.err) == (0, "")
    return "1 succeeded" in outcome.out


@pytest.mark.parametrize(
    ("file", "source", "path", "changed"),
    [
        ("a.1001.png", "TILED", "a.<UDIM>.png", "a.1001.png"),
        ("a.u1_v1.png", "TILED", "a.<UVTILE>.png", "a.u1_v1.png"),
        ("a2_09.png", "SEQUENCE", None, "a2_10.png"),
    ],
)
def test_a_changed_tile_or_frame_is_not_skipped(cli, job, file, source, path, changed):
    paint(changed)
    textured_shot(file, source, path)
    call = (cli, job(CUBE), "--blend", "shot.blend")
    assert [is_run(*call), is_run(*call)] == [1, 0]
    paint(changed, size=64)
    assert is_run(*call)


@pytest.mark.parametrize("new", ["a_06.png", "a_08.png", "a_100.png"])
def test_a_sequence_that_has_grown_is_not_skipped(cli, job, new):
    paint("a_99.png")
    textured_shot("a_07.png", "SEQUENCE")
    call = (cli, job(CUBE), "--blend", "shot.blend")
    assert [is_run(*call), is_run(*call)] == [1, 0]
    paint(new)
    assert [is_run(*call), is_run(*call)] == [1, 0]


def test_a_changed_texture_of_a_glb_is_not_skipped(cli, job):
    file = job(model_with_outside_texture())
    assert [is_run(cli, file), is_run(cli, file)] == [1, 0]
    paint("paint.png", size=64)
    assert is_run(cli, file)


@pytest.mark.parametrize("spelling", ["out.blend", "other/../out.blend"])
def test_a_file_that_was_changed_in_place_is_not_changed_twice(cli, job, spelling):
    Path("other").mkdir()
    save("out.blend")
    call = (cli, job(CUBE), "--blend", spelling, "--overwrite")
    assert [is_run(*call), is_run(*call)] == [1, 0]
    bpy.ops.wm.read_homefile(use_empty=True)
    save("out.blend")
    assert is_run(*call)
