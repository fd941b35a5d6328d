"""Any clip, on any rig."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender import keys
from splinetools.blender.channels import rotation_values
from splinetools.blender.transforms import rotation_path
from splinetools.core.rotations import matrices_of
from tests.support import add_object, snapshot, update
from tests.tools.walk.walkers import (
    FEET,
    FRAMES,
    LEG,
    STRIDE,
    beast,
    bends,
    channels_of,
    character,
    cycle_of,
    feet_of,
    figures,
    key,
    knee_angles,
    line,
    played,
    slope,
    stepping,
)

pytestmark = pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")
CLIP = np.arange(1, FRAMES + 2)
HIPS = 'pose.bones["Hips"].location'


def test_it_finds_the_feet_their_contacts_and_the_stride():
    found = figures(st.bake_walk(character(), line()))
    assert found["stride"] == pytest.approx(STRIDE, rel=0.02)
    assert found["cycle_speed"] == pytest.approx(STRIDE * 24 / FRAMES, rel=0.02)
    contacts = {foot: frames for foot, *frames in found["contacts"]}
    assert contacts.keys() == set(FEET)
    assert contacts["Foot.R"][0] == pytest.approx(1 + FRAMES / 2, abs=1.5)
    assert contacts["Foot.L"][1] == pytest.approx(1 + 0.6 * FRAMES, abs=1.5)


@pytest.mark.parametrize("on", ["bone", "object"])
def test_root_motion_gives_the_stride_and_stays_off_the_path(on):
    rig = character()
    channels, gone = (
        channels_of(rig, cycle_of(rig), CLIP),
        np.outer(np.linspace(0, 1.2, len(CLIP)), (0, -1, 0)),
    )
    if on == "bone":
        channels[HIPS] += gone @ np.array(rig.data.bones["Hips"].matrix_local)[:3, :3]
    else:
        channels["location"] = gone + np.array([7, 3, 2])
    key(rig, "Travels", CLIP, channels)
    poses = played(st.bake_walk(rig, line()))
    assert figures(rig)["stride"] == pytest.approx(1.2, abs=1e-3)
    assert poses["Hips"][-1, :3, 3] == pytest.approx((5, 0, 0.89), abs=0.03)
    feet_of(rig, poses=poses).check()


@pytest.mark.parametrize(
    ("scale", "turn"), [((0.01,) * 3, 0), ((100,) * 3, 2.0), ((-1, 1, 1), 0.7), ((1.2, 1.2, 1), 0)]
)
def test_any_scale_and_heading(scale, turn):
    rig, size = character(), abs(scale[2])
    rig.scale, rig.rotation_euler.z, rig.location = scale, turn, (3 * size, size, 2 * size)
    poses = played(st.bake_walk(rig, bends(size * LEG)))
    feet_of(rig, leg=size * LEG, poses=poses).check()
    nose = poses["Nose"][-1, :3, 3] - poses["Head"][-1, :3, 3]
    assert np.arctan2(nose[1], nose[0]) == pytest.approx(0, abs=0.15)


def test_a_y_up_rig_under_turned_and_scaled_parents():
    rig, holder = character(), add_object("Holder", location=(4, 4, 1))
    holder.rotation_euler, holder.scale = (np.pi / 2, 0, 0), (0.01,) * 3
    rig.parent, rig.rotation_euler, rig.scale = holder, (-np.pi / 2, 1, 0), (100,) * 3
    feet_of(st.bake_walk(rig, line())).check()


@pytest.mark.parametrize("mode", ["ZXY", "AXIS_ANGLE"])
def test_any_rotation_mode(mode):
    rig, expected = character(), played(st.bake_walk(character("Twin"), line(), arrivals=[1, None, 130]))
    channels = channels_of(rig, cycle_of(rig), CLIP)
    for each in (rig, *rig.pose.bones):
        each.rotation_mode = mode
        if (turns := channels.pop(each.path_from_id("rotation_quaternion"), None)) is not None:
            path = each.path_from_id(rotation_path(each))
            channels[path] = rotation_values(each, matrices_of(turns), rig.path_resolve(path)[:])
    key(rig, "Other", CLIP, channels)
    poses = played(st.bake_walk(rig, line(), arrivals=[1, None, 130]))
    assert max(np.abs(poses[name] - expected[name])[:, :3, 3].max() for name in poses) < 0.02
    feet_of(rig, poses=poses).check()


@pytest.mark.parametrize(("fps", "stretch"), [(12, 0.5), (24, 0.837), (60, 2.5)])
def test_any_frame_rate_and_a_length_that_is_no_whole_number(fps, stretch):
    rig = character()
    bpy.context.scene.render.fps = fps
    key(rig, "Retimed", 100.3 + CLIP * stretch, channels_of(rig, cycle_of(rig), CLIP))
    feet_of(st.bake_walk(rig, line())).check()
    assert figures(rig)["cycle_speed"] == pytest.approx(STRIDE * fps / FRAMES / stretch, rel=0.03)


@pytest.mark.parametrize("frames", [CLIP[:-1], np.arange(1, 3 * FRAMES + 2)], ids=["a frame short", "three"])
def test_a_loop_without_its_last_frame_or_of_several_strides(frames):
    rig = character()
    key(rig, "Other", frames, channels_of(rig, cycle_of(rig), (frames - 1) % FRAMES + 1))
    found = figures(st.bake_walk(rig, line()))
    assert found["stride"] / found["cycle_speed"] * 24 == pytest.approx(FRAMES, abs=0.4)
    feet_of(rig).check()


def test_a_clip_that_slides_in_itself():
    rig = character()
    uneven = CLIP + 1.5 * np.sin(4 * np.pi * (CLIP - 1) / FRAMES)
    key(rig, "Loose", CLIP, channels_of(rig, cycle_of(rig), uneven))
    feet_of(st.bake_walk(rig, line())).check()


def test_a_clip_played_backwards_backs_along_the_path():
    rig = character()
    key(rig, "Back", CLIP, channels_of(rig, cycle_of(rig), CLIP[::-1]))
    poses = played(st.bake_walk(rig, line()))
    assert (poses["Nose"][:, 0, 3] < poses["Head"][:, 0, 3]).all()
    feet_of(rig, poses=poses).check()


def test_the_arms_the_roll_and_the_knees_are_the_clips():
    rig = character()
    keys.assign_action(rig, cycle_of(rig))
    clip = played(rig, np.arange(1, FRAMES + 1, 0.1))
    poses = {name: each[40:-40] for name, each in played(st.bake_walk(rig, line(8))).items()}
    for bone in ("Forearm.L", "Upper Arm.R", "Chest"):
        ours, theirs = (np.linalg.inv(each["Hips"]) @ each[bone] for each in (poses, clip))
        assert np.abs(ours[:, None] - theirs).max(axis=(2, 3)).min(axis=1).max() < 0.01
        assert np.ptp(ours, axis=0) == pytest.approx(np.ptp(theirs, axis=0), abs=0.02)
    ours, theirs = (each["Foot.L"][:, 2, 1] for each in (poses, clip))
    assert (ours.min(), ours.max()) == pytest.approx((theirs.min(), theirs.max()), abs=0.08)
    ours, theirs = (knee_angles(each, "Thigh.L", "Shin.L", "Foot.L") for each in (poses, clip))
    assert np.abs(np.diff(ours)).max() < 1.3 * np.abs(np.diff(theirs[::10])).max()
    shins = np.linalg.norm(poses["Foot.L"][:, :3, 3] - poses["Shin.L"][:, :3, 3], axis=1)
    assert shins == pytest.approx(rig.data.bones["Shin.L"].length, abs=1e-4)


def test_a_keyed_property_plays_in_step():
    rig = character()
    rig.pose.bones["Head"]["blink"] = 0.25
    channels = channels_of(rig, cycle_of(rig), CLIP)
    key(
        rig,
        "Blinks",
        CLIP,
        channels | {'pose.bones["Head"]["blink"]': np.sin(np.pi * (CLIP - 1) / FRAMES) ** 2},
    )
    st.bake_walk(rig, line())
    values = [(played(rig, [frame]), rig.pose.bones["Head"]["blink"])[1] for frame in range(40, 70)]
    assert (min(values), max(values)) == pytest.approx((0, 1), abs=0.02)


@pytest.mark.parametrize(
    ("hips", "offsets"), [((-0.4, 0.4), (0, 0.5, 0.75, 0.25)), ((-0.5, 0, 0.5), (0, 0.5, 0.5, 0, 0, 0.5))]
)
def test_four_or_six_legs_on_blenders_own_ik_and_the_body_pitches(hips, offsets):
    rig, (land, height) = beast(hips, offsets), slope(6)
    poses = played(st.bake_walk(rig, line(6), ground=land))
    assert figures(rig)["stride"] == pytest.approx(0.6, rel=0.03)
    feet_of(rig, [f"Paw {n}" for n in range(len(offsets))], height, 0.6, poses).check()
    pitches = np.degrees(np.arcsin(poses["Body"][:, 2, 1]))
    assert (pitches.max(), pitches.min()) == pytest.approx((15, -15), abs=1)


@pytest.mark.parametrize("are_parented", [False, True])
def test_ik_targets_that_are_objects_of_their_own(are_parented):
    rig, offsets, path = beast((-0.4, 0.4), (0, 0.5, 0.75, 0.25)), (0, 0.5, 0.75, 0.25), bends(0.6)
    key(rig, "Bobs", [0, 12, 24], {'pose.bones["Body"].location': [(0, 0, 0), (0, 0, -0.02), (0, 0, 0)]})
    for number, offset in enumerate(offsets):
        solver, goal = rig.pose.bones[f"Shin {number}"].constraints[0], add_object(f"Goal {number}")
        solver.target, solver.subtarget, goal.parent = goal, "", rig if are_parented else None
        ahead, up = stepping(np.arange(25) / 24 + offset, 0.6, 0.7, 0.08)
        places = np.column_stack([0 * up, -ahead, up]) + rig.data.bones[f"Goal {number}"].head_local
        key(goal, goal.name, np.arange(25), {"location": places})
    clip, before = played(rig, range(25)), snapshot()
    st.bake_walk(rig, path)
    assert figures(rig)["stride"] == pytest.approx(0.6, rel=0.03)
    feet_of(rig, [f"Paw {n}" for n in range(4)], leg=0.6).check()
    st.remove(rig)
    assert played(rig, range(25))["Paw 0"] == pytest.approx(clip["Paw 0"], abs=1e-5)
    assert snapshot() == before

    st.bake_walk(rig, path)
    for number in range(4):
        for point in keys.find_fcurve(bpy.data.objects[f"Goal {number}"], "location", 1).keyframe_points:
            point.co_ui.y = (point.co.y + rig.data.bones[f"Goal {number}"].head_local.y) / 2
    update()
    assert figures(rig)["stride"] == pytest.approx(0.3, rel=0.03)


def test_an_ik_to_a_prop_of_the_shot_stays_on_top():
    rig, prop = character(), add_object("Prop")
    key(prop, "Carried", [1, 130], {"location": [(0.3, 0.3, 1.2), (5.3, 0.3, 1.2)]})
    solver = rig.pose.bones["Forearm.L"].constraints.new("IK")
    solver.target, solver.chain_count = prop, 2
    hand = played(st.bake_walk(rig, line(), arrivals=[1, None, 130]), [130])["Hand.L"][0, :3, 3]
    assert hand == pytest.approx((5.3, 0.3, 1.2), abs=0.01)


@pytest.mark.parametrize("leap", [0, 0.2])
def test_what_is_off_its_feet_for_most_of_the_time_must_leap(leap):
    rig, frames = beast((0,), (0, 0), duty=0.3, stride=1.2, lift=0.25), np.arange(25)
    rises = np.outer(stepping(frames / 24, 1, 0.3, leap)[1], (0, 0, 1))
    rises = rises @ np.array(rig.data.bones["Body"].matrix_local)[:3, :3]
    key(
        rig,
        "Hop",
        frames,
        channels_of(rig, keys.action_of(rig), frames) | {'pose.bones["Body"].location': rises},
    )
    if leap:
        feet_of(st.bake_walk(rig, line(8)), ["Paw 0", "Paw 1"], leg=0.6).check(walks=False)
    else:
        with pytest.raises(st.SplineToolsError, match="it floats"):
            st.bake_walk(rig, line(8))


def test_legs_that_have_no_foot_bone():
    rig = beast((-0.4, 0.4), (0, 0.5, 0.5, 0), toes=False)
    poses = played(st.bake_walk(rig, bends(0.6)))
    for number in range(4):
        tips = poses[f"Shin {number}"] @ (0, rig.data.bones["Shin 0"].length, 0, 1)
        is_down = tips[:, 2] < 0.002
        assert tips[:, 2].min() > -0.002
        assert 0.5 < is_down.mean() < 0.9
        assert np.abs(np.diff(tips, axis=0))[is_down[1:] & is_down[:-1]].max() < 1e-3


def test_a_run_keeps_its_flight():
    rig = beast((0,), (0, 0.5), duty=0.25, stride=1.8, lift=0.2)
    poses = played(st.bake_walk(rig, line(14)))
    assert figures(rig)["stride"] == pytest.approx(1.8, rel=0.05)
    feet_of(rig, ["Paw 0", "Paw 1"], leg=0.6, poses=poses).check(walks=False)
    lowest = np.minimum(*(poses[f"Paw {n}"][50:-50, 2, 3] for n in (0, 1)))
    assert np.mean(lowest > np.quantile(lowest, 0.05) + 0.01) > 0.25


def test_what_the_user_says_goes_before_what_is_found():
    rig = st.bake_walk(character(), line(), feet=FEET, lands=[2, None], lifts=[13, None], stride=1.0)
    found = figures(rig)
    assert found["contacts"][0] == ["Foot.L", pytest.approx(2, abs=0.2), pytest.approx(13, abs=0.2)]
    assert found["cycle_speed"] == pytest.approx(24 / FRAMES)
    feet_of(rig).check()


def _only(word):
    return lambda channels: {path: rows for path, rows in channels.items() if word in path}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (_only("Arm"), "no foot goes to and fro"),
        (_only(".L"), "fewer than two feet"),
        (lambda channels: {path: rows * 0 + rows[0] for path, rows in channels.items()}, "moves nothing"),
    ],
)
def test_a_clip_with_no_steps_is_refused_with_the_reason(change, reason):
    rig, path = character(), line()
    key(rig, "Waves", CLIP, change(channels_of(rig, cycle_of(rig), CLIP)))
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match=f'"Waves" has no steps: .*{reason}.*"Hero Walk"'):
        st.bake_walk(rig, path)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cycle": "Hero Wlak"}, 'Did you mean "Hero Walk"'),
        ({"feet": ["Foot.L", "Fot.R"]}, 'no bone "Fot.R"'),
        ({"feet": ["Foot.L", "Hips"]}, '"Hips" is no foot'),
        ({"feet": ["Foot.L"]}, "only one foot"),
        ({"feet": FEET, "lands": [1]}, "lands has 1 entries"),
        ({"laps": 2}, "is open"),
        ({"holds": [1, 2]}, "2 entries, for 3 waypoints"),
        ({"arrivals": [1, 50, 40]}, "is due on frame 40"),
        ({"speed": 1e-5}, "past the limit of 100,000"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    rig, path = character(), line()
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match=message):
        st.bake_walk(rig, path, **settings)
    assert snapshot() == before
