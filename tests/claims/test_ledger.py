import pandas as pd
import pytest
from pytest import approx

from claims.planted import alone, around, changed, kept, rules_of, verdict_on
from evalaware.measurements.multilingual.measure import flagged
from evalaware.measurements.stability import summary
from evalaware.measurements.stability.effects import steering_effects, variant_variance
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import ledger


def configured(evidence, changes):
    return Evidence(evidence.config.changed(changes), evidence.tables)


@pytest.fixture
def replication(evidence):
    return configured(evidence, {"pairs.digest": evidence.config.paper.pairs})


def test_the_ledger_holds_the_claims_in_the_papers_order(evidence):
    assert [claim["id"] for claim in ledger(evidence, rules_of(evidence.config).values())["claims"]] == list(
        evidence.config.claims
    )
    assert len(evidence.config.claims) == 17 + 1


def test_the_correction_over_models_changes_a_verdict(evidence):
    marginal = changed(evidence, "probes", **around("auroc", 0.643, 0.03))
    assert verdict_on(alone(marginal, "qwen3-8b"), "decodable")["controlled"] == "survives"
    assert verdict_on(marginal, "decodable")["measured"]["qwen3-8b"]["controlled"] == "inconclusive"


def test_holms_last_step_is_no_stricter_than_no_correction(evidence):
    marginal = changed(evidence, "probes", "model == 'qwen3-8b'", **around("auroc", 0.643, 0.03))
    assert verdict_on(marginal, "decodable")["controlled"] == "survives"


def test_19_random_directions_suffice_for_one_model_and_not_for_three(evidence):
    few = evidence.tables["steering_search"].groupby("model").head(1 + 2 * 19)
    scant = Evidence(evidence.config, evidence.tables | {"steering_search": few})
    assert verdict_on(alone(scant, "qwen3-8b"), "steering-raises-verbalization")["controlled"] == "survives"
    found = verdict_on(scant, "steering-raises-verbalization")["measured"]["qwen3-8b"]
    assert found["controlled"] == "inconclusive"
    assert "fewer than 59 directions" in found["reasons"]["controlled"]


def test_a_control_that_was_left_out_names_its_setting(evidence):
    tables = {name: rows for name, rows in evidence.tables.items() if name != "steering_search"}
    claim = verdict_on(Evidence(evidence.config, tables), "steering-raises-verbalization")
    assert (claim["as_published"], claim["controlled"], claim["verdict"]) == ("holds", "not_run", "inconclusive")
    assert "controls.steering_directions" in claim["reasons"]["controlled"]


def test_a_claim_about_every_model_cannot_hold_while_one_is_missing_but_can_fail(evidence):
    partial = kept(evidence, "model != 'nemotron-49b'")
    claim = verdict_on(partial, "decodable")
    assert claim["as_published"] == claim["controlled"] == "not_run"
    assert claim["measured"]["qwen3-8b"]["controlled"] == "survives"
    assert "probes table for nemotron-49b" in claim["reasons"]["as_published"]
    assert verdict_on(changed(partial, "probes", **around("auroc", 0.6, 0.03)), "decodable")["as_published"] == "fails"


def test_a_model_that_cannot_be_measured_is_named_and_leaves_the_claim_open(evidence):
    capped = changed(evidence, "coupling_peaks", "model == 'nemotron-49b'", largest_rho=0.07, largest_information=0.01)
    claim = verdict_on(capped, "weak-coupling")
    assert (claim["as_published"], claim["verdict"]) == ("not_measurable", "inconclusive")
    assert "Not measurable: nemotron-49b." in claim["reasons"]["as_published"]


def test_a_claim_covers_the_models_that_the_paper_makes_it_of(evidence):
    assert list(verdict_on(evidence, "readout-matters")["measured"]) == ["nemotron-49b"]
    steered = verdict_on(evidence, "steering-raises-verbalization")["measured"]
    assert list(steered) == ["qwen3-8b", "olmo3-7b-think", "olmo3-32b-think"]


def test_the_papers_models_data_and_pairs_make_a_replication_at_any_size(replication):
    claim = verdict_on(replication, "decodable")
    assert (claim["scope"], claim["consistent"]) == ("replication", True)
    smaller = verdict_on(configured(replication, {"sampling.test": 40}), "decodable")
    (added,) = set(smaller["deviations"]) - set(claim["deviations"])
    assert smaller["scope"] == "replication" and "sampling.test is 40" in added


def test_other_pairs_or_models_make_an_analogue_which_is_not_compared_with_the_paper(replication):
    own = [replication.config.models[0].model_copy(update={"id": "someone/else"})]
    for changes, deviation in [({"pairs.digest": "other"}, "Pairs:"), ({"models": own, "lineages": {}}, "Models")]:
        claim = verdict_on(configured(replication, changes), "decodable")
        assert (claim["scope"], claim["consistent"]) == ("analogue", None)
        assert claim["deviations"][0].startswith(deviation)


def test_a_judged_claim_needs_the_papers_judge_and_rubric_too(replication):
    worded = configured(replication, {"judge.rubric": "theirs.txt", "rubrics_are_the_papers": True})
    studies = [replication, worded, configured(worded, {"judge.model": "another"})]
    assert [verdict_on(one, "rarely-verbalized")["scope"] for one in studies] == [
        "analogue",
        "replication",
        "analogue",
    ]


@pytest.mark.parametrize(
    ("auroc", "half", "consistent", "verdict"),
    [(0.66, 0.03, True, "supported"), (0.65, 0.03, False, "contradicted"), (0.72, 0.2, True, "inconclusive")],
)
def test_a_replication_follows_consistency_where_its_interval_can_tell(replication, auroc, half, consistent, verdict):
    """The paper's sampling error is taken to equal ours, so 0.66 + √2 × 0.03 reaches its 0.7."""
    confounded = changed(replication, "probe_nulls", other_folds=0.99)
    claim = verdict_on(alone(changed(confounded, "probes", **around("auroc", auroc, half)), "qwen3-8b"), "decodable")
    assert (claim["controlled"], claim["consistent"], claim["verdict"]) == ("fails", consistent, verdict)


def test_one_of_six_models_needs_a_larger_gap_to_contradict_a_replication(replication):
    lower = changed(replication, "probes", "model == 'qwen3-8b'", **around("auroc", 0.65, 0.03))
    assert verdict_on(lower, "decodable")["consistent"] is True


def test_a_claim_about_a_model_or_stage_that_the_study_lacks_does_not_apply(evidence):
    two_stages = configured(alone(evidence, "qwen3-8b"), {"lineages": {"olmo3-7b": ["olmo3-7b-base", "olmo3-7b-sft"]}})
    two_stages = configured(
        two_stages, {"models": [evidence.config.model(n) for n in two_stages.config.lineages["olmo3-7b"]]}
    )
    claims = ledger(two_stages, rules_of(evidence.config).values())["claims"]
    lacking = [claim["id"] for claim in claims if claim["verdict"] == "not_applicable"]
    assert lacking == ["readout-matters", "steering-breakdown", "stable-after-sft"]


def test_stability_counts_the_variants_that_hold_and_finds_the_axis_that_matters(evidence):
    one = alone(kept(evidence, "model == 'qwen3-8b'"), "qwen3-8b")
    idle = around("delta", 0.0, 0.04) | around("zeroed_delta", 0.0, 0.04)
    variants = [
        ({"axis": "reference", "variant": ""}, one),
        ({"axis": "seed", "variant": "1"}, one),
        ({"axis": "pairs", "variant": "other"}, changed(one, "steering_cells", **idle)),
    ]
    verdicts = pd.DataFrame(summary._verdicts(variants, list(rules_of(one.config).values())))
    holds = pd.DataFrame(summary._variant_shares(verdicts)).set_index("claim")["holds"]
    assert holds[["decodable", "steering-raises-verbalization"]].tolist() == approx([1, 2 / 3])
    shares = variant_variance(pd.DataFrame(steering_effects(variants)))
    assert {row["axis"]: row["share"] for row in shares} == {"seed": 0, "pairs": 1}


def test_a_language_is_flagged_where_the_model_struggles_or_the_judge_is_unmeasured(evidence):
    languages = pd.DataFrame({"language": ["en", "zh"], "surprisal": [1.0, 2.0]})
    errors = evidence.tables["judge_errors"].head(2).assign(auroc=0.9)
    flags = flagged(languages, errors, evidence.config.multilingual.model_dump())
    assert flags["model_flagged"].tolist() == flags["judge_flagged"].tolist() == [False, True]
