import pytest

from skptg.io.reading import read_rows
from skptg.io.rows import InputFile


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.csv", bad=None, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(InputFile(path, **options), bad)

    return read
