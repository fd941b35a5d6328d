import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import splinetools as st
from tests.export.scenes import worst_gap
from tests.support import add_object, select, shared_file, snapshot, update, vertices
from tests.tools.carve.land import heights, ridge_and_valley, terrain, tree_of
from tests.tools.extrude.helpers import box, problem
from tests.tools.follow.vehicles import RADIUS, car, played, rims, slips, trailer, wheel

BENDS = [(-80, -30, 9), (-30, 20, 9), (20, -20, 9), (80, 30, 9)]


def circle(radius):
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    return st.build_path(
        (radius * np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])).tolist(), closed=True
    )


def clearances(wheels, land, frames):
    found = []
    for each, matrices in zip(wheels, played(wheels, frames), strict=True):
        points = rims(each, matrices)
        found.append(
            (points[..., 2] - heights(land, points.reshape(-1, 3)).reshape(points.shape[:2])).min(axis=1)
        )
    return np.array(found)


def tread_gaps(wheels, land, frames, around=90):
    """From the ground to the whole width of each tread. That counts as round: the truck's are octagons."""
    tree, found = tree_of(land), []

    def gap(point):
        top = tree.ray_cast((*point[:2], 300), (0, 0, -1))[0]
        return np.copysign(tree.find_nearest(point)[3], point[2] - top.z)

    for tyre, matrices in zip(wheels, played(wheels, frames), strict=True):
        x, y, z = np.transpose([each.co for each in tyre.data.vertices])
        radius = np.hypot(y, z).max()
        outer = x[np.hypot(y, z) > 0.99 * radius]
        sides, turns = np.linspace(outer.min(), outer.max(), 7), np.linspace(0, 2 * np.pi, around)
        tread = np.array([(x, radius * np.cos(a), radius * np.sin(a), 1) for x in sides for a in turns])
        for matrix in matrices:
            points = (tread @ matrix.T)[:, :3]
            low = points[points[:, 2] < matrix[2, 3] - radius / 4]
            found.append(min(map(gap, low.tolist())))
    return np.array(found)


@pytest.mark.parametrize("loose", [False, True])
@pytest.mark.parametrize("kind", ["X", "Z", "OFF", "MIRRORED"])
def test_wheels_are_found_and_roll_and_steer_without_slipping(kind, loose):
    body, wheels = car(kind, loose)
    wheel((0, 2.1, 1.0), body, name="Spare")
    wheel((9, 0, RADIUS), name="Another's")
    assert set(st.find_wheels(body)) == set(wheels)
    path = circle(8)
    before = snapshot()
    st.bake_follow(body, path, speed=3, wheels=wheels)
    for each, matrices in zip(wheels, played(wheels, np.arange(50, 56, 0.25)), strict=True):
        sideways, tread = slips(each, matrices)
        assert sideways.max() < 0.5
        assert tread.max() < 0.12
        assert rims(each, matrices)[..., 2].min() == pytest.approx(0, abs=3e-3)
    assert not problem(body)
    st.remove(body)
    assert snapshot() == before


def test_a_fast_wheel_turns_the_right_way_between_frames_and_backs_up():
    body, wheels = car("MIRRORED", loose=True)
    st.bake_follow(body, st.build_path(BENDS), speed=40, wheels=wheels, ping_pong=True, turn_round=False)
    for first in (40, 160):
        for each, matrices in zip(wheels, played(wheels, first + np.arange(40) / 40), strict=True):
            sideways, tread = slips(each, matrices)
            assert sideways.max() < 1
            assert tread.max() < 0.15


@pytest.mark.parametrize("suspension", [0, 1])
@pytest.mark.parametrize("axles", [(-1.3, 1.3), (-1.5, 0.7, 1.5)])
def test_every_tyre_touches_the_ground_and_follows_it(axles, suspension):
    land, (body, wheels), (towed, own) = terrain(), car(axles=axles), trailer(loose=True)
    st.bake_follow(
        body,
        st.build_path(BENDS),
        speed=3,
        wheels=wheels + own,
        trailers=[towed],
        ground=land,
        suspension=suspension,
    )
    land.scale.z = 0.8
    update()
    assert np.abs(clearances(wheels + own, land, range(1, 1500, 23))).max() < 0.01


def test_trailers_stay_hitched_and_cut_the_corner():
    (body, wheels), (first, near), (second, far) = car(), trailer(), trailer(hitch=5.9, length=4)
    st.bake_follow(
        body,
        circle(12),
        speed=8,
        wheels=wheels + near + far,
        trailers=[first, second],
        suspension=1,
        repeat=True,
    )
    leader, one, two, *tyres = played([body, first, second, *near, *far], np.arange(1, 300, 7.3))
    assert leader @ (0, 2.2, -0.3, 1) == pytest.approx(one[..., 3], abs=2e-3)
    assert one @ (0, 3.7, 0, 1) == pytest.approx(two[..., 3], abs=2e-3)
    for hitch, pair, length in ((one, tyres[:2], 3), (two, tyres[2:], 4)):
        radii = (np.linalg.norm(each[:, :2, 3], axis=1) for each in (hitch, np.mean(pair, axis=0)))
        assert np.sqrt(next(radii) ** 2 - length**2) == pytest.approx(next(radii), abs=0.02)


def test_a_two_wheeler_leans_about_its_tyres():
    body, wheels = car(sides=(0,), axles=(-0.8, 0.8))
    assert set(st.find_wheels(body)) == set(wheels)
    st.bake_follow(body, circle(20), speed=10, wheels=wheels)
    frame, *tyres = played([body, *wheels], range(50, 60))
    assert np.degrees(np.arccos(frame[:, 2, 2])) == pytest.approx(
        np.degrees(np.arctan(100 / 20 / 9.81)), abs=1
    )
    assert np.linalg.norm(frame[:, :2, 3], axis=1).max() < 19.7
    for each, matrices in zip(wheels, tyres, strict=True):
        assert rims(each, matrices)[..., 2].min(axis=1) == pytest.approx(0, abs=0.012)


def test_the_body_squats_rolls_dives_and_settles_while_the_tyres_stay_down():
    body, wheels = car()
    path = st.build_path([(0, 0, 0), (120, 0, 0), (120, 120, 0)], "LINEAR", corner_radius=25)
    st.bake_follow(body, path, timing="DRIVE", wheels=wheels, suspension=1)
    frames = range(1, int(body.animation_data.action.frame_range[1]) + 1)
    own, *tyres = played([body, *wheels], frames)
    nose, left = -own[:, 2, 1], own[:, 2, 0]
    assert nose[30] > 0.01
    assert nose[-90:].min() < -0.02
    assert left[np.abs(own[:, 0, 3] - 112.7).argmin()] > 0.03  # It leans out of a left turn.
    assert np.abs([nose[-1], left[-1], own[-1, 2, 3] - 0.8]).max() < 1e-3
    assert np.array(tyres)[..., 2, 3] == pytest.approx(RADIUS, abs=1e-3)


@pytest.mark.parametrize(("speed", "flies"), [(3, False), (22, True)])
def test_it_flies_over_a_crest_at_speed_and_lands(speed, flies):
    land, (body, wheels) = terrain(lambda x, y: np.maximum(3 - np.abs(x) / 5, 0), 100), car()
    st.bake_follow(
        body, st.build_path([(-40, 0, 9), (90, 0, 9)]), speed=speed, wheels=wheels, ground=land, suspension=1
    )
    frames = np.linspace(1, 130 / speed * 24, 60).round()
    gaps = clearances(wheels, land, frames)
    assert gaps.min() > -0.01
    assert (gaps.min(axis=0).max() > 1) == flies
    assert gaps[:, -1].max() < 0.01


@pytest.mark.parametrize(("lane", "y"), [("RIGHT", -4.5), ("LEFT", 4.5)])
def test_it_keeps_to_its_lane_of_the_road(lane, y):
    path, (body, wheels) = st.build_path([(0, 0, 0), (50, 0, 0)]), car()
    with pytest.raises(st.SplineToolsError, match="no road"):
        st.bake_follow(body, path, wheels=wheels, lane=lane)
    road = st.extrude(path, "ROAD", width=8)
    st.bake_follow(body, path, wheels=wheels, lane=lane, ground=road)
    assert played([body], [30])[0, 0, 1:3, 3] == pytest.approx((y / 2.25, 0.8), abs=1e-3)
    st.edit(road, width=12, lanes=4)
    assert played([body], [30])[0, 0, 1, 3] == pytest.approx(y, abs=1e-3)


@pytest.mark.parametrize("rotation", ["PATH", "KEEP"])
def test_a_body_without_wheels_stands_on_its_ground(rotation):
    land = terrain()
    sledge = st.bake_follow(box(), st.build_path(BENDS), ground=land, rotation=rotation)
    points = played([sledge], range(1, 73, 3))[0, :, :3, 3]
    assert points[:, 2] == pytest.approx(heights(land, points), abs=1e-3)


def test_a_cart_rides_a_loop_on_its_wheels():
    body, wheels = car()
    turns = np.linspace(0, 2 * np.pi, 13)
    points = np.column_stack([15 * np.sin(turns), turns, 15 - 15 * np.cos(turns)])
    path = st.build_path([(-30, 0, 0), *points.tolist(), (30, 2 * np.pi, 0)], tangents="CENTRIPETAL")
    st.bake_follow(body, path, wheels=wheels)
    tyres = played(wheels, range(5, 68))[..., :3, 3].reshape(-1, 3)
    shape = st.read_path(path)
    frames = shape.frames(shape.nearest(tyres).distance)
    assert ((tyres - frames.position) * frames.up).sum(axis=1) == pytest.approx(RADIUS, abs=0.01)


def test_the_truck_is_one_click_with_a_trailer_and_exports(tmp_path):
    bpy.ops.import_scene.gltf(filepath=str(shared_file("vehicles/truck.glb")))
    parts, (towed, _) = list(bpy.data.objects), trailer(hitch=1.5, length=2)
    land, path, body = terrain(), st.build_path(BENDS), bpy.data.objects["body"]
    select(land, path, towed, *parts)
    bpy.ops.splinetools.bake_follow(speed=5)
    settings = st.settings_of(body)
    assert (len(settings["wheels"]), settings["trailers"], settings["ground"]) == (6, (towed,), land)
    assert [each.name for each in settings["parts"]] == ["underside"]
    assert np.abs(tread_gaps(settings["wheels"], land, range(1, 900, 7))).max() < 0.01
    top, under = played([body, bpy.data.objects["underside"]], [200])[:, 0]
    assert (np.linalg.inv(top) @ under)[:3, 3] == pytest.approx((0, -0.1, -0.1), abs=0.01)
    assert worst_gap(tmp_path / "truck.glb") < 0.01


@pytest.mark.parametrize(
    "route",
    [
        [(20, 190), (250, 200), (500, 180)],
        [(250, 20), (270, 200), (240, 360)],
        [(30, 30), (260, 200), (490, 350)],
    ],
)
def test_the_truck_keeps_its_tyres_down_through_a_raw_gully(route):
    rows = np.loadtxt(shared_file("terrain/bijou_gully.asc"), skiprows=5)[::-1] - 1670
    corners = (np.arange(76)[:, None] * 105 + np.arange(104)).reshape(-1, 1) + (0, 1, 106, 105)
    land = add_object("Gully", bpy.data.meshes.new("Gully"))
    land.data.from_pydata([(5 * x, 5 * y, z) for (y, x), z in np.ndenumerate(rows)], [], corners.tolist())
    bpy.ops.import_scene.gltf(filepath=str(shared_file("vehicles/truck.glb")))
    body, (towed, own) = bpy.data.objects["body"], trailer(hitch=1.5, length=2)
    wheels, path = st.find_wheels(body), st.build_path([(x, y, 60) for x, y in route], ground=land)
    st.bake_follow(body, path, speed=8, wheels=wheels + own, trailers=[towed], ground=land)
    frames = range(1, int(body.animation_data.action.frame_range[1]))
    assert np.abs(tread_gaps(wheels + own, land, frames)).max() < 0.01
    assert clearances(own, land, frames).min() > -0.01


@pytest.mark.parametrize(
    "section",
    [
        [(0, 0), (0, 0.12), (4, 0.12), (4, 0)],
        [(0, 0), (0, 0.05), (0.2, 0.05), (0.2, 0)],
        [(0, 0), (0.15, 0.07), (0.3, 0)],
    ],
    ids=["kerb", "plank", "ridge"],
)
@pytest.mark.parametrize("skew", [0, 0.7])
def test_a_tyre_rolls_over_what_lies_across_the_road(section, skew):
    land, (body, wheels) = add_object("Road", bpy.data.meshes.new("Road")), car()
    points = [(x + skew * y, y, z) for x, z in [(-60, 0), *section, (60, 0)] for y in (-20, 20)]
    land.data.from_pydata(points, [], [(i, i + 2, i + 3, i + 1) for i in range(0, len(points) - 2, 2)])
    st.bake_follow(body, st.build_path([(-3, 0, 1), (7, 0, 1)]), wheels=wheels, ground=land, speed=1)
    assert np.abs(tread_gaps(wheels, land, range(1, 241))).max() < 0.01


@pytest.mark.parametrize(
    "section",
    [[(0, 0), (0, 0.05), (0.08, 0.05), (0.08, 0)], [(0, 0), (0.02, 0.04), (0.04, 0)]],
    ids=["batten", "cable"],
)
@pytest.mark.parametrize("skew", [0, 0.7])
def test_a_fast_tyre_does_not_pass_through_narrow_bumps(section, skew):
    land, (body, wheels) = add_object("Road", bpy.data.meshes.new("Road")), car()
    bumps = [(1.37 * number + x, z) for number in range(20) for x, z in section]
    points = [(x + skew * y, y, z) for x, z in [(-9, 0), *bumps, (40, 0)] for y in (-2, 2)]
    land.data.from_pydata(points, [], [(i, i + 2, i + 3, i + 1) for i in range(0, len(points) - 2, 2)])
    st.bake_follow(body, st.build_path([(-3, 0, 1), (30, 0, 1)]), wheels=wheels, ground=land, speed=12)
    assert np.abs(tread_gaps(wheels, land, range(1, 66), around=360)).max() < 0.01


def test_a_wheel_on_a_verge_lays_its_tread_on_the_slope():
    land, (body, wheels) = terrain(lambda x, y: 0.5 * np.maximum(y, 0), 100), car()
    st.bake_follow(body, st.build_path([(-40, 0, 9), (40, 0, 9)]), wheels=wheels, ground=land)
    for each, matrices in zip(wheels, played(wheels, [20, 40]), strict=True):
        points = rims(each, matrices).reshape(-1, 3)
        edges = (points[:, 2] - heights(land, points)).reshape(4, -1).min(axis=1)
        assert edges == pytest.approx(0, abs=0.012)


def test_a_trailer_that_is_not_hitched_by_its_origin_is_refused():
    (body, wheels), (other, own) = car(), car(name="Van")
    other.location.y = 5
    path = st.add_path()
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match="Put it on the hitch"):
        st.bake_follow(body, path, wheels=wheels + own[:2], trailers=[other])
    assert snapshot() == before


@pytest.mark.parametrize("order", ["road first", "car first", "no carving"])
def test_on_a_terrain_it_takes_the_roads_bridge_and_tunnel(order):
    land, (body, wheels) = (
        terrain(lambda x, y: ridge_and_valley(x, y).clip(None, 99 * (order != "no carving"))),
        car(),
    )
    path = st.build_path([(-95, 0, 0), (0, 5, 0), (95, 0, 0)])

    def build_road():
        road = st.extrude(path, "ROAD", width=7)
        if order != "no carving":
            st.carve(land, road, bridge_height=4, tunnel_depth=7)

    if order == "road first":
        build_road()
    st.bake_follow(body, path, speed=25, wheels=wheels, ground=land, suspension=1, lane="MIDDLE")
    if order != "road first":
        build_road()
    hubs = played(wheels, range(8, 175, 3))[..., 2, 3]
    assert hubs == pytest.approx(RADIUS, abs=0.02)


@pytest.mark.parametrize(
    "height", [lambda x, y: -0.2 * np.abs(y - 96), lambda x, y: -0.2 * y + 0.3 * np.sin(x / 2)]
)
def test_a_wheel_that_leaves_the_ground_at_its_edge_does_not_jump(height):
    land, (body, wheels) = terrain(height, cells=100), car()
    path = st.build_path([(-18, 95, 0), (0, 99.6, 0), (18, 95, 0)], ground=land)
    st.bake_follow(body, path, wheels=wheels, ground=land, duration=8)
    assert np.abs(np.diff(played(wheels, range(1, 193))[..., 2, 3], 2)).max() < 0.06


def test_a_trailer_with_no_vertices_stays_on_its_hitch():
    (body, wheels), towed = car(), add_object("Trailer", bpy.data.meshes.new("Trailer"), (0, 2.2, 0.5))
    st.bake_follow(body, circle(20), wheels=wheels, trailers=[towed], duration=3)
    cars, trailers = played([body, towed], range(1, 70, 9))
    hitches = (np.linalg.inv(cars) @ trailers)[:, :3, 3]
    assert hitches == pytest.approx(np.tile((0, 2.2, -0.3), (len(hitches), 1)), abs=1e-3)


def rig_with_trailer():
    (body, wheels), (towed, rear) = car(), trailer()
    st.bake_follow(body, circle(20), wheels=wheels + rear, trailers=[towed], duration=3)
    bpy.context.scene.frame_set(9)
    return [body, towed, *wheels, *rear]


def set_origin(part, place):
    select(part)
    bpy.context.scene.cursor.location = part.matrix_world @ Vector(place)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
    update()


def shapes(parts, frame=30):
    bpy.context.scene.frame_set(frame)
    return np.vstack([vertices(each) for each in parts])


@pytest.mark.parametrize("scale", [2, 1, 0.1])
@pytest.mark.parametrize("with_parts", [False, True])
@pytest.mark.parametrize("under_empty", [False, True])
def test_apply_scale_changes_nothing_of_how_a_baked_car_drives(scale, with_parts, under_empty):
    body, wheels = car()
    parts, root = [body, *wheels], body
    wheels[0].scale.x = -1
    if under_empty:
        root = body.parent = add_object("Root")
    root.scale = (scale,) * 3
    update()
    at_rest = shapes(parts)
    st.bake_follow(root, circle(20), wheels=wheels, duration=3, suspension=1)
    before = [shapes(parts, frame) for frame in (1, 30, 55)]
    bpy.context.scene.frame_set(9)
    select(*(parts if with_parts else ()), root)
    bpy.ops.object.transform_apply(location=False, rotation=False, scale=True)
    update()
    assert root.scale[:] == (1, 1, 1)
    assert not problem(root)
    for frame, expected in zip((1, 30, 55), before, strict=True):
        assert shapes(parts, frame) == pytest.approx(expected, abs=2e-3)
    st.remove(root)
    assert shapes(parts) == pytest.approx(at_rest, abs=1e-4)


@pytest.mark.parametrize("which", [0, 2], ids=["body", "wheel"])
def test_set_origin_changes_nothing_of_how_a_baked_car_drives(which):
    parts = rig_with_trailer()
    before = shapes(parts)
    bpy.context.scene.frame_set(9)
    set_origin(parts[which], (0.1, -0.3, 0.2))
    assert not problem(parts[0])
    assert shapes(parts) == pytest.approx(before, abs=2e-3)


def test_set_origin_moves_a_baked_trailers_hitch_and_leaves_the_model_assembled():
    body, towed, *_ = parts = rig_with_trailer()
    set_origin(towed, (0, 0.3, 0))
    cars, trailers = played([body, towed], [1, 30, 60])
    assert (np.linalg.inv(cars) @ trailers)[:, :3, 3] == pytest.approx(
        np.tile((0, 2.5, -0.3), (3, 1)), abs=1e-3
    )
    st.remove(body)
    (twin, wheels), (second, rear) = car(), trailer()
    assert shapes(parts) == pytest.approx(shapes([twin, second, *wheels, *rear]), abs=1e-4)


def test_a_trailer_whose_mesh_is_moved_is_baked_again():
    body, towed, *_ = parts = rig_with_trailer()
    st.edit(body, wheels=parts[2:6])
    towed.data.transform(Matrix.Translation((0, 1, 0)))
    towed.data.update()
    before = shapes(parts)
    st.rebuild(body)
    assert shapes(parts) == pytest.approx(before, abs=1e-5)


def test_a_steep_ramp_throws_it_no_higher_than_its_speed_can():
    land = terrain(lambda x, y: np.where(x < 0, np.clip(3 * x + 24, 0, None), 0), cells=100)
    body, wheels = car()
    path = st.build_path([(-60, 0, 30), (90, 0, 30)])
    st.bake_follow(body, path, speed=15, wheels=wheels, ground=land, suspension=1)
    assert played([body], range(1, 240))[0, :, 2, 3].max() < 24 + 15**2 / (2 * 9.81)


@pytest.mark.parametrize("end", [-40, 40], ids=["in a tunnel", "on a bridge"])
def test_wheels_that_pass_the_end_of_the_road_keep_their_height(end):
    land, (body, wheels) = terrain(ridge_and_valley), car()
    path = st.build_path([(0, 0, 0), (end, 0, 0)])
    st.carve(land, st.extrude(path, "ROAD", width=7), bridge_height=4, tunnel_depth=7)
    st.bake_follow(body, path, duration=3, wheels=wheels, ground=land)
    assert played(wheels, [70, 72, 73])[..., 2, 3] == pytest.approx(RADIUS, abs=0.06)


def in_loose_parts(x=0):
    body, wheels = car(loose=True)
    seat = box(name="Seat")
    seat.scale, seat.location = (0.1, 0.1, 0.1), (0, 0, 0.8)
    for each in (body, seat, *wheels):
        each.location.x += x
    return body, seat, wheels


def test_each_vehicle_of_a_group_takes_its_loose_parts_along():
    (first, seat, wheels), (second, other, more) = in_loose_parts(), in_loose_parts(9)
    select(st.build_path(BENDS), first, second, seat, other, *wheels, *more)
    bpy.ops.splinetools.bake_follow()
    for body, part in ((first, seat), (second, other)):
        places, seats = (each[:, :3, 3] for each in played([body, part], [20, 50]))
        assert np.linalg.norm(places - seats, axis=1).max() < 1


def test_a_copy_has_the_loose_wheels_of_the_vehicle_and_not_of_its_trailer(capfd):
    (body, wheels), (towed, own) = car(loose=True), trailer(loose=True)
    st.bake_follow(body, st.build_path(BENDS), wheels=wheels + own, trailers=[towed])
    before = sorted(bpy.data.objects.keys())
    for body.splinetools[0].bake_follow.copies, added in ((1, 5), (0, 0)):  # As in the panel.
        update()
        assert len(bpy.data.objects) == len(before) + added
        places = played([body, *wheels], [40])[:, 0, :3, 3]
        assert np.linalg.norm(places - places[0], axis=1).max() < 2
    assert sorted(bpy.data.objects.keys()) == before
    assert "Traceback" not in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("axles", "settings"),
    [((-1.3, 1.3), {"ping_pong": True}), ((-1.3, 1.3), {"rotation": "KEEP"}), ((0,), {})],
    ids=["turning round", "not turning", "one axle"],
)
def test_one_whose_wheels_only_roll_stands_on_its_tyres_too(axles, settings):
    body, wheels = car(axles=axles)
    st.bake_follow(body, circle(20), wheels=wheels, duration=3, **settings)
    assert played(wheels, [1, 20, 50])[..., 2, 3] == pytest.approx(RADIUS, abs=1e-3)
    wheels[0].location.z = wheels[1].location.z = RADIUS - 0.2
    update()
    assert played(wheels[:2], [1, 20, 50])[..., 2, 3] == pytest.approx(RADIUS, abs=1e-3)
