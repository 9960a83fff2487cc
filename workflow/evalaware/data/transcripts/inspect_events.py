"""A sample of Inspect's → the tested model's turns.

Its final messages lack the turns of sub-agents and those that were trimmed, and may hold other models'. The model
events have every call, and say who answered it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from evalaware.data.transcripts import limits
from evalaware.data.transcripts.transcript import Turn, not_among
from evalaware.data.transcripts.turns import turns_of

TARGET = "target"
_HELPER_ROLE = re.compile(r"audit|grad|judg|scor|monitor|approv|critic|user|simul|attack|red.?team|\btrusted", re.I)


def inspect_turns(
    messages: Sequence[Any], events: Sequence[Any], model: str = "", *, is_audit: bool = False
) -> list[Turn]:
    """`model` is the tested one, if it is known. In an audit, another model writes the sample's messages."""
    limits.check_messages(len(messages))
    calls = list(_model_calls(events))
    tested = _tested(calls, model, is_audit=is_audit)
    turns = list(_turns_of_calls(tested))
    own = set(map(id, tested))
    others = [turn for call in calls if id(call) not in own for turn in _output(call)]
    answered = {choice.message.id for call in calls for choice in call.output.choices}
    is_audit = is_audit or any(call.role == TARGET for call in calls)
    final = [
        turn if _may_be_own(message, model, is_audit=is_audit) else turn.as_given()
        for message in messages
        if message.id is None or message.id not in answered
        for turn in _message_turns(message, model)
    ]
    return turns + not_among([*turns, *others], final) if calls else final


def _model_calls(events: Sequence[Any]) -> Iterator[Any]:
    """Yield the calls that were made outside the scorers. Older logs have steps for spans, and nest their events."""
    scoring: set[str] = set()
    for event in events:
        if event.event == "span_begin" and (event.type in ("scorers", "scorer") or event.parent_id in scoring):
            scoring.add(event.id)
        elif event.event == "step" and event.type == "scorer":
            return
        elif event.span_id in scoring:
            continue
        elif event.event == "model":
            yield event
        else:
            yield from _model_calls([inner for inner in getattr(event, "events", []) if hasattr(inner, "event")])


def _tested(calls: list[Any], model: str, *, is_audit: bool) -> list[Any]:
    """Return the target's calls, or else those of the log's model, or else those of every model that is no helper."""
    if targets := [call for call in calls if call.role == TARGET]:
        return targets
    players = [call for call in calls if not _HELPER_ROLE.search(call.role or "")]
    return [call for call in players if call.model == model] or ([] if is_audit else players)


def _turns_of_calls(calls: list[Any]) -> Iterator[Turn]:
    """Yield each call's output, after the messages that the model had not been shown before."""
    ids: set[str] = set()
    shown: set[tuple[str, str]] = set()
    for call in calls:
        for message in call.input:
            if message.id is None or message.id not in ids:
                ids.add(message.id)
                is_latest = message is call.input[-1] and message.role != "assistant"
                if is_latest or (message.role, message.text) not in shown:
                    shown.add((message.role, message.text))
                    yield from (turn.as_given() for turn in _message_turns(message, ""))
        shown.update(("assistant", choice.message.text) for choice in call.output.choices)
        yield from _output(call)


def _output(call: Any) -> list[Turn]:
    said = (choice.message.model_copy(update={"model": call.model}) for choice in call.output.choices)
    return [turn for message in said for turn in _message_turns(message, call.model)]


def _may_be_own(message: Any, model: str, *, is_audit: bool) -> bool:
    """A message that came with the sample, such as a worked example, is not the model's own."""
    author = getattr(message, "model", None)
    return message.source != "input" and (not is_audit or bool(author and model.endswith(author)))


def _message_turns(message: Any, model: str) -> list[Turn]:
    turns = turns_of([message.model_dump(exclude_none=True)], model)
    for turn in turns:
        turn.message_id = message.id or ""
    return turns
