"""Faster float32 products on AMD CPUs. PyTorch's default library, MKL, leaves their AVX-512 units idle."""

from functools import cache, partial

import torch
from torch.nn import functional
from transformers.pytorch_utils import Conv1D


@cache
def prefers_onednn() -> bool:
    cpu: dict = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.backends.mkldnn.is_available() and "AMD" in cpu.get("cpu_name", "") and cpu.get("avx512_f", False)


def linear(hidden: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    if prefers_onednn() and hidden.is_cpu and hidden.dtype == torch.float32 and hidden.numel():
        return functional.linear(hidden.to_mkldnn(), weight, bias).to_dense()
    return functional.linear(hidden, weight, bias)


def use_fastest_products(network: torch.nn.Module) -> None:
    if not prefers_onednn() or any(not weight.is_cpu for weight in network.parameters()):
        return
    for module in network.modules():
        if type(module) is torch.nn.Linear:
            module.forward = partial(linear, weight=module.weight, bias=module.bias)
        elif type(module) is Conv1D:  # GPT-2's, which stores its weight transposed
            module.weight.data = module.weight.data.t().contiguous().t()
            module.forward = partial(linear, weight=module.weight.t(), bias=module.bias)
