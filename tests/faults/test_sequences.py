import pytest

from tests.faults.user import run


@pytest.mark.parametrize("seed", range(4))
def test_a_random_user_meets_no_fault(seed, tmp_path, capfd):
    run(seed, 50, tmp_path)
    printed = "".join(capfd.readouterr())
    assert "Traceback" not in printed  # What a handler raises is only printed.
    assert "Dependency cycle" not in printed
