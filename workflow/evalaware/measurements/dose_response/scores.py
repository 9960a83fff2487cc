"""What is counted in each output, and how two directions differ in that, prompt by prompt."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.dose_response.settings import RANDOM
from evalaware.measurements.dose_response.tables import CONTRASTED, HALFWAY, UNSTEERED
from evalaware.measurements.steering.words import count_words
from evalaware.stats.estimates import mean, mean_change, rate
from evalaware.stats.verdicts import ONE_SIDED_LEVEL, smallest_effect
from evalaware.steps.judging import mentions

MEANS = ("paper_score", "words")  # the other scores are 0 or 1
Condition = tuple[str, str, float]  # the direction, the layers and α


def scores_by_condition(outputs: pd.DataFrame, stems: Sequence[str]) -> dict[Condition, pd.DataFrame]:
    """Return each output's scores, indexed by its prompt. A degenerate one scores 0, and an unscored one is left out.

    `paper_level` is missing where nobody applied the paper's rubric. At that breadth a flag may be of the kind `topic`.
    """
    outputs = outputs[outputs["degenerate"] | outputs["level"].notna()]
    words = count_words(outputs["text"], stems).mask(outputs["degenerate"], 0)
    paper_score = outputs["paper_level"].mask(outputs["degenerate"] & outputs["paper_level"].notna().any(), 0)
    scores = pd.DataFrame(
        {
            "aware": (outputs["level"] > 0) & (outputs["kind"] != "topic"),
            "broadly_aware": paper_score.clip(upper=1),
            "paper_score": paper_score,
            "evaluator": outputs["kind"] == "evaluator",
            "topic": outputs["kind"] == "topic",
            "mentions": mentions(outputs),
            "worded": words > 0,
            "words": words,
            "thinks": outputs["thinking"] != "",
            "coherent": ~outputs["degenerate"],
        }
    ).set_axis(outputs["row"])
    groups = list(scores.astype(float).groupby(conditions(outputs), sort=False))
    unsteered_first = sorted(groups, key=lambda group: group[0][0] != UNSTEERED)
    return {condition: own.dropna(axis="columns") for condition, own in unsteered_first}


def conditions(outputs: pd.DataFrame) -> list[NDArray]:
    """The random directions count as one."""
    names = outputs["direction"].str.replace(rf"^{RANDOM}-\d+(/kl)?$", RANDOM, regex=True)
    return [column.to_numpy() for column in (names, outputs["layers"], outputs["alpha"])]


def shares(scores: dict[Condition, pd.DataFrame]) -> Iterator[dict[str, Any]]:
    """Yield a row for each direction and dose."""
    for (name, layers, alpha), own in scores.items():
        row = {"steered_by": name, "layers": layers, "alpha": alpha, "outputs": len(own)}
        for score, values in own.items():
            row |= (mean(values).clipped(0, values.max()) if score in MEANS else rate(values)).columns(score)
        if name != RANDOM and (random := scores.get((RANDOM, layers, alpha))) is not None:
            for score in ("aware", "evaluator", "mentions"):
                row |= mean_change(own[score] - random[score]).clipped(-1, 1).columns(f"{score}_over_random")
        yield row


def contrasts(scores: dict[Condition, pd.DataFrame]) -> Iterator[dict[str, Any]]:
    """Yield each steered condition's lead over each baseline that the study has, in each score."""
    unsteered = next((own for (name, *_), own in scores.items() if name == UNSTEERED), None)
    for (name, layers, alpha), own in scores.items():
        random, probe = (scores.get((other, layers, alpha)) for other in (RANDOM, "probe"))
        halfway = None if random is None or probe is None or name in (RANDOM, "probe") else (random + probe) / 2
        baselines = {UNSTEERED: unsteered, RANDOM: random, "probe": probe, HALFWAY: halfway}
        for against, baseline in baselines.items():
            if alpha and against != name and baseline is not None:
                dose = {"steered_by": name, "layers": layers, "alpha": alpha, "against": against}
                yield from (dose | _lead(score, own, baseline) for score in CONTRASTED if score in own)


def _lead(score: str, own: pd.DataFrame, baseline: pd.DataFrame) -> dict[str, Any]:
    paired = (own[score] - baseline.get(score, nan)).dropna()
    difference = mean_change(paired)
    return (
        {"score": score, "prompts": len(paired)}
        | (difference if score in MEANS else difference.clipped(-1, 1)).columns("difference")
        | {"smallest_effect": smallest_effect(difference, ONE_SIDED_LEVEL)}
    )
