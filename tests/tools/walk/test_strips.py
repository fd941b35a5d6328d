"""A walk over NLA strips."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender import keys
from tests.support import positions, update
from tests.tools.walk.walkers import channels_of, character, cycle_of, feet_of, figures, key, line, played

FRAMES = np.array([0, 10, 40, 70])


def poses(rig, frames):
    return np.array(list(played(rig, frames).values()))


def push_down(rig):
    animation = rig.animation_data
    animation.nla_tracks.new().strips.new("First", figures(rig)["frame_start"], animation.action)
    animation.action = None
    update()


def onward():
    return st.build_path([(5, 0, 0), (5, 4, 0)])


@pytest.mark.parametrize("is_scripted", [False, True])
@pytest.mark.parametrize("has_action", [False, True])
def test_a_second_walk_comes_after_one_that_was_pushed_down_and_stays_at_its_end(has_action, is_scripted):
    rig = character()
    if has_action:
        keys.assign_action(rig, cycle_of(rig))
        rig.animation_data.nla_tracks.remove(rig.animation_data.nla_tracks[0])
    first = poses(st.bake_walk(rig, line()), 1 + FRAMES)
    push_down(rig)
    if is_scripted:
        st.bake(rig, st.walk(rig, onward()), frame_start=200)
    else:
        st.bake_walk(rig, onward(), frame_start=200)
    assert poses(rig, 1 + FRAMES) == pytest.approx(first, abs=1e-4)
    feet_of(rig).check()
    assert positions(rig, [600])[0] == pytest.approx((5, 4, 0), abs=1e-3)
    st.remove(rig)
    assert rig.animation_data.action_extrapolation == "HOLD"


def test_a_walk_that_is_moved_before_the_strip_still_shows_it():
    rig = st.bake_walk(character(), line(), frame_start=200)
    first = poses(rig, 200 + FRAMES)
    push_down(rig)
    st.bake_walk(rig, onward(), frame_start=400)
    st.edit(rig, frame_start=1)
    assert poses(rig, 200 + FRAMES) == pytest.approx(first, abs=1e-4)
    feet_of(rig).check()
    st.remove(rig)
    assert rig.animation_data.action_extrapolation == "HOLD"


@pytest.mark.parametrize("has_root_motion", [False, True])
@pytest.mark.parametrize("is_scripted", [False, True])
def test_a_strip_of_the_cycle_does_not_show_outside_the_walk(has_root_motion, is_scripted):
    rig, frames = character(), np.arange(1, 28)
    channels = channels_of(rig, cycle_of(rig), frames)
    channels["location"] = np.outer(frames - 1, (0, -1.15 / 26 * has_root_motion, 0))
    cycle = key(rig, "Stroll", frames, channels)
    rig.animation_data.action = None
    rig.animation_data.nla_tracks.new().strips.new("Cycle", 1, cycle).repeat = 20
    bpy.context.scene.frame_set(1)
    if is_scripted:
        st.bake(rig, st.walk(rig, line(), cycle=cycle), frame_start=50)
    else:
        st.bake_walk(rig, line(), cycle=cycle, frame_start=50)
    ends = poses(rig, [50, figures(rig)["frame_end"]])
    assert poses(rig, [10, 400]) == pytest.approx(ends, abs=1e-5)
