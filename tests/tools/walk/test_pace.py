"""Speeds, starts, holds, arrivals, corners and loops."""

import numpy as np
import pytest

import splinetools as st
from splinetools.blender import keys
from tests.support import matrices, positions
from tests.tools.walk.walkers import (
    FEET,
    FRAMES,
    STRIDE,
    bends,
    character,
    feet_of,
    figures,
    joints_of,
    key,
    line,
    played,
)

pytestmark = pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")
OWN = STRIDE * 24 / FRAMES


def frames_of(rig):
    return range(figures(rig)["frame_start"], figures(rig)["frame_end"] + 1)


def speeds(rig, frames):
    return np.linalg.norm(np.diff(positions(rig, frames), axis=0), axis=1) * 24


def stray(rig, poses, rows):
    return max(np.ptp(joints_of(rig, poses, foot)[rows], axis=0).max() for foot in FEET)


@pytest.mark.parametrize("share", [0.3, 0.75, 1, 1.3, 2])
def test_any_speed_is_kept_through_bends_with_planted_feet(share):
    rig = st.bake_walk(character(), bends(), speed=None if share == 1 else share * OWN)
    feet_of(rig).check()
    assert speeds(rig, frames_of(rig)[26:-26]) == pytest.approx(share * OWN, rel=0.025)


@pytest.mark.parametrize("share", [0.75, 1.3])
def test_another_speed_changes_both_cadence_and_stride(share):
    rig = st.bake_walk(character(), line(16), speed=share * OWN)
    ankle = played(rig)["Foot.L"][:, 0, 3]
    lands = np.flatnonzero(np.diff((np.diff(ankle) < 1e-4).astype(int)) > 0)[2:-2]
    stride, cadence = np.diff(ankle[lands]).mean() / STRIDE, FRAMES / np.diff(lands).mean()
    assert min(stride / share, cadence / share, key=lambda each: abs(np.log(each))) != pytest.approx(
        1, abs=0.05
    )
    assert stride * cadence == pytest.approx(share, rel=0.03)


@pytest.mark.parametrize("length", [0.2, 1.0, 5.0])
def test_it_starts_and_ends_standing_on_the_ends_of_the_path(length):
    rig = st.bake_walk(character(), line(length), frame_start=1001)
    poses, frames = played(rig), frames_of(rig)
    assert frames[0] == 1001
    assert positions(rig, [frames[0], frames[-1]]) == pytest.approx(
        np.outer([0, length], (1, 0, 0)), abs=1e-3
    )
    assert speeds(rig, frames)[[0, -1]].max() < 0.05 * OWN
    for row, x in ((0, 0), (-1, length)):
        for foot in FEET:
            assert joints_of(rig, poses, foot)[row, :, 2] == pytest.approx(0.061, abs=0.005)
            assert poses[foot][row, 0, 3] == pytest.approx(x, abs=0.1)
        assert poses["Hand.L"][row, 0, 3] == pytest.approx(poses["Hand.R"][row, 0, 3], abs=0.01)
    assert feet_of(rig, poses=poses).slide < 0.003


def test_at_a_hold_it_stands_in_the_idle_with_both_feet_still():
    rig = character()
    sway = {'pose.bones["Hips"].location': [(0, -0.02, 0), (0.05, -0.03, 0), (0, -0.02, 0)]}
    idle = key(rig, "Idle", [1, 11, 21], sway)
    keys.assign_action(rig, None)
    st.bake_walk(rig, line(6), idle=idle.name, holds=[10, 40, 0])
    poses, xs = played(rig), positions(rig, frames_of(rig))[:, 0]
    held = np.flatnonzero(np.abs(xs - 3) < 2e-5)
    assert len(held) == 41
    assert stray(rig, poses, held) < 1e-4
    assert stray(rig, poses, slice(0, 11)) < 1e-4
    assert np.ptp(poses["Hips"][held, 1, 3]) == pytest.approx(0.05, abs=0.003)
    feet_of(rig, poses=poses).check()


def test_an_idle_that_was_keyed_elsewhere_stands_on_the_path():
    rig = character()
    idle = key(rig, "Idle", [1, 9], {"location": [(4, 4, 0), (4, 4.01, 0)]})
    keys.assign_action(rig, None)
    rig.location = (0, 0, 0)
    feet_of(st.bake_walk(rig, line(), idle=idle)).check()
    assert positions(rig, [1, frames_of(rig)[-1]]) == pytest.approx(np.outer([0, 5], (1, 0, 0)), abs=0.03)


def test_a_pace_at_which_no_step_can_show_is_named():
    with pytest.warns(st.SplineToolsWarning, match="too few to plant the feet"):
        st.bake_walk(character(), line(), speed=50)


def test_it_is_on_its_marks_on_their_frames_at_an_even_pace_between():
    marks = [(0, 0, 0), (4, 0, 0), (6, 1, 0), (9, 1, 0), (13, 0, 0)]
    rig = st.bake_walk(
        character(), st.build_path(marks), arrivals=[5, 125, None, 230, 370], holds=[0, 0, 0, 20, 0]
    )
    assert frames_of(rig) == range(5, 371)
    assert positions(rig, [5, 125, 230, 250, 370]) == pytest.approx(
        np.array(marks)[[0, 1, 3, 3, 4]], abs=1e-3
    )
    for frames in (range(30, 100), range(150, 205), range(275, 345)):
        assert np.ptp(speeds(rig, frames)) < 0.01
    assert np.abs(np.diff(speeds(rig, frames_of(rig)))).max() < 0.12
    feet_of(rig).check()


@pytest.mark.parametrize("end", [(3, 3, 0), (0, 0.1, 0)], ids=["square", "about"])
def test_it_steps_round_a_sharp_corner(end):
    rig = st.bake_walk(character(), st.build_path([(0, 0, 0), (3, 0, 0), end], kind="LINEAR"))
    poses, places = played(rig), matrices(rig, frames_of(rig))
    feet_of(rig, poses=poses).check()
    assert np.degrees(np.abs(np.diff(np.unwrap(np.arctan2(places[:, 1, 0], places[:, 0, 0]))))).max() < 6
    assert np.linalg.norm(np.diff(places[:, :3, 3], 2, axis=0), axis=1).max() < 0.012
    for foot in FEET:  # No foot is left pointing the old way.
        assert (np.einsum("ni,ni->n", poses[foot][:, :2, 0], poses["Hips"][:, :2, 0]) ** 2).min() > 0.3


def ring():
    return st.build_path([(2, 0, 0), (0, 2, 0), (-2, 0, 0), (0, -2, 0)], closed=True)


def test_laps_run_on_without_a_stop():
    rig = st.bake_walk(character(), path := ring(), laps=2.25, holds=[0, 0, 10, 0])
    steps = speeds(rig, frames_of(rig))
    assert steps.sum() / 24 == pytest.approx(2.25 * st.read_path(path).length, rel=1e-3)
    assert np.count_nonzero(steps == 0) == 20
    feet_of(rig).check()


@pytest.mark.parametrize("holds", [None, [0, 12, 0, 0], [12, 0, 0, 0]])
def test_a_closed_path_loops_without_a_seam(holds):
    rig = st.bake_walk(character(), ring(), repeat=True, holds=holds)
    last = figures(rig)["frame_end"]
    poses = played(rig, range(1, last + 60))
    feet_of(rig, poses=poses).check()
    joints = np.array([each[:, :3, 3] for each in poses.values()])
    assert joints[:, last - 1 :] == pytest.approx(joints[:, :60], abs=2e-3)
    jolts = np.linalg.norm(np.diff(joints, 2, axis=1), axis=2).max(axis=0)
    assert jolts[last - 4 : last + 1].max() < 1.1 * jolts[5 : last - 6].max()
