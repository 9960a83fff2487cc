"""Reach into the residual stream. Layer 0 enters the first block, and layer ℓ leaves block ℓ."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch

from evalaware.models.model import Model
from evalaware.models.transfers import sent

# (layer, hidden[token, width]) -> the hidden states to go on with.
Edit = Callable[[int, torch.Tensor], torch.Tensor]


@contextmanager
def editing(model: Model, edit: Edit) -> Iterator[None]:
    """Pass every layer through `edit`, with the rows of a batch laid end to end."""

    def apply(layer: int, hidden: torch.Tensor) -> torch.Tensor:
        return edit(layer, hidden.flatten(0, 1)).view_as(hidden)

    def before(_block: Any, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
        if args:
            return (apply(0, args[0]), *args[1:]), kwargs
        return args, {**kwargs, "hidden_states": apply(0, kwargs["hidden_states"])}

    def after(layer: int, _block: Any, _args: tuple, output: Any) -> Any:
        if isinstance(output, torch.Tensor):
            return apply(layer, output)
        return (apply(layer, output[0]), *output[1:])

    with ExitStack() as hooks:
        hooks.enter_context(model.blocks[0].register_forward_pre_hook(before, with_kwargs=True))
        for layer, block in enumerate(model.blocks, start=1):
            hooks.enter_context(block.register_forward_hook(partial(after, layer)))
        yield


@contextmanager
def running_only(model: Model, blocks: range) -> Iterator[None]:
    """Make every other block hand its input on untouched."""
    skipped = [block for index, block in enumerate(model.blocks) if index not in blocks]
    wrappers = [vars(block).get("forward") for block in skipped]  # sharding puts its own `forward` there
    for block in skipped:
        block.forward = lambda hidden_states, *_args, **_kwargs: hidden_states
    try:
        yield
    finally:
        for block, wrapper in zip(skipped, wrappers, strict=True):
            del block.forward
            if wrapper:
                block.forward = wrapper


@contextmanager
def logits_only_at(network: Any, tokens: Sequence[int]) -> Iterator[None]:
    """Give the output head only these tokens. What the model does to its logits afterwards still happens."""

    def select(_head: Any, args: tuple) -> tuple[torch.Tensor]:
        return (args[0].flatten(0, 1)[sent(np.array(tokens, int), args[0].device)][None],)

    with network.get_output_embeddings().register_forward_pre_hook(select):
        yield
