import numpy as np
import pytest

from splinetools.core.ground.surface import Ground


def sheet(height, size=10.0, cells=7):
    x, y = np.meshgrid(*[np.linspace(-size, size, cells + 1)] * 2, indexing="ij")
    first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
    triangles = np.vstack([first + (0, cells + 1, cells + 2), first + (0, cells + 2, 1)])
    return np.column_stack([x.ravel(), y.ravel(), (height(x, y) + 0 * x).ravel()]), triangles


def together(*sheets):
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in sheets)])
    triangles = [each + start for (_, each), start in zip(sheets, starts, strict=False)]
    return Ground(np.vstack([vertices for vertices, _ in sheets]), np.vstack(triangles))


@pytest.mark.parametrize("way", [1, -1])
def test_a_slope_gives_its_height_and_normal_whichever_way_it_faces(way):
    vertices, triangles = sheet(lambda x, y: 0.5 * x - 0.25 * y + 1700)
    points = np.vstack([np.random.default_rng(0).uniform(-10, 10, (500, 3)), vertices])
    footing = Ground(vertices, triangles[:, ::way]).under(points)
    assert footing.height == pytest.approx(0.5 * points[:, 0] - 0.25 * points[:, 1] + 1700)
    assert np.allclose(footing.normal, np.array([-0.5, 0.25, 1]) / np.sqrt(1.3125))


def test_there_is_no_height_beside_the_ground():
    assert np.isnan(
        Ground(*sheet(lambda x, y: 0)).under(np.array([(10.1, 0, 0), (500.0, 0, 0)])).height
    ).all()


def test_of_several_floors_a_point_gets_the_one_that_it_is_on_or_over():
    ground = together(sheet(lambda x, y: 0), sheet(lambda x, y: 3), sheet(lambda x, y: 6))
    points = np.array([(1, 1, height) for height in (-5, 0, 2.9, 3, 5, 50)], float)
    assert ground.under(points).height.tolist() == [0, 0, 0, 3, 3, 6]


def test_a_row_of_points_keeps_to_a_ramp_that_rises_from_its_floor():
    ground = together(sheet(lambda x, y: 0), sheet(lambda x, y: 0.3 * (x + 5), size=5))
    points = np.column_stack([np.linspace(-8, 4, 61), np.zeros((61, 2))])
    heights = ground.around(points).along(points, 0.1).height
    assert heights == pytest.approx(np.maximum(0.3 * (points[:, 0] + 5), 0), abs=1e-9)
