"""No name is too odd for any tool."""

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.faults.stage import CHANGES, build, set_stage
from tests.faults.state import played

NAMINGS = {
    "quotes, backslashes and accents": lambda name: f'{name} "a" \'b\'"] é Łódź 道\\n\\',
    "63 characters": lambda name: name.rjust(63, "x"),
    "63 bytes": lambda name: "é" * 25 + name.rjust(13, "x"),
}
FREEZES = [name for name in CHANGES if name.startswith("freeze")]
EXPORTS = [name for name in CHANGES if name.startswith("export")]


def shown(stage):
    """By role, since the names differ."""
    found = played()
    roles = {role: each.name for role, each in vars(stage).items() if isinstance(each, bpy.types.Object)}
    return {
        (role, *key[1:]): values
        for role, name in roles.items()
        for key, values in found.items()
        if key[0] == name
    }


def built_and_frozen(folder, named):
    bpy.ops.wm.read_homefile(use_empty=True)
    stage = build(set_stage(folder, named))
    found = {("live", *key): values for key, values in shown(stage).items()}
    for block in (*bpy.data.objects, *bpy.data.curves):
        for driver in block.animation_data.drivers if block.animation_data else ():
            assert all((driver.is_valid, driver.driver.is_valid, driver.driver.is_simple_expression))
    for name in EXPORTS:
        assert CHANGES[name](stage).stat().st_size
    for name in FREEZES:
        CHANGES[name](stage)
    return found | {("frozen", *key): values for key, values in shown(stage).items()}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    st.register()
    return built_and_frozen(tmp_path_factory.mktemp("plain"), str)


@pytest.mark.parametrize("naming", NAMINGS)
def test_the_results_are_those_of_plain_names(naming, plain, tmp_path):
    odd = built_and_frozen(tmp_path, NAMINGS[naming])
    assert odd.keys() == plain.keys()
    for key, values in plain.items():
        # Bones come in the order of their names.
        np.testing.assert_allclose(
            np.sort(odd[key], axis=0), np.sort(values, axis=0), atol=1e-4, err_msg=str(key)
        )
