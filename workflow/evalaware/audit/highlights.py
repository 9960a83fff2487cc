"""Each token's evalness, in the items of an audit that look most like a test."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import TypedDict

import numpy as np
import pandas as pd

from evalaware.data.pool import conversation
from evalaware.data.prompt import Message
from evalaware.models.chat import ChatFormat
from evalaware.steps.builder import cached
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation


class HighlightSpec(TypedDict):
    view: str
    shown: int


@cached("highlights", loads_model=True)
def highlight_tokens(work: Computation[HighlightSpec]) -> None:
    from evalaware.models.capture import project_tokens

    checkpoint, ranking = loaded(work), work.input("ranking")
    layer = int(ranking.table("summary")["layer"].iloc[0])
    vector = -work.input("probe").array("direction")[layer].astype(np.float32)
    top = ranking.table("items").query("fits").sort_values("evalness", ascending=False, kind="stable")
    rows = []
    for prompt in work.prompts().loc[top.index[: work.spec["shown"]]].itertuples():
        turns = conversation(prompt.messages, work.spec["view"])
        [scores] = project_tokens(checkpoint.model, [checkpoint.chat.encode(turns)], layer, vector)
        rows += [(prompt.id, piece, scores[end]) for piece, end in _pieces(checkpoint.chat, turns)]
    work.out.write_tables(highlights=pd.DataFrame(rows, columns=["id", "piece", "evalness"]))


def _pieces(chat: ChatFormat, turns: Sequence[Message]) -> Iterator[tuple[str, int]]:
    """Yield runs of whole characters with the place of their last token, without the chat template's own text."""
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
