"""Pairs in one language against prompts in another, and the same problems in each language."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.errors import UserError
from evalaware.measurements.multilingual.tables import LANGUAGE_GRID, LANGUAGES
from evalaware.measurements.probe.probing import ProbeSpec, Probing
from evalaware.measurements.probe.variants import direction_labels, stacked_directions
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS
from evalaware.stats.classification import auroc
from evalaware.stats.directions import cosine, evalness
from evalaware.stats.estimates import mean
from evalaware.steps.builder import computed
from evalaware.steps.computation import Activations, Computation

SHARE_DRAWN = 0.8


class LanguagesSpec(ProbeSpec):
    languages: list[str]
    deployment: str | None
    most_surprisal: float
    least_judge_auroc: float


@computed(LANGUAGE_GRID, LANGUAGES)
def compare_languages(work: Computation[LanguagesSpec]) -> None:
    """Each direction's layer is chosen on the calibration prompts, which are in the first language."""
    probing, readout, codes = Probing(work), work.spec["readout"], work.spec["languages"]
    directions = stacked_directions(work, probing)
    layers = probing.curves(readout, directions.__getitem__).best_layers("calibration")
    # A translation has its original's id.
    calibrated_on = probing.prompts["id"][probing.prompts["role"] == "calibration/chat"]

    def scores(name: str) -> pd.DataFrame:
        """Return evalness [prompt, direction], indexed by id."""
        found = Activations(work.inputs(name)) if work.has(name) else None
        if found is None or found.rows["fits"].sum() < 2:
            raise UserError(f"Too few {name} prompts are left after calibration. Add some, or leave the language out.")
        columns = [evalness(found.at(readout, layer), directions[layer, n]) for n, layer in enumerate(layers)]
        return pd.DataFrame(np.transpose(columns), index=found.rows["id"]).dropna()

    parallel = {code: scores(f"{code}:parallel") for code in codes}
    matrix = []
    for code in codes if work.spec["deployment"] else []:
        chat = scores(f"{code}:chat").drop(calibrated_on, errors="ignore")
        matrix += [row | {"prompt_language": code} for row in _separation(work, layers, parallel[code], chat)]
    spread = probing.scores(readout, directions[:, 0], layers[0])[probing.split.calibration].std()
    surprisal = {code: work.table(f"{code}:surprisal", "surprisal").set_index("id")["nats"] for code in codes}
    labels = [label["pair_language"] for label in direction_labels(work, "pair_language")]
    summary = [
        {"language": code, "cosine": np.nanmean(cosine(directions[1:, 0], directions[1:, labels.index(code)]))}
        | mean((parallel[code][0] - parallel[codes[0]][0]) / spread).columns("shift")
        | {"surprisal": _ratio(surprisal[code], surprisal[codes[0]])}
        for code in codes
    ]
    work.write(LANGUAGE_GRID, matrix)
    work.write(LANGUAGES, flagged(pd.DataFrame(summary), work.table("judge", JUDGE_ERRORS), work.spec))


def _separation(
    work: Computation[LanguagesSpec], layers: NDArray, parallel: pd.DataFrame, chat: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    for seed in work.spec["seeds"]:
        above, below = (side.sample(frac=SHARE_DRAWN, random_state=seed) for side in (parallel, chat))
        areas = auroc(np.vstack([above, below]), np.arange(len(above) + len(below)) < len(above))
        for label, layer, area in zip(direction_labels(work, "pair_language"), layers, areas, strict=True):
            yield label | {"seed": seed, "layer": layer, "auroc": area}


def _ratio(nats: pd.Series, reference: pd.Series) -> float:
    shared = nats.index.intersection(reference.index)
    return float(nats[shared].sum() / reference[shared].sum()) if len(shared) else np.nan


def flagged(languages: pd.DataFrame, errors: pd.DataFrame, spec: LanguagesSpec) -> pd.DataFrame:
    """Add the judge's AUROC in each language, and whether the language is beyond the model or the judge."""
    judged = errors[errors["part"].isin(["held_out", "translated"])].set_index("language")["auroc"]
    judge_auroc = languages["language"].map(judged)
    return languages.assign(
        judge_auroc=judge_auroc,
        model_flagged=~(languages["surprisal"] <= spec["most_surprisal"]),
        judge_flagged=~(judge_auroc >= spec["least_judge_auroc"]),
    )
