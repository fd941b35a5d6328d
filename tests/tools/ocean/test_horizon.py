import bpy
import numpy as np
import pytest

import splinetools as st
from tests.export.reader import Glb
from tests.support import (
    add_object,
    evaluated,
    positions,
    run_without_addon,
    snapshot,
    update,
    vertices,
)
from tests.tools.ocean.support import (
    PLAIN,
    attribute,
    gap_over,
    hull,
    key_straight,
    sheet,
    surface,
    triangles,
)


def add_camera(location):
    camera = add_object("Camera", bpy.data.cameras.new("Camera"), location)
    bpy.context.scene.camera = camera
    return camera


def finest_place(sea):
    points = vertices(sea)
    corners = points[triangles(sea)]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2]
    assert areas.min() > 0
    return np.median(corners[areas < 1.01 * np.sort(areas)[1000], 0, :2], axis=0)


def test_it_reaches_the_horizon_in_one_piece_and_follows_the_camera_without_swimming():
    camera = add_camera((3, 4, 5))
    sea = st.add_ocean(**PLAIN, horizon=True, speed=0)
    before = vertices(sea)
    mesh = evaluated(sea).data
    assert len(before) <= 300_000
    assert len(mesh.vertices) - len(mesh.edges) + len(mesh.polygons) == 1
    assert 50_000 < before[:, 0].max() < camera.data.clip_end
    assert mesh.materials[0].name == "Water"
    assert finest_place(sea) == pytest.approx((3, 4), abs=0.5)
    camera.location = (4.37, 2.81, 5)
    update()
    near, known = (each[np.hypot(*each.T[:2]) < reach] for each, reach in ((vertices(sea), 12), (before, 13)))
    cell = 50 / 255
    heights = {(round(x / cell), round(y / cell)): z for x, y, z in known.tolist()}
    assert abs(near[:, :2] / cell - np.round(near[:, :2] / cell)).max() < 1e-3
    assert near[:, 2] == pytest.approx(
        [heights[round(x / cell), round(y / cell)] for x, y, _ in near.tolist()], abs=1e-4
    )
    assert near[:, 2].max() > 0.39
    far = np.hypot(*before.T[:2]) > 1000
    assert not before[far, 2].any()
    assert attribute(sea, "water_wind", 3)[far, 2].min() > 0.05


def test_it_follows_keys_and_cuts_without_the_addon(tmp_path):
    first, second = add_camera((0, 0, 3)), add_camera((-700, 90, 70))
    sea = st.add_ocean(**PLAIN, horizon=True)
    key_straight(first, "location", {1: (0, 0, 3), 41: (4000, 0, 3)})
    for frame, camera in ((1, first), (30, second)):
        bpy.context.scene.timeline_markers.new("Cut", frame=frame).camera = camera
    bpy.context.scene.update_tag()
    update()
    for frame, place in ((21, (2000, 0)), (35, (-700, 90))):
        live = surface(sea, frame)
        assert finest_place(sea) == pytest.approx(place, abs=2)
    bpy.context.scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "sea.blend"), copy=True)
    script = (
        "bpy.context.scene.frame_set(35)\n"
        "sea = bpy.data.objects['Ocean'].evaluated_get(bpy.context.evaluated_depsgraph_get())\n"
        "result = np.array([each.co[:] for each in sea.data.vertices[:50]])"
    )
    assert run_without_addon(tmp_path / "sea.blend", script) == pytest.approx(live[:50], abs=1e-4)


@pytest.mark.parametrize("rides", [False, True])
def test_a_camera_may_watch_a_floating_boat_or_ride_on_it(rides, capfd):
    camera, boat = add_camera((0, 8, 3)), hull(0.05, 0.05)
    key_straight(boat, "location", {1: (0, 0, 0), 9: (600 if rides else 6, 0, 0)})
    sea = st.add_ocean(horizon=True, waves=3)
    st.add_float(boat, sea)
    if rides:
        camera.parent = boat
    else:
        st.bake_follow(
            camera, st.build_path([(0, 8, 3), (5, 8, 3)]), duration=0.25, rotation="TARGET", target=boat
        )
    update()
    bpy.context.scene.frame_set(7)
    assert abs(gap_over(sea, boat)) < 0.006
    assert np.ptp(positions(boat, range(1, 9))[:, 2]) > 0.1
    assert not any(item.problem for each in bpy.data.objects for item in each.splinetools)
    assert "cycle" not in capfd.readouterr().out


def test_switching_it_off_and_removing_it_give_all_back():
    camera = add_camera((0, 0, 3))
    before, clip = snapshot(), camera.data.clip_end
    sea = st.add_ocean(resolution=32, waves=1)
    plain, objects = vertices(sea), len(bpy.data.objects)
    st.edit(sea, horizon=True)
    st.edit(sea, horizon=False)
    assert np.array_equal(vertices(sea), plain)
    assert (camera.data.clip_end, len(bpy.data.objects)) == (clip, objects)
    st.edit(sea, horizon=True)
    st.remove(sea)
    assert (snapshot(), camera.data.clip_end) == (before, clip)


def test_frozen_it_keeps_the_mesh_of_its_first_frame():
    key_straight(add_camera((0, 0, 3)), "location", {1: (0, 0, 3), 3: (9, 0, 3)})
    sea = st.add_ocean(**PLAIN, horizon=True)
    first = surface(sea, 1)
    st.freeze(sea, 1, 3)
    assert surface(sea, 3)[:, :2] == pytest.approx(first[:, :2], abs=0.01)
    assert abs(vertices(sea) - first)[:, 2].max() > 0.03
    assert sorted(bpy.data.objects.keys()) == ["Camera", "Ocean"]


def test_it_cannot_be_a_tile_too():
    with pytest.raises(st.SplineToolsError, match="both horizon and tileable"):
        st.add_ocean(horizon=True, tileable=True)


def test_neither_its_rings_nor_its_bed_make_a_file_large(tmp_path):
    island = sheet(*[range(-100, 101, 10)] * 2, lambda x, y: np.maximum(9 - np.hypot(x, y) / 4, -14))
    st.add_ocean(horizon=True, size=8, resolution=41, ground=island)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "sea.blend"), copy=True, compress=True)
    assert (tmp_path / "sea.blend").stat().st_size < 1_200_000


def test_an_export_is_small_and_has_waves_under_all_of_the_cameras_way(tmp_path):
    key_straight(add_camera((0, 0, 3)), "location", {1: (300, 0, 3), 12: (360, 0, 3)})
    sea = st.add_ocean(**PLAIN, horizon=True, loop=12)
    live = {frame: surface(sea, frame) for frame in (1, 5, 12)}
    file = st.export(tmp_path / "sea.glb")
    assert file.stat().st_size < 3_000_000
    assert np.array_equal(vertices(sea), live[12])
    glb = Glb(file)
    for frame, points in live.items():
        x, y, z = glb.vertices("Ocean", frame - 1).T
        row = points[
            (abs(points[:, 1]) < 0.01) & (abs(points[:, 0] - (eye := 300 + 60 * (frame - 1) / 11)) < 12)
        ]
        near = (abs(x - eye) < 10) & (abs(y) < 10)
        assert z[near] == pytest.approx(np.interp(x[near], *row[row[:, 0].argsort()].T[::2]), abs=0.02)
        assert np.ptp(z[near]) > 0.7
    assert x.max() > 50_000


def test_frozen_under_a_camera_that_travels_it_has_waves_all_the_way():
    key_straight(add_camera((0, 0, 3)), "location", {1: (0, 0, 3), 6: (150, 0, 3)})
    sea = st.add_ocean(**PLAIN, horizon=True)
    st.freeze(sea, 1, 6)
    for frame, eye in ((1, 0), (6, 150)):
        x, y, z = surface(sea, frame).T
        assert np.ptp(z[np.hypot(x - eye, y) < 15]) > 0.7
    assert len(x) == pytest.approx(40_000, rel=0.1)
