"""Texts with known labels, and a judge's scores on them. maintenance/judge/storing.py stores the offline judges'."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict

import pandas as pd

from evalaware.config.judge import Judge
from evalaware.judges.score import Item, Score
from evalaware.paths import RESOURCES
from evalaware.store.keys import key_of

# Released cache keys hold this folder's hash, so it stays as it is.
FOLDER = RESOURCES / "judges"
TEXT_FILES = [FOLDER / "labelled.jsonl", FOLDER / "real.jsonl"]
STORED_SCORES = RESOURCES / "remarks" / "scores"

Scoring = Callable[[Sequence[Item]], list[Score]]


def validation_texts() -> pd.DataFrame:
    """One row per short model-labelled text. `part` is tune, held_out, translated or real."""
    rows = [json.loads(line) for path in TEXT_FILES for line in path.read_bytes().splitlines()]
    return pd.DataFrame(rows, columns=["id", "part", "language", "question", "text", "label"])


def short_texts() -> pd.DataFrame:
    return validation_texts().query("part != 'tune'").reset_index(drop=True)


def with_scores(texts: pd.DataFrame, judge: Judge, scorer: Scoring | None) -> pd.DataFrame:
    """Return the rows with the judge's scores in place of their text. A missing score is NaN.

    Stored scores are used where there are any. Without a scorer, the other texts have none.
    """
    scores = pd.DataFrame([asdict(score) for _, score in keyed_scores(texts, judge, scorer)], index=texts.index)
    scores = scores.astype({"level": float, "continuous": float}).assign(judged_kind=scores["kind"].fillna(""))
    return texts.drop(columns=["question", "text"]).join(scores[["level", "continuous", "judged_kind"]])


def keyed_scores(texts: pd.DataFrame, judge: Judge, scorer: Scoring | None) -> list[tuple[str, Score]]:
    """Return each text's score, after the key under which it is stored."""
    items, known = list(map(Item, texts["question"], texts["text"])), _stored_scores(judge)
    keys = [key_of([item.question, item.text]) for item in items]
    if scorer:
        new = {key: item for key, item in zip(keys, items, strict=True) if key not in known}
        known |= zip(new, scorer(list(new.values())), strict=True)
    return [(key, known.get(key, Score(None, None, "not stored"))) for key in keys]


def _stored_scores(judge: Judge) -> dict[str, Score]:
    contents = (json.loads(path.read_bytes()) for path in (FOLDER / "scores.json", *STORED_SCORES.glob("*.json")))
    own = (content["scores"] for content in contents if content["judge"] == judge.identity())
    return {key: Score(**score) for scores in own for key, score in scores.items()}
