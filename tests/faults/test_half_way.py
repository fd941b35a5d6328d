"""A tool that fails at any point of its work leaves the scene as it was."""

import inspect
import os
import sys
from contextlib import contextmanager

import bpy
import numpy as np
import pytest

from splinetools.blender import edits, ground, rollback
from splinetools.engine.memory import Memory
from tests.faults.stage import BUILDS, CHANGES, add_mesh, open_stage
from tests.faults.state import differences, played, stored
from tests.support import ROOT

FAILURES = int(os.environ.get("SPLINETOOLS_FAILURES", 6))
TOOLS = tuple(str(ROOT / "splinetools" / layer) for layer in ("blender", "engine", "tools", "exporting"))
# Blender swallows what a callback raises, and by `catch_up` the tool's own work is over.
CALLBACKS = {"_after_update", "_before_frame", "_after_frame", "_put_back_applied", "update", "catch_up"}


class Broken(BaseException):
    """As Ctrl-C is: no `except Exception` stops it."""


@contextmanager
def failing_at(call):
    """Counts the calls among the tools' own functions, and has this one fail."""
    calls, in_callback = [0], False
    ground._grounds.clear()  # Or only the first try would read the meshes.
    Memory._facts.cache_clear()
    edits.note_everything()

    def until_return(frame, event, argument):
        nonlocal in_callback
        in_callback = event != "return"
        return until_return

    def trace(frame, event, argument):
        nonlocal in_callback
        code = frame.f_code
        if in_callback or not code.co_filename.startswith(TOOLS) or code.co_flags & inspect.CO_GENERATOR:
            return None
        if code.co_name in CALLBACKS:
            in_callback, frame.f_trace_lines = True, False
            return until_return
        if rollback.in_progress() and code.co_filename != rollback.__file__:
            calls[0] += 1
            if calls[0] == call:
                raise Broken(f"{code.co_filename}:{code.co_name}")
        return None

    sys.settrace(trace)
    try:
        yield calls
    finally:
        sys.settrace(None)


@pytest.mark.parametrize("work", [*BUILDS, *CHANGES])
def test_the_scene_is_as_it_was(work):
    do = (BUILDS | CHANGES)[work]
    stage = open_stage(before=work)
    if work in CHANGES:  # What is worked out once a process, such as a profile, must not be counted.
        do(stage)
        stage = open_stage()
    played()
    with failing_at(None) as calls:
        do(stage)
    expected = played()

    stage = open_stage(before=work)
    shown, kept, files = played(), stored(), sorted(stage.file.parent.iterdir())
    for call in np.linspace(0, calls[0] * 0.99, FAILURES + 1)[1:].astype(int):
        with pytest.raises(Broken) as failure, failing_at(call):
            do(stage)
        assert differences(shown, played()) == [], failure.value
        assert stored() == kept, failure.value
        assert sorted(stage.file.parent.iterdir()) == files, failure.value

    do(stage)
    assert differences(expected, played()) == []


def test_nothing_is_set_back_in_an_object_that_was_deleted_meanwhile():
    """Its modifiers are freed memory. Freezing changes a stand-in, and deletes it."""
    written = []
    with pytest.raises(Broken), rollback.transaction():  # noqa: PT012
        stand_in = add_mesh("Stand-in")
        modifier = stand_in.modifiers.new("Array", "ARRAY")
        rollback.on_failure(rollback.while_exists(modifier, lambda: written.append(modifier)))
        bpy.data.objects.remove(stand_in)
        raise Broken
    assert not written
