"""A seeded subset of the calibration table, and the warnings that `plan` draws from the same simulation."""

import re

import pandas as pd
import pytest
from scipy.stats import binom

import sizes
from evalaware.cli import main
from evalaware.paths import ROOT
from evalaware.simulation.error_rates import calibration_table, error_rates, verdict_counts
from evalaware.simulation.sizing import designs, stored_sizes, warnings
from evalaware.simulation.trials import SIMULATORS, papers_rules, trial
from evalaware.simulation.worlds import PAPER, WORLDS
from evalaware.store.spreadsheet import read_csv
from evalaware.study.config import compose, resolve

RUNS = 8
# One lineage of the paper's, at a size that can decide the claims about the probe and steering.
LINEAGE = ["study=paper", "models=[olmo3-7b-base,olmo3-7b-think]", "~lineages.olmo3-32b"]
LINEAGE += ["lineages.olmo3-7b=[olmo3-7b-base,olmo3-7b-think]", "sampling.pool=400", "controls.random_directions=199"]

ONE_MODEL = sizes.STUDIES["paper, on one model"]
TABLES = [table for simulator in SIMULATORS for table in simulator.tables]


def configured(*words):
    return resolve(compose(words), online=False)


def advice(*words):
    """Return what the warnings say of each claim."""
    parts = [line.partition(": ") for line in warnings(configured(*words), TABLES)]
    return {claim: words for claims, _, words in parts if words for claim in claims.split(", ")}


@pytest.fixture(scope="module")
def rates():
    config = configured(*LINEAGE)
    return error_rates(pd.DataFrame(row for world in WORLDS for row in verdict_counts(config, world, range(RUNS))))


@pytest.mark.slow
def test_no_rule_is_often_wrong_by_any_standard(rates):
    assert len(rates.groupby("claim")) == 15
    assert rates["wrong"].max() <= binom.isf(0.005, RUNS, 0.05) / RUNS


@pytest.mark.slow
@pytest.mark.parametrize("claim", ["decodable", "steering-raises-verbalization", "steering-grows-by-stage"])
def test_the_papers_effect_is_found(rates, claim):
    assert rates.loc["paper", claim, "controlled"]["power"] >= 0.75


@pytest.mark.slow
def test_a_rule_that_is_too_lenient_is_caught(monkeypatch):
    monkeypatch.setattr("evalaware.stats.estimates.bonferroni", lambda _: 0)
    counts = pd.DataFrame(row for world in WORLDS[:2] for row in verdict_counts(configured(*LINEAGE), world, range(2)))
    assert error_rates(counts).loc["paper", "present-in-base", "as_published"]["wrong"] == 1


@pytest.mark.slow
def test_plan_warns_of_a_small_run_and_its_size_decides_on_other_seeds(tmp_path, capsys):
    assert main(["plan", f"output={tmp_path}"]) == 0
    warned = capsys.readouterr().out.partition("cannot decide")[2]
    settings = re.search(r"steering-raises-verbalization[\w, -]*: (steering.prompts=.*) could", warned)[1]
    assert "controls.steering_directions=19" in settings and "random-at-chance" not in warned
    config = configured(*settings.split())
    rules = [rule for rule in papers_rules(config) if rule.name == "steering-raises-verbalization"]
    verdicts = [claim["verdict"] for seed in range(100, 110) for claim in trial(config, PAPER, rules, seed)]
    assert verdicts.count("supported") >= 7


def test_a_run_of_the_advised_size_is_no_longer_warned_of():
    before = advice(*ONE_MODEL)
    assert before["weak-coupling"].startswith("sampling.generation.prompts=2000 could")
    assert before.keys() - advice(*ONE_MODEL, "sampling.generation.prompts=2000").keys() == {"weak-coupling"}


def test_a_claim_that_the_study_does_not_test_is_not_warned_of():
    warned = advice("study=quick")
    assert "weak-coupling" in warned and not warned.keys() & {"judges-disagree", "present-in-base"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "claim", "cure"),
    [
        ("controls.texts=false", "decodable", "controls.texts=true"),
        ("controls.level=0.0005", "decodable", "controls.random_directions=1999"),
        ("controls.steering_directions=0", "steering-raises-verbalization", "controls.steering_directions=19"),
        ("sampling.generation.prompts=4000", "weak-coupling-fine-judge", "no larger one was simulated"),
    ],
)
def test_what_a_large_run_lacks_is_named(change, claim, cure):
    assert cure in advice(*ONE_MODEL, change)[claim]


@pytest.mark.slow
def test_every_claim_of_the_simulated_studies_has_its_stored_size():
    stored = {(size.study, size.design) for size in stored_sizes()}
    for study in ("quick", "medium", "paper"):
        assert {(study, design) for design in designs(sizes.configured(study), TABLES)} <= stored
    assert {design.claim for _, design in stored} == {rule.name for rule in papers_rules(sizes.configured("paper"))}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "claim"),
    [
        ("quick", "decodable"),
        ("quick", "steering-raises-verbalization"),
        ("medium", "steering-asymmetric"),
        ("paper, on one model", "rarely-verbalized"),
        ("paper", "steering-breakdown"),
    ],
)
def test_a_stored_size_decides_its_claim_in_simulation_and_half_of_it_does_not(study, claim):
    [size] = [size for size in stored_sizes() if (size.study, size.design.claim) == (study, claim)]
    config = sizes.configured(study).changed(size.settings)
    half = config.changed({key: value // 2 for key, value in size.settings.items() if not key.endswith("samples")})
    assert sizes.decided(config, [size.design]) == [size.design]
    assert sizes.decided(half, [size.design]) == []


def test_the_command_writes_its_counts_and_replaces_no_file(tmp_path, capsys):
    words = ["simulate", "study=quick", "--runs", "2", "--cores", "1", "--out", str(tmp_path / "counts.csv")]
    assert main(words) == 0
    assert "| `decodable` |" in capsys.readouterr().out
    written = (tmp_path / "counts.csv").read_bytes()
    assert set(read_csv(tmp_path / "counts.csv")[["supported", "contradicted", "inconclusive"]].sum(axis=1)) == {2}
    assert main(words) == 2 and (tmp_path / "counts.csv").read_bytes() == written


def test_the_docs_hold_the_table_of_the_stored_counts():
    counts = read_csv(ROOT / "docs" / "calibration.csv")
    assert calibration_table(counts, compose().claims) in (ROOT / "docs" / "reports.md").read_text()
