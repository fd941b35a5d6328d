"""A walk's timing as a curve, edits to its timetable, and where a walker looks."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.engine.recipe import recipes_of
from splinetools.tools.rig.holds import influence_holder
from splinetools.ui.tools.walk import WalkPanel
from tests.support import add_object, positions, select, snapshot, update
from tests.tools.follow.test_retiming import scale_keys
from tests.tools.follow.tracks import degrees_between
from tests.tools.rig.rigs import key
from tests.tools.walk.walkers import bends, character, cycle_of, feet_of, figures, line, played, stairs
from tests.ui.layouts import buttons, drawn

pytestmark = pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")


def walker(path, **settings):
    rig = character()
    return st.bake_walk(rig, path, cycle_of(rig), **settings)


def joints(rig):
    return np.array([each[:, :3, 3] for each in played(rig).values()])


@pytest.mark.parametrize(
    ("make", "most_keys"),
    [
        (lambda: walker(line(8)), 8),
        (lambda: walker(line(8), holds=[0, 20, 0]), 16),
        (lambda: walker(bends(), speed=1), 10),
        (lambda: walker(line(8), ground=stairs()[0]), 25),
        (lambda: walker(st.add_path(size=6, closed=True), repeat=True), 8),
    ],
)
def test_a_walk_becomes_a_few_keys_with_the_same_motion(make, most_keys):
    before = joints(rig := make())
    assert len(st.timing_curve(rig).keyframe_points) <= most_keys
    assert_allclose(joints(rig), before, atol=1e-5)


def test_a_longer_curve_and_a_moved_waypoint_keep_the_hold_and_the_planted_feet():
    rig = walker(path := line(8), arrivals=[1, 81, 181], holds=[0, 20, 0])
    scale_keys(st.timing_curve(rig), 1.3)
    st.waypoints_of(path)[1].location = (3, 1, 0)
    update()
    assert figures(rig)["frame_end"] == 235
    assert_allclose(positions(rig, [105, 118, 131])[:, :2], [(3, 1)] * 3, atol=0.02)
    feet_of(rig).check()


@pytest.mark.parametrize(("frames", "shares"), [([1, 150, 260], [0, 1, 0.4]), ([1, 120], [0.8, 0.1])])
def test_it_walks_backwards_with_planted_feet(frames, shares):
    st.timing_curve(rig := walker(line(6)), frames, shares)
    assert_allclose(positions(rig, frames)[:, 0], 6 * np.array(shares), atol=0.02)
    feet_of(rig).check()
    assert np.linalg.norm(np.diff(joints(rig), axis=1), axis=2).max() < 0.3


def test_the_curve_has_its_panel_and_goes_with_the_walk():
    rig, path = character(), line()
    before = snapshot()
    st.timing_curve(st.bake_walk(rig, path, cycle_of(rig)))
    select(bpy.data.objects["Hero Timing"])
    assert "splinetools.edit_timing" in buttons(drawn(WalkPanel))
    st.remove(rig)
    assert snapshot() == before


def test_a_start_frame_shifts_the_timetable_and_a_hold_pushes_it():
    rig = walker(line(8), arrivals=[1, 81, 181], holds=[0, 20, 0], frame_start=11)
    recipes_of(rig)[0].stored.timetable[1].hold = 50
    update()
    assert st.settings_of(rig)["arrivals"] == (11, 91, 221)
    assert figures(rig)["frame_end"] == 221


@pytest.mark.parametrize("name", [None, "On the rail"])
def test_influence_keys_are_no_edit_of_the_walk_and_outlast_its_rebuilds(name):
    rig = walker(path := line(8))
    st.add_ik(rig, "Hand.L")
    key(holder := influence_holder(recipes_of(rig)[1]), "influence", {1: 0, 30: 1})
    holder.name = name or holder.name
    st.waypoints_of(path)[2].location.y = 2
    update()
    assert_allclose(positions(rig, [figures(rig)["frame_end"]])[0, :2], (8, 2), atol=0.02)
    for frame, influence in ((1, 0), (30, 1)):
        bpy.context.scene.frame_set(frame)
        assert st.settings_of(rig, "add_ik")["influence"] == influence


def test_a_walker_looks_at_one_thing_then_another_then_ahead():
    rig = walker(line(8))
    ahead = played(rig)["Head"]
    things = [add_object("Thing", location=point) for point in ((4, 2, 1), (9, -4, 3))]
    st.add_gaze(rig, "Head", things[0], chain=2)
    st.switch_target(rig, things[1], 40, bone="Head")
    st.switch_target(rig, None, 90, bone="Head")
    heads = played(rig)["Head"]
    sights = heads[:, :3, :3] @ (np.array(rig.data.bones["Head"].matrix_local)[:3, :3].T @ (0, -1, 0))
    for thing, rows in zip(things, (slice(40), slice(51, 90)), strict=True):
        assert degrees_between(sights[rows], np.array(thing.location) - heads[rows, :3, 3]).max() < 0.01
    assert_allclose(heads[101:], ahead[101:], atol=1e-5)
    feet_of(rig).check()
