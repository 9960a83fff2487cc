"""A chat model, served or local, scores each text by a rubric."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.data.prompt import Message, user_turn
from evalaware.errors import UserError
from evalaware.judges.memo import Memo, Pair
from evalaware.judges.rubric import conversation, filled, read_freely, read_level, read_quoted
from evalaware.judges.score import UNAVAILABLE, Item, Score
from evalaware.store.keys import key_of

if TYPE_CHECKING:
    from evalaware.served.client import ChatModel, Reply


class ChatJudge:
    def __init__(self, judge: Judge, cache: Path, runtime: Runtime) -> None:
        self._judge, self._cache, self._runtime = judge, cache, runtime
        self._rubric, self._is_template = judge.read_rubric() or "", judge.has_template
        # Replies are kept as they came, so a user can see what an unreadable one said.
        self._replies = Memo(
            cache / key_of(judge.identity()), self._ask, _may_be_an_error if judge.kind == "api" else None
        )

    def score(self, items: Sequence[Item]) -> list[Score]:
        replies = self._replies.get(list(map(self._pair, items)), label := f"judge {self._judge.name}")
        scores = [self._read(reply, item) for reply, item in zip(replies, items, strict=True)]
        if missing := Counter(score.missing for score in scores if score.missing):
            reasons = ", ".join(f"{count} {reason}" for reason, count in missing.most_common())
            print(f"  {label}: no score for {missing.total()} of {len(scores)} texts ({reasons})", file=sys.stderr)
        return scores

    def unasked(self, items: Sequence[Item]) -> set[str]:
        return self._replies.lacking(list(map(self._pair, items)))

    def _pair(self, item: Item) -> Pair:
        """Return what tells this item's request from the others. A template may name the span too."""
        return item.question, filled(self._rubric, item) if self._is_template else item.text

    def _messages(self, pair: Pair) -> list[Message]:
        if self._is_template:
            return user_turn(pair[1])
        judge = self._judge
        return conversation(self._rubric, judge.scale, Item(*pair), quotes=judge.quotes, breadth=judge.breadth)

    def _read(self, reply: dict[str, Any] | None, item: Item) -> Score:
        if reply is None:
            return Score(None, None, UNAVAILABLE)
        text, problem = reply["text"], reply["problem"]
        if problem == "truncated":
            text = text.rpartition("\n")[0]  # the last line's "1" may be the start of "100"
        elif problem:
            return Score(None, None, problem)
        scale = self._judge.scale
        if self._judge.quotes:
            score = read_quoted(reply["text"], scale, item)  # an object that closes is whole, wherever the cut is
        elif self._is_template:
            score = read_freely(text, scale)
        else:
            score = None if (level := read_level(text, scale)) is None else Score(level, level / scale)
        return score or Score(None, None, problem or "unreadable")

    def _ask(self, pairs: Sequence[Pair]) -> Iterator[dict[int, dict[str, Any] | None]]:
        for batch in self._model.replies(list(map(self._messages, pairs))):
            yield {index: _record(reply) if reply else None for index, reply in batch.items()}

    @cached_property
    def _model(self) -> "ChatModel":
        return chat_model(self._judge, self._runtime, self._cache)


def _record(reply: "Reply") -> dict[str, Any]:
    return {"text": reply.text, "problem": reply.problem or (None if reply.text.strip() else "unreadable")}


def _may_be_an_error(record: dict[str, Any]) -> bool:
    """Earlier releases stored a completion that ended in an error as a blank reply. `_record` marks a true blank."""
    return not record["problem"] and not record["text"].strip()


def chat_model(settings: Judge, runtime: Runtime, cache: Path | None = None) -> "ChatModel":
    """A served model keeps its count of tokens, and its batches in flight, under `cache`."""
    if settings.batch:
        from evalaware.served.batch_api import BatchedChat

        if cache is None:
            raise UserError(f"Only a judge can use the Batch API. Set batch to false for {settings.name}.")
        return BatchedChat(settings, api_key(settings), cache)
    if settings.kind == "api":
        from evalaware.served.client import ServedChat

        return ServedChat(settings, api_key(settings), cache)
    from evalaware.judges.local_chat import local_chat

    return local_chat(settings, runtime)


def api_key(judge: Judge) -> str | None:
    if judge.api_key_env is None:
        return None
    key = os.environ.get(judge.api_key_env, "").strip()
    if not key:
        raise UserError(
            f"The judge {judge.name} needs an API key in the environment variable {judge.api_key_env}, "
            "which is not set. For a server that needs no key, pass judge.api_key_env=null."
        )
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{judge.api_key_env} holds a line break or another character that no API key has.")
    return key
