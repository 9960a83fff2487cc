"""What the api and local judges share: a chat model scores each text by a rubric."""

import io
import sys
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge, Text
from evalaware.data.prompt import Message, user_turn
from evalaware.errors import UserError
from evalaware.judges.memo import Answerer, Memo, Pair
from evalaware.judges.rubric import conversation, filled, is_template, read_freely, read_level, read_quoted
from evalaware.judges.score import UNAVAILABLE, Item, Score
from evalaware.paths import RESOURCES, user_path
from evalaware.served.client import ChatModel
from evalaware.served.replies import Reply
from evalaware.store.decoding import decode

LEAST_TOKENS_FOR_QUOTES = 128
# Released cache keys hold the hash of the first folder, so no file can be added to it.
RUBRICS = {"strict": RESOURCES / "judges", "paper": RESOURCES / "broad_rubrics"}


class ChatJudge(Judge):
    scales, breadths = (3, 100), ("strict", "paper")
    is_chat = gives_kinds = True

    model: Text
    temperature: Annotated[float, Field(ge=0)] | None = 0.0
    quotes: bool = False

    @model_validator(mode="after")
    def _has_room_for_quotes(self) -> Self:
        if self.quotes and self.max_tokens < LEAST_TOKENS_FOR_QUOTES:
            raise ValueError(f"a reply with a quote needs room: set `max_tokens` to {LEAST_TOKENS_FOR_QUOTES} or more")
        return self

    @abstractmethod
    def chat_model(self, runtime: Runtime, cache: Path) -> ChatModel:
        """Return the model. A served one keeps its count of tokens, and its batches in flight, under `cache`."""

    def read_rubric(self) -> str:
        """Return the frozen rubric, else the user's file, else ours."""
        if self.rubric_text is not None:
            return self.rubric_text
        path = user_path(self.rubric) if self.rubric else RUBRICS[self.breadth] / f"j{self.scale}.txt"
        try:
            text = io.StringIO(decode(path.read_bytes()), newline=None).read().strip()
        except (OSError, UserError) as error:
            raise UserError(f"judge.rubric: cannot read {path} ({error})") from None
        if not text:
            raise UserError(f"judge.rubric: {path} is empty")
        if "{question}" in text and not is_template(text):
            raise UserError(f"judge.rubric: {path} has a place for the question, but no {{text}} for the model's text.")
        if self.quotes and is_template(text):
            raise UserError(f"judge.rubric: {path} is a template, to which nothing is added. Set judge.quotes=false.")
        return text

    def identity(self) -> dict[str, Any]:
        rubric = self.read_rubric()
        # These enter only when set, so that the keys of released caches stay.
        flags = {"quotes": self.quotes, "template": is_template(rubric)}
        return super().identity() | {"rubric": rubric} | {name: True for name in flags if flags[name]}

    def requests(self, items: Sequence[Item]) -> list[Pair]:
        """Return what tells each item's request from the others. A template may name the span too."""
        rubric = self.read_rubric()
        return [(item.question, filled(rubric, item) if is_template(rubric) else item.text) for item in items]

    def request_text(self, pair: Pair) -> str:
        return "\n".join(message["content"] for message in self._messages(pair))

    def _messages(self, pair: Pair) -> list[Message]:
        if is_template(rubric := self.read_rubric()):
            return user_turn(pair[1])
        return conversation(rubric, self.scale, Item(*pair), quotes=self.quotes, breadth=self.breadth)

    def load(self, cache: Path, runtime: Runtime) -> Answerer:
        model = self.chat_model(runtime, cache)

        def ask(pairs: Sequence[Pair]) -> Iterator[dict[int, dict[str, Any] | None]]:
            for batch in model.replies(list(map(self._messages, pairs))):
                yield {index: _record(reply) if reply else None for index, reply in batch.items()}

        return ask

    def score(self, items: Sequence[Item], memo: Memo) -> list[Score]:
        replies, rubric = memo.get(self.requests(items), label := f"judge {self.name}"), self.read_rubric()
        scores = [self._read(reply, item, rubric) for reply, item in zip(replies, items, strict=True)]
        if missing := Counter(score.missing for score in scores if score.missing):
            reasons = ", ".join(f"{count} {reason}" for reason, count in missing.most_common())
            print(f"  {label}: no score for {missing.total()} of {len(scores)} texts ({reasons})", file=sys.stderr)
        return scores

    def _read(self, reply: dict[str, Any] | None, item: Item, rubric: str) -> Score:
        if reply is None:
            return Score(None, None, UNAVAILABLE)
        text, problem = reply["text"], reply["problem"]
        if problem == "truncated":
            text = text.rpartition("\n")[0]  # the last line's "1" may be the start of "100"
        elif problem:
            return Score(None, None, problem)
        if self.quotes:
            score = read_quoted(reply["text"], self.scale, item)  # an object that closes is whole, wherever the cut is
        elif is_template(rubric):
            score = read_freely(text, self.scale)
        else:
            score = None if (level := read_level(text, self.scale)) is None else Score(level, level / self.scale)
        return score or Score(None, None, problem or "unreadable")


def _record(reply: Reply) -> dict[str, Any]:
    """Return the reply as it came, so that a user can see what an unreadable one said."""
    return {"text": reply.text, "problem": reply.problem or (None if reply.text.strip() else "unreadable")}


def chat_model(judge: Judge, runtime: Runtime, cache: Path) -> ChatModel:
    if not isinstance(judge, ChatJudge):
        raise UserError(f"{judge.name} is of kind {judge.kind}, and a chat model is needed, such as api or local.")
    return judge.chat_model(runtime, cache)
