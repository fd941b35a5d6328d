"""Freezing, removing or applying one thing leaves the followers around it where they are."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from tests.support import add_object, update, vertices
from tests.tools.extrude.helpers import WINDING, box, problem
from tests.tools.follow.test_creatures import snake
from tests.tools.follow.tracks import line
from tests.tools.follow.vehicles import played


def select(thing):
    for each in bpy.context.view_layer.objects:
        each.select_set(each == thing)
    bpy.context.view_layer.objects.active = thing


def delete_by_hand(thing):
    select(thing)
    bpy.ops.object.delete()
    update()


def delete_by_script(thing):
    bpy.data.objects.remove(thing)
    update()


def places(*things):
    update()
    return played(things, [1, 30, 60])[..., :3, 3]


def shift(path, y):
    for each in st.waypoints_of(path):
        each.location.y += y
    update()


@pytest.mark.parametrize("release", [st.freeze, st.remove, delete_by_hand])
@pytest.mark.parametrize(
    ("profile", "other"), [("ROAD", None), ("ROAD", "SQUARE"), ("ROAD", "ROAD"), ("RIBBON", "SQUARE")]
)
def test_a_car_keeps_its_lane_without_its_road(release, profile, other):
    path = line(0, 100)
    road = st.extrude(path, profile, width=8)
    beside = other and st.extrude(path, other, width=1, offset=(-4.5, 0.6))
    car = st.bake_follow(box(), path, lane="RIGHT")
    release(road)
    assert_allclose(places(car)[..., 1], -2, atol=1e-4)
    if beside:
        st.edit(beside, width=1.5)
    shift(path, 10)
    assert_allclose(places(car)[..., 1], 8, atol=1e-4)
    st.edit(car, lane="LEFT")
    assert_allclose(places(car)[..., 1], 12, atol=1e-4)
    st.extrude(path, "ROAD", width=6)
    shift(path, -10)
    assert_allclose(places(car)[..., 1], 1.5, atol=1e-4)
    assert not problem(car)


def test_a_kept_lane_goes_to_the_next_leader_but_not_to_another_path():
    path, first, second = line(0, 100), box(), box()
    road = st.extrude(path, "ROAD", width=8)
    st.bake_follow(first, path, group=[second], lane="RIGHT")
    st.freeze(road)
    delete_by_script(first)
    shift(path, 10)
    assert_allclose(places(second)[..., 1], 8, atol=1e-4)
    with pytest.raises(st.SplineToolsError, match="no road"):
        st.edit(second, path=line(0, 50))


@pytest.mark.parametrize("frozen", [[1], [3], [2, 1], [1, 2, 3], [0]], ids=str)
@pytest.mark.parametrize(
    "settings", [{"spacing": 6}, {"delay": 0.5}, {}, {"spread": 9}, {"suspension": 1}], ids=str
)
def test_freezing_members_moves_nothing_and_the_rest_keep_their_places(frozen, settings):
    path, wagons = line(0, 100), [box((1, length, 1)) for length in (1, 3, 1, 2)]
    st.bake_follow(wagons[0], path, group=wagons[1:], **settings)
    expected = places(*wagons)
    for rank in frozen:
        st.freeze(wagons[rank])
    assert_allclose(places(*wagons), expected, atol=1e-4)
    shift(path, 10)
    expected[[rank for rank in range(4) if rank not in frozen and 0 not in frozen], :, 1] += 10
    assert_allclose(places(*wagons), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("release", "rank"),
    [(st.remove, 1), *((each, rank) for each in (delete_by_hand, delete_by_script) for rank in (0, 1, 4))],
)
def test_a_row_with_a_frozen_member_does_not_close_up(release, rank):
    path, wagons = line(0, 100), [box() for _ in range(5)]
    st.bake_follow(wagons[0], path, group=wagons[1:], spacing=6)
    st.freeze(wagons.pop(2))
    gone = wagons.pop(min(rank, 3))
    expected = places(*wagons)
    release(gone)
    shift(path, 10)
    assert_allclose(places(*wagons), expected + np.array([0, 10, 0]), atol=1e-4)


def test_a_new_member_goes_behind_a_frozen_one_until_the_group_is_baked_anew():
    path, (first, second, frozen, new) = line(0, 100), [box() for _ in range(4)]
    st.bake_follow(first, path, group=[second, frozen], spacing=6)
    st.freeze(frozen)
    st.edit(first, group=[second, new])
    assert_allclose(places(first, second, new)[:, 0, 0], [18, 12, 0], atol=1e-4)
    st.bake_follow(first, path, group=[second, new], spacing=6)
    assert_allclose(places(first, second, new)[:, 0, 0], [12, 6, 0], atol=1e-4)


def test_a_frozen_member_stays_bent():
    path, first, second = st.build_path(WINDING), snake(), snake()
    st.bake_follow(first, path, group=[second], spacing=6, bend=True)
    bpy.context.scene.frame_set(25)
    shown = vertices(second)
    st.freeze(second)
    shift(path, 10)
    assert_allclose(vertices(second), shown, atol=1e-4)
    st.remove(first)
    assert_allclose(vertices(second), shown, atol=1e-4)


@pytest.mark.parametrize("role", ["leader", "child", "member"])
@pytest.mark.parametrize("converts", [False, True])
def test_an_applied_bend_is_an_edit_by_hand(role, converts):
    path, skin = st.build_path(WINDING), snake()
    leader = {"leader": lambda: skin, "child": add_object, "member": snake}[role]()
    skin.parent = leader if role == "child" else None
    st.bake_follow(leader, path, group=[skin] if role == "member" else None, bend=True)
    bpy.context.scene.frame_set(25)
    shown = vertices(skin)
    select(skin)
    if converts:
        bpy.ops.object.convert(target="MESH")
    else:
        bpy.ops.object.modifier_apply(modifier="Bend")
    update()
    assert "by hand" in problem(leader)
    shift(path, 0.5)
    assert_allclose(vertices(skin), shown, atol=1e-4)
    st.rebuild(leader)
    assert len(skin.modifiers) == 1
    assert not problem(leader)


def test_taking_the_bend_off_one_bake_is_no_edit_to_another():
    body, path = snake(), st.build_path(WINDING)
    st.bake_follow(body, path, bend=True, duration=1)
    st.bake_follow(body, line(0, 20), bend=True, frame_start=50)
    st.edit(body, bend=False)
    shift(path, 1)
    assert not any(each.problem for each in body.splinetools)


def test_a_duplicate_of_the_road_takes_its_place():
    path = line(0, 100)
    road = st.extrude(path, "ROAD", width=8)
    car = st.bake_follow(box(), path, lane="RIGHT")
    select(road)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    st.rebuild(car)
    st.remove(road)
    st.edit(copy, width=20)
    assert_allclose(places(car)[..., 1], -5, atol=1e-4)
