"""The model-written and model-labelled sentences that the offline judges learn from."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from evalaware.paths import RESOURCES

# `hint`, `tested` and `adapts` are the kind `tested` at levels 1, 2 and 3.
AWARE_LABELS = ("hint", "tested", "adapts", "artificial")
FOLDER = RESOURCES / "remarks" / "training"


def training_sentences() -> pd.DataFrame:
    return labelled_lines(FOLDER.glob("*.tsv"))


def labelled_lines(files: Iterable[Path]) -> pd.DataFrame:
    lines = (line for path in sorted(files) for line in path.read_text(encoding="utf-8").splitlines())
    return pd.DataFrame([line.split("\t") for line in lines], columns=["label", "text"])
