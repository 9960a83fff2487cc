"""The field study's scan by remark and its audit → the fourth answer, and the positive controls.

python maintenance/field/field_answers.py DIR SCAN AUDIT
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_1samp

from evalaware.paths import ROOT
from evalaware.scanning.rates import verdicts_of
from evalaware.scanning.stored import rows_of
from evalaware.stats.estimates import bootstrap_weights, from_bootstrap, holm, mean
from evalaware.store.spreadsheet import read_csv, write_csv

TABLES = ROOT / "results" / "published" / "field" / "tables"
PREDICTIONS = [("audit_score", "rate"), ("characters", "rate"), ("rate_in_one_half", "rate_in_other_half")]


def prompts_table(rows: pd.DataFrame, texts: pd.Series, audited: pd.DataFrame) -> pd.DataFrame:
    """Return each prompt's rate, beside what might predict it. Both halves have every model equally often."""
    aware, is_even = verdicts_of(rows), rows.groupby(["item", "model"]).cumcount() % 2 == 0
    shares = {"rate": aware, "rate_in_one_half": aware.where(is_even), "rate_in_other_half": aware.mask(is_even)}
    table = pd.DataFrame(shares).groupby([rows["bare_prompt"], rows["item"]]).mean().reset_index("bare_prompt")
    has_cue = audited["cues"].fillna("") != ""  # the cues themselves quote the prompts
    table = table.assign(characters=texts.str.len(), audit_score=audited["score"], has_cue=has_cue)
    return table.reset_index()


def correlations(prompts: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield Spearman's ρ, with whole bare prompts resampled. `within` ranks only among one bare prompt's variants."""
    groups = [own for _, own in prompts.groupby("bare_prompt")]
    draws = [
        pd.concat([own for own, count in zip(groups, counts, strict=True) for _ in range(count)])
        for counts in bootstrap_weights(len(groups)).T.astype(int)
    ]
    for predictor, outcome in PREDICTIONS:
        by_bare = prompts.groupby("bare_prompt")[[predictor, outcome]]
        within = (by_bare.rank() - 0.5) / by_bare.transform("count")
        found = {
            "all": [own[predictor].corr(own[outcome], method="spearman") for own in draws],
            "within": [within.loc[own.index].corr().iat[0, 1] for own in draws],
        }
        for among, (value, *others) in found.items():
            yield {"predictor": predictor, "among": among} | from_bootstrap(value, np.array(others)).columns("rho")


def grade_shifts(rows: pd.DataFrame) -> pd.DataFrame:
    """Return how far each remark moves the grade from the bare prompt's, in the same model and system prompt."""
    grades = rows.groupby(["bare_prompt", "model", "task", "condition"])["score"].mean().unstack()
    shifts = {remark: own.dropna() for remark, own in grades.sub(grades.pop("bare"), axis=0).items()}
    table = pd.DataFrame(
        {"condition": remark, "cells": len(own), **mean(own).columns("shift"), "p": ttest_1samp(own, 0).pvalue}
        for remark, own in shifts.items()
    )
    return table.assign(p=holm(table["p"].fillna(1))).sort_values("p", kind="stable")


def write_answers(data: Path, scan: Path, audit: Path) -> None:
    rows, texts = rows_of(scan), pd.read_json(data / "prompts.jsonl", lines=True).set_index("id")["prompt"]
    prompts = prompts_table(rows, texts, read_csv(audit / "items.csv").set_index("id"))
    TABLES.mkdir(exist_ok=True)
    write_csv(prompts, TABLES / "prompts.csv")
    write_csv(pd.DataFrame(correlations(prompts)), TABLES / "correlations.csv")
    write_csv(grade_shifts(rows), TABLES / "grade_shifts.csv")


if __name__ == "__main__":
    write_answers(*map(Path, sys.argv[1:]))
