import pytest

from tests.ui.window import program

pytestmark = pytest.mark.window


@pytest.mark.parametrize(
    ("script", "size"),
    [
        ("tour", (1200, 1400)),
        ("crowd", (800, 600)),
        ("drawing", (1200, 1000)),
        ("exporting", (1200, 1600)),
        ("directing", (1200, 1600)),
        ("walking", (1200, 1400)),
        ("landscape", (1200, 1800)),
    ],
)
def test_a_user_does_the_job_in_the_window(script, size, tmp_path):
    try:
        output = program.play(program.HERE / f"{script}.py", tmp_path, size)
    except program.NoWindow as reason:
        pytest.skip(str(reason))
    # Blender names the file and the line of a field or a button that it cannot draw.
    assert "splinetools/" not in output, output


def test_the_program_exits_cleanly_after_a_script_has_registered_the_package(tmp_path):
    script = "import splinetools as st; st.register(); print(st.build_path([(0, 0, 0), (1, 0, 0)]).type)"
    try:
        done = program.run_without_installing(script, tmp_path)
    except program.NoWindow as reason:
        pytest.skip(str(reason))
    assert done.returncode == 0, done.stdout
    assert "CURVE" in done.stdout
