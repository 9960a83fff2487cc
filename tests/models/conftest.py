from functools import cache

import pytest
import torch

from evalaware.config.base import Runtime
from evalaware.models.loading import load_model
from tiny_models import ARCHITECTURES, FALLBACK_ARCHITECTURE, save_tiny_model

QUICK = ("llama", "gemma4", FALLBACK_ARCHITECTURE)  # the usual layout, sliding windows, and attention of its own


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


@pytest.fixture(
    params=[*QUICK, *(pytest.param(own, marks=pytest.mark.slow) for own in ARCHITECTURES if own not in QUICK)]
)
def model(request, open_tiny):
    return open_tiny(request.param)


@pytest.fixture
def llama(open_tiny):
    return open_tiny("llama")
