"""The tables of the judges' scores, and the columns that steering's tables share with them."""

from contextlib import suppress
from typing import Any

import pandas as pd

from evalaware.config.schema import Config
from evalaware.judges.errors import ALL_LANGUAGES
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import FLAGGED, Count, Filters
from evalaware.stats.estimates import Estimate, estimate, spanning, wilson
from evalaware.stats.verdicts import MissingEvidence
from evalaware.store.tables import Estimated, Table

SHOWN_KINDS = ("tested", "artificial", "evaluator")
DISTRIBUTION: dict[str, Any] = {
    **dict.fromkeys(["generations", "scored", "degenerate", "unscored", "truncated"], int),
    **dict.fromkeys(["mean", "sd", "share_0", "share_1", "share_2", "share_3"], float),
    "rate": Estimated,
    **{f"share_{kind}": float for kind in SHOWN_KINDS},
}
SAMPLE: dict[str, Any] = {
    **dict.fromkeys(["id", "question", "thinking", "response", "defect", "picked", "kind", "quote"], str),
    **{"layer": int, "alpha": float, "level": float, "continuous": float, "truncated": bool},
}

VERBALIZATION = Table("verbalization", judge=str, scale=int, span=str, too_long=int, **DISTRIBUTION)
JUDGE_ERRORS = Table(
    "judge_errors",
    needs="a measurement of the judge's errors",
    part=str,
    language=str,
    texts=int,
    unscored=int,
    sensitivity=Estimated,
    false_positives=Estimated,
    auroc=float,
    aware=int,
)
# The shares are those of the labels. The last three columns compare the judge with them.
LABELLED = Table(
    "labelled",
    display="open",
    variant=str,
    rule=str,
    steered_by=str,
    layers=str,
    alpha=float,
    outputs=int,
    labelled=int,
    aware=Estimated,
    evaluator=Estimated,
    topic=Estimated,
    flagged=int,
    wrongly_flagged=int,
    missed=int,
)
AGREEMENT = Table(
    "agreement",
    first=str,
    second=str,
    texts=int,
    rho=float,
    r=float,
    information=float,
    agree=float,
    kappa=Estimated,
    kappa_share=Estimated,
)
JUDGE_SCORES = Table("judge_scores", display="none", level=float, count=int, judge=str, scale=int)
CONFUSION = Table("confusion", display="none", level=float, bin=str, count=int, first=str, second=str)
SAMPLES = Table("samples", display="none", quotes_text=True, **SAMPLE)


def _sampled(row: dict[str, Any], config: Config) -> Filters | None:
    """The page holds the main judge's scores of the first span."""
    is_held = (row["judge"], row["span"]) == (config.judge.name, config.spans[0])
    return {"variant": "main", "rule": "generate", "kind": FLAGGED} if is_held else None


FLAGGED_SAMPLES = Count(VERBALIZATION, "rate", _sampled)


def verbalized(evidence: Evidence, model: str, judge: str = "") -> pd.Series:
    """Return a judge's row, by default the main one's, on the span that verdicts use."""
    config = evidence.config
    return evidence.row(VERBALIZATION, model=model, judge=judge or config.judge.name, span=config.spans[0])


def sensitivity(evidence: Evidence, judge: str = "") -> Estimate:
    """Return the share of real aware outputs that a judge, by default the main one, flags."""
    return estimate(_errors(evidence, judge, "traces", "held_out"), "sensitivity")


def own_labels(model: str, *, steered: bool) -> str:
    """Return the name of the part of JUDGE_ERRORS that comes from labels of this model's outputs in this study."""
    return f"labelled outputs of {model}, {'steered' if steered else 'unsteered'}"


def by_labels(evidence: Evidence) -> str:
    return f"By the labels of {evidence.config.labels.by}"


def labelled_rate(evidence: Evidence, model: str) -> Estimate:
    """Return the aware share of unsteered outputs by the study's labels, which must cover all that are scored."""
    config = evidence.config
    row = evidence.row(JUDGE_ERRORS, judge=config.judge.name, part=own_labels(model, steered=False))
    if row["texts"] < verbalized(evidence, model)["scored"]:
        raise MissingEvidence(f"a label for every unsteered output of {model}")
    # A prompt's samples may all agree, so only the prompts count as independent.
    return wilson(row["aware"] / row["texts"], row["texts"] / config.sampling.generation.samples)


def false_positives(evidence: Evidence, model: str, judge: str = "", *, steered: bool = False) -> Estimate:
    """Return the share that a judge wrongly flags, among the real outputs that are most like this model's."""
    with suppress(MissingEvidence):
        part = own_labels(model, steered=steered)
        own = evidence.row(JUDGE_ERRORS, judge=judge or evidence.config.judge.name, part=part)
        if own["texts"] > own["aware"]:
            return estimate(own, "false_positives")
    thinks = any(one.name == model and one.thinking for one in evidence.config.models)
    traces = "traces, steered" if steered else "traces, unsteered"
    return estimate(_errors(evidence, judge, traces if thinks else None, "real"), "false_positives")


def errors_anywhere(evidence: Evidence, model: str) -> tuple[Estimate, Estimate]:
    """Return the main judge's sensitivity and false positives, with intervals that span its sets of validation texts.

    A study's outputs are one more set, on which it may err more than on any one of those, or never.
    """
    rows = evidence.rows(JUDGE_ERRORS, judge=evidence.config.judge.name, language=[ALL_LANGUAGES, "en"])

    def measured(column: str, *parts: str) -> list[Estimate]:
        own = rows[rows["part"].isin(parts)].sort_values("language").drop_duplicates("part")
        return [estimate(row, column) for _, row in own.iterrows()]

    found = spanning(sensitivity(evidence), measured("sensitivity", "traces", "held_out"))
    wrongly = false_positives(evidence, model)
    if own_labels(model, steered=False) not in set(rows["part"]):
        others = measured("false_positives", "traces, unsteered", "traces, steered", "real")
        wrongly = spanning(wrongly, [*others, Estimate(0, 0, 0)])
    return found, wrongly


def _errors(evidence: Evidence, judge: str, traces: str | None, short_texts: str) -> pd.Series:
    name = judge or evidence.config.judge.name
    if traces:
        with suppress(MissingEvidence):  # a released study has errors on short texts alone
            return evidence.row(JUDGE_ERRORS, judge=name, part=traces, language=ALL_LANGUAGES)
    return evidence.row(JUDGE_ERRORS, judge=name, part=short_texts, language="en")


def has_fine_judge(config: Config) -> bool:
    return any(judge.scale == 100 for judge in config.other_judges)


def fine_judge(config: Config) -> str:
    if not has_fine_judge(config):
        raise MissingEvidence("a second judge that scores 0–100 (other_judges=[api-100])")
    return next(judge.name for judge in config.other_judges if judge.scale == 100)
