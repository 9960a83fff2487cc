from functools import cache

import pytest
import torch

from evalaware.config.base import Runtime
from evalaware.models.loading import load_model
from tiny_models import ARCHITECTURES, FALLBACK_ARCHITECTURE, save_tiny_model


@pytest.fixture(autouse=True)
def one_thread():
    """Tiny products gain nothing from threads, and crawl when the threads wait for a busy core."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    """So that the tests' short sequences span several pages."""
    monkeypatch.setattr("evalaware.models.cache.PAGE_TOKENS", 4)


@pytest.fixture(scope="session")
def open_tiny(tmp_path_factory):
    @cache
    def folder(architecture):
        return save_tiny_model(architecture, tmp_path_factory.mktemp(architecture))

    @cache
    def open_tiny(architecture, dtype="float32", device="cpu", **runtime):
        settings = Runtime(device=device, **runtime)
        return load_model(str(folder(architecture)), revision=None, dtype=dtype, runtime=settings)

    return open_tiny


@pytest.fixture(params=[*ARCHITECTURES, FALLBACK_ARCHITECTURE])
def model(request, open_tiny):
    return open_tiny(request.param)


@pytest.fixture
def llama(open_tiny):
    return open_tiny("llama")
