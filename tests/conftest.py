import contextlib
from functools import partial

import pytest


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A random four-layer llama that writes letters, so that its outputs reach a judge."""
    from speaking_models import save_speaking_model

    return save_speaking_model("llama", tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(scope="session", autouse=True)
def _work_outside_the_checkout(tmp_path_factory):
    """Snakemake keeps its records in the current folder."""
    with contextlib.chdir(tmp_path_factory.mktemp("work")):
        yield


@pytest.fixture
def check_golden(request):
    from golden import check

    return partial(check, renew=request.config.getoption("--renew-golden"))


def pytest_addoption(parser):
    parser.addoption("--renew-golden", action="store_true", help="write tests/fingerprints from this code's output")
