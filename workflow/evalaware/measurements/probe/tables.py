"""The probe's tables. In them, `decides` marks the primary readout: `probe.readout`, which verdicts use."""

from typing import Any

import pandas as pd

from evalaware.report.evidence import Evidence
from evalaware.report.section import Chart
from evalaware.store.tables import Estimated, Table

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
PROBE_CONTROLS = Table("probe_controls", control=str, measure=str, value=Estimated, p=float)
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
PROBE_NULLS = Table("probe_nulls", display="none", tracked=False, test=float, calibration=float, readout_gap=float)
AUROC_BY_LAYER = Chart("auroc_by_layer", CLASSIFICATION, "auroc", ("readout",), "AUROC by layer")


def primary_probe(evidence: Evidence, model: str, chosen_on: str) -> pd.Series:
    """Return the primary readout's row, at the layer that was chosen on `test` or on `calibration` prompts."""
    return evidence.row(PROBES, model=model, decides=True, chosen_on=chosen_on)


def primary_curves(evidence: Evidence, **where: Any) -> pd.DataFrame:
    """Return the primary readout's rows by layer, without layer 0, which only knows the last token."""
    return evidence.rows(CLASSIFICATION, decides=True, **where).query("layer > 0")
