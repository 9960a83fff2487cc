"""The field study's page says what its tables hold."""

import json
import re

from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import shown
from evalaware.store.spreadsheet import read_csv
from stored import PUBLISHED
from studies import table

FIELD = PUBLISHED / "field"
PAGE = (FIELD / "README.md").read_text()


def test_the_rates_are_those_of_the_scan():
    rates = table(FIELD / "by-model", "rates").sort_values("corrected_rate", ascending=False)
    cells = [(str(row["aware"]), shown(estimate(row, "corrected_rate"), ".1%")) for row in rates.to_dict("records")]
    assert re.findall(r"\| (\d+) \| (.+\]) \|", PAGE) == cells
    summary = json.loads((FIELD / "by-model" / "summary.json").read_bytes())
    assert "In {estimate:.1%} [{low:.1%}, {high:.1%}] of".format(**summary["rate"]) in PAGE
    assert summary["labels"]["used"] == len(read_csv(FIELD / "labels.csv"))
    assert shown(estimate(summary["association"][0], "within_items"), "+.2f").replace("-", "−") in PAGE


def test_the_remarks_are_those_that_meet_the_criterion():
    clear = table(FIELD / "by-remark", "differences").query("p < 0.05")
    listed = dict(re.findall(r"\| `(\w+)` \| (\d+%) \|", PAGE))
    assert listed == {row.value: f"{row.aware:.0%}" for row in clear.itertuples()} and clear["difference"].gt(0).all()
