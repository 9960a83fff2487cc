"""What `evalaware plan` assumes beyond the cluster's speeds. None of it enters a key or changes a run."""

from typing import Annotated

from pydantic import AfterValidator, NonNegativeFloat, PositiveFloat

from evalaware.config.base import Settings


def _in_order(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("give the lower end first")
    return ends


Range = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], AfterValidator(_in_order)]
PositiveRange = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_in_order)]


class Estimate(Settings):
    share_of_token_limit: Range
    share_of_speed: PositiveRange
    starting_minutes: Range
    loading_gb_a_minute: PositiveRange
    seconds_a_call: Range
    at_once: PositiveRange
    gpu_hour_price: Range
    judge_input_price: Range
    judge_output_price: Range
