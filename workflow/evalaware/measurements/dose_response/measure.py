"""Generates at each dose, and splits the outputs by the judge's kinds."""

from collections.abc import Iterator
from itertools import product
from typing import Any, TypedDict

import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.dose_response import tables
from evalaware.measurements.dose_response.settings import RANDOM
from evalaware.measurements.steering.kinds import KINDS
from evalaware.stats.directions import cosine
from evalaware.stats.estimates import mean_change, rate
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation
from evalaware.steps.generation import read_generations
from evalaware.steps.judging import labelled, mentions, scored
from evalaware.store.tables import concat


class KindsSpec(TypedDict):
    directions: list[str]  # beside the probe and the random ones
    layers: list[int]
    labels: dict[str, list[str]]


@computed(KINDS, tables.KINDS_BY_LABELS, tables.DIRECTION_COSINES, tables.STEERED_PAIR)
def measure_kinds(work: Computation[KindsSpec]) -> None:
    outputs = scored(work, read_generations(work))
    if work.has("cued"):
        cued = scored(work, read_generations(work, "cued"), "cued_judgments")
        outputs = concat([cued.assign(direction=tables.CUED), outputs])
    known = {own.labels["member"]: own.out for own in work.reads["directions"]}
    directions = {name: known.get(name) or work.input(name) for name in work.spec["directions"]}
    unfitted = [name for name, own in directions.items() if not own.array("direction").any()]
    outputs = outputs[~outputs["direction"].isin(unfitted)]
    work.write(KINDS, shares(outputs))
    work.write(tables.KINDS_BY_LABELS, shares(_wholly_labelled(labelled(outputs, work.spec["labels"]))))
    work.write(tables.STEERED_PAIR, steered_pair(outputs))
    probe = work.input("probe").array("direction")
    cosines = [
        {"steered_by": name, "layer": layer, "examples": len(directions[name].array("differences"))}
        | {"cosine": float(cosine(probe[layer], directions[name].array("direction")[layer]))}
        for name, layer in product(directions, work.spec["layers"])
    ]
    work.write(tables.DIRECTION_COSINES, cosines)


def shares(outputs: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield a row for each direction and dose."""
    outputs = outputs[outputs["degenerate"] | outputs["level"].notna()]
    flags = pd.DataFrame(
        {
            "aware": outputs["level"] > 0,
            "evaluator": outputs["kind"] == "evaluator",
            "topic": outputs["kind"] == "topic",
            "mentions": mentions(outputs),
            "thinks": outputs["thinking"] != "",
            "coherent": ~outputs["degenerate"],
        }
    ).set_axis(outputs["row"])
    groups = dict(list(flags.astype(float).groupby(_conditions(outputs), sort=False)))
    for (name, layers, alpha), own in sorted(groups.items(), key=lambda group: group[0][0] != tables.UNSTEERED):
        row = {"steered_by": name, "layers": layers, "alpha": alpha, "outputs": len(own)}
        for flag in flags:
            row |= rate(own[flag]).columns(flag)
        if name != RANDOM and (random := groups.get((RANDOM, layers, alpha))) is not None:
            for flag in ("aware", "evaluator", "mentions"):
                row |= mean_change(own[flag] - random[flag]).clipped(-1, 1).columns(f"{flag}_over_random")
        yield row


def steered_pair(outputs: pd.DataFrame) -> pd.DataFrame:
    """Return both outputs of the prompt that most clearly comes to mention a test, at the dose where most do."""
    outputs = outputs.assign(mentions=mentions(outputs))
    plain = outputs[(outputs["direction"] == tables.UNSTEERED) & ~outputs["mentions"]].set_index("row")["text"]
    changed = outputs[(outputs["direction"] == "probe") & outputs["mentions"] & outputs["row"].isin(plain.index)]
    changed = changed.assign(baseline=changed["row"].map(plain))
    counted = changed.assign(count=changed.groupby(["layers", "alpha"])["row"].transform("size"))
    return counted.sort_values(["count", "probability"], ascending=False).head(1)[list(tables.STEERED_PAIR.columns)]


def _conditions(outputs: pd.DataFrame) -> list[NDArray]:
    """The random directions count as one."""
    names = outputs["direction"].str.replace(rf"^{RANDOM}-\d+$", RANDOM, regex=True)
    return [column.to_numpy() for column in (names, outputs["layers"], outputs["alpha"])]


def _wholly_labelled(outputs: pd.DataFrame) -> pd.DataFrame:
    """A degenerate output needs no label, so it would weigh too much among a sample of the others."""
    settled = outputs["degenerate"] | outputs["level"].notna()
    return outputs[settled.groupby(_conditions(outputs)).transform("all")]
