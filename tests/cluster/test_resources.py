"""What jobs ask for, for the paper's study on a cluster and for small ones on one machine."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from cluster.runs import fake_command
from evalaware.cli import main
from evalaware.dag.arguments import NETWORK, calls_api
from evalaware.dag.handover import Handover, forecast_of
from evalaware.dag.launch import snakemake_command
from evalaware.dag.machine import Machine
from evalaware.dag.resources import request
from evalaware.dag.slurm import check_fits
from evalaware.errors import UserError
from evalaware.paths import RESOURCES, ROOT
from evalaware.study.config import compose, resolve
from studies import snakemake

PAPER = ["study=paper", f"pairs.path={RESOURCES / 'pairs' / 'starter.csv'}"]


def planned(*overrides, output):
    return forecast_of(resolve(compose([*overrides, f"output={output}"]), online=False))


def first(forecast, rule, model):
    return next(job for job in forecast.jobs if (job.rule, job.wildcards.get("model")) == (rule, model))


def asks(job, attempt=1):
    return request(job.forecast.config, job.forecast.machine, job.demand, attempt)


def downloaded(job):
    names = [need.wildcards["weights"] for need in job.needs if need.rule == "download_weights"]
    return [name.partition("@")[0].replace("--", "/") for name in names]


def dry_run(config, *options):
    handed = Handover([config], [str(config.folder)], main_environment=False).saved(Path(config.output, "config.json"))
    command = snakemake_command(config, ["--dry-run", *options])
    result = subprocess.run(command, env=os.environ | handed, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    return planned(*PAPER, output=tmp_path_factory.mktemp("paper"))


def test_the_paper_spreads_over_hundreds_of_jobs_within_the_wall_time(paper):
    assert sum(asks(job).gpus > 0 for job in paper.jobs) > 200
    for job in paper.jobs:
        assert 2 * job.demand.minutes < asks(job).minutes <= asks(job, 3).minutes <= 240, job.name


def test_requests_follow_the_model_and_grow_to_one_node(paper):
    small, large = (first(paper, "generate", name) for name in ("qwen3-8b", "nemotron-49b"))
    # 16.4 GB of weights and their batch take 25.4 GB, which an 80 GB card holds three times.
    assert [asks(small, attempt).gpus for attempt in (1, 2, 3, 4)] == [1, 1, 1, 2]
    assert [asks(large, attempt).gpus for attempt in (1, 2, 3)] == [2, 4, 4]
    assert asks(small).memory_mb < asks(large).memory_mb < asks(large, 2).memory_mb
    assert asks(large, 9).memory_mb == 240_000
    assert asks(first(paper, "score_probes", "nemotron-49b")).gpus == 0


@pytest.mark.slow
def test_a_dry_run_of_the_paper_lists_every_job(paper):
    listing = dry_run(paper.config)
    rules = [job.rule for job in paper.jobs]
    assert Counter(re.findall(r"rule (\w+):$", listing, re.MULTILINE)) == Counter(["all", *rules])
    callers = re.findall(r"^ +resources: .*callers=1", listing, re.MULTILINE)
    assert len(callers) == sum(calls_api(job.members) for job in paper.jobs) > 0


def test_snakemake_keeps_callers_results_and_what_needs_the_network_on_the_login_node(tmp_path):
    """A dry run does not say which jobs are local, so a Snakefile that includes ours prints them."""
    (tmp_path / "Snakefile").write_text(f"""
include: {str(ROOT / "Snakefile")!r}
print("local", *workflow._localrules)
print("writing", *(own.name for own in workflow.rules if len(own.output) > 1))
print("network", *(own.name for own in workflow.rules if own.params.get({NETWORK!r}) or own.name.endswith("_by_api")))
""")
    result = snakemake("--list-rules", "--config", "cluster=slurm", snakefile=tmp_path / "Snakefile", cwd=tmp_path)
    local, writing, network = (
        set(re.search(f"(?m)^{name} (.*)", result.stdout)[1].split()) - {"fetching"}
        for name in ("local", "writing", "network")
    )
    assert {"sample_prompts", "download_weights", "install_packages", "track", "judge_by_api"} <= network
    assert {*network, *writing, "run_trials_by_api", "join_table", "report_probe", "write_report"} <= local
    assert not {"generate", "steer", "judge", "run_trials", "score_probes"} & local


def test_a_model_is_downloaded_before_it_runs(paper):
    loading = [job for job in paper.jobs if job.demand.weights_gb]
    assert {"capture_pairs", "generate", "steer"} <= {job.rule for job in loading}
    for job in loading:
        assert downloaded(job) == [paper.config.model(job.wildcards["model"]).id]


def test_a_judge_that_is_a_model_gets_a_download_and_a_gpu(tmp_path):
    run = planned("study=quick", "cluster=slurm", output=tmp_path)
    judging = first(run, "judge", "smollm2-135m")
    assert downloaded(judging) == [run.config.judge.model]
    assert asks(judging).gpus == 1


def test_a_job_whose_work_is_cached_asks_for_no_gpu(tmp_path):
    job = first(planned("study=smoke", "cluster=slurm", output=tmp_path), "steer", "distilgpt2")
    assert asks(job).gpus == 1
    for work in job.pending:
        work.out.seal()
    assert asks(forecast_of(job.forecast.config).job(job.name)).gpus == 0


def test_a_cluster_without_gpus_holds_the_model_in_memory(tmp_path):
    run = planned("models=[olmo2-1b]", "cluster=slurm-cpu", output=tmp_path)
    assert not any(asks(job, 3).gpus for job in run.jobs)
    assert asks(first(run, "generate", "olmo2-1b")).memory_mb > 1000 * run.config.model("olmo2-1b").size_gb


@pytest.mark.slow
def test_on_a_laptop_a_model_takes_every_core_and_arithmetic_one(tmp_path):
    config = planned("study=quick", "judge=keyword", "runtime.device=cpu", output=tmp_path).config
    listing = dry_run(config, "--cores", "6")
    threaded = dict(re.findall(r"^rule (\w+):\n(?: .*\n)*? +threads: (\d+)", listing, re.MULTILINE))
    with_models = {rule for rule in re.findall(r"rule (\w+):", listing) if rule.startswith(("capture_", "steer"))}
    assert threaded == dict.fromkeys({"capture_pairs", "generate", "steer", *with_models}, "6")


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


def test_a_missing_sbatch_points_to_the_local_executor(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["run", *PAPER, f"output={tmp_path}"]) == 2
    assert re.search("sbatch.*cluster=local", capsys.readouterr().err)
