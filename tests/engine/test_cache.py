"""What is remembered during a rebuild is never older than the scene."""

from contextlib import suppress

import pytest

import splinetools as st
from splinetools.blender import cache, rollback
from splinetools.engine import live
from splinetools.engine.recipe import recipe_of
from splinetools.tools.path import PATH, path_as_it_stands
from tests.support import add_empties, update


@pytest.fixture
def line():
    empties = add_empties([(0, 0, 0), (3, 0, 0)])
    path = st.build_path(empties, kind="LINEAR")
    with live.paused(), cache.scope():
        yield path, empties


def test_settings_are_read_once_until_they_are_written(line):
    recipe = recipe_of(line[0], PATH)
    assert recipe.settings is recipe.settings
    recipe.write(recipe.settings.changed(closed=True))
    assert recipe.settings.closed


def test_a_change_is_seen_and_so_is_taking_it_back(line):
    recipe = recipe_of(line[0], PATH)
    with suppress(st.SplineToolsError), rollback.transaction():
        assert not recipe.settings.closed
        rollback.assign(recipe.stored, "closed", True)
        assert recipe.settings.closed
        raise st.SplineToolsError("It failed.")
    assert not recipe.settings.closed


def test_a_change_that_waited_for_success_is_seen(line):
    recipe = recipe_of(line[0], PATH)
    with rollback.transaction():
        rollback.on_success(lambda: setattr(recipe.stored, "closed", True))
        assert not recipe.settings.closed
    assert recipe.settings.closed


def test_a_move_is_seen_after_the_next_update(line):
    path, empties = line
    assert st.read_path(path).length == pytest.approx(3)
    empties[1].location.x = 5
    update()
    assert st.read_path(path).length == pytest.approx(5)


def test_drawing_a_path_does_not_change_what_the_tools_read(line):
    path, empties = line
    with rollback.transaction():
        empties[1].matrix_world.translation = (0, 7, 0)  # Not evaluated yet.
        assert path_as_it_stands(path).length == pytest.approx(7)
        assert st.read_path(path).length == pytest.approx(3)
