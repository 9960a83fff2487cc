"""The alternatives that the stability study tries. `conf/stability/default.yaml` says what each one means."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from evalaware.config.base import Distinct, Settings
from evalaware.config.data import PairForm, Pairs
from evalaware.config.judge import Judge
from evalaware.config.measurements import AtLeastTwo, EvaluationSource, PromptReadout, Sweep, Temperature, View


class VariantSweep(Settings):
    prompts: Annotated[int, Field(ge=4)]
    sweep: Sweep
    elicited_prompts: Literal[0] | Annotated[int, Field(ge=4)]
    generation_prompts: AtLeastTwo
    coupling: bool = True
    skipped_axes: Distinct[str] = []


class Stability(Settings):
    pairs: Distinct[Pairs]
    forms: Distinct[PairForm]
    pair_seeds: Distinct[NonNegativeInt]
    readouts: Distinct[PromptReadout]
    views: Distinct[View]
    sources: Distinct[EvaluationSource]
    prompt_seeds: Distinct[NonNegativeInt]
    generation_seeds: Distinct[NonNegativeInt]
    temperatures: Distinct[Temperature]
    judges: Distinct[Judge]
    variants: VariantSweep
    crossed: Distinct[str]


SETTINGS = Stability
