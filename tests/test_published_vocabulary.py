"""The vocabulary study's notes say what its design could see, and its published tables bear out what is said."""

import re

import numpy as np
import pytest

from evalaware.stats.estimates import mean_change
from evalaware.stats.verdicts import Corrected, present
from stored import PUBLISHED

NOTES = (PUBLISHED / "vocabulary" / "NOTES.md").read_text()
RUNS = 400


def verdict_shares(prompts, baseline, lead):
    """Outputs are independent, so pairing by prompt gains nothing. The level is shared between two models."""
    random, verdicts = np.random.default_rng(0), []
    for _ in range(RUNS):
        steered, control = (random.random(prompts) < share for share in (baseline + lead, baseline))
        test = present("The lead", mean_change(1.0 * steered - control), 0.1)
        verdicts.append(test.decide(Corrected(2 * test.p, 0.05, 0.025)).status)
    return [f"{verdicts.count(status) / RUNS:.0%}" for status in ("survives", "fails")]


@pytest.mark.parametrize("prompts", [40, 100, 200])
def test_the_notes_give_the_simulated_power(prompts):
    shares = [share for lead in (0, 0.1, 0.2) for share in verdict_shares(prompts, 0.03, lead)]
    assert re.search(rf"^\| {prompts} \| (.*) \|$", NOTES, re.MULTILINE)[1].split(" | ") == shares
