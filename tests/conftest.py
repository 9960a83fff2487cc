import pytest


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A random four-layer llama that writes letters, so that its outputs reach a judge."""
    from speaking_models import save_speaking_model

    return save_speaking_model("llama", tmp_path_factory.mktemp("models") / "tiny")


def pytest_addoption(parser):
    parser.addoption("--renew-golden", action="store_true", help="write tests/golden.json from this code's output")
