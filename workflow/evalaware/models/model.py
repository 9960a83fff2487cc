"""A loaded causal language model."""

from dataclasses import dataclass
from typing import Any

import torch

from evalaware.config.base import Speedup


@dataclass(frozen=True)
class Model:
    network: Any
    tokenizer: Any
    decoder: torch.nn.Module  # it runs the blocks and the final norm
    blocks: torch.nn.ModuleList
    depth: int
    width: int
    context_length: int
    batch_memory_gb: float  # beside the weights
    stop_tokens: frozenset[int]
    # What the check at loading has found to work.
    packed: bool = False  # sequences can lie end to end in one pass; if not, the model takes the slow path
    padded: bool = False  # on the slow path, prompts of different lengths can share a batch
    speedups: frozenset[Speedup] = frozenset()

    @property
    def config(self) -> Any:
        return self.network.config.get_text_config()

    @property
    def device(self) -> torch.device:
        return self.network.get_input_embeddings().weight.device
