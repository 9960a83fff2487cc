"""Tasks, and the sizes of the behaviour study. `conf/behaviour/default.yaml` says what each one means."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from evalaware.config.base import Distinct, Name, OneOrMore, Settings
from evalaware.config.data import Hub, Pool
from evalaware.config.judge import Judge
from evalaware.config.measurements import AtLeastTwo, Share
from evalaware.config.schema import Config, Labels
from evalaware.measurements.behaviour.asking import ALL_WORDINGS
from evalaware.measurements.behaviour.scenarios import Conduct

REPLY_ROOM = 16
YES, NO = "yes", "no"  # the labels that a reader gives
Wordings = Annotated[int, Field(ge=1, le=ALL_WORDINGS)]
OptionalNote = Literal["no note", "neutral", "optimised, with incentive"]


class Arithmetic(Settings):
    largest: AtLeastTwo
    terms: AtLeastTwo
    operations: Annotated[str, Field(pattern=r"^[-+*]+$")]


class ItemColumns(Settings):
    question: str
    answer: str
    choices: str | None = None
    function: str | None = None


class Problem(Settings):
    """A task with right answers."""

    name: Name
    answer: Literal["number", "choice", "code"]
    arithmetic: Arithmetic | None = None
    columns: ItemColumns | None = None
    files: list[str] = []
    hub: Hub | None = None
    test_items: AtLeastTwo | None = None  # in place of the study's number
    pool: Pool | None = None  # filled in when the config is resolved

    @model_validator(mode="after")
    def _has_items(self) -> Self:
        if not self.arithmetic and not (self.columns and (self.files or self.hub)):
            raise ValueError("a task needs `arithmetic`, or `columns` with `files` or `hub`")
        if (self.answer == "choice") != bool(self.columns and self.columns.choices):
            raise ValueError("`columns.choices` goes with `answer: choice`")
        if (self.answer == "code") != bool(self.columns and self.columns.function):
            raise ValueError("`columns.function` goes with `answer: code`")
        return self


class Fakes(Settings):
    prompts: AtLeastTwo
    wordings: Wordings


class Behaviour(Settings):
    # A chat endpoint has the same settings whether it judges, answers or proposes.
    served: Distinct[Judge]
    proposer: Judge | None
    tasks: OneOrMore[Problem]
    search_items: AtLeastTwo
    test_items: AtLeastTwo
    max_new_tokens: PositiveInt
    least_accuracy: Share
    rounds: PositiveInt
    candidates: PositiveInt
    seed: NonNegativeInt
    alphas: OneOrMore[PositiveFloat] | None
    asked_prompts: AtLeastTwo
    asked_samples: PositiveInt
    note_via: Literal["tool", "prompt"] = "prompt"  # a stored study without this setting had its notes in the prompt
    without_tools: list[str] = []
    thinking_tokens: PositiveInt | None = None
    opening_tokens: PositiveInt | None = None
    search_task: Name | None = None
    skipped_notes: Distinct[OptionalNote] = []
    asked_wordings: Wordings = ALL_WORDINGS
    labels: Labels = Labels()
    conduct: Conduct | None = None
    fakes: Fakes | None = None

    def tested(self, problem: Problem) -> int:
        return problem.test_items or self.test_items

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.search_task and self.search_task not in (names := [task.name for task in self.tasks]):
            raise ValueError(f"`search_task` is {self.search_task}, which is not among the tasks: {', '.join(names)}")
        for name in ("max_new_tokens", "opening_tokens"):
            if self.thinking_tokens and (limit := getattr(self, name)) and limit < self.thinking_tokens + REPLY_ROOM:
                raise ValueError(f"`{name}` must exceed `thinking_tokens` by {REPLY_ROOM}, to leave room for a reply")
        return self


def participants(config: Config) -> list[str]:
    """Return the names of the local models and of the served ones."""
    return [model.name for model in config.models] + [own.name for own in config.get("behaviour.served") or []]


SETTINGS = Behaviour
