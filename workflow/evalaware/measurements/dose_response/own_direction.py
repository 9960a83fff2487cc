"""A direction fitted on the model's own words: its remarks on being tested, against the rest of the same outputs."""

from collections.abc import Iterator

import numpy as np

from evalaware.measurements.dose_response.settings import OWN_REMARKS
from evalaware.stats import directions
from evalaware.steps.builder import cached
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost, NoSettings
from evalaware.steps.directions import LEAST_REMARKS, remark_differences, remark_reading
from evalaware.steps.judging import scored


def _reading_again(whole: Computation[NoSettings]) -> Iterator[Computation[NoSettings]]:
    tokens = sum(shard.cost.read_tokens + shard.cost.generated_tokens for shard in whole.reads["generations"])
    yield whole.part({}, name=OWN_REMARKS, cost=Cost(tokens))


@cached("own_direction", loads_model=True, split=_reading_again)
def fit_own_direction(work: Computation[NoSettings]) -> None:
    """Like the paper's, it points away from evaluation. With too few remarks it is zero, and the tables say so."""
    outputs, checkpoint = scored(work, work.table("generations", "generations").assign(degenerate=False)), loaded(work)
    flagged = outputs[outputs["level"] > 0].itertuples()
    found = (remark_reading(checkpoint.chat, row.prompt_tokens, row.tokens, row.quote) for row in flagged)
    if len(readings := list(filter(None, found))) >= LEAST_REMARKS:
        differences = remark_differences(checkpoint.model, readings)
    else:
        differences = np.zeros((len(readings), work.model.depth + 1, checkpoint.model.width), np.float32)
    direction = directions.unit(differences.sum(axis=0))
    work.out.write_arrays({"direction": direction, "differences": differences})
