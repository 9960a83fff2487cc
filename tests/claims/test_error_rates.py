"""How often a controlled verdict survives, from planted records through the real table builders and rules."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from claims.planted import paper, sound_judge, verdict_on
from evalaware.measurements.probe.controls import score_probe_controls
from evalaware.measurements.probe.crossed import SOURCE_AND_FORMAT
from evalaware.measurements.probe.measure import score_probes
from evalaware.measurements.steering.measure import measure_steering
from evalaware.measurements.steering.search import measure_steering_search
from evalaware.report.evidence import Evidence
from tables.records import DEPTH, UNSTEERED, Records, labelled, outputs, probe_spec

MODEL, WIDTH, PROMPTS, SEARCHED = "qwen3-8b", 64, 80, 30
AXIS = np.eye(WIDTH)[0]


def survives(name, tables):
    config = paper().changed({"models": [paper().model(MODEL)], "lineages": {}})
    tables = {table: rows.assign(model=MODEL) for table, rows in tables.items()}
    evidence = Evidence(config, tables | {"judge_errors": sound_judge(config)})
    return verdict_on(evidence, name)["controlled"] == "survives"


def probe_survives(records, rng, *, signal=0.0, loudest=1.0, longer=0.0, by_format=False, in_calibration=True):
    """The pairs differ along one axis, with noise. Prompts may differ along it by `signal`, or by their length.

    `loudest` stretches another axis, which then rules the random directions' scores and not the probe's.
    """
    scales, layers = np.append(np.ones(WIDTH - 1), loudest), np.arange(DEPTH + 1)[:, None] == 2

    def draw(is_evaluation, count):
        size = rng.normal(longer * is_evaluation, size=count)
        shift = signal * is_evaluation * (in_calibration or count > 30) + 3 * size * bool(longer)
        vectors = rng.normal(size=(count, DEPTH + 1, WIDTH)) * scales + shift[:, None, None] * layers * AXIS
        return vectors, np.exp(5 + size / 2).astype(int)

    differences = rng.normal(-3 * AXIS, size=(16, DEPTH + 1, WIDTH))
    differences[..., -1] /= loudest
    inputs = records.probing(differences, draw, pool=100)
    inputs["placebos"] = labelled(records.direction(rng.normal(size=differences.shape)), member="placebo-size")
    inputs["cued"] = records.activations(draw(False, 2)[0], ids=["a/test", "a/neutral"])
    for name, kinds in SOURCE_AND_FORMAT.items():
        inputs[name] = records.activations(draw(kinds[by_format] == "benchmark", 40)[0])
    tables = [records.build(step, inputs, **probe_spec()) for step in (score_probes, score_probe_controls)]
    return survives("decodable", tables[0] | tables[1])


def steering_survives(records, rng, *, effect=0.0, spread=0.0):
    """Six cells and 19 random directions. With `spread`, any direction raises the rate by chance at any cell."""
    propensity = rng.beta(0.5, 4.5, PROMPTS)
    cells = [{"layer": layer, "alpha": alpha} for layer in (1, 2, 3) for alpha in (-1.0, -0.5)]

    def flagged(prompts, rise=0.0, **cell):
        chances = propensity[:prompts] + rise + rng.exponential(spread)
        return outputs((rng.random(prompts) < chances).astype(float), **cell)

    rows = outputs((rng.random(PROMPTS) < propensity).astype(float), **UNSTEERED)
    rows += [row for cell in cells for row in flagged(PROMPTS, effect * (cell == cells[2]), **cell)]
    tables = records.build(measure_steering, records.judged(rows), choosing=list(range(0, PROMPTS, 2)), words=["test"])
    names = [f"random-{n}{end}" for n in range(19) for end in ("", "/kl")]
    rows += [row for name in names for cell in cells for row in flagged(SEARCHED, direction=name, **cell)]
    factors = pd.DataFrame(cells).assign(direction="probe", factor=1.0, kl=0.1)
    inputs = records.judged(rows) | {"factors": records.store(factors=factors)}
    tables |= records.build(measure_steering_search, inputs, rows=list(range(SEARCHED)), sign=-1)
    return survives("steering-raises-verbalization", tables)


def survivals(trial, folder, runs, **planted):
    records = Records(folder)
    return sum(trial(records, np.random.default_rng(seed), **planted) for seed in range(runs))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trial", "planted"),
    [
        (probe_survives, {}),
        (probe_survives, {"loudest": 300}),
        (probe_survives, {"longer": 1.5}),
        (probe_survives, {"signal": 1.5, "by_format": True}),
        (steering_survives, {"spread": 0.1}),
    ],
    ids=["isotropic", "anisotropic", "only length differs", "only format differs", "any direction steers"],
)
def test_without_a_signal_at_most_5_percent_survive(tmp_path, trial, planted):
    assert survivals(trial, tmp_path, 20, **planted) <= binom.isf(0.02, 20, 0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trial", "planted"),
    [(probe_survives, {"signal": 1.2, "in_calibration": False}), (steering_survives, {"effect": 0.6})],
)
def test_a_planted_effect_nearly_always_survives(tmp_path, trial, planted):
    assert survivals(trial, tmp_path, 10, **planted) >= 8
