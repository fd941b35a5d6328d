import math

import bpy
import numpy as np
import pytest
from mathutils import Vector
from mathutils.bvhtree import BVHTree

import splinetools as st
from splinetools.tools.ocean import floating
from tests.support import (
    add_object,
    evaluated,
    matrices,
    positions,
    run_without_addon,
    select,
    snapshot,
    update,
    vertices,
)

FRAMES = [1, 30, 12, 47]


@pytest.fixture
def sea():
    return st.add_ocean(size=30, resolution=64, height=0.6, choppiness=1, loop=48)


def box(size=(0.05, 0.05, 0.05), location=(1, 2, 3)):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location)
    body = bpy.context.object
    for vertex in body.data.vertices:
        vertex.co *= Vector(size)
    return body


def key_course(body):
    for frame, location, heading in (1, (-8, -3, 0), 0), (48, (9, 5, 4), 4):
        body.location, body.rotation_euler.z = location, heading
        body.keyframe_insert("location", frame=frame)
        body.keyframe_insert("rotation_euler", frame=frame)


def misses(body, sea, frames=FRAMES):
    """How far its origin is above the drawn surface, at worst."""
    gaps = []
    for frame in frames:
        x, y, z = positions(body, [frame])[0]
        faces = [triangle.vertices[:] for triangle in evaluated(sea).data.loop_triangles]
        gaps.append(
            z - BVHTree.FromPolygons(vertices(sea).tolist(), faces).ray_cast((x, y, 99), (0, 0, -1))[0].z
        )
    return np.abs(gaps).max()


def test_a_buoy_rides_the_drawn_surface_through_every_change(sea, capfd):
    buoy = st.add_float(box(), sea)
    assert misses(buoy, sea) < 0.006
    sea.location, sea.scale, sea.rotation_euler.z = (2, -1, 5), (1.5, 0.8, 2), 1
    buoy.location.x = -4
    update()
    assert misses(buoy, sea) < 0.006
    st.edit(sea, mode="CLASSIC")
    assert misses(buoy, sea) < 0.006
    assert "cycle" not in capfd.readouterr().out


def test_it_floats_on_a_few_large_faces_and_rests_beyond_the_edge():
    sea = st.add_ocean(mode="CLASSIC", resolution=3, height=2)
    sea.location.z = 1
    buoy = st.add_float(box(location=(9, 4, 0)), sea)
    assert misses(buoy, sea) < 0.006
    buoy.location.x = 100
    update()
    assert positions(buoy, [5])[0] == pytest.approx((100, 4, 1))


def test_a_long_hull_hardly_heaves_on_short_waves():
    sea = st.add_ocean(
        size=10, resolution=101, waves=1, wavelength=2, height=0.1, noise_strength=0, choppiness=0
    )
    boat = st.add_float(box((4, 1, 1), (0, 0, 0)), sea)
    assert np.abs(positions(boat, range(1, 28, 2))[:, 2]).max() < 0.005


@pytest.mark.parametrize(("turn", "scale"), [((0, 0, 0.7), (1, 1, 1)), ((math.pi / 2, 0, 2), (-2, 0.5, 1))])
@pytest.mark.parametrize("stiffness", [0, 0.5])
def test_it_leans_with_the_slope_and_sinks_by_its_draft(turn, scale, stiffness):
    sea = st.add_ocean(
        size=10, resolution=64, waves=1, wavelength=40, height=1, noise_strength=0, choppiness=0
    )
    boat = box((0.4, 0.8, 0.2), (1, 2, 0))
    boat.rotation_euler, boat.scale = turn, scale
    dry = matrices(boat, [10])[0]
    st.add_float(boat, sea, draft=0.25, stiffness=stiffness)
    wet = matrices(boat, [10])[0]
    k = math.tau / 40
    theta = k * 1 - math.sqrt(9.81 * k) * 10 / 24
    pitch = math.atan(k * math.cos(theta) * (1 - stiffness))
    tilt = np.array(
        [[math.cos(pitch), 0, -math.sin(pitch)], [0, 1, 0], [math.sin(pitch), 0, math.cos(pitch)]]
    )
    assert wet[:3, :3] == pytest.approx(tilt @ dry[:3, :3], abs=2e-3)
    assert wet[:3, 3] == pytest.approx((1, 2, math.sin(theta) - 0.25), abs=2e-3)


def by_parent(body):
    body.parent = add_object("Tug")
    key_course(body.parent)


def by_constraint(body):
    body.constraints.new("COPY_LOCATION").target = tug = add_object("Tug")
    key_course(tug)


def by_strip(body):
    key_course(body)
    animation = body.animation_data
    animation.nla_tracks.new().strips.new("Trip", 5, animation.action).scale = 0.5
    animation.action = None


def by_driver(body):
    body.driver_add("location", 0).driver.expression = "frame / 10"


@pytest.mark.parametrize("steer", [key_course, by_parent, by_constraint, by_strip, by_driver])
@pytest.mark.parametrize("float_first", [False, True])
def test_it_keeps_its_course_live_and_frozen(sea, steer, float_first, capfd, recwarn):
    dry, boat = box(), box()
    steer(dry)
    if float_first:
        st.add_float(boat, sea)
    steer(boat)
    update()
    if not float_first:
        st.add_float(boat, sea)
    live = matrices(boat, FRAMES)
    assert live[:, :2, 3] == pytest.approx(positions(dry, FRAMES)[:, :2], abs=1e-5)
    assert misses(boat, sea) < 0.006
    assert "cycle" not in capfd.readouterr().out
    st.freeze(boat, 1, 48)
    st.remove(sea)
    assert matrices(boat, FRAMES) == pytest.approx(live, abs=1e-4)
    assert not any(each.hide_viewport for each in bpy.data.objects)


def test_it_notices_another_action(sea):
    boat = box()
    key_course(boat)
    st.add_float(boat, sea)
    boat.animation_data.action = boat.animation_data.action.copy()
    update()
    boat.location.x = 0
    boat.keyframe_insert("location", frame=30)
    assert misses(boat, sea) < 0.006


def test_it_loops_with_the_water(sea):
    boat = st.add_float(box((3, 1, 1)), sea)
    poses = matrices(boat, [1, 2, 49, 50])
    assert poses[2:] == pytest.approx(poses[:2], abs=1e-5)
    assert np.abs(poses[1] - poses[0]).max() > 1e-3


def test_a_root_without_a_shape_is_as_large_as_what_it_carries(sea):
    root, hull = add_object("Root", location=(1, 2, 3)), box((6, 2, 1), (0, 0, 0))
    hull.parent = root
    st.add_float(root, sea)
    twin = st.add_float(box((6, 2, 1)), sea)
    assert matrices(root, FRAMES) == pytest.approx(matrices(twin, FRAMES), abs=1e-5)


def test_a_duplicate_floats_where_it_is_and_deleting_it_leaves_nothing(sea):
    boat = st.add_float(box(), sea)
    boat.name = 'é"\\' + "x" * 59
    before = snapshot()
    select(boat)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.x = -6
    update()
    assert max(misses(copy, sea), misses(boat, sea)) < 0.006
    bpy.ops.object.delete()
    assert snapshot()["objects"] == before["objects"]


def test_remove_restores_the_object(sea):
    boat = box()
    key_course(boat)
    bpy.context.scene.frame_set(1)
    before = snapshot()
    st.add_float(boat, sea)
    st.add_float(boat, sea, draft=1)
    st.remove(boat, "add_float")
    assert snapshot() == before


def test_failing_half_way_changes_nothing(sea, monkeypatch):
    boat = box()
    before = snapshot()
    monkeypatch.setattr(floating, "retrace", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        st.add_float(boat, sea)
    assert snapshot() == before


def test_water_that_hangs_on_the_boat_is_refused(sea):
    sea.parent = boat = box()
    with pytest.raises(st.SplineToolsError, match="wait for the other"):
        st.add_float(boat, sea)


def test_it_plays_without_the_addon_and_after_appending(sea, tmp_path):
    boat = box((3, 1, 1))
    key_course(boat)
    live = matrices(st.add_float(boat, sea), FRAMES)
    file = tmp_path / "sea.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(file), copy=True)
    script = (
        f"result = []\nfor frame in {FRAMES}:\n    bpy.context.scene.frame_set(frame)\n"
        "    result.append(np.array(bpy.data.objects['Cube'].matrix_world))"
    )
    assert run_without_addon(file, script) == pytest.approx(live, abs=1e-5)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{file}/Object", filename="Cube")
    st.edit(bpy.data.objects["Cube"], draft=1)
    assert positions(bpy.data.objects["Cube"], FRAMES) == pytest.approx(live[:, :3, 3] - (0, 0, 1), abs=1e-5)


def test_only_the_spare_copy_of_an_action_is_deleted(sea):
    boat = st.add_float(add_object("Boat"), sea)
    boat.keyframe_insert("location", frame=1)
    update()
    bpy.ops.scene.new(type="FULL_COPY")
    bpy.context.scene.update_tag()
    update()
    assert [each.users for each in bpy.data.actions] == [2, 2]

    twin = bpy.context.scene.objects["Boat.001"]
    twin.animation_data.action = twin.animation_data.action.copy()
    update()
    assert sorted(each.users for each in bpy.data.actions) == [0, 2, 2]
