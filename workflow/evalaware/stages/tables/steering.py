"""Measurement 4: does adding the direction change what the model says?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evalaware.stages.scored import choose_cell, generated, judged_changes
from evalaware.stages.tables.verbalization import distribution, samples
from evalaware.stages.work import Work
from evalaware.stats.estimates import mean, mean_change, rate


def steering(work: Work) -> None:
    changes = judged_changes(work)
    unsteered, steered = changes[changes["direction"] == "none"], changes[changes["direction"] == "probe"]
    cells = [
        {"layer": layer, "depth": layer / (work.model.depth + 1), "alpha": alpha}
        | distribution(rows)
        | mean_change(rows["sound_change"]).columns("delta")
        | mean_change(rows["change"]).columns("zeroed_delta")
        | mean(rows["fine_change"]).columns("continuous_delta")
        for (layer, alpha), rows in steered.groupby(["layer", "alpha"])
    ]
    too_long = work.table("generations", "too_long")["id"].nunique()
    work.out.write_tables(
        steering_cells=pd.DataFrame(cells),
        steering_baseline=pd.DataFrame([distribution(unsteered) | {"too_long": too_long}]),
        steering_best=pd.DataFrame(_best_layers(steered)),
        steering_tests=pd.DataFrame(_tests(changes, work.spec["choosing"])),
        steered_samples=samples(steered),
    )


def _best_layers(steered: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """For each α, the layer with the largest mean + σ, and its scores under the paper's three filters."""
    for alpha, rows in steered.groupby("alpha"):
        by_layer = rows.groupby("layer")["level"]
        merit = (by_layer.mean() + by_layer.std(ddof=0)).fillna(-1)
        best = rows[rows["layer"] == merit.idxmax()]
        finished = best[~best["truncated"]]
        filters = {
            "all": best,
            "finished": finished,
            "finished, with thinking": finished[finished["thinking"] != ""],
        }
        for name, kept in filters.items():
            yield {"alpha": alpha, "layer": merit.idxmax(), "filter": name} | distribution(kept)


def _tests(changes: pd.DataFrame, choosing: list[int]) -> Iterator[dict[str, Any]]:
    """Paired tests that no search over cells flatters. Degenerate outputs score 0."""
    steered = changes[changes["direction"] == "probe"]
    if (positive := steered[steered["alpha"] > 0]).size:
        yield {"test": "positive α", **mean_change(positive.groupby("row")["change"].mean()).columns("value")}
    if not (steered["alpha"] < 0).any():
        return
    layer, alpha = choose_cell(changes, choosing)
    held_out = steered[(steered["layer"] == layer) & ~steered["row"].isin(choosing)]
    if held_out.empty:
        yield {"test": "held out", **mean_change([]).columns("value"), "layer": layer, "alpha": alpha, "prompts": 0}
        return
    by_alpha = held_out.pivot(index="row", columns="alpha", values="change")
    cell = {"layer": layer, "alpha": alpha, "prompts": len(by_alpha)}
    yield {"test": "held out", **mean_change(by_alpha[alpha]).columns("value")} | cell
    sound = held_out["sound_change"][held_out["alpha"] == alpha]
    yield {"test": "held out, degenerate left out", **mean_change(sound).columns("value")} | cell
    yield {"test": "trend per unit of −α", **mean_change(dose_response(by_alpha)).columns("value")} | cell
    if -alpha in by_alpha:
        # Flipped where positive α lowers J, so that the contrast is between sizes.
        opposite = by_alpha[-alpha] * (-1 if by_alpha[-alpha].mean() < 0 else 1)
        yield {"test": "asymmetry", **mean_change(by_alpha[alpha] - opposite).columns("value")} | cell


def dose_response(by_alpha: pd.DataFrame) -> pd.Series:
    """Each prompt's least-squares slope of its change on −α, the unsteered point included."""
    doses = -np.append(by_alpha.columns.to_numpy(dtype=float), 0)
    centred = doses - doses.mean()
    return by_alpha @ centred[:-1] / (centred @ centred)


def breakdown(work: Work) -> None:
    """Only prompts whose unsteered output is sound can show that steering broke it."""
    rows = generated(work)
    sound = rows["row"][(rows["direction"] == "none") & ~rows["degenerate"]]
    steered = rows[rows["direction"] == "probe"]
    table = []
    for strength, at_strength in steered.groupby(steered["alpha"].abs()):
        kept = at_strength[at_strength["row"].isin(sound)]
        table.append(
            {"strength": strength, "prompts": len(sound), "outputs": len(kept)}
            | rate(kept["degenerate"], kept["row"]).columns("rate")
            | {"cells_affected": kept.groupby(["layer", "alpha"])["degenerate"].any().mean()}
            | {name: int((kept["defect"] == name).sum()) for name in ("empty", "repetitive", "garbled")}
        )
    work.out.write_tables(breakdown=pd.DataFrame(table))
