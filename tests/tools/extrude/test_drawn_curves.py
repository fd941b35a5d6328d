"""Curves as people bring them: with many splines, an applied scale, or a kink."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.engine import live, migrations
from splinetools.engine.recipe import recipes_of
from tests.support import add_object, select, shared_file, update, vertices
from tests.tools.extrude.helpers import box, drawn_curve, instances, key, solid_volume

STROKES = [[(3 * index, 0, 0), (3 * index, 5 + index, 0)] for index in range(3)]


def width_of(ribbon):
    left, right = vertices(ribbon).reshape(-1, 2, 3).transpose(1, 0, 2)
    return np.linalg.norm(right - left, axis=1)


def apply_scale(curve, scale):
    curve.scale = (scale,) * 3
    select(curve)
    bpy.ops.object.transform_apply()


def faces_down(ribbon):
    return sum(each.normal.z < 0 and each.area > 1e-4 for each in ribbon.data.loop_triangles)


def test_all_splines_make_one_solid():
    logo = drawn_curve(*STROKES, [(9, 9, 0), (14, 9, 0), (14, 14, 0), (9, 14, 0)], kind="POLY")
    logo.data.splines[3].use_cyclic_u = True
    beams = st.extrude(logo, "SQUARE")
    assert solid_volume(beams) == pytest.approx(5 + 6 + 7 + 20)
    assert sum(each.material_index for each in beams.data.polygons) == 6
    st.edit(beams, spline=1)
    assert solid_volume(beams) == pytest.approx(6)


def test_copies_go_along_every_spline():
    logo = drawn_curve(*STROKES)
    assert len(instances(st.place(box(), logo, spacing=1))[0]) == 6 + 7 + 8
    assert solid_volume(st.place(box(), logo, mode="BEND")) == pytest.approx(18)


def test_a_stray_point_is_left_out():
    with pytest.warns(st.SplineToolsWarning, match="Spline 0 is left out"):
        assert solid_volume(st.extrude(drawn_curve([(9, 9, 9)], *STROKES), "SQUARE")) == pytest.approx(18)


def test_all_splines_move():
    logo = drawn_curve(*STROKES)
    beams = st.extrude(logo, "SQUARE")
    key(logo, f5=(0, 0, 4), f1=(0, 0, 0))
    before = vertices(beams)
    bpy.context.scene.frame_set(5)
    assert vertices(beams) == pytest.approx(before + np.array([0, 0, 4]), abs=1e-3)


@pytest.mark.parametrize("radii", [(1, 1, 1), (1, 1, 2), (1, 0.6, 0.2)])
@pytest.mark.parametrize("scale", [100, 0.1])
def test_an_applied_scale_does_not_widen_a_ribbon(scale, radii):
    curve = drawn_curve([(0, 0, 0), (0, 1, 0), (0, 2, 0)], kind="POLY")
    for point, radius in zip(curve.data.splines[0].points, radii, strict=True):
        point.radius = radius
    earlier = st.extrude(curve, "RIBBON", width=8, rings=3)
    apply_scale(curve, scale)
    for ribbon in (earlier, st.extrude(curve, "RIBBON", width=8, rings=3)):
        assert width_of(ribbon) == pytest.approx(8 * np.array(radii), rel=1e-4)


def test_radii_that_are_changed_later_count_in_full():
    curve = drawn_curve(STROKES[0], kind="POLY")
    apply_scale(curve, 2)
    ribbon = st.extrude(curve, "RIBBON", width=8)
    for point in curve.data.splines[0].points:
        point.radius *= 3
    update()
    assert width_of(ribbon) == pytest.approx(24)


def test_monaco_has_no_face_that_points_down():
    bpy.ops.import_curve.svg(filepath=str(shared_file("outlines/monaco.svg")))
    (circuit,) = bpy.data.objects
    apply_scale(circuit, 3337 / st.read_path(circuit).length)
    with pytest.warns(st.SplineToolsWarning) as warnings:
        ribbon = st.extrude(circuit, "RIBBON", width=8)
    assert any("doubles back" in str(each.message) for each in warnings)
    assert faces_down(ribbon) == 0
    assert sum(each.area for each in ribbon.data.polygons) == pytest.approx(8 * 3337, rel=0.01)


@pytest.mark.filterwarnings("ignore::splinetools.SplineToolsWarning")
@pytest.mark.parametrize("seed", range(12))
def test_nor_has_any_ribbon_whose_path_doubles_back(seed):
    chance = np.random.default_rng(seed)
    back, aside = chance.uniform(0.1, 9), chance.normal(0, 1, 2)
    points = [(0, 0, 0), (50, 0, 0), (50 - back, aside[0], 0), (100, 10 * aside[1], 0)]
    curve = drawn_curve(points, kind="POLY" if seed % 2 else "BEZIER")
    assert faces_down(st.extrude(curve, "RIBBON", width=8)) == 0


def test_an_earlier_recipe_keeps_its_spline_and_its_radius():
    logo = drawn_curve(*STROKES, kind="POLY")
    beam = st.extrude(logo, "SQUARE", spline=0)
    for point in (each for spline in logo.data.splines for each in spline.points):
        point.radius = 2
    update()
    (recipe,) = recipes_of(beam)
    with live.paused():
        recipe.stored.spline, recipe.item.version = -1, 1
        recipe.item.links.clear()
        migrations.upgrade([beam])
    st.rebuild(beam)
    assert solid_volume(beam) == pytest.approx(20)


def test_a_mirrored_profile_keeps_the_material_of_each_spline():
    profile = add_object("Profile", bpy.data.curves.new("Profile", "CURVE"))
    for slot in range(2):
        profile.data.materials.append(bpy.data.materials.new(f"Slot {slot}"))
        spline = profile.data.splines.new("POLY")
        spline.points.add(2)
        spline.use_cyclic_u, spline.material_index = True, slot
        for point, (x, y) in zip(spline.points, [(1, 0), (2, 0), (1, 1)], strict=True):
            point.co = (x, y + 2 * slot, 0, 1)
    profile.modifiers.new("Mirror", "MIRROR")
    faces = st.extrude(st.build_path([(0, 0, 0), (0, 10, 0)]), profile, caps=False).data.polygons
    found = {(face.center.x > 0, face.center.z > 1.5, face.material_index) for face in faces}
    assert found == {(side, slot == 1, slot) for side in (False, True) for slot in range(2)}
