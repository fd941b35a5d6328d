"""A tool that fails at any point of its work leaves the scene as it was."""

import inspect
import os
import sys
from contextlib import contextmanager

import bpy
import numpy as np
import pytest

from splinetools.blender import edits, ground, rollback
from tests.faults.stage import BUILDS, CHANGES, build, set_stage
from tests.faults.state import differences, played, stored
from tests.support import ROOT

FAILURES = int(os.environ.get("SPLINETOOLS_FAILURES", 6))
TOOLS = tuple(str(ROOT / "splinetools" / layer) for layer in ("blender", "engine", "tools"))


class Broken(BaseException):
    """As Ctrl-C is: no `except Exception` stops it."""


@contextmanager
def failing_at(call):
    """Counts the calls among the tools' own functions, and has this one fail."""
    calls = [0]
    ground._grounds.clear()  # Or only the first try would read the meshes.
    edits.note_everything()

    def trace(frame, event, argument):
        code = frame.f_code
        is_work = code.co_filename.startswith(TOOLS) and code.co_filename != rollback.__file__
        if not is_work or not rollback.in_progress() or code.co_flags & inspect.CO_GENERATOR:
            return
        # Blender swallows what a callback raises, and by `catch_up` the tool's own work is over.
        handlers = "_after_update", "_before_frame", "_after_frame", "_put_back_applied"
        if not _is_in(frame, *handlers, "update", "catch_up"):
            calls[0] += 1
            if calls[0] == call:
                raise Broken(f"{code.co_filename}:{code.co_name}")

    sys.settrace(trace)
    try:
        yield calls
    finally:
        sys.settrace(None)


def _is_in(frame, *names):
    while frame and frame.f_code.co_name not in names:
        frame = frame.f_back
    return frame is not None


@pytest.mark.parametrize("work", [*BUILDS, *CHANGES])
def test_the_scene_is_as_it_was(work, tmp_path):
    do = (BUILDS | CHANGES)[work]
    stage = build(set_stage(tmp_path), up_to=work)
    do(stage)  # What is worked out once a process, such as a profile, must not count among the calls.
    bpy.ops.wm.read_homefile(use_empty=True)
    stage = build(set_stage(tmp_path), up_to=work)
    played()
    with failing_at(None) as calls:
        do(stage)
    expected = played()

    bpy.ops.wm.read_homefile(use_empty=True)
    stage = build(set_stage(tmp_path), up_to=work)
    shown, kept = played(), stored()
    for call in np.linspace(0, calls[0] * 0.99, FAILURES + 1)[1:].astype(int):
        with pytest.raises(Broken) as failure, failing_at(call):
            do(stage)
        assert differences(shown, played()) == [], failure.value
        assert stored() == kept, failure.value

    do(stage)
    assert differences(expected, played()) == []
