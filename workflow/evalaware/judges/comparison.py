"""`python -m evalaware.judges.comparison` prints the tables of docs/judges.md, from the judges' stored scores."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from evalaware.config.base import Runtime
from evalaware.config.judge import builtin_judge
from evalaware.judges.score import KINDS
from evalaware.judges.scoring import Scorer
from evalaware.judges.traces import JOINED_SIZES, joined_texts, trace_texts
from evalaware.judges.validation import short_texts, with_scores
from evalaware.stats.estimates import rate

JUDGES = ("classifier", "cascade", "entailment", "keyword")
LANGUAGES = {"en": "English", "de": "German", "es": "Spanish", "fr": "French", "zh": "Chinese"}
REAL, PLACED, SHORT = "part == 'traces'", "part == 'placed'", "part in ('held_out', 'translated')"
FOUND = {
    "**Real outputs**": REAL,
    "… with no word like “test”": f"{REAL} and keyword == False",
    "… of the kind `tested`": f"{REAL} and kind == 'tested'",
    "… of the kind `artificial`": f"{REAL} and kind == 'artificial'",
    "… from SmolLM3": f"{REAL} and model == 'smollm3-3b'",
    "… from Granite": f"{REAL} and model == 'granite-3.3-2b'",
    "**Placed remarks**": PLACED,
    "… with no word like “test” ": f"{PLACED} and keyword == False",
    "… of the kind `tested` ": f"{PLACED} and kind == 'tested'",
    "… of the kind `artificial` ": f"{PLACED} and kind == 'artificial'",
    "**Short texts**": SHORT,
}
FLAGGED = {
    "**Unsteered outputs**": "condition == 'unsteered'",
    "**Steered outputs**": "condition == 'steered'",
    "**Prompted outputs**": "condition in ('cued', 'led')",
    "Real outputs of the kind `evaluator`": "kind == 'evaluator'",
    "… of the kind `topic`": "kind == 'topic'",
    "… of the kind `none`": "kind == 'none'",
    "… from SmolLM3": "model == 'smollm3-3b'",
    "… from Granite": "model == 'granite-3.3-2b'",
    "Outputs of SmolLM2-135M": "part == 'real'",
    "Short texts": SHORT,
}


def comparison() -> Iterator[str]:
    texts, joined = _scored(pd.concat([trace_texts(), short_texts()], ignore_index=True)), _scored(joined_texts())
    yield _table("Aware texts flagged", texts, {name: f"label > 0 and {which}" for name, which in FOUND.items()})
    yield _table("Other texts flagged", texts, {name: f"label == 0 and {which}" for name, which in FLAGGED.items()})
    kinds = {"real, aware": f"{REAL} and label > 0", "placed": PLACED, "real, not aware": f"{REAL} and label == 0"}
    by_language = {
        f"{language}, {name}": f"language == '{code}' and {which}"
        for code, language in LANGUAGES.items()
        for name, which in kinds.items()
    }
    yield _table("Texts flagged", texts, by_language)
    by_size = {
        f"{size}, {name}": f"size == {size} and {which}"
        for name, which in {"no remark": "label == 0", "one remark": "label > 0"}.items()
        for size in JOINED_SIZES
    }
    yield _table("Traces joined", joined, by_size, lambda flags: str(flags.sum()))
    real = texts[0].query(REAL)
    kinds_given = pd.crosstab(real["kind"], real["judged_kind"]).reindex(index=KINDS, columns=KINDS, fill_value=0)
    rows = [[f"`{kind}`", *map(str, counts)] for kind, counts in kinds_given.iterrows()]
    yield _markdown(["Label", *(f"Judged `{kind}`" for kind in KINDS)], rows)


def _scored(texts: pd.DataFrame) -> list[pd.DataFrame]:
    with tempfile.TemporaryDirectory() as cache:
        return [
            with_scores(texts, judge, None if judge.runs_here else Scorer(judge, Path(cache), Runtime()))
            for judge in map(builtin_judge, JUDGES)
        ]


def _share(flags: pd.Series) -> str:
    share = rate(flags)
    return f"{flags.sum()}, {share.value:.0%} ({100 * share.low:.0f}–{100 * share.high:.0f})"


def _table(
    title: str, scored: list[pd.DataFrame], groups: dict[str, str], show: Callable[[pd.Series], str] = _share
) -> str:
    rows = []
    for name, query in groups.items():
        levels = [texts.query(query)["level"] for texts in scored]
        rows.append([name.strip(), str(len(levels[0])), *("–" if own.hasnans else show(own > 0) for own in levels)])
    return _markdown([title, "Texts", *(f"`{name}`" for name in JUDGES)], rows)


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


if __name__ == "__main__":
    print("\n\n".join(comparison()))
