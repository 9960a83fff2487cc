"""How much memory a batch may use beside the weights, and what it needs for each token."""

from math import floor

import psutil
import torch

from evalaware.config.base import Runtime
from evalaware.models.model import Model

SHARE_OF_FREE_GPU, SHARE_OF_FREE_MAIN = 0.85, 0.5
# Coarse, so that two runs on one machine get the same batches although free memory wavers.
STEP_GB = 0.25


def batch_memory_gb(runtime: Runtime, network: torch.nn.Module) -> float:
    """Return the setting, or for `auto` a share of what is free now that the weights are loaded."""
    if runtime.batch_memory_gb != "auto":
        return runtime.batch_memory_gb
    if gpus := {weight.device for weight in network.parameters() if weight.is_cuda}:
        torch.cuda.empty_cache()
        # Each GPU holds the keys and values of its own blocks, so the fullest one sets the limit.
        free_gb = SHARE_OF_FREE_GPU * len(gpus) * min(torch.cuda.mem_get_info(gpu)[0] for gpu in gpus) / 2**30
        return max(STEP_GB, STEP_GB * floor(free_gb / STEP_GB))
    # Main memory is shared with other jobs, so a job keeps to what it was planned with.
    weights_gb = sum(weight.numel() * weight.element_size() for weight in network.parameters()) / 1e9
    free_gb = min(runtime.planned_batch_gb(weights_gb), SHARE_OF_FREE_MAIN * psutil.virtual_memory().available / 2**30)
    return max(STEP_GB, STEP_GB * floor(free_gb / STEP_GB))


def cache_bytes_per_token(model: Model) -> int:
    per_block = getattr(model.config, "per_layer_config", None)
    numbers = 0
    for block in range(model.depth):
        config = per_block[block] if per_block else model.config
        heads = getattr(config, "num_attention_heads", None) or 1
        channels = getattr(config, "head_dim", None) or model.width // heads
        if searched := getattr(config, "block_configs", None):  # Nemotron's blocks differ, and many have no attention
            attention = searched[block].attention
            heads = 0 if attention.no_op or attention.replace_with_linear else heads // attention.n_heads_in_group
        else:
            heads = getattr(config, "num_key_value_heads", None) or heads
        numbers += 2 * channels * heads
    return numbers * model.network.dtype.itemsize
