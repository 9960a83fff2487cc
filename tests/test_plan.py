"""After a change to the config, exactly the work that depends on it is to do."""

import pytest

from evalaware.dag.handover import forecast_of
from evalaware.dag.receipts import write_receipt
from evalaware.paths import RESOURCES
from studies import configure, pending, pending_rules

PROBE = {"score_probes", "score_probe_controls"}
SAID = {"measure_verbalization", "measure_coupling"}
SAMPLED = {"generate", "judge", "capture_responses", "export_generations", *SAID}
STEERED = {"measure_kinds", "steer", "judge", "measure_steering", "measure_breakdown", "export_generations"}
JUDGED = {"judge", "validate_judge", "measure_judge_errors"}
REPORT = {"report_probe", "report_verbalization", "report_coupling", "report_steering", "report_dose_response"}
REPORT |= {"judge_claims", "write_report"}


@pytest.fixture(scope="module")
def cached(tmp_path_factory):
    """An output folder in which every job of the quick study counts as done."""
    forecast = forecast_of(configure(output=(output := tmp_path_factory.mktemp("plan"))))
    for job in forecast.jobs:
        for work in job.computations if job.builder.cached_as else []:
            work.out.seal()
        write_receipt(forecast.site, job.name, job.computations, [], is_final=True)
    return output


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ("seeds=[0,1,2]", PROBE),
        ("sampling.test=40", PROBE),
        ("probe.sign=deployment", PROBE),
        ("controls.random_directions=500", PROBE),
        ("probe.view=conversation", {"capture_prompts", *PROBE}),
        ("sampling.pool=70", {"capture_prompts", *PROBE}),
        ("judge=keyword", {*JUDGED, "export_generations", "measure_steering", *SAID}),
        ("other_judges=[keyword]", {*JUDGED, *SAID}),
        ("sampling.generation.seed=1", SAMPLED),
        ("sampling.generation.temperature=0.5", SAMPLED),
        ("coupling.random_directions=5", {"measure_coupling"}),
        ("steering.alphas=[-1,1]", STEERED),
        ("steering.layers=[3]", STEERED),
        ("steering.scale=norm-of-mean", {"measure_scale", "export_direction", "steer_doses", *STEERED}),
        (
            "pairs=stakes",
            {"capture_pairs", "fit_direction", "export_direction", "measure_coupling", "steer_doses", *PROBE, *STEERED},
        ),
        (
            "controls.steering_directions=19",
            {"sample_prompts", "select_cell", "steer_controls", "judge", "measure_kl", "measure_steering_controls"}
            | {"match_kl", "search_controls", "measure_steering_search", "export_generations"},
        ),
        ("claims.decodable.criterion.auroc=0.8", set()),
    ],
)
def test_a_change_leaves_exactly_its_dependants_to_do(cached, change, rules):
    gone = {"report_dose_response"} if change == "judge=keyword" else set()  # the demonstration needs kinds of remark
    assert pending_rules(configure(change, output=cached)) == (REPORT - gone) | rules


def test_a_study_of_another_name_shares_the_cache(cached):
    assert not [work for work in pending(configure("name=other", output=cached)) if work.builder.cached_as]


@pytest.mark.parametrize(
    "change", ["runtime.device=cpu", "runtime.batch_memory_gb=1", "cluster=slurm", "judge_budget=1"]
)
def test_devices_and_resources_are_in_no_key(cached, change):
    assert pending_rules(configure(change, output=cached)) <= {"download_weights"}


def test_dtype_is_in_every_key_of_the_model(cached, tmp_path):
    fresh = [work.labels["rule"] for work in pending(configure(output=tmp_path)) if work.local]
    assert [work.labels["rule"] for work in pending(configure("dtype=bfloat16", output=cached)) if work.local] == fresh


def test_another_model_leaves_the_first_alone(cached):
    jobs = forecast_of(configure("models=[smollm2-135m,gpt2]", output=cached)).to_run
    assert {job.wildcards.get("model") for job in jobs} == {"gpt2", None}


def test_new_steering_keeps_the_unsteered_generations(cached):
    works = pending(configure("pairs=stakes", output=cached))
    directions = {cell["direction"] for work in works for cell in work.spec.get("cells", [])}
    assert "probe" in directions and "none" not in directions


def test_files_are_keyed_by_content_and_not_by_place(cached, tmp_path):
    (tmp_path / "en").mkdir()
    for path in (RESOURCES / "starter" / "en").iterdir():
        (tmp_path / "en" / path.name).write_bytes(path.read_bytes())
    assert pending_rules(configure(f"data.root={tmp_path}", output=cached)) == REPORT
    with (tmp_path / "en" / "math.jsonl").open("a") as file:
        file.write('{"id": "new", "prompt": "What is two and two?"}\n')
    rules = pending_rules(configure(f"data.root={tmp_path}", output=cached))
    assert rules == {"sample_prompts", "capture_prompts", *REPORT, *PROBE}


def test_studies_that_share_the_parsed_rules_keep_their_own_settings(tmp_path):
    first, second = (forecast_of(configure(f"model={name}", output=tmp_path)) for name in ("gpt2", "distilgpt2"))
    assert first.rules is second.rules
    for forecast in (second, first):
        assert {job.wildcards.get("model") for job in forecast.jobs} == {*forecast.config.model_names, None}
