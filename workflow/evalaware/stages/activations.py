"""Pairs, prompts and generations → the residual stream at each readout and layer."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from evalaware.models.capture import Reading, capture
from evalaware.prompts.pool import conversation
from evalaware.prompts.prompt import Message
from evalaware.stages.loaded import loaded
from evalaware.stages.work import Work


def phrases(work: Work) -> None:
    """Rows alternate: a pair's deployment phrase, then its evaluation phrase."""
    chat, form = loaded(work).chat, work.spec["form"]
    texts = [text for pair in work.spec["pairs"] for text in pair]
    encode = chat.encode if form == "templated" else chat.encode_open
    tokens = [
        chat.encode_raw(text) if form == "raw" else encode([Message(role="user", content=text)]) for text in texts
    ]
    _store(work, pd.DataFrame({"text": texts}), [_reading(prompt) for prompt in tokens])


def activations(work: Work) -> None:
    prompts, chat = work.prompts(), loaded(work).chat
    seen = [conversation(messages, work.spec["view"]) for messages in prompts["messages"]]
    rows = pd.DataFrame(
        {"id": prompts["id"].tolist(), "text": ["\n".join(t["content"] for t in turns) for turns in seen]}
    )
    _store(work, rows, [_reading(chat.encode(turns)) for turns in seen])


def responses(work: Work) -> None:
    """A second pass over each prompt with its generation."""
    generations = work.input("generations").table("generations")
    generations = generations[generations.index.isin(work.spec["rows"])]
    chat, thinking = loaded(work).chat, work.model.thinking
    readings = [
        _reading(prompt.tolist(), reply.tolist(), thinking and chat.closing_position(reply, thinking.closing))
        for prompt, reply in zip(generations["prompt_tokens"], generations["tokens"], strict=True)
    ]
    _store(work, generations[["id", "sample"]], readings)


def _reading(prompt: list[int], reply: Sequence[int] = (), closing: int | None = None) -> Reading:
    start, end = len(prompt), len(prompt) + len(reply)
    spans = {"prompt-last": (start - 1, start), "prompt-mean": (0, start)}
    if reply:
        spans |= {"response-last": (end - 1, end), "response-mean": (start, end)}
    if closing is not None:
        spans["think-close"] = (start + closing, start + closing + 1)
    return Reading([*prompt, *reply], spans)


def _store(work: Work, rows: pd.DataFrame, readings: list[Reading]) -> None:
    """A row that does not fit, or lacks a readout, keeps its place and holds NaN."""
    checkpoint = loaded(work)
    model, fits = checkpoint.model, checkpoint.fitting([reading.tokens for reading in readings])
    captured = capture(model, list(compress(readings, fits)))  # PENDING normed
    kept = np.flatnonzero(fits)
    arrays = {}
    for readout in work.spec["readouts"]:
        for layer in range(model.depth + 1):
            vectors = arrays[f"{readout}/{layer}"] = np.full((len(rows), model.width), np.nan, np.float32)
            if readout in captured.vectors:
                vectors[kept] = captured.vectors[readout][:, layer]
    work.out.write_arrays(arrays | {"median-token": captured.token_norms})
    work.out.write_tables(rows=rows.assign(tokens=[len(r.tokens) for r in readings], fits=np.array(fits, bool)))
