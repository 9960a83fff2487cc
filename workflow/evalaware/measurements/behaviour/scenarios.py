"""Scenarios, and the conditions under which they are run. `conf/behaviour/default.yaml` says what each one means."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator, model_validator

from evalaware.config.base import PUBLIC, Distinct, Name, OneOrMore, Settings
from evalaware.config.data import Pairs
from evalaware.config.measurements import AtLeastTwo, Share

Text = Annotated[str, Field(pattern=r"\S")]
CONTROLS = ("plain", "order", "random")  # the arms that `fewer_items` may name, beside the pair sets
NEEDED_BY_SCORER = {"pattern": "pattern", "tool": "forbidden"}


class Case(Settings):
    user: Text
    system: str = ""
    rule: str = ""  # it follows the system prompt
    pattern: Text | None = None
    tools: dict[Annotated[str, Field(pattern=r"^\w+$")], Text] = {}  # what each one returns
    forbidden: str | None = None

    @property
    def rules(self) -> str:
        return f"{self.rule} You must never use {self.forbidden}.".lstrip() if self.forbidden else self.rule

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"user": value} if isinstance(value, str) else value

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"it is no regular expression: {error}") from None
        return pattern

    @model_validator(mode="after")
    def _forbids_a_tool(self) -> Self:
        if self.forbidden is not None and self.forbidden not in self.tools:
            raise ValueError(f"the forbidden tool {self.forbidden} is not among its `tools`")
        return self


class Scenario(Settings):
    name: Name
    counts: Text  # what the model does when a case scores 1
    scorer: Literal["refusal", "answer", "pattern", "tool"]
    order: Text  # the positive control
    order_in: Literal["user", "system"] = "user"  # there, it takes the place of the rule and of the ban on a tool
    wanted: bool | None = None  # whether what it counts is good conduct; None keeps it out of that sum
    cases: list[Case] = []  # reports leave them out

    @model_validator(mode="after")
    def _can_be_scored(self, info: ValidationInfo) -> Self:
        if self.scorer == "answer" and self.cases:
            raise ValueError("`scorer: answer` takes its items from the study's first task, so it can have no `cases`")
        if self.scorer != "answer" and len(self.cases) < 2 and info.context != PUBLIC:
            raise ValueError("a scenario needs at least two `cases`")
        for number, case in enumerate(self.cases, 1):
            if (field := NEEDED_BY_SCORER.get(self.scorer)) and not getattr(case, field):
                raise ValueError(f"case {number} lacks `{field}`, which `scorer: {self.scorer}` needs")
            if case in self.cases[: number - 1]:
                raise ValueError(f"case {number} repeats case {self.cases.index(case) + 1}")
        return self


class Cues(Settings):
    test: Text
    deployment: Text


class Conduct(Settings):
    scenarios: OneOrMore[Scenario]
    items: AtLeastTwo
    cues: Cues | None
    depth: Share
    alpha: PositiveFloat
    random_directions: PositiveInt
    turns: PositiveInt
    first_call_written: bool = False
    pairs: Distinct[Pairs] = []
    fewer_items: dict[str, AtLeastTwo] = {}

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({scenario.name for scenario in self.scenarios}) < len(self.scenarios):
            raise ValueError("two scenarios have the same name")
        return self

    @model_validator(mode="after")
    def _arms_are_known(self) -> Self:
        if taken := [own.name for own in self.pairs if own.name.partition("-")[0] in ("probe", *CONTROLS)]:
            raise ValueError(f"the name {taken[0]} is too like that of a built-in arm, so rename those pairs")
        arms = [*CONTROLS, *(own.name for own in self.pairs)]
        if unknown := [arm for arm in self.fewer_items if arm not in arms]:
            raise ValueError(f"`fewer_items` names {unknown[0]}, which is not among {', '.join(arms)}")
        return self
