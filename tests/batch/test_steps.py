import math
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

import splinetools as st
from splinetools.samples.bodies import BODIES
from tests.batch.samples import CUBE, HERO, LINE, TUBE, step
from tests.support import matrices, positions, shared_file, snapshot, vertices


@pytest.mark.parametrize("kind", sorted(BODIES.keys() - {"PLANE", "HILLS"}))
def test_bodies_are_solid_and_as_large_as_asked(build, kind):
    (body,) = (each for each in build(step("add_object", kind=kind, size="3 m")) if each.type == "MESH")
    assert np.ptp(vertices(body), axis=0).max() == pytest.approx(3)
    mesh = bmesh.new()
    mesh.from_mesh(body.data)
    normals = [face.normal.copy() for face in mesh.faces]
    bmesh.ops.recalc_face_normals(mesh, faces=mesh.faces)
    assert all(edge.is_manifold for edge in mesh.edges)
    assert all(face.normal.dot(normal) > 0 for face, normal in zip(mesh.faces, normals, strict=True))


def test_a_name_that_is_taken_still_means_the_jobs_own_object(build):
    (mine,) = build(CUBE)
    with pytest.warns(st.SplineToolsWarning, match="Box.001"):
        (new,) = build(CUBE, step("set_object", object="Box", location=[1, 0, 0]))
    assert (mine.location.x, new.location.x) == (0, 1)


def test_a_collection_serves_as_waypoints(build):
    marks = [
        step("add_object", kind="EMPTY", name=f"P{x}", location=[x, 0, 0], collection="Marks")
        for x in (10, 2, 5)
    ]
    path = build(*marks, step("build_path", waypoints="Marks", kind="LINEAR"))[-1]
    assert st.read_path(path).length == pytest.approx(8)


def test_a_prop_moves_with_a_keyed_bone(build):
    turn = step(
        "add_keys",
        object="Hero",
        bone="Hips",
        frames=[1, 11],
        rotations=[[0, 0, 0], [0, "180 deg", 0]],
        repeat=True,
    )
    prop = build(HERO, CUBE | {"parent": "Hero", "parent_bone": "Nose"}, turn)[-1]
    assert positions(prop, [1, 6, 16]) == pytest.approx(
        np.array([[0, -0.16, 1.62], [0.16, 0, 1.62], [0.16, 0, 1.62]]), abs=1e-4
    )


def test_scene_settings(build):
    box = build(
        step("set_scene", fps=29.97, frame_start=300, frame_end=400, unit_scale=0.01), CUBE | {"size": "1 m"}
    )[0]
    scene = bpy.context.scene
    assert (scene.render.fps, scene.render.fps_base) == pytest.approx((30, 1.001))
    assert (scene.frame_start, scene.frame_end, box.dimensions.x) == pytest.approx((300, 400, 100))


def test_the_sun_stands_where_it_is_told(build):
    (sun,) = build(step("add_sun", elevation="30 deg", direction="90 deg"))
    assert matrices(sun, [1])[0, :3, 2] == pytest.approx([0, math.sqrt(0.75), 0.5], abs=1e-6)


def test_a_camera_with_no_place_sees_everything(build):
    *_, camera = build(LINE | {"waypoints": [[0, 0, 0], [3000, 500, 0]]}, TUBE, step("add_camera"))
    seen = np.array(
        [
            world_to_camera_view(bpy.context.scene, camera, Vector(p))
            for p in vertices(bpy.data.objects["Tube"])
        ]
    )
    assert 0 < seen[:, :2].min() < 0.4 < 0.6 < seen[:, :2].max() < 1
    assert seen[:, 2].max() < camera.data.clip_end


def test_a_still_shows_the_scene_and_leaves_it_as_it_was(build):
    build(CUBE | {"color": "#00ff00"})
    before, engine = snapshot(), bpy.context.scene.render.engine
    build(step("render", file="still.png", width=32, height=24, samples=2, frame=9))
    scene = bpy.context.scene
    assert (snapshot(), scene.render.engine, scene.frame_current, scene.world) == (before, engine, 1, None)
    red, green, blue, _ = np.reshape(
        bpy.data.images.load(str(Path("still.png").absolute())).pixels, (24, 32, 4)
    )[12, 16]
    assert green > 1.2 * max(red, blue)


def test_a_film_has_a_frame_for_each(build):
    build(
        step("set_scene", frame_end=3),
        CUBE,
        step("render", file="film.mp4", width=32, height=24, samples=1, engine="CYCLES"),
    )
    assert bpy.data.movieclips.load(str(Path("film.mp4").absolute())).frame_duration == 3
    assert bpy.context.scene.render.image_settings.file_format == "PNG"


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_a_model_keeps_its_speed_and_the_scene_its_frame_rate(cli, job, build, suffix):
    keys = step("add_keys", object="Box", frames=[1, 49], locations=[[0, 0, 0], [8, 0, 0]], smooth=False)
    cli("run", job(step("set_scene", fps=48), CUBE, keys), "--out", f"model.{suffix}")
    bpy.ops.wm.read_homefile(use_empty=True)
    build(step("import_model", file=f"model.{suffix}", name="Model", location=[0, 5, 0]))
    assert bpy.context.scene.render.fps == 24
    early, late = positions(bpy.data.objects["Box"], [4, 16])
    assert (late[0] - early[0], late[1]) == pytest.approx((4, 5), abs=1e-3)


def test_obj_models_and_broken_ones(build):
    Path("a.obj").write_text("v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n")
    assert max(each.dimensions.x for each in build(step("import_model", file="a.obj", scale=[3, 3, 3]))) == 6
    before = snapshot()
    for name in ("b.obj", "b.glb", "b.fbx"):
        Path(name).write_text("not a model")
        with pytest.raises(st.SplineToolsError, match=name):
            build(step("import_model", file=name, name="Model"))
        assert snapshot() == before


def test_a_models_name_stands_for_its_armature(build):
    model = step("import_model", file=str(shared_file("rigs/cesium_man.gltf")), name="Man")
    build(model, step("add_gaze", armature="Man", bone="Node_20", name="Look"))
    (armature,) = (each for each in bpy.context.scene.objects if each.type == "ARMATURE")
    assert st.settings_of(armature)["target"].name == "Look"


def test_a_hidden_source_hides_its_children_but_not_its_copies(build):
    build(LINE, CUBE, step("place", object="Box", path="Line", count=3))
    build(*(step("set_object", object=name, hidden=True) for name in ("Box", "Line")))
    assert [each.name for each in bpy.context.visible_objects] == ["Box Copies"]
    copies = bpy.context.evaluated_depsgraph_get().object_instances
    assert sum(each.is_instance and each.show_self for each in copies) == 3


def test_a_hidden_collection_cannot_take_new_objects(build):
    build(CUBE | {"collection": "Props"})
    bpy.data.collections["Props"].hide_viewport = True
    with pytest.raises(st.SplineToolsError, match='"Props" is hidden'):
        build(step("set_collection", collection="Props"))


def test_waypoints_keep_their_names_in_a_job_when_one_is_inserted(build):
    build(
        step("build_path", waypoints=[[0, 0, 0], [10, 0, 0], [20, 0, 0]], name="Way"),
        step("insert_waypoint", path="Way", index=0),
        step("set_object", object="Way 2", location=[10, 2, 0]),
        step("set_object", object="Way 4", location=[5, 4, 0]),
        step("extrude", path="Way", start="Way 2", end="-1 m"),
    )
    assert [each.location.y for each in st.waypoints_of(bpy.data.objects["Way"])] == [0, 4, 2, 0]


def test_a_collection_of_another_scene_is_left_to_that_scene(build):
    theirs = bpy.data.collections.new("Marks")
    bpy.data.scenes.new("Other").collection.children.link(theirs)
    marks = [step("add_object", kind="EMPTY", location=[x, 0, 0], collection="Marks") for x in (0, 7)]
    path = build(*marks, step("build_path", waypoints="Marks"))[-1]
    assert not theirs.objects
    assert bpy.context.scene.collection.children.keys() == ["Marks.001"]
    assert st.read_path(path).length == pytest.approx(7)
