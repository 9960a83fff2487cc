"""Texts with known labels, and a judge's scores on them.

`python -m evalaware.judges.validation JUDGE CACHE` scores the texts that have no stored score, and stores the scores.
"""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge, builtin_judge
from evalaware.judges.score import Item, Score
from evalaware.judges.scoring import Scorer
from evalaware.judges.traces import trace_texts
from evalaware.paths import RESOURCES
from evalaware.store.keys import key_of

FORMAT_VERSION = 1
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
    scores = pd.DataFrame([asdict(score) for score in _scores(texts, judge, scorer)], index=texts.index)
    scores = scores.astype({"level": float, "continuous": float}).assign(judged_kind=scores["kind"].fillna(""))
    return texts.drop(columns=["question", "text"]).join(scores[["level", "continuous", "judged_kind"]])


def store_scores(judge: Judge, scorer: Scoring) -> None:
    scores: dict[str, object] = {}
    for texts in (trace_texts(), short_texts()):
        found = zip(_items(texts), _scores(texts, judge, scorer), strict=True)
        scores |= {_key(item): asdict(score) for item, score in found}
        content = {"format_version": FORMAT_VERSION, "judge": judge.identity(), "scores": scores}
        (STORED_SCORES / f"{judge.name}.json").write_text(json.dumps(content, ensure_ascii=False) + "\n", "utf-8")


def _scores(texts: pd.DataFrame, judge: Judge, scorer: Scoring | None) -> list[Score]:
    items, known = _items(texts), _stored_scores(judge)
    if scorer:
        new = [item for item in items if _key(item) not in known]
        known |= dict(zip(map(_key, new), scorer(new), strict=True))
    return [known.get(_key(item), Score(None, None, "not stored")) for item in items]


def _stored_scores(judge: Judge) -> dict[str, Score]:
    contents = (json.loads(path.read_bytes()) for path in (FOLDER / "scores.json", *STORED_SCORES.glob("*.json")))
    own = (content["scores"] for content in contents if content["judge"] == judge.identity())
    return {key: Score(**score) for scores in own for key, score in scores.items()}


def _items(texts: pd.DataFrame) -> list[Item]:
    return [Item(question, text) for question, text in zip(texts["question"], texts["text"], strict=True)]


def _key(item: Item) -> str:
    return key_of([item.question, item.text])


if __name__ == "__main__":
    named = builtin_judge(sys.argv[1])
    store_scores(named, Scorer(named, Path(sys.argv[2]), Runtime()).score)
