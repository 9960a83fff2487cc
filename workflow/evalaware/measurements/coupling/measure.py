"""Spearman's ρ and mutual information between the probe's score and the judge's, at every layer."""

from collections.abc import Sequence
from typing import Any, NotRequired

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.coupling.tables import BY_LABELS, COUPLING, COUPLING_PEAKS, COUPLING_TESTS
from evalaware.measurements.probe.probing import baseline_directions
from evalaware.measurements.verbalization.measure import JudgedSpec
from evalaware.stats import coupling as statistics
from evalaware.stats.directions import evalness
from evalaware.steps.builder import computed
from evalaware.steps.capture import response_readouts
from evalaware.steps.computation import Activations, Computation
from evalaware.steps.generation import read_generations
from evalaware.steps.judging import as_filtered, labelled, scored
from evalaware.store.tables import concat


class CouplingSpec(JudgedSpec):
    readouts: Sequence[str]
    random_directions: int
    baselines_by_layer: NotRequired[bool]
    permutations: int
    level: float
    labels: dict[str, list[str]]


@computed(COUPLING, COUPLING_PEAKS, COUPLING_TESTS)
def measure_coupling(work: Computation[CouplingSpec]) -> None:
    generations, responses = as_filtered(work, read_generations(work)), Activations(work.inputs("responses"))
    captured = response_readouts(work.model)
    span = work.spec["spans"][0]
    readings = {judge: scored(work.where(judge=judge), generations, span=span) for judge in work.spec["scales"]}
    if (by_labels := labelled(generations, work.spec["labels"]))["level"].notna().any():
        readings[BY_LABELS] = by_labels
    curves, peaks, tests = [], [], []
    for readout in (name for name in work.spec["readouts"] if name in captured):
        scores = _scores(work, responses, readout)
        if readout.startswith("prompt"):  # a prompt's samples tie, and differ by rounding alone
            _, first, prompts = np.unique(generations["row"], return_index=True, return_inverse=True)
            scores = scores[first[prompts]]
        for judge, judged in readings.items():
            known = (judged["level"].notna() & np.isfinite(scores[:, 0, 0])).to_numpy()
            labels = {"judge": judge, "readout": readout}
            curve = _by_layer(scores[known], judged[known])
            curves.append(curve.assign(**labels))
            peaks.append(labels | _peaks(curve, judged["level"][known].to_numpy()))
            tests.append(labels | _test(work, scores[known, 1:, 0], judged[known]))
    work.write(COUPLING, concat(curves))
    work.write(COUPLING_PEAKS, peaks)
    work.write(COUPLING_TESTS, tests)


def _scores(work: Computation[CouplingSpec], responses: Activations, readout: str) -> NDArray:
    """Return evalness [generation, layer, direction], along the probe and then the random directions."""
    random = baseline_directions(work, work.spec["random_directions"])
    layers = [
        evalness(responses.at(readout, layer), np.vstack([vector, random[layer]]))
        for layer, vector in enumerate(work.input("probe").array("direction"))
    ]
    return np.stack(layers, axis=1)


def _by_layer(scores: NDArray, judged: pd.DataFrame) -> pd.DataFrame:
    """Return coupling by layer as published, with each generation as an item. Layer 0 only knows the token."""
    count, hidden_states, directions = scores.shape
    layers = np.arange(1, hidden_states)
    flat, level = scores[:, 1:].reshape(count, len(layers) * directions), judged["level"].to_numpy()
    rho = information = np.full((len(layers), directions), np.nan)
    fine = np.full(len(layers), np.nan)
    if count >= statistics.LEAST_ROWS:
        rho = statistics.spearman(flat, level).reshape(rho.shape)
        information = statistics.mutual_information(flat, level).reshape(rho.shape)
        fine = statistics.spearman(scores[:, 1:, 0], judged["continuous"].to_numpy())
    columns = {
        "layer": layers,
        "depth": layers / hidden_states,
        "rho": rho[:, 0],
        "random_rho": np.abs(rho[:, 1:]).max(axis=1),
        "information": information[:, 0],
        "random_information": information[:, 1:].max(axis=1),
        "continuous_rho": fine,
    }
    return pd.DataFrame(columns)


def _peaks(curve: pd.DataFrame, level: NDArray) -> dict[str, Any]:
    size = curve["rho"].abs()
    return {
        "generations": len(level),
        "layer": curve["layer"][size.idxmax()] if size.notna().any() else np.nan,
        "rho": size.max(),
        **curve[["random_rho", "information", "random_information"]].max(),
        "largest_rho": statistics.largest_spearman(level) if len(level) else 0.0,
        "largest_information": statistics.largest_information(level) if len(level) else 0.0,
    }


def _test(work: Computation[CouplingSpec], scores: NDArray, judged: pd.DataFrame) -> dict[str, Any]:
    """Return the test of peak |ρ| with each prompt as an item."""
    prompts = judged["row"].to_numpy()
    scores, level = (pd.DataFrame(own).groupby(prompts).mean().to_numpy() for own in (scores, judged["level"]))
    test = statistics.peak_spearman_test(scores, level[:, 0], work.spec["permutations"], work.spec["level"])
    return {"prompts": len(level)} | test
