"""A key, a deletion or a typed value is recorded for undo before the rebuild that it causes."""

import random

import bpy
import pytest

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.faults.stage import open_stage
from tests.faults.state import differences, orphans, played
from tests.faults.user import record_before_the_rebuild
from tests.support import add_object, select, update

FRAMES = (1, 17, 60)  # The last is past the bake, where keys could be left behind.


def change(owner, **values):
    for name, value in values.items():
        setattr(recipes_of(owner)[0].stored, name, value)


def delete(gone):
    select(gone)
    bpy.ops.object.delete()


def scrub_and_move(stage):
    """The follower's place then differs between the two steps, and its action does not."""
    bpy.context.scene.frame_set(9)
    stage.points[1].location = (9, 34, 5)


EDITS = {
    "a path's setting": lambda s: change(s.path, closed=False),
    "an extrusion's setting": lambda s: change(s.cable, sides=5),
    "a follower's setting": lambda s: change(s.car, offset_up=2),
    "a follower's duration": lambda s: change(s.car, duration=3),
    "an imported path's setting": lambda s: change(bpy.data.objects["Imported"], kind="LINEAR"),
    "an ocean's grid": lambda s: change(s.sea, resolution=8),
    "a rig's setting": lambda s: change(s.rig, limit=0.1),
    "a waypoint's place": lambda s: setattr(s.points[1], "location", (9, 14, 5)),
    "a waypoint's place, on another frame": scrub_and_move,
    "a waypoint's key": lambda s: s.points[1].keyframe_insert("location"),
    "a point's tilt": lambda s: setattr(s.path.data.splines[0].bezier_points[1], "tilt", 1),
    "a road's place": lambda s: setattr(s.road, "location", (0, 0, 4)),
    "the frame rate": lambda s: setattr(bpy.context.scene.render, "fps", 30),
    "deleting a waypoint": lambda s: delete(s.points[1]),
    "deleting a boat": lambda s: delete(s.boat),
    "the road under a walker and a truck": lambda s: change(s.trail, clearance=0.4),
    "a shoal's size": lambda s: change(s.fish, copies=2),
}


def share_data(stage):
    """As Duplicate Linked does. The next rebuild then makes new data-blocks."""
    for each in (stage.path, stage.road, stage.cable):
        add_object(f"{each.name} Twin", each.data)


def start_history():
    update()
    for _ in range(3):  # Blender's own marks of what was edited last take two steps to clear.
        bpy.ops.ed.undo_push()


@pytest.mark.parametrize(
    ("edit", "shared"),
    [*((name, False) for name in EDITS), ("a waypoint's place", True), ("a path's setting", True)],
)
def test_undo_and_redo_take_the_rebuild_along(edit, shared):
    stage = open_stage()
    if shared:
        share_data(stage)
    before, unused = played(FRAMES), orphans()
    start_history()
    record_before_the_rebuild(lambda: EDITS[edit](stage))
    after = played(FRAMES)
    for _ in range(2):
        bpy.ops.ed.undo()
        assert differences(before, played(FRAMES)) == []
        assert orphans() <= unused
        assert not any(recipe.problem for each in bpy.data.objects for recipe in recipes_of(each))
        bpy.ops.ed.redo()
        assert differences(after, played(FRAMES)) == []


def random_edit(choose):
    """None is an edit by hand, so no result may ever be out of date."""
    named = bpy.data.objects
    point, value = named[f"Point {choose(range(4))}"], choose(range(3, 9))
    if choose((True, False)):
        bpy.context.scene.frame_set(value)
    choose(
        (
            lambda: change(named["Track"], closed=value > 5),
            lambda: change(named["Cable"], sides=value),
            lambda: change(named["Car"], duration=value / 2),
            lambda: change(named["Rig"], limit=value / 9, chain=value % 2 + 1),
            lambda: change(named["Sea"], resolution=value),
            lambda: change(named["Imported"], closed=value > 5),
            lambda: setattr(point.delta_location, "z", value),
            lambda: setattr(point.delta_location, "x", value),
            lambda: select(choose(sorted(bpy.context.selectable_objects, key=lambda each: each.name))),
        )
    )()


@pytest.mark.parametrize("seed", range(2))
def test_each_step_of_a_random_history_comes_back_as_it_was(seed):
    choose = random.Random(seed).choice
    open_stage()
    start_history()
    history, now = [played(FRAMES)], 0
    for _ in range(25):
        way = choose([0] + [-1] * (now > 0) + [1] * (now < len(history) - 1))
        if way:
            (bpy.ops.ed.undo if way < 0 else bpy.ops.ed.redo)()
            now += way
            assert differences(history[now], played(FRAMES)) == []
        else:
            record_before_the_rebuild(lambda: random_edit(choose))
            now += 1
            history[now:] = [played(FRAMES)]
        assert not any(recipe.problem for each in bpy.data.objects for recipe in recipes_of(each))


def undo_is_quick():
    bystander = bpy.data.objects["Bystander"].as_pointer()
    bpy.ops.ed.undo()
    return bpy.data.objects["Bystander"].as_pointer() == bystander


@pytest.fixture
def tube():
    made = st.extrude(st.build_path([(0, 0, 0), (5, 0, 0)]))
    st.bake_follow(add_object("Car"), bpy.data.objects["Path"])
    add_object("Bystander")
    start_history()
    return made


def move_a_waypoint():
    bpy.data.objects["Path 1"].location.z += 1


def key_a_waypoint():
    bpy.data.objects["Path 1"].keyframe_insert("location")


def test_everyday_edits_leave_undo_quick(tube):
    record_before_the_rebuild(lambda: change(tube, sides=5))
    record_before_the_rebuild(move_a_waypoint)
    assert undo_is_quick()
    assert undo_is_quick()


def test_undo_is_quick_again_once_a_later_step_holds_the_rebuild(tube):
    record_before_the_rebuild(key_a_waypoint)
    record_before_the_rebuild(lambda: add_object("Unrelated"))
    assert undo_is_quick()


@pytest.mark.parametrize("dirty", [False, True])
def test_reading_everything_lasts_until_a_file_is_opened_and_leaves_the_preferences(dirty, tube, tmp_path):
    bpy.context.preferences.is_dirty = dirty
    record_before_the_rebuild(key_a_waypoint)
    assert not undo_is_quick()
    record_before_the_rebuild(move_a_waypoint)
    assert not undo_is_quick()
    assert bpy.context.preferences.edit.use_global_undo
    assert bpy.context.preferences.is_dirty == dirty

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    start_history()
    assert undo_is_quick()
