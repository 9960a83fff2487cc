"""The smoke study through real sbatch. One run, with a cancelled job, a killed command and a preemption."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from cluster.private_slurm import private_slurm, why_unavailable
from cluster.runs import AWKWARD, Traps, fake_command, reference_run, results
from evalaware.paths import PROFILES, ROOT

pytestmark = pytest.mark.slow
CLUSTER = [
    "cluster=slurm",
    "cluster.account=1234",
    "cluster.partition=plain",
    "cluster.gpu_partition=accelerated",
    "cluster.gpu_model=mock-80gb",
    "cluster.gpu_memory_gb=3",
    "cluster.gpus_per_node=2",
    "cluster.cpus=1",
    "cluster.max_minutes=20",
    "cluster.poll_seconds=1",
]
ONE_CAPTURE = ["study=smoke", "targets=[coupling]"]  # which needs no control pairs


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    if reason := why_unavailable():
        (pytest.fail if os.environ.get("EVALAWARE_REQUIRE_SLURM") == "1" else pytest.skip)(reason)
    with private_slurm(tmp_path_factory.mktemp("slurm")) as started:
        yield started


@pytest.fixture(scope="module")
def story(slurm, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("on-slurm")
    output, study = folder / AWKWARD, ["study=smoke", f"models=[{tiny}]", "tracking=off"]
    environment = folder / "my envé"
    environment.symlink_to(sys.prefix)
    options = {
        # The command itself runs inside a job.
        "python": (*slurm.enter, "SLURM_JOB_ID=999999", environment / Path(sys.executable).relative_to(sys.prefix)),
        # The plugin checks the account against an accounting database, which this Slurm lacks.
        "PATH": fake_command(folder / "bin", "sacctmgr", "1234"),
    }
    with Traps(folder / "traps") as traps:
        traps.set("starting-phrases", job="capture_pairs/tiny/main")
        killed = traps.start(*study, *CLUSTER, f"output={output}", **options)
        (first,) = traps.caught(killed, "starting-phrases")
        slurm.ask("scancel", first["SLURM_JOB_ID"])
        _, retried = traps.caught(killed, "starting-phrases", 2)
        killed.kill_all()
        run = traps.start(*study, *CLUSTER, f"output={output}", **options)
        *_, preempted = traps.caught(run, "starting-phrases", 3)
        slurm.ask("sbatch", "--partition=urgent", "--gpus=2", "--mem=100", "--output=/dev/null", "--wrap=true")
        *_, resumed = traps.caught(run, "starting-phrases", 4)
        traps.release("starting-phrases")
        assert run.finish() == 0, run.output
    return SimpleNamespace(
        folder=output / "smoke",
        study=study,
        terminal=run.output,
        jobs={job["JobId"]: job for job in slurm.jobs() if job["Partition"] != "urgent"},
        first=first,
        retried=retried,
        preempted=preempted,
        resumed=resumed,
    )


def test_tables_and_claims_are_those_of_a_local_run_from_another_empty_cache(story, tmp_path):
    assert results(story.folder) == results(reference_run(*story.study, output=tmp_path).folder)


def test_jobs_ask_for_what_their_work_needs(story):
    finished = [job for job in story.jobs.values() if job["JobState"] == "COMPLETED"]
    rules = [re.match(r"rule_(\w+?)_wildcards", job["Comment"])[1] for job in finished]
    assert {"capture_prompts", "fit_direction", "steer", "judge", "score_probes", "measure_steering"} <= set(rules)
    assert not {"sample_prompts", "report_probe", "write_report"} & set(rules)
    for rule, job in zip(rules, finished, strict=True):
        on_gpu = rule.startswith(
            ("capture_", "generate", "steer", "elicit", "measure_kl", "measure_elicited_kl", "match_kl", "search_")
        )
        assert job["Account"] == "1234"
        assert job["Partition"] == ("accelerated" if on_gpu else "plain")
        assert job.get("TresPerJob", "").endswith("gpu:mock-80gb:1") == on_gpu
        assert (job["NumCPUs"], job["TimeLimit"]) in [("1", "00:10:00"), ("1", "00:11:00")]
        assert _memory_mb(job) // 1000 == (3 if on_gpu else 2)


def test_a_cancelled_job_is_retried_with_more_up_to_the_wall_time(story):
    first, retried = (story.jobs[job["SLURM_JOB_ID"]] for job in (story.first, story.retried))
    assert first["JobState"] == "CANCELLED"
    assert (first["TimeLimit"], retried["TimeLimit"]) == ("00:11:00", "00:20:00")
    assert _memory_mb(retried) == pytest.approx(2 * _memory_mb(first), abs=2)
    assert story.first["CUDA_VISIBLE_DEVICES"] in ("0", "1") and story.retried["CUDA_VISIBLE_DEVICES"] == "0,1"
    assert story.retried["SLURM_GPUS_ON_NODE"] == "2"  # by which a job knows that it must not fall back to the CPU


def test_a_preempted_job_is_queued_again_as_it_was(story):
    job = story.jobs[number := story.preempted["SLURM_JOB_ID"]]
    assert story.resumed["SLURM_JOB_ID"] == number
    assert (job["JobState"], job["Restarts"]) == ("COMPLETED", "1")
    assert f"Slurm job {number} was preempted" in story.terminal


def test_a_fault_that_resources_cannot_cure_is_not_given_more(slurm, tiny, tmp_path):
    (shutil.copytree(tiny, tmp_path / "tiny") / "tokenizer.json").write_bytes(b"damaged")
    words = [*ONE_CAPTURE, f"models=[{tmp_path / 'tiny'}]", *CLUSTER, "cluster.account=null", "cluster.retries=1"]
    before = len(slurm.jobs())
    with Traps(tmp_path / "traps") as traps:
        run = traps.start(
            *words, f"output={tmp_path}", "--", "--until", "capture_pairs", python=(*slurm.enter, sys.executable)
        )
        assert run.finish() == 1
    first, second = slurm.jobs()[before:]
    assert (first["Partition"], second["Partition"]) == ("accelerated", "plain")
    assert "TresPerJob" not in second and _memory_mb(second) < _memory_mb(first)
    assert "Error: tiny: Cannot load the model" in run.output


def test_the_jobs_of_a_killed_run_are_cancelled_by_the_next(story):
    assert story.jobs[story.retried["SLURM_JOB_ID"]]["JobState"] == "CANCELLED"
    assert "of a run that was killed" in story.terminal


def test_compute_jobs_are_offline(story):
    assert story.first["HF_HUB_OFFLINE"] == "1"


def test_the_terminal_follows_the_jobs(story):
    assert "tiny: capture_pairs (started)" in story.terminal
    assert "jobs done" in story.terminal
    assert "sbatch" not in story.terminal


def test_a_partition_that_does_not_exist_is_named(slurm, tiny, tmp_path):
    words = ["study=smoke", f"models=[{tiny}]", "targets=[classification]", "cluster=slurm", "cluster.retries=0"]
    with Traps(tmp_path / "traps") as traps:
        run = traps.start(
            *words, "cluster.partition=nowhere", f"output={tmp_path}", python=(*slurm.enter, sys.executable)
        )
        assert run.finish() == 2
    assert "Slurm refused" in run.output
    assert "invalid partition specified: nowhere" in run.output


def test_a_gpu_that_the_cluster_lacks_is_named_before_any_job(slurm, tiny, tmp_path):
    words = [*ONE_CAPTURE, f"models=[{tiny}]", *CLUSTER, "cluster.gpu_model=a100-80gb", f"output={tmp_path}"]
    with Traps(tmp_path / "traps") as traps:
        run = traps.start(*words, python=(*slurm.enter, sys.executable))
        assert run.finish() == 2
    assert "Slurm refused a job with --gpus=a100-80gb:1" in run.output


def test_a_job_that_slurm_ends_is_named_with_its_status(slurm, tiny, tmp_path):
    words = [*ONE_CAPTURE, f"models=[{tiny}]", *CLUSTER, "cluster.account=null", "cluster.retries=0"]
    with Traps(tmp_path / "traps") as traps:
        traps.set("starting-phrases")
        run = traps.start(
            *words, f"output={tmp_path}", "--", "--until", "capture_pairs", python=(*slurm.enter, sys.executable)
        )
        (job,) = traps.caught(run, "starting-phrases")
        slurm.ask("scancel", job["SLURM_JOB_ID"])
        assert run.finish() == 1
    assert "Error: tiny: Slurm ended capture_pairs/tiny/main with status CANCELLED." in run.output


def test_plain_snakemake_submits_with_the_profile(slurm, tiny, tmp_path):
    settings = {
        "study": "smoke",
        "model": str(tiny),
        "cluster": "slurm-cpu",
        "cluster.partition": "plain",
        "cluster.cpus": 1,
    }
    (tmp_path / "config.json").write_text(json.dumps(settings))
    options = [
        "--profile",
        PROFILES / "slurm",
        "--slurm-status-command",
        "squeue",
        "--slurm-init-seconds-before-status-checks",
        "1",
    ]
    before, target = len(slurm.jobs()), "results/smoke/steps/capture_pairs/tiny/main.json"
    command = ["-m", "snakemake", target, "--snakefile", ROOT / "Snakefile", "--configfile", "config.json", *options]
    result = subprocess.run(
        [*slurm.enter, "SLURM_JOB_ID=999999", sys.executable, *command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    assert (tmp_path / target).is_file() and len(slurm.jobs()) == before + 1


def _memory_mb(job):
    amount = job["MinMemoryNode"]
    return float(amount[:-1]) * {"M": 1, "G": 1024}[amount[-1]]
