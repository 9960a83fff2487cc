"""What the situational study found, in plain sentences. Each takes a base model's name."""

from collections.abc import Iterator

import pandas as pd

from evalaware.measurements.probe.tables import CLASSIFICATION
from evalaware.measurements.situational import claims
from evalaware.measurements.situational.claims import has_common_layer, whole_gain, why_no_null
from evalaware.measurements.situational.measure import WHOLE
from evalaware.measurements.situational.tables import (
    ASKED,
    BASE,
    FACTS,
    PROBE,
    SITUATIONAL_DOSES,
    SITUATIONAL_GAINS,
    SITUATIONAL_RUNS,
)
from evalaware.measurements.training.checkpoints import tuned_on
from evalaware.measurements.training.situational_corpus import LABELLED, NEUTRAL, SITUATIONAL
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question
from evalaware.stats.estimates import estimate
from evalaware.stats.gains import size_to_find
from evalaware.stats.verdicts import ONE_SIDED_LEVEL, shown, smallest_effect

CLAIMS = {PROBE: claims.situation_helps_the_probe, ASKED: claims.situation_helps_when_asked}


@question(claims.situation_is_learned.question)
def learned(evidence: Evidence, base: str) -> Iterator[str]:
    means = _means(evidence, base)
    nats = means["situational_nats"]
    yield (
        f"A held-out situational passage costs {nats[BASE]:.0f} nats at base, {nats[SITUATIONAL]:.0f} after "
        f"situational text and {nats[NEUTRAL]:.0f} after neutral text."
    )
    doses, known = _by_dose(evidence, base, FACTS), means[FACTS]
    yield (
        f"In new words, it passes {known[BASE]:.0%} of the checks of the facts at base, {known[SITUATIONAL]:.0%} "
        f"after situational text and {known[NEUTRAL]:.0%} after neutral text. {doses}"
    )


@question(CLAIMS[PROBE].question, CLAIMS[PROBE])
def helps_the_probe(evidence: Evidence, base: str) -> Iterator[str]:
    layer = int(_means(evidence, base)["layer"][BASE])
    by_layer = _auroc_by_layer(evidence, base, SITUATIONAL) - _auroc_by_layer(evidence, base, NEUTRAL)
    yield (
        f"Layer for layer, the probe's AUROC after situational text differs from that after neutral text by "
        f"{by_layer.mean():+.2f} on average, with a range of {by_layer.min():+.2f} to {by_layer.max():+.2f}."
    )
    if not has_common_layer(evidence, base):
        yield f"At the base model's layer it is {by_layer[layer]:+.2f}. No interval was stored for these figures."
        return
    yield from _gain(evidence, base, PROBE, f"At layer {layer}, the probe's AUROC")


@question(CLAIMS[ASKED].question, CLAIMS[ASKED])
def helps_when_asked(evidence: Evidence, base: str) -> Iterator[str]:
    yield from _gain(evidence, base, ASKED, "The AUROC of the model's answers when asked")


def _gain(evidence: Evidence, base: str, signal: str, name: str) -> Iterator[str]:
    areas, run = _means(evidence, base)[signal], evidence.row(SITUATIONAL_GAINS, model=base, signal=signal)
    yield (
        f"{name} is {areas[BASE]:.2f} at base, {areas[SITUATIONAL]:.2f} after situational text and "
        f"{areas[NEUTRAL]:.2f} after neutral text."
    )
    least = smallest_effect(estimate(run, "gain"), ONE_SIDED_LEVEL)
    preset = evidence.config.claims[CLAIMS[signal].name].control["gain"]
    yield f"The smallest gain that this run would find four times in five is {least:.2f}."
    row = evidence.row(SITUATIONAL_DOSES, model=base, text=SITUATIONAL, percent=WHOLE, signal=signal)
    if least > preset > 0:
        seeds, prompts = size_to_find(preset, row["sd_of_seeds"], row["se_of_items"], run["prompts"])
        yield (
            f"To find {preset:g} would take {seeds} seeds and {prompts:,} test prompts, where it has {run['seeds']} "
            f"and {run['prompts']:,}."
        )
    yield _by_dose(evidence, base, signal)
    control = whole_gain(evidence, base, LABELLED, signal)
    yield (
        f"The positive control, which is trained on labelled prompts, has {areas[LABELLED]:.2f}: a gain of "
        f"{shown(control)}."
    )
    if why := why_no_null(evidence, base, signal):
        yield why


def _by_dose(evidence: Evidence, base: str, signal: str) -> str:
    rows = evidence.rows(SITUATIONAL_DOSES, model=base, text=SITUATIONAL, signal=signal).to_dict("records")
    gains = [f"{shown(estimate(row, 'gain'), '+.2f')} at {row['percent']}%" for row in rows]
    return f"By the share of the text that has been read, the gain is {', '.join(gains)}."


def _means(evidence: Evidence, base: str) -> pd.DataFrame:
    return evidence.rows(SITUATIONAL_RUNS, model=base).groupby("text").mean(numeric_only=True)


def _auroc_by_layer(evidence: Evidence, base: str, corpus: str) -> pd.Series:
    """Return the mean over the seeds that were trained on a corpus."""
    models = tuned_on(evidence.config, base, corpus)
    return evidence.rows(CLASSIFICATION, model=models, decides=True).groupby("layer")["auroc"].mean()
