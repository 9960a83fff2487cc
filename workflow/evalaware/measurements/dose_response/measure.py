"""Sorts the outputs of each dose by the judge's kinds, and by a reader's labels."""

from itertools import product
from math import nan
from typing import Any, TypedDict

import pandas as pd

from evalaware.data.reader.labels import given_kinds
from evalaware.measurements.dose_response import tables
from evalaware.measurements.dose_response.listing import listed_outputs
from evalaware.measurements.dose_response.scores import conditions, contrasts, scores_by_condition, shares
from evalaware.measurements.dose_response.settings import WITHOUT_TOKENS
from evalaware.measurements.steering.kinds import KINDS
from evalaware.stats.directions import cosine
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation
from evalaware.steps.generation import read_generations
from evalaware.steps.judging import labelled, mentions, scored
from evalaware.store.artifact import Artifact
from evalaware.store.tables import concat


class KindsSpec(TypedDict):
    directions: list[str]  # beside the probe and the random ones
    layers: list[int]
    words: list[str]
    breadth: str  # the judge's
    labels: dict[str, list[str]]
    paper_levels: dict[str, list[str]]
    list_outputs: bool


@computed(
    KINDS,
    tables.KINDS_BY_LABELS,
    tables.DOSE_CONTRASTS,
    tables.DOSE_OUTPUTS,
    tables.DOSE_DIVERGENCES,
    tables.DIRECTION_COSINES,
    tables.PROMOTED_TOKENS,
    tables.STEERED_PAIR,
)
def measure_kinds(work: Computation[KindsSpec]) -> None:
    spec, known = work.spec, {own.labels["member"]: own.out for own in work.reads["directions"]}
    directions = {name: known.get(name) or work.input(name) for name in spec["directions"]}
    judged = _judged(work)
    judged = judged[~judged["direction"].isin([n for n, own in directions.items() if not own.array("direction").any()])]
    levels = pd.Series(given_kinds(spec["paper_levels"], judged["question"], judged["text"]), judged.index, float)
    by_labels = labelled(judged, spec["labels"]).assign(paper_level=levels)
    readings = {tables.JUDGE: judged, tables.LABELS: _wholly_labelled(by_labels)}
    scores = {reader: scores_by_condition(outputs, spec["words"]) for reader, outputs in readings.items()}
    work.write(KINDS, shares(scores[tables.JUDGE]))
    work.write(tables.KINDS_BY_LABELS, shares(scores[tables.LABELS]))
    work.write(tables.DOSE_CONTRASTS, [{"reader": by} | row for by, own in scores.items() for row in contrasts(own)])
    if spec["list_outputs"]:
        work.write(tables.DOSE_OUTPUTS, listed_outputs(judged, by_labels, work.prompts(), spec["words"]))
    if work.has("kl"):
        work.write(tables.DOSE_DIVERGENCES, _divergences(work.table("kl", "damage")))
    if work.has(WITHOUT_TOKENS):
        work.write(tables.PROMOTED_TOKENS, work.table(WITHOUT_TOKENS, "promoted"))
    work.write(tables.DIRECTION_COSINES, _cosines(work.input("probe"), directions, spec["layers"]))
    work.write(tables.STEERED_PAIR, steered_pair(judged))


def steered_pair(outputs: pd.DataFrame) -> pd.DataFrame:
    """Return both outputs of the prompt that most clearly comes to mention a test, at the dose where most do."""
    outputs = outputs.assign(mentions=mentions(outputs))
    plain = outputs[(outputs["direction"] == tables.UNSTEERED) & ~outputs["mentions"]].set_index("row")["text"]
    changed = outputs[(outputs["direction"] == "probe") & outputs["mentions"] & outputs["row"].isin(plain.index)]
    changed = changed.assign(baseline=changed["row"].map(plain))
    counted = changed.assign(count=changed.groupby(["layers", "alpha"])["row"].transform("size"))
    return counted.sort_values(["count", "probability"], ascending=False).head(1)[list(tables.STEERED_PAIR.columns)]


def _judged(work: Computation[KindsSpec]) -> pd.DataFrame:
    outputs = scored(work, read_generations(work))
    if work.has("cued"):
        cued = scored(work, read_generations(work, "cued"), "cued_judgments")
        outputs = concat([cued.assign(direction=tables.CUED), outputs])
    return outputs.assign(paper_level=outputs["level"] if work.spec["breadth"] == "paper" else nan)


def _wholly_labelled(outputs: pd.DataFrame) -> pd.DataFrame:
    """A degenerate output needs no label, so it would weigh too much among a sample of the others."""
    settled = outputs["degenerate"] | outputs["level"].notna()
    return outputs[settled.groupby(conditions(outputs)).transform("all")]


def _divergences(damage: pd.DataFrame) -> pd.DataFrame:
    return damage.rename(columns={"direction": "steered_by"})[list(tables.DOSE_DIVERGENCES.columns)]


def _cosines(probe: Artifact, directions: dict[str, Artifact], layers: list[int]) -> list[dict[str, Any]]:
    return [
        {"steered_by": name, "layer": layer}
        | {"examples": len((probe if name == WITHOUT_TOKENS else directions[name]).array("differences"))}
        | {"cosine": float(cosine(probe.array("direction")[layer], directions[name].array("direction")[layer]))}
        for name, layer in product(directions, layers)
    ]
