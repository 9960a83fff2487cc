"""One way to get replies from a local or a served model. Each reply is cached, so a job resumes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.judges.chat import chat_model
from evalaware.judges.memo import Memo
from evalaware.models.api import ChatModel, Conversation, Reply
from evalaware.stages.runner import SCRATCH
from evalaware.stages.work import Work
from evalaware.store.keys import key_of

if TYPE_CHECKING:
    from evalaware.models.steering import Intervention


class Respondent:
    """`sample` tells apart requests that would otherwise share one cached reply."""

    def __init__(self, folder: Path, label: str, open_model: Callable[[], ChatModel]) -> None:
        self._memo, self._label, self._open_model = Memo(folder, self._ask), label, cache(open_model)

    def __call__(self, conversations: Sequence[Conversation], sample: int = 0) -> list[Reply]:
        replies = self._memo.get([(conversation, sample) for conversation in conversations], self._label)
        if failed := replies.count(None):
            raise UserError(f"{self._label} did not answer {failed} requests. The same command asks for those again.")
        return [Reply(**reply) for reply in replies]

    def _ask(self, requests: Sequence[Any]) -> Iterator[dict[int, Any]]:
        for batch in self._open_model().replies([conversation for conversation, _ in requests]):
            yield {index: reply and asdict(reply) for index, reply in batch.items()}


def endpoint(work: Work, settings: Judge) -> Respondent:
    folder = work.config.cache / "replies" / key_of(settings.identity() | {"rubric": None})
    return Respondent(folder, settings.name, lambda: chat_model(settings, work.config.runtime))


def subject(work: Work, steering: "Intervention | None" = None, label: str = "") -> Respondent:
    """The task's own model, greedy. A steered one needs a `label`, to keep its replies apart."""
    if "served" in work.spec:
        return endpoint(work, work.task.where["judge"])

    def open_model() -> ChatModel:
        from evalaware.models.generation import Decoding
        from evalaware.models.local_chat import LocalChat
        from evalaware.stages.loaded import loaded

        checkpoint = loaded(work)
        return LocalChat(checkpoint.model, checkpoint.chat, Decoding(work.spec["max_new_tokens"]), steering)

    return Respondent(work.out.folder / SCRATCH / key_of(label), work.model.name, open_model)
