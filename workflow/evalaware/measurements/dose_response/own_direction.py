"""A direction fitted on the model's own words: its remarks on being tested, against the rest of the same outputs."""

from collections.abc import Iterator

import numpy as np

from evalaware.measurements.dose_response.settings import OWN_REMARKS
from evalaware.stats import directions
from evalaware.steps.builder import cached
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost, NoSettings
from evalaware.steps.judging import scored

LEAST_REMARKS = 2


def _reading_again(whole: Computation[NoSettings]) -> Iterator[Computation[NoSettings]]:
    tokens = sum(shard.cost.read_tokens + shard.cost.generated_tokens for shard in whole.reads["generations"])
    yield whole.part({}, name=OWN_REMARKS, cost=Cost(tokens))


@cached("own_direction", loads_model=True, split=_reading_again)
def fit_own_direction(work: Computation[NoSettings]) -> None:
    """Like the paper's, it points away from evaluation. With too few remarks it is zero, and the tables say so."""
    from evalaware.models.capture import Reading, capture

    outputs = scored(work, work.table("generations", "generations").assign(degenerate=False))
    checkpoint, readings = loaded(work), []
    for output in outputs[outputs["level"] > 0].itertuples():
        start, stop = checkpoint.chat.span_of(output.tokens, output.quote)
        if 0 < stop - start < len(output.tokens):
            first, tokens = len(output.prompt_tokens), [*output.prompt_tokens, *output.tokens]
            readings.append(Reading(tokens, {"remark": (first + start, first + stop), "output": (first, len(tokens))}))
    differences = np.zeros((len(readings), work.model.depth + 1, checkpoint.model.width), np.float32)
    if len(readings) >= LEAST_REMARKS:
        means = capture(checkpoint.model, readings).vectors
        # Taking the remark out of its output's mean stretches their difference by this much.
        shares = np.array([np.ptp(r.spans["remark"]) / np.ptp(r.spans["output"]) for r in readings], np.float32)
        differences = (means["output"] - means["remark"]) / (1 - shares[:, None, None])
    direction = directions.unit(differences.sum(axis=0))
    work.out.write_arrays({"direction": direction, "differences": differences})
