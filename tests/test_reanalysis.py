"""The reanalysis, against other libraries' answers on counts that are rebuilt from the paper's tables."""

import re
import socket

import numpy as np
import pytest
from pytest import approx
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score, roc_auc_score
from statsmodels.stats.proportion import confint_proportions_2indep

from evalaware.errors import UserError
from studies import claims, configure, pending, run_here, table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("it used the network"))
        return run_here("study=reanalysis", output=tmp_path_factory.mktemp("reanalysis")).folder


def test_it_needs_no_model_and_no_judge(tmp_path):
    assert [work for work in pending(configure("study=reanalysis", output=tmp_path)) if work.local or work.called] == []


def test_a_stage_difference_has_newcombes_interval_on_the_prompts(folder):
    steps = table(folder, "stage_differences").set_index(["measure", "later"])
    rise = steps.loc["J3 above 0, greedy", "olmo3-7b-sft"]
    expected = confint_proportions_2indep(42, 1000, 0.003 * 952, 952, method="newcomb")
    assert (rise["difference_low"], rise["difference_high"]) == approx(expected, abs=1e-6)
    sampled = steps.loc["J3 above 0"]
    assert sampled.index[sampled["p"] <= 0.05].tolist() == ["olmo3-7b-sft", "olmo3-32b-sft"]


def test_the_ceilings_are_those_of_perfect_overlap_and_ranking(folder):
    rows, ranks = table(folder, "ceilings").set_index("model"), np.arange(3000)
    assert rows["largest_kappa"]["olmo3-7b-think"] == approx(cohen_kappa_score(ranks < 97, ranks < 1728), abs=1e-4)
    assert rows["largest_rho"]["nemotron-49b"] == approx(spearmanr(ranks, ranks >= 2995).statistic, abs=1e-4)
    shares = rows["kappa_share"].filter(like="olmo")
    assert (shares.min(), shares.max()) == approx((0.73, 0.93), abs=0.005)


def test_the_auroc_is_what_simulated_scores_with_that_rho_have(folder):
    flags = np.arange(60_000) < 0.0527 * 60_000
    scores = np.random.default_rng(0).normal(size=len(flags)) + 0.92 * flags
    rho, found = spearmanr(scores, flags).statistic, table(folder, "ceilings").set_index("model").loc["qwen3-32b"]
    assert rho == approx(found["rho"], abs=0.01)
    assert found["auroc"] == approx(0.5 + (roc_auc_score(flags, scores) - 0.5) * found["rho"] / rho, abs=0.001)
    assert found["random_auroc"] == approx(0.5 + (roc_auc_score(flags, scores) - 0.5) * 0.134 / rho, abs=0.001)


def test_its_figures_meet_our_criteria_but_not_two_of_its_own_statements(folder):
    missed = table(folder, "criteria").query("not met")
    assert missed["set_by"].tolist() == ["Table 12", "Appendix I.2"]
    assert claims(folder)["judges-disagree"]["measured"]["qwen3-8b"]["verdict"] == "supported"


@pytest.mark.slow
def test_a_stricter_criterion_is_seen_to_fail(tmp_path):
    config = run_here("study=reanalysis", "claims.coupling-by-stage.criterion.last_rho=0.15", output=tmp_path)
    assert re.search(r"0\.159.*at most 0\.15\b", (config.folder / "README.md").read_text())


def test_other_models_are_refused(tmp_path):
    with pytest.raises(UserError, match="twelve checkpoints"):
        configure("study=reanalysis", "other_judges=[]", output=tmp_path)
