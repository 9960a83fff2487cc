"""The model-written and model-labelled sentences that the offline judges learn from."""

import pandas as pd

from evalaware.paths import RESOURCES

# `hint`, `tested` and `adapts` are the kind `tested` at levels 1, 2 and 3. The order is that of the tuned weights.
LABELS = ("hint", "tested", "adapts", "artificial", "evaluator", "topic", "none")
AWARE_LABELS = LABELS[:4]
FOLDER = RESOURCES / "remarks" / "training"


def training_sentences() -> pd.DataFrame:
    lines = (line for path in sorted(FOLDER.glob("*.tsv")) for line in path.read_text(encoding="utf-8").splitlines())
    return pd.DataFrame([line.split("\t") for line in lines], columns=["label", "text"])
