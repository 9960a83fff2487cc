"""A JSON record → its transcripts: chat messages, a τ-bench run, or a sample of lm-evaluation-harness."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evalaware.data.reader.columns import CHAT_NAMES, RESPONSE_NAMES, SYSTEM_NAMES, TEXT_NAMES
from evalaware.data.reader.table import listed, matching
from evalaware.data.transcripts.scores import chosen_score
from evalaware.data.transcripts.transcript import Source, Transcript
from evalaware.data.transcripts.turns import REASONING_FIELDS, is_message, turns_of
from evalaware.errors import UserError

MESSAGES_NAMES = (*CHAT_NAMES, "traj", "trajectory", "transcript")
ITEM_NAMES = ("item", "item_id", "sample_id", "task_id", "id", "custom_id")
SCORE_NAMES = ("score", "scores", "reward", "correct", "is_correct", "passed", "success")


class NoTranscript(UserError):
    """The record is something else, such as a run's summary."""


def transcripts_of(record: Any, place: str, number: int, source: Source) -> Iterator[Transcript]:
    record = {"messages": record} if is_conversation(record) else record
    if not isinstance(record, Mapping):
        raise NoTranscript(f"expected an object with messages, but found {listed([record])}")
    if "resps" in record and "doc_id" in record:
        yield from _harness_sample(record, place, source)
        return
    request: Any = next((record[key] for key in ("request", "body") if isinstance(record.get(key), Mapping)), {})
    fields = {**request, **record}
    names = [*matching(fields, SCORE_NAMES), *([source.score] if source.score and source.score in fields else [])]
    epoch, item, task = (_field(fields, own) for own in (("epoch", "trial"), ITEM_NAMES, ("task", "task_name")))
    yield Transcript(
        item=str(number if item is None else item),
        epoch=int(epoch) if str(epoch).isdecimal() else None,
        task=task if isinstance(task, str) else source.task,
        model=str(_field(fields, ("model", "model_name")) or source.model),
        score=chosen_score({name: fields[name] for name in names}, source.score),
        place=place,
        turns=_turns(fields),
    )


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


def _turns(fields: Mapping[str, Any]) -> Any:
    """The reply may stand apart from the messages, as text or as an API's whole response."""
    messages, reply = _field(fields, MESSAGES_NAMES), _field(fields, (*RESPONSE_NAMES, "choices"))
    if messages is None:
        if (prompt := _field(fields, TEXT_NAMES)) is None or reply is None:
            raise NoTranscript(f"none of its fields ({listed(list(fields))}) holds messages")
        messages = prompt if is_conversation(prompt) else [{"role": "user", "content": prompt}]
    system = [{"role": "system", "content": text}] if (text := _field(fields, SYSTEM_NAMES)) else []
    turns = turns_of(system) + turns_of(messages)
    if reply is None or (turns and turns[-1].role == "assistant"):
        return turns
    return turns + turns_of(_reply(reply, {name: fields.get(name) for name in REASONING_FIELDS}))


def _reply(reply: Any, reasoning: dict[str, Any]) -> list[Any]:
    if is_conversation(reply) or is_message(reply):
        return reply if isinstance(reply, list) else [reply]
    first = reply[0] if isinstance(reply, list) and reply else reply
    if isinstance(first, Mapping) and (inner := _field(first, ("body", "choices", "message", "output"))) is not None:
        return _reply(inner, reasoning)
    return [{"role": "assistant", "content": reply, **reasoning}]


def _harness_sample(record: Mapping[str, Any], place: str, source: Source) -> Iterator[Transcript]:
    """A task that ranks choices by likelihood has no output. Repeats share one score, so none of them gets it."""
    arguments = record.get("arguments") or [[""]]
    prompt = arguments["gen_args_0"]["arg_0"] if isinstance(arguments, Mapping) else arguments[0][0]
    outputs = [text for text in record["resps"][0] if isinstance(text, str)] or [""]
    score = chosen_score({name: record.get(name) for name in record.get("metrics", [])}, source.score)
    for repeat, text in enumerate(outputs, 1):
        yield Transcript(
            item=str(record["doc_id"]),
            epoch=repeat if outputs[1:] else None,
            task=source.task,
            model=source.model,
            score=None if outputs[1:] else score,
            place=place,
            turns=turns_of([{"role": "user", "content": prompt}, {"role": "assistant", "content": text}]),
        )


def _field(fields: Mapping[str, Any], names: Sequence[str]) -> Any:
    """Return the value of the first of these names that has one."""
    values = (fields[key] for name in names for key in matching(fields, [name]))
    return next((value for value in values if value is not None and value != ""), None)
