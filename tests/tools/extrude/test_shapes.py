import math

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.tools.extrude import registry
from tests.support import add_empties, snapshot, update, vertices
from tests.tools.extrude.helpers import STRAIGHT, path_through, problem, solid_volume


class Horn:
    side_count = 9

    def __init__(self):
        self.calls = []

    def setup(self, path, segment_count):
        self.calls.append((path, segment_count))

    def set_segment(self, index, t, position, tangent, up):
        self.calls.append((index, t, *position, *tangent, *up))
        self.radius = 1 + t

    def get_position(self, t, index):
        return self.radius * math.cos(-t * math.tau), self.radius * math.sin(-t * math.tau)


class ArrayHorn:
    side_count = 9

    def get_positions(self, rings):
        angles = np.linspace(0, -math.tau, 9)
        return (1 + rings.t[:, None, None]) * np.stack([np.cos(angles), np.sin(angles)], axis=1)


@pytest.fixture(autouse=True)
def _no_shapes_left():
    yield
    registry.REGISTERED.clear()


def test_a_shape_is_called_in_order_and_its_last_point_is_welded():
    path, horn = path_through(STRAIGHT), Horn()
    result = st.extrude(path, horn, rings=3)
    assert horn.calls[0] == (path, 3)
    expected = [(i, i / 2, 0, 5 * i, 0, 0, 1, 0, 0, 0, 1) for i in range(3)]
    assert np.array(horn.calls[1:]) == pytest.approx(np.array(expected), abs=1e-5)
    assert len(result.data.vertices) == 3 * 8
    assert solid_volume(result) == pytest.approx(2 * math.sqrt(2) * 10 * (1 + 2 + 4) / 3, rel=1e-5)


def test_whole_arrays_give_the_same_mesh():
    path = path_through([(0, 0, 0), (9, 9, 0), (20, 0, 5)])
    assert vertices(st.extrude(path, ArrayHorn())) == pytest.approx(
        vertices(st.extrude(path, Horn())), abs=1e-5
    )


@pytest.mark.parametrize(("sides", "closed", "faces"), [(2, None, 1), (3, None, 5), (3, False, 2)])
def test_a_shape_is_closed_from_three_sides_up(sides, closed, faces):
    members = {"side_count": sides, "get_position": lambda self, t, index: (t, t * t)}
    shape = type("Arc", (), members if closed is None else {**members, "closed": closed})()
    assert len(st.extrude(path_through(STRAIGHT), shape, rings=2).data.polygons) == faces


def test_built_in_profiles_are_shapes_that_can_be_changed():
    class Oval(st.CircleShape):
        def get_position(self, t, index):
            x, y = super().get_position(t, index)
            return 3 * x, y

    path = path_through(STRAIGHT)
    assert st.extrude(path, st.CircleShape(width=2)).dimensions[:] == pytest.approx((2, 10, 2))
    assert st.extrude(path, Oval(width=2)).dimensions[:] == pytest.approx((6, 10, 2))


@pytest.mark.parametrize("answer", [lambda: 1 / 0, lambda: (math.nan, 0), lambda: (1, 2, 3), lambda: None])
def test_a_shape_that_fails_half_way_changes_nothing(answer):
    class Broken(Horn):
        def get_position(self, t, index):
            return answer() if self.radius > 1.5 else super().get_position(t, index)

    path = path_through(STRAIGHT)
    result = st.extrude(path, "SQUARE")
    before, points = snapshot(), vertices(result)
    with pytest.raises(st.SplineToolsError, match="shape"):
        st.extrude(path, Broken())
    with pytest.raises(st.SplineToolsError, match="shape"):
        st.edit(result, profile=Broken())
    assert snapshot() == before
    assert (vertices(result) == points).all()
    assert st.settings_of(result)["profile"] == "SQUARE"


def test_too_many_rings_are_refused_before_the_shape_is_set_up():
    horn = Horn()
    with pytest.raises(st.SplineToolsError, match="Lower rings"):
        st.extrude(path_through(STRAIGHT), horn, rings=3_000_000)
    assert not horn.calls


def test_a_mesh_outlives_its_shape_and_comes_back_with_it(tmp_path):
    empties = add_empties(STRAIGHT)
    st.register_shape("Horn", Horn)
    st.extrude(st.build_path(empties), "Horn", name="Result")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "horn.blend"))
    st.unregister_shape("Horn")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "horn.blend"))
    result = bpy.data.objects["Result"]
    bpy.data.objects["Point.1"].location.y = 20
    update()
    assert vertices(result)[:, 1].max() == pytest.approx(10)
    assert "register_shape" in problem(result)
    st.register_shape("Horn", ArrayHorn())
    update()
    assert vertices(result)[:, 1].max() == pytest.approx(20)
    assert not problem(result)


@pytest.mark.parametrize(("name", "shape"), [("road", Horn), ("", Horn), ("Thing", object())])
def test_what_cannot_be_registered_is_refused(name, shape):
    with pytest.raises(st.SplineToolsError):
        st.register_shape(name, shape)
