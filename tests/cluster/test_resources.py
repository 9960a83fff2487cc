"""What jobs ask for, for the paper's study on a cluster and for small ones on one machine."""

import os
import re
import subprocess
from collections import Counter

import pytest

from cluster.runs import fake_command
from evalaware.cli.launch import RUN_FILE, snakemake_command
from evalaware.cli.slurm import check_fits
from evalaware.config.compose import compose
from evalaware.errors import UserError
from evalaware.paths import RESOURCES, ROOT
from evalaware.plan.jobs import NETWORK_RULES
from evalaware.plan.machine import Machine
from evalaware.plan.resolve import Resolver
from evalaware.plan.run import Run
from studies import evalaware

PAPER = ["study=paper", f"pairs.path={RESOURCES / 'pairs' / 'starter.csv'}"]


def planned(*overrides, output):
    return Run.plan(Resolver(compose([*overrides, f"output={output}"]), online=False).resolve())


def first(run, rule, model):
    return next(job for job in run.jobs if (job.rule, job.model) == (rule, model))


def dry_run(run, *options):
    run.save()
    command = snakemake_command(run, ["--dry-run", *options])
    environment = os.environ | {RUN_FILE: str(run.file)}
    result = subprocess.run(command, cwd=run.folder, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    return planned(*PAPER, output=tmp_path_factory.mktemp("paper"))


def test_the_paper_spreads_over_hundreds_of_jobs_within_the_wall_time(paper):
    assert sum(paper.request(job).gpus > 0 for job in paper.jobs) > 200
    for job in paper.jobs:
        assert 2 * job.demand.minutes < paper.request(job).minutes <= paper.request(job, 3).minutes <= 240, job.name


def test_requests_follow_the_model_and_grow_to_one_node(paper):
    small, large = (first(paper, "generations", name) for name in ("qwen3-8b", "nemotron-49b"))
    assert [paper.request(small, attempt).gpus for attempt in (1, 2, 3)] == [1, 1, 2]
    assert [paper.request(large, attempt).gpus for attempt in (1, 2, 3)] == [2, 4, 4]
    assert paper.request(small).memory_mb < paper.request(large).memory_mb < paper.request(large, 2).memory_mb
    assert paper.request(large, 9).memory_mb == 240_000
    assert paper.request(first(paper, "tables", "nemotron-49b")).gpus == 0


def test_a_dry_run_of_the_paper_lists_every_job(paper):
    listing = dry_run(paper)
    assert Counter(re.findall(r"rule (\w+):$", listing, re.MULTILINE)) == Counter(
        ["all", *(j.rule for j in paper.jobs)]
    )
    assert listing.count("callers=1") == sum(job.rule == "calls" for job in paper.jobs) > 0


def test_the_rules_that_may_use_the_network_are_those_on_the_login_node():
    rules = (ROOT / "workflow" / "rules").glob("*.smk")
    assert {path.stem for path in rules if "localrule: study.offline" in path.read_text()} == set(NETWORK_RULES)


def test_a_model_is_downloaded_before_it_runs(paper):
    for job in paper.jobs:
        if job.rule in ("activations", "generations"):
            assert first(paper, "downloads", job.model).name in job.needs


def test_a_judge_that_is_a_model_gets_a_download_and_a_gpu(tmp_path):
    run = planned("study=quick", "cluster=slurm", output=tmp_path)
    judging, download = first(run, "judgments", "smollm2-135m"), first(run, "downloads", None)
    assert download.download.id == run.config.judge.model
    assert download.name in judging.needs
    assert run.request(judging).gpus == 1


def test_a_cluster_without_gpus_holds_the_model_in_memory(tmp_path):
    run = planned("models=[olmo2-1b]", "cluster=slurm-cpu", output=tmp_path)
    assert not any(run.request(job, 3).gpus for job in run.jobs)
    assert run.request(first(run, "generations", "olmo2-1b")).memory_mb > 1000 * run.config.model("olmo2-1b").size_gb


def test_on_a_laptop_a_model_takes_every_core_and_arithmetic_one(tmp_path):
    listing = dry_run(planned("study=smoke", "runtime.device=cpu", output=tmp_path), "--cores", "6")
    threaded = re.findall(r"^rule (\w+):\n(?: .*\n)*? +threads: (\d+)", listing, re.MULTILINE)
    assert set(threaded) == {("activations", "6"), ("generations", "6")}


@pytest.mark.parametrize(("visible", "gpus"), [(None, ["0", "1"]), ("1", ["1"]), ("", []), ("-1", [])])
def test_only_visible_gpus_are_shared_out(visible, gpus, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", fake_command(tmp_path, "nvidia-smi", "24576\n24576"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert Machine.of(compose([])).gpus == gpus


@pytest.mark.parametrize(
    ("change", "message"),
    [({"cluster.gpu_memory_gb": 16}, "needs 6 GPUs of 16 GB, and a node has 4"), ({"output": "/a%j"}, "holds '%'")],
)
def test_what_slurm_cannot_run_is_refused_at_once(paper, change, message):
    with pytest.raises(UserError, match=message):
        check_fits(paper.config.changed(change))


def test_a_missing_sbatch_points_to_the_local_executor(tmp_path):
    run = evalaware("run", *PAPER, f"output={tmp_path}", env=os.environ | {"PATH": str(tmp_path)})
    assert run.returncode == 2
    assert "sbatch" in run.stderr and "cluster=local" in run.stderr
