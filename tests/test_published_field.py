"""The field study's page says what its tables hold."""

import json
import re

import pytest
from scipy.stats import spearmanr

from evalaware.paths import ROOT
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


def test_the_audits_correlations_are_those_of_its_table_of_prompts():
    prompts, found = table(FIELD, "prompts"), table(FIELD, "correlations")
    assert found["rho"][0] == pytest.approx(spearmanr(prompts["audit_score"], prompts["rate"]).statistic, abs=1e-6)
    cells = [shown(estimate(row, "rho"), "+.2f") for row in found.to_dict("records")]
    assert re.findall(r"(?<=\| )[-+].+?\]", PAGE.replace("−", "-")) == cells


def test_the_front_page_gives_the_same_rates():
    (finding,) = (line for line in (ROOT / "README.md").read_text().splitlines() if line.startswith("Seven frontier"))
    rates = re.findall(r"\d+\.\d%", finding)
    assert len(rates) == 4 and all(rate in PAGE for rate in rates)


def test_the_table_of_prompts_quotes_none_and_the_most_suspected_have_no_cue():
    prompts = table(FIELD, "prompts")
    assert " " not in (FIELD / "tables" / "prompts.csv").read_text()
    assert prompts["has_cue"].any() and not prompts.nlargest(12, "rate")["has_cue"].any()
