"""The one transcript type, whichever tool wrote the log."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel

from evalaware.store.keys import key_of

Role = Literal["system", "user", "assistant", "tool"]
# How much of the model's reasoning a log shows, from most to least.
Visibility = Literal["visible", "summarised", "redacted", "absent"]
# An output that was cut off may end in half of a character, which cannot be stored.
Text = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode())]
WHOLE_FILE = "whole file"
CRASHED = "the sample ended in an error"


class ToolCall(BaseModel):
    name: Text
    arguments: Text  # their text values, a line each


class Turn(BaseModel):
    """Only the tested model's turns have the role of the assistant."""

    role: Role
    model: Text = ""
    text: Text = ""
    reasoning: Text = ""  # or its summary
    visibility: Visibility = "absent"
    calls: list[ToolCall] = []
    unread: Text = ""  # what else the turn holds, which no judge can be shown
    message_id: Text = ""  # in an Inspect log

    @property
    def words(self) -> str:
        """Return all that the turn's author wrote."""
        return "\n\n".join(filter(str.strip, [self.reasoning, self.text, *(call.arguments for call in self.calls)]))

    def as_given(self) -> "Turn":
        """Return the turn as one that somebody else put in the model's mouth, such as a prefill or an example."""
        return Turn(role="user", text=self.words) if self.role == "assistant" else self


class Attempt(NamedTuple):
    """Of the transcripts with one `sample`, only that with the highest `rank` counts."""

    sample: str
    rank: tuple[float, ...]


class Transcript(BaseModel):
    """The epochs of one item are repeated tries at it. A transcript with no `item` is paired with no other."""

    item: Text = ""
    epoch: int | None = None
    task: Text
    model: Text = ""
    scores: dict[Text, Text] = {}  # as they were written, with the likeliest field first
    metadata: dict[Text, Text] = {}  # those of the fields that the user asked for which it has
    place: Text  # in its file
    turns: list[Turn]
    incomplete: Text = ""  # why some turns may be lacking
    attempt: Attempt | None = None

    @property
    def id(self) -> str:
        """Return the item, the epoch and a hash of the rest, so that no other log can change it."""
        digest = key_of([self.task, self.model, [key_of(turn.words) for turn in self.turns]])[:10]
        parts = [str(part) for part in (self.item, self.epoch) if part not in ("", None)]
        return "/".join([*parts, digest]) if parts else f"t{digest}"  # or a spreadsheet may read it as a number


@dataclass(frozen=True)
class Unreadable:
    place: str
    cause: str
    is_transcript: bool = True  # false for a sound record of another kind, such as a run's summary


@dataclass(frozen=True)
class Unfinished:
    """A log whose run did not come to its end."""

    status: str
    transcripts: int
    planned: int


Found = Transcript | Unreadable | Unfinished


@dataclass(frozen=True)
class Source:
    """What the user's settings and a file's name say about the transcripts in it."""

    score: str | None = None  # the name of the score to take, where there are several
    fields: Mapping[str, str] = field(default_factory=dict)  # what each column that the user named holds → its name
    fields_found: set[str] = field(default_factory=set)  # filled in while reading, to show up a misspelt name
    metadata: Sequence[str] = ()  # the names of further fields to keep
    task: str = ""
    model: str = ""


def not_among(known: Iterable[Turn], turns: Iterable[Turn]) -> list[Turn]:
    """Return the model's turns that hold anything new. Many logs keep a second, partial copy of the conversation."""
    seen = {line for turn in known for line in _contents(turn)}
    return [turn for turn in turns if turn.role == "assistant" and not _contents(turn) <= seen]


def models_of(turns: Iterable[Turn]) -> list[str]:
    return list(dict.fromkeys(turn.model for turn in turns if turn.model))


def _contents(turn: Turn) -> set[str]:
    """Return the turn's lines, and the signs that it holds more than those."""
    lines = [*turn.words.splitlines(), turn.unread, "\0redacted" if turn.visibility == "redacted" else ""]
    return set(filter(None, map(str.strip, lines)))
