"""Records what a release promises. Run it on Blender 4.2, from the root: python -m tests.released.record

It adds new names to `interface.json`, and saves the scene of a format version that has none yet.
It never changes what an earlier release recorded.
"""

import contextlib
import inspect
import io
import json
import re
import tempfile
from pathlib import Path

import bpy
import numpy as np

import splinetools as st
from splinetools import api
from splinetools.batch.binding import keys_of
from splinetools.batch.cli import main
from splinetools.batch.steps import STEPS
from splinetools.engine.commands import COMMANDS
from splinetools.engine.settings import REQUIRED
from splinetools.engine.store import FORMAT_VERSION
from tests.faults.stage import build, set_stage, small_horizon
from tests.faults.state import played
from tests.support import ROOT

HERE = Path(__file__).parent
INTERFACE = HERE / "interface.json"


def interface():
    """Each name that the manual shows or a file stores, with what must stay as it is."""
    pages = [ROOT / "README.md", *(page for page in ROOT.glob("docs/*.md") if page.stem != "architecture")]
    manual = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    shown = set(re.findall(r"(?:\bst\.|`|^### )(\w+)", manual, re.M))
    found = {f"st.{name}": "" for name in ("register", "SplineToolsError", "SplineToolsWarning")}
    for name in shown.intersection(api.__all__):
        found |= _callable(f"st.{name}", getattr(st, name))
    path = st.read_path(st.add_path())
    found |= {f"Path.{name}": "" for name in dir(path) if name in _PATH_MEMBERS}
    for result in (path.frames(0), path.nearest((0, 0, 0))):
        found |= {f"{type(result).__name__}.{name}": "" for name in dir(result) if name in _PATH_MEMBERS}
    for name, command in COMMANDS.items():
        found |= _operator(name, command.settings.declared)
    found |= _properties("stored", bpy.types.Object.bl_rna.properties["splinetools"].fixed_type)
    for name, command in (COMMANDS | STEPS).items():
        found |= {f"job.{name}.{key}": _plain(each.default) for key, each in keys_of(command).items()}
    for command in ("run", "check", "demo"):
        with contextlib.redirect_stdout(io.StringIO()) as usage:
            main([command, "--help"])
        found |= {
            f"cli.{command} {flag}": "" for flag in re.findall(r"^  (--[\w-]+)", usage.getvalue(), re.M)
        }
    return found


_PATH_MEMBERS = (
    *("length", "closed", "waypoints", "corners", "positions", "frames", "nearest", "distance"),
    *("position", "forward", "right", "up", "curvature", "radius", "width_left", "width_right"),
)


def _plain(default):
    return "required" if default in (REQUIRED, inspect.Parameter.empty) else repr(default)


def _callable(name, value):
    parameters = enumerate(inspect.signature(value).parameters.values())
    return {name: ""} | {f"{name}({each.name})": f"{at}: {_plain(each.default)}" for at, each in parameters}


def _operator(name, settings):
    """The manual gives it the keywords of the function."""
    found = {f"ops.{name}": ""}
    for each in getattr(bpy.ops.splinetools, name).get_rna_type().properties:
        if each.identifier in settings:
            own = f"ops.{name}.{each.identifier}"
            found[own] = each.type
            found |= {f"{own}={item.identifier}": "" for item in getattr(each, "enum_items", ())}
    return found


def _properties(name, struct):
    found = {name: ""}
    for each in struct.properties:
        if not each.is_runtime:
            continue
        own = f"{name}.{each.identifier}"
        if each.type in ("POINTER", "COLLECTION") and each.fixed_type.identifier.startswith("SPLINETOOLS"):
            found |= _properties(own, each.fixed_type)
        found[own] = each.type
        # A file stores a choice by its number.
        found |= {f"{own}={item.identifier}": str(item.value) for item in getattr(each, "enum_items", ())}
    return found


def _save_scene(file):
    bpy.ops.wm.read_homefile(use_empty=True)
    with tempfile.TemporaryDirectory() as folder, small_horizon():
        stage, scratch = set_stage(Path(folder)), Path(folder, file.name)
        bpy.ops.wm.save_as_mainfile(filepath=str(scratch))
        stage.file = f"//{stage.file.name}"  # It is left behind: the path must do without it.
        build(stage)
        shown = {json.dumps(key): values.astype(np.float32) for key, values in played().items()}
        bpy.ops.wm.save_mainfile(compress=True)
        file.write_bytes(scratch.read_bytes())
    np.savez_compressed(file.with_suffix(".npz"), **shown)


if __name__ == "__main__":
    st.register()
    earlier = json.loads(INTERFACE.read_text(encoding="utf-8")) if INTERFACE.exists() else {}
    INTERFACE.write_text(json.dumps(interface() | earlier, indent=0, sort_keys=True) + "\n", encoding="utf-8")
    if not (scene := HERE / f"format_{FORMAT_VERSION}.blend").exists():
        _save_scene(scene)
