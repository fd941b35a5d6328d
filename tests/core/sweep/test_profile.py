import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some

from splinetools.core.errors import SplineToolsError
from splinetools.core.path import Path
from splinetools.core.sweep.outlines import trace_outlines
from splinetools.core.sweep.profile import Outline
from tests.core.sweep.measures import Swept

SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)
ALONG_Y = Path.through([(0, 0, 0), (0, 1, 0)], kind="LINEAR")


def traced(points, edges):
    points = np.array([(*point, 0)[:3] for point in points], float)
    edges = np.array(edges, int).reshape(-1, 2)
    return trace_outlines(points, edges, np.zeros(len(edges), int), np.zeros(len(points), bool), 0.5)


@given(some.sets(some.tuples(some.integers(-2, 2), some.integers(-2, 2)), max_size=12), some.randoms())
def test_holes_and_islands_are_capped_however_they_are_wound(cells, random):
    holes = [SQUARE + 3 * np.array(cell) for cell in sorted(cells)]
    loops = [SQUARE * 8, *holes, *(hole / 2 + hole.mean(axis=0) / 2 for hole in holes[:2]), SQUARE + 20]
    random.shuffle(loops)
    swept = Swept(ALONG_Y, [Outline(loop[:: random.choice([1, -1])]) for loop in loops])
    assert swept.volume() == pytest.approx(256 - 4 * len(holes) + len(holes[:2]) + 4)
    assert swept.is_watertight()
    assert swept.edges_match_corners()
    for face in swept.faces:
        assert len(set(face)) == len(face)
        corners = swept.points[face]
        if not corners[:, 1].any():
            assert np.cross(corners, np.roll(corners, -1, axis=0)).sum(axis=0)[1] < 0


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    ("points", "facing"),
    [
        ([(-1, 1), (0, 0), (1, 1)], (0, 0, 1)),
        ([(0, 0), (0, 2)], (1, 0, 0)),
        ([(0, 0), (-1, 1), (0, 2)], (-1, 0, 0)),
    ],
)
def test_an_open_profile_faces_up_or_else_outwards(points, facing, way):
    swept = Swept(ALONG_Y, [Outline(np.array(points, float)[::way], closed=False)])
    assert (swept.corner_normals() @ facing > 0).all()


def test_edges_in_any_order_become_outlines_and_loose_ends_are_joined():
    points = [*SQUARE, SQUARE[0], (5, 0), (6, 0), (7, 1)]
    outlines = traced(points, [(2, 1), (6, 7), (3, 4), (0, 1), (6, 5), (2, 3)])
    assert sorted((len(each.points), each.closed) for each in outlines) == [(3, False), (4, True)]


@pytest.mark.parametrize(
    ("points", "edges", "reason"),
    [
        (SQUARE, [], "no outline"),
        ([(0, 0), (0, 0)], [(0, 1)], "no size"),
        ([(0, 0, 0), (1, 0, 1)], [(0, 1)], "not flat"),
        (SQUARE, [(0, 1), (0, 2), (0, 3)], r"3 edges meet at \(-1, -1\)"),
        (SQUARE, [(0, 2), (2, 1), (1, 3), (3, 0)], "crosses itself"),
    ],
)
def test_what_cannot_be_a_profile_is_told_why(points, edges, reason):
    with pytest.raises(SplineToolsError, match=reason):
        traced(points, edges)
