"""Water and boats are where their meshes are, wherever their origins lie."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import splinetools as st
from splinetools.blender import rollback
from splinetools.engine.recipe import recipes_of
from splinetools.tools.ocean.migrations import keep_waterline
from tests.support import add_object, positions, select, update, vertices
from tests.tools.ocean.support import PLAIN, STILL, attribute, hull, key_straight, sheet, surface


def apply_transforms(body):
    select(body)
    bpy.ops.object.transform_apply()
    update()


def set_origin(body):
    select(body)
    bpy.context.scene.cursor.location = (-40, 70, -20)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
    update()


each_way = pytest.mark.parametrize("move_origin", [apply_transforms, set_origin])


def beach(level):
    """The waterline is at X = 110."""
    return sheet([0, 200], [-100, 100], lambda x, y: level + (x - 110) * 0.05, "Beach")


@each_way
@pytest.mark.parametrize("x", [90, 110, 118, 140], ids=["afloat", "in the surf", "beached", "past the edge"])
def test_a_boat_floats_as_its_twin_with_a_centred_origin_does(move_origin, x):
    sea = st.add_ocean(resolution=64, waves=4, ground=beach(10))
    sea.location = (100, 0, 10)
    boat, twin = hull(location=(x, 8, 10)), hull(location=(x, 8, 10))
    move_origin(boat)
    for each in (boat, twin):
        st.add_float(each, sea, draft=0.1)
    for frame in (1, 20, 45):
        assert surface(boat, frame) == pytest.approx(vertices(twin), abs=2e-3)


def test_an_origin_at_the_keel_stays_the_waterline_when_it_is_far_to_the_side():
    sea = st.add_ocean(**STILL, resolution=16)
    bpy.ops.mesh.primitive_cube_add(location=(20, 0, 1))
    apply_transforms(boat := bpy.context.object)
    assert vertices(st.add_float(boat, sea, draft=0.3))[:, 2].min() == pytest.approx(-0.3, abs=1e-4)


def test_a_stored_draft_that_made_up_for_a_far_origin_keeps_its_waterline():
    boat = hull(location=(0, 0, 10))
    apply_transforms(boat)
    st.add_float(boat, st.add_ocean(**STILL, resolution=16), draft=10.2)
    with rollback.transaction():
        keep_waterline(*recipes_of(boat))
    st.rebuild(boat)
    assert vertices(boat)[:, 2] == pytest.approx(-0.2, abs=1e-4)


@pytest.mark.parametrize("floats", [False, True])
def test_a_wake_is_that_of_a_twin_with_a_centred_origin(floats):
    def wake(offset):
        sea, boat = st.add_ocean(**STILL, waves=1, size=40, resolution=61), hull()
        boat.data.transform(Matrix.Translation(offset))
        key_straight(boat, "location", {1: (0, 15, 0) - offset, 100: (0, -15, 0) - offset})
        if floats:
            st.add_float(boat, sea)
        st.add_wake(boat, sea)
        return surface(sea, 70)

    centred = wake(np.zeros(3))
    assert centred[:, 2].max() > 0.1
    assert wake(np.array((100, -30, 20))) == pytest.approx(centred, abs=2e-3)


@each_way
def test_surf_stays_and_a_new_size_is_about_the_middle(move_origin):
    ground = beach(5)
    sea = st.add_ocean(size=25, resolution=48, waves=3, wavelength=20, ground=ground)
    sea.location, sea.scale, sea.rotation_euler.z = (100, 0, 5), (2, 2, 2), 0.3
    update()
    st.edit(sea, size=40, resolution=64)
    large = surface(sea, 20)
    st.edit(sea, size=25, resolution=48)
    before, foam = vertices(sea), attribute(sea, "foam")
    move_origin(sea)
    assert vertices(sea) == pytest.approx(before, abs=0.01)
    assert attribute(sea, "foam") == pytest.approx(foam, abs=0.02)
    st.edit(sea, size=40, resolution=64)
    assert vertices(sea) == pytest.approx(large, abs=0.01)


@each_way
@pytest.mark.parametrize("own_mesh", [False, True])
def test_a_sea_to_the_horizon_keeps_its_level(move_origin, own_mesh):
    lake = sheet(range(9), range(9)) if own_mesh else None
    sea = st.add_ocean(lake, **PLAIN, horizon=True, ground=beach(10))
    sea.location.z = 10
    update()
    before = surface(sea, 9)
    move_origin(sea)
    assert np.median(vertices(sea)[:, 2]) == pytest.approx(10, abs=0.01)
    assert abs(vertices(sea) - before)[:, 2].max() < 0.01


@each_way
def test_beside_a_classic_sea_the_water_keeps_its_level(move_origin):
    sea = st.add_ocean(mode="CLASSIC", resolution=8)
    sea.location.z = 10
    buoy = st.add_float(add_object("Buoy", location=(90, 0, 0)), sea)
    move_origin(sea)
    assert positions(buoy, [5])[0] == pytest.approx((90, 0, 10), abs=1e-4)
