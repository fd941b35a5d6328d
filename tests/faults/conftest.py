import pytest


@pytest.fixture(autouse=True, scope="module")
def _small_horizon():
    from tests.faults.stage import small_horizon

    with small_horizon():
        yield
