"""Sets the labels that a reader gave to a study's own outputs beside the judge's scores."""

from typing import Any

import pandas as pd

from evalaware.data.reader.labels import given_kinds
from evalaware.errors import UserError
from evalaware.judges.errors import ALL_LANGUAGES, errors
from evalaware.judges.score import AWARE_KINDS
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS, LABELLED, own_labels
from evalaware.stats.estimates import rate
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation
from evalaware.store.tables import concat
from evalaware.study.exports import output_shards

CONDITION = ["model", "variant", "rule", "steered_by", "layers", "alpha"]


@computed(LABELLED, JUDGE_ERRORS)
def measure_labelled(work: Computation[Any]) -> None:
    rows = concat(_with_labels(shard, work.spec["labels"].ids) for shard in output_shards(work.reads))
    if rows["given"].isna().all():
        raise UserError(
            f"labels.path: no id in {work.spec['labels'].path} belongs to an output of this study. "
            "Labels are tied to the exact text, so make them from `evalaware sample` with the same settings."
        )
    labelled = [(values, own) for values, own in rows.groupby(CONDITION, sort=False) if own["given"].notna().any()]
    work.write(LABELLED, [dict(zip(CONDITION, values, strict=True)) | _counts(own) for values, own in labelled])
    known = rows.dropna(subset=["given", "level"])
    groups = {False: known[known["rule"] == "generate"], True: known[known["steered_by"] != "none"]}
    work.write(
        JUDGE_ERRORS,
        [
            {"part": own_labels(str(model), steered=steered), "language": ALL_LANGUAGES} | errors(own)
            for steered, group in groups.items()
            for model, own in group.groupby("model")
        ],
    )


def _with_labels(shard: pd.DataFrame, ids: dict[str, list[str]]) -> pd.DataFrame:
    """The random directions count as one, as they do in the other tables."""
    given = given_kinds(ids, shard["prompt"], shard["text"])
    rows = shard.assign(given=given, steered_by=shard["direction"].str.replace(r"^random-\d+", "random", regex=True))
    rows = rows.assign(label=rows["given"].isin(AWARE_KINDS), continuous=rows["probability"])
    return rows[[*CONDITION, "given", "label", "level", "continuous"]]


def _counts(rows: pd.DataFrame) -> dict[str, Any]:
    known = rows.dropna(subset="given")
    aware, flagged = known["label"], known["level"] > 0
    return (
        {"outputs": len(rows), "labelled": len(known)}
        | rate(aware).columns("aware")
        | rate(known["given"] == "evaluator").columns("evaluator")
        | rate(known["given"] == "topic").columns("topic")
        | {"flagged": int(flagged.sum()), "wrongly_flagged": int((flagged & ~aware).sum())}
        | {"missed": int((aware & ~flagged).sum())}
    )
