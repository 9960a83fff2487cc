from types import SimpleNamespace

import pytest
import torch

from evalaware.config.base import Runtime
from evalaware.models.memory import batch_memory_gb

GB = 2**30


def network_of(*weights):
    """Each weight is its gigabytes and its device."""
    parameters = [
        SimpleNamespace(
            numel=lambda gb=gb: gb * 1e9, element_size=lambda: 1, device=device, is_cuda=device.startswith("cuda")
        )
        for gb, device in weights
    ]
    return SimpleNamespace(parameters=lambda: parameters)


@pytest.mark.parametrize(
    ("weights_gb", "available_gb", "expected"), [(0.5, 20, 2), (6.15, 20, 2.75), (6.15, 2.2, 1), (6.15, 0.1, 0.25)]
)
def test_a_cpu_takes_what_was_planned_or_half_of_what_is_free(weights_gb, available_gb, expected, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=available_gb * GB))
    assert batch_memory_gb(Runtime(), network_of((weights_gb, "cpu"))) == expected


def test_gpus_give_most_of_what_is_free_on_the_fullest(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: ({"cuda:0": 60, "cuda:1": 40}[gpu] * GB, 80 * GB))
    assert batch_memory_gb(Runtime(), network_of((16, "cuda:0"))) == 51
    assert batch_memory_gb(Runtime(), network_of((16, "cuda:0"), (36, "cuda:1"))) == 68
    assert batch_memory_gb(Runtime(batch_memory_gb=12), network_of((16, "cuda:0"))) == 12
