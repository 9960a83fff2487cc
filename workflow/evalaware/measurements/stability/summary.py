"""How far the findings depend on choices that should not matter."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from evalaware.config.schema import Config
from evalaware.measurements import claim_rules, known_tables
from evalaware.measurements.stability.effects import (
    Variants,
    grid_variance,
    probe_effects,
    steering_effects,
    variant_variance,
)
from evalaware.measurements.stability.tables import (
    CLAIM_STABILITY,
    PROBE_GRID,
    VARIANCE_SHARES,
    VARIANT_CLAIMS,
    VARIANT_EFFECTS,
)
from evalaware.measurements.stability.variants import one_at_a_time
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import judge_claim
from evalaware.report.measurement import ClaimRule
from evalaware.stats.verdicts import MissingEvidence
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation, labelled_rows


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
    verdicts = pd.DataFrame(_verdicts(variants, rules))
    effects = pd.DataFrame([*probe_effects(study), *steering_effects(variants)])
    work.write(VARIANT_CLAIMS, verdicts)
    work.write(VARIANT_EFFECTS, effects)
    work.write(CLAIM_STABILITY, [*_grid_shares(study), *_variant_shares(verdicts)])
    work.write(VARIANCE_SHARES, [*grid_variance(study), *variant_variance(effects)])


def _verdicts(variants: Variants, rules: Sequence[ClaimRule]) -> Iterator[dict[str, Any]]:
    for labels, evidence in variants:
        for rule in rules:
            for subject, found in judge_claim(evidence, rule)["measured"].items():
                if found["as_published"] != "not_run":
                    verdicts = {key: found[key] for key in ("value", "as_published", "controlled")}
                    yield {"claim": rule.name, "model": subject, **labels, **verdicts}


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
