"""Runs studies for tests: in this process, or through the real commands."""

import json
import re
import subprocess
import sys
from pathlib import Path

from evalaware.dag import job as jobs
from evalaware.dag.plan import Plan
from evalaware.dag.records import Records
from evalaware.paths import ROOT
from evalaware.steps.task import reachable
from evalaware.steps.work import Work
from evalaware.store.artifact import Artifact
from evalaware.store.spreadsheet import read_csv
from evalaware.study.registry import compose, resolve, study_of

SHARED = Path(__file__).parents[2] / "shared"


def configure(*overrides, output, config_dir=None):
    return resolve(compose(["tracking=off", *overrides, f"output={output}"], config_dir), online=True)


def pending(config):
    return Plan(config).all_pending()


def pending_rules(config):
    return {task.rule for task in pending(config)}


def finish(config):
    """Run every outdated job, without Snakemake and its start-up for each."""
    plan = Plan(config)
    Records(plan.run).claim_folder()
    for job in plan.run.outdated:
        jobs.work_through(plan.run, job, [plan.tasks[task] for task in job.tasks])
    return config


def run_here(*overrides, output):
    return finish(configure(*overrides, output=output))


def artifact(config, task):
    return Artifact(config.cache / task.kind.cached_as / task.key, task.key)


def build(config, task):
    """Build one cached task and what it needs, and return its artifact."""
    opened = {}
    for needed in reachable([task]):
        jobs.build(Work(needed, config, lambda task: opened.setdefault(task.id, artifact(config, task))))
    return artifact(config, task)


def plots(config, *sections):
    return {
        plot.name for own in study_of(config).sections() if own.name in sections or not sections for plot in own.plots
    }


def evalaware(*words, **options):
    command = [sys.executable, "-m", "evalaware", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def snakemake(*words, snakefile=ROOT / "Snakefile", **options):
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *map(str, words), "--snakefile", snakefile]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def job_counts(result):
    """Return the number of jobs of each rule in Snakemake's table."""
    assert result.returncode == 0, result.stdout + result.stderr
    listed = dict(re.findall(r"^(\w+) +(\d+)$", result.stdout + result.stderr, re.MULTILINE))
    return {rule: int(count) for rule, count in listed.items() if rule not in ("all", "total")}


def table(folder, name):
    return read_csv(folder / "tables" / f"{name}.csv")


def claims(folder):
    return {claim["id"]: claim for claim in json.loads((folder / "claims.json").read_bytes())["claims"]}
