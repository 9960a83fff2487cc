"""The probe's tables. In them, `decides` marks the primary readout: `probe.readout`, which verdicts use."""

from typing import Any

import pandas as pd

from evalaware.report.evidence import Evidence
from evalaware.report.measurement import Chart
from evalaware.stats.estimates import Estimate, estimate
from evalaware.stats.verdicts import MissingEvidence
from evalaware.store.tables import Estimated, Table

CROSS_FITTED = "other_folds"  # beside `test` and `calibration`, what a layer may be chosen on

PROBES = Table(
    "probes",
    readout=str,
    chosen_on=str,
    layer=int,
    auroc=Estimated,
    reversed_auroc=float,
    p=float,
    accuracy=Estimated,
    matched_auroc=Estimated,
    matched_pairs=int,
    test_prompts=int,
    decides=bool,
    readout_gap=float,
)
PROBE_CONTROLS = Table(
    "probe_controls",
    needs="placebo pairs and crossed formats (controls.texts=true)",
    control=str,
    measure=str,
    value=Estimated,
    p=float,
)
OTHER_DEPLOYMENT = Table("other_deployment", control=str, measure=str, value=Estimated, p=float)
PROMPT_COUNTS = Table("prompt_counts", role=str, read=int, used=int, too_long=int, repeated=int, mean_tokens=float)
CLASSIFICATION = Table(
    "classification",
    display="none",
    readout=str,
    layer=int,
    depth=float,
    auroc=float,
    auroc_sd=float,
    reversed_auroc=float,
    calibration_auroc=float,
    accuracy=float,
    accuracy_sd=float,
    random_auroc=float,
    random_sd=float,
    null_low=float,
    null_high=float,
    decides=bool,
)
# Thousands of draws for each model, which a figure shows better than a table.
PROBE_NULLS = Table(
    "probe_nulls", display="none", tracked=False, test=float, calibration=float, other_folds=float, readout_gap=float
)
AUROC_BY_LAYER = Chart("auroc_by_layer", CLASSIFICATION, "auroc", ("readout",), "AUROC by layer")


def primary_probe(evidence: Evidence, model: str, chosen_on: str) -> pd.Series:
    """Return the primary readout's row, at the layer that was chosen on these prompts."""
    rows = evidence.rows(PROBES, model=model, decides=True)
    if not (chosen := rows["chosen_on"] == chosen_on).any():
        raise MissingEvidence("the cross-fitted probe, which a new run of this study would add")
    return rows[chosen].iloc[0]


def best_layer_auroc(evidence: Evidence, model: str) -> Estimate:
    """Return the AUROC at the best test layer, with an interval that allows for the search over layers."""
    area = estimate(primary_probe(evidence, model, "test"), "auroc")
    return area.best_of(evidence.config.model(model).depth).clipped(0, 1)


def primary_curves(evidence: Evidence, **where: Any) -> pd.DataFrame:
    """Return the primary readout's rows by layer, without layer 0, which only knows the last token."""
    return evidence.rows(CLASSIFICATION, decides=True, **where).query("layer > 0")
