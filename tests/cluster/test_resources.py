"""What jobs ask for, for the paper's study on a cluster and for small ones on one machine."""

import os
import re
import subprocess
from collections import Counter

import pytest

from cluster.runs import fake_command
from evalaware.dag.launch import snakemake_command
from evalaware.dag.machine import Machine
from evalaware.dag.resources import request
from evalaware.dag.slurm import check_fits
from evalaware.errors import UserError
from evalaware.paths import RESOURCES, ROOT
from evalaware.study.config import compose, resolve
from studies import evalaware, snakemake

PAPER = ["study=paper", f"pairs.path={RESOURCES / 'pairs' / 'starter.csv'}"]


def planned(*overrides, output):
    return Plan(resolve(compose([*overrides, f"output={output}"]), online=False)).run


def first(run, rule, model):
    return next(job for job in run.jobs.values() if (job.rule, job.wildcards.get("model")) == (rule, model))


def asks(run, job, attempt=1):
    return request(run.config, run.machine, job.demand, attempt)


def downloaded(run, job):
    return [run.jobs[name].settings["id"] for name in job.needs["download_weights"]]


def dry_run(run, *options):
    run = run.model_copy(update={"shown_folder": str(run.folder)})
    command, environment = snakemake_command(run, ["--dry-run", *options]), os.environ | {RUN_FILE: str(run.save())}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    return planned(*PAPER, output=tmp_path_factory.mktemp("paper"))


def test_the_paper_spreads_over_hundreds_of_jobs_within_the_wall_time(paper):
    assert sum(asks(paper, job).gpus > 0 for job in paper.jobs.values()) > 200
    for job in paper.jobs.values():
        assert 2 * job.demand.minutes < asks(paper, job).minutes <= asks(paper, job, 3).minutes <= 240, job.name


def test_requests_follow_the_model_and_grow_to_one_node(paper):
    small, large = (first(paper, "generate", name) for name in ("qwen3-8b", "nemotron-49b"))
    # 16.4 GB of weights and their batch take 25.4 GB, which an 80 GB card holds three times.
    assert [asks(paper, small, attempt).gpus for attempt in (1, 2, 3, 4)] == [1, 1, 1, 2]
    assert [asks(paper, large, attempt).gpus for attempt in (1, 2, 3)] == [2, 4, 4]
    assert asks(paper, small).memory_mb < asks(paper, large).memory_mb < asks(paper, large, 2).memory_mb
    assert asks(paper, large, 9).memory_mb == 240_000
    assert asks(paper, first(paper, "score_probes", "nemotron-49b")).gpus == 0


def test_a_dry_run_of_the_paper_lists_every_job(paper):
    listing = dry_run(paper)
    rules = [job.rule + "_by_api" * job.calls_api for job in paper.jobs.values()]
    assert Counter(re.findall(r"rule (\w+):$", listing, re.MULTILINE)) == Counter(["all", *rules])
    callers = re.findall(r"^ +resources: .*callers=1", listing, re.MULTILINE)
    assert len(callers) == sum(job.calls_api for job in paper.jobs.values()) > 0


def test_snakemake_keeps_callers_and_results_on_the_login_node(tmp_path):
    """A dry run does not say which jobs are local, so a Snakefile that includes ours prints them."""
    (tmp_path / "Snakefile").write_text(
        f"include: {str(ROOT / 'Snakefile')!r}\nprint('local', *workflow._localrules)\n"
    )
    result = snakemake("--list-rules", "--config", "cluster=slurm", snakefile=tmp_path / "Snakefile", cwd=tmp_path)
    local = set(re.search(r"^local (.*)", result.stdout, re.MULTILINE)[1].split())
    assert {*NETWORK_RULES, "judge_by_api", "run_trials_by_api", "join_table", "write_report"} <= local
    assert not {"generate", "steer", "judge", "run_trials", "score_probes"} & local


def test_the_rules_that_may_use_the_network_are_those_on_the_login_node():
    text = "".join(path.read_text() for path in (ROOT / "workflow" / "rules").glob("*.smk"))
    local = re.findall(r"^rule (\w+):\n(?: .*\n)*? +localrule: studies.offline", text, re.MULTILINE)
    assert set(local) == set(NETWORK_RULES)


def test_a_model_is_downloaded_before_it_runs(paper):
    loading = [job for job in paper.jobs.values() if job.demand.weights_gb]
    assert {"capture_pairs", "generate", "steer"} <= {job.rule for job in loading}
    for job in loading:
        assert downloaded(paper, job) == [paper.config.model(job.wildcards["model"]).id]


def test_a_judge_that_is_a_model_gets_a_download_and_a_gpu(tmp_path):
    run = planned("study=quick", "cluster=slurm", output=tmp_path)
    judging = first(run, "judge", "smollm2-135m")
    assert downloaded(run, judging) == [run.config.judge.model]
    assert asks(run, judging).gpus == 1


def test_a_job_whose_work_is_cached_asks_for_no_gpu(tmp_path):
    plan = Plan(planned("study=smoke", "cluster=slurm", output=tmp_path).config)
    job = first(plan.run, "steer", "distilgpt2")
    assert asks(plan.run, job).gpus == 1
    for task in plan.pending(job):
        plan.artifact_of(task).seal()
    warm = Plan(plan.config).run
    assert asks(warm, warm.jobs[job.name]).gpus == 0


def test_a_cluster_without_gpus_holds_the_model_in_memory(tmp_path):
    run = planned("models=[olmo2-1b]", "cluster=slurm-cpu", output=tmp_path)
    assert not any(asks(run, job, 3).gpus for job in run.jobs.values())
    assert asks(run, first(run, "generate", "olmo2-1b")).memory_mb > 1000 * run.config.model("olmo2-1b").size_gb


def test_on_a_laptop_a_model_takes_every_core_and_arithmetic_one(tmp_path):
    listing = dry_run(planned("study=quick", "judge=keyword", "runtime.device=cpu", output=tmp_path), "--cores", "6")
    threaded = re.findall(r"^rule (\w+):\n(?: .*\n)*? +threads: (\d+)", listing, re.MULTILINE)
    assert set(threaded) == {
        (rule, "6") for rule in ("capture_pairs", "capture_prompts", "capture_responses", "generate", "steer")
    }


@pytest.mark.parametrize(("visible", "gpus"), [(None, ["0", "1"]), ("1", ["1"]), ("", []), ("-1", [])])
def test_only_visible_gpus_are_shared_out(visible, gpus, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", fake_command(tmp_path, "nvidia-smi", "24576\n24576"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert Machine.of(compose([])).gpus == gpus


def test_what_slurm_cannot_run_is_refused_at_once(paper, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="needs 7 GPUs of 16 GB, and a node has 4"):
        check_fits(paper.config.changed({"cluster.gpu_memory_gb": 16}))
    (tmp_path / "a%j").mkdir()
    monkeypatch.chdir(tmp_path / "a%j")
    with pytest.raises(UserError, match="holds '%'"):
        check_fits(paper.config)


def test_a_missing_sbatch_points_to_the_local_executor(tmp_path):
    run = evalaware("run", *PAPER, f"output={tmp_path}", env=os.environ | {"PATH": str(tmp_path)})
    assert run.returncode == 2
    assert "sbatch" in run.stderr and "cluster=local" in run.stderr
