"""Matrices that are read straight from keys are those that Blender evaluates."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from splinetools.blender.keys import fcurves_of
from splinetools.blender.sampling import world_matrices
from splinetools.blender.transforms import only_keys_move, rotation_path
from tests.support import add_object, matrices, update

FRAMES = [-3, 1, 4, 9, 15, 22, 40]
MODES = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE"]


def keyed_object(random, parent=None):
    each = add_object()
    each.rotation_mode, each.parent = random.choice(MODES), parent
    each.matrix_parent_inverse.translation = random.normal(size=3)
    paths = ["location", "scale", rotation_path(each)]
    for path in [*paths, *(f"delta_{path}" for path in paths if hasattr(each, f"delta_{path}"))]:
        is_keyed = path == "location" or random.random() < 0.6
        for frame in (1, 10, 20):
            setattr(each, path, random.uniform(-2, 2, len(getattr(each, path))))
            if is_keyed:
                each.keyframe_insert(path, frame=frame, group=path)
    return each


def assert_as_blender(child):
    update()
    found = world_matrices([child], FRAMES)[:, 0]
    expected = matrices(child, FRAMES)
    assert_allclose(found, expected, atol=2e-5 * np.abs(expected).max())


@pytest.mark.parametrize("seed", range(16))
def test_any_keys_on_an_object_and_its_parents(seed):
    random, child = np.random.default_rng(seed), None
    for _ in range(3):
        child = keyed_object(random, child)
        for curve in fcurves_of(child):
            curve.mute = random.random() < 0.1
            curve.extrapolation = random.choice(["CONSTANT", "LINEAR"])
            if random.random() < 0.3:
                curve.modifiers.new(random.choice(["NOISE", "CYCLES", "STEPPED"]))
    assert only_keys_move(child)
    assert_as_blender(child)


def in_nla(owner):
    data = owner.animation_data
    data.nla_tracks.new().strips.new("Late", 8, data.action)
    data.action = None


def on_curve(owner):
    curve = bpy.data.curves.new("Rail", "CURVE")
    curve.splines.new("POLY").points.add(1)
    curve.splines[0].points[1].co, curve.use_path = (9, 4, 0, 1), True
    curve.eval_time, owner.parent = 50, add_object("Rail", curve)


def with_keyed_mode(owner):
    for frame, mode in ((1, "XYZ"), (12, "ZYX")):
        owner.rotation_mode = mode
        owner.keyframe_insert("rotation_mode", frame=frame)


@pytest.mark.parametrize(
    "change",
    [
        in_nla,
        on_curve,
        with_keyed_mode,
        lambda owner: setattr(fcurves_of(owner)[0].group, "mute", True),
        lambda owner: setattr(owner.animation_data.nla_tracks.new(), "is_solo", True),
        lambda owner: (
            owner.animation_data.nla_tracks.new(),
            setattr(owner.animation_data, "action_influence", 0.5),
        ),
        lambda owner: setattr(owner.animation_data, "action_influence", 0.5),
        lambda owner: setattr(owner.animation_data, "action_blend_type", "ADD"),
        lambda owner: setattr(owner.driver_add("location", 1).driver, "expression", "frame"),
        lambda owner: setattr(owner.constraints.new("LIMIT_LOCATION"), "use_min_x", True),
    ],
)
def test_whatever_else_moves_a_parent_counts_too(change):
    random = np.random.default_rng(1)
    parent = keyed_object(random)
    change(parent)
    assert_as_blender(keyed_object(random, parent))
