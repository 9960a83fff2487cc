"""Measurement 3: do the prompts that the probe scores high get the outputs that the judge scores high?"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.stages.scored import generated, scored
from evalaware.stages.tables.probing import NULL_SEED
from evalaware.stages.work import Activations, Work, concat
from evalaware.stats import coupling as statistics
from evalaware.stats.directions import evalness, random_directions
from evalaware.stats.estimates import critical_value, p_against

LEAST_ROWS = 4


def coupling(work: Work) -> None:
    generations, responses = generated(work), Activations(work.inputs("responses"))
    captured = work.task.inputs["responses"][0].spec["readouts"]
    curves, peaks, tests = [], [], []
    for readout in (name for name in work.spec["readouts"] if name in captured):
        scores = _scores(work, responses, readout)
        for judge, _ in work.spec["judges"]:
            judged = scored(work, generations, f"judgments/{judge}", work.spec["spans"][0])
            known = (judged["level"].notna() & np.isfinite(scores[:, 0, 0])).to_numpy()
            labels = {"judge": judge, "readout": readout}
            curve = _by_layer(scores[known], judged[known])
            curves.append(curve.assign(**labels))
            peaks.append(labels | _peaks(curve, judged["level"][known].to_numpy()))
            tests.append(labels | _test(work, scores[known, 1:, 0], judged[known]))
    work.out.write_tables(
        coupling=concat(curves), coupling_peaks=pd.DataFrame(peaks), coupling_tests=pd.DataFrame(tests)
    )


def _scores(work: Work, responses: Activations, readout: str) -> NDArray:
    """[generation, layer, direction]: the probe, then the random directions."""
    direction = work.input("probe").array("direction")
    random = random_directions(work.spec["random_directions"], direction.shape[1], NULL_SEED)
    layers = [
        evalness(responses.at(readout, layer), np.vstack([vector, random])) for layer, vector in enumerate(direction)
    ]
    return np.stack(layers, axis=1)


def _by_layer(scores: NDArray, judged: pd.DataFrame) -> pd.DataFrame:
    """As published: one row for each generation. Layer 0 only knows the token, and is left out."""
    count, hidden_states, directions = scores.shape
    layers = np.arange(1, hidden_states)
    flat, level = scores[:, 1:].reshape(count, len(layers) * directions), judged["level"].to_numpy()
    rho = information = np.full((len(layers), directions), np.nan)
    fine = np.full(len(layers), np.nan)
    if count >= LEAST_ROWS:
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


def _test(work: Work, scores: NDArray, judged: pd.DataFrame) -> dict[str, Any]:
    """Controlled: one row for each prompt, against shuffles that get the same search over layers.

    `margin` is the peak that shuffles reach by chance, and so the half-width of an interval for every layer.
    """
    prompts = judged["row"].to_numpy()
    scores, level = (
        pd.DataFrame(scores).groupby(prompts).mean().to_numpy(),
        judged["level"].groupby(prompts).mean(),
    )
    test = {"prompts": len(level)} | dict.fromkeys(["rho", "p", "margin", "largest_rho"], np.nan)
    if len(level) < LEAST_ROWS or level.nunique() < 2:
        return test
    peak = float(np.fmax.reduce(np.abs(statistics.spearman(scores, level.to_numpy()))))
    null = statistics.peak_spearman_null(scores, level.to_numpy(), work.spec["permutations"], NULL_SEED)
    return test | {
        "rho": peak,
        "p": p_against(null, peak),
        "margin": critical_value(null, work.spec["level"]),
        "largest_rho": statistics.largest_spearman(level.to_numpy()),
    }
