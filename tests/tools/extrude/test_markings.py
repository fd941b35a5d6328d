import bpy
import numpy as np
import pytest

import splinetools as st


def road(**settings):
    return st.extrude(st.build_path([(0, 0, 0), (50, 0, 0)]), "ROAD", width=8, **settings)


def image_of(material):
    return next((each.image for each in material.node_tree.nodes if each.type == "TEX_IMAGE"), None)


def lines(image, v):
    """Where the middle of each white line is, across the picture."""
    width, height = image.size
    row = np.reshape(image.pixels[:], (height, width, 4))[int(v * height), :, 1] > 0.6
    return np.flatnonzero(np.diff(row)).reshape(-1, 2).mean(axis=1) / width


@pytest.mark.parametrize("lanes", [1, 2, 3, 6, 16])
def test_dashes_part_the_lanes_between_two_edge_lines(lanes):
    made = road()
    st.edit(made, lanes=lanes)
    image = image_of(made.data.materials[0])
    assert image.packed_file
    assert lines(image, 0.25)[1:-1] == pytest.approx(np.arange(1, lanes) / lanes, abs=0.005)
    assert len(lines(image, 0.75)) == 2
    assert len(bpy.data.images) == len(bpy.data.materials) - 1 == 2  # The caps have none.


def test_each_road_has_its_own_lanes_and_kerbs():
    racing, plain = road(), road(lanes=4, kerb_style="PLAIN")
    assert [len(lines(image_of(each.data.materials[0]), 0.25)) for each in (racing, plain)] == [3, 5]
    assert image_of(racing.data.materials[1])
    assert not image_of(plain.data.materials[1])


def test_the_images_go_with_the_last_road_unless_they_were_painted_on():
    made = road()
    image_of(made.data.materials[1]).pixels[0] = 0.0
    st.remove(made)
    assert bpy.data.images.keys() == bpy.data.materials.keys() == ["Kerb"]
