"""Models that have animation of their own, and groups that lose a member."""

import bpy
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.support import add_object
from tests.tools.extrude.helpers import box
from tests.tools.follow.vehicles import car, played
from tests.tools.rig.rigs import key

FRAMES = (1, 9, 17)


@pytest.fixture
def path():
    return st.build_path([(0, 0, 0), (30, 20, 0), (60, 0, 0)])


def keyed(part):
    key(part, "location", {1: (0, 0, 0), 20: (3, 9, 0)})


def in_a_strip(part):
    keyed(part)
    animation = part.animation_data
    animation.nla_tracks.new().strips.new("Slide", 1, animation.action)
    animation.action = None


def driven(part):
    part.driver_add("location", 1).driver.expression = "(frame - 1) / 2"


def assert_same_from_another_frame(leader, things):
    before = played(things, FRAMES)
    bpy.context.scene.frame_set(14)
    (recipe,) = recipes_of(leader)
    fingerprint = recipe.item.fingerprint
    st.rebuild(leader)
    assert_allclose(played(things, FRAMES), before, atol=1e-4)
    assert recipe.item.fingerprint == fingerprint


@pytest.mark.parametrize("animate", [keyed, in_a_strip, driven])
def test_wheels_under_a_moving_parent_are_baked_the_same_on_any_frame(path, animate):
    (body, wheels), holder = car(loose=True), add_object("Holder")
    for each in wheels:
        each.parent = holder
    animate(holder)
    st.bake_follow(body, path, duration=1, wheels=wheels)
    assert_same_from_another_frame(body, [body, *wheels])


def with_a_moving_part(body):
    fin = box((1, 1, 1), "Fin")
    fin.parent = body
    keyed(fin)


def with_a_shape_key(body):
    body.shape_key_add()
    grown = body.shape_key_add()
    for each in grown.data:
        each.co *= 3
    key(grown, "value", {1: 0, 20: 1})


@pytest.mark.parametrize("animate", [with_a_moving_part, with_a_shape_key])
def test_a_flock_of_animated_models_is_baked_the_same_on_any_frame(path, animate):
    animate(fish := box((1, 2, 1), "Fish"))
    st.bake_follow(fish, path, duration=1, copies=2, spread=5)
    assert_same_from_another_frame(fish, st.settings_of(fish)["group"])


@pytest.mark.parametrize("steer", [False, True])
@pytest.mark.parametrize("release", [st.freeze, st.remove])
def test_a_member_takes_its_wheels_out_of_the_group(path, release, steer):
    (leader, wheels), (member, own) = car(), car(name="Member")
    at_rest = played([member, *own], FRAMES)
    st.bake_follow(leader, path, duration=1, group=[member], wheels=[*wheels, *own], steer=steer)
    driving = played([member, *own], FRAMES)
    release(member)
    assert_allclose(played([member, *own], FRAMES), driving if release is st.freeze else at_rest, atol=1e-4)
    assert list(st.settings_of(leader)["wheels"]) == wheels
    assert not any(map(recipes_of, own))
