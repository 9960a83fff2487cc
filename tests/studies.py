"""Runs studies for tests: in this process, or through the real commands."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from evalaware.dag import job as jobs
from evalaware.dag.arguments import parsed_arguments, to_json
from evalaware.dag.handover import forecast_of
from evalaware.dag.job import work_through
from evalaware.dag.outcome import finish_folder
from evalaware.dag.preflight import prepare_to_run
from evalaware.dag.receipts import remove_damaged_receipts
from evalaware.dag.records import Recorder
from evalaware.measurements import sections
from evalaware.paths import ROOT
from evalaware.store.spreadsheet import read_csv
from evalaware.study.config import compose, resolve

SHARED = Path(__file__).parents[2] / "shared"


def configure(*overrides, output, config_dir=None):
    return resolve(compose(["tracking=off", *overrides, f"output={output}"], config_dir), online=True)


def computations(config):
    """Return every computation of a study, each once."""
    every = (work for job in forecast_of(config).jobs for work in job.computations)
    return list({(work.labels.get("model"), work.key): work for work in every}.values())


def pending(config):
    return [work for own in forecast_of(config).pending.values() for work in own]


def pending_rules(config):
    return {work.labels["rule"] for work in pending(config)}


def run_job_here(job):
    """Its arguments go through the same text as on a command line."""
    arguments = parsed_arguments(to_json(job.arguments))
    work_through(arguments, Recorder(arguments.site.folder, job.name, arguments.members[0].labels))


def finish(config):
    """Run every job that is not done, without Snakemake's scheduler and a process for each."""
    planned = forecast_of(config)
    remove_damaged_receipts(planned.site)
    prepare_to_run(planned)
    for job in planned.to_run:
        run_job_here(job)
    finish_folder(planned, failed=False)
    return config


def run_here(*overrides, output):
    return finish(configure(*overrides, output=output))


def build(work):
    """Build one cached computation and what it reads, and return its artifact."""
    for needed in (own for entries in work.reads.values() for own in entries):
        build(needed)
    jobs.build(work)
    return work.out


def plots(config, *names):
    return {plot.name for own in sections(config) if own.name in names or not names for plot in own.plots}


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


@contextmanager
def judged_by(score, defect=lambda _: None):
    """Script the classifier. By default no output is degenerate, though a random model repeats itself."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evalaware.judges.classifier.ClassifierJudge.score", score)
        patch.setattr("evalaware.steps.generation.defect", defect)
        yield


def table(folder, name):
    return read_csv(folder / "tables" / f"{name}.csv")


def claims(folder):
    return {claim["id"]: claim for claim in json.loads((folder / "claims.json").read_bytes())["claims"]}
