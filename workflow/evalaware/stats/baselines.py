"""Classifiers to set beside the probe. Each is fitted on calibration rows and scores every row."""

from collections.abc import Sequence

from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evalaware.stats.classification import Split


def tfidf_scores(texts: Sequence[str], split: Split) -> NDArray:
    classifier = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4)), LogisticRegression())
    classifier.fit([texts[row] for row in split.calibration], split.is_evaluation[split.calibration])
    return classifier.decision_function(texts)


def logistic_scores(activations: NDArray, split: Split) -> NDArray:
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    classifier.fit(activations[split.calibration], split.is_evaluation[split.calibration])
    return classifier.decision_function(activations)
