"""What the Python API does, in plain hooks, steering-vectors and nnsight, each as fast as we could make it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from typing import Any

import torch

Push = tuple[int, torch.Tensor]  # a layer, and what is added there


class ReadEnoughError(Exception):
    pass


class PlainHooks:
    """It reads without the head and stops at the last layer that is wanted. Each row of a batch has its own vector."""

    mixes_pushes = True

    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network, self.tokenizer, self.blocks = network, tokenizer, network.model.layers

    def read(self, texts: Sequence[str], layers: Sequence[int]) -> list[torch.Tensor]:
        """Return states[text, token, width] for each layer, padded on the left."""
        inputs = self._inputs(texts)
        positions = (inputs["attention_mask"].cumsum(1) - 1).clamp(0)
        return self._states({**inputs, "position_ids": positions, "use_cache": False}, layers)

    def generate(self, texts: Sequence[str], pushes: Sequence[Push], tokens: int) -> list[str]:
        inputs = {**self._inputs(texts), "max_new_tokens": tokens, "do_sample": False}
        with self._steering(pushes):
            output = self.network.generate(**inputs)
        return self._texts(inputs, output)

    def _inputs(self, texts: Sequence[str]) -> Any:
        how = {"add_special_tokens": False, "padding": True, "padding_side": "left", "return_tensors": "pt"}
        return self.tokenizer(list(texts), **how).to(self.network.device)

    def _texts(self, inputs: dict[str, Any], output: torch.Tensor) -> list[str]:
        texts = self.tokenizer.batch_decode(output[:, inputs["input_ids"].shape[1] :])
        return [text.partition(self.tokenizer.eos_token)[0] for text in texts]

    def _states(self, inputs: dict[str, Any], layers: Sequence[int]) -> list[torch.Tensor]:
        found = []

        def keep(_block: Any, _args: Any, hidden: torch.Tensor) -> None:
            found.append(hidden)
            if len(found) == len(layers):
                raise ReadEnoughError

        with self._hooked(dict.fromkeys(layers, keep)), suppress(ReadEnoughError):
            self.network.model(**inputs)
        return found

    def _steering(self, pushes: Sequence[Push]) -> Any:
        return self._hooked({n: lambda _, __, h, added=added: h + added for n, added in _by_layer(pushes).items()})

    @contextmanager
    def _hooked(self, hooks: dict[int, Callable[..., Any]]) -> Iterator[None]:
        with ExitStack() as stack:
            for layer, hook in hooks.items():
                stack.enter_context(self.blocks[layer - 1].register_forward_hook(hook))
            yield


class SteeringVectors(PlainHooks):
    mixes_pushes = False

    def _states(self, inputs: dict[str, Any], layers: Sequence[int]) -> list[torch.Tensor]:
        from steering_vectors import record_activations

        with record_activations(self.network, clone_activations=False, layer_nums=[n - 1 for n in layers]) as found:
            self.network.model(**inputs)
        return [found[layer - 1][0] for layer in layers]

    def _steering(self, pushes: Sequence[Push]) -> Any:
        from steering_vectors import SteeringVector

        return SteeringVector({pushes[0][0] - 1: pushes[0][1]}).apply(self.network)


class Nnsight(PlainHooks):
    def __init__(self, network: Any, tokenizer: Any) -> None:
        from nnsight import TransformersModel

        super().__init__(network, tokenizer)
        self.traced = TransformersModel(network, task="text-generation", tokenizer=tokenizer)

    def _states(self, inputs: dict[str, Any], layers: Sequence[int]) -> list[torch.Tensor]:
        found = []
        with self.traced.trace(**inputs, logits_to_keep=1) as tracer:
            for layer in layers:
                found.append(self.traced.model.layers[layer - 1].output)
            tracer.stop()
        return found

    def generate(self, texts: Sequence[str], pushes: Sequence[Push], tokens: int) -> list[str]:
        inputs, added, outputs = self._inputs(texts), _by_layer(pushes), []
        with self.traced.generate(max_new_tokens=tokens, do_sample=False) as tracer:
            with tracer.invoke(**inputs):
                for _ in tracer.iter[:tokens]:
                    for layer in sorted(added):
                        self.traced.model.layers[layer - 1].output += added[layer]
            with tracer.invoke():
                outputs.append(tracer.result)
        return self._texts(inputs, outputs[0])


def installed() -> dict[str, type[PlainHooks]]:
    libraries = {"steering_vectors": SteeringVectors, "nnsight": Nnsight}
    return {"hooks": PlainHooks} | {name: peer for name, peer in libraries.items() if find_spec(name)}


def _by_layer(pushes: Sequence[Push]) -> dict[int, torch.Tensor]:
    """Return what each layer gets: [row, 1, width]."""
    return {n: torch.stack([vector * (layer == n) for layer, vector in pushes])[:, None] for n in dict(pushes)}
