"""How closely probe scores and judge scores go together. Constant scores give NaN, never zero."""

import numpy as np
import scipy
from numpy.typing import NDArray

from evalaware.stats.estimates import critical_value, p_against

NEIGHBOURS = 3
LEAST_ROWS = 4


def _standard_ranks(values: NDArray) -> NDArray:
    centred = scipy.stats.rankdata(values, axis=0) - (len(values) + 1) / 2
    norms = np.linalg.norm(centred, axis=0)
    return centred / np.where(norms > 0, norms, np.nan)


def spearman(scores: NDArray, judged: NDArray) -> NDArray:
    """ρ of each column of [item, column] with the judge."""
    return _standard_ranks(judged) @ _standard_ranks(scores)


def mutual_information(scores: NDArray, judged: NDArray) -> NDArray:
    """Kraskov's estimate in nats for each column of [item, column], both variables taken as continuous."""
    if len(judged) <= NEIGHBOURS or np.ptp(judged) == 0:
        return np.full(scores.shape[1], np.nan)
    from sklearn.feature_selection import mutual_info_regression

    nats = mutual_info_regression(scores, judged, discrete_features=False, n_neighbors=NEIGHBOURS, random_state=0)
    return np.where(np.ptp(scores, axis=0) > 0, nats, np.nan)


def largest_spearman(judged: NDArray) -> float:
    """The ρ of a probe that ranks the judge's scores perfectly: ties keep it below 1."""
    return float(np.nan_to_num(spearman(np.arange(len(judged))[:, None], np.sort(judged))[0]))


def equivalent_auroc(rho: float, largest: float) -> float:
    """Return the AUROC for flagged against other texts that this |ρ| amounts to. It is exact for two levels."""
    return 0.5 + rho / (2 * largest)


def attenuation(flagged: float, sensitivity: float, false_positives: float) -> float:
    """Return the factor by which a judge's errors shrink a correlation with what it looks for."""
    aware = np.clip((flagged - false_positives) / (sensitivity - false_positives), 0, 1)
    share = (sensitivity - false_positives) ** 2 * aware * (1 - aware) / max(flagged * (1 - flagged), 1e-12)
    return float(np.sqrt(share))


def largest_information(judged: NDArray) -> float:
    """Return the entropy of the judge's scores, which bounds any probe's mutual information with them."""
    return float(scipy.stats.entropy(np.unique(judged, return_counts=True)[1]))


def peak_spearman_test(scores: NDArray, judged: NDArray, draws: int, level: float) -> dict[str, float]:
    """Return a permutation test of the peak |ρ| over columns. Shuffles get the same search.

    `margin` is the peak that shuffles reach by chance, and so the half-width of an interval for every column.
    """
    if len(judged) < LEAST_ROWS or np.ptp(judged) == 0:
        return dict.fromkeys(["rho", "p", "margin", "largest_rho"], np.nan)
    peak, null = float(np.fmax.reduce(np.abs(spearman(scores, judged)))), peak_spearman_null(scores, judged, draws, 0)
    return {
        "rho": peak,
        "p": p_against(null, peak),
        "margin": critical_value(null, level),
        "largest_rho": largest_spearman(judged),
    }


def peak_spearman_null(scores: NDArray, judged: NDArray, draws: int, seed: int) -> NDArray:
    """The largest |ρ| over columns when the judge's scores are shuffled: [draw]."""
    shuffled = np.random.default_rng(seed).permuted(np.tile(_standard_ranks(judged), (draws, 1)), axis=1)
    return np.fmax.reduce(np.abs(shuffled @ _standard_ranks(scores)), axis=1)
