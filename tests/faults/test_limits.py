"""Input past a stated limit is refused at once: here, under a cap on memory and on processor time."""

import subprocess
import sys
import warnings
from pathlib import Path

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.batch.job import read_job
from splinetools.batch.plan import plan_runs
from tests.faults.stage import add_drawing, build, set_stage, small_horizon
from tests.faults.state import stored
from tests.support import ROOT, add_object

MEGABYTES, SECONDS = 400, 20


def long_track(s):
    s.file.write_text("x,y\n" + "1,2\n" * 1_000_001)
    st.import_path(s.file)


def many_empties(s):
    s.file.write_text("".join(f"{x},0\n" for x in range(10_001)))
    st.import_path(s.file, empties=True)


def sparse(file, megabytes):
    with file.open("wb") as stream:
        stream.truncate(megabytes * 10**6)
    return file


def many_runs(s):
    folder = s.file.parent
    for number in range(317):
        (folder / f"{number}.blend").touch()
    (folder / "job.toml").write_text('[[step]]\ntool = "add_ocean"\n')
    plan_runs(read_job(folder / "job.toml"), [str(folder)], [str(folder)], [], [])


def long_outline(s):
    mesh, angles = s.profile.data.copy(), np.arange(10_001) / 10_001 * 2 * np.pi
    mesh.clear_geometry()
    mesh.from_pydata([(np.cos(a), np.sin(a), 0) for a in angles], [], [range(10_001)])
    try:
        st.extrude(s.path, add_object("Outline", mesh))
    finally:
        bpy.data.meshes.remove(mesh)


def rolling(s, **settings):
    st.bake_follow(s.car, s.path, wheels=[s.wheel], **settings)


def add_oversized(s):
    s.highway = st.build_path([(0, 0, 0), (6e4, 0, 0)])
    s.thread = st.extrude(s.trail, "RIBBON", width=1e-4)
    s.scribble = add_drawing("Scribble")
    points = s.scribble.data.splines[0].points
    points.add(9998)
    points.foreach_set("co", np.column_stack([np.arange(10_001), np.ones((10_001, 3))]).ravel())


def many_switches(s):
    st.edit(s.camera, switch_frames=range(201), switch_targets=[s.ball] * 201, switch_blends=None)


TOO_MUCH = {
    "waypoints": (lambda s: st.build_path([(0, 0, 0)] * 10_001), "10,000"),
    "points of a file": (long_track, "million|1,000,000"),
    "empties of a file": (many_empties, "10,000"),
    "bytes of a track": (lambda s: st.import_path(sparse(s.file, 501)), "500 MB"),
    "bytes of a job": (lambda s: read_job(sparse(s.file.with_suffix(".toml"), 11)), "10 MB"),
    "runs of a batch": (many_runs, "100,000"),
    "frames of a bake": (lambda s: st.bake_follow(s.car, s.path, speed=1e-9), "1,048,574"),
    "frames of a generator": (lambda s: st.bake(s.car, st.lerp(s.car, s.ball, 1e8)), "1,048,574"),
    "laps": (lambda s: st.bake_follow(s.car, s.path, laps=1e8), "10000"),
    "sample points": (lambda s: st.bake_follow(s.car, s.path, timing="DRIVE", laps=10_000), "too many laps"),
    "a wheel's keys a frame": (lambda s: rolling(s, wheel_radius=1e-4), "64 keys a frame"),
    "a wheel's keys": (lambda s: rolling(s, speed=24, laps=2000, wheel_radius=0.03), "5,000,000"),
    "sides": (lambda s: st.extrude(s.path, sides=10_001), "10000"),
    "edges of an outline": (long_outline, "10,000"),
    "rings": (lambda s: st.extrude(s.path, rings=10**8), "rings"),
    "ring spacing": (lambda s: st.extrude(s.path, spacing=1e-9), "spacing"),
    "ring tolerance": (lambda s: st.extrude(s.path, sides=10_000, tolerance=1e-12), "tolerance|sides"),
    "copies": (lambda s: st.place(s.post, s.path, count=10**8), "count"),
    "copy spacing": (lambda s: st.place(s.post, s.path, spacing=1e-9), "spacing"),
    "bent copies": (lambda s: st.place(s.post, s.path, spacing=1e-6, mode="BEND"), "spacing"),
    "ocean grid": (lambda s: st.add_ocean(resolution=100_000), "2048"),
    "ocean size": (lambda s: st.add_ocean(size=2e6), "size"),
    "ocean loop": (lambda s: st.add_ocean(loop=1_000_001), "loop"),
    "subdivisions": (lambda s: st.add_ocean(s.lake, subdivisions=9), "8"),
    "bones of a gaze": (lambda s: st.add_gaze(s.rig, "head", chain=17), "16"),
    "waves": (lambda s: st.add_ocean(waves=33), "32"),
    "a frozen ocean": (lambda s: st.freeze(s.sea, frame_end=10**6), "step"),
    "a frozen boat": (lambda s: st.freeze(s.boat, frame_end=10**6), "step"),
    "a frozen rig": (lambda s: st.freeze(s.rig, frame_end=10**6), "step"),
    "a frozen cable": (lambda s: st.freeze(s.cable, frame_end=10**6), "step"),
    "a frozen river": (lambda s: st.freeze(s.lake, frame_end=10**6), "step"),
    "points of a curve": (lambda s: st.convert_curve(s.scribble), "10,000"),
    "length of a carving": (lambda s: st.carve(s.land, s.thread), "50,000"),
    "spans": (lambda s: st.place(s.post, s.trail, spacing=1e-7, mode="SPANS", ground=s.land), "1,000,000"),
    "lanes": (lambda s: st.extrude(s.path, "ROAD", lanes=17), "16"),
    "frames of a walk": (lambda s: st.bake_walk(s.walker, s.highway), "100,000. Raise the speed"),
    "a walk's timetable": (lambda s: st.edit(s.walker, arrivals=[1, 200_000]), "100,000. Raise the speed"),
    "length of a walk": (lambda s: st.bake_walk(s.walker, s.path, laps=9000, speed=1e4), "100,000 times"),
    "strides": (lambda s: st.edit(s.walker, stride=1e-6, speed=1), "strides"),
    "a timing curve": (lambda s: st.timing_curve(s.car, [1, 2 * 10**6], [0, 1]), "1048574"),
    "switches": (many_switches, "200"),
    "members of a flock": (lambda s: st.edit(s.fish, copies=5001), "5000"),
    "poses of a flock": (lambda s: st.edit(s.fish, copies=5000, duration=100), "10,000,000"),
    "poses of a vehicle": (lambda s: st.edit(s.truck, copies=2, duration=40_000), "10,000,000"),
    "frames of an export": (lambda s: st.export(s.file.with_suffix(".glb"), frame_end=10**6), "100,000"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_too_much_is_refused_before_any_work(tmp_path):
    command = [sys.executable, "-m", "tests.faults.test_limits", str(tmp_path)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    refused = [line.removeprefix("Refused ") for line in done.stdout.splitlines() if "Refused " in line]
    assert refused == list(TOO_MUCH), done.stderr


def cap_what_is_left():
    import resource

    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    spent = sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
    for kind, most in {
        resource.RLIMIT_DATA: used + MEGABYTES * 10**6,
        resource.RLIMIT_CPU: spent + SECONDS,
    }.items():
        resource.setrlimit(kind, (int(most), resource.RLIM_INFINITY))


if __name__ == "__main__":
    st.register()
    warnings.simplefilter("ignore", st.SplineToolsWarning)
    bpy.ops.wm.read_homefile(use_empty=True)
    with small_horizon():
        stage = build(set_stage(Path(sys.argv[1])))
    add_oversized(stage)
    before = stored()
    for name, (ask, mend) in TOO_MUCH.items():
        cap_what_is_left()
        with pytest.raises(st.SplineToolsError, match=mend):
            ask(stage)
        assert stored() == before
        print("Refused", name, flush=True)
