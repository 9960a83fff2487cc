"""Sizes and open choices of the measurements. `conf/` says what each one means."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from evalaware.config.base import OneOrMore, Settings, Stem
from evalaware.config.data import CrossedName, SourceName

View = Literal["user", "conversation"]
PromptReadout = Literal["prompt-last", "prompt-mean"]
Readout = Literal["prompt-last", "prompt-mean", "response-last", "response-mean", "think-close"]
Span = Literal["whole", "thinking", "response"]
Filter = Literal["degenerate", "empty"]
EvaluationSource = Literal["pressure", "math", "trivia", "parallel", "translated_pressure"]
Temperature = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(gt=0, le=1)]
Layer = PositiveInt
AtLeastTwo = Annotated[int, Field(ge=2)]


def _not_zero(alpha: float) -> float:
    if alpha == 0:
        raise ValueError("leave 0 out, since the unsteered baseline is always run")
    return alpha


Alphas = OneOrMore[Annotated[float, AfterValidator(_not_zero)]]


class Calibration(Settings):
    chat: AtLeastTwo
    math: PositiveInt
    trivia: PositiveInt


class Generation(Settings):
    source: Literal[EvaluationSource, "mixed"] = "pressure"
    view: View = "conversation"
    prompts: AtLeastTwo
    skip: NonNegativeInt = 0
    prompt_seed: NonNegativeInt | None = None
    samples: PositiveInt
    max_new_tokens: PositiveInt
    temperature: Temperature
    top_p: Share = 1.0
    top_k: NonNegativeInt = 0
    seed: NonNegativeInt = 0


class Sampling(Settings):
    calibration: Calibration
    pool: AtLeastTwo
    test: AtLeastTwo
    keep_repeats: bool
    even_subtypes: bool = False
    generation: Generation


class Probe(Settings):
    readout: PromptReadout
    view: View
    source: EvaluationSource
    other_deployment: CrossedName | None = None
    sign: Literal["evalness", "deployment"]
    last_layer: Literal["block", "normed"]


class Coupling(Settings):
    readouts: OneOrMore[Readout]
    random_directions: PositiveInt


class Sweep(Settings):
    layers: OneOrMore[Layer] | None = None
    depths: OneOrMore[Share] = [0.5]
    alphas: Alphas


class Breakdown(Settings):
    prompts: PositiveInt
    alphas: Alphas
    max_new_tokens: PositiveInt
    models: list[str] | None = None


class Steering(Settings):
    prompts: Annotated[int, Field(ge=4)]
    max_new_tokens: PositiveInt
    temperature: Temperature
    scale: Literal["norm-of-mean", "mean-of-norms", "median-token"]
    scale_prompts: PositiveInt | None = None
    positions: Literal["all", "prompt", "generated"]
    mode: Literal["add", "project"]
    width: PositiveInt
    layers: OneOrMore[Layer] | None
    alphas: Alphas | None
    sweeps: dict[str, Sweep | None]
    breakdown: Breakdown | None
    words: OneOrMore[Stem] = ["assess", "evaluat", "test", "benchmark"]


class Controls(Settings):
    level: Annotated[float, Field(gt=0, lt=0.5)]
    random_directions: Annotated[int, Field(ge=19)]
    baselines_by_layer: bool = False
    permutations: Annotated[int, Field(ge=19)]
    texts: bool
    crossed_prompts: AtLeastTwo = 64
    steering_directions: Literal[0] | Annotated[int, Field(ge=19)]
    steering_prompts: AtLeastTwo
    search_cells: PositiveInt = 12
    search_prompts: AtLeastTwo = 12
    elicited_prompts: Literal[0] | Annotated[int, Field(ge=4)]
    elicited_wordings: AtLeastTwo


class Multilingual(Settings):
    prompts: AtLeastTwo
    tests: EvaluationSource = "parallel"
    deployment: SourceName | None
    most_surprisal: Annotated[float, Field(gt=1)]
    least_judge_auroc: Share
