"""A scene with something for each tool to work on, and what each tool does to it."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

import bpy
import numpy as np

import splinetools as st
from splinetools.samples.building import add_sample
from splinetools.tools.ocean import rings
from tests.support import add_object
from tests.tools.rig.rigs import BODY, armature, key

CORNERS = [(x, y, z) for x in (-0.5, 0.5) for y in (-1, 1) for z in (0, 0.5)]
FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def small_horizon():
    """Meanwhile, a sea to the horizon has a few hundred vertices, and so is quick to play."""
    return patch.object(rings, "_RINGS", ((1, 6), (4, 6)))


def add_mesh(name, points=CORNERS, faces=FACES, location=(0, 0, 0)):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], faces)
    return add_object(name, mesh, location)


def add_truck(name):
    """With four loose wheels."""
    turns = np.arange(12) / 6 * np.pi
    tyre = [(x, 0.3 * np.cos(turn), 0.3 * np.sin(turn)) for x in (-0.1, 0.1) for turn in turns]
    for index, (x, y, _) in enumerate(CORNERS[::2]):
        add_mesh(name(f"Tyre {index}"), tyre, [range(12), range(12, 24)], (x - 30, 0.7 * y, 0.3))
    return add_mesh(name("Truck"), location=(-30, 0, 0.3))


def add_drawing(name):
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions, spline = "3D", curve.splines.new("POLY")
    spline.points.add(2)
    spline.points.foreach_set("co", [0, -15, 0, 1, 6, -12, 1, 1, 12, -15, 0, 1])
    return add_object(name, curve)


def set_stage(folder, named=str):
    """`named` gives the real name of each object and bone."""
    points = [(0, 0, 0), (10, 10, 1), (20, 0, 3), (10, -10, 1)]
    stage = SimpleNamespace(
        named=named,
        points=[add_object(named(f"Point {index}"), location=point) for index, point in enumerate(points)],
        car=add_mesh(named("Car")),
        wheel=add_mesh(named("Wheel")),
        trailer=add_mesh(named("Trailer")),
        boat=add_mesh(named("Boat"), location=(2, 1, 0)),
        post=add_mesh(named("Post")),
        profile=add_mesh(named("Profile"), [(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)]),
        lake=add_mesh(named("Lake"), [(0, 0, 0), (9, 0, 0), (9, 9, 0), (0, 9, 0)], [(0, 1, 2, 3)]),
        land=add_mesh(
            named("Land"), [(-20, -20, 2), (40, -20, -3), (40, 40, 0), (-20, 40, 1)], [(0, 1, 2, 3)]
        ),
        ball=add_object(named("Ball")),
        rig=armature(
            {named(name): (parent and named(parent), head) for name, (parent, head) in BODY.items()},
            named("Rig"),
        ),
        walker=add_sample("CHARACTER", named("Walker")),
        stroll=st.build_path([(-14, 20, 1), (-12.5, 20.3, 1)], name=named("Stroll")),
        truck=add_truck(named),
        caravan=add_mesh(named("Caravan"), np.add(CORNERS, (0, 1.3, 0)).tolist(), location=(-30, 1.2, 0.3)),
        fish=add_mesh(named("Fish"), location=(30, 0, 0)),
        drawing=add_drawing(named("Drawing")),
        file=folder / "track.csv",
    )
    stage.camera, stage.watcher, *stage.marks = (
        add_object(named(name), bpy.data.cameras.new(name), (x, -9, 2))
        for name, x in (("Camera", 0), ("Watcher", 9), ("Wide", -4), ("Middle", 1), ("Close", 5))
    )
    stage.marks[2].data.lens, stage.marks[1].rotation_euler.x = 85, 1
    stage.wheel.parent, bpy.context.scene.camera = stage.car, stage.watcher
    stage.file.write_text("x,y,width\n0,0,4\n20,5,5\n30,25,4\n0,30,6\n")
    key(stage.car, "location", {5: (1, 2, 3), 200: (4, 5, 6)})
    key(stage.ball, "location", {1: (0.5, -0.3, 1.3), 20: (0.4, -0.4, 1.6)})
    bpy.context.scene.frame_end = 20
    bpy.context.scene.frame_set(1)
    return stage


def _path(s):
    s.path = st.build_path(s.points, closed=True, name=s.named("Track"))


def _line(s):
    s.line = st.build_path([(-5, 0, 3), s.ball, (6, 0, 3)], name=s.named("Line"))


def _cable(s):
    s.cable = st.extrude(s.line, width=0.2, name=s.named("Cable"))


def _road(s):
    s.road = st.extrude(s.path, "ROAD", width=3, name=s.named("Road"))


def _trail(s):
    s.trail = st.build_path(
        [(-15, 20, 0), (10, 25, 0), (35, 20, 0)], ground=s.land, max_grade=0.01, name=s.named("Trail")
    )


def _lane(s):
    s.lane = st.extrude(s.trail, "ROAD", width=10, name=s.named("Lane"))


def _shot(s):
    s.shot = st.build_path(s.marks, name=s.named("Shot"))


def _sea(s):
    s.sea = st.add_ocean(resolution=16, size=16, loop=20, name=s.named("Sea"))


def _walk(s):
    """On the carved road."""
    st.bake_walk(s.walker, s.stroll, ground=s.land)


def _watch(s):
    st.bake_follow(s.watcher, s.drawing, duration=1, rotation="TARGET", target=s.walker, focus=True)


def _coast(s):
    s.coast = st.add_ocean(
        resolution=12, size=12, waves=2, ground=s.land, horizon=True, name=s.named("Coast")
    )


def _drive(s):
    wheels = st.find_wheels(s.truck)
    assert len(wheels) == 4
    st.bake_follow(
        s.truck, s.trail, duration=2, wheels=wheels, trailers=[s.caravan], ground=s.land, lane="RIGHT"
    )


def _wire(s):
    points = [(0, 35, 5), (9, 35, 5), (9, 39, 6)]
    s.wire = st.build_path(points, kind="LINEAR", sag=0.1, name=s.named("Wire"))


def _fence(s):
    s.fence = st.place(
        s.post, s.trail, at="WAYPOINTS", mode="SPANS", ground=s.land, side="LEFT", name=s.named("Fence")
    )


def _export(suffix):
    return lambda s: st.export(
        s.file.with_suffix(suffix), [s.truck, s.lane, s.fish, s.rig], 1, 2, collision=True, paths=True
    )


BUILDS = {
    "build_path": _path,
    "import_path": lambda s: st.import_path(s.file, name=s.named("Imported")),
    "insert_waypoint": lambda s: st.insert_waypoint(s.path, 1),
    "bake_follow": lambda s: st.bake_follow(s.car, s.path, duration=1, wheels=[s.wheel], group=[s.trailer]),
    "bake": lambda s: st.bake(s.boat, st.lerp(s.points[0], s.points[1], 1)),
    "extrude": _road,
    "extrude a profile": lambda s: st.extrude(s.path, s.profile, name=s.named("Moulding")),
    "build a path that moves": _line,
    "extrude what moves": _cable,
    "place": lambda s: st.place(s.post, s.path, count=5, name=s.named("Posts")),
    "bend": lambda s: st.place(s.post, s.path, mode="BEND", name=s.named("Rail")),
    "add_gaze": lambda s: st.add_gaze(s.rig, s.named("head"), s.ball, look=s.named("nose")),
    "add_ik": lambda s: st.add_ik(s.rig, s.named("hand.L"), s.ball),
    "add_pole": lambda s: st.add_pole(s.rig, s.named("hand.L")),
    "add_ocean": _sea,
    "make a lake": lambda s: st.add_ocean(s.lake, subdivisions=2),
    "add_float": lambda s: st.add_float(s.boat, s.sea),
    "add_wake": lambda s: st.add_wake(s.boat, s.lake),
    "make a river": lambda s: st.edit(s.lake, flow=s.path, ground=s.land),
    "build a path on a ground": _trail,
    "extrude on a ground": _lane,
    "carve": lambda s: st.carve(s.land, s.lane, bridge_height=0.3),
    "place pillars": lambda s: st.place(
        s.post, s.trail, count=3, ground=s.land, stretch=True, only="BRIDGES", name=s.named("Pillars")
    ),
    "build a path through marks": _shot,
    "direct a camera": lambda s: st.bake_follow(
        s.camera, s.shot, timing="WAYPOINTS", arrivals=[1, 8, 20], rotation="WAYPOINTS", shake=1
    ),
    "timing_curve": lambda s: st.timing_curve(s.camera),
    "switch a camera": lambda s: st.switch_target(s.camera, s.ball, 5, 6),
    "switch a gaze": lambda s: st.switch_target(s.rig, s.points[1], 5, 6, s.named("head")),
    "bake_walk": _walk,
    "convert_curve": lambda s: st.convert_curve(s.drawing),
    "watch the walker": _watch,
    "make a coast": _coast,
    "tow a trailer": _drive,
    "make a shoal": lambda s: st.bake_follow(s.fish, s.path, duration=1, bend=True, copies=1, spread=2),
    "hang a wire": _wire,
    "place a fence": _fence,
}
"""In an order in which each has what it needs."""

CHANGES = {
    "edit a path": lambda s: st.edit(s.path, kind="LINEAR"),
    "reverse_path": lambda s: st.reverse_path(s.path),
    "edit a follower": lambda s: st.edit(s.car, duration=2),
    "drive over a ground": lambda s: st.edit(s.car, ground=s.land, suspension=1),
    "bend a flock": lambda s: st.edit(s.car, bend=True, copies=2, spread=3),
    "follow again": lambda s: st.bake_follow(s.car, s.path, frame_start=10),
    "retime a camera": lambda s: st.edit(s.camera, timing="WAYPOINTS", holds=[0, 4, 0], frame_start=3),
    "remove a camera's move": lambda s: st.remove(s.camera),
    "let go": lambda s: st.switch_target(s.rig, None, 5, bone=s.named("hand.L")),
    "edit a walk": lambda s: st.edit(s.walker, speed=3),
    "walk again": lambda s: st.bake_walk(s.walker, s.stroll, frame_start=5),
    "remove a walk": lambda s: st.remove(s.walker),
    "edit an extrusion": lambda s: st.edit(s.road, profile="RAILS"),
    "add_ik again": lambda s: st.add_ik(s.rig, s.named("hand.L"), soft=0.1),
    "edit an ocean": lambda s: st.edit(s.sea, waves=3, resolution=12),
    "freeze a boat": lambda s: st.freeze(s.boat),
    "freeze an ocean": lambda s: st.freeze(s.sea),
    "freeze a rig": lambda s: st.freeze(s.rig),
    "freeze a cable": lambda s: st.freeze(s.cable),
    "remove a follower": lambda s: st.remove(s.car),
    "remove a float": lambda s: st.remove(s.boat),
    "remove a rig": lambda s: st.remove(s.rig),
    "remove a lake": lambda s: st.remove(s.lake),
    "edit a carving": lambda s: st.edit(s.land, slope=1),
    "carve a second road": lambda s: st.carve(s.land, s.road),
    "freeze a carving": lambda s: st.freeze(s.land),
    "remove a carving": lambda s: st.remove(s.land),
    "remove a road": lambda s: st.remove(s.road),
    "reroute the carved road": lambda s: st.edit(s.trail, kind="LINEAR", corner_radius=9, clearance=0.2),
    "time a walk by a curve": lambda s: st.timing_curve(s.walker),
    "freeze a walk": lambda s: st.freeze(s.walker),
    "spring a truck": lambda s: st.edit(s.truck, suspension=1, trailers=None, copies=1),
    "remove a truck": lambda s: st.remove(s.truck),
    "thin a shoal": lambda s: st.edit(s.fish, copies=0, bend=False),
    "freeze a shoal": lambda s: st.freeze(s.fish),
    "remove a shoal": lambda s: st.remove(s.fish),
    "tile a coast": lambda s: st.edit(s.coast, horizon=False, ground=None, tileable=True),
    "freeze a coast": lambda s: st.freeze(s.coast, 1, 3),
    "freeze a river": lambda s: st.freeze(s.lake, 1, 3),
    "export a .glb": _export(".glb"),
    "export an .fbx": _export(".fbx"),
}
"""Each works on a stage on which everything was built."""


def build(stage):
    for make in BUILDS.values():
        make(stage)
    return stage


@cache
def _saved():
    """The stage before each of `BUILDS`, and after all. Opening it takes a tenth of the time of building."""
    folder, saved = TemporaryDirectory(), {}
    bpy.ops.wm.read_homefile(use_empty=True)
    stage = set_stage(Path(folder.name))
    for name, make in (*BUILDS.items(), (None, id)):
        file = str(Path(folder.name, f"{len(saved)}.blend"))
        bpy.ops.wm.save_as_mainfile(filepath=file, copy=True, compress=False)
        saved[name] = file, _each_object(vars(stage), bpy.types.Object, lambda each: _Name(each.name))
        make(stage)
    return saved, folder


class _Name(str):
    pass


def _each_object(roles, kind, convert):
    def converted(value):
        if isinstance(value, list):
            return list(map(converted, value))
        return convert(value) if isinstance(value, kind) else value

    return {role: converted(value) for role, value in roles.items()}


def open_stage(before=None):
    """With all of `BUILDS` done, or those before this one."""
    saved, _ = _saved()
    file, roles = saved.get(before, saved[None])
    bpy.ops.wm.open_mainfile(filepath=file)
    return SimpleNamespace(**_each_object(roles, _Name, lambda name: bpy.data.objects[name]))
