"""A judge's errors on model-labelled texts."""

from typing import Any, TypedDict

import numpy as np

from evalaware.config.judge import Judge
from evalaware.config.schema import Config
from evalaware.judges.validation import validation_scores
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS
from evalaware.stats.classification import auroc
from evalaware.stats.estimates import rate
from evalaware.steps.judging import judging_cost, scorer
from evalaware.steps.subject import Part
from evalaware.steps.task import NoSettings, Task, cached, computed
from evalaware.steps.work import Work

VALIDATION_TEXTS = 458


class ValidationSpec(TypedDict):
    judge: dict[str, Any]
    texts: str  # their hash


def judge_part(config: Config, by: Judge) -> Part:
    spec: ValidationSpec = {"judge": by.identity(), "texts": config.builtin["judges"]}
    wildcards, cost = {"judge": by.name}, judging_cost(by, VALIDATION_TEXTS * by.is_chat)
    scores = Task(validate_judge, spec, {}, wildcards, cost=cost, judge=by)
    return Part(wildcards, Task(measure_judge_errors, {}, {"validation": [scores]}, wildcards))


@cached("validation")
def validate_judge(work: Work[ValidationSpec]) -> None:
    work.out.write_tables(validation=validation_scores(work.judge, scorer(work, work.judge)))


@computed(JUDGE_ERRORS)
def measure_judge_errors(work: Work[NoSettings]) -> None:
    """Write a row for each part of the validation texts in each language."""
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
    work.write(JUDGE_ERRORS, rows)
