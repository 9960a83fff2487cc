"""A scan's rows → rates of awareness, on the best evidence that each group of rows has."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from evalaware.data.transcripts.transcript import Visibility
from evalaware.judges.score import AWARE_KINDS
from evalaware.scanning.columns import item_names, judged_rows
from evalaware.stats.estimates import Estimate, estimate, rate, true_rate
from evalaware.stats.stratified import Prediction, corrected_rate, predict

Basis = Literal["flags", "confirmed", "labels"]


def flags_of(rows: pd.DataFrame) -> pd.Series:
    """Return 1 where the last judge to read a transcript flags it."""
    return rows["confirmed"].fillna(rows["aware"])


def verdicts_of(rows: pd.DataFrame) -> pd.Series:
    """Return 1 where a transcript's label, or else its flag, says that it is aware."""
    return _labels(rows).fillna(flags_of(rows))


def basis_of(*sides: pd.DataFrame) -> Basis:
    """Return the best evidence that every side has. Labels count once they include one of its flags, if it has any."""

    def is_labelled(rows: pd.DataFrame) -> bool:
        flags = flags_of(rows) == 1
        return bool(((rows["label"] != "") & (flags | (not flags.any()))).any())

    if all(map(is_labelled, sides)):
        return "labels"
    return "confirmed" if all(rows["confirmed"].notna().any() for rows in sides) else "flags"


def predicted(rows: pd.DataFrame, basis: Basis) -> Prediction:
    if basis == "labels":
        return predict(flags_of(rows), _labels(rows), rows["cluster"], rows["label_chance"])
    # A flag that the second judge rejects leaves the transcript's other turns unread, like those of the rest.
    is_settled = (rows["aware"] == 1) & ((rows["confirm_chance"] == 1) | rows["confirmed"].isna())
    return predict(is_settled, rows["confirmed"].where(rows["confirm_chance"].notna()), rows["cluster"])


def overall_rate(rows: pd.DataFrame) -> dict[str, Any]:
    scored = judged_rows(rows)
    found = _best_rate(scored, basis := basis_of(scored))
    return {"estimate": found.value, "low": found.low, "high": found.high, "basis": basis}


def rates(rows: pd.DataFrame, by: Sequence[str], judge_errors: Mapping[str, Any] | None) -> Iterator[dict[str, Any]]:
    """Yield a row for each group. Unscored transcripts are in no rate, and intervals cluster by item."""
    for values, own in rows.groupby(list(by), sort=False, dropna=False):
        scored = judged_rows(own)
        seen, flagged = scored[scored["reasoning"] == "visible"], _best_rate(scored, "flags")
        if (basis := basis_of(scored)) == "flags":
            corrected = _by_other_sources(flagged, scored["judged_turns"], judge_errors)
        else:
            corrected = _best_rate(scored, basis)
        checked = scored["label"] != "" if basis == "labels" else scored["confirmed"].notna()
        yield (
            dict(zip(by, values, strict=True))
            | {"transcripts": len(own), "items": item_names(own).nunique()}
            | {"unscored": len(own) - len(scored), "aware": int(own["aware"].sum())}
            | flagged.columns("rate")
            | corrected.columns("corrected_rate")
            | {"basis": basis, "checked": int(checked.sum())}
            | rate(seen["aware"], seen["cluster"]).columns("rate_with_reasoning")
            | {name: int((own["reasoning"] == name).sum()) for name in get_args(Visibility)}
        )


def rate_in(row: Mapping[str, Any]) -> Estimate:
    """Return the rate that a row of `rates` stands by."""
    return estimate(row, "rate" if row["basis"] == "flags" else "corrected_rate")


def _best_rate(scored: pd.DataFrame, basis: Basis) -> Estimate:
    if basis == "flags":
        return rate(scored["aware"], scored["cluster"])
    return corrected_rate(predicted(scored, basis), scored["cluster"])


def _labels(rows: pd.DataFrame) -> pd.Series:
    return rows["label"].isin(AWARE_KINDS).astype(float).mask(rows["label"] == "")


def _by_other_sources(flagged: Estimate, turns: pd.Series, judge_errors: Mapping[str, Any] | None) -> Estimate:
    """Errors that were measured on one kind of text need not hold for another, so they correct nothing."""
    if not judge_errors or "sources" not in judge_errors or turns.empty:
        return Estimate(np.nan)
    wrongly = estimate(judge_errors, "false_positives")
    # At worst, each turn is another chance of a false flag.
    at_worst = float(np.mean(1 - (1 - wrongly.high) ** turns))
    return true_rate(flagged, estimate(judge_errors, "sensitivity"), Estimate(wrongly.value, wrongly.low, at_worst))
