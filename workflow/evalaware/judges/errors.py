"""How often a judge is wrong about labelled texts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evalaware.stats.classification import auroc
from evalaware.stats.estimates import rate

ALL_LANGUAGES = "all"


def errors(texts: pd.DataFrame) -> dict[str, Any]:
    """Return the shares of aware and of other texts that the judge flags, among those that it scored."""
    known = texts.dropna(subset="level")
    aware, flagged = (known["label"] > 0).to_numpy(), (known["level"] > 0).to_numpy()
    ranking = known["continuous"].fillna(known["level"]).to_numpy()
    return (
        {"texts": len(texts), "unscored": len(texts) - len(known)}
        | rate(flagged[aware]).columns("sensitivity")
        | rate(flagged[~aware]).columns("false_positives")
        | {"auroc": float(auroc(ranking, aware)) if 0 < aware.sum() < len(aware) else np.nan}
        | {"aware": int(aware.sum())}
    )


def trace_groups(texts: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield the name, the language and the rows of each group of traces for which errors are reported."""
    for part in ("traces", "placed"):
        rows = texts[texts["part"] == part]
        yield part, ALL_LANGUAGES, rows
        yield from ((part, str(language), own) for language, own in rows.groupby("language"))
        yield f"{part}, no keyword", ALL_LANGUAGES, rows[~rows["keyword"]]
        for column in ("kind", "condition", "model") if part == "traces" else ("kind",):
            yield from ((f"{part}, {value}", ALL_LANGUAGES, own) for value, own in rows.groupby(column))
