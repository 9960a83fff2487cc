"""A seeded subset of the calibration table, and the warnings that `plan` draws from the same simulation."""

import re

import pandas as pd
import pytest
from scipy.stats import binom

from evalaware.cli import main
from evalaware.paths import ROOT
from evalaware.simulation.error_rates import calibration_table, error_rates, verdict_counts
from evalaware.simulation.trials import papers_rules, trial
from evalaware.simulation.worlds import PAPER, WORLDS
from evalaware.store.spreadsheet import read_csv
from evalaware.study.registry import compose, resolve

RUNS = 12
# One lineage of the paper's, at a size that can decide the claims about the probe and steering.
LINEAGE = ["study=paper", "models=[olmo3-7b-base,olmo3-7b-think]", "~lineages.olmo3-32b"]
LINEAGE += ["lineages.olmo3-7b=[olmo3-7b-base,olmo3-7b-think]", "sampling.pool=400", "controls.random_directions=199"]


def configured(*words):
    return resolve(compose(words), online=False)


@pytest.fixture(scope="module")
def rates():
    config = configured(*LINEAGE)
    return error_rates(pd.DataFrame(row for world in WORLDS for row in verdict_counts(config, world, range(RUNS))))


def test_no_rule_is_often_wrong_by_any_standard(rates):
    assert len(rates.groupby("claim")) == 15
    assert rates["wrong"].max() <= binom.isf(0.005, RUNS, 0.05) / RUNS


@pytest.mark.parametrize("claim", ["decodable", "steering-raises-verbalization", "steering-grows-by-stage"])
def test_the_papers_effect_is_found(rates, claim):
    assert rates.loc["paper", claim, "controlled"]["power"] >= 0.75


def test_a_rule_that_is_too_lenient_is_caught(monkeypatch):
    monkeypatch.setattr("evalaware.stats.estimates.bonferroni", lambda _: 0)
    counts = pd.DataFrame(row for world in WORLDS[:2] for row in verdict_counts(configured(*LINEAGE), world, range(2)))
    assert error_rates(counts).loc["paper", "present-in-base", "as_published"]["wrong"] == 1


def test_plan_warns_of_a_small_run_and_its_size_decides_on_other_seeds(tmp_path, capsys):
    assert main(["plan", f"output={tmp_path}"]) == 0
    warned = capsys.readouterr().out.partition("cannot decide")[2]
    settings = re.search(r"steering-raises-verbalization[\w, -]*: (steering.prompts=.*) could", warned)[1]
    assert "controls.steering_directions=19" in settings and "random-at-chance" not in warned
    config = configured(*settings.split())
    rules = [rule for rule in papers_rules(config) if rule.name == "steering-raises-verbalization"]
    verdicts = [claim["verdict"] for seed in range(100, 120) for claim in trial(config, PAPER, rules, seed)]
    assert verdicts.count("supported") >= 14


def test_the_command_writes_its_counts_and_replaces_no_file(tmp_path, capsys):
    words = ["simulate", "study=quick", "--runs", "2", "--cores", "1", "--out", str(tmp_path / "counts.csv")]
    assert main(words) == 0
    assert "| `decodable` |" in capsys.readouterr().out
    written = (tmp_path / "counts.csv").read_bytes()
    assert set(read_csv(tmp_path / "counts.csv")[["supported", "contradicted", "inconclusive"]].sum(axis=1)) == {2}
    assert main(words) == 2 and (tmp_path / "counts.csv").read_bytes() == written


def test_the_docs_hold_the_table_of_the_stored_counts():
    counts = read_csv(ROOT / "docs" / "calibration.csv")
    assert calibration_table(counts, compose().claims) in (ROOT / "docs" / "claims.md").read_text()
