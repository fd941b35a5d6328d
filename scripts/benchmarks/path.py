"""Importing a track, beside the shortest script that makes a curve of it, and beside release 1.0.0."""

import atexit
import csv
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import bpy
import numpy as np

import splinetools as st

from .case import Case

_RELEASE = "900cd53"


@cache
def _folder() -> Path:
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    return Path(folder.name)


def _track_file(points: int) -> Path:
    file, along = _folder() / "track.csv", np.arange(points)
    rows = np.column_stack([along, 40 * np.sin(along / 50), 5 * np.sin(along / 170)])
    np.savetxt(file, rows, "%.3f", ",")
    return file


def import_path(points: int) -> Callable[[], object]:
    file = _track_file(points)
    return lambda: st.read_path(st.import_path(str(file))).frames(0)


def read_by_script(points: int) -> Callable[[], object]:
    file = _track_file(points)

    def work() -> None:
        context: Any = bpy.context
        rows = [float(cell) for row in csv.reader(file.read_text().splitlines()) for cell in (*row, "1")]
        curve: Any = bpy.data.curves.new("Track", "CURVE")
        curve.dimensions = "3D"
        spline = curve.splines.new("POLY")
        spline.points.add(points - 1)
        spline.points.foreach_set("co", rows)
        context.scene.collection.objects.link(bpy.data.objects.new("Track", curve))
        context.view_layer.update()

    return work


@cache
def _ride_file(points: int) -> Path:
    """A fix a second, 8 m apart, with a receiver's noise."""
    random, file = np.random.default_rng(0), _folder() / "ride.gpx"
    heading = np.cumsum(random.normal(0, 0.06, points))
    east, north = (np.cumsum(8 * way(heading)) + random.normal(0, 0.3, points) for way in (np.cos, np.sin))
    height = 300 + 50 * np.sin(np.arange(points) / 400) + random.normal(0, 0.2, points)
    times = np.datetime64("2020-01-01T00:00:00") + np.arange(points)
    with file.open("w") as text:
        text.write("<gpx><trk><trkseg>")
        text.writelines(
            f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"><ele>{ele:.1f}</ele><time>{time}Z</time></trkpt>\n'
            for lat, lon, ele, time in zip(
                47 + north / 111_200, 8 + east / 75_800, height, times, strict=True
            )
        )
        text.write("</trkseg></trk></gpx>")
    return file


@cache
def _release() -> ModuleType:
    """From git, in the place of today's package."""
    archive = _folder() / "release.zip"
    command = ["git", "archive", f"--output={archive}", _RELEASE, "splinetools"]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    st.unregister()
    for name in [name for name in sys.modules if name.partition(".")[0] == "splinetools"]:
        del sys.modules[name]
    sys.path.insert(0, str(archive))
    release = import_module("splinetools")
    release.register()
    return release


def ride(points: int, package: ModuleType = st) -> Callable[[], object]:
    file, rider = _ride_file(points), bpy.data.objects.new("Rider", None)
    bpy.data.scenes[0].collection.objects.link(rider)

    def work() -> None:
        with warnings.catch_warnings(action="ignore"):
            path = package.import_path(str(file))
            package.extrude(path, "ROAD", width=6)
            package.bake_follow(rider, path, duration=60)

    return work


CASES = [
    Case(
        "Import 100,000 GPX points, with a road and a follower",
        "release 1.0.0",
        ride,
        lambda points: ride(points, _release()),
        100_000,
        0.5,
        0.25,
        repeatable=False,
        is_beside_release=True,
    ),
    Case(
        "Import and measure 10,000 points",
        "`csv` into a poly curve",
        import_path,
        read_by_script,
        10_000,
        repeatable=False,
    ),
]
