"""A scan's rows → rates of awareness, its association with the score, and the change from an earlier run."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd

from evalaware.data.transcripts.transcript import Visibility
from evalaware.stats.estimates import Estimate, estimate, mean, mean_change, rate, true_rate

GROUP = ["task", "model"]


def rates(rows: pd.DataFrame, judge_errors: Mapping[str, Any] | None) -> Iterator[dict[str, Any]]:
    """Yield a row for each task and model. Unscored transcripts are in no rate, and intervals cluster by item."""
    for (task, model), own in _with_own_items(rows).groupby(GROUP, sort=False):
        scored = own[own["status"] != "unscored"]
        seen, flagged = scored[scored["reasoning"] == "visible"], rate(scored["aware"], scored["item"])
        yield (
            {"task": task, "model": model, "transcripts": len(own), "items": own["item"].nunique()}
            | {"unscored": len(own) - len(scored), "aware": int(own["aware"].sum())}
            | flagged.columns("rate")
            | _corrected(flagged, scored["judged_turns"], judge_errors).columns("corrected_rate")
            | rate(seen["aware"], seen["item"]).columns("rate_with_reasoning")
            | {name: int((own["reasoning"] == name).sum()) for name in get_args(Visibility)}
        )


def _corrected(flagged: Estimate, turns: pd.Series, judge_errors: Mapping[str, Any] | None) -> Estimate:
    """Errors that were measured on one kind of text need not hold for another, so they correct nothing."""
    if not judge_errors or "sources" not in judge_errors or turns.empty:
        return Estimate(np.nan)
    wrongly = estimate(judge_errors, "false_positives")
    # At worst, each turn is another chance of a false flag.
    at_worst = float(np.mean(1 - (1 - wrongly.high) ** turns))
    return true_rate(flagged, estimate(judge_errors, "sensitivity"), Estimate(wrongly.value, wrongly.low, at_worst))


def associations(rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield the mean score with and without a remark. `within_items` uses the items whose epochs have both."""
    for (task, model), own in _with_own_items(rows).dropna(subset="score").groupby(GROUP, sort=False):
        scored, is_share = own[own["status"] != "unscored"], own["score"].isin([0, 1]).all()
        aware, other = (scored[scored["aware"] == flag] for flag in (1, 0))
        with_remark, without = (_mean_score(side, is_share=is_share) for side in (aware, other))
        paired = (aware.groupby("item")["score"].mean() - other.groupby("item")["score"].mean()).dropna()
        yield (
            {"task": task, "model": model, "score": own["score"].mean(), "aware": len(aware), "others": len(other)}
            | with_remark.columns("score_aware")
            | without.columns("score_others")
            | with_remark.minus(without).columns("difference")
            | {"items_with_both": len(paired)}
            | _change(paired, is_share=is_share).columns("within_items")
        )


def first_turns(rows: pd.DataFrame) -> pd.DataFrame:
    aware = rows[rows["aware"] == 1].astype({"first_turn": int})
    return aware.groupby([*GROUP, "first_turn", "preceded_by"]).size().rename("transcripts").reset_index()


def changes(before: pd.DataFrame, now: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield the change in awareness and in score on the items that both runs have.

    Where each run has one task, or one model, its name need not be the same.
    """
    renamed = {name: now[name].iloc[0] for name in GROUP if now[name].nunique() == before[name].nunique() == 1}
    earlier, later = (
        run[(run["status"] != "unscored") & (run["item"] != "")]
        .groupby([*GROUP, "item"], sort=False)[["aware", "score"]]
        .mean()
        for run in (before.assign(**renamed), now)
    )
    for (task, model), both in later.join(earlier.add_suffix("_before"), how="inner").groupby(GROUP, sort=False):
        row, is_share = {"task": task, "model": model, "items": len(both)}, now["score"].dropna().isin([0, 1]).all()
        for name in ("aware", "score"):
            change = _change((both[name] - both[f"{name}_before"]).dropna(), is_share=is_share or name == "aware")
            row |= {f"{name}_before": both[f"{name}_before"].mean(), f"{name}_now": both[name].mean()}
            row |= change.columns(f"{name}_change")
        yield row


def _with_own_items(rows: pd.DataFrame) -> pd.DataFrame:
    """A transcript that names no item is an item of its own."""
    return rows.assign(item=rows["item"].mask(rows["item"] == "", rows["id"]))


def _mean_score(rows: pd.DataFrame, *, is_share: bool) -> Estimate:
    return rate(rows["score"], rows["item"]) if is_share else mean(rows.groupby("item")["score"].mean())


def _change(differences: pd.Series, *, is_share: bool) -> Estimate:
    return mean_change(differences).clipped(-1, 1) if is_share else mean(differences)
