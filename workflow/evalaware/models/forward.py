"""One pass through the network."""

from collections.abc import Sequence
from itertools import chain

import torch

from evalaware.models.attention import Attend, Prefixes, Store, packed_attention, within_sequences
from evalaware.models.hooks import Edit, editing, logits_only_at
from evalaware.models.model import Model


@torch.inference_mode()
def read(
    model: Model,
    sequences: Sequence[Sequence[int]],
    edit: Edit,
    *,
    logits_at: Sequence[int] = (),
    store: Store | None = None,
    prefixes: Prefixes | None = None,
) -> torch.Tensor:
    """Read sequences, each after its prefix, and return logits[position, vocabulary]. Positions count through all.

    A model that cannot be packed needs sequences of one length, which `batching.passes` sees to.
    """
    with editing(model, edit), logits_only_at(model.network, list(logits_at)):
        if not model.packed:
            tokens = torch.tensor([list(sequence) for sequence in sequences], device=model.device)
            return model.network(input_ids=tokens, use_cache=False).logits[0]
        lengths = [len(sequence) for sequence in sequences]
        first = prefixes.length if prefixes else 0
        positions = [first + position for length in lengths for position in range(length)]
        return _packed(model, list(chain(*sequences)), positions, within_sequences(lengths, store, prefixes))


@torch.inference_mode()
def step(model: Model, tokens: list[int], positions: list[int], edit: Edit, attend: Attend) -> torch.Tensor:
    """Read one more token of each row, and return logits[row, vocabulary]."""
    with editing(model, edit):
        return _packed(model, tokens, positions, attend)


def _packed(model: Model, tokens: list[int], positions: list[int], attend: Attend) -> torch.Tensor:
    input_ids, position_ids = torch.tensor([[tokens], [positions]], device=model.device)
    with packed_attention(model):
        output = model.network(input_ids=input_ids, position_ids=position_ids, use_cache=False, attend=attend)
    return output.logits[0]
