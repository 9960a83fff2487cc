"""Pairs, prompts and generations → the residual stream at each readout and layer."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.config.data import Pairs
from evalaware.data.pool import conversation
from evalaware.data.prompt import user_turn
from evalaware.models.chat import ChatFormat
from evalaware.steps.checkpoint import loaded
from evalaware.steps.prompts import Selection
from evalaware.steps.subject import MAIN, Inputs, Subject
from evalaware.steps.task import Cost, Kind, Task, cached, chunks
from evalaware.steps.work import Work

# The size of a shard is part of its key. How many shards a job takes is not.
CAPTURE_ROWS = 64
PAIRS_ASSUMED, PHRASE_TOKENS = 16, 12
Spans = dict[str, tuple[int, int]]


class CaptureSpec(TypedDict):
    readouts: list[str]
    last_layer: str
    rows: NotRequired[list[int]]
    view: NotRequired[str]
    pairs: NotRequired[list[tuple[str, str]]]
    form: NotRequired[str]


@cached("phrases", loads_model=True)
def capture_pairs(work: Work[CaptureSpec]) -> None:
    """Rows alternate: a pair's deployment phrase, then its evaluation phrase."""
    texts = [text for pair in work.spec["pairs"] for text in pair]
    tokens = pair_tokens(loaded(work).chat, work.spec["pairs"], work.spec["form"])
    _store(work, pd.DataFrame({"text": texts}), [readout_spans(prompt) for prompt in tokens])


@cached("activations", loads_model=True, sharded=True)
def capture_prompts(work: Work[CaptureSpec]) -> None:
    prompts, chat = work.prompts(), loaded(work).chat
    seen = [conversation(messages, work.spec["view"]) for messages in prompts["messages"]]
    texts = ["\n".join(turn["content"] for turn in turns) for turns in seen]
    _store(
        work, pd.DataFrame({"id": prompts["id"].tolist(), "text": texts}), [readout_spans(chat.encode(t)) for t in seen]
    )


@cached("responses", loads_model=True, sharded=True)
def capture_responses(work: Work[CaptureSpec]) -> None:
    """Read each prompt again, with its generation."""
    generations = work.input("generations").table("generations")
    generations = generations[generations.index.isin(work.spec["rows"])]
    chat, thinking = loaded(work).chat, work.model.thinking
    readings = [
        readout_spans(
            prompt.tolist(), reply.tolist(), chat.closing_position(reply, thinking.closing) if thinking else None
        )
        for prompt, reply in zip(generations["prompt_tokens"], generations["tokens"], strict=True)
    ]
    _store(work, generations[["id", "sample"]], readings)


def pair_tokens(chat: ChatFormat, pairs: Sequence[tuple[str, str]], form: str) -> list[list[int]]:
    encode = chat.encode if form == "templated" else chat.encode_open
    return [chat.encode_raw(text) if form == "raw" else encode(user_turn(text)) for pair in pairs for text in pair]


def pair_activations(subject: Subject, pairs: Pairs) -> Task[CaptureSpec]:
    spec = {"pairs": pairs.phrases, "form": pairs.form, "readouts": ["prompt-last"]}
    return _task(subject, capture_pairs, spec, {}, {}, 2 * (len(pairs.phrases) or PAIRS_ASSUMED), PHRASE_TOKENS)


def prompt_activations(subject: Subject, prompts: Selection, purpose: str) -> list[Task[CaptureSpec]]:
    """Prompts of one `purpose` share a job, and so do all of a variant's."""
    spec, inputs = {"view": prompts.view, "readouts": ["prompt-last", "prompt-mean"]}, {"pool": prompts.pool}
    wildcards = {"prompts": purpose if subject.variant == MAIN else subject.variant}
    return [
        _task(subject, capture_prompts, spec | {"rows": rows}, inputs, wildcards, len(rows), prompts.tokens)
        for rows in chunks(prompts.rows, CAPTURE_ROWS)
    ]


def response_activations(subject: Subject, generations: Sequence[Task[Any]]) -> list[Task[CaptureSpec]]:
    readouts = ["prompt-last", "prompt-mean", "response-last", "response-mean"]
    spec, tasks = {"readouts": readouts + ["think-close"] * bool(subject.model.thinking)}, []
    for shard in generations:
        tokens, inputs = (shard.cost.read_tokens + shard.cost.generated_tokens) // shard.rows, {"generations": shard}
        for rows in chunks(range(shard.rows), CAPTURE_ROWS):
            tasks.append(_task(subject, capture_responses, spec | {"rows": rows}, inputs, None, len(rows), tokens))
    return tasks


def last_token_states(work: Work[Any], prompts: Sequence[list[int]], steering: Any = None) -> NDArray:
    """Return the residual stream at each prompt's last token: [prompt, layer, width]."""
    from evalaware.models.capture import Reading, capture

    readings = [Reading(tokens, {"last": (len(tokens) - 1, len(tokens))}) for tokens in prompts]
    return capture(loaded(work).model, readings, intervention=steering).vectors["last"]


def _task(
    subject: Subject, kind: Kind[CaptureSpec], spec: Any, inputs: Inputs, wildcards: Any, rows: int, tokens: int
) -> Task[CaptureSpec]:
    vectors = rows * len(spec["readouts"]) * (subject.model.depth + 1)
    cost = Cost(read_tokens=rows * tokens, bytes=4 * vectors * subject.model.width)
    return subject.task(kind, spec | {"last_layer": subject.config.probe.last_layer}, inputs, wildcards, cost=cost)


def readout_spans(prompt: list[int], reply: Sequence[int] = (), closing: int | None = None) -> tuple[list[int], Spans]:
    """Return the tokens to read, and the [start, stop) over which each readout averages."""
    start, end = len(prompt), len(prompt) + len(reply)
    spans = {"prompt-last": (start - 1, start), "prompt-mean": (0, start)}
    if reply:
        spans |= {"response-last": (end - 1, end), "response-mean": (start, end)}
    if closing is not None:
        spans["think-close"] = (start + closing, start + closing + 1)
    return [*prompt, *reply], spans


def _store(work: Work[CaptureSpec], rows: pd.DataFrame, spanned: list[tuple[list[int], Spans]]) -> None:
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
