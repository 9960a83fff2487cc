"""A model in a notebook: loading it, and telling whether a direction is its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerBase

from evalaware.api.settings import LIBRARY, resolver, user_cache, validated
from evalaware.config.base import Runtime
from evalaware.config.library import with_settings
from evalaware.config.model import Model as ModelSettings
from evalaware.config.pins import pin_model
from evalaware.errors import UserError
from evalaware.models.adapters import active_adapters, active_digest
from evalaware.models.hooks import editing
from evalaware.models.loading import adopt
from evalaware.models.steering import Intervention, Steering
from evalaware.steps.checkpoint import Loaded, chat_format, load_checkpoint, source_of
from evalaware.steps.resolve import with_thinking
from evalaware.store.direction import Direction, SteeringVectors
from evalaware.type_checks import check_type


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """`network` and `tokenizer` are transformers' own. The layers are numbered 0 to `depth`."""

    id: str
    revision: str
    depth: int
    network: Any = field(repr=False)
    tokenizer: Any = field(repr=False)
    _loaded: Loaded = field(repr=False)
    _settings: ModelSettings = field(repr=False)
    _adapters: list[str] = field(repr=False)  # that were active when it was loaded

    @contextmanager
    def steered(self, steering: SteeringVectors | None) -> Iterator[None]:
        """Inside, every forward pass of `network` is steered at every position."""
        table = Steering(self._loaded.model, [intervention(self, steering)])
        with editing(self._loaded.model, lambda layer, hidden: table.of([0], len(hidden))(layer, hidden)):
            yield


def load(model: Any, tokenizer: Any = None, *, device: str = "auto", **settings: Any) -> LanguageModel:
    """Open a configured name, a hub id or a folder, of a model or of a LoRA adapter.

    Or take a transformers model and tokenizer, and change neither. `settings` are those of a model's file in
    `conf/model`, such as `dtype` or `system_prompt`.
    """
    runtime = validated(Runtime, {"device": str(device)})
    if isinstance(model, str | Path):
        if tokenizer is not None:
            raise UserError("Give a tokenizer only beside a transformers model that you have loaded.")
        own = resolver().model(validated(ModelSettings, with_settings(LIBRARY.model(model), settings)), "auto")
        checkpoint = load_checkpoint(own, runtime)
    else:
        if not (isinstance(tokenizer, PreTrainedTokenizerBase) and hasattr(model, "get_input_embeddings")):
            raise UserError("Give a name, a hub id or a folder, or else a transformers model and its tokenizer.")
        if model.get_output_embeddings() is None:
            raise UserError(f"A {type(model).__name__} has no output head. Load it with AutoModelForCausalLM.")
        if any(module.training for module in model.modules()):
            raise UserError("The model is in training mode, where dropout changes its states. Call its eval() first.")
        template = tokenizer.get_chat_template if tokenizer.chat_template else str
        own = with_thinking(_settings_of(model, settings), template)
        adopted = adopt(model, deepcopy(tokenizer), own.id, runtime)
        checkpoint = Loaded(own.name, adopted, chat_format(own, adopted.tokenizer))
    inner, adapters = checkpoint.model, active_adapters(checkpoint.model.network)
    return LanguageModel(*source_of(own), inner.depth, inner.network, inner.tokenizer, checkpoint, own, adapters)


def _settings_of(network: Any, given: dict[str, Any]) -> ModelSettings:
    """A model that `conf/model` knows by its id gets its settings from there, such as how it thinks."""
    source = network.config.name_or_path or type(network).__name__
    pins = pin_model(source, None, user_cache(), online=False) if Path(source, "config.json").is_file() else None
    weights = pins["weights"] if pins else getattr(network.config, "_commit_hash", None) or ""
    known = LIBRARY.model({"id": str(Path(source).resolve()) if pins else source})
    base = {"id": known["id"], "weights": weights, "adapter": digest} if (digest := active_digest(network)) else None
    return validated(ModelSettings, known | given | {"weights": weights, "base": base})


def check_model(model: LanguageModel) -> None:
    check_type("model", model, LanguageModel, "what ea.load returns")
    if active_adapters(model.network) != model._adapters:
        raise UserError("The network has other adapters switched on than when it was loaded. Call ea.load again.")


def check_fit(model: LanguageModel, direction: Direction) -> None:
    check_model(model)
    check_type("direction", direction, Direction, "what ea.fit_direction or ea.load_direction returns")
    (layers, width), own = direction.vectors.shape, model._loaded.model
    if (layers - 1, width) != (own.depth, own.width):
        raise UserError(
            f"The direction is for {direction.model}, with {layers - 1} layers of width {width}, "
            f"and {model.id} has {own.depth} of width {own.width}."
        )
    # A revision is the checkpoint's, if that is known, and then a + before each adapter's.
    (weights, *adapters), (fitted_weights, *fitted_adapters) = model.revision.split("+"), direction.revision.split("+")
    is_other = weights != fitted_weights if weights and fitted_weights else model.id != direction.model
    if is_other or adapters != fitted_adapters:
        raise UserError(
            f"The direction was fitted on {direction.model} ({direction.revision}), not on {model.id} "
            f"({model.revision}). To try it all the same, use direction.assume_fits(model)."
        )


def intervention(model: LanguageModel, steering: SteeringVectors | None) -> Intervention | None:
    if steering is None:
        return None
    check_type("steering", steering, SteeringVectors, "direction.at(layer, alpha), direction.ablate(layers) or None")
    check_fit(model, steering.direction)
    return Intervention(steering.vectors, steering.mode)
