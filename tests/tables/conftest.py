import pytest

from tables.records import Records


@pytest.fixture
def records(tmp_path):
    return Records(tmp_path)
