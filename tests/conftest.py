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


@pytest.fixture(autouse=True)
def _empty_scene(request):
    """Every test outside tests/core starts with the add-on on, in an empty scene at 24 frames a second."""
    if request.path.parent.name == "core" or request.path.parent.parent.name == "core":
        return
    import bpy

    import splinetools

    splinetools.register()
    bpy.ops.wm.read_homefile(use_empty=True)
