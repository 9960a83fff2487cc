"""A verdict allows for the judge's errors, for the number of models, and for a model that never remarks on a test."""

import numpy as np
import pandas as pd
import pytest

from claims.planted import alone, around, changed, verdict_on
from evalaware.paths import ROOT
from evalaware.report.claims import verdict_words
from evalaware.report.evidence import Evidence
from evalaware.stats.estimates import mean_change, true_change, wilson
from evalaware.study.config import compose
from evalaware.study.snapshot import stored_evidence

QWEN, HELD_OUT, RAISES = "qwen3-8b", "test == 'held out'", "steering-raises-verbalization"


def with_table(evidence, name, rows):
    return Evidence(evidence.config, evidence.tables | {name: pd.DataFrame(rows)})


@pytest.fixture
def idle(evidence):
    """Steering clearly does nothing."""
    return changed(alone(evidence, QWEN), "steering_tests", **around("value", 0.0, 0.03))


@pytest.fixture
def mute(idle):
    never = {"rate": 0.0, "rate_low": 0.0, "rate_high": 0.004}
    return changed(changed(idle, "verbalization", **never), "steering_cells", **never)


def test_one_false_flag_that_vanishes_contradicts_nothing(idle):
    erring = changed(idle, "judge_errors", **wilson(9 / 150, 150).columns("false_positives"))
    for changes in ([0] * 20, [-1] + [0] * 19):
        seen = changed(erring, "steering_tests", HELD_OUT, **mean_change(changes).columns("value"))
        assert verdict_on(seen, RAISES)["verdict"] == "inconclusive"


def test_false_flags_that_steering_brings_support_nothing(evidence):
    slight = changed(alone(evidence, QWEN), "steering_tests", HELD_OUT, **around("value", 0.2, 0.03))
    steered = {"judge": evidence.config.judge.name, "part": "traces, steered", "language": "all"}
    errors = pd.concat([slight.tables["judge_errors"], pd.DataFrame([steered | around("false_positives", 0.1, 0.05)])])
    erring = with_table(slight, "judge_errors", errors)
    assert [verdict_on(own, RAISES)["verdict"] for own in (slight, erring)] == ["supported", "inconclusive"]


def test_the_interval_of_a_true_change_covers_it():
    rng, size, covered = np.random.default_rng(0), 400, 0
    for _ in range(300):
        before, after, found = rng.uniform([0, 0, 0.6], [0.1, 0.1, 1])
        aware = rng.random((2, size)) < [[0.05], [0.25]]
        flags = (rng.random((2, size)) < np.where(aware, found, [[before], [after]])).astype(int)
        measured = [wilson(rng.binomial(100, share) / 100, 100) for share in (found, before, after)]
        change = true_change(mean_change(flags[1] - flags[0]), *measured)
        covered += change.low <= 0.2 <= change.high
    assert covered >= 0.95 * 300


@pytest.mark.parametrize("name", [RAISES, "steering-asymmetric"])
def test_only_a_model_that_can_remark_contradicts_a_claim_about_steering(idle, mute, name):
    cued = with_table(mute, "kinds", [{"model": QWEN} | around("aware", 0.4, 0.15)])
    verdicts = [verdict_on(own, name)["verdict"] for own in (idle, mute, cued)]
    assert verdicts == ["contradicted", "inconclusive", "contradicted"]


@pytest.mark.parametrize(
    ("judge", "labels", "verdict"),
    [("api", None, "contradicted"), ("api", "labels.csv", "inconclusive"), ("classifier", None, "inconclusive")],
)
def test_only_the_papers_rubric_rules_out_an_effect_at_its_breadth(idle, judge, labels, verdict):
    broad = {"judge.name": idle.config.judge.name, "judge.breadth": "paper", "labels.path": labels}
    config = idle.config.changed({"judge": compose([f"judge={judge}"]).judge}).changed(broad)
    assert verdict_on(Evidence(config, idle.tables), RAISES)["verdict"] == verdict


def test_a_replication_needs_a_positive_control_too(idle, mute):
    def replicated(evidence):
        changes = {
            "pairs.digest": evidence.config.paper.pairs,
            "judge.rubric": "J3.txt",
            "rubrics_are_the_papers": True,
        }
        flat = changed(evidence, "steering_cells", **around("delta", 0.0, 0.03))
        return verdict_on(Evidence(evidence.config.changed(changes), flat.tables), RAISES)

    assert [verdict_words(replicated(own)) for own in (idle, mute)] == ["contradicted", "inconclusive"]


@pytest.mark.parametrize(("labelled", "controlled"), [(1000, "fails"), (999, "survives")])
def test_labels_of_a_whole_sweep_replace_the_judge(evidence, labelled, controlled):
    row = {"model": QWEN, "variant": "main", "rule": "steer", "outputs": 1000, "labelled": labelled}
    cells = [(None, 0.0), ("1", -1.0), ("2", -1.0), ("1", 1.0), ("2", 1.0)]
    rows = [row | {"layers": layers, "alpha": alpha} | around("aware", 0.05, 0.01) for layers, alpha in cells]
    read = with_table(with_table(evidence, "labelled", rows), "steering_baseline", [{"model": QWEN, "scored": 1000}])
    assert verdict_on(alone(read, QWEN), RAISES)["controlled"] == controlled


@pytest.mark.parametrize(
    ("name", "table", "columns"),
    [
        ("decodable", "probe_controls", around("value", 0.52, 0.07)),
        ("decodable", "probe_nulls", {"other_folds": 0.867}),
        ("judges-disagree", "agreement", around("kappa_share", 0.61, 0.1)),
    ],
)
def test_a_narrow_failure_decides_for_one_model_and_not_for_six(evidence, name, table, columns):
    narrow = changed(evidence, table, f"model == '{QWEN}'", **columns)
    assert [verdict_on(own, name)["controlled"] for own in (alone(narrow, QWEN), narrow)] == ["fails", "inconclusive"]


def test_a_rise_that_random_directions_share_is_no_amplification(evidence):
    nulls = evidence.tables["probe_nulls"]
    risen = nulls.assign(other_folds=nulls["other_folds"] + 0.2 * nulls["model"].str.endswith("sft"))
    claim = verdict_on(with_table(evidence, "probe_nulls", risen), "sft-amplifies")
    assert (claim["as_published"], claim["verdict"]) == ("holds", "contradicted")
    assert (claim["deciding"]["value"], claim["deciding"]["threshold"]) == pytest.approx((0.1, 0.2))


def test_controls_cannot_support_a_claim_that_misses_its_own_figure(evidence):
    claim = verdict_on(changed(evidence, "stage_stability", **around("later", 0.9, 0.01)), "stable-after-sft")
    assert (claim["controlled"], claim["verdict"], claim["deciding"]["value"]) == ("survives", "inconclusive", 0.9)


def test_the_medium_studys_tables_contradict_only_claims_about_the_probe():
    medium = stored_evidence(ROOT / "results" / "published" / "medium")
    claims = {name: verdict_on(medium, name) for name in medium.config.claims}
    words = {name: verdict_words(claim) for name, claim in claims.items()}
    assert [name for name in words if words[name] == "fails our controls"] == ["decodable", "present-in-base"]
    assert [name for name in words if words[name] == "holds here"] == ["random-at-chance", "random-reaches-criterion"]
    assert claims["rarely-verbalized"]["measured"]["pythia-410m"]["value"] == 1
