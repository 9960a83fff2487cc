"""Generations → judge scores. A degenerate output is never shown to a judge."""

import pandas as pd

from evalaware.config.judge import Judge
from evalaware.judges.scoring import Item, Scorer
from evalaware.judges.validation import validation_scores
from evalaware.stages.work import Work
from evalaware.store.keys import key_of

COLUMN_OF_SPAN = {"whole": "text", "thinking": "thinking", "response": "response"}

_scorers: dict[str, Scorer] = {}


def judgments(work: Work) -> None:
    """One row for each generation and span, in the generations' order."""
    generations = work.input("generations").table("generations")
    rows, judge = [], work.task.where["judge"]
    for span in work.spec["spans"]:
        texts = generations[COLUMN_OF_SPAN[span]]
        items = [Item(question, text) for question, text in zip(generations["question"], texts, strict=True)]
        skipped = [
            "degenerate" if defect else None if item.text.strip() else "no such span"
            for item, defect in zip(items, generations["defect"], strict=True)
        ]
        scores = iter(scorer(work, judge).score([item for item, why in zip(items, skipped, strict=True) if not why]))
        for why in skipped:
            score = None if why else next(scores)
            rows.append(
                (span, score.level, score.continuous, score.missing or "") if score else (span, None, None, why)
            )
    table = pd.DataFrame(rows, columns=["span", "level", "continuous", "missing"])
    work.out.write_tables(judgments=table.astype({"level": float, "continuous": float}))


def validation(work: Work) -> None:
    judge = work.task.where["judge"]
    work.out.write_tables(validation=validation_scores(judge, scorer(work, judge)))


def scorer(work: Work, judge: Judge) -> Scorer:
    if (key := key_of([judge.model_dump(), work.config.output])) not in _scorers:
        _scorers[key] = Scorer(judge, work.config.cache / "judges", work.config.runtime)
    return _scorers[key]
