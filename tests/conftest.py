import importlib

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Folders, files and tests that the quick set leaves out, the longest first.
SLOW = (
    "tests/faults/",
    "tests/export/test_motion.py",
    "tests/tools/walk/test_rigs.py",
    "tests/batch/test_cli.py",
    "tests/batch/test_circuits.py",
    "tests/batch/test_demo.py",
    "tests/tools/carve/test_whole_job.py",
    "tests/test_extension.py",
    "tests/export/test_contents.py",
    "tests/batch/test_export.py",
    "tests/test_isolation.py",
    "tests/batch/test_saving.py::test_the_demo_",
    "tests/batch/test_released_jobs.py",
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out slow tests, unless tests are named")
    parser.addoption("--only-file", help="of the selected tests, run those in this file; for scripts/test")


def pytest_ignore_collect(collection_path, config):
    only = config.getoption("--only-file")
    return True if only and not (config.rootpath / only).is_relative_to(collection_path) else None


@pytest.hookimpl(tryfirst=True)  # Before -m selects by the marks.
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.nodeid.startswith(SLOW):
            item.add_marker(pytest.mark.slow)
    if config.getoption("--quick") and not _names_tests(config):
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    if config.option.collectonly:
        items.sort(key=_rank)
    # Files named on the command line are collected whatever pytest_ignore_collect says.
    if only := config.getoption("--only-file"):
        items[:] = [item for item in items if item.path == config.rootpath / only]


def _names_tests(config):
    option = config.option
    return bool(option.file_or_dir or option.keyword or option.markexpr != "not window")


def _rank(item):
    return next((rank for rank, start in enumerate(SLOW) if item.nodeid.startswith(start)), len(SLOW))


def pytest_pycollect_makemodule(module_path):
    # mathutils, blf and their like exist only once bpy is loaded, and sorted imports may name them first.
    if _needs_blender(module_path):
        importlib.import_module("bpy")


def _needs_blender(test_file):
    return "core" not in (test_file.parent.name, test_file.parent.parent.name)


@pytest.fixture(autouse=True)
def _empty_scene(request):
    """Every test outside tests/core starts with the add-on on, in an empty scene at 24 frames a second."""
    if not _needs_blender(request.path):
        return
    import bpy

    import splinetools

    splinetools.register()
    bpy.ops.wm.read_homefile(use_empty=True)
