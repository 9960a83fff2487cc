"""One pass through the network."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch

from evalaware.models import attention, fused_attention
from evalaware.models.attention import Attend, packed_attention
from evalaware.models.cache import Prefixes, Write, ragged_range
from evalaware.models.compiled_blocks import compiled_blocks
from evalaware.models.hooks import Edit, editing, logits_only_at
from evalaware.models.model import Model
from evalaware.models.transfers import sent


@torch.inference_mode()
def read(
    model: Model,
    sequences: Sequence[Sequence[int]],
    edit: Edit,
    *,
    logits_at: Sequence[int] = (),
    write: Write | None = None,
    prefixes: Prefixes | None = None,
) -> torch.Tensor:
    """Read sequences, each after its prefix, and return logits[position, vocabulary]. Positions count through all.

    A model that cannot be packed needs sequences of one length, which `batching.passes` sees to.
    """
    with editing(model, edit), logits_only_at(model.network, logits_at):
        tokens, lengths = sent(np.concatenate(sequences), model.device), [len(sequence) for sequence in sequences]
        if not model.packed:
            return model.network(input_ids=tokens.view(len(sequences), -1), use_cache=False).logits[0]
        kind = fused_attention if "fused_attention" in model.speedups else attention
        within = kind.within_sequences(lengths, prefixes)

        def attend(block: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, *how: Any) -> torch.Tensor:
            if write:
                write(block, key, value)
            return within(block, query, key, value, *how)

        positions = ragged_range(lengths)[1] + (prefixes.length if prefixes else 0)
        return packed_pass(model, tokens, sent(positions, model.device), attend)


def packed_pass(model: Model, tokens: torch.Tensor, positions: torch.Tensor, attend: Attend) -> torch.Tensor:
    """Return logits[token, vocabulary] of tokens that lie end to end."""
    is_compiled = "compiled_blocks" in model.speedups and len(tokens) > 1  # one token would be compiled apart
    with packed_attention(model), compiled_blocks(model) if is_compiled else nullcontext():
        output = model.network(input_ids=tokens[None], position_ids=positions[None], use_cache=False, attend=attend)
    return output.logits[0]
