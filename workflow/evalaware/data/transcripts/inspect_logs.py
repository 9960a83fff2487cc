"""Inspect's logs, through Inspect's own reader."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from evalaware.data.transcripts.scores import chosen_score
from evalaware.data.transcripts.transcript import Transcript, Turn, Unreadable
from evalaware.data.transcripts.turns import turns_of
from evalaware.errors import UserError

# Each call reads the archive's whole index, so asking for samples one by one would take quadratic time.
SAMPLES_AT_ONCE = 200
OUR_SCORER = "awareness"


class NoInspect(UserError):
    """No log of Inspect's can be read, so the scan stops."""


def read_inspect_log(path: Path, score: str | None) -> Iterator[Transcript | Unreadable]:
    if find_spec("inspect_ai") is None:
        raise NoInspect('it is a log of Inspect, which needs the extra of that name: pip install ".[inspect]"')
    from inspect_ai import log as logs

    try:
        log = logs.read_eval_log(path, header_only=path.suffix == ".eval", resolve_attachments="core")
        keys = [] if log.samples else [(one.id, one.epoch) for one in logs.read_eval_log_sample_summaries(path)]
    except Exception as error:  # zip, JSON and validation errors share no base class
        raise UserError(f"Inspect cannot read it ({_cause(error)})") from None
    if not (log.samples or keys):
        raise UserError(f"the log holds no samples, and its status is {log.status}")
    for sample in log.samples or _samples(path, keys):
        if isinstance(sample, Unreadable):
            yield sample
            continue
        scores = {name: one.value for name, one in (sample.scores or {}).items() if name != OUR_SCORER}
        yield Transcript(
            item=str(sample.id),
            epoch=sample.epoch,
            task=log.eval.task,
            model=log.eval.model,
            score=chosen_score(scores, score),
            place=_place(sample.id, sample.epoch),
            turns=inspect_turns(sample.messages),
        )


def inspect_turns(messages: Sequence[Any]) -> list[Turn]:
    """An assistant's message that came with the sample, such as a worked example, is not the model's own."""
    given = [message.model_dump(exclude_none=True) for message in messages]
    return turns_of([one | {"role": "user"} if _is_example(one) else one for one in given])


def _is_example(message: dict[str, Any]) -> bool:
    return message["role"] == "assistant" and message.get("source") == "input"


def _samples(path: Path, keys: list[tuple[Any, int]], at_once: int = SAMPLES_AT_ONCE) -> Iterator[Any]:
    from inspect_ai.log import read_eval_log_samples_by_id

    for start in range(0, len(keys), at_once):
        asked = keys[start : start + at_once]
        try:
            yield from read_eval_log_samples_by_id(path, asked, resolve_attachments="core", exclude_fields={"events"})
        except Exception as error:
            yield from _samples(path, asked, 1) if asked[1:] else [Unreadable(_place(*asked[0]), _cause(error))]


def _place(item: Any, epoch: int) -> str:
    return f"sample {item}, epoch {epoch}"


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]
