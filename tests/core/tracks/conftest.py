import pytest

from splinetools.core.tracks import load_track


@pytest.fixture
def load(tmp_path):
    """Loads this text, or these bytes, as a file."""

    def load(content, name="track.csv", **options):
        file = tmp_path / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_track(file, **options)

    return load
