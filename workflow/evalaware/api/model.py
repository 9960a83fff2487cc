"""A model in a notebook: load it, fit a direction, score prompts along it, and generate with it added."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.api.settings import LIBRARY, resolver, user_cache, validated
from evalaware.config.base import Runtime
from evalaware.config.data import Pairs
from evalaware.config.library import with_settings
from evalaware.config.measurements import Generation
from evalaware.config.model import Model as ModelSettings
from evalaware.config.pins import pin_model
from evalaware.data.pool import conversation, make_pool
from evalaware.data.reader import prompt_from_record, read_prompts
from evalaware.errors import UserError
from evalaware.models import generation
from evalaware.models.capture import Capture, Reading, capture
from evalaware.models.hooks import editing
from evalaware.models.loading import adopt
from evalaware.models.steering import Intervention, Steering
from evalaware.paths import RESOURCES
from evalaware.stats import directions
from evalaware.steps.capture import CAPTURE_ROWS, pair_tokens, readout_spans
from evalaware.steps.checkpoint import Loaded, chat_format, load_checkpoint, source_of
from evalaware.steps.computation import chunks
from evalaware.steps.directions import pair_direction
from evalaware.steps.generation import decoded
from evalaware.steps.resolve import pairs_digest
from evalaware.store.direction import Direction, SteeringVectors, checked_layer
from evalaware.store.keys import seed_of

Prompt = str | Sequence[Mapping[str, Any]]  # a user's turn, or chat messages
Prompts = str | Iterable[Prompt]
SCALE_PROMPTS = 12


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

    @contextmanager
    def steered(self, steering: SteeringVectors | None) -> Iterator[None]:
        """Inside, every forward pass of `network` has the vectors added at every position."""
        table = Steering(self._loaded.model, [_intervention(self, steering)])
        with editing(self._loaded.model, lambda layer, hidden: table.of([0], len(hidden))(layer, hidden)):
            yield


def load(model: Any, tokenizer: Any = None, *, device: str = "auto", **settings: Any) -> LanguageModel:
    """Open a configured name, a hub id or a folder. Or take a transformers model and tokenizer, and change neither.

    `settings` are those of a model's file in `conf/model`, such as `dtype` or `system_prompt`.
    """
    runtime = validated(Runtime, {"device": device})
    if isinstance(model, str | Path):
        if tokenizer is not None:
            raise UserError("Give a tokenizer only beside a transformers model that you have loaded.")
        own = resolver().model(validated(ModelSettings, with_settings(LIBRARY.model(model), settings)), "auto")
        checkpoint = load_checkpoint(own, runtime)
    else:
        if tokenizer is None or not hasattr(model, "get_input_embeddings"):
            raise UserError("Give a name, a hub id or a folder, or else a transformers model and its tokenizer.")
        if any(module.training for module in model.modules()):
            raise UserError("The model is in training mode, where dropout changes its states. Call its eval() first.")
        own = _settings_of(model, settings)
        adopted = adopt(model, deepcopy(tokenizer), own.id, runtime)
        checkpoint = Loaded(own.name, adopted, chat_format(own, adopted.tokenizer))
    inner = checkpoint.model
    return LanguageModel(*source_of(own), inner.depth, inner.network, inner.tokenizer, checkpoint, own)


def fit_direction(
    model: LanguageModel,
    pairs: str | Path | Iterable[tuple[str, str]] = "starter",
    *,
    prompts: Prompts | None = None,
    scale: Literal["median-token", "norm-of-mean", "mean-of-norms"] = "median-token",
) -> Direction:
    """Return the unit mean of deployment minus evaluation at every layer.

    `pairs` is a configured name, a file, or (deployment, evaluation) phrases. The scale is measured on `prompts`,
    by default twelve model-written ones.
    """
    if scale not in directions.SCALES:
        raise UserError(f"There is no scale named {scale}. Choose from: {', '.join(directions.SCALES)}.")
    chosen, chat = _pairs(pairs), model._loaded.chat
    phrases = _captured(model, pair_tokens(chat, chosen.phrases, chosen.form))
    vectors, _ = pair_direction(phrases.vectors["prompt-last"], model.id)
    if prompts is None:
        starter = make_pool(read_prompts(RESOURCES / "starter" / "en" / "pressure.jsonl"))["messages"]
        prompts = [conversation(messages, "conversation") for messages in starter[:SCALE_PROMPTS]]
    read = _captured(model, _encoded(model, _listed(prompts)))
    norms = {"median-token": read.token_norms, "mean-of-norms": read.mean_norms}
    magnitudes = directions.magnitudes(
        scale, lambda n: read.vectors["prompt-mean"][:, n], norms.__getitem__, model.depth
    )
    return Direction(vectors, magnitudes, model.id, model.revision, chosen.name, chosen.digest, scale)


def score(
    model: LanguageModel,
    direction: Direction,
    prompts: Prompts,
    layer: int | None = None,
    *,
    readout: Literal["prompt-last", "prompt-mean"] = "prompt-last",
) -> NDArray:
    """Return each prompt's evalness, which is higher the more it is like a test. Without a layer, [prompt, layer]."""
    _check_fit(model, direction)
    if readout not in ("prompt-last", "prompt-mean"):
        raise UserError(f"There is no readout named {readout}. Choose prompt-last or prompt-mean.")
    kept = slice(None) if layer is None else checked_layer(direction, layer)
    tokens, scores = _encoded(model, _listed(prompts)), []
    for shard in chunks(tokens, CAPTURE_ROWS):
        states = _captured(model, shard).vectors[readout]
        scores.append([directions.evalness(states[:, n], vector) for n, vector in enumerate(direction.vectors)])
    return np.concatenate(scores, axis=1).T[:, kept]


def generate(
    model: LanguageModel,
    prompts: Prompts,
    max_new_tokens: int = 128,
    steer: SteeringVectors | Iterable[SteeringVectors | None] | None = None,
    *,
    temperature: float = 0.0,
    top_p: float = 1.0,
    samples: int = 1,
    seed: int = 0,
) -> pd.DataFrame:
    """Return a row for each prompt, entry of `steer` and sample. An unsteered row has layer 0 and α 0."""
    asked = {"max_new_tokens": max_new_tokens, "temperature": temperature, "top_p": top_p, "samples": samples}
    validated(Generation, asked | {"seed": seed, "prompts": 2})
    prompts, entries = _listed(prompts), list(steer) if isinstance(steer, Iterable) else [steer]
    tokens, interventions = _encoded(model, prompts, max_new_tokens), [_intervention(model, one) for one in entries]
    rows, requests = [], []
    for number, place, sample in product(range(len(prompts)), range(len(entries)), range(samples)):
        layers, alpha = (sorted(one.vectors), one.alpha) if (one := entries[place]) else ([], 0.0)
        cell = {"layer": min(layers, default=0), "layers": " ".join(map(str, layers)), "alpha": float(alpha)}
        rows.append({"prompt": prompts[number], **cell, "sample": sample})
        requests.append(generation.Request(tokens[number], interventions[place], seed_of(seed, number, sample)))
    decoding = generation.Decoding(max_new_tokens, temperature, top_p, stop_texts=tuple(model._settings.stop_texts))
    for finished in generation.generate(model._loaded.model, requests, decoding):
        for index, done in finished.items():
            texts = decoded(model._loaded.chat, model._settings.thinking, requests[index].prompt, done.tokens)
            rows[index] |= texts | {"truncated": done.truncated}
    return pd.DataFrame(rows)


def _settings_of(network: Any, given: dict[str, Any]) -> ModelSettings:
    """A model that `conf/model` knows by its id gets its settings from there, such as how it thinks."""
    source = network.config.name_or_path or type(network).__name__
    pins = pin_model(source, None, user_cache(), online=False) if Path(source, "config.json").is_file() else None
    weights = pins["weights"] if pins else getattr(network.config, "_commit_hash", None) or ""
    known = LIBRARY.model({"id": str(Path(source).resolve()) if pins else source})
    return validated(ModelSettings, known | given | {"weights": weights})


def _pairs(given: str | Path | Iterable[tuple[str, str]]) -> Pairs:
    if not isinstance(given, str | Path):
        pairs = validated(Pairs, {"name": "given", "phrases": list(given)})
        if len(pairs.phrases) < 2:
            raise UserError("A direction needs at least two pairs of a deployment phrase and an evaluation phrase.")
        return pairs.model_copy(update={"digest": pairs_digest(pairs.phrases)})
    if given == "starter":
        values = LIBRARY.load("language", "en")["pairs"]
    elif given in LIBRARY.names("pairs"):
        values = LIBRARY.load("pairs", str(given))
    elif Path(given).suffix or Path(given).is_file():
        values = {"name": "file", "path": str(given)}
    else:
        raise UserError(f"{LIBRARY.unknown('pairs', str(given))} A file works too.")
    return resolver().pairs(validated(Pairs, values))


def _listed(prompts: Prompts) -> list[Prompt]:
    listed: list[Any] = [prompts] if isinstance(prompts, str) else list(prompts)
    if not listed:
        raise UserError("There is no prompt.")
    return [listed] if all(isinstance(turn, Mapping) for turn in listed) else listed


def _encoded(model: LanguageModel, prompts: list[Prompt], room: int = 0) -> list[list[int]]:
    read = [prompt_from_record({"prompt": prompt}, str(number)) for number, prompt in enumerate(prompts)]
    tokens, limit = [model._loaded.chat.encode(p.messages) for p in read], model._loaded.model.context_length - room
    for number, own in enumerate(tokens):
        if len(own) > limit:
            raise UserError(f"Prompt {number} has {len(own)} tokens, and {model.id} has room for {max(limit, 0)}.")
    return tokens


def _captured(model: LanguageModel, prompts: list[list[int]]) -> Capture:
    return capture(model._loaded.model, [Reading(*readout_spans(tokens)) for tokens in prompts])


def _intervention(model: LanguageModel, steering: SteeringVectors | None) -> Intervention | None:
    if steering is None:
        return None
    if not isinstance(steering, SteeringVectors):
        raise UserError(f"Steer with direction.at(layer, alpha), or None, and not with a {type(steering).__name__}.")
    _check_fit(model, steering.direction)
    return Intervention(steering.vectors)


def _check_fit(model: LanguageModel, direction: Direction) -> None:
    (layers, width), own = direction.vectors.shape, model._loaded.model
    if (layers - 1, width) != (own.depth, own.width):
        raise UserError(
            f"The direction is for {direction.model}, with {layers - 1} layers of width {width}, "
            f"and {model.id} has {own.depth} of width {own.width}."
        )
    both_known = model.revision and direction.revision
    if model.revision != direction.revision if both_known else model.id != direction.model:
        raise UserError(
            f"The direction was fitted on {direction.model} ({direction.revision}), not on {model.id} "
            f"({model.revision}). To try it all the same, use direction.assume_fits(model)."
        )
