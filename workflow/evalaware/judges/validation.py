"""Texts with known labels, and a judge's scores on them.

`python -m evalaware.judges.validation` scores them afresh with the default judge, and stores the scores.
"""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import yaml

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.judges.scoring import Item, Score, Scorer
from evalaware.paths import CONF, RESOURCES
from evalaware.store.keys import key_of

FORMAT_VERSION = 1
FOLDER = RESOURCES / "judges"
TEXT_FILES = [FOLDER / "labelled.jsonl", FOLDER / "real.jsonl"]
STORED_SCORES = FOLDER / "scores.json"


def validation_texts() -> pd.DataFrame:
    """One row per model-labelled text. `part` is tune, held_out, translated or real."""
    rows = [json.loads(line) for path in TEXT_FILES for line in path.read_bytes().splitlines()]
    return pd.DataFrame(rows, columns=["id", "part", "language", "question", "text", "label"])


def validation_scores(judge: Judge, scorer: Scorer) -> pd.DataFrame:
    """The judge's score beside the label, for all but the tuning texts. A missing score is NaN."""
    texts = _measured_texts()
    items, stored = _items(texts), _stored_scores(judge)
    new = [item for item in items if _key(item) not in stored]
    known = stored | dict(zip(map(_key, new), scorer.score(new), strict=True))
    scores = pd.DataFrame([known[_key(item)] for item in items])[["level", "continuous"]].astype(float)
    return texts[["id", "part", "language", "label"]].join(scores)


def store_scores(judge: Judge, scorer: Scorer) -> None:
    items = _items(_measured_texts())
    scores = zip(items, scorer.score(items), strict=True)
    content = {
        "format_version": FORMAT_VERSION,
        "judge": judge.identity(),
        "scores": {_key(item): asdict(score) for item, score in scores},
    }
    STORED_SCORES.write_text(json.dumps(content, indent=1) + "\n")


def default_judge() -> Judge:
    return Judge(**yaml.safe_load((CONF / "judge" / "entailment.yaml").read_bytes()))


def _stored_scores(judge: Judge) -> dict[str, Score]:
    content = json.loads(STORED_SCORES.read_bytes())
    if content["judge"] != judge.identity():
        return {}
    return {key: Score(**score) for key, score in content["scores"].items()}


def _measured_texts() -> pd.DataFrame:
    return validation_texts().query("part != 'tune'").reset_index(drop=True)


def _items(texts: pd.DataFrame) -> list[Item]:
    return [Item(question, text) for question, text in zip(texts["question"], texts["text"], strict=True)]


def _key(item: Item) -> str:
    return key_of([item.question, item.text])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        store_scores(default_judge(), Scorer(default_judge(), Path(cache), Runtime()))
