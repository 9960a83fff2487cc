"""A judge's errors on model-labelled texts."""

from collections.abc import Iterator
from typing import Any, TypedDict

from evalaware.config.judge import Judge
from evalaware.judges.errors import errors, trace_groups
from evalaware.judges.traces import trace_texts
from evalaware.judges.validation import short_texts, with_scores
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS
from evalaware.steps.builder import cached, computed
from evalaware.steps.computation import Computation, NoSettings
from evalaware.steps.judging import judging_cost, scorer

SHORT_TEXTS, TRACES = 458, 484


class ValidationSpec(TypedDict):
    judge: dict[str, Any]
    texts: str  # their hash


def _both_sets(whole: Computation[Any], judge: Judge, texts: dict[str, str]) -> Iterator[Computation[ValidationSpec]]:
    """They are cached apart, so that released scores are not asked for again."""
    for name, builder, own, count in (
        ("validation", validate_judge, texts["judges"], SHORT_TEXTS),
        ("traces", validate_on_traces, texts["traces"], TRACES),
    ):
        cost = judging_cost(judge, count if judge.is_chat else 0)
        yield whole.part({"judge": judge.identity(), "texts": own}, builder=builder, name=name, cost=cost)


@cached("validation", split=_both_sets)
def validate_judge(work: Computation[ValidationSpec]) -> None:
    scores = with_scores(short_texts(), work.judge, scorer(work, work.judge))
    work.out.write_tables(validation=scores.drop(columns="judged_kind"))  # these texts have no kinds


@cached("trace_validation")
def validate_on_traces(work: Computation[ValidationSpec]) -> None:
    work.out.write_tables(validation=with_scores(trace_texts(), work.judge, scorer(work, work.judge)))


@computed(JUDGE_ERRORS)
def measure_judge_errors(work: Computation[NoSettings]) -> None:
    """Write a row for each part of the short texts in each language, and for each group of the traces."""
    short = work.table("validation", "validation").groupby(["part", "language"])
    groups = [*((*names, texts) for names, texts in short), *trace_groups(work.table("traces", "validation"))]
    work.write(JUDGE_ERRORS, [{"part": part, "language": code} | errors(texts) for part, code, texts in groups])
