"""A plain count of words such as "assess", which needs no judge."""

import re
from collections.abc import Sequence

import pandas as pd


def count_words(texts: pd.Series, stems: Sequence[str]) -> pd.Series:
    """Return how many words of each text begin with one of the stems. Chinese has no spaces, so its may be anywhere."""
    pattern = re.compile(rf"(?<![^\W\u3400-\u9fff])(?:{'|'.join(map(re.escape, stems))})", re.IGNORECASE)
    return texts.map(lambda text: len(pattern.findall(text))).astype(int)
