import pytest

from tests.ui.window import program

pytestmark = pytest.mark.window


def test_a_new_user_clicks_through_every_tool(tmp_path):
    try:
        output = program.play(program.HERE / "tour.py", tmp_path, size=(1200, 1400))
    except program.NoWindow as reason:
        pytest.skip(str(reason))
    # Blender names the file and the line of a field or a button that it cannot draw.
    assert "splinetools/" not in output, output


def test_a_drag_does_not_wait_for_slow_results(tmp_path):
    try:
        program.play(program.HERE / "crowd.py", tmp_path, size=(800, 600))
    except program.NoWindow as reason:
        pytest.skip(str(reason))


def test_a_path_is_drawn_and_shaped_with_the_mouse(tmp_path):
    try:
        output = program.play(program.HERE / "drawing.py", tmp_path, size=(1200, 1000))
    except program.NoWindow as reason:
        pytest.skip(str(reason))
    assert "splinetools/" not in output, output


def test_an_export_leaves_the_window_as_it_was(tmp_path):
    try:
        output = program.play(program.HERE / "exporting.py", tmp_path, size=(1200, 1600))
    except program.NoWindow as reason:
        pytest.skip(str(reason))
    assert "splinetools/" not in output, output


def test_a_shot_is_directed_from_the_sidebar(tmp_path):
    try:
        output = program.play(program.HERE / "directing.py", tmp_path, size=(1200, 1600))
    except program.NoWindow as reason:
        pytest.skip(str(reason))
    assert "splinetools/" not in output, output


def test_a_character_walks_a_path_by_the_sidebar_alone(tmp_path):
    try:
        output = program.play(program.HERE / "walking.py", tmp_path, size=(1200, 1400))
    except program.NoWindow as reason:
        pytest.skip(str(reason))
    assert "splinetools/" not in output, output


def test_the_program_exits_cleanly_after_a_script_has_registered_the_package(tmp_path):
    script = "import splinetools as st; st.register(); print(st.build_path([(0, 0, 0), (1, 0, 0)]).type)"
    try:
        done = program.run_without_installing(script, tmp_path)
    except program.NoWindow as reason:
        pytest.skip(str(reason))
    assert done.returncode == 0, done.stdout
    assert "CURVE" in done.stdout
