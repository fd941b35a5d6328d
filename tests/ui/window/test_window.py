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
