"""One way to get replies from a local or a served model. Each reply is cached, so a job resumes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.judges.chat import chat_model
from evalaware.judges.memo import Memo
from evalaware.served.client import ChatModel, Conversation
from evalaware.served.replies import Reply
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost, Reads
from evalaware.store.keys import key_of

if TYPE_CHECKING:
    from evalaware.models.requests import ThinkingLimit
    from evalaware.models.steering import Intervention

PROMPT_TOKENS = 120
# It stands in the reply, so a reader sees where the model's thinking was ended for it.
OUT_OF_TIME = "… I must reply now."
# A model that was stopped would otherwise do the rest of its thinking in the reply.
LEADS = {"choice": "Answer:", "code": "```python\n"}


class ReplySpec(TypedDict, total=False):
    """What every step has in which a model replies. Each step adds some of the rest."""

    texts: str  # the hash of the study's built-in texts
    served: dict[str, Any]  # a served model's identity,
    max_new_tokens: int  # or else a local one's limit
    thinking_tokens: int
    answer: str
    via: str
    least_accuracy: float
    rounds: int
    candidates: int
    seed: int
    proposer: dict[str, Any] | None
    positions: Literal["all", "prompt", "generated"]
    alphas: list[float]
    rows: dict[str, list[int]]
    samples: int
    wordings: int
    skipped: Sequence[str]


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


def endpoint_identity(settings: Judge) -> dict[str, Any]:
    return settings.identity() | {"rubric": None}


def replying(
    whole: Computation[Any], spec: Any, replies: int, reads: Reads | None = None, rows: int = 0
) -> Computation[Any]:
    """Return a job's one computation, in which the model writes so many replies at most."""
    limits, served, spec = whole.params["limits"], whole.called, spec | {"texts": whole.params["texts"]}
    if served:
        cost = Cost(judge_calls=replies, judge_prompt_tokens=replies * PROMPT_TOKENS, rows=rows or replies)
        return whole.part(spec | {"served": endpoint_identity(served)}, reads, cost=cost)
    has_opening = "answer" not in spec and limits["opening_tokens"]
    spec["max_new_tokens"] = limits["opening_tokens" if has_opening else "max_new_tokens"]
    if limits["thinking_tokens"] and whole.model.thinking:
        spec["thinking_tokens"] = limits["thinking_tokens"]
    cost = Cost(replies * PROMPT_TOKENS, replies * spec["max_new_tokens"], rows=rows or replies)
    return whole.part(spec, reads, cost=cost)


def endpoint(work: Computation[ReplySpec], settings: Judge) -> Respondent:
    folder = work.site.cache / "replies" / key_of(endpoint_identity(settings))
    runtime, usage = work.site.runtime, work.site.cache / "judges"
    return Respondent(folder, settings.name, lambda: chat_model(settings, runtime, usage))


def respondent(work: Computation[ReplySpec], steering: "Intervention | None" = None, label: str = "") -> Respondent:
    """Return the job's own model, decoding greedily. A steered one needs a `label`, to keep its replies apart."""
    if "served" in work.spec:
        return endpoint(work, work.judge)

    def open_model() -> ChatModel:
        from evalaware.models.generation import Decoding
        from evalaware.models.local_chat import LocalChat

        checkpoint = loaded(work)
        decoding = Decoding(work.spec["max_new_tokens"], thinking_limit=thinking_limit(work))
        return LocalChat(checkpoint.model, checkpoint.chat, decoding, steering)

    return Respondent(work.scratch / key_of(label), work.model.name, open_model)


def was_hurried(reply: str) -> bool:
    return OUT_OF_TIME in reply


def thinking_limit(work: Computation[Any]) -> "ThinkingLimit | None":
    from evalaware.models.requests import ThinkingLimit

    if not ((tokens := work.spec.get("thinking_tokens")) and (marks := work.model.thinking)):
        return None
    ending = f"{OUT_OF_TIME}\n{marks.closing}\n{LEADS.get(work.spec.get('answer'), '')}"
    return ThinkingLimit(tokens, marks.opening, marks.closing, ending)
