"""The probe's AUROC and steering's effect in each variant, and the share of their variance that each axis has."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from evalaware.measurements.multilingual.tables import LANGUAGE_GRID
from evalaware.measurements.stability.tables import GRID_AXES, PROBE, PROBE_GRID, REFERENCE
from evalaware.measurements.steering.tables import ELICITED_CELLS, STEERING_CELLS
from evalaware.report.evidence import Evidence
from evalaware.stats.estimates import bonferroni, estimate
from evalaware.stats.variance import variance_shares
from evalaware.stats.verdicts import ONE_SIDED_LEVEL, MissingEvidence, smallest_effect

AXES = {PROBE_GRID: list(GRID_AXES), LANGUAGE_GRID: ["pair_language", "prompt_language", "form", "pair_seed", "seed"]}
EFFECTS = {
    "judged": (STEERING_CELLS, "zeroed_delta"),
    "mentions": (STEERING_CELLS, "mentions_delta"),
    "worded": (STEERING_CELLS, "worded_delta"),
    "elicited": (ELICITED_CELLS, "delta"),
}
# Their variants differ from the reference in one more way: other prompts, or sampling in place of greedy decoding.
APART_FROM_REFERENCE = ("language", "generation seed")
Variants = Sequence[tuple[Mapping[str, str], Evidence]]


def steering_effects(variants: Variants) -> Iterator[dict[str, Any]]:
    """Yield the effect at the most negative α and the first layer, so that no search adds to the spread."""
    for labels, evidence in variants:
        for readout, (table, column) in EFFECTS.items():
            with suppress(MissingEvidence):
                for model, cells in evidence.rows(table).groupby("model", sort=False):
                    cell = cells.sort_values(["alpha", "layer"]).iloc[0]
                    if readout in ("mentions", "worded") and pd.isna(cell.get(column)):
                        continue
                    effect = estimate(cell, column)
                    yield (
                        {"model": model, "readout": readout, **labels, **cell[["layer", "alpha"]]}
                        | effect.columns("effect")
                        | {"smallest_effect": smallest_effect(effect, ONE_SIDED_LEVEL)}
                        | {"degenerate": cell.get("degenerate")}
                    )


def probe_effects(study: Evidence) -> Iterator[dict[str, Any]]:
    """Yield the grids' rows that differ from the study's own probe, which is their first, along one axis at most."""
    names = {"pair_seed": "pair seed", "seed": "prompt seed"}
    skipped = study.config.get("stability.variants.skipped_axes")

    def effect(row: pd.Series, axis: str, variant: object) -> dict[str, Any]:
        labels = {"model": row["model"], "readout": PROBE, "axis": axis, "variant": str(variant)}
        return labels | {"layer": row["layer"], "effect": row["auroc"]}

    with suppress(MissingEvidence):
        for row, changed in _changed_axes(study.rows(PROBE_GRID), AXES[PROBE_GRID]):
            if not changed:
                yield effect(row, REFERENCE, "")
            elif not changed[1:] and (axis := names.get(changed[0], changed[0])) not in skipped:
                yield effect(row, axis, row[changed[0]])
    with suppress(MissingEvidence):
        for row, changed in _changed_axes(study.rows(LANGUAGE_GRID), ["form", "pair_seed", "seed"]):
            if not changed and row["pair_language"] == row["prompt_language"] and "language" not in skipped:
                yield effect(row, "language", row["pair_language"])


def _changed_axes(grid: pd.DataFrame, axes: list[str]) -> Iterator[tuple[pd.Series, list[str]]]:
    first = grid.iloc[0]
    for _, row in grid.iterrows():
        yield row, [axis for axis in axes if row[axis] != first[axis]]


def grid_variance(study: Evidence) -> Iterator[dict[str, Any]]:
    for table, axes in AXES.items():
        with suppress(MissingEvidence):
            for model, rows in study.rows(table).dropna(subset="auroc").groupby("model", sort=False):
                levels = {axis: rows[axis].to_numpy(str) for axis in axes if axis != "view"}
                if "view" in axes:  # only some sources have two, so it varies within a source
                    levels["view"] = (rows["source"] + rows["view"]).to_numpy(str)
                effect = table.name.replace("_", " ")
                for axis, share in variance_shares(rows["auroc"].to_numpy(), levels).items():
                    yield {"model": model, "effect": effect, "axis": axis.replace("_", " "), "share": share}


def along_axes(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return, for each single axis, the variants that differ along it alone."""
    reference = rows[rows["axis"] == REFERENCE]
    single = rows[(rows["axis"] != REFERENCE) & ~rows["axis"].str.contains("×")]
    return {
        str(axis): own if axis in APART_FROM_REFERENCE else pd.concat([reference, own])
        for axis, own in single.groupby("axis", sort=False)
    }


def variant_variance(effects: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """An axis gets the sample variance along it, as a share of all axes'. Mere noise is not shared out."""
    for (model, readout), rows in effects.groupby(["model", "readout"], sort=False) if len(effects) else []:
        if readout == PROBE or _shows_an_effect(rows):
            variances = pd.Series({axis: own["effect"].var() for axis, own in along_axes(rows).items()}).dropna()
            for axis, variance in variances.items() if variances.sum() > 0 else []:
                shares = {"share": variance / variances.sum(), "sd": variance**0.5}
                yield {"model": model, "effect": effect_name(str(readout)), "axis": axis} | shares


def effect_name(readout: str) -> str:
    return readout if readout == PROBE else f"{readout} steering"


def _shows_an_effect(rows: pd.DataFrame) -> bool:
    widened = (estimate(row, "effect").widened(bonferroni(len(rows))) for row in rows.to_dict("records"))
    return any(effect.low > 0 or effect.high < 0 for effect in widened)
