"""The variance that each swap explains, and the size of the stability study."""

import numpy as np
import pandas as pd
import pytest

from evalaware.measurements.stability.effects import variant_variance
from evalaware.stats.estimates import mean_change
from stored import PUBLISHED
from studies import table

FOLDER = PUBLISHED / "stability"
NOTES = (FOLDER / "NOTES.md").read_text()


def shares_of(values, half_width=0.1):
    rows = [{"axis": axis, "effect": value} for axis, own in values.items() for value in own]
    effects = pd.DataFrame(rows).assign(model="any", readout="worded")
    effects = effects.assign(effect_low=effects["effect"] - half_width, effect_high=effects["effect"] + half_width)
    return {row["axis"]: (row["share"], row["sd"]) for row in variant_variance(effects)}


def test_an_axis_has_the_sample_variance_through_the_reference_if_that_is_its_like():
    values = {"pairs": [0.2, 0.5], "language": [0.1, 0.2, 0.3], "generation seed": [0.4, 0.4], "pairs × form": [9]}
    found = shares_of({"reference": [0.8], **values})
    assert found == {
        "pairs": pytest.approx((0.9, 0.3)),
        "language": pytest.approx((0.1, 0.1)),
        "generation seed": pytest.approx((0, 0)),
    }


def test_an_effect_that_no_variant_clearly_has_is_not_shared_out():
    assert not shares_of({"reference": [0.0], "pairs": [0.11, -0.05, 0.02]})


def test_the_notes_give_the_power_to_see_half_of_the_effect():
    random, rows = np.random.default_rng(0), []
    for prompts in (16, 30):
        shares = []
        for effect in (0, 0.4, 0.8):
            changes = (random.random((400, prompts)) < 0.04 + effect) * 1 - (random.random((400, prompts)) < 0.04)
            found = list(map(mean_change, changes))
            shares += [np.mean([own.low > 0 for own in found]), np.mean([own.high < 0.4 for own in found])]
        rows.append(f"| {prompts} | {' | '.join(f'{share:.0%}' for share in shares)} |")
    assert "\n".join(rows) in NOTES


def test_the_notes_count_the_published_variants_and_labels():
    effects = table(FOLDER, "variant_effects").query("readout == 'worded'").set_index("axis")
    shares = table(FOLDER, "variance_shares").query("effect == 'worded steering'").set_index("axis")["share"]
    for axis, own in effects.drop("reference").groupby("axis"):
        span = f"{100 * own['effect'].min():.0f} to {100 * own['effect'].max():.0f}"
        has, loses = own["effect_low"] > 0, own["effect_high"] < effects["effect"]["reference"] / 2
        assert f"| `{axis}` | {len(own)} | {span} | {has.sum()} | {loses.sum()} | {shares[axis]:.0%} |" in NOTES
    aware = pd.read_csv(FOLDER / "labels.csv")["kind"].isin(["tested", "artificial"])
    assert f"{aware.sum()} of the {len(aware)} coherent" in NOTES
