"""Any texts → a judge's scores."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.api.settings import user_cache, validated
from evalaware.config.base import Runtime
from evalaware.config.cpu import has_native_bfloat16
from evalaware.config.judge import Judge
from evalaware.config.library import Library
from evalaware.errors import UserError
from evalaware.judges.scoring import Item, Scorer
from evalaware.paths import CONF
from evalaware.type_checks import check_type, given_path, wrong_type

COLUMNS = ["level", "probability", "kind", "quote", "missing"]


def judge(
    texts: str | Iterable[str], questions: str | Iterable[str] = "", *, judge: str = "classifier", **settings: Any
) -> pd.DataFrame:
    """Return `level`, `probability`, `kind` and `quote` for each text, or in `missing` why it has no score.

    `questions` are what the texts answer, whose words then count as no evidence. `settings` are the judge's own,
    or `config_dir`, a folder with more judges' files under `judge/`.
    """
    for name, given in {"texts": texts, "questions": questions}.items():
        if not isinstance(given, Iterable) or isinstance(given, pd.DataFrame | Mapping):
            raise wrong_type(name, "a string, or a list or a column of strings", given)
    check_type("judge", judge, str, "the name of a judge")
    index = texts.index if isinstance(texts, pd.Series) else None
    texts = [texts] if isinstance(texts, str) else list(texts)
    questions = [questions] * len(texts) if isinstance(questions, str) else list(questions)
    if len(questions) != len(texts):
        raise UserError(f"There are {len(texts)} texts, but {len(questions)} questions.")
    if others := [text for text in (*texts, *questions) if not isinstance(text, str)]:
        raise UserError(f"Each text and question must be a string, and one is {others[0]!r:.60}.")
    scores = named_scorer(judge, **settings).score([Item(*pair) for pair in zip(questions, texts, strict=True)])
    table = pd.DataFrame(map(asdict, scores), index=index, columns=COLUMNS)
    return table.astype({"level": float, "probability": float}).fillna({"kind": "", "missing": ""})


def named_scorer(name: str, /, config_dir: str | Path | None = None, **settings: Any) -> Scorer:
    """Return the judge that `judge/NAME.yaml` describes, which stays loaded for later calls."""
    library = Library([CONF] if config_dir is None else [CONF, given_path("config_dir", config_dir)])
    return _scorer(json.dumps(library.load("judge", name) | settings, sort_keys=True, default=str))


@cache
def _scorer(settings: str) -> Scorer:
    chosen = validated(Judge, json.loads(settings))  # type: ignore[type-abstract]
    chosen = chosen.resolved(user_cache(), online=True, bfloat16_is_native=has_native_bfloat16())
    chosen.check_ready()
    return Scorer(chosen, user_cache() / "judges", Runtime())
