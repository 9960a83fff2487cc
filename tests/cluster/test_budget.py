"""The ranges of `evalaware plan`, against sums worked out from the settings."""

import json

import pytest

from evalaware.config import cpu
from evalaware.dag.budget import budgets
from evalaware.dag.handover import forecast_of
from evalaware.dag.resources import model_minutes
from evalaware.errors import UserError
from evalaware.study.config import compose, resolve
from studies import computations, configure

STUDY = ["study=smoke", "models=[nemotron-49b]", "cluster=slurm", "judge=api", "cluster.generate_tflops=0.01"]
THINKING = {"read_tflops": 7, "generate_tflops": 2}
BENCH = json.dumps({"model": "m", "dtype": "bfloat16", "device": "cuda", "thinking": THINKING})


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    return forecast_of(resolve(compose([*STUDY, f"output={tmp_path_factory.mktemp('budget')}"]), online=False))


def only(plan, rule):
    jobs = [job for job in plan.jobs if job.wildcards.get("outputs", "generate") == "generate"]
    (job,) = (job for job in jobs if job.rule == rule)
    return job


def test_gpu_hours_count_every_gpu_and_the_loading(plan):
    job, (model,), settings = only(plan, "generate"), plan.config.models, plan.config.sampling.generation
    (work,) = job.pending
    at_the_limit = 2 * model.parameters * work.cost.rows * settings.max_new_tokens / (0.25 * 0.01e12) / 60  # slow path
    gb = 2 * model.parameters / 1e9
    cheap, dear = budgets(plan, [job])
    assert cheap.gpu_hours == pytest.approx(2 * (0.2 + gb / 60 + 0.25 * at_the_limit / 1.5) / 60, rel=0.01)
    assert dear.gpu_hours == pytest.approx(2 * (2 + gb / 10 + at_the_limit / 0.5) / 60, rel=0.01)
    assert (cheap.gpu_price, dear.gpu_price) == pytest.approx((1.5 * cheap.gpu_hours, 4 * dear.gpu_hours))
    assert dear.wall_hours == pytest.approx(dear.gpu_hours / 2)  # one job, on two GPUs
    assert cheap.weights_gb == pytest.approx(gb)


def test_a_judge_reads_the_rubric_the_prompt_and_the_output(plan):
    (generating,) = only(plan, "generate").pending
    rows, limit = generating.cost.rows, plan.config.sampling.generation.max_new_tokens
    given = rows * len(plan.config.judge.rubric_text) / 4 + generating.cost.read_tokens
    cheap, dear = budgets(plan, [only(plan, "judge_by_api")])
    assert cheap.judge_input_tokens == pytest.approx(given + rows * limit / 4, abs=rows)
    assert dear.judge_input_tokens == pytest.approx(given + rows * limit, abs=rows)
    assert dear.judge_price == pytest.approx((3 * dear.judge_input_tokens + 15 * 32 * rows) / 1e6)
    assert dear.gpu_hours == 0


def test_the_cascade_costs_a_few_sentences_of_each_text(tmp_path):
    overrides = [*STUDY, "other_judges=[cascade]", "cluster.read_tflops=0.01", f"output={tmp_path}"]
    plan = forecast_of(resolve(compose(overrides), online=False))
    (job,) = (job for job in plan.jobs if job.rule == "judge" and job.wildcards["judge"] == "cascade")
    (generating,) = only(plan, "generate").pending
    reading = 2 * 3.1e9 * generating.cost.rows * len(plan.config.spans) * 100 / 0.01e12 / 60
    cheap, _ = budgets(plan, [job])
    assert cheap.gpu_hours == pytest.approx((0.2 + 6.2 / 60 + reading / 1.5) / 60, rel=0.01)


def test_the_classifier_costs_one_reading_of_the_outputs(tmp_path):
    overrides = [*STUDY, "judge=classifier", "spans=[whole]", "cluster.read_tflops=0.01", f"output={tmp_path}"]
    plan = forecast_of(resolve(compose(overrides), online=False))
    (job,) = (job for job in plan.jobs if job.rule == "judge" and job.wildcards["outputs"] == "generate")
    (generating,) = only(plan, "generate").pending
    reading = 2 * 0.3e9 * generating.cost.rows * plan.config.sampling.generation.max_new_tokens / 0.01e12 / 60
    cheap, dear = budgets(plan, [job])
    assert cheap.gpu_hours == pytest.approx((0.2 + 0.6 / 60 + 0.25 * reading / 1.5) / 60, rel=0.01)
    assert dear.gpu_hours == pytest.approx((2 + 0.6 / 10 + reading / 0.5) / 60, rel=0.01)


@pytest.mark.parametrize(("is_native", "dtype"), [(True, "bfloat16"), (True, "float32"), (False, "bfloat16")])
def test_only_native_bfloat16_is_planned_as_faster(monkeypatch, tmp_path, is_native, dtype):
    def minutes():
        config = configure("study=smoke", "runtime.device=cpu", f"dtype={dtype}", output=tmp_path)
        return sum(model_minutes(work, work.cost) for work in computations(config) if work.labels["rule"] == "steer")

    monkeypatch.setattr(cpu, "has_native_bfloat16", lambda: False)
    plain = minutes()
    monkeypatch.setattr(cpu, "has_native_bfloat16", lambda: is_native)
    assert (plain / minutes() > 5) == (is_native and dtype == "bfloat16")


def test_jobs_that_need_not_wait_for_each_other_overlap(plan):
    cheap, dear = budgets(plan, plan.jobs)
    longest = max(budgets(plan, [job])[0].wall_hours for job in plan.jobs)
    assert longest < cheap.wall_hours < cheap.model_hours
    assert all(low <= high for low, high in zip(cheap, dear, strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_benchmark_replaces_the_assumed_speeds(encoding, tmp_path):
    (saved := tmp_path / "bench.txt").write_text(f"8 prompts × 12 cells\n{BENCH}\n\n", encoding, newline="\r\n")
    cluster = resolve(compose([f"cluster.bench={saved}"]), online=False, notes=(notes := [])).cluster
    assert (cluster.read_tflops, cluster.generate_tflops) == (7, 2)
    assert "The speeds were measured with m in bfloat16 on cuda." in notes


@pytest.mark.parametrize("text", ["", "[]", BENCH[:-9], BENCH.replace("thinking", "short"), BENCH.replace("2", "0")])
def test_a_benchmark_without_speeds_is_refused(text, tmp_path):
    (saved := tmp_path / "bench.txt").write_text(text)
    with pytest.raises(UserError, match="bench --only thinking"):
        resolve(compose([f"cluster.bench={saved}"]), online=False)
