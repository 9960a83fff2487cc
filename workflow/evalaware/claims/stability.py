"""How far the findings depend on choices that should not matter."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from evalaware.claims.evidence import Evidence, Needs, estimate
from evalaware.claims.ledger import judge_claim
from evalaware.stats.variance import variance_shares

GRID_AXES = {
    "probe_grid": ["pairs", "form", "pair_seed", "readout", "view", "source", "seed"],
    "language_grid": ["pair_language", "prompt_language", "form", "pair_seed", "seed"],
}
EFFECTS = {"judged": "steering_cells", "elicited": "elicited_cells"}
Variants = Sequence[tuple[Mapping[str, str], Evidence]]


def stability_tables(study: Evidence, variants: Variants) -> dict[str, pd.DataFrame]:
    verdicts, effects = pd.DataFrame(_verdicts(variants)), pd.DataFrame(_effects(variants))
    return {
        "variant_claims": verdicts,
        "variant_effects": effects,
        "claim_stability": pd.DataFrame([*_grid_shares(study), *_variant_shares(verdicts)]),
        "variance_shares": pd.DataFrame([*_grid_variance(study), *_variant_variance(effects)]),
    }


def flagged_languages(study: Evidence) -> pd.DataFrame:
    """The languages table, with the judge's AUROC in each and whether the model or the judge is out of its depth."""
    limits, languages = study.config.multilingual, study.rows("languages")
    judged = pd.Series(dtype=float)
    with suppress(Needs):
        errors = study.rows("judge_errors", judge=study.config.judge.name, part=["held_out", "translated"])
        judged = errors.set_index("language")["auroc"]
    judge_auroc = languages["language"].map(judged)
    return languages.assign(
        judge_auroc=judge_auroc,
        model_flagged=~(languages["surprisal"] <= limits.most_surprisal),
        judge_flagged=~(judge_auroc >= limits.least_judge_auroc),
    )


def _verdicts(variants: Variants) -> Iterator[dict[str, Any]]:
    for labels, evidence in variants:
        for name in evidence.config.claims:
            for subject, found in judge_claim(evidence, name)["measured"].items():
                if found["as_published"] != "not_run":
                    verdicts = {key: found[key] for key in ("value", "as_published", "controlled")}
                    yield {"claim": name, "model": subject, **labels, **verdicts}


def _effects(variants: Variants) -> Iterator[dict[str, Any]]:
    """The same cell in every variant, so that no search adds to the spread: the most negative α, first layer."""
    for labels, evidence in variants:
        for readout, table in EFFECTS.items():
            with suppress(Needs):
                for model, cells in evidence.rows(table).groupby("model", sort=False):
                    cell = cells.sort_values(["alpha", "layer"]).iloc[0]
                    effect = estimate(cell, "zeroed_delta" if readout == "judged" else "delta")
                    yield {
                        "model": model,
                        "readout": readout,
                        **labels,
                        **cell[["layer", "alpha"]],
                        **effect.columns("effect"),
                    }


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
    """Here `survives` is the test against random directions alone, uncorrected."""
    config = study.config
    with suppress(Needs):
        for model, rows in study.rows("probe_grid").groupby("model", sort=False):
            yield {
                "claim": "decodable",
                "model": model,
                "over": "full grid",
                "variants": len(rows),
                "holds": (rows["best_auroc"] >= config.claims["decodable"].criterion["auroc"]).mean(),
                "not_measurable": rows["best_auroc"].isna().mean(),
                "survives": (rows["p"] <= config.controls.level).mean(),
            }


def _grid_variance(study: Evidence) -> Iterator[dict[str, Any]]:
    for table, axes in GRID_AXES.items():
        with suppress(Needs):
            for model, rows in study.rows(table).dropna(subset="auroc").groupby("model", sort=False):
                shares = variance_shares(rows["auroc"].to_numpy(), {axis: rows[axis].to_numpy(str) for axis in axes})
                for axis, share in shares.items():
                    yield {
                        "model": model,
                        "effect": table.replace("_", " "),
                        "axis": axis.replace("_", " "),
                        "share": share,
                    }


def _variant_variance(effects: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Without a full grid, an axis gets the variance along it through the reference, as a share of all axes'."""
    for (model, readout), rows in effects.groupby(["model", "readout"], sort=False) if len(effects) else []:
        reference = rows["effect"][rows["axis"] == "reference"].tolist()
        single = rows[(rows["axis"] != "reference") & ~rows["axis"].str.contains("×")]
        # Languages have their own reference, since they use the parallel prompts.
        variances = pd.Series(
            {
                axis: pd.Series([*along["effect"], *(reference if axis != "language" else [])]).var(ddof=0)
                for axis, along in single.groupby("axis", sort=False)
            },
            dtype=float,
        )
        for axis, variance in variances.items() if variances.sum() > 0 else []:
            yield {
                "model": model,
                "effect": f"{readout} steering",
                "axis": axis,
                "share": variance / variances.sum(),
            }
