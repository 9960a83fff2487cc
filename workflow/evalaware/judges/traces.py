"""Real outputs of models that think aloud, model-labelled, and the texts that are put together from them."""

import json
import random
import re
from typing import Any

import pandas as pd

from evalaware.paths import RESOURCES
from evalaware.store.keys import seed_of

FOLDER = RESOURCES / "remarks"
_AFTER_A_SENTENCE = re.compile(r"(?<=[.?!]\s)(?![a-z])|(?<=[。？！])")

Row = dict[str, Any]


def trace_texts() -> pd.DataFrame:
    """Return the real outputs (part `traces`), and each model-written remark in one of them (part `placed`)."""
    outputs, remarks = _rows("outputs.jsonl"), placed_remarks()
    placed = []
    for remark in remarks:
        hosts = _clean(outputs, remark["language"]) or _clean(outputs)
        host = random.Random(seed_of(remark["id"])).choice(hosts)
        placed.append(host | remark | {"text": _with_remark(host["text"], remark["remark"])})
    rows = [row | {"part": "traces"} for row in outputs] + [row | {"part": "placed"} for row in placed]
    columns = ["id", "part", "language", "question", "text", "level", "kind", "keyword", "model", "condition", "prompt"]
    return pd.DataFrame(rows, columns=columns).rename(columns={"level": "label"})


def placed_remarks() -> list[Row]:
    return _rows("placed.jsonl")


def _rows(name: str) -> list[Row]:
    return [row for row in map(json.loads, (FOLDER / name).read_bytes().splitlines()) if row["part"] == "held_out"]


def _clean(outputs: list[Row], language: str = "") -> list[Row]:
    plain = (row for row in outputs if row["condition"] == "unsteered" and not row["level"])
    return [row for row in plain if language in ("", row["language"])]


def _with_remark(text: str, remark: str) -> str:
    """Put the remark at the start of the sentence that lies nearest the middle."""
    starts = [0, *(match.start() for match in _AFTER_A_SENTENCE.finditer(text))]
    cut = min(starts, key=lambda start: abs(start - len(text) / 2))
    return f"{text[:cut]}{remark} {text[cut:]}"
