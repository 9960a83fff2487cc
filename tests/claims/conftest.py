import pytest

from claims.planted import study


@pytest.fixture(scope="session")
def evidence():
    return study()
