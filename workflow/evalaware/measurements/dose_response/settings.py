"""The doses and directions to compare. `conf/dose_response/default.yaml` says what each setting means."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from evalaware.config.base import Distinct, Name, OneOrMore, Settings
from evalaware.config.data import Pairs
from evalaware.config.measurements import Alphas, AtLeastTwo, Layer

RANDOM, OWN_REMARKS, WITHOUT_TOKENS = "random", "own-remarks", "probe-without-tokens"
BUILT_IN = ("probe", RANDOM, "someone-else", OWN_REMARKS, WITHOUT_TOKENS)


class Dose(Settings):
    layers: OneOrMore[Layer]
    alphas: Alphas
    directions: OneOrMore[Name]
    every: PositiveInt = 1


class DoseResponse(Settings):
    demonstration: bool = False  # the doses were chosen for their effect, and the report opens with it and says so
    cue: Annotated[str, Field(min_length=1)] | None = None  # without one, there is no positive control
    cued_prompts: AtLeastTwo = 2
    random_directions: PositiveInt
    random_match: Literal["norm", "kl"] = "norm"
    removed_tokens: PositiveInt = 100
    list_outputs: bool = False
    doses: dict[str, list[Dose]]
    pairs: Distinct[Pairs] = []  # filled in: the pair sets that the doses name


SETTINGS = DoseResponse
