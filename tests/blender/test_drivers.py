import bpy
import pytest

from splinetools.blender import drivers
from splinetools.blender.data_paths import subscript
from splinetools.core import expr


def empty(name, location=(0, 0, 0)):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    obj.location = location
    return obj


def test_every_kind_of_variable_drives_a_simple_expression():
    a, b, driven = empty("A", (1, 2, 3)), empty("B", (4, 6, 3)), empty("Driven")
    key = 'a "quoted" \\ é'
    a[key] = 0.25
    middle = (drivers.location(a) + drivers.location(b)) / 2
    curves = [
        drivers.drive(driven, "location", 0, middle.y),
        drivers.drive(driven, "location", 1, expr.where(middle.x > 0, -drivers.distance(a, b), 1)),
        drivers.drive(driven, "location", 2, drivers.prop(a, subscript(key)) * 1e-5),
    ]
    bpy.context.view_layer.update()
    assert tuple(driven.matrix_world.translation) == pytest.approx((4, -5, 2.5e-6))
    assert all(curve.driver.is_valid and curve.driver.is_simple_expression for curve in curves)


def test_driving_again_replaces_and_removal_leaves_nothing():
    driven = empty("Driven")
    drivers.drive(driven, "location", 0, 1.0)
    drivers.drive(driven, "location", 0, 2.0)
    bpy.context.view_layer.update()
    assert driven.matrix_world.translation.x == 2
    assert len(driven.animation_data.drivers) == 1
    drivers.undrive(driven, lambda path: path == "location")
    assert driven.animation_data is None


def test_an_expression_that_blender_would_cut_is_refused():
    driven = empty("Driven")
    x = drivers.location(empty("A")).x
    with pytest.raises(ValueError, match="255"):
        drivers.drive(driven, "location", 0, sum(expr.sin(x * k) for k in range(50)))
    assert driven.animation_data is None
