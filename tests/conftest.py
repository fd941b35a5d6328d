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


def pytest_addoption(parser):
    parser.addoption("--only-file", help="of the selected tests, run those in this file; for scripts/test")


def pytest_ignore_collect(collection_path, config):
    only = config.getoption("--only-file")
    return True if only and not (config.rootpath / only).is_relative_to(collection_path) else None


def pytest_collection_modifyitems(config, items):
    # Files named on the command line are collected whatever pytest_ignore_collect says.
    if only := config.getoption("--only-file"):
        items[:] = [item for item in items if item.path == config.rootpath / only]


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
