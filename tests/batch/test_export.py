"""Each export is imported again, and measured beside the .blend of the same run."""

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree

from tests.batch.samples import CUBE, HERO, LINE, TUBE, step
from tests.export.reader import Glb
from tests.support import evaluated, positions, vertices

FRAMES = [1, 7, 13]
SEA = step("add_ocean", name="Sea", size=20, resolution=24, height=1)

formats = pytest.mark.parametrize("suffix", ["glb", "fbx"])


def exported(cli, file, suffix, measure):
    """What `measure` finds on each frame, in the saved scene and in the export."""
    outcome = cli("run", file, "--out", f"a.{suffix}", "--out", "a.blend")
    assert outcome.status == 0, outcome.err
    bpy.ops.wm.open_mainfile(filepath="a.blend")
    live = on_frames(measure, FRAMES)
    bpy.ops.wm.read_homefile(use_empty=True)
    if suffix == "glb":
        bpy.ops.import_scene.gltf(filepath="a.glb")
    else:
        bpy.ops.import_scene.fbx(filepath="a.fbx")
    first = min((action.frame_range[0] for action in bpy.data.actions), default=1)
    return live, on_frames(measure, [round(first) + frame - 1 for frame in FRAMES])


def on_frames(measure, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append(measure())
    return found


def shape(name):
    return lambda: vertices(bpy.data.objects[name])


def gap(points, others):
    """Between two shapes whose vertices may be split, and in another order."""

    def furthest(these, those):
        tree = KDTree(len(those))
        for index, point in enumerate(those):
            tree.insert(point, index)
        tree.balance()
        return max(tree.find(point)[2] for point in these)

    return max(furthest(points, others), furthest(others, points))


def assert_same_motion(live, frozen, morphs=False):
    """Morph targets hold a mesh within 1% of its motion."""
    assert gap(live[0], live[1]) > 0.05
    assert max(map(gap, live, frozen)) < (0.01 * gap(live[0], live[2]) if morphs else 1e-3)


@formats
@pytest.mark.parametrize("name", ["Sea", "Boat"])
def test_the_sea_and_its_boats_move(cli, job, suffix, name):
    boat = [step("add_object", name="Boat", kind="BOAT"), step("add_float", object="Boat", sea="Sea")]
    file = job(step("set_scene", frame_end=13), SEA, *boat)
    assert_same_motion(*exported(cli, file, suffix, shape(name)), morphs=name == "Sea")
    assert sorted(bpy.data.objects.keys()) == ["Boat", "Sea"]
    bpy.ops.wm.open_mainfile(filepath="a.blend")
    assert bpy.data.objects["Sea"].modifiers
    assert not bpy.data.shape_keys


@formats
def test_rigs_move_without_their_helpers(cli, job, suffix):
    steps = [
        step("add_ik", armature="Hero", bone="Hand.L", name="Goal"),
        step("add_gaze", armature="Hero", bone="Head", target="Goal"),
        step("add_keys", object="Goal", frames=[1, 13], locations=[[0.3, -0.3, 1], [0.1, -0.4, 1.6]]),
    ]
    assert_same_motion(*exported(cli, job(HERO, *steps), suffix, shape("Hero Body")))
    assert len(bpy.data.objects["Hero"].pose.bones) == 17
    assert "Goal" not in bpy.data.objects


@formats
def test_an_extrusion_moves_with_its_waypoints_and_its_path_is_left_out(cli, job, suffix):
    keys = step("add_keys", object="Line 2", frames=[1, 13], locations=[[10, 0, 0], [10, 4, 2]])
    assert_same_motion(*exported(cli, job(LINE, TUBE, keys), suffix, shape("Tube")), morphs=True)
    assert bpy.data.objects.keys() == ["Tube"]


@formats
def test_placed_copies_are_carried_and_their_hidden_source_is_not(cli, job, suffix):
    def all_vertices():
        return np.array([
            instance.matrix_world @ vertex.co
            for instance in bpy.context.evaluated_depsgraph_get().object_instances
            if instance.object.type == "MESH" and instance.object.data.polygons
            for vertex in instance.object.data.vertices
        ])  # fmt: skip

    source = CUBE | {"hidden": True, "scale": [1, 0.5, 2], "color": "#0000ff"}
    live, frozen = exported(
        cli, job(LINE, source, step("place", object="Box", path="Line", count=5)), suffix, all_vertices
    )
    assert len(live[0]) == 5 * 8
    assert gap(live[0], frozen[0]) < 1e-4
    copies = [each for each in bpy.data.objects if each.type == "MESH" and each.data.polygons]
    assert (len(copies), len({each.data for each in copies})) == (5, 1)
    assert evaluated(copies[0]).material_slots[0].material.diffuse_color[:3] == pytest.approx(
        (0, 0, 1), abs=1e-3
    )


@formats
def test_a_follower_and_its_wheel_move(cli, job, suffix):
    wheel = step("add_object", kind="WHEEL", parent="Box", location=[1, 0, 0])
    follow = step("bake_follow", object="Box", path="Line", duration=0.5, wheels=["Wheel"])
    assert_same_motion(*exported(cli, job(LINE, CUBE, wheel, follow), suffix, shape("Wheel")))


@formats
def test_a_camera_keeps_tracking(cli, job, suffix):
    keys = step("add_keys", object="Box", frames=[1, 13], locations=[[0, 0, 0], [9, 0, 0]])
    camera = step("add_camera", location=[0, -9, 3], target="Box")

    def sight():
        return np.array(evaluated(bpy.data.objects["Camera"]).matrix_world)[None, :3, 2]

    assert_same_motion(*exported(cli, job(CUBE, keys, camera), suffix, sight))


def test_the_clip_is_as_long_as_the_animation(cli, job):
    keys = step("add_keys", object="Box", frames=[1, 25], locations=[[0, 0, 0], [10, 0, 0]], smooth=False)
    exported(cli, job(CUBE, keys), "glb", list)
    box = bpy.data.objects["Box"]
    assert positions(box, [np.mean(box.animation_data.action.frame_range)])[0, 0] == pytest.approx(5)


def test_a_job_exports_one_loop_with_colliders_and_paths(cli, job):
    file = job(LINE, TUBE, SEA | {"loop": 96}, export_collision=True, export_paths=True)
    assert cli("run", file, "--out", "a.glb").status == 0
    glb = Glb("a.glb")
    assert (glb.last_frame, set(glb.index)) == (96, {"Line", "Tube", "Tube-colonly", "Sea"})
    assert len(glb.mesh("Sea")["weights"]) <= 12


def test_export_step_spaces_the_shape_keys(cli, job):
    exported(cli, job(step("set_scene", frame_end=13), SEA, export_step=4), "glb", list)
    assert len(bpy.data.shape_keys[0].key_blocks) == 1 + 3  # Four frames are a mean and three ways from it.
