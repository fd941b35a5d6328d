"""Importing a track, beside the shortest script that makes a curve of it."""

import atexit
import csv
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import splinetools as st

from .case import Case


def _track_file(points: int) -> Path:
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    file, along = Path(folder.name, "track.csv"), np.arange(points)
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


CASES = [
    Case(
        "Import and measure 10,000 points",
        "`csv` into a poly curve",
        import_path,
        read_by_script,
        10_000,
        repeatable=False,
    )
]
