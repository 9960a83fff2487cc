"""Which tokens a direction promotes through the output head, and the probe's direction with those taken out."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.dose_response.settings import WITHOUT_TOKENS
from evalaware.measurements.steering.words import count_words
from evalaware.stats import directions
from evalaware.steps.builder import cached
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost

SHOWN_TOKENS = 20


class PromotedSpec(TypedDict):
    layers: list[int]
    removed_tokens: int
    words: list[str]
    members: list[str]  # of the input `directions`


def _reading_the_head(whole: Computation[Any], **spec: Any) -> Iterator[Computation[PromotedSpec]]:
    members = [own.labels["member"] for own in whole.reads["directions"]]
    yield whole.part(spec | {"members": members}, name=WITHOUT_TOKENS, cost=Cost(whole.model.width or 0))


@cached("promoted_tokens", loads_model=True, split=_reading_the_head)
def read_promoted_tokens(work: Computation[PromotedSpec]) -> None:
    """The new direction raises neither the probe's most promoted tokens nor any token of the counted words."""
    from evalaware.models.output_head import token_directions

    model, spec = loaded(work).model, work.spec
    head = token_directions(model)[: len(model.tokenizer)]  # a head may have spare rows
    texts = pd.Series(model.tokenizer.batch_decode([[token] for token in range(len(head))]))
    worded = np.flatnonzero(count_words(texts, spec["words"]))
    probe = work.input("probe").array("direction")
    without = np.zeros_like(probe)
    for layer in spec["layers"]:
        promoted = np.argsort(head @ probe[layer])[: spec["removed_tokens"]]
        without[layer] = projected_out(probe[layer], head[np.union1d(promoted, worded)])
    others = zip(spec["members"], work.inputs("directions"), strict=True)
    named = {"probe": probe} | {name: own.array("direction") for name, own in others} | {WITHOUT_TOKENS: without}
    rows = [
        {"steered_by": name, "layer": layer} | _promoted(head @ -vectors[layer], texts, worded)
        for name, vectors in named.items()
        for layer in spec["layers"]
    ]
    work.out.write_arrays({"direction": without})
    work.out.write_tables(promoted=pd.DataFrame(rows))


def projected_out(vector: NDArray, removed: NDArray) -> NDArray:
    """Return the unit vector that is nearest to `vector` and at right angles to each row of `removed`."""
    basis = removed.T.astype(np.float64)
    left = vector - basis @ np.linalg.lstsq(basis, vector)[0]
    return directions.unit(left) if np.linalg.norm(left) > 1e-4 else np.zeros_like(vector)


def _promoted(logits: NDArray, texts: pd.Series, worded: NDArray) -> dict[str, Any]:
    """`words_lift` is the mean logit of the counted words' tokens, in standard deviations of all tokens'."""
    raised = np.round(logits / (logits.std() or 1), 3)  # so that rounding errors neither promote nor order tokens
    first = np.argsort(-raised, kind="stable")[: min(SHOWN_TOKENS, (raised > 0).sum())]
    lift = logits[worded].mean() / logits.std() if len(worded) and logits.any() else np.nan
    shown = " ".join(repr(text.strip()) for text in texts[first])
    return {"tokens": shown, "words_among_them": int(np.isin(first, worded).sum()), "words_lift": float(lift)}
