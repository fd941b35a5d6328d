"""What the user has made of a result is not lost."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.keys import fcurves_of
from splinetools.tools.ocean.modifier import ocean_modifier
from tests.engine.scenes import P, lap, problems, reopen, save
from tests.faults.stage import add_mesh
from tests.support import add_object, positions, snapshot, update, vertices


def retime(body, change):
    for fcurve in fcurves_of(body):
        for key in fcurve.keyframe_points:
            for point in (key.handle_left, key.co, key.handle_right):
                point.x = change(point.x)
        fcurve.update()
    update()


def keyed_frames(body):
    return sorted({key.co.x for fcurve in fcurves_of(body) for key in fcurve.keyframe_points})


@pytest.mark.parametrize(
    "change", [lambda x: x + 100, lambda x: x - 20.5, lambda x: 3 * x, lambda x: 200 - x]
)
def test_keys_that_were_moved_in_time_are_still_the_bakes(change):
    path, car = st.build_path(P), add_object("Car")
    before = snapshot()
    st.bake_follow(car, path)
    retime(car, change)
    moved = keyed_frames(car)
    path.location.z = 1
    update()
    assert "by hand" in problems()["Car"]
    assert keyed_frames(car) == moved
    st.rebuild(car)
    assert keyed_frames(car) == list(range(1, 74))
    retime(car, change)
    st.remove(car)
    path.location.z = 0
    assert snapshot() == before


def test_the_users_own_keys_stay_when_they_are_moved_onto_the_bakes_frames():
    car = add_object("Car", location=(1, 2, 3))
    car.keyframe_insert("location", frame=-60)
    st.bake_follow(car, st.build_path(P))
    retime(car, lambda x: x + 100)
    st.rebuild(car)
    st.remove(car)
    assert keyed_frames(car) == [40]
    assert_allclose(positions(car, [40])[0], (1, 2, 3))


def test_frozen_keys_are_not_taken_for_those_of_a_later_bake():
    path, car = st.build_path(P), add_object("Car")
    st.freeze(st.bake_follow(car, path))
    st.remove(st.bake_follow(car, path, frame_start=100))
    assert keyed_frames(car) == list(range(1, 74))


def weights(sea):
    return np.array([sum(each.weight for each in vertex.groups) for vertex in sea.data.vertices])


@pytest.mark.parametrize("change", [{"size": 51}, {"resolution": 50}, {"size": 20, "resolution": 17}])
@pytest.mark.parametrize("domain", ["POINT", "CORNER"])
def test_what_was_painted_and_sculpted_on_a_grid_is_carried_over(change, domain):
    sea = st.add_ocean(resolution=33, wavelength=30)
    mesh, shore = sea.data, sea.vertex_groups.new(name="Shore")
    colors = mesh.color_attributes.new("Tint", "FLOAT_COLOR", domain)
    mesh.color_attributes.active_color_name = "Tint"
    owners = [each.vertex_index for each in mesh.loops] if domain == "CORNER" else range(len(mesh.vertices))
    for color, index in zip(colors.data, owners, strict=True):
        color.color = (mesh.vertices[index].co.y / 50 + 0.5, 0, 0, 1)
    for vertex in mesh.vertices:
        shore.add([vertex.index], max(vertex.co.x / 25, 0), "REPLACE")
        vertex.co.z = vertex.co.y / 50
    st.edit(sea, shore="Shore")
    st.edit(sea, **change)

    points = np.array([vertex.co for vertex in mesh.vertices])
    x, y = points.T[:2] / change.get("size", 50)
    assert (len(points), np.ptp(x)) == (change.get("resolution", 33) ** 2, pytest.approx(1))
    assert_allclose(weights(sea), np.maximum(2 * x, 0), atol=1e-5)
    assert_allclose(points[:, 2], y, atol=1e-5)
    owners = [each.vertex_index for each in mesh.loops] if domain == "CORNER" else slice(None)
    assert_allclose(
        [each.color[0] for each in mesh.color_attributes.active_color.data], y[owners] + 0.5, atol=1e-5
    )
    assert_allclose(vertices(sea)[x > 0.4999], points[x > 0.4999], atol=1e-4)


def test_a_grid_that_was_cut_by_hand_keeps_its_resolution():
    sea = st.add_ocean(resolution=33, wavelength=30)
    sea.data.vertices.add(1)
    with pytest.raises(st.SplineToolsError, match="cut by hand"):
        st.edit(sea, resolution=20)
    assert len(sea.data.vertices) == 33**2 + 1


def rename(material):
    material.name = "Wet Tarmac"


def recolour(material):
    shader = next(each for each in material.node_tree.nodes if each.type == "BSDF_PRINCIPLED")
    shader.inputs["Metallic"].default_value = 0.5


@pytest.mark.parametrize("change", [rename, recolour])
@pytest.mark.parametrize(
    "lose",
    [
        st.remove,
        lambda road: st.edit(road, profile="CIRCLE"),
        lambda road: st.add_ocean(road, subdivisions=0),
    ],
)
def test_a_stock_material_that_the_user_has_changed_stays(change, lose, tmp_path):
    road = lap()[1]
    change(material := road.data.materials[0])
    name = material.name
    lose(road)
    reopen(save(tmp_path / "shot.blend"))
    assert name in bpy.data.materials


def test_an_oceans_inputs_can_be_renamed_and_its_edited_group_stays():
    sea = st.add_ocean(resolution=32, size=16)
    group = ocean_modifier(sea).node_group
    items = group.interface.items_tree
    height, speed = items["Height"], items["Speed"]
    height.name, speed.name = "Speed", "Pace"
    st.add_float(add_mesh("Boat"), sea)
    st.edit(sea, height=0, noise_strength=0)
    assert np.ptp(vertices(sea)[:, 2]) == 0
    assert st.settings_of(sea)["speed"] == 1
    assert ocean_modifier(st.add_ocean(resolution=32, size=16)).node_group == group
    assert problems() == {}


def test_a_deleted_input_is_named_and_spoils_no_other_tool():
    sea = st.add_ocean(resolution=32, size=16, name="Sea")
    interface = ocean_modifier(sea).node_group.interface
    interface.remove(interface.items_tree["Height"])
    sea.update_tag()
    lap()
    assert '"Height" was deleted' in problems()["Sea"]
    assert np.ptp(vertices(st.add_ocean(resolution=32, size=16))[:, 2]) > 0.3
    st.remove(sea)
    assert problems() == {}


def test_a_misspelt_setting_is_named():
    with pytest.raises(st.SplineToolsError, match='Did you mean "width"'):
        st.extrude(st.build_path(P), widht=8)
