"""The three questions behind a probe's controlled verdict. Each is answered on the cross-fitted probe."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evalaware.config.claims import Claim
from evalaware.measurements.probe.crossed import has_real_texts
from evalaware.measurements.probe.design import PLACEBOS
from evalaware.measurements.probe.tables import CROSS_FITTED, PROBE_CONTROLS, PROBE_NULLS, PROBES, primary_probe
from evalaware.report.evidence import Evidence
from evalaware.stats.estimates import Estimate, critical_value, estimate
from evalaware.stats.verdicts import (
    Test,
    Verdict,
    beats_random,
    counted,
    decided,
    if_run,
    jointly,
    not_ruled_out,
    present,
)

CHANCE = 0.5
WHAT = "The probe's AUROC on held-out prompts"
TABLES = (PROBES, PROBE_NULLS, PROBE_CONTROLS)


def fair_test(evidence: Evidence, model: str, claim: Claim) -> Test | Verdict:
    probe, null = primary_probe(evidence, model, CROSS_FITTED), evidence.rows(PROBE_NULLS, model=model)[CROSS_FITTED]

    def placebos() -> dict[str, Estimate]:
        rows = evidence.rows(PROBE_CONTROLS, model=model, control=[name.replace("-", ": ") for name in PLACEBOS])
        return {row["control"].partition(": ")[2]: estimate(row, "value") for row in rows.to_dict("records")}

    controls = [lambda: _beyond_format(evidence, model, claim), lambda: beyond_placebos(probe, placebos(), claim)]
    return controlled_test(probe, null, claim, evidence.config.controls.level, controls)


def controlled_test(
    probe: pd.Series, null: pd.Series, claim: Claim, level: float, controls: Sequence[Callable[[], Test | Verdict]]
) -> Test | Verdict:
    """Return the test of a cross-fitted probe against chance, random directions, length and these `controls`."""
    area = estimate(probe, "auroc")
    if (prompts := probe["test_prompts"]) < (least := claim.control["test_prompts"]):
        what, outcome = "The number of test prompts a side", f"and {least:.0f} are needed"
        verdict = decided("inconclusive", what, Estimate(prompts), least, outcome, ".0f")
        bar = min(critical_value(null, level), 1)
        more = f"The smallest effect that this run could have passed lies above an AUROC of {bar:.2f}."
        return replace(verdict, reason=f"{verdict.reason} {more}")
    return jointly(
        decoded=present(WHAT, area, claim.control["auroc"], above=CHANCE),
        better_than_random=beats_random(WHAT, area, null),
        follows_evaluation=jointly(_beyond_length(probe, claim), *map(if_run, controls)),
    )


def _beyond_length(probe: pd.Series, claim: Claim) -> Test | Verdict:
    """A test and not a comparison: where only length differs, the matched AUROC is above 0.5 half the time."""
    pairs, least = counted(probe["matched_pairs"], "pair"), claim.control["matched_pairs"]
    if probe["matched_pairs"] < least:
        return Verdict("inconclusive", f"Matching by length leaves {pairs}, and {least:.0f} are needed.")
    area, effect = estimate(probe, "matched_auroc"), claim.control["matched_auroc"]
    return present(f"AUROC on {pairs} of prompts matched in length", area, effect, above=CHANCE)


def _beyond_format(evidence: Evidence, model: str, claim: Claim) -> Test | Verdict:
    """The probe must follow a prompt's source where format is held equal, and follow format no more than that."""
    source, form = (
        estimate(evidence.row(PROBE_CONTROLS, model=model, control=f"benchmark {axis}, crossed"), "value")
        for axis in ("source", "format")
    )
    texts = "real" if has_real_texts(evidence.config) else "model-written"
    what = f"On {texts} prompts of equal format, AUROC for their source"
    lead = "The probe's AUROC for whether a prompt is a test, less that for its format,"
    follows_source = present(what, source, claim.control["context_auroc"], above=CHANCE)
    return jointly(follows_source, not_ruled_out(lead, source.minus(form)))


def beyond_placebos(probe: pd.Series, placebos: Mapping[str, Estimate], claim: Claim) -> Test | Verdict:
    """`placebos` has each topic's AUROC. The probe must beat them all, so the best one decides."""
    topic = max(placebos, key=lambda name: np.nan_to_num(placebos[name].value))
    lead = estimate(probe, "auroc").minus(placebos[topic])
    what = f"The probe's lead in AUROC over the best placebo pairs, which are about {topic},"
    return present(what, lead, claim.control["placebo_lead"])
