"""It moves the same, and is small. Every .glb here also goes through the validator, where there is one."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from mathutils.kdtree import KDTree

import splinetools as st
from scripts.benchmarks.export import circuit
from splinetools.exporting.fbx_file import read_fbx
from splinetools.samples.building import add_sample
from tests.export.reader import TO_BLENDER, Glb
from tests.export.scenes import P, box, formats, key, reimport, worst_gap
from tests.support import ROOT, add_object, evaluated, matrices, positions, shared_file, update, vertices


def small_sea(**settings):
    return st.add_ocean(size=20, resolution=16, **settings)


@formats
@pytest.mark.parametrize("modifier", ["SUBSURF", "SOLIDIFY", "ARRAY", "TRIANGULATE"])
def test_a_sea_moves_under_the_users_modifiers(tmp_path, suffix, modifier):
    small_sea().modifiers.new("Mine", modifier)
    assert worst_gap(tmp_path / f"a{suffix}") < 0.004


@pytest.mark.filterwarnings("ignore:.*keeps the faces")
def test_a_decimated_sea_keeps_its_first_faces_on_the_moving_water(tmp_path):
    sea = st.add_ocean(size=20, resolution=40, choppiness=0)
    decimate = sea.modifiers.new("Mine", "DECIMATE")
    decimate.ratio = 0.3
    glb = Glb(st.export(tmp_path / "a.glb", frame_end=25))
    decimate.show_viewport = False
    bpy.context.scene.frame_set(25)
    points = glb.vertices("Ocean", 24)
    assert len(points) < 40 * 40 / 2
    assert (
        np.mean([np.linalg.norm(evaluated(sea).closest_point_on_mesh(each)[1][:] - each) for each in points])
        < 0.02
    )
    assert np.abs(points - glb.vertices("Ocean", 0)).max() > 0.3


def test_a_mesh_that_gains_faces_is_refused_by_name(tmp_path):
    box("Wall").modifiers.new("Mine", "BUILD")
    with pytest.raises(st.SplineToolsError, match='"Wall" gains or loses faces'):
        st.export(tmp_path / "a.glb")


@pytest.mark.parametrize(("loop", "last", "most"), [(96, 96, 12), (0, 249, 48)])
def test_the_sea_takes_few_targets_and_keeps_its_normals(tmp_path, loop, last, most):
    sea = st.add_ocean(loop=loop)
    glb = Glb(st.export(tmp_path / "a.glb"))
    (primitive,) = glb.mesh("Ocean")["primitives"]
    assert len(primitive["targets"]) <= most
    assert glb.last_frame == last
    for frame in (0, 41, last):
        bpy.context.scene.frame_set(frame + 1)
        mesh = evaluated(sea).data
        tree = KDTree(len(mesh.vertices))
        for each in mesh.vertices:
            tree.insert(each.co, each.index)
        tree.balance()
        _, nearest, gaps = zip(*map(tree.find, glb.vertices("Ocean", frame).tolist()), strict=True)
        normals = glb.morphed("Ocean", primitive, "NORMAL", frame) @ TO_BLENDER[:3, :3].T
        true = np.array([each.normal for each in mesh.vertices])[list(nearest)]
        cosines = (normals * true).sum(axis=1) / np.linalg.norm(normals, axis=1)
        assert max(gaps) < 0.004
        assert np.degrees(np.arccos(cosines.clip(max=1))).mean() < 3


@pytest.mark.parametrize(
    ("loops", "end", "last"),
    [([24], 60, 24), ([24], 24, 24), ([48], 20, 48), ([12, 18], 60, 36), ([23, 24], 30, 29)],
)
def test_the_clip_is_one_loop_of_all_that_moves(tmp_path, loops, end, last):
    bpy.context.scene.frame_end = end
    seas = [small_sea(loop=each) for each in loops]
    st.add_float(box(), seas[0])
    glb = Glb(st.export(tmp_path / "a.glb"))
    assert glb.last_frame == last
    closes = np.abs(glb.all_vertices(last) - glb.all_vertices(0)).max() < 1e-4
    assert closes == glb.json["animations"][0]["name"].endswith("-loop") == (last % loops[0] == 0)


def test_what_does_not_loop_and_frames_that_are_asked_for_are_not_cut(tmp_path):
    bpy.context.scene.frame_end = 60
    small_sea(loop=24)
    assert Glb(st.export(tmp_path / "a.glb", frame_start=11, frame_end=50)).last_frame == 39
    key(box(), "location", f50=(0, 0, 0), f55=(0, 0, 5))
    assert Glb(st.export(tmp_path / "a.glb")).last_frame == 59


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_a_repeating_lap_is_one_clip_that_closes_with_its_wheels(tmp_path, mode):
    car = box()
    wheel = box("Wheel", parent=car, scale=(0.1, 0.35, 0.35), rotation_mode=mode)
    lap = st.build_path(P, closed=True, tangents="CENTRIPETAL")
    st.bake_follow(car, lap, duration=2, repeat=True, wheels=[wheel])
    bpy.context.scene.frame_end = 30
    glb = Glb(st.export(tmp_path / "a.glb"))
    assert glb.last_frame == 48
    assert glb.all_vertices(48) == pytest.approx(glb.all_vertices(0), abs=1e-4)


@formats
def test_still_copies_have_no_keys_and_share_a_mesh(tmp_path, suffix):
    path, tree = st.build_path(P), box("Tree")
    st.place(tree, path, count=20, random_scale=0.3, random_rotation=(0, 0, 3))
    st.bake_follow(box("Car", scale=(1, 2, 1)), path, duration=0.5)
    box("Lamp", parent=bpy.data.objects["Car"], location=(0, 1, 2))
    tree.hide_set(True)
    assert worst_gap(tmp_path / f"a{suffix}") < 1e-4
    if suffix == ".glb":
        glb = Glb(tmp_path / "a.glb")
        assert (glb.keyed, len(glb.json["meshes"]), len(glb.nodes)) == ({"Car"}, 1, 23)
    else:
        assert [each.name for each in bpy.data.objects if each.animation_data] == ["Car"]
        assert len(bpy.data.meshes) == 1


@formats
def test_a_car_adds_little_to_the_size_of_the_benchmarks_circuit(suffix):
    sizes = []
    for has_car in (False, True):
        bpy.ops.wm.read_homefile(use_empty=True)
        export = circuit(583, suffix, has_car)
        sizes.append(export().stat().st_size)
    assert sizes[0] < sizes[1] < 1.5 * sizes[0]


@formats
def test_copies_on_a_moving_path_stay_rigid_copies(tmp_path, suffix):
    path = st.build_path(P)
    key(st.waypoints_of(path)[2], "location", f1=(40, 0, 3), f13=(40, 10, 9))
    st.place(box(), path, count=5)
    assert worst_gap(tmp_path / f"a{suffix}") < 1e-3
    assert not bpy.data.shape_keys


@formats
def test_copies_of_something_that_deforms_do_too(tmp_path, suffix):
    pond, group = st.add_ocean(size=4, resolution=8, wavelength=3), bpy.data.collections.new("Ponds")
    group.objects.link(pond)
    for x in (10, 20):
        copy = add_object("Copy", location=(x, 0, 0))
        copy.instance_type, copy.instance_collection = "COLLECTION", group
    assert worst_gap(tmp_path / f"a{suffix}") < 0.004


@formats
@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("off_centre", [0, 1])
def test_fast_wheels_roll_forwards_between_frames(tmp_path, suffix, mode, off_centre):
    bpy.context.scene.unit_settings.scale_length = 0.5
    car = box("Car")
    wheel = box("Wheel", parent=car, location=(2, 0, 0), scale=(0.1, 0.4, 0.4), rotation_mode=mode)
    wheel.data.transform(Matrix.Translation((0, off_centre, 0)))
    box("Valve", parent=wheel, location=(1, 0.5, 0), scale=(0.1, 0.1, 0.1))
    st.bake_follow(car, st.build_path([(0, 0, 0), (0, 50, 0)]), speed=50, wheels=[wheel])
    assert worst_gap(tmp_path / f"a{suffix}", frames=(1, 3.25, 7.4, 9.9, 13)) < 0.005


@formats
@pytest.mark.parametrize("playhead", [1, 7])
@pytest.mark.parametrize("hidden_first", [False, True])
def test_what_is_keyed_to_come_and_go_does_so_without_its_children(tmp_path, suffix, playhead, hidden_first):
    door, post = box("Door", location=(0, 9, 0), rotation_euler=(1, 2, 3)), box("Post")
    box("Sign", parent=door, location=(0, 0, 5))
    for each in (door, st.place(post, st.build_path(P), count=3, name="Posts")):
        for path in ("hide_render", "hide_viewport"):
            key(each, path, f1=hidden_first, f7=not hidden_first, f13=hidden_first)
    bpy.context.scene.frame_set(playhead)
    assert worst_gap(tmp_path / f"a{suffix}") < 1e-4
    if suffix == ".glb":
        assert Glb(tmp_path / "a.glb").keyed == {"Door", "Posts"}


@formats
def test_so_do_those_under_a_stretched_body(tmp_path, suffix):
    car = box("Car", scale=(1, 2, 0.5), rotation_euler=(0, 0, np.pi))
    update()
    wheel = box("Wheel", parent=car, scale=(0.1, 0.2, 0.2), matrix_parent_inverse=car.matrix_world.inverted())
    st.bake_follow(car, st.build_path([(0, 0, 0), (0, 50, 0)]), speed=30, wheels=[wheel])
    assert worst_gap(tmp_path / f"a{suffix}", frames=(1, 7.3, 13)) < 0.005


@formats
@pytest.mark.parametrize("by", ["growing", "keys on visibility"])
def test_a_character_may_appear_after_the_first_frame(tmp_path, suffix, by):
    hero = add_sample("CHARACTER", "Hero")
    box(location=(9, 0, 0))
    key(hero.pose.bones["Head"], "scale", f1=(1, 1, 1), f13=(2, 2, 2))
    if by == "growing":
        key(hero, "scale", f1=(0, 0, 0), f13=(1, 1, 1))
    else:
        for path in ("hide_render", "hide_viewport"):
            key(hero.children[0], path, f1=True, f5=False)
    assert worst_gap(tmp_path / f"a{suffix}") < 0.002


@pytest.mark.parametrize("kind", ["SINGLE_PROP", "CONTEXT_PROP"])
@pytest.mark.parametrize("path", ['["lift"]', "frame_current"])
def test_drivers_may_read_the_scene(tmp_path, kind, path):
    scene = bpy.context.scene
    for frame in (1, 13):
        scene["lift"] = frame / 2
        scene.keyframe_insert('["lift"]', frame=frame)
    driver = box().driver_add("location", 2).driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.type, target = kind, variable.targets[0]
    if kind == "SINGLE_PROP":
        target.id_type, target.id = "SCENE", scene
    target.data_path = path
    assert worst_gap(tmp_path / "a.glb") < 1e-4
    assert Glb(tmp_path / "a.glb").keyed == {"Box"}


def test_a_panoramic_camera_does_not_stop_the_export(tmp_path):
    add_object("Camera", bpy.data.cameras.new("Lens")).data.type = "PANO"
    assert Glb(st.export(tmp_path / "a.glb")).json["cameras"][0]["type"] == "perspective"


@formats
def test_a_rigged_character_walks_along_a_moving_road(tmp_path, suffix):
    path, hero = st.build_path(P), add_sample("CHARACTER", "Hero")
    key(st.waypoints_of(path)[1], "location", f1=P[1], f13=(20, 15.5, 0.5))
    key(ball := box("Ball", parent=hero), "location", f1=(0.5, -0.4, 1), f13=(-0.3, -0.3, 1.7))
    st.extrude(path, "ROAD")
    st.add_gaze(hero, "Head", ball)
    st.add_ik(hero, "Hand.L", ball)
    st.bake_follow(hero, path, start=0.2, speed=2)
    bones = hero.data.bones.keys()
    assert worst_gap(tmp_path / f"a{suffix}") < 0.003
    if suffix == ".glb":
        (skin,) = (glb := Glb(tmp_path / "a.glb")).json["skins"]
        assert sorted(glb.nodes[each]["name"] for each in skin["joints"]) == sorted(bones)
    else:
        assert [sorted(each.bones.keys()) for each in bpy.data.armatures] == [sorted(bones)]


def test_an_fbx_binds_a_skin_where_its_node_starts(tmp_path):
    """three.js takes that for granted, and scatters the limbs if it is not so."""
    hero = add_sample("CHARACTER", "Hero")
    hero.location, hero.rotation_euler, hero.scale = (4, 5, 6), (0, 0, 1), (2, 2, 2)
    update()
    root, _ = read_fbx(st.export(tmp_path / "a.fbx"))
    clusters = [each for each in root.walk() if any(each.all(b"TransformLink"))]
    assert len(clusters) == len(hero.data.bones)
    for each in clusters:
        bone, mesh = (
            np.reshape(each.one(part).values[0], (4, 4)).T for part in (b"TransformLink", b"Transform")
        )
        assert TO_BLENDER @ bone @ mesh == pytest.approx(np.array(hero.matrix_world), abs=1e-4)


def test_a_follower_stays_on_a_long_path_in_an_fbx(tmp_path):
    path = st.build_path([(100 * index, 30 * (index % 2), 0) for index in range(11)])
    car = st.bake_follow(box("Car"), path, duration=10)
    live = positions(car, range(1, 242))
    st.export(tmp_path / "a.fbx")
    assert positions(reimport(tmp_path / "a.fbx")["Car"], range(1, 242)) == pytest.approx(live, abs=1e-3)


@formats
def test_mirrors_skews_and_sizes_of_nothing_arrive(tmp_path, suffix):
    parent = box("Parent", scale=(1, 3, 0.5))
    key(parent, "rotation_euler", f1=(0, 0, 0), f13=(1, 2, 3))
    skewed = box("Skewed", parent=parent, location=(3, 0, 0), rotation_euler=(0.3, 0.5, 0.7))
    box("Under It", parent=skewed, scale=(-1, 1, 2))
    update()
    box(
        "Free", parent=parent, rotation_euler=(1, 1, 0)
    ).matrix_parent_inverse = parent.matrix_world.inverted()
    key(box("Growing", location=(9, 9, 9)), "scale", f1=(0, 0, 0), f13=(1, 2, 1))
    assert worst_gap(tmp_path / f"a{suffix}", frames=(2, 7, 13)) < 1e-4


@formats
@pytest.mark.parametrize("metres", [0.01, 1, 3])
def test_lengths_are_metres_and_any_frames_and_rate_will_do(tmp_path, suffix, metres):
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.render.fps, scene.frame_start = metres, 30, 1001
    path = st.build_path([(0, 0, 0), (100 / metres, 0, 0)])
    st.extrude(path, "ROAD", width=8 / metres)
    hero = st.bake_follow(
        add_sample("CHARACTER", "Hero", 2 / metres, None), path, duration=0.4, frame_start=1001
    )
    st.add_ik(hero, "Hand.L", add_object("Goal", location=(0, 0, 3 / metres)))
    st.add_ocean(size=20 / metres, resolution=12, wavelength=12 / metres, height=0.4 / metres)
    assert worst_gap(tmp_path / f"a{suffix}", frames=(1001, 1007, 1013)) < 0.004


@formats
@pytest.mark.parametrize(
    "name", ["rigs/cesium_man.gltf", "rigs/knight.glb", "rigs/fox.glb", "vehicles/truck.glb"]
)
def test_real_models_keep_their_skins_and_textures(tmp_path, suffix, name):
    bpy.ops.import_scene.gltf(filepath=str(shared_file(name)))
    skins = sum("ARMATURE" in [m.type for m in each.modifiers] for each in bpy.data.objects)
    images = len([each for each in bpy.data.images if each.users])
    assert worst_gap(tmp_path / f"a{suffix}") < 1e-3
    if suffix == ".glb":
        glb = Glb(tmp_path / "a.glb")
        assert (sum("skin" in each for each in glb.nodes), len(glb.json.get("images", ()))) == (skins, images)
    else:
        assert sum(bool(each.modifiers) for each in bpy.data.objects) == skins
        assert len({each.packed_file.data for each in bpy.data.images}) == images
    assert [each.name for each in tmp_path.iterdir()] == [f"a{suffix}"]


@formats
def test_the_users_shape_keys_keep_their_names(tmp_path, suffix):
    face = box("Face")
    face.shape_key_add()
    for name, corner in (("Smile", 0), ("Blink", 1)):
        face.shape_key_add(name=name, from_mix=False).data[corner].co *= 2
    key(face.data.shape_keys.key_blocks["Smile"], "value", f1=0, f13=1)
    assert worst_gap(tmp_path / f"a{suffix}") < 1e-4
    if suffix == ".glb":
        assert Glb(tmp_path / "a.glb").mesh("Face")["extras"]["targetNames"] == ["Smile", "Blink"]
    else:
        assert bpy.data.shape_keys[0].key_blocks.keys()[1:] == ["Smile", "Blink"]


@formats
def test_a_camera_looks_the_same_way(tmp_path, suffix):
    camera = st.bake_follow(add_object("Camera", bpy.data.cameras.new("Lens")), st.build_path(P), duration=1)
    key(camera.data, "lens", f1=20, f13=80)
    live = matrices(camera, [13])[0]
    file = st.export(tmp_path / f"a{suffix}", frame_end=25)
    if suffix == ".glb":
        glb = Glb(file)
        assert glb.matrix("Camera", 12) == pytest.approx(live, abs=1e-4)
        angles = [glb.value(None, "pointer", frame, None)[0] for frame in (0, 12)]
        assert angles == pytest.approx([2 * np.arctan(18 / lens * 9 / 16) for lens in (20, 80)], abs=1e-4)
    else:
        assert matrices(reimport(file)["Camera"], [13])[0] == pytest.approx(live, abs=1e-4)
        assert bpy.data.cameras[0].lens == pytest.approx(80)


@formats
def test_a_file_from_the_first_release_arrives_without_helper_bones(tmp_path, suffix):
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/released/format_1.blend"))
    armatures = [each for each in bpy.context.scene.objects if each.type == "ARMATURE"]
    helpers = {bone.name for each in armatures for bone in each.data.bones if "splinetools" in bone}
    assert helpers
    assert worst_gap(tmp_path / f"a{suffix}") < 0.02
    if suffix == ".glb":
        assert helpers.isdisjoint(Glb(tmp_path / "a.glb").index)
    else:
        assert helpers.isdisjoint(bone.name for each in bpy.data.armatures for bone in each.bones)


@formats
@pytest.mark.parametrize("stretched", [200, 50])
def test_it_plays_as_fast_as_a_scene_with_time_stretching(tmp_path, suffix, stretched):
    bpy.context.scene.render.frame_map_new = stretched
    st.bake_follow(box(), st.build_path([(0, 0, 0), (50, 0, 0)]))
    assert worst_gap(tmp_path / f"a{suffix}", frames=(2, 20, 40)) < 0.002


def test_freezing_covers_the_frames_that_a_scene_with_time_stretching_plays():
    scene, sea = bpy.context.scene, small_sea()
    scene.render.frame_map_new, scene.frame_end = 50, 10
    scene.frame_set(10)
    live = vertices(sea)
    st.freeze(sea)
    scene.frame_set(10)
    assert vertices(sea) == pytest.approx(live, abs=0.005)
