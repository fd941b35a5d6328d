import math

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import (
    update,
    vertices,
)
from tests.tools.ocean.support import (
    PLAIN,
    STILL,
    attribute,
    gap_over,
    hull,
    sheet,
    surface,
    triangles,
)

HAIRPIN = [(0, 0, 0), (30, 0, 0), (40, 10, 0), (30, 20, 0), (0, 20, 0)]


def drift(sea, place, frame=10):
    """The velocity that best carries the waves round this place on to the next frame."""
    now, later = surface(sea, frame), surface(sea, frame + 0.25)
    rest = (now + later) / 2
    corners = triangles(sea)
    corners = corners[np.hypot(*(rest[corners[:, 0], :2] - place).T) < 3]
    normals = np.cross(*(rest[corners[:, side]] - rest[corners[:, 0]] for side in (1, 2)))
    slopes = -normals[:, :2] / normals[:, 2:]
    rise = (later - now)[corners, 2].mean(axis=1) * 96
    return -np.linalg.lstsq(slopes - slopes.mean(axis=0), rise, rcond=None)[0]


@pytest.mark.parametrize("settings", [{}, {"preset": "POND"}, {"loop": 96}])
def test_it_runs_down_both_legs_of_a_hairpin(settings):
    path = st.build_path(HAIRPIN)
    river = st.add_ocean(st.extrude(path, "RIBBON", width=6), flow=path, subdivisions=4, **settings)
    for frame in (10, 58, 2000):
        for place, way in (((15, -1), (1, 0)), ((40, 10), (0, 1)), ((15, 21), (-1, 0))):
            velocity = drift(river, place, frame)
            assert velocity @ way > max(1, 0.85 * np.linalg.norm(velocity))


def test_it_is_faster_where_it_is_narrow_and_where_it_is_steep_and_white():
    path = st.build_path([(0, 0, 0), (70, 0, 0), (100, 0, -6)], kind="LINEAR")
    water = sheet(
        np.linspace(0, 100, 401), np.linspace(-4, 4, 33), lambda x, y: np.minimum((70 - x) * 0.2, 0)
    )
    for vertex in water.data.vertices:
        vertex.co.y *= np.interp(vertex.co.x, [30, 35, 55, 60], [1, 0.5, 0.5, 1])
    river = st.add_ocean(water, flow=path, **PLAIN)
    wide, narrow, steep = (drift(river, (x, 0))[0] for x in (15, 45, 88))
    assert narrow == pytest.approx(2 * wide, rel=0.1)
    assert steep > 2 * wide > 3
    x, foam = vertices(river)[:, 0], attribute(river, "foam")
    assert foam[x > 85].mean() > 0.4 > 0.1 > foam[x < 20].mean()


def test_ripples_and_foam_are_carried_at_the_current():
    path = st.build_path([(-25, 0, 0), (25, 0, 0)])
    river = st.add_ocean(size=50, resolution=101, flow=path, current=2, **STILL, wavelength=3)
    now, later = ((surface(river, frame) + attribute(river, "water_rest", 3))[5050:5151] for frame in (0, 24))
    assert later[14:90] == pytest.approx(now[10:86], abs=0.01)


def test_a_closed_river_has_no_seam_and_loops():
    ring = [(10 * math.cos(a), 10 * math.sin(a), 0) for a in np.arange(12) * math.tau / 12]
    path = st.build_path(ring, closed=True)
    river = st.add_ocean(size=26, resolution=201, flow=path, loop=72, choppiness=0)
    first = surface(river, 5)
    assert surface(river, 77) == pytest.approx(first, abs=1e-4)
    steps = abs(np.diff(first[:, 2].reshape(201, 201), axis=0))
    assert steps[98:102, 170:185].max() < 0.06


def test_on_a_carved_terrain_it_has_a_depth_a_boat_and_follows_its_path():
    land = sheet(np.linspace(-20, 60, 21), np.linspace(-20, 40, 16), lambda x, y: 5 - 0.1 * x)
    path = st.build_path([(0, 0, 0), (20, 6, 0), (40, 0, 0)], ground=land)
    river = st.add_ocean(st.extrude(path, "RIBBON", width=6), flow=path, ground=land, subdivisions=3)
    st.carve(land, river)
    boat = st.add_float(hull(0.05, 0.05, (20, 6, 0)), river)
    update()
    assert (1 / attribute(river, "water_cell", 3)[:, 1] - 1).max() == pytest.approx(0.9, abs=0.3)
    assert abs(gap_over(river, boat)) < 0.006
    assert drift(river, (20, 6))[0] > 1
    st.reverse_path(path)
    update()
    assert drift(river, (20, 6))[0] < -1
    assert not any(item.problem for each in bpy.data.objects for item in each.splinetools)
