import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.batch.running import run_job
from splinetools.batch.saving import save_job
from tests.batch.samples import step
from tests.support import add_object, matrices, positions
from tests.tools.follow.shots import optics, shot
from tests.tools.follow.tracks import degrees_between, keyed_frames
from tests.tools.rig.rigs import armature, at, go_to

RAIL = step("build_path", name="Rail", waypoints=[[0, 0, 0], [10, 0, 0]])


def test_a_shot_as_steps(build):
    marks = [
        step("add_camera", name=f"M{x}", location=[x, -8, 1], look_at=[0, 0, 0], lens=20 + x)
        for x in (0, 5, 10)
    ]
    build(
        *marks,
        step("add_object", kind="EMPTY", name="Door", location=[9, 9, 0]),
        step("add_camera", name="Camera", location=[0, 0, 9]),
        step("build_path", name="Shot", waypoints=["M0", "M5", "M10"]),
        step("bake_follow", object="Camera", path="Shot", rotation="WAYPOINTS", shake=0.1),
        step("timing_curve", object="Camera", frames=[1, 50, 100], shares=[0, 1, 0.5]),
        step("switch_target", object="Camera", target="Door", frame=60, blend=20),
        step("switch_target", object="Camera", frame=100),
    )
    camera = bpy.data.objects["Camera"]
    assert_allclose(optics(camera, [1, 50, 100])[:, 0], [20, 30, 25], rtol=1e-5)
    pose = matrices(camera, [90])[0]
    assert degrees_between(-pose[:3, 2], (9, 9, 0) - pose[:3, 3]) < 0.2


@pytest.mark.parametrize("has_curve", [False, True])
def test_a_saved_job_builds_the_same_shot(cli, has_curve):
    camera = shot(shake=1, duration=12, aim_offset=(0.1, 0), focus=True)
    st.switch_target(camera, add_object("Subject"), 50)
    st.switch_target(camera, None, 120, 30)
    if has_curve:
        st.timing_curve(camera, [1, 200, 290], [0, 1, 0.7])
    frames = range(1, 290, 9)
    expected = matrices(camera, frames), optics(camera, frames)
    save_job("shot.toml")
    outcome = cli("run", "shot.toml")
    assert (outcome.status, outcome.err) == (0, "")
    camera = bpy.data.objects["Camera"]
    assert_allclose(matrices(camera, frames), expected[0], atol=1e-4)
    assert_allclose(optics(camera, frames), expected[1], atol=1e-4)


@pytest.mark.parametrize(("version", "frames"), [(1, [20, 50]), (2, [20, 116])])
def test_a_job_of_version_1_keeps_its_timetable(job, version, frames):
    body = add_object()
    follow = step(
        "bake_follow", object="Body", path="Rail", timing="WAYPOINTS", arrivals=[20, 50], duration=4
    )
    run_job(job(RAIL, follow, version=version))
    assert keyed_frames(body)[:: len(keyed_frames(body)) - 1] == frames


def test_an_export_has_the_shot_and_the_switches_but_no_helper():
    camera, rig = shot(shake=1), armature()
    st.timing_curve(camera)
    st.add_ik(rig, "hand.L")
    st.switch_target(rig, cup := add_object("Cup", location=(0.5, -0.3, 1.3)), 10)
    frames, place = range(1, 241, 7), np.array(cup.location)
    expected = positions(camera, frames)
    st.export("shot.glb")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath="shot.glb")
    assert not any("Timing" in each.name for each in bpy.data.objects)
    body = bpy.data.objects["Camera"]
    early = 1 - round(body.animation_data.action.frame_range[0])
    assert_allclose(positions(body, np.array(frames) - early), expected, atol=1e-3)
    go_to(40)
    assert_allclose(at(bpy.data.objects["Rig"], "hand.L"), place, atol=1e-3)
