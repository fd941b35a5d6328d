"""A circuit with trees and a car, beside the same without the car. The size is the number of trees.

The circuit is 7 km long, like Spa. To use a track file in its place, set SPLINETOOLS_CIRCUIT to its path.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from splinetools.blender import context
from splinetools.exporting import export
from splinetools.samples.building import add_sample
from splinetools.tools.extrude import extrude, place
from splinetools.tools.follow import bake_follow
from splinetools.tools.path import import_path

from .case import Case

_LAP = 3025  # Frames, at 200 km/h.


def _write_circuit(file: Path) -> str:
    angles = np.linspace(0, 2 * np.pi, 1400, endpoint=False)
    radii = 775 + 150 * np.sin(5 * angles) + 60 * np.sin(13 * angles)
    points = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    np.savetxt(file, points, delimiter=",", header="x,y", comments="")
    return str(file)


def circuit(trees: int, suffix: str, has_car: bool) -> Callable[[], Path]:
    folder = tempfile.TemporaryDirectory()
    path = import_path(os.environ.get("SPLINETOOLS_CIRCUIT") or _write_circuit(Path(folder.name, "lap.csv")))
    extrude(path, "ROAD", width=12)
    tree = add_sample("TREE", "Tree")
    place(tree, path, count=trees, offset=(15, 0, 0), upright=True, random_scale=0.3)
    tree.hide_set(True)
    context.scene().frame_end = _LAP
    if has_car:
        bake_follow(add_sample("CAR", "Car"), path, duration=(_LAP - 1) / context.frame_rate())
    return lambda: export(Path(folder.name, f"lap{suffix}"))


CASES = [
    Case(
        f"Export 583 trees and a car as {suffix}",
        "the same without the car",
        partial(circuit, suffix=suffix, has_car=True),
        partial(circuit, suffix=suffix, has_car=False),
        583,
        1.5,
        1.2,
    )
    for suffix in (".glb", ".fbx")
]
