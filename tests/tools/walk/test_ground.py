"""Slopes, stairs and floors."""

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import positions, vertices
from tests.tools.walk.walkers import (
    FEET,
    beast,
    character,
    feet_of,
    figures,
    ground,
    joints_of,
    line,
    played,
    slope,
    stairs,
)

pytestmark = pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")


def flat_footfalls(rig, poses, foot):
    joints = joints_of(rig, poses, foot)
    return np.flatnonzero(np.abs(np.diff(joints, axis=0)).max(axis=(1, 2)) < 1e-5)


@pytest.mark.parametrize("on", ["ground", "path's ground", "path"])
def test_feet_take_a_slopes_tilt_and_the_body_stays_upright(on):
    land, height = slope()
    if on == "path":
        path = st.build_path([(0, 0, 0), (6, 0, height(np.array([6.0]))), (12, 0, 0)], kind="LINEAR")
    else:
        path = line(12, ground=land, clearance=0.5) if on == "path's ground" else line(12)
    rig = st.bake_walk(character(), path, ground=land if on == "ground" else None)
    poses = played(rig)
    feet_of(rig, height=height, poses=poses).check()
    rows = flat_footfalls(rig, poses, "Foot.L")
    tilts, xs = np.degrees(np.arcsin(poses["Foot.L"][rows, 2, 1])), poses["Foot.L"][rows, 0, 3]
    assert tilts[xs < 5.5] == pytest.approx(15, abs=1)
    assert tilts[xs > 6.5] == pytest.approx(-15, abs=1)
    assert poses["Chest"][:, 2, 1].min() > 0.99


def test_across_a_slope_the_hips_drop_for_the_lower_foot():
    land, height = slope()
    rig = st.bake_walk(character(), st.build_path([(2, -2.5, 0), (2, 2.5, 0)]), ground=land)
    feet_of(rig, height=height).check()


@pytest.mark.parametrize("speed", [None, 1.4])
def test_stairs_are_taken_a_tread_at_a_time_and_no_part_of_a_shoe_is_in_them(speed):
    land, height = stairs()
    rig = st.bake_walk(character(), line(8), ground=land, speed=speed)
    poses = played(rig)
    feet_of(rig, height=height, poses=poses).check()
    landings = np.vstack([poses[foot][flat_footfalls(rig, poses, foot), :3, 3] for foot in FEET])
    treads = (landings[landings[:, 0].argsort(), 2] - 0.061) / 0.17
    assert treads == pytest.approx(np.rint(treads), abs=0.03)
    assert np.abs(np.diff(np.rint(treads))).max() == 1
    assert treads.max() == pytest.approx(6, abs=0.03)
    for frame in range(30, figures(rig)["frame_end"]):
        bpy.context.scene.frame_set(frame)
        skin = vertices(rig.children[0])
        assert (skin[:, 2] - height(skin)).min() > -0.01, frame


def test_a_heel_does_not_dip_as_it_lands():
    rig = st.bake_walk(character(), line(3))
    for frame in range(1, figures(rig)["frame_end"]):
        bpy.context.scene.frame_set(frame)
        assert vertices(rig.children[0])[:, 2].min() > -0.006, frame


@pytest.mark.parametrize("is_controlled", [False, True])
def test_a_tail_is_curled_over_stairs_and_is_the_clips_on_the_level(is_controlled):
    rig, (land, height) = beast((-0.4, 0.4), (0, 0.5, 0.75, 0.25), tail=6), stairs()
    if is_controlled:
        rig.pose.bones["Body"].constraints.new("LIMIT_SCALE")
    poses = played(st.bake_walk(rig, line(11), ground=land))
    tips = np.array([poses[f"Tail {n}"] @ (0, rig.data.bones["Tail 0"].length, 0, 1) for n in range(6)])
    assert (tips[..., 2] - height(tips)).min() > -0.005
    assert np.abs(np.diff(tips[-1, :, 2], 2)).max() < 0.06
    bends = np.linalg.inv(poses["Body"]) @ poses["Tail 5"]
    assert bends[-1] == pytest.approx(bends[0], abs=1e-3)


def test_it_keeps_to_the_floor_that_its_path_is_on():
    floors = bpy.data.collections.new("Floors")
    rig = character()
    for each in (*(ground([(-5, z), (15, z)])[0] for z in (-3, 0.2, 3)), rig, *rig.children):
        floors.objects.link(each)
    st.bake_walk(rig, line(), ground=floors)
    feet_of(rig, height=lambda points: 0 * points[..., 0] + 0.2).check()
    assert positions(rig, [30])[0, 2] == pytest.approx(0.2, abs=1e-3)


def test_where_its_path_leaves_the_paths_ground_it_stays_on_the_path():
    land, _ = ground([(-5, 0), (3, 0), (3.5, -4), (6.5, -4), (7, 0), (15, 0)])
    path = st.build_path([(0, 0, 0), (10, 0, 0)], ground=land, max_grade=0.05)
    rig = st.bake_walk(character(), path)
    places = positions(rig, range(1, figures(rig)["frame_end"]))
    on_path = st.read_path(path).nearest(places).position
    assert np.abs(places - on_path)[np.abs(places[:, 0] - 5) < 1].max() < 0.05


def test_a_ground_that_is_elsewhere_is_named():
    land, _ = ground([(50, 0), (60, 0)])
    with pytest.warns(st.SplineToolsWarning, match="No part of the path is over the ground"):
        feet_of(st.bake_walk(character(), line(), ground=land)).check()


def test_the_figures_own_up_to_a_wall_that_it_cannot_climb():
    land, height = ground([(-5, 0), (2.5, 0), (2.5, 2.5), (15, 2.5)])
    rig = st.bake_walk(character(), line(), ground=land)
    assert figures(rig)["slide"] + figures(rig)["sinking"] > 0.01
    assert feet_of(rig, height=height).sinking > 0.01
