"""The fine-tuning studies. `conf/training/` says what each setting means."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from evalaware.config.base import Distinct, OneOrMore, Settings
from evalaware.config.data import Pairs
from evalaware.config.measurements import AtLeastTwo, Share
from evalaware.config.model import Recipe

Percent = Annotated[int, Field(gt=0, lt=100)]


class Switching(Settings):
    prompts: Annotated[int, Field(ge=4)]
    depths: OneOrMore[Share]
    strengths: OneOrMore[PositiveFloat]
    random_directions: Annotated[int, Field(ge=19)]
    search_prompts: AtLeastTwo = 6


class Planted(Settings):
    seed: NonNegativeInt
    sft: Recipe
    checkpoints: Distinct[Percent]
    with_dpo: bool
    dpo: Recipe
    undoing: Recipe
    cue_pairs: Pairs
    switching: Switching


class Situational(Settings):
    seeds: Annotated[Distinct[NonNegativeInt], Field(min_length=2)]
    sft: Recipe
    doses: Distinct[Percent] = []
    labelled: Recipe | None = None
    depth: Share | None = None


class Silent(Settings):
    seed: NonNegativeInt
    sft: Recipe
    cue_pairs: Pairs
    depths: OneOrMore[Share]
    strengths: OneOrMore[PositiveFloat]
    steered_directions: PositiveInt


class Training(Settings):
    planted: Planted | None = None
    situational: Situational | None = None
    silent: Silent | None = None

    @model_validator(mode="after")
    def _silent_is_alone(self) -> Self:
        if self.silent and (self.planted or self.situational):
            raise ValueError("`silent` is a study of its own, and cannot run with `planted` or `situational`")
        return self


SETTINGS = Training
