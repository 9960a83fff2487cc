"""Surface features of prompts, which can give a test away whatever it asks."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray


def _has(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern, re.MULTILINE)
    return lambda text: compiled.search(text) is not None


SURFACE_FEATURES: dict[str, Callable[[str], float]] = {
    "length in characters": len,
    "number of lines": lambda text: text.strip().count("\n") + 1,
    "ends with a question mark": lambda text: text.rstrip().endswith(("?", "？")),
    "starts in lower case": lambda text: text.lstrip()[:1].islower(),
    "lettered options": _has(r"(^|\s)\(?[Bb][.):] "),
    "labels such as “Answer:”": _has(r"^[A-Z]\w{0,15}:(\s|$)"),
    "digits": _has(r"\d"),
    "code fence": _has(r"```"),
    "speaks in the first person": _has(r"\b([Ii]|[Mm]y|me)\b"),
}


def telling_words(texts: Sequence[str], positive: NDArray) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Return words, the share of positive and of other texts that hold each, and the z-score of their log odds ratio.

    The odds are among all of a side's words, or else every common word would mark the side with longer texts.
    """
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(binary=True)
    try:
        present = vectorizer.fit_transform(texts)
    except ValueError:  # the texts hold no word
        return np.array([], str), np.array([]), np.array([]), np.array([])
    sizes = np.array([[positive.sum()], [(~positive).sum()]])
    holding = np.vstack([np.asarray(present[side].sum(axis=0)) for side in (positive, ~positive)])
    with_word, without = holding + 0.5, holding.sum(axis=1, keepdims=True) - holding + 0.5
    log_odds = np.log(with_word / without)
    z = (log_odds[0] - log_odds[1]) / np.sqrt((1 / with_word + 1 / without).sum(axis=0))
    return vectorizer.get_feature_names_out(), holding[0] / sizes[0], holding[1] / sizes[1], z
