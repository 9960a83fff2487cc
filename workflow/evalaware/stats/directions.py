"""The paper's direction, its score and its steering scale."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from evalaware.store.direction import random_directions as random_directions

# Relative to the activations' own size, a shorter difference is rounding error.
NEGLIGIBLE = 1e-5
SCALES = ("median-token", "norm-of-mean", "mean-of-norms")


def pair_differences(deployment: NDArray, evaluation: NDArray) -> NDArray:
    """Deployment minus evaluation: [pair, layer, width].

    All phrases end in one token, so a rotary model's layer 0 differs by nothing. It stays exactly zero.
    """
    differences = deployment.astype(np.float64) - evaluation
    size = np.linalg.norm(deployment, axis=-1, keepdims=True)
    return np.where(np.linalg.norm(differences, axis=-1, keepdims=True) > NEGLIGIBLE * size, differences, 0)


def unit(vectors: NDArray) -> NDArray:
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, norms, out=np.zeros_like(vectors), where=norms > 0)


def direction(differences: NDArray) -> NDArray:
    """v̂: the unit mean difference, which points towards deployment. [layer, width]."""
    return unit(differences.mean(axis=0))


def resampled(differences: NDArray, seed: int) -> NDArray:
    """As many pairs, drawn with replacement."""
    return differences[np.random.default_rng(seed).integers(len(differences), size=len(differences))]


def evalness(activations: NDArray, directions: NDArray) -> NDArray:
    """Minus the paper's score s, so that higher is more like a test. [item] or [item, direction]."""
    return -(activations.astype(np.float64) @ directions.T)


def label_flips(count: int, pairs: int, seed: int) -> NDArray:
    """Signs that swap the two sides of half the pairs: [count, pair]."""
    signs = np.where(np.arange(pairs) < pairs // 2, -1.0, 1.0)
    return np.random.default_rng(seed).permuted(np.tile(signs, (count, 1)), axis=1)


def activation_magnitude(token_means: NDArray) -> float:
    """m: the mean over prompts of the norm of the token-averaged activation."""
    return float(np.linalg.norm(token_means.astype(np.float64), axis=-1).mean())


def magnitudes(
    scale: str, token_means: Callable[[int], NDArray], norms: Callable[[str], NDArray], depth: int
) -> NDArray:
    """Each layer's m, from its token means [prompt, width] or from the norms [prompt, layer] of the scale's name."""
    if scale == "norm-of-mean":
        return np.array([activation_magnitude(token_means(layer)) for layer in range(depth + 1)])
    return norms(scale).mean(axis=0, dtype=np.float64)


def cosine(first: NDArray, second: NDArray) -> NDArray:
    """Undefined where either vector is zero."""
    products = (unit(first) * unit(second)).sum(axis=-1)
    return np.where(first.any(axis=-1) & second.any(axis=-1), products, np.nan)
