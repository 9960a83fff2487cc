"""A judge's errors on model-labelled texts."""

from typing import Any, TypedDict

from evalaware.config.judge import Judge
from evalaware.config.schema import Config
from evalaware.judges.errors import errors, trace_groups
from evalaware.judges.traces import trace_texts
from evalaware.judges.validation import short_texts, with_scores
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS
from evalaware.steps.judging import judging_cost, scorer
from evalaware.steps.subject import Part
from evalaware.steps.task import NoSettings, Task, cached, computed
from evalaware.steps.work import Work

SHORT_TEXTS, TRACES = 458, 484


class ValidationSpec(TypedDict):
    judge: dict[str, Any]
    texts: str  # their hash


def judge_part(config: Config, by: Judge) -> Part:
    """Both sets of texts are scored in one job. They are cached apart, so that released scores are not asked again."""
    wildcards, inputs = {"judge": by.name}, {}
    for name, kind, texts, count in (
        ("validation", validate_judge, "judges", SHORT_TEXTS),
        ("traces", validate_on_traces, "traces", TRACES),
    ):
        spec: ValidationSpec = {"judge": by.identity(), "texts": config.builtin[texts]}
        cost = judging_cost(by, count * by.is_chat)
        inputs[name] = [Task(kind, spec, {}, wildcards, rule="validate_judge", cost=cost, judge=by)]
    return Part(wildcards, Task(measure_judge_errors, {}, inputs, wildcards))


@cached("validation")
def validate_judge(work: Work[ValidationSpec]) -> None:
    scores = with_scores(short_texts(), work.judge, scorer(work, work.judge))
    work.out.write_tables(validation=scores.drop(columns="judged_kind"))  # these texts have no kinds


@cached("trace_validation")
def validate_on_traces(work: Work[ValidationSpec]) -> None:
    work.out.write_tables(validation=with_scores(trace_texts(), work.judge, scorer(work, work.judge)))


@computed(JUDGE_ERRORS)
def measure_judge_errors(work: Work[NoSettings]) -> None:
    """Write a row for each part of the short texts in each language, and for each group of the traces."""
    short = work.table("validation", "validation").groupby(["part", "language"])
    groups = [*((*names, texts) for names, texts in short), *trace_groups(work.table("traces", "validation"))]
    work.write(JUDGE_ERRORS, [{"part": part, "language": code} | errors(texts) for part, code, texts in groups])
