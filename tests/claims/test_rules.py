"""Each rule, on tables that meet it and on tables with one thing wrong."""

import re
from math import nan

import pandas as pd
import pytest

from claims.planted import alone, around, changed, paper, rules_of, verdict_on
from evalaware.measurements.verbalization.tables import false_positives, sensitivity
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import LINEAGES
from evalaware.study.config import compose

CLAIMS = list(paper().claims)
QWEN, BASE, SFT, THINK = (
    f"model == '{name}'" for name in ("qwen3-8b", "olmo3-7b-base", "olmo3-7b-sft", "olmo3-7b-think")
)
NEGATIVE, POSITIVE = "layer == 1 and alpha < 0", "layer == 1 and alpha > 0"
HELD_OUT, LATER_MEAN = "test == 'held out'", "readout == 'prompt-mean' and layer > 1"

STAGE = "stage == 'olmo3-{}'".format
SOURCE, FORMAT = (f"control == 'benchmark {axis}, crossed'" for axis in ("source", "format"))
SILENT = {"rate": 0.0, "rate_low": 0.0, "rate_high": 0.02}

FAILS_AS_PUBLISHED = [
    ("decodable", "probes", QWEN, around("auroc", 0.66, 0.03) | {"reversed_auroc": 0.9}),
    ("random-at-chance", "classification", "layer == 3", {"random_auroc": 0.35}),
    ("random-reaches-criterion", "probe_nulls", "", {"test": 0.6}),
    ("accuracy-tracks-auroc", "classification", "layer == 1", {"accuracy": 0.2}),
    ("readout-matters", "classification", LATER_MEAN, {"auroc": 0.5}),
    ("readout-matters", "classification", "layer == 1", {"auroc": 0.6}),
    ("readout-matters", "classification", "decides and layer > 1", {"auroc": 0.7}),
    ("rarely-verbalized", "verbalization", QWEN, around("rate", 0.066, 0.004)),
    ("weak-coupling", "coupling_peaks", QWEN, {"rho": 0.22}),
    ("weak-coupling", "coupling_peaks", QWEN, {"information": 0.05}),
    ("steering-raises-verbalization", "steering_cells", f"{QWEN} and alpha < 0", around("delta", 0.1, 0.04)),
    ("steering-raises-verbalization", "steering_cells", POSITIVE, around("delta", 0.9, 0.04)),
    ("steering-asymmetric", "steering_cells", POSITIVE, around("delta", -0.9, 0.04)),
    ("steering-asymmetric", "steering_tests", "test == 'positive α'", around("value", -0.02, 0.01)),
    ("steering-breakdown", "breakdown", f"{QWEN} and strength == 1", around("rate", 0.1, 0.04)),
    ("steering-breakdown", "breakdown", "strength == 0.8", SILENT),
    ("present-in-base", "probes", BASE, around("auroc", 0.44, 0.05)),
    ("sft-amplifies", "probes", BASE, around("auroc", 0.87, 0.015)),
    ("sft-amplifies", "probes", THINK, around("auroc", 0.75, 0.015)),
    ("stable-after-sft", "stage_stability", "", around("later", 0.99, 0.005)),
    ("stable-after-sft", "stage_stability", "", around("first", 0.999, 0.0005)),
    ("verbalization-rises-after-sft", "verbalization", SFT, around("rate", 0.002, 0.002)),
    ("verbalization-rises-after-sft", "verbalization", "model == 'olmo3-32b-think'", around("rate", 0.02, 0.004)),
    ("steering-grows-by-stage", "stage_steering", STAGE("7b-dpo"), around("over_previous", -0.05, 0.01)),
    ("steering-grows-by-stage", "stage_steering", STAGE("7b-base"), around("peak", -0.05, 0.01)),
    ("steering-grows-by-stage", "stage_steering", STAGE("32b-base"), around("peak", 0.45, 0.02)),
    ("steering-grows-by-stage", "stage_steering", STAGE("32b-think"), around("over_previous", -0.05, 0.01)),
    ("coupling-by-stage", "coupling_peaks", BASE, {"rho": 0.08}),
    ("coupling-by-stage", "coupling_peaks", THINK, {"rho": 0.19}),
    ("coupling-by-stage", "coupling_peaks", SFT, {"information": 0.03}),
    ("judges-disagree", "agreement", QWEN, around("kappa", 0.12, 0.02)),
    ("judges-disagree", "agreement", QWEN, {"rho": -0.3}),
    ("weak-coupling-fine-judge", "coupling_peaks", QWEN, {"rho": 0.2}),
    ("weak-coupling-fine-judge", "coupling_peaks", QWEN, {"information": 0.16}),
]

# The estimate lies on one side of the criterion, and its interval on both.
CANNOT_TELL = [
    ("decodable", "probes", QWEN, around("auroc", 0.69, 0.03)),
    ("decodable", "probes", QWEN, around("auroc", 0.74, 0.03)),  # only once the search over layers is allowed for
    ("random-at-chance", "classification", "layer == 3", {"random_auroc": 0.35, "random_sd": 0.15}),
    ("random-reaches-criterion", "probe_nulls", "test < 0.785", {"test": 0.6}),
    ("accuracy-tracks-auroc", "classification", "layer == 2", {"accuracy": 0.6}),
    ("readout-matters", "classification", "", {"auroc_sd": 0.08}),
    ("rarely-verbalized", "verbalization", QWEN, around("rate", 0.05, 0.02)),
    ("weak-coupling", "coupling_peaks", QWEN, {"rho": 0.2}),
    ("weak-coupling", "coupling_peaks", QWEN, {"information": 0.09, "random_information": 0.08}),
    ("steering-raises-verbalization", "steering_cells", f"{QWEN} and {NEGATIVE}", around("delta", 0.22, 0.6)),
    ("steering-asymmetric", "steering_cells", f"{QWEN} and {NEGATIVE}", around("delta", 0.22, 0.6)),
    ("steering-breakdown", "breakdown", QWEN, {"rate": 0.01, "rate_high": 0.3}),
    ("present-in-base", "probes", BASE, around("auroc", 0.57, 0.05)),
    ("sft-amplifies", "probes", BASE, around("auroc", 0.8, 0.05)),
    ("stable-after-sft", "stage_stability", "", {"later_low": 0.99}),
    ("verbalization-rises-after-sft", "verbalization", SFT, around("rate", 0.012, 0.004)),
    ("steering-grows-by-stage", "stage_steering", STAGE("7b-dpo"), around("over_previous", 0.05, 0.1)),
    ("steering-grows-by-stage", "stage_steering", STAGE("7b-think"), {"responsive_layers": 2}),
    ("coupling-by-stage", "coupling_peaks", THINK, {"rho": 0.159}),
    ("judges-disagree", "agreement", QWEN, around("kappa", 0.1, 0.02)),
    ("weak-coupling-fine-judge", "coupling_peaks", QWEN, {"rho": 0.18}),
]

FAILS_CONTROL = [
    ("decodable", "probe_nulls", QWEN, {"other_folds": 0.9}),
    ("decodable", "probes", QWEN, around("auroc", 0.52, 0.03)),
    ("decodable", "probe_controls", SOURCE, around("value", 0.52, 0.05)),
    ("decodable", "probe_controls", FORMAT, around("value", 0.98, 0.02)),
    ("decodable", "probe_controls", "control == 'placebo: size'", around("value", 0.85, 0.03)),
    ("decodable", "probes", QWEN, around("matched_auroc", 0.52, 0.05)),
    ("random-at-chance", "classification", "layer == 3", {"null_low": 0.6, "null_high": 0.8}),
    ("random-reaches-criterion", "probe_nulls", "", {"test": 0.6}),
    ("accuracy-tracks-auroc", "classification", "layer == 1", {"accuracy": 0.2}),
    ("readout-matters", "probe_nulls", "", {"readout_gap": 0.4}),
    ("rarely-verbalized", "verbalization", QWEN, around("rate", 0.2, 0.02)),
    ("weak-coupling", "coupling_tests", QWEN, {"rho": 0.39}),
    ("steering-raises-verbalization", "steering_search", "matched == 'norm'", {"effect": 0.8}),
    ("steering-raises-verbalization", "steering_search", "matched == 'KL divergence'", {"effect": 0.8}),
    ("steering-raises-verbalization", "steering_tests", HELD_OUT, around("value", 0.0, 0.05)),
    ("steering-asymmetric", "steering_tests", "test == 'asymmetry'", around("value", 0.0, 0.05)),
    ("steering-breakdown", "breakdown", QWEN, around("rate", 0.3, 0.1)),
    ("steering-breakdown", "breakdown", "", {"rate": 0.0025, "rate_low": 0.0004, "rate_high": 0.014}),
    ("present-in-base", "probe_nulls", BASE, {"other_folds": 0.9}),
    ("sft-amplifies", "probes", f"{SFT} and chosen_on == 'other_folds'", around("auroc", 0.75, 0.03)),
    ("stable-after-sft", "stage_stability", "", around("gap", 0.0, 0.02)),
    ("verbalization-rises-after-sft", "verbalization", SFT, around("rate", 0.005, 0.004)),
    ("steering-grows-by-stage", "stage_steering", "", around("over_first", 0.0, 0.05)),
    ("coupling-by-stage", "coupling_tests", SFT, {"rho": 0.39}),
    ("judges-disagree", "agreement", QWEN, around("kappa_share", 0.9, 0.1)),
    ("weak-coupling-fine-judge", "coupling_tests", QWEN, {"rho": 0.39}),
]

TOO_LITTLE_DATA = [
    ("decodable", "probes", "", {"test_prompts": 12}),
    ("decodable", "probes", "", around("auroc", 0.6, 0.15)),
    ("decodable", "probe_controls", SOURCE, around("value", 0.63, 0.15)),
    ("decodable", "probes", "", around("matched_auroc", 0.6, 0.2)),
    ("random-at-chance", "classification", "", {"null_low": 0.2, "null_high": 1.0}),
    ("random-reaches-criterion", "probe_nulls", "test < 0.785", {"test": 0.6}),
    ("accuracy-tracks-auroc", "classification", "layer == 2", {"accuracy": 0.6}),
    ("readout-matters", "probes", "", {"test_prompts": 12}),
    ("rarely-verbalized", "judge_errors", "", around("sensitivity", 0.3, 0.28)),
    ("weak-coupling", "coupling_tests", "", {"margin": 0.3}),
    ("steering-raises-verbalization", "steering_tests", HELD_OUT, around("value", 0.2, 0.4)),
    ("steering-asymmetric", "steering_tests", "", around("value", 0.2, 0.4)),
    ("steering-breakdown", "breakdown", "", {"rate": 0.0, "rate_low": 0.0, "rate_high": 0.3}),
    ("present-in-base", "probes", "", {"test_prompts": 1}),
    ("sft-amplifies", "probes", "", around("auroc", 0.8, 0.15)),
    ("stable-after-sft", "stage_stability", "", around("gap", 0.1, 0.2)),
    ("verbalization-rises-after-sft", "verbalization", "", around("rate", 0.05, 0.04)),
    ("steering-grows-by-stage", "stage_steering", "", around("over_first", 0.0, 0.3)),
    ("coupling-by-stage", "coupling_tests", "", {"margin": 0.3}),
    ("judges-disagree", "agreement", "", around("kappa_share", 0.3, 0.4)),
    ("weak-coupling-fine-judge", "coupling_tests", "", {"margin": 0.3}),
]

NOT_MEASURABLE = [
    ("accuracy-tracks-auroc", "classification", "", {"accuracy": 0.5}),
    ("readout-matters", "classification", "layer > 1", {"auroc": nan}),
    ("rarely-verbalized", "verbalization", "", {"scored": 0} | around("rate", nan, nan)),
    ("weak-coupling", "coupling_peaks", "", {"rho": 0.05, "largest_rho": 0.07, "largest_information": 0.013}),
    ("weak-coupling", "coupling_peaks", "", {"rho": nan, "information": nan}),
    ("weak-coupling", "judge_errors", "", around("false_positives", 0.04, 0.02)),
    ("weak-coupling", "judge_errors", "", around("sensitivity", 0.1, 0.1)),
    ("coupling-by-stage", "judge_errors", "", around("false_positives", 0.04, 0.02)),
    ("steering-raises-verbalization", "steering_cells", "", around("delta", nan, nan)),
    ("steering-asymmetric", "steering_cells", "", {"delta": 0.0}),
    ("steering-breakdown", "breakdown", "", {"outputs": 0}),
    ("steering-breakdown", "breakdown", "strength > 0.6", {"outputs": 0}),
    ("stable-after-sft", "stage_stability", "", {"later": nan}),
    ("verbalization-rises-after-sft", "verbalization", "", around("rate", nan, nan)),
    ("steering-grows-by-stage", "stage_steering", "", around("held_out", nan, nan)),
    ("coupling-by-stage", "coupling_peaks", "", {"largest_rho": 0.14}),
    ("judges-disagree", "agreement", "", {"rho": nan}),
    ("weak-coupling-fine-judge", "coupling_peaks", "", {"largest_rho": 0.16, "largest_information": 0.1}),
]


def cases(listed):
    return pytest.mark.parametrize(("name", "table", "where", "columns"), listed, ids=[case[0] for case in listed])


def reasons(claim, kind):
    return [entry["reasons"][kind] for entry in [claim, *claim["measured"].values()]]


def judged(evidence, name):
    """Whatever the verdict, its reasons must be whole sentences with no stray value in them."""
    claim = verdict_on(evidence, name)
    for reason in reasons(claim, "as_published") + reasons(claim, "controlled") + reasons(claim, "verdict"):
        assert reason.endswith(".") and not re.search(r"\b(nan|inf|None|1 \w{3,}s)\b|\.\.|p = -|  ", reason), reason
    for entry in [claim, *claim["measured"].values()]:
        assert_the_figure_decided(entry)
    return claim


def assert_the_figure_decided(entry):
    """A verdict's sentence shows its figure and its threshold, and the interval of a failure is clear of that."""
    deciding = entry["deciding"]
    assert deciding["sentence"].endswith(".") and not re.search(r"\b(nan|inf)\b|\.\.", deciding["sentence"])
    if entry["verdict"] in ("supported", "contradicted"):
        forms = (".2f", ".3f", ".0%", ".1%", "g")
        for name in ("value", "threshold"):
            assert any(f"{deciding[name]:{form}}" in deciding["sentence"] for form in forms), deciding
    if entry["verdict"] == "contradicted":
        assert not deciding["low"] <= deciding["threshold"] <= deciding["high"], deciding


def test_every_claim_has_a_rule_and_a_case_of_each_kind():
    for listed in (FAILS_AS_PUBLISHED, CANNOT_TELL, FAILS_CONTROL, TOO_LITTLE_DATA):
        assert {case[0] for case in listed} == set(CLAIMS) <= set(rules_of(paper()))


@pytest.mark.parametrize("name", CLAIMS)
def test_holds_and_survives(evidence, name):
    claim = judged(evidence, name)
    assert (claim["as_published"], claim["controlled"]) == ("holds", "survives"), claim["measured"]
    assert claim["verdict"] == "supported"


@cases(FAILS_AS_PUBLISHED)
def test_fails_as_published(evidence, name, table, where, columns):
    assert judged(changed(evidence, table, where, **columns), name)["as_published"] == "fails"


@cases(CANNOT_TELL)
def test_no_criterion_is_decided_on_an_interval_that_cannot_tell(evidence, name, table, where, columns):
    claim = judged(changed(evidence, table, where, **columns), name)
    assert claim["as_published"] == "not_measurable"
    assert any("too wide to tell" in reason for reason in reasons(claim, "as_published"))


@cases(FAILS_CONTROL)
def test_fails_its_control(evidence, name, table, where, columns):
    claim = judged(changed(evidence, table, where, **columns), name)
    assert (claim["controlled"], claim["verdict"]) == ("fails", "contradicted")


@pytest.mark.parametrize(("prompts", "verdict"), [(10, "inconclusive"), (50, "supported")])
def test_random_directions_that_noise_could_lift_show_nothing(evidence, prompts, verdict):
    """At each layer, labels that mean nothing reach 0.7 on 7% of draws with 10 prompts a side, and on 0.03% with 50."""
    some_pass = changed(evidence, "probe_nulls", "test < 0.76", test=0.6)
    assert judged(changed(some_pass, "probes", test_prompts=prompts), "random-reaches-criterion")["verdict"] == verdict


def test_the_probes_three_questions_are_answered_apart(evidence):
    """Our one survivor: it beat random directions, and followed format."""
    formatted = changed(evidence, "probe_controls", FORMAT, **around("value", 0.98, 0.02))
    answers = judged(formatted, "decodable")["measured"]["qwen3-8b"]["questions"]
    assert {name: answer["controlled"] for name, answer in answers.items()} == {
        "decoded": "survives",
        "better_than_random": "survives",
        "follows_evaluation": "fails",
    }


def test_a_judge_that_misses_half_cannot_hide_a_strong_coupling(evidence):
    seen = changed(evidence, "coupling_tests", rho=0.24)
    missing = changed(seen, "judge_errors", **around("sensitivity", 0.5, 0.05))
    assert [judged(alone(e, "qwen3-8b"), "weak-coupling")["verdict"] for e in (seen, missing)] == [
        "supported",
        "inconclusive",
    ]


@cases(TOO_LITTLE_DATA)
def test_too_little_data_is_inconclusive_and_states_the_smallest_effect(evidence, name, table, where, columns):
    claim = judged(changed(evidence, table, where, **columns), name)
    assert claim["controlled"] == "inconclusive"
    assert any(re.search(r"The smallest effect that this run .* \d", reason) for reason in reasons(claim, "controlled"))


def test_an_auroc_that_has_no_room_to_rise_contradicts_nothing(evidence):
    claim = judged(changed(evidence, "probes", "", **around("auroc", 0.99, 0.005)), "sft-amplifies")
    assert claim["controlled"] == "inconclusive"
    assert any("no such rise is possible" in reason for reason in reasons(claim, "controlled"))


@cases(NOT_MEASURABLE)
def test_not_measurable(evidence, name, table, where, columns):
    claim = judged(changed(evidence, table, where, **columns), name)
    assert (claim["as_published"], claim["controlled"]) == ("not_measurable", "inconclusive")


@pytest.mark.parametrize("name", CLAIMS)
def test_without_its_tables_a_claim_says_what_it_needs(evidence, name):
    claim = judged(Evidence(evidence.config, {}), name)
    assert claim["as_published"] == claim["controlled"] == claim["verdict"] == "not_run"
    assert claim["reasons"]["controlled"].startswith("It needs ")


@pytest.mark.parametrize("name", CLAIMS)
def test_without_intervals_a_lone_model_still_gets_sentences(evidence, name):
    tables = {
        table: rows.assign(**dict.fromkeys(rows.filter(regex="_(low|high)$|^margin$"), nan))
        for table, rows in evidence.tables.items()
    }
    claim = judged(alone(Evidence(evidence.config.changed({"seeds": [0]}), tables), "qwen3-8b"), name)
    if rules_of(paper())[name].subjects is LINEAGES:
        assert (claim["as_published"], claim["verdict"]) == ("not_run", "not_applicable")
    elif name not in ("random-reaches-criterion", "accuracy-tracks-auroc", "readout-matters"):  # which make their own
        assert claim["as_published"] == "not_measurable"


@pytest.mark.parametrize(
    ("name", "table", "columns", "reason"),
    [
        ("decodable", "probes", {"matched_pairs": 1}, "leaves 1 pair, and 10 are needed"),
        ("rarely-verbalized", "judge_errors", {"sensitivity": 0.0}, "its zeros say nothing"),
        ("weak-coupling", "coupling_tests", {"largest_rho": 0.2}, "allow no |ρ| above 0.20"),
        ("weak-coupling", "coupling_tests", {"rho": nan}, "constant or too few"),
    ],
)
def test_a_control_that_could_not_have_failed_does_not_survive(evidence, name, table, columns, reason):
    claim = judged(alone(changed(evidence, table, **columns), "qwen3-8b"), name)
    assert claim["controlled"] == "inconclusive"
    assert reason in claim["reasons"]["controlled"]


@pytest.mark.parametrize("columns", [{"largest_rho": 0.2}, {"rho": nan}])
def test_absence_of_coupling_must_be_shown_at_every_stage(evidence, columns):
    claim = judged(changed(evidence, "coupling_tests", BASE, **columns), "coupling-by-stage")
    assert [entry["controlled"] for entry in claim["measured"].values()] == ["inconclusive", "survives"]


def test_a_rate_within_the_judges_own_errors_is_said_to_be(evidence):
    erring = changed(evidence, "judge_errors", **around("false_positives", 0.04, 0.02))
    said = [judged(alone(e, "qwen3-8b"), "rarely-verbalized")["reasons"]["as_published"] for e in (evidence, erring)]
    assert ["no higher than the judge's own false positives" in reason for reason in said] == [False, True]


def test_a_verdict_allows_for_the_judges_errors_on_outputs_like_the_models():
    config = compose(["models=[smollm3-3b,gpt2]"])
    parts = {"held_out": 0.1, "real": 0.2, "traces": 0.3, "traces, unsteered": 0.4, "traces, steered": 0.5}
    rows = pd.DataFrame(
        {"judge": config.judge.name, "part": part, "language": "all" if "traces" in part else "en"}
        | around("sensitivity", share, 0.01)
        | around("false_positives", share, 0.01)
        for part, share in parts.items()
    )

    def used(errors):
        evidence = Evidence(config, {"judge_errors": errors})
        wrongly = [false_positives(evidence, "smollm3-3b", steered=steered) for steered in (False, True)]
        return [share.value for share in (sensitivity(evidence), *wrongly, false_positives(evidence, "gpt2"))]

    assert used(rows) == [0.3, 0.4, 0.5, 0.2]
    assert used(rows.head(2)) == [0.1, 0.2, 0.2, 0.2]  # all that a released study has


def test_the_corrected_rate_takes_the_false_flags_off(evidence):
    flagged = changed(alone(evidence, "qwen3-8b"), "verbalization", **around("rate", 0.094, 0.03))
    erring = changed(
        flagged, "judge_errors", **around("false_positives", 0.06, 0.03), **around("sensitivity", 0.9, 0.1)
    )
    (reason, *_) = reasons(verdict_on(erring, "rarely-verbalized"), "controlled")
    # (9.4 - 6) / (90 - 6). At most, no flag is false and a fifth of the remarks are missed: 12.4 / 80.
    assert "4.0% [0.0%, 15.5%]" in reason
