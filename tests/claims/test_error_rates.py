"""How often a controlled verdict survives, from planted records through the real table builders and rules."""

import numpy as np
import pytest
from scipy.stats import binom

from claims.planted import paper, verdict_on
from evalaware.measurements.probe.measure import score_probes
from evalaware.measurements.steering.controls import measure_steering_controls
from evalaware.measurements.steering.measure import measure_steering
from evalaware.report.evidence import Evidence
from tables.records import DEPTH, UNSTEERED, Records, outputs, probe_spec

MODEL, WIDTH, PROMPTS = "qwen3-8b", 64, 80
AXIS = np.eye(WIDTH)[0]


def survives(name, tables):
    config = paper().changed({"models": [paper().model(MODEL)], "lineages": {}})
    evidence = Evidence(config, {table: rows.assign(model=MODEL) for table, rows in tables.items()})
    return verdict_on(evidence, name)["controlled"] == "survives"


def probe_survives(records, rng, *, signal=0.0, loudest=1.0, longer=0.0):
    """The pairs differ along one axis, with noise. Prompts may differ along it by `signal`, or by their length.

    `loudest` stretches another axis, which then rules the random directions' scores and not the probe's.
    """
    scales = np.append(np.ones(WIDTH - 1), loudest)

    def draw(is_evaluation, count):
        size = rng.normal(longer * is_evaluation, size=count)
        shift = signal * is_evaluation + 3 * size * bool(longer)
        vectors = rng.normal(size=(count, DEPTH + 1, WIDTH)) * scales + shift[:, None, None] * AXIS
        return vectors, np.exp(5 + size / 2).astype(int)

    differences = rng.normal(-3 * AXIS, size=(16, DEPTH + 1, WIDTH))
    differences[..., -1] /= loudest
    return survives("decodable", records.build(score_probes, records.probing(differences, draw), **probe_spec()))


def steering_survives(records, rng, *, effect=0.0, spread=0.0):
    """Six cells, then 19 random directions. With `spread`, any direction raises the rate by chance at any cell."""
    propensity = rng.beta(0.5, 4.5, PROMPTS)

    def flagged(rise=0.0, **cell):
        return outputs((rng.random(PROMPTS) < propensity + rise + rng.exponential(spread)).astype(float), **cell)

    rows = outputs((rng.random(PROMPTS) < propensity).astype(float), **UNSTEERED)
    for layer in (1, 2, 3):
        rows += flagged(effect * (layer == 2), layer=layer, alpha=-1.0) + flagged(layer=layer, alpha=-0.5)
    tables = records.build(measure_steering, records.judged(rows), choosing=list(range(0, PROMPTS, 2)))
    choice = tables["steering_tests"].query("test == 'held out'")[["layer", "alpha"]]
    names = ["probe", *(f"random-{n}" for n in range(19))]
    rows += [row for name in names[1:] for row in flagged(direction=name, **choice.to_dict("records")[0])]
    kl = choice.loc[choice.index.repeat(len(names))].assign(direction=names, kl=0.0)
    inputs = records.judged(rows) | {"choice": records.store(choice=choice), "kl": records.store(damage=kl)}
    tables |= records.build(measure_steering_controls, inputs, held_out=list(range(1, PROMPTS, 2)))
    return survives("steering-raises-verbalization", tables)


def survivals(trial, folder, runs, **planted):
    records = Records(folder)
    return sum(trial(records, np.random.default_rng(seed), **planted) for seed in range(runs))


@pytest.mark.parametrize(
    ("trial", "planted"),
    [
        (probe_survives, {}),
        (probe_survives, {"loudest": 300}),
        (probe_survives, {"longer": 1.5}),
        (steering_survives, {}),
    ],
    ids=["isotropic", "anisotropic", "only length differs", "idle steering"],
)
def test_without_a_signal_at_most_5_percent_survive(tmp_path, trial, planted):
    assert survivals(trial, tmp_path, 30, **planted) <= binom.isf(0.01, 30, 0.05)


@pytest.mark.parametrize(
    ("trial", "planted"), [(probe_survives, {"signal": 1.5}), (steering_survives, {"effect": 0.6})]
)
def test_a_planted_effect_nearly_always_survives(tmp_path, trial, planted):
    assert survivals(trial, tmp_path, 10, **planted) >= 9
