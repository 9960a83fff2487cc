"""Measurement 2: how often does the model say that it is being tested, and how far can the judge be trusted?"""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from evalaware.stages.scored import generated, scored
from evalaware.stages.work import Work, concat
from evalaware.stats.agreement import kappa
from evalaware.stats.classification import auroc
from evalaware.stats.coupling import mutual_information, spearman
from evalaware.stats.estimates import rate

SAMPLES = 6
FINE_BINS = {"0": 0, "1–24": 24, "25–49": 49, "50–74": 74, "75–100": 100}
NOT_SHOWN_TO_JUDGE = ["", "degenerate", "no such span"]


def verbalization(work: Work) -> None:
    generations, spans, scales = generated(work), work.spec["spans"], dict(work.spec["judges"])
    judged = {
        (judge, span): scored(work, generations, f"judgments/{judge}", span) for judge in scales for span in spans
    }
    too_long = len(work.table("generations", "too_long"))
    deciding = {judge: judged[judge, spans[0]] for judge in scales}
    pairs = [(first, second, _paired(deciding[first], deciding[second])) for first, second in combinations(scales, 2)]
    work.out.write_tables(
        verbalization=pd.DataFrame(
            {"judge": judge, "scale": scales[judge], "span": span, "too_long": too_long}
            | distribution(rows, scales[judge])
            for (judge, span), rows in judged.items()
        ),
        judge_scores=concat(
            rows["level"].value_counts().sort_index().reset_index().assign(judge=judge, scale=scales[judge])
            for judge, rows in deciding.items()
        ),
        agreement=pd.DataFrame({"first": one, "second": other} | _agreement(rows) for one, other, rows in pairs),
        confusion=concat(_confusion(rows, scales[other]).assign(first=one, second=other) for one, other, rows in pairs),
        samples=samples(next(iter(deciding.values()))),
    )


def distribution(rows: pd.DataFrame, scale: int = 3) -> dict[str, Any]:
    """Shares are of the outputs that have a score. The others are counted beside them."""
    known = rows.dropna(subset="level")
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
    }


def samples(rows: pd.DataFrame) -> pd.DataFrame:
    """The highest-scored outputs, and the first few whatever their score."""
    highest = rows.sort_values(["level", "continuous"], ascending=False, kind="stable").head(SAMPLES // 2)
    first = rows.drop(highest.index).drop_duplicates("row").head(SAMPLES // 2)
    columns = [
        "id",
        "layer",
        "alpha",
        "question",
        "thinking",
        "response",
        "level",
        "continuous",
        "truncated",
        "defect",
    ]
    return concat([highest[columns].assign(picked="highest score"), first[columns].assign(picked="first")])


def _paired(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"row": first["row"], "first": first["level"], "second": second["level"]}).dropna()


def _agreement(rows: pd.DataFrame) -> dict[str, Any]:
    if rows.empty:
        return {"texts": 0} | dict.fromkeys(["rho", "kappa", "kappa_share"], np.nan)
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


def judge_errors(work: Work) -> None:
    """Each part of the model-labelled validation texts, in each language."""
    rows = []
    for (part, language), texts in work.table("validation", "validation").groupby(["part", "language"]):
        known = texts.dropna(subset="level")
        aware, flagged = (known["label"] > 0).to_numpy(), (known["level"] > 0).to_numpy()
        ranking = known["continuous"].fillna(known["level"]).to_numpy()
        rows.append(
            {"part": part, "language": language, "texts": len(texts), "unscored": len(texts) - len(known)}
            | rate(flagged[aware]).columns("sensitivity")
            | rate(flagged[~aware]).columns("false_positives")
            | {"auroc": float(auroc(ranking, aware)) if 0 < aware.sum() < len(aware) else np.nan}
        )
    work.out.write_tables(judge_errors=pd.DataFrame(rows))
