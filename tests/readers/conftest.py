import pytest


@pytest.fixture
def file_of(tmp_path):
    """Write text or bytes to a new file, exactly as given."""

    def write(content, name="data"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
