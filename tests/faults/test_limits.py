"""Input past a stated limit is refused at once: here, under a cap on memory and on processor time."""

import subprocess
import sys
import warnings
from pathlib import Path

import bpy
import pytest

import splinetools as st
from tests.faults.stage import build, set_stage
from tests.faults.state import stored
from tests.support import ROOT

MEGABYTES, SECONDS = 400, 20


def long_track(s):
    s.file.write_text("x,y\n" + "1,2\n" * 1_000_001)
    st.import_path(s.file)


def many_empties(s):
    s.file.write_text("".join(f"{x},0\n" for x in range(10_001)))
    st.import_path(s.file, empties=True)


TOO_MUCH = {
    "waypoints": (lambda s: st.build_path([(0, 0, 0)] * 10_001), "10,000"),
    "points of a file": (long_track, "million|1,000,000"),
    "empties of a file": (many_empties, "10,000"),
    "frames of a bake": (lambda s: st.bake_follow(s.car, s.path, speed=1e-9), "1,048,574"),
    "frames of a generator": (lambda s: st.bake(s.car, st.lerp(s.car, s.ball, 1e8)), "1,048,574"),
    "laps": (lambda s: st.bake_follow(s.car, s.path, laps=1e8), "10000"),
    "rings": (lambda s: st.extrude(s.path, rings=10**8), "rings"),
    "ring spacing": (lambda s: st.extrude(s.path, spacing=1e-9), "spacing"),
    "ring tolerance": (lambda s: st.extrude(s.path, sides=10_000, tolerance=1e-12), "tolerance|sides"),
    "copies": (lambda s: st.place(s.post, s.path, count=10**8), "count"),
    "copy spacing": (lambda s: st.place(s.post, s.path, spacing=1e-9), "spacing"),
    "bent copies": (lambda s: st.place(s.post, s.path, spacing=1e-6, mode="BEND"), "spacing"),
    "ocean grid": (lambda s: st.add_ocean(resolution=100_000), "2048"),
    "waves": (lambda s: st.add_ocean(waves=33), "32"),
    "a frozen ocean": (lambda s: st.freeze(s.sea, frame_end=10**6), "step"),
    "a frozen boat": (lambda s: st.freeze(s.boat, frame_end=10**6), "step"),
    "a frozen rig": (lambda s: st.freeze(s.rig, frame_end=10**6), "step"),
    "a frozen cable": (lambda s: st.freeze(s.cable, frame_end=10**6), "step"),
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
    stage = build(set_stage(Path(sys.argv[1])))
    before = stored()
    for name, (ask, mend) in TOO_MUCH.items():
        cap_what_is_left()
        with pytest.raises(st.SplineToolsError, match=mend):
            ask(stage)
        assert stored() == before
        print("Refused", name, flush=True)
