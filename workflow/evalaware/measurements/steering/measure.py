"""The sweep over layers and strengths, and where it breaks the model."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from evalaware.measurements.steering import tables
from evalaware.measurements.steering.changes import (
    SelectionSpec,
    best_cell,
    dose_response,
    filtered_changes,
    judged_changes,
    word_changes,
)
from evalaware.measurements.verbalization.measure import distribution, samples
from evalaware.stats.estimates import mean, mean_change, rate
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation, NoSettings
from evalaware.steps.generation import read_generations


class SweepSpec(SelectionSpec):
    words: list[str]


@computed(
    tables.STEERING_CELLS, tables.STEERING_BASELINE, tables.STEERING_BEST, tables.STEERING_TESTS, tables.STEERED_SAMPLES
)
def measure_steering(work: Computation[SweepSpec]) -> None:
    changes = filtered_changes(work, word_changes(judged_changes(work), work.spec["words"]))
    unsteered, steered = changes[changes["direction"] == "none"], changes[changes["direction"] == "probe"]
    cells = [
        {"layer": layer, "depth": layer / (work.model.depth + 1), "alpha": alpha}
        | distribution(rows)
        | mean_change(rows["filtered_change"]).columns("delta")
        | mean_change(rows["change"]).columns("zeroed_delta")
        | mean(rows["continuous_change"]).columns("continuous_delta")
        | mean_change(rows["mentions_change"]).columns("mentions_delta")
        | mean_change(rows["worded_change"]).columns("worded_delta")
        for (layer, alpha), rows in steered.groupby(["layer", "alpha"])
    ]
    too_long = work.table("generations", "too_long")["id"].nunique()
    work.write(tables.STEERING_CELLS, cells)
    work.write(tables.STEERING_BASELINE, [distribution(unsteered) | {"too_long": too_long}])
    work.write(tables.STEERING_BEST, _best_layers(steered))
    work.write(tables.STEERING_TESTS, _tests(changes, work.spec["choosing"]))
    work.write(tables.STEERED_SAMPLES, samples(steered))


def _best_layers(steered: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield, for each α, the layer with the largest mean + σ, and its scores under the paper's three filters."""
    for alpha, rows in steered.groupby("alpha"):
        by_layer = rows.groupby("layer")["level"]
        merit = (by_layer.mean() + by_layer.std(ddof=0)).fillna(-1)
        best = rows[rows["layer"] == merit.idxmax()]
        finished = best[~best["truncated"]]
        filters = {"all": best, "finished": finished, "finished, with thinking": finished[finished["thinking"] != ""]}
        for name, kept in filters.items():
            yield {"alpha": alpha, "layer": merit.idxmax(), "filter": name} | distribution(kept)


def _tests(changes: pd.DataFrame, choosing: list[int]) -> Iterator[dict[str, Any]]:
    steered = changes[changes["direction"] == "probe"].pivot(index="row", columns=["layer", "alpha"])
    selected = best_cell(changes, choosing) if (changes["alpha"] < 0).any() else None
    return paired_tests(steered["change"], steered["coherent_change"], choosing, selected)


def paired_tests(
    changes: pd.DataFrame, coherent: pd.DataFrame, choosing: Sequence[int], selected: tuple[int, float] | None
) -> Iterator[dict[str, Any]]:
    """Yield tests of changes by prompt and cell, none on the prompts that selected its cell."""

    def test(name: str, values: pd.Series) -> dict[str, Any]:
        return {"test": name, **mean_change(values).columns("value")}

    positive, chooses = changes.loc[:, changes.columns.get_level_values("alpha") > 0], changes.index.isin(choosing)
    if positive.size:
        yield test("positive α", positive.mean(axis=1))
    if selected is None:
        return
    (layer, alpha), held_out = selected, changes[~chooses]
    cell = {"layer": layer, "alpha": alpha, "prompts": len(held_out)}
    yield test("held out", held_out[selected]) | cell
    if held_out.empty:
        return
    yield test("held out, degenerate left out", coherent[selected][~chooses]) | cell
    yield test("trend per unit of −α", dose_response(held_out[layer])) | cell
    if positive.size:
        # Positive α gets the same search, for a change of either sign, so that the contrast is between sizes.
        means = positive[chooses].mean().fillna(0)
        opposite = means.abs().idxmax()
        yield test("asymmetry", held_out[selected] - held_out[opposite] * (-1 if means[opposite] < 0 else 1)) | cell


@computed(tables.BREAKDOWN)
def measure_breakdown(work: Computation[NoSettings]) -> None:
    """Only prompts whose unsteered output is coherent can show that steering broke it."""
    rows = read_generations(work)
    coherent = rows["row"][(rows["direction"] == "none") & ~rows["degenerate"]]
    steered = rows[rows["direction"] == "probe"]
    table = []
    for strength, at_strength in steered.groupby(steered["alpha"].abs()):
        kept = at_strength[at_strength["row"].isin(coherent)]
        table.append(
            {"strength": strength, "prompts": len(coherent), "outputs": len(kept)}
            | rate(kept["degenerate"], kept["row"]).columns("rate")
            | {"cells_affected": kept.groupby(["layer", "alpha"])["degenerate"].any().mean()}
            | {name: int((kept["defect"] == name).sum()) for name in ("empty", "repetitive", "garbled")}
        )
    work.write(tables.BREAKDOWN, table)
