import bpy
import numpy as np
import pytest

import splinetools as st
from tests.export.scenes import worst_gap
from tests.support import add_object, run_without_addon, shared_file, snapshot, update, vertices
from tests.tools.extrude.helpers import LOOP, WINDING, box, problem
from tests.tools.follow.vehicles import car, played

ROUND = [(60, 0, 0), (0, 60, 10), (-60, 0, 0), (0, -60, 5)]


def snake():
    """Its spine, and a fin above that. It faces -Y."""
    mesh = bpy.data.meshes.new("Snake")
    points = [(0, y, z) for z in (0, 0.3) for y in np.linspace(-3, 3, 61)]
    mesh.from_pydata(points, [], [(i, i + 1, i + 62, i + 61) for i in range(60)])
    return add_object("Snake", mesh, (5, 5, 5))


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    "settings", [{}, {"ease_in": 1, "repeat": True}, {"start": 0.8, "end": 0.2}, {"timing": "DRIVE"}]
)
def test_a_body_bends_along_the_path_and_keeps_its_length(settings, closed):
    body, curve = snake(), st.build_path(LOOP if closed else WINDING, closed=closed, rolls=[0, 0.5, -0.5, 0])
    body.scale = (0.5, 0.5, 0.5)
    st.bake_follow(body, curve, bend=True, **settings)
    st.waypoints_of(curve)[1].location.z += 2
    update()
    path = st.read_path(curve)
    for frame in (33, 40.5):
        origin = played([body], [frame])[0, 0, :3, 3]
        spine, fin = vertices(body).reshape(2, -1, 3)
        frames = path.frames(path.nearest(spine).distance)
        assert spine == pytest.approx(frames.position, abs=2e-3)
        assert fin - spine == pytest.approx(0.15 * frames.up, abs=2e-3)
        assert np.linalg.norm(np.diff(spine, axis=0), axis=1).sum() == pytest.approx(3, abs=5e-3)
        assert spine[30] == pytest.approx(origin, abs=0.01)


def test_bending_plays_without_the_addon_exports_and_comes_off(tmp_path):
    body, path = snake(), st.build_path(WINDING)
    before = snapshot()
    st.bake_follow(body, path, bend=True, duration=1)
    bpy.context.scene.frame_set(9)
    shown = vertices(body)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "snake.blend"))
    script = (
        "bpy.context.scene.frame_set(9)\n"
        "snake = bpy.data.objects['Snake'].evaluated_get(bpy.context.evaluated_depsgraph_get())\n"
        "result = [snake.matrix_world @ each.co for each in snake.data.vertices]"
    )
    assert run_without_addon(tmp_path / "snake.blend", script) == pytest.approx(shown, abs=1e-4)
    assert worst_gap(tmp_path / "snake.glb") < 0.05
    st.remove(body)
    assert snapshot() == before


def test_the_shark_bends_over_its_own_swimming():
    bpy.ops.import_scene.gltf(filepath=str(shared_file("rigs/shark.glb")))
    rig, skin = bpy.data.objects["Armature"], bpy.data.objects["Shark"]
    path = st.build_path([(0, 0, 0), (0, -40, 0)])
    st.bake_follow(rig, path)
    bpy.context.scene.frame_set(12)
    swimming = vertices(skin)
    st.edit(rig, bend=True)
    assert vertices(skin) == pytest.approx(swimming, abs=1e-3)
    st.edit(rig, path=st.add_path(size=8, closed=True))
    assert np.linalg.norm(vertices(skin)[:, :2], axis=1).max() < 5.3
    assert not problem(rig)


@pytest.mark.parametrize("spread", [0.5, 3, 12])
def test_a_flock_of_copies_keeps_clear_drifts_smoothly_and_faces_its_way(spread):
    bird = st.bake_follow(
        box((0.6, 0.4, 0.1)),
        curve := st.build_path(ROUND, closed=True),
        copies=29,
        spread=spread,
        duration=20,
        repeat=True,
    )
    flock = [bird, *st.settings_of(bird)["group"]]
    assert {each.data for each in flock} == {bird.data}
    own = played(flock, range(1, 482))
    places = own[..., :3, 3]
    gaps = np.linalg.norm(places[:, None, ::8] - places[None, :, ::8], axis=3) + 99 * np.eye(30)[..., None]
    assert gaps.min() > 0.73
    some = places[:, ::40].reshape(-1, 3)
    strays = np.linalg.norm(st.read_path(curve).nearest(some).position - some, axis=1)
    assert 0.3 * spread < strays.max() <= spread
    steps = places[:, 2:] - places[:, :-2]
    facing = (-own[:, 1:-1, :3, 1] * steps).sum(axis=2) / np.linalg.norm(steps, axis=2)
    assert facing.min() > np.cos(np.radians(3))
    assert places[:, 0] == pytest.approx(places[:, -1], abs=1e-3)


@pytest.mark.parametrize("loose", [False, True])
def test_copies_of_a_car_have_wheels_and_their_number_can_change(loose):
    (body, wheels), path = car(loose=loose), st.build_path(ROUND, closed=True)
    before = snapshot()
    st.bake_follow(body, path, wheels=wheels, copies=1)
    for count in (3, 2):
        st.edit(body, copies=count)
        settings = st.settings_of(body)
        assert (len(settings["group"]), len(settings["wheels"])) == (count, 4 * count + 4)
        last, *tyres = played([settings["group"][-1], *settings["wheels"][-4:]], [30])[:, 0]
        own = np.abs([(np.linalg.inv(last) @ each)[:3, 3] for each in tyres])
        assert own == pytest.approx(np.tile((0.8, 1.3, 0.45), (4, 1)), abs=0.02)
    st.remove(body)
    assert snapshot() == before


def test_a_full_copy_of_the_scene_gives_a_bent_follower_one_timing_curve():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=1, y_subdivisions=40)
    st.timing_curve(st.bake_follow(bpy.context.object, st.add_path(size=30), bend=True, duration=1))
    bpy.ops.scene.new(type="FULL_COPY")
    update()
    assert len([each for each in bpy.context.scene.objects if "Timing" in each.name]) == 1
