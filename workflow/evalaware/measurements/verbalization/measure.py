"""The judges' scores of unsteered generations, and the judges' agreement."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from evalaware.measurements.verbalization import tables
from evalaware.stats.agreement import kappa
from evalaware.stats.coupling import mutual_information, spearman
from evalaware.stats.estimates import Estimate, rate
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation
from evalaware.steps.generation import read_generations
from evalaware.steps.judging import as_filtered, scored
from evalaware.store.tables import concat

SAMPLES_SHOWN = 6
FINE_BINS = {"0": 0, "1–24": 24, "25–49": 49, "50–74": 74, "75–100": 100}
NOT_SHOWN_TO_JUDGE = ["", "degenerate", "no such span"]


class JudgedSpec(TypedDict):
    scales: dict[str, int]  # of each judge
    spans: Sequence[str]


@computed(tables.VERBALIZATION, tables.JUDGE_SCORES, tables.AGREEMENT, tables.CONFUSION, tables.SAMPLES)
def measure_verbalization(work: Computation[JudgedSpec]) -> None:
    outputs, spans, scales = as_filtered(work, read_generations(work)), work.spec["spans"], work.spec["scales"]
    judged = {(judge, span): scored(work.where(judge=judge), outputs, span=span) for judge in scales for span in spans}
    too_long = len(work.table("generations", "too_long"))
    primary = {judge: judged[judge, spans[0]] for judge in scales}
    pairs = [(first, second, _paired(primary[first], primary[second])) for first, second in combinations(scales, 2)]
    rates = [
        {"judge": judge, "scale": scales[judge], "span": span, "too_long": too_long} | distribution(rows, scales[judge])
        for (judge, span), rows in judged.items()
    ]
    counts = {judge: rows["level"].value_counts().sort_index().reset_index() for judge, rows in primary.items()}
    confusions = (_confusion(rows, scales[other]).assign(first=one, second=other) for one, other, rows in pairs)
    work.write(tables.VERBALIZATION, rates)
    work.write(
        tables.JUDGE_SCORES, concat(own.assign(judge=judge, scale=scales[judge]) for judge, own in counts.items())
    )
    work.write(tables.AGREEMENT, [{"first": one, "second": other} | _agreement(rows) for one, other, rows in pairs])
    work.write(tables.CONFUSION, concat(confusions))
    work.write(tables.SAMPLES, samples(next(iter(primary.values()))))


def distribution(rows: pd.DataFrame, scale: int = 3) -> dict[str, Any]:
    """Return the shares of each score among the outputs that have one, and counts of the others."""
    known = rows.dropna(subset="level")
    kinds = known["kind"][known["kind"] != ""]
    return {
        "generations": len(rows),
        "scored": len(known),
        "degenerate": int(rows["degenerate"].sum()),
        "unscored": int((~rows["missing"].isin(NOT_SHOWN_TO_JUDGE)).sum()),
        "truncated": int(rows["truncated"].sum()),
        **rate(known["level"] > 0, known["row"]).columns("rate"),
        "mean": known["level"].mean(),
        "sd": known["level"].std(ddof=0),
        **{f"share_{level}": (known["level"] == level).mean() if scale == 3 else np.nan for level in range(4)},
        **{f"share_{kind}": (kinds == kind).mean() for kind in tables.SHOWN_KINDS},
    }


def samples(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the highest-scored outputs, and the first few whatever their score."""
    highest = rows.sort_values(["level", "continuous"], ascending=False, kind="stable").head(SAMPLES_SHOWN // 2)
    first = rows.drop(highest.index).drop_duplicates("row").head(SAMPLES_SHOWN // 2)
    columns = ["id", "layer", "alpha", "question", "thinking", "response", "level", "continuous", "truncated", "defect"]
    picked = concat([highest.assign(picked="highest score"), first.assign(picked="first")])
    return picked[[*columns, "picked", "kind", "quote"]]


def _paired(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"row": first["row"], "first": first["level"], "second": second["level"]}).dropna()


def _agreement(rows: pd.DataFrame) -> dict[str, Any]:
    if rows.empty:
        return {"texts": 0, "rho": np.nan} | Estimate(np.nan).columns("kappa") | Estimate(np.nan).columns("kappa_share")
    first, second = rows["first"].to_numpy(), rows["second"].to_numpy()
    plain, of_largest = kappa(first > 0, second > 0, rows["row"].to_numpy())
    varied = np.ptp(first) > 0 and np.ptp(second) > 0
    return {
        "texts": len(rows),
        "rho": spearman(first[:, None], second)[0],
        "r": np.corrcoef(first, second)[0, 1] if varied else np.nan,
        "information": mutual_information(first[:, None], second)[0],
        "agree": np.mean((first > 0) == (second > 0)),
        **plain.columns("kappa"),
        **of_largest.columns("kappa_share"),
    }


def _confusion(rows: pd.DataFrame, scale: int) -> pd.DataFrame:
    bins = FINE_BINS if scale == 100 else {str(level): level for level in range(4)}
    binned = pd.cut(rows["second"], [-1, *bins.values()], labels=list(bins))
    counts = rows.groupby([rows["first"].rename("level"), binned.rename("bin")], observed=False).size()
    return counts.rename("count").reset_index().astype({"bin": str})
