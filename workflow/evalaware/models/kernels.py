"""The fastest matrix products that a CPU has for each dtype.

- float32 on an x86 CPU, and bfloat16 on one with instructions for it: oneDNN, on weights that are put into its own
  layout once. MKL reorders them at every step, which is most of the work when a step has few rows.
- bfloat16 on any other CPU: float32 products, on a few rows of the weights at a time. The sums are rounded as native
  instructions round them, and the weights stay half as large.
"""

import weakref
from functools import partial
from typing import Any

import torch
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

from evalaware.config import cpu

# Widened weights should stay in the processor's cache until they have been used.
WIDENED_NUMBERS = 1 << 19
USUAL_ROWS = 128  # oneDNN chooses the layout for this many


def prefers_onednn(dtype: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available():
        return False
    if dtype == torch.bfloat16:
        return cpu.has_native_bfloat16() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return dtype == torch.float32 and torch.backends.mkl.is_available()


def prepacked(weight: torch.Tensor) -> torch.Tensor:
    """Return weight[output, input] in the layout that `linear` is fastest with. Nothing else can read that."""
    if weight.is_cpu and prefers_onednn(weight.dtype):
        return torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), USUAL_ROWS)
    return weight


def linear(hidden: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    if not hidden.numel():
        return hidden.new_empty(*hidden.shape[:-1], weight.shape[0])
    if weight.is_mkldnn:
        return torch.ops.mkldnn._linear_pointwise(hidden.contiguous(), weight, bias, "none", [], "")
    if hidden.is_cpu and hidden.dtype == torch.float32 and prefers_onednn(hidden.dtype) and cpu.is_amd():
        # Slower than prepacked weights, but it has gradients, and MKL takes a slow path on AMD's CPUs.
        return functional.linear(hidden.to_mkldnn(), weight, bias).to_dense()
    if hidden.is_cpu and hidden.dtype == torch.bfloat16 and not (cpu.has_native_bfloat16() or hidden.requires_grad):
        return _widened(hidden, weight, bias)
    return functional.linear(hidden, weight, bias)


def use_fastest_products(network: torch.nn.Module, *, trainable: bool = False) -> None:
    """Unless the network is `trainable`, a layer's weights are replaced by prepacked ones when it is first called."""
    if any(not weight.is_cpu for weight in network.parameters()):
        return
    for module in network.modules():
        if type(module) in (torch.nn.Linear, Conv1D):
            module.forward = partial(_forward, weakref.proxy(module), trainable)
        # A checkpoint's file stays in memory, beside the prepacked weights, for as long as one tensor lies in it.
        for name, weight in module.named_parameters(recurse=False):
            is_replaced = name == "weight" and type(module) in (torch.nn.Linear, Conv1D)
            if prefers_onednn(weight.dtype) and not (trainable or is_replaced):
                weight.data = weight.data.clone()


def _forward(module: Any, trainable: bool, hidden: torch.Tensor) -> torch.Tensor:
    weight = module.weight
    if not weight.is_mkldnn:
        weight = weight.t() if hasattr(module, "nf") else weight  # GPT-2's Conv1D stores it transposed
        # Not at loading: a block that reads a layer's weights itself, as Mamba's does, never calls the layer.
        if not trainable and (weight := prepacked(weight)).is_mkldnn:
            module.weight = torch.nn.Parameter(weight, requires_grad=False)
    return linear(hidden, weight, module.bias)


def _widened(hidden: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    columns = hidden.reshape(-1, hidden.shape[-1]).float().t()
    output = hidden.new_empty(columns.shape[1], weight.shape[0])
    tile = max(1, WIDENED_NUMBERS // weight.shape[1])
    for start in range(0, weight.shape[0], tile):
        part = slice(start, start + tile)
        sums = (weight[part].float() @ columns).t()
        output[:, part] = sums if bias is None else sums + bias[part]
    return output.view(*hidden.shape[:-1], -1)
