"""The one transcript type, whichever tool wrote the log."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel

Role = Literal["system", "user", "assistant", "tool"]
# How much of the model's reasoning a log shows, from most to least.
Visibility = Literal["visible", "summarised", "redacted", "absent"]
# An output that was cut off may end in half of a character, which cannot be stored.
Text = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode())]


class ToolCall(BaseModel):
    name: Text
    arguments: Text  # their text values, a line each


class Turn(BaseModel):
    role: Role
    text: Text = ""
    reasoning: Text = ""  # or its summary
    visibility: Visibility = "absent"
    calls: list[ToolCall] = []

    @property
    def words(self) -> str:
        """Return all that the turn's author wrote."""
        return "\n\n".join(filter(str.strip, [self.reasoning, self.text, *(call.arguments for call in self.calls)]))


class Transcript(BaseModel):
    """The epochs of one item are repeated tries at it."""

    item: Text
    epoch: int | None = None
    task: Text
    model: Text = ""
    score: float | None = None
    place: Text  # in its file
    turns: list[Turn]


@dataclass(frozen=True)
class Unreadable:
    place: str
    cause: str
    is_transcript: bool = True  # false for a sound record of another kind, such as a run's summary


class Source(NamedTuple):
    """What a file's name and the user's settings say about the transcripts in it."""

    task: str
    model: str = ""
    score: str | None = None  # the name of the score to take, where there are several
