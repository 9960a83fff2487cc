import contextlib
import os
import shutil
from functools import partial

import pytest
from filelock import FileLock

if not shutil.which("nvidia-smi"):
    os.environ["TRITON_INTERPRET"] = "1"  # Triton reads it when it is first imported, which transformers may do


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Return a function that gives a named folder, which `make` fills once for all workers. Tests do not change it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if os.environ.get("PYTEST_XDIST_WORKER") else root

    def folder_named(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (done := root / f"{name}.done").exists():
                make(root / name)
                done.touch()
        return root / name

    return folder_named


@pytest.fixture(scope="session")
def tiny(made_once):
    """A random four-layer llama that writes letters, so that its outputs reach a judge."""

    def save(folder):
        from speaking_models import save_speaking_model

        save_speaking_model("llama", folder / "tiny")

    return made_once("models", save) / "tiny"


@pytest.fixture(scope="session")
def finished_smoke(made_once, tiny):
    """The config of the smoke study, finished on `tiny`. A test that changes anything takes `smoke_copy`."""
    from studies import configure, run_here

    words = ("study=smoke", f"models=[{tiny}]")
    return configure(*words, output=made_once("smoke", lambda output: run_here(*words, output=output)))


@pytest.fixture
def smoke_copy(finished_smoke, tmp_path):
    shutil.copytree(finished_smoke.output, tmp_path / "results")
    return finished_smoke.changed({"output": str(tmp_path / "results")})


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
