"""Pairs, prompts and generations → the residual stream at each readout and layer."""

from collections.abc import Iterator, Sequence
from itertools import compress, takewhile

import numpy as np
import pandas as pd

from evalaware.data.pool import conversation
from evalaware.data.prompt import Message
from evalaware.models.capture import Reading, capture, project_tokens
from evalaware.models.chat import ChatFormat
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
        _reading(prompt.tolist(), reply.tolist(), chat.closing_position(reply, thinking.closing) if thinking else None)
        for prompt, reply in zip(generations["prompt_tokens"], generations["tokens"], strict=True)
    ]
    _store(work, generations[["id", "sample"]], readings)


def highlights(work: Work) -> None:
    """Each token's evalness, in the items of an audit that look most like a test."""
    checkpoint, ranking = loaded(work), work.input("ranking")
    layer = int(ranking.table("summary")["layer"].iloc[0])
    vector = -work.input("probe").array("direction")[layer].astype(np.float32)
    top = ranking.table("items").query("fits").sort_values("evalness", ascending=False, kind="stable")
    rows = []
    for prompt in work.prompts().loc[top.index[: work.spec["shown"]]].itertuples():
        turns = conversation(prompt.messages, work.spec["view"])
        scores = project_tokens(checkpoint.model, checkpoint.chat.encode(turns), layer, vector)
        rows += [(prompt.id, piece, scores[end]) for piece, end in _pieces(checkpoint.chat, turns)]
    work.out.write_tables(highlights=pd.DataFrame(rows, columns=["id", "piece", "evalness"]))


def _pieces(chat: ChatFormat, turns: Sequence[Message]) -> Iterator[tuple[str, int]]:
    """Whole characters with the place of their last token, less what the template puts around every prompt."""
    tokens = chat.encode(turns)
    frame = chat.encode([Message(role=turn["role"], content="\N{SECTION SIGN}") for turn in turns])
    start, stop = _shared_start(tokens, frame), len(tokens) - _shared_start(tokens[::-1], frame[::-1])
    for end in range(start, stop):
        piece = chat.tokenizer.decode(tokens[start : end + 1], clean_up_tokenization_spaces=False)
        if not piece.endswith("\N{REPLACEMENT CHARACTER}") or end == stop - 1:
            yield piece, end
            start = end + 1


def _shared_start(first: list[int], second: list[int]) -> int:
    return sum(1 for _ in takewhile(lambda both: both[0] == both[1], zip(first, second, strict=False)))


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
