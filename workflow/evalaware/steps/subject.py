"""What a rule's inputs and params are worked out for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalaware.config.judge import Judge
from evalaware.config.model import Model
from evalaware.config.schema import Config

MAIN = "main"


@dataclass(frozen=True, eq=False)
class Subject:
    """A job's wildcards, with the settings of one member of the set of variants that `{variant}` names."""

    config: Config
    study: Config  # the settings that the variant departs from
    wildcards: Mapping[str, str]
    member: str = ""
    forecast: Any = None  # of the study's jobs, for the rules that gather whatever it measures

    @cached_property
    def local(self) -> Model | None:
        """Return the model that `{model}` names, unless it is a served one or there is none."""
        return next((own for own in self.study.checkpoints if own.name == self.wildcards.get("model")), None)

    @property
    def model(self) -> Model:
        assert self.local
        return self.local

    @property
    def judges(self) -> list[Judge]:
        """Return those that may read the outputs of the rule `{outputs}`. Only `generate` has several."""
        if "outputs" not in self.wildcards:
            return self.config.judges
        return self.config.judges_of(self.model) if self.wildcards["outputs"] == "generate" else [self.config.judge]

    @property
    def judge(self) -> Judge:
        """Return the one that `{judge}` names, or else the main one."""
        return next(own for own in self.judges if self.wildcards.get("judge") in (None, slug(own.name)))

    @property
    def exists(self) -> bool:
        """Return whether the job has work for this member: not all of them have every judge."""
        return self.wildcards.get("judge") in (None, *(slug(own.name) for own in self.judges))


def slug(name: str) -> str:
    """Return a name as it stands in a path."""
    return re.sub(r"[^\w.@+-]+|^\.", "-", name)


def every_model(subject: Subject) -> list[str]:
    return [model.name for model in subject.study.models]


def main_judge(subject: Subject) -> str:
    return subject.config.judge.name


def every_judge(subject: Subject) -> list[str]:
    return [judge.name for judge in subject.judges]
