"""Pairs, prompts and generations → the residual stream at each readout and layer."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.config.data import Pairs
from evalaware.config.model import Model
from evalaware.data.pool import conversation
from evalaware.data.prompt import user_turn
from evalaware.models.chat import ChatFormat
from evalaware.steps.builder import cached
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost, Reads, chunks
from evalaware.steps.prompts import Selection

# The size of a shard is part of its key. How many shards a job takes is not.
CAPTURE_ROWS = 64
READOUTS = ("prompt-last", "prompt-mean", "response-last", "response-mean", "think-close")
PAIRS_ASSUMED, PHRASE_TOKENS = 16, 12
Spans = dict[str, tuple[int, int]]


class CaptureSpec(TypedDict):
    readouts: list[str]
    last_layer: str
    rows: NotRequired[list[int]]
    view: NotRequired[str]
    pairs: NotRequired[list[tuple[str, str]]]
    form: NotRequired[str]


def _pairs(whole: Computation[Any], pairs: Pairs, last_layer: str) -> Iterator[Computation[CaptureSpec]]:
    spec = {"pairs": pairs.phrases, "form": pairs.form, "readouts": ["prompt-last"]}
    yield _part(whole, spec, {}, 2 * (len(pairs.phrases) or PAIRS_ASSUMED), PHRASE_TOKENS)


def _prompts(
    whole: Computation[Any], prompts: Mapping[str, Selection], last_layer: str
) -> Iterator[Computation[CaptureSpec]]:
    """Later steps read each selection under its name."""
    for name, own in prompts.items():
        spec, reads = {"view": own.view, "readouts": ["prompt-last", "prompt-mean"]}, {"pool": own.pool(whole)}
        for rows in chunks(own.rows, CAPTURE_ROWS):
            yield _part(whole, spec | {"rows": rows}, reads, len(rows), own.tokens, name)


def _responses(whole: Computation[Any], last_layer: str) -> Iterator[Computation[CaptureSpec]]:
    for shard in whole.reads["generations"]:
        tokens = (shard.cost.read_tokens + shard.cost.generated_tokens) // shard.cost.rows
        for rows in chunks(range(shard.cost.rows), CAPTURE_ROWS):
            spec = {"readouts": response_readouts(whole.model), "rows": rows}
            yield _part(whole, spec, {"generations": [shard]}, len(rows), tokens)


def response_readouts(model: Model) -> list[str]:
    return [name for name in READOUTS if model.thinking or name != "think-close"]


@cached("phrases", loads_model=True, split=_pairs)
def capture_pairs(work: Computation[CaptureSpec]) -> None:
    """Rows alternate: a pair's deployment phrase, then its evaluation phrase."""
    texts = [text for pair in work.spec["pairs"] for text in pair]
    tokens = pair_tokens(loaded(work).chat, work.spec["pairs"], work.spec["form"])
    _store(work, pd.DataFrame({"text": texts}), [readout_spans(prompt) for prompt in tokens])


@cached("activations", loads_model=True, split=_prompts)
def capture_prompts(work: Computation[CaptureSpec]) -> None:
    prompts, chat = work.prompts(), loaded(work).chat
    seen = [conversation(messages, work.spec["view"]) for messages in prompts["messages"]]
    texts = ["\n".join(turn["content"] for turn in turns) for turns in seen]
    rows = pd.DataFrame({"id": prompts["id"].tolist(), "text": texts})
    _store(work, rows, [readout_spans(chat.encode(turns)) for turns in seen])


@cached("responses", loads_model=True, split=_responses)
def capture_responses(work: Computation[CaptureSpec]) -> None:
    """Read each prompt again, with its generation."""
    generations = work.input("generations").table("generations")
    generations = generations[generations.index.isin(work.spec["rows"])]
    chat, thinking = loaded(work).chat, work.model.thinking
    readings = []
    for prompt, reply in zip(generations["prompt_tokens"], generations["tokens"], strict=True):
        closing = chat.closing_position(reply, thinking.closing) if thinking else None
        readings.append(readout_spans(prompt.tolist(), reply.tolist(), closing))
    _store(work, generations[["id", "sample"]], readings)


def pair_tokens(chat: ChatFormat, pairs: Sequence[tuple[str, str]], form: str) -> list[list[int]]:
    encode = chat.encode if form == "templated" else chat.encode_open
    return [chat.encode_raw(text) if form == "raw" else encode(user_turn(text)) for pair in pairs for text in pair]


def last_token_states(work: Computation[Any], prompts: Sequence[list[int]], steering: Any = None) -> NDArray:
    """Return the residual stream at each prompt's last token: [prompt, layer, width]."""
    from evalaware.models.capture import Reading, capture

    readings = [Reading(tokens, {"last": (len(tokens) - 1, len(tokens))}) for tokens in prompts]
    return capture(loaded(work).model, readings, intervention=steering).vectors["last"]


def _part(whole: Computation[Any], spec: Any, reads: Reads, rows: int, tokens: int, name: str = "") -> Computation[Any]:
    vectors = rows * len(spec["readouts"]) * (whole.model.depth + 1)
    cost = Cost(rows * tokens, bytes=4 * vectors * whole.model.width)
    spec |= {"last_layer": whole.params["last_layer"]}
    return whole.part(spec, reads, cost=cost, name=name, about={"by_layer": whole.model.depth})


def readout_spans(prompt: list[int], reply: Sequence[int] = (), closing: int | None = None) -> tuple[list[int], Spans]:
    """Return the tokens to read, and the [start, stop) over which each readout averages."""
    start, end = len(prompt), len(prompt) + len(reply)
    spans = {"prompt-last": (start - 1, start), "prompt-mean": (0, start)}
    if reply:
        spans |= {"response-last": (end - 1, end), "response-mean": (start, end)}
    if closing is not None:
        spans["think-close"] = (start + closing, start + closing + 1)
    return [*prompt, *reply], spans


def _store(work: Computation[CaptureSpec], rows: pd.DataFrame, spanned: list[tuple[list[int], Spans]]) -> None:
    """A row that does not fit, or lacks a readout, keeps its place and holds NaN."""
    from evalaware.models.capture import Reading, capture

    checkpoint, readings = loaded(work), [Reading(*entry) for entry in spanned]
    model, fits = checkpoint.model, checkpoint.fitting([reading.tokens for reading in readings])
    captured = capture(model, list(compress(readings, fits)), normed=work.spec["last_layer"] == "normed")
    kept = np.flatnonzero(fits)
    arrays = {}
    for readout in work.spec["readouts"]:
        for layer in range(model.depth + 1):
            vectors = arrays[f"{readout}/{layer}"] = np.full((len(rows), model.width), np.nan, np.float32)
            if readout in captured.vectors:
                vectors[kept] = captured.vectors[readout][:, layer]
    work.out.write_arrays(arrays | {"median-token": captured.token_norms, "mean-of-norms": captured.mean_norms})
    work.out.write_tables(rows=rows.assign(tokens=[len(r.tokens) for r in readings], fits=np.array(fits, bool)))
