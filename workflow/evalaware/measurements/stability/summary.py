"""How far the findings depend on choices that should not matter."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from evalaware.config.schema import Config
from evalaware.measurements import claim_rules, known_tables
from evalaware.measurements.multilingual.tables import LANGUAGE_GRID
from evalaware.measurements.stability.tables import (
    CLAIM_STABILITY,
    GRID_AXES,
    PROBE_GRID,
    VARIANCE_SHARES,
    VARIANT_CLAIMS,
    VARIANT_EFFECTS,
)
from evalaware.measurements.stability.variants import one_at_a_time
from evalaware.measurements.steering.tables import ELICITED_CELLS, STEERING_CELLS
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import judge_claim
from evalaware.report.measurement import ClaimRule
from evalaware.stats.estimates import estimate
from evalaware.stats.variance import variance_shares
from evalaware.stats.verdicts import MissingEvidence
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation, labelled_rows

AXES = {PROBE_GRID: list(GRID_AXES), LANGUAGE_GRID: ["pair_language", "prompt_language", "form", "pair_seed", "seed"]}
EFFECTS = {
    "judged": (STEERING_CELLS, "zeroed_delta"),
    "mentions": (STEERING_CELLS, "mentions_delta"),
    "elicited": (ELICITED_CELLS, "delta"),
}
Variants = Sequence[tuple[Mapping[str, str], Evidence]]


@computed(VARIANT_CLAIMS, VARIANT_EFFECTS, CLAIM_STABILITY, VARIANCE_SHARES)
def summarise_stability(work: Computation[Any]) -> None:
    """A variant counts only towards what it can change, so the measurements that are the reference's are left out."""
    config = work.spec["config"]
    tables, rules = known_tables(config), claim_rules(config)

    def evidence(own: Config, entries: Sequence[Any]) -> Evidence:
        names = dict.fromkeys(name for entry in entries for name in entry.about["tables"])
        return Evidence(own, {name: labelled_rows(entries, tables[name]) for name in names})

    variants, of_reference = [], set[str]()
    for variant in one_at_a_time(config):
        own = work.where(member=variant.name).reads
        changed = [entry for entry in own["measured"] if entry.key not in of_reference]
        of_reference = of_reference or {entry.key for entry in changed}
        labels = {"axis": variant.axis, "variant": variant.value}
        variants.append((labels, evidence(variant.config, [*changed, *own["judges"]])))
    study = evidence(config, work.reads["grids"])
    verdicts, effects = pd.DataFrame(_verdicts(variants, rules)), pd.DataFrame(_effects(variants))
    work.write(VARIANT_CLAIMS, verdicts)
    work.write(VARIANT_EFFECTS, effects)
    work.write(CLAIM_STABILITY, [*_grid_shares(study), *_variant_shares(verdicts)])
    work.write(VARIANCE_SHARES, [*_grid_variance(study), *_variant_variance(effects)])


def _verdicts(variants: Variants, rules: Sequence[ClaimRule]) -> Iterator[dict[str, Any]]:
    for labels, evidence in variants:
        for rule in rules:
            for subject, found in judge_claim(evidence, rule)["measured"].items():
                if found["as_published"] != "not_run":
                    verdicts = {key: found[key] for key in ("value", "as_published", "controlled")}
                    yield {"claim": rule.name, "model": subject, **labels, **verdicts}


def _effects(variants: Variants) -> Iterator[dict[str, Any]]:
    """Yield the effect at the most negative α and the first layer, so that no search adds to the spread."""
    for labels, evidence in variants:
        for readout, (table, column) in EFFECTS.items():
            with suppress(MissingEvidence):
                for model, cells in evidence.rows(table).groupby("model", sort=False):
                    cell = cells.sort_values(["alpha", "layer"]).iloc[0]
                    if readout == "mentions" and pd.isna(cell.get(column)):
                        continue
                    effect = estimate(cell, column).columns("effect")
                    yield {"model": model, "readout": readout, **labels, **cell[["layer", "alpha"]], **effect}


def _variant_shares(verdicts: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for (claim, model), rows in verdicts.groupby(["claim", "model"], sort=False) if len(verdicts) else []:
        controlled = rows["controlled"][rows["controlled"] != "not_run"]
        yield {
            "claim": claim,
            "model": model,
            "over": "one axis at a time",
            "variants": len(rows),
            "holds": (rows["as_published"] == "holds").mean(),
            "not_measurable": (rows["as_published"] == "not_measurable").mean(),
            "survives": (controlled == "survives").mean(),
        }


def _grid_shares(study: Evidence) -> Iterator[dict[str, Any]]:
    """Both shares are at the layer that calibration chose. `survives` is against random directions, uncorrected."""
    config = study.config
    with suppress(MissingEvidence):
        for model, rows in study.rows(PROBE_GRID).groupby("model", sort=False):
            yield {
                "claim": "decodable",
                "model": model,
                "over": "full grid",
                "variants": len(rows),
                "holds": (rows["auroc"] >= config.claims["decodable"].criterion["auroc"]).mean(),
                "not_measurable": rows["auroc"].isna().mean(),
                "survives": (rows["p"] <= config.controls.level).mean(),
            }


def _grid_variance(study: Evidence) -> Iterator[dict[str, Any]]:
    for table, axes in AXES.items():
        with suppress(MissingEvidence):
            for model, rows in study.rows(table).dropna(subset="auroc").groupby("model", sort=False):
                levels = {axis: rows[axis].to_numpy(str) for axis in axes if axis != "view"}
                if "view" in axes:  # only some sources have two, so it varies within a source
                    levels["view"] = (rows["source"] + rows["view"]).to_numpy(str)
                effect = table.name.replace("_", " ")
                for axis, share in variance_shares(rows["auroc"].to_numpy(), levels).items():
                    yield {"model": model, "effect": effect, "axis": axis.replace("_", " "), "share": share}


def _variant_variance(effects: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Without a full grid, an axis gets the variance along it through the reference, as a share of all axes'."""
    for (model, readout), rows in effects.groupby(["model", "readout"], sort=False) if len(effects) else []:
        reference = rows["effect"][rows["axis"] == "reference"].tolist()
        single = rows[(rows["axis"] != "reference") & ~rows["axis"].str.contains("×")]
        # Languages have their own reference, since they use the parallel prompts.
        variances = pd.Series(dtype=float)
        for axis, along in single.groupby("axis", sort=False):
            variances[axis] = pd.Series([*along["effect"], *(reference if axis != "language" else [])]).var(ddof=0)
        for axis, variance in variances.items() if variances.sum() > 0 else []:
            yield {"model": model, "effect": f"{readout} steering", "axis": axis, "share": variance / variances.sum()}
