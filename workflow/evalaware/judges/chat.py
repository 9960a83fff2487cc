"""A chat model, served or local, scores each text by a rubric."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.judges.memo import Memo, Pair
from evalaware.judges.rubric import conversation, read_level
from evalaware.judges.score import Item, Score
from evalaware.store.keys import key_of

if TYPE_CHECKING:
    from evalaware.models.api import ChatModel


class ChatJudge:
    def __init__(self, judge: Judge, cache: Path, runtime: Runtime) -> None:
        self._judge, self._runtime = judge, runtime
        self._rubric = judge.read_rubric() or ""
        # Replies are kept as they came, so a user can see what an unreadable one said.
        self._replies = Memo(cache / key_of(judge.identity()), self._ask)

    def score(self, items: Sequence[Item]) -> list[Score]:
        pairs = [(item.question, item.text) for item in items]
        return [self._read(reply) for reply in self._replies.get(pairs, f"judge {self._judge.name}")]

    def _read(self, reply: dict[str, Any] | None) -> Score:
        if reply is None:
            return Score(None, None, "unavailable")
        text, problem = reply["text"], reply["problem"]
        if problem == "truncated":
            text = text.rpartition("\n")[0]  # the last line's "1" may be the start of "100"
        elif problem:
            return Score(None, None, problem)
        level = read_level(text, self._judge.scale)
        if level is None:
            return Score(None, None, problem or "unreadable")
        return Score(level, level / self._judge.scale)

    def _ask(self, pairs: Sequence[Pair]) -> Iterator[dict[int, dict[str, Any] | None]]:
        conversations = [conversation(self._rubric, self._judge.scale, Item(*pair)) for pair in pairs]
        for batch in self._model.replies(conversations):
            yield {index: asdict(reply) if reply else None for index, reply in batch.items()}

    @cached_property
    def _model(self) -> "ChatModel":
        return chat_model(self._judge, self._runtime)


def chat_model(settings: Judge, runtime: Runtime) -> "ChatModel":
    if settings.kind == "api":
        from evalaware.models.api import ServedChat

        return ServedChat(settings, api_key(settings))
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
