import math

import bpy
import numpy as np
import pytest

import bmesh  # isort: skip (it exists only once bpy is loaded)

import splinetools as st
from tests.support import evaluated, run_without_addon, snapshot, update, vertices
from tests.tools.carve.land import flat, heights, hills, ridge_and_valley, terrain, tree_of
from tests.tools.extrude.helpers import problem

BENDS = [(-80, -30, 1), (-30, 20, -3), (20, -20, 4), (80, 30, 0)]
HAIRPIN = [(-70, -9, -4), (10, -9, -1), (22, 0, 0), (10, 9, 1), (-70, 9, 7)]
ACROSS = [(-90, 0, 0), (90, 0, 0)]


def road_on(points, profile="ROAD", width=8, **settings):
    return st.extrude(st.build_path(points, **settings), profile, width=width)


def path_of(road):
    return st.settings_of(road)["path"]


def gaps_under(road, land):
    """From the top of the road's own mesh down to the land, at points all over its lanes."""
    path, chance = st.read_path(path_of(road)), np.random.default_rng(1)
    frames = path.frames(chance.uniform(0.001, 0.999, 3000) * path.length)
    width = st.settings_of(road)["width"]
    left, right = (width / 2, width / 2) if width else (frames.width_left, frames.width_right)
    sideways = 0.99 * (chance.random(3000) * (left + right) - left)
    points = frames.position + frames.right * sideways[:, None]
    return heights(road, points) - heights(land, points)


def assert_bedded(road, land, width=8):
    gaps = gaps_under(road, land)
    assert gaps.min() > 0
    assert gaps.max() < 0.025 * width  # The thickness of the slab.


def open_edges(land):
    shape = bmesh.new()
    shape.from_mesh(evaluated(land).data)
    return np.array([(e.verts[0].co + e.verts[1].co)[:] for e in shape.edges if len(e.link_faces) != 2]) / 2


@pytest.mark.parametrize("cells", [1, 7, 50, 160])
@pytest.mark.parametrize(
    ("points", "settings"),
    [
        (BENDS, {}),
        (BENDS, {"rolls": [0, 0.35, -0.35, 0]}),
        (BENDS, {"widths": [4, 14, 5, 9], "width": None}),
        (HAIRPIN, {"tangents": "CENTRIPETAL"}),
        (BENDS, {"kind": "LINEAR"}),
        ([(-50, 0, 3), (0, 50, -2), (50, 0, 1), (0, -50, 5)], {"closed": True}),
    ],
    ids=["bends", "banked", "widths", "hairpin", "corners", "loop"],
)
def test_a_road_is_nowhere_buried_or_afloat_and_the_land_has_no_cracks(cells, points, settings):
    land, road = terrain(hills, cells), road_on(points, **settings)
    assert st.carve(land, road) == land
    assert_bedded(road, land)
    assert np.abs(open_edges(land)[:, :2]).max(axis=1).min() > 99.99


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["CUBIC", "LINEAR"])
@pytest.mark.parametrize("profile", ["ROAD", "RIBBON"])
def test_a_road_that_keeps_to_rough_ground_is_bedded_with_no_warning(profile, kind):
    land = terrain()
    road = road_on(BENDS, profile, kind=kind, ground=land)
    st.carve(land, road)
    assert_bedded(road, land)


@pytest.mark.parametrize("level", [-6, 6])
@pytest.mark.parametrize("degrees", [20, 35, 60])
def test_cuttings_and_embankments_have_the_slope_and_leave_far_land_alone(level, degrees):
    land, road = terrain(flat, 10), road_on([(-60, 0, level), (60, 0, level)])
    st.carve(land, road, slope=math.radians(degrees))
    y = np.linspace(0, 60, 1201)
    z = heights(land, np.column_stack([0 * y + 3, y])) / level
    on_slope = (z > 0.25) & (z < 0.75)
    slope = np.polyfit(y[on_slope], z[on_slope] * 6, 1)[0]
    assert math.degrees(math.atan(-slope)) == pytest.approx(degrees, abs=1)
    assert np.abs(z[y > 32]).max() < 1e-5


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 0.9, 3), (-1, 1, 1)])
def test_a_moved_turned_and_scaled_terrain_is_carved_in_the_world(scale):
    land, road = terrain(size=300), road_on(BENDS)
    land.location, land.rotation_euler, land.scale = (5, 7, 1), (0.05, 0, 1), scale
    st.carve(land, road)
    assert_bedded(road, land)
    assert all(face.normal.z > 0 for face in evaluated(land).data.polygons)


def test_uvs_colours_weights_and_materials_stay_where_they_were():
    land = terrain(cells=10)
    mesh, own = land.data, vertices(land)
    corners = own[[each.vertex_index for each in mesh.loops]]
    mesh.uv_layers.new().data.foreach_set("uv", (corners[:, :2] / 200).ravel())
    tint = np.column_stack([own[:, :2] / 200 + 0.5, np.ones((len(own), 2))])
    mesh.color_attributes.new("Tint", "FLOAT_COLOR", "POINT").data.foreach_set("color", tint.ravel())
    group = land.vertex_groups.new(name="Trees")
    for index, weight in enumerate(tint[:, 0]):
        group.add([index], weight, "REPLACE")
    for name in ("West", "East"):
        mesh.materials.append(bpy.data.materials.new(name))
    mesh.polygons.foreach_set("material_index", [int(each.center.x > 0) for each in mesh.polygons])
    st.carve(land, road_on(BENDS))

    shown, points = evaluated(land).data, vertices(land)
    assert len(points) > 5 * len(own)
    uvs = np.array([each.uv for each in shown.uv_layers.active.data])
    assert uvs * 200 == pytest.approx(points[[each.vertex_index for each in shown.loops], :2], abs=1e-3)
    colours = np.array([each.color for each in shown.color_attributes["Tint"].data])
    assert colours[:, :2] == pytest.approx(points[:, :2] / 200 + 0.5, abs=1e-5)
    weights = [sum(each.weight for each in vertex.groups) for vertex in shown.vertices]
    if bpy.app.version < (4, 3):  # Its Join Geometry node makes a plain attribute of each group.
        weights = [each.value for each in shown.attributes["Trees"].data]
    assert weights == pytest.approx(points[:, 0] / 200 + 0.5, abs=1e-5)
    assert {(e.center.x > 0, shown.materials[e.material_index].name) for e in shown.polygons} == {
        (False, "West"),
        (True, "East"),
    }
    marks = np.array([each.value for each in shown.attributes["earthworks"].data])
    on_road = np.isfinite(heights(bpy.data.objects["Road"], points))
    assert (marks[on_road] == 1).all()
    assert (marks[np.abs(points[:, 1]) > 75] == 0).all()


def test_the_mesh_is_untouched_and_remove_gives_the_terrain_back():
    land, road = terrain(), road_on(BENDS)
    before, own = snapshot(), vertices(land)
    st.carve(land, road)
    assert np.array_equal([each.co for each in land.data.vertices], own)
    st.remove(land)
    assert snapshot() == before
    assert np.array_equal(vertices(land), own)


def test_it_shows_without_the_addon(tmp_path):
    land = st.carve(terrain(), road_on(BENDS))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "land.blend"))
    script = (
        "land = bpy.data.objects['Terrain'].evaluated_get(bpy.context.evaluated_depsgraph_get())\n"
        "result = [each.co for each in land.data.vertices]"
    )
    assert run_without_addon(tmp_path / "land.blend", script) == pytest.approx(vertices(land))


def test_it_follows_edits_to_the_path_the_road_and_the_terrain():
    land = terrain()
    road = road_on(BENDS, ground=land, max_grade=0.1)
    st.carve(land, road)
    assert_bedded(road, land)
    st.waypoints_of(path_of(road))[1].location.y += 25
    update()
    assert_bedded(road, land)
    st.edit(road, width=12)
    assert_bedded(road, land, 12)
    level = vertices(road)[:, 2].mean()
    for each in land.data.vertices:
        each.co.z += 10
    land.data.update()
    update()
    assert vertices(road)[:, 2].mean() == pytest.approx(level + 10, abs=0.01)
    assert_bedded(road, land, 12)
    land.modifiers.new("Finer", "SUBSURF").levels = 1
    land.modifiers.move(1, 0)
    update()
    assert_bedded(road, land, 12)
    assert not any(problem(each) for each in (land, road, path_of(road)))


def test_a_render_with_more_subdivisions_is_carved_too():
    land, road = terrain(cells=12), road_on(BENDS)
    finer = land.modifiers.new("Finer", "SUBSURF")
    st.carve(land, road)
    assert_bedded(road, land)
    st.freeze(land)
    finer.levels = finer.render_levels
    assert_bedded(road, land)


def test_several_roads_carve_one_terrain_and_each_can_go():
    land = terrain()
    first, second = road_on([(-80, 0, 2), (80, 0, 2)]), road_on([(0, -80, -3), (0, 0, 2), (0, 80, 2)])
    beside = road_on([(-80, 13, 8), (-20, 13, 8)])
    for each in (first, second, beside):
        st.carve(land, each)
    for each in (first, beside):
        assert gaps_under(each, land).min() > 0
    assert_bedded(beside, land)
    assert gaps_under(second, land).min() > 0
    assert len(land.modifiers) == 1
    with bpy.context.temp_override(splinetools_owner=land):
        bpy.ops.splinetools.remove_recipe(key=land.splinetools[1].name)
    assert gaps_under(second, land).min() < -1
    assert_bedded(first, land)


def test_a_deleted_road_is_flagged_and_a_duplicate_terrain_is_its_own():
    land, road = terrain(), road_on(BENDS)
    st.carve(land, road)
    copy = land.copy()
    bpy.context.scene.collection.objects.link(copy)
    copy.location.z = 4
    update()
    assert_bedded(road, land)
    assert_bedded(road, copy)
    bpy.data.objects.remove(road)
    update()
    assert "road" in problem(land)


def test_bridges_are_not_filled_and_tunnels_are_not_cut_and_are_open():
    land, road = terrain(ridge_and_valley), road_on(ACROSS)
    untouched = [(x, y) for x in (-42, -40, -38, 38, 40, 42) for y in (-6, 0, 3)]
    before = heights(land, untouched)
    st.carve(land, road, bridge_height=5, tunnel_depth=8)
    assert heights(land, untouched) == pytest.approx(before, abs=1e-4)
    marks = np.array([each.value for each in evaluated(land).data.attributes["earthworks"].data])
    assert not marks[np.abs(vertices(land)[:, 0] - 40) < 6].any()
    tree = tree_of(land)
    for y in np.linspace(-4, 4, 17):
        for z in (0.001, 0.3, 1, 2.5):
            assert tree.ray_cast((-90, y, z), (1, 0, 0), 180)[0] is None

    lining = tree_of(st.extrude(path_of(road), "TUNNEL", only="TUNNELS"))
    assert lining.ray_cast((-90, 0, 2), (1, 0, 0))[0] is None
    holes = open_edges(land)
    holes = holes[(np.abs(holes[:, :2]).max(axis=1) < 99) & (holes[:, 2] > 0.2)]
    assert len(holes) > 20
    for point in holes.tolist():  # Each lies within the lining's wall, so there is no gap to see through.
        assert lining.ray_cast(point, (0, point[1], point[2] - 1))[1].dot((0, point[1], point[2] - 1)) > 0


def test_only_limits_a_result_to_its_stretches_and_follows_them():
    land, road = terrain(ridge_and_valley, 100), road_on(ACROSS)
    path = path_of(road)
    with pytest.raises(st.SplineToolsError, match="Carve first"):
        st.extrude(path, only="BRIDGES")
    st.carve(land, road, bridge_height=5, tunnel_depth=8)
    deck, rest = st.extrude(path, only="BRIDGES"), st.extrude(path, only="GROUND")
    for limit in (5, 10):
        st.edit(land, bridge_height=limit)
        reach, x = 16 * math.sqrt(math.log(16 / limit)), vertices(deck)[:, 0]
        assert (x.min(), x.max()) == pytest.approx((40 - reach, 40 + reach), abs=0.1)
    assert np.isfinite(heights(rest, [(x, 0.01) for x in (-80, -40, 0, 40, 80)])).tolist() == [1, 0, 1, 0, 1]
    st.edit(land, bridge_height=None)
    assert not len(vertices(deck))
    assert "no bridges" in deck.splinetools[0].notes
    st.edit(land, bridge_height=5)
    assert len(vertices(deck))


def test_a_bridge_through_the_seam_of_a_loop_is_one():
    land = terrain(ridge_and_valley)
    road = road_on([(40, 0, 0), (10, 15, 0), (-10, 0, 0), (10, -15, 0)], closed=True)
    st.carve(land, road, bridge_height=5)
    deck = st.extrude(path_of(road), "SQUARE", only="BRIDGES", caps=False)
    assert len(open_edges(deck)) == 8
    assert vertices(deck)[:, 0].min() > 21


def test_a_river_gets_a_bed_under_its_water_and_banks():
    land, river = terrain(), road_on(ACROSS, "RIBBON", 10)
    st.add_ocean(river)
    st.carve(land, river)
    x = np.linspace(-80, 80, 50)
    assert (heights(land, np.column_stack([x, 0 * x])) < -1).all()
    assert (heights(land, np.column_stack([x, 0 * x + 6.2])) > 0.1).all()


def test_freezing_the_carving_leaves_the_road_where_it_is():
    land = terrain()
    road = road_on(BENDS, ground=land, max_grade=0.1)
    st.carve(land, road)
    before = vertices(road), vertices(land)
    st.freeze(land)
    assert np.array_equal(vertices(road), before[0])
    assert np.array_equal(vertices(land), before[1])
    with pytest.raises(st.SplineToolsError, match="frozen Carve"):
        st.carve(land, road)


def test_what_cannot_carve_is_refused_and_nothing_is_left():
    land, other, road = terrain(), terrain(name="Other"), road_on(BENDS)
    before = snapshot()
    for arguments, message in (((land, other), "no extrusion"), ((road, road), "itself")):
        with pytest.raises(st.SplineToolsError, match=message):
            st.carve(*arguments)
        assert snapshot() == before
    land.location.x = 5000
    with pytest.warns(st.SplineToolsWarning, match="does not reach"):
        st.carve(land, road)
    assert len(vertices(land)) == len(land.data.vertices)


@pytest.mark.parametrize(
    "end",
    [
        lambda land, road: st.freeze(land),
        lambda land, road: st.remove(land),
        lambda land, road: st.freeze(road),
        lambda land, road: st.remove(road),
    ],
)
def test_results_keep_to_their_stretches_and_follow_the_path_when_the_carving_is_gone(end):
    land, road = terrain(ridge_and_valley, 100), road_on(ACROSS)
    path = path_of(road)
    st.carve(land, road, bridge_height=5, tunnel_depth=8)
    results = [st.extrude(path, only=each) for each in ("GROUND", "BRIDGES")]
    results.append(st.extrude(path, "TUNNEL", only="TUNNELS"))
    before = [vertices(each) for each in results]
    end(land, road)
    for each in st.settings_of(path)["waypoints"]:
        each.location.y += 2
    update()
    for result, was in zip(results, before, strict=True):
        assert not problem(result)
        now = vertices(result) - (0, 2, 0)
        assert now == pytest.approx(was, abs=0.01)
    assert np.isfinite(heights(results[0], [(x, 2.01) for x in (-80, -40, 0, 40)])).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("has_other_modifier", [False, True])
@pytest.mark.parametrize("bridge_height", [None, 5])
def test_applying_the_carving_does_not_shorten_a_bridge(bridge_height, has_other_modifier):
    land, road = terrain(ridge_and_valley, 100), road_on(ACROSS)
    st.carve(land, road, bridge_height=bridge_height)
    if has_other_modifier:
        land.modifiers.new("Triangles", "TRIANGULATE")
    kerb = st.extrude(path_of(road), only="GROUND")
    before = vertices(kerb)
    with bpy.context.temp_override(object=land):
        bpy.ops.object.modifier_apply(modifier="Carve")
    update()
    assert vertices(kerb) == pytest.approx(before, abs=1e-4)
    assert "was applied" in problem(kerb) if bridge_height else not problem(kerb)


@pytest.mark.parametrize("delete", [st.remove, lambda road: road.users_collection[0].objects.unlink(road)])
def test_a_new_road_takes_the_place_of_one_that_is_gone(delete):
    land, road = terrain(hills, 50), road_on(BENDS)
    st.carve(land, road)
    delete(road)
    update()
    assert problem(land).startswith("Its road")
    st.carve(land, new := road_on(HAIRPIN))
    assert [each.problem for each in land.splinetools] == [""]
    st.rebuild(land)
    assert_bedded(new, land)


@pytest.mark.parametrize("end", [st.freeze, st.remove])
def test_a_path_does_not_settle_onto_the_bed_of_a_road_that_is_gone(end):
    land = terrain(hills, 50)
    road = road_on(BENDS, ground=land, max_grade=0.08)
    path = path_of(road)
    st.carve(land, road)
    before = st.read_path(path).spline.control
    end(road)
    st.rebuild(path)
    assert st.read_path(path).spline.control == pytest.approx(before)


def test_a_carving_whose_path_was_removed_names_its_road():
    land, road = terrain(hills, 20), road_on(BENDS)
    st.carve(land, road)
    st.remove(path_of(road))
    assert problem(land).startswith('The path of "Road" was deleted')


def test_a_deleted_terrain_decides_no_bridges():
    old, road = terrain(ridge_and_valley, 100), road_on(ACROSS)
    st.carve(old, road, bridge_height=5)
    deck = st.extrude(path_of(road), only="BRIDGES")
    old.users_collection[0].objects.unlink(old)
    update()
    assert "Carve first" in problem(deck)
    st.carve(terrain(lambda x, y: ridge_and_valley(-x, y), 100), road, bridge_height=5)
    assert vertices(deck)[:, 0].max() < 0


def test_stretches_and_bores_stay_behind_when_a_result_moves_to_another_path():
    land, road, other = terrain(ridge_and_valley, 100), road_on(ACROSS), st.build_path(ACROSS)
    st.carve(land, road, bridge_height=5, tunnel_depth=8)
    deck, lining = st.extrude(path_of(road), only="BRIDGES"), st.extrude(path_of(road), "TUNNEL")
    with pytest.raises(st.SplineToolsError, match="Carve first"):
        st.edit(deck, path=other)
    st.edit(lining, path=other)
    assert vertices(lining) == pytest.approx(vertices(st.extrude(other, "TUNNEL")))
