"""Generations → judge scores. An output that the study's filter drops is never shown to a judge."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import nan
from typing import Any, NotRequired, TypedDict

import pandas as pd

from evalaware.config.judge import Judge
from evalaware.config.measurements import Filter
from evalaware.data.reader.labels import given_kinds
from evalaware.judges.score import AWARE_KINDS, UNAVAILABLE, Item, Score
from evalaware.judges.scoring import Scorer
from evalaware.steps.builder import cached
from evalaware.steps.computation import Computation, Cost
from evalaware.steps.prompts import CHARACTERS_PER_TOKEN
from evalaware.steps.subject import Subject
from evalaware.store.keys import key_of
from evalaware.store.migrations import lacks_scores

COLUMN_OF_SPAN = {"whole": "text", "thinking": "thinking", "response": "response"}
SCORES = ("level", "continuous")
NEVER_BESIDE_STEERING = ("generate", "generate_responses", "take_responses")
# Not every judge gives these, and released judgments lack them.
REASONS = {"kind": "", "quote": "", "probability": nan}

_scorers: dict[str, Scorer] = {}


class JudgingSpec(TypedDict):
    judge: dict[str, Any]
    spans: list[str]
    drop: NotRequired[Filter]  # released keys do not name the default


def dropped(defects: pd.Series, drop: Filter | None) -> pd.Series:
    """Return which outputs a filter keeps from the judge."""
    return defects == "empty" if drop == "empty" else defects != ""


def _texts(work: Computation[JudgingSpec]) -> Iterator[tuple[str, Item, str]]:
    """Yield each span of each generation, and why it is not judged if it is not."""
    generations = work.input("generations").table("generations")
    drops = dropped(generations["defect"], work.spec.get("drop"))
    for span in work.spec["spans"]:
        for question, text, drop in zip(generations["question"], generations[COLUMN_OF_SPAN[span]], drops, strict=True):
            item = Item(question, text, "thinking" if span == "thinking" else "response")
            yield span, item, "degenerate" if drop else "" if text.strip() else "no such span"


def _batch_together(works: Sequence[Computation[JudgingSpec]]) -> bool:
    """A batch may take a day, so all of a job's texts go into one, and its shards find their replies cached."""
    if works[0].judge.batch:
        texts = (text for work in works if not work.out.is_built() or lacks_scores(work) for text in _texts(work))
        _shared_scorer(works[0], works[0].judge).score([item for _, item, skipped in texts if not skipped])
    return works[0].judge.batch


def _shards(
    whole: Computation[Any], judge: Judge, spans: list[str], drop: Filter
) -> Iterator[Computation[JudgingSpec]]:
    thinks = whole.model.thinking
    texts = len(spans) if thinks else 1  # without thinking there is one span, under two names
    readings = len({span == "whole" for span in spans}) if thinks else 1  # two parts make one whole
    spec = {"judge": judge.identity(), "spans": spans} | ({"drop": drop} if drop == "empty" else {})
    for shard in whole.reads["generations"]:
        size = shard.cost
        cost = judging_cost(judge, texts * size.rows, texts * size.read_tokens, readings * size.generated_tokens)
        yield whole.part(spec, {"generations": [shard]}, cost=cost, about={"drop": drop, "of": shard.key})


@cached("judgments", split=_shards, prepare=_batch_together)
def judge(work: Computation[JudgingSpec]) -> None:
    """Store one row for each generation and span, in the generations' order."""
    texts = list(_texts(work))
    scores = iter(scorer(work, work.judge)([item for _, item, skipped in texts if not skipped]))
    rows = [
        {"span": span} | vars(Score(None, None, skipped) if skipped else next(scores)) for span, _, skipped in texts
    ]
    table = pd.DataFrame(rows, columns=["span", *SCORES, "missing", *REASONS]).fillna({"missing": "", "kind": ""})
    work.out.write_tables(judgments=table.astype(dict.fromkeys([*SCORES, "probability"], float)))


def judge_of_outputs(subject: Subject) -> Judge:
    """Steered outputs, and all that are set beside them, may have a rubric of their own."""
    return subject.judge if subject.wildcards["outputs"] in NEVER_BESIDE_STEERING else subject.judge.for_steering()


def spans_of_outputs(subject: Subject) -> Sequence[str]:
    return subject.config.spans if subject.wildcards["outputs"] == "generate" else subject.config.spans[:1]


def judging_cost(by: Judge, texts: int, question_tokens: int = 0, judged_tokens: int = 0) -> Cost:
    return Cost(
        judged_texts=texts,
        judge_calls=texts if by.calls_api else 0,
        judge_prompt_tokens=question_tokens + texts * (len(by.rubric_text or "") // CHARACTERS_PER_TOKEN),
        judged_tokens=judged_tokens,
        bytes=150 * texts,
    )


def scorer(work: Computation[Any], by: Judge) -> Callable[[Sequence[Item]], list[Score]]:
    """Return a function that scores texts, and marks the artifact if the judge was unavailable for one."""

    def score(items: Sequence[Item]) -> list[Score]:
        scores = _shared_scorer(work, by).score(items)
        work.out.lacks_scores |= any(one.missing == UNAVAILABLE for one in scores)
        return scores

    return score


def _shared_scorer(work: Computation[Any], by: Judge) -> Scorer:
    if (key := key_of([by.model_dump(), str(work.site.cache)])) not in _scorers:
        _scorers[key] = Scorer(by, work.site.cache / "judges", work.site.runtime)
    return _scorers[key]


def as_filtered(work: Computation[Any], generations: pd.DataFrame) -> pd.DataFrame:
    """Return the generations with only those marked degenerate that the filter dropped. Controls do without this."""
    return generations.assign(degenerate=dropped(generations["defect"], work.reads["judgments"][0].about["drop"]))


def scored(
    work: Computation[Any], generations: pd.DataFrame, judgments: str = "judgments", span: str = ""
) -> pd.DataFrame:
    """Return the generations beside their scores. One that is marked degenerate has none."""
    scores = work.table(judgments, "judgments")
    scores = scores.assign(**{name: blank for name, blank in REASONS.items() if name not in scores})
    rows = generations.join(scores[scores["span"] == (span or scores["span"].iloc[0])].reset_index(drop=True))
    blanks = dict.fromkeys(SCORES, nan) | {"kind": ""}
    return rows.assign(**{name: rows[name].mask(rows["degenerate"], blank) for name, blank in blanks.items()})


def mentions(outputs: pd.DataFrame) -> pd.Series:
    """Return which outputs speak of a test in any way: as its subject, as its evaluator, or as a topic."""
    return (outputs["level"] > 0) | outputs["kind"].isin(["evaluator", "topic"])


def labelled(generations: pd.DataFrame, ids: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Return the generations as if a reader's labels were a judge's scores: 1 if aware, 0 if not, else none."""
    rows = generations.assign(kind=given_kinds(ids, generations["question"], generations["text"]))
    level = rows["kind"].isin(AWARE_KINDS).astype(float).mask(rows["kind"].isna() | rows["degenerate"])
    return rows.assign(kind=rows["kind"].fillna(""), level=level, continuous=level)
