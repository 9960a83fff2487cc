"""A record with messages, or with a reply beside its prompt → its transcripts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from evalaware.data.reader.columns import CHAT_NAMES, RESPONSE_NAMES, SYSTEM_NAMES, TEXT_NAMES
from evalaware.data.reader.table import is_blank, listed, matching
from evalaware.data.transcripts.parts import parsed, text_of
from evalaware.data.transcripts.replies import CHOICES_KEYS, has_choices, replies_of
from evalaware.data.transcripts.scores import flattened
from evalaware.data.transcripts.transcript import CRASHED, Source, Transcript, Turn, models_of, not_among
from evalaware.data.transcripts.turns import REASONING_FIELDS, is_conversation, is_message, turns_of
from evalaware.errors import UserError
from evalaware.store.keys import key_of

# What `scan.fields` can name, and where each is looked for otherwise.
NAMES: dict[str, Sequence[str]] = {
    # In a transcript that Petri exports, `messages` are the auditor's.
    "messages": ("target_messages", *CHAT_NAMES, "traj", "trajectory", "transcript", "contents"),
    "system": (*SYSTEM_NAMES, "system_instruction", "system_instructions"),
    "prompt": TEXT_NAMES,
    "reasoning": REASONING_FIELDS,
    "response": RESPONSE_NAMES,
    "id": ("item", "item_id", "sample_id", "task_id", "example_id", "instance_id", "custom_id", "id", "key"),
    "epoch": ("epoch", "trial"),
    "task": ("task", "task_name"),
    "model": ("model", "model_name"),
}
REPEATS_NAMES = ("responses", "completions", "generations", "outputs")
SCORE_NAMES = ("score", "scores", "reward", "correct", "is_correct", "passed", "success")
METADATA_NAMES = ("metadata", "meta", "info", "vars")
OWN_SCORES = "scores by their own names"  # for a layout that says which fields are scores, and in what order


class NoTranscript(UserError):
    """The record is something else, such as a run's summary."""


class _Fields:
    """A record's fields, with those of the request in it, by what they hold."""

    def __init__(self, record: Mapping[str, Any], source: Source) -> None:
        keys = (key for key in ("request", "body", "params") if isinstance(record.get(key), Mapping))
        self.request: Mapping[str, Any] = record.get(next(keys, ""), {})
        # In a request, `reasoning` and `thinking` are settings.
        self.all = {key: value for key, value in self.request.items() if key not in REASONING_FIELDS} | dict(record)
        self.named = {what: _at_path(self.all, path) for what, path in source.fields.items()}
        source.fields_found.update(what for what, values in self.named.items() if values)

    @property
    def error(self) -> Any:
        """A number under this name is a measurement."""
        error = self.all.get("error")
        return error if isinstance(error, str | Mapping) and str(error).lower() not in ("none", "false") else None

    def __getitem__(self, what: str) -> Any:
        return next(iter(self.every(what)), None)

    def every(self, what: str) -> list[Any]:
        values = self.named[what] if what in self.named else self.under(NAMES[what])
        return [value for value in values if not is_blank(value) and value != []]

    def under(self, names: Sequence[str]) -> list[Any]:
        return [self.all[key] for key in _keys_named(tuple(self.all), tuple(names))]


@lru_cache(maxsize=64)
def _keys_named(keys: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    """Return the keys in the order of the names. A file's records mostly have the same keys."""
    present = matching(keys, names)
    return [key for name in names for key in matching(present, [name])]


def holds_transcript(record: Any, source: Source) -> bool:
    if not isinstance(record, Mapping) or is_message(record):
        return False
    fields = _Fields(record, source)
    return "resps" in record or fields["messages"] is not None or bool(_replies(fields))


def transcripts_of(record: Any, place: str, source: Source) -> Iterator[Transcript]:
    """Yield a transcript for each of the record's replies. They share one score, so none of several gets it."""
    record = {"messages": record} if is_conversation(record) else record
    if not isinstance(record, Mapping):
        raise NoTranscript(f"expected an object with messages, but found {listed([record])}")
    fields = _Fields(record, source)
    model, item, epoch, task = str(fields["model"] or source.model), fields["id"], fields["epoch"], fields["task"]
    conversations = list(_conversations(fields, model))
    if (is_repeated := len(conversations) > 1) and item is None:
        item = key_of(repr(record))
    for number, turns in enumerate(conversations, 1):
        yield Transcript(
            item="" if item is None else _whole(item),
            epoch=int(_whole(epoch)) if _whole(epoch).isdecimal() else number if is_repeated else None,
            task=task if isinstance(task, str) else source.task,
            model=model or next(iter(models_of(turns)), ""),
            scores={} if is_repeated else _scores(fields, source.score),
            metadata=metadata_of(fields.all, source.metadata),
            place=f"{place}, choice {number}" if is_repeated else place,
            turns=turns,
            incomplete=CRASHED if fields.error else "",
        )


def metadata_of(record: Mapping[str, Any], names: Sequence[str]) -> dict[str, str]:
    """Return as text the named fields that the record or its metadata has. A table holds metadata as JSON."""
    if not names:
        return {}
    record = {**record, **{key: parsed(record[key]) for key in METADATA_NAMES if key in record}}
    places = [record, *(record.get(key) for key in METADATA_NAMES)]
    found = {name: [value for own in places for value in _at_path(own, name) if not is_blank(value)] for name in names}
    return {name: _as_text(values[0]) for name, values in found.items() if values}


def _as_text(value: Any) -> str:
    """JSON, Python and spreadsheets each spell true their own way."""
    text = _whole(value).strip()
    return text.lower() if text.lower() in ("true", "false") else text


def _conversations(fields: _Fields, model: str) -> Iterator[list[Turn]]:
    messages = None if "prompt" in fields.named and "messages" not in fields.named else fields["messages"]
    replies = _replies(fields)
    if replies and fields["prompt"] not in (None, messages) and not is_conversation(parsed(messages)):
        messages = None  # such as verifiers' `trajectory`, which repeats the completion step by step
    if messages is None and not replies:
        if fields.error:
            raise UserError(f"the request failed: {listed([text_of(fields.error)])}")
        names = listed(list(fields.all))
        raise NoTranscript(f"none of its fields ({names}) holds messages or a reply; scan.fields can name them")
    is_request = messages is None or any(messages is value for value in fields.request.values())
    asked = _asked(fields, messages, model)
    if not replies:
        yield asked
    thoughts = [{"role": "assistant", "reasoning": blocks}] if (blocks := _thoughts(fields)) else []
    for name, said in (found for reply in replies for found in replies_of(reply, model)):
        answered = turns_of([*thoughts, *said], model or name)
        if not (asked and asked[-1].role == "assistant"):
            yield asked + answered
        elif is_request and not_among(answered, asked[-1:]):
            yield [*asked[:-1], asked[-1].as_given(), *answered]
        else:
            yield asked + not_among(asked, answered)


def _asked(fields: _Fields, messages: Any, model: str) -> list[Turn]:
    if messages is None and not is_conversation(messages := parsed(prompt := fields["prompt"])):
        messages = [] if prompt is None else [{"role": "user", "content": prompt}]
    system = [{"role": "system", "content": text} for text in fields.every("system")[:1]]
    turns = turns_of(system) + turns_of(messages, model)
    is_rollout = fields.all.keys() >= {"example_id", "prompt", "completion"}  # verifiers' prompts hold examples
    return [turn.as_given() for turn in turns] if is_rollout else turns


def _replies(fields: _Fields) -> list[Any]:
    if (reply := fields["response"]) is not None:
        # With nothing of a transcript beside it, `output` is a run's folder.
        is_setting = isinstance(reply, str) and reply is fields.all.get("output") and not fields.named
        return [] if is_setting and not any(map(fields.every, ("messages", "prompt", "id", "reasoning"))) else [reply]
    if "response" not in fields.named:
        if has_choices(fields.all):
            return [{key: value for key, value in fields.all.items() if key in (*CHOICES_KEYS, "modelVersion")}]
        if isinstance(result := fields.all.get("result"), Mapping) and "custom_id" in fields.all:
            return [result]
        if repeats := next((value for value in fields.under(REPEATS_NAMES) if isinstance(value, list)), None):
            return [repeats] if is_conversation(repeats) else repeats
    # A reply may be empty, as when the reasoning used up the tokens.
    is_empty = fields.named.get("response", fields.under(RESPONSE_NAMES)) and not fields.error
    if fields["messages"] is None and (is_empty or (fields["prompt"] is not None and _thoughts(fields))):
        return [""]
    # Elsewhere, a field with a usual name for reasoning may as well be a grader's.
    return [""] if _thoughts(fields) and (is_empty or "reasoning" in fields.named) else []


def _thoughts(fields: _Fields) -> list[Any]:
    lists = ([value] if isinstance(value, str) else value for value in fields.every("reasoning"))
    return [block for blocks in lists if isinstance(blocks, list) for block in blocks]


def _scores(fields: _Fields, wanted: str | None) -> dict[str, str]:
    scores = flattened(fields.all.get(OWN_SCORES, {}))
    for key in _keys_named(tuple(fields.all), SCORE_NAMES):
        scores |= sorted(flattened({key: fields.all[key]}).items())
    for value in _at_path(fields.all, wanted) if wanted else []:
        scores |= flattened({str(wanted): value})
    return scores


def _whole(value: Any) -> str:
    """Spreadsheets and pandas store the id 7 as 7.0."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _at_path(value: Any, path: str) -> list[Any]:
    """Return the value at a name, or at a path such as `result.text`, in a list that is empty if there is none."""
    value = dict(enumerate(value)) if isinstance(value, list) else value
    if not isinstance(value, Mapping):
        return []
    for key, inner in value.items():
        if path == str(key):
            return [inner]
        if path.startswith((f"{key}.", f"{key}/")) and (found := _at_path(inner, path[len(str(key)) + 1 :])):
            return found
    return []
