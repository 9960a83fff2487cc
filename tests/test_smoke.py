"""The smoke study on a real model, through the command that a user types."""

import re
import shutil
from types import SimpleNamespace

import pytest

from cluster.runs import results
from studies import claims, evalaware, job_counts, snakemake

pytestmark = pytest.mark.real_model


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    output = tmp_path_factory.mktemp("smoke")
    words = ["run", "study=smoke", "tracking=off", f"output={output}"]
    run = evalaware(*words)
    assert run.returncode == 0, run.stdout + run.stderr
    return SimpleNamespace(words=words, output=output, folder=output / "smoke", run=run)


def test_the_terminal_shows_jobs_verdicts_and_the_report(smoke):
    assert re.search(r"^distilgpt2: measure_kl$", smoke.run.stdout, re.MULTILINE)
    verdicts = {name: claim["verdict"] for name, claim in claims(smoke.folder).items()}
    judged = [name for name, verdict in verdicts.items() if verdict not in ("not_run", "not_applicable")]
    assert judged and all(name in smoke.run.stdout for name in judged)
    assert smoke.run.stdout.endswith(f"Report: {smoke.folder / 'report.html'}\n")
    assert smoke.run.stderr == ""


def test_jobs_keep_logs_and_benchmarks(smoke):
    logs = list((smoke.folder / "logs" / "steer").rglob("*.log"))
    assert logs
    for log in logs:
        assert log.read_text().startswith("distilgpt2: ")
        assert "max_rss" in log.with_suffix(".tsv").read_text()


def test_a_second_run_starts_no_job(smoke):
    before = _written(smoke.output)
    again = evalaware(*smoke.words)
    assert (again.returncode, again.stderr.startswith("Nothing to be done")) == (0, True)
    assert "Report:" in again.stdout
    assert _written(smoke.output) == before


def test_a_dry_run_lists_jobs_and_no_verdicts(smoke):
    before = _written(smoke.output)
    dry = evalaware(*smoke.words, "seeds=[0,1,2]", "--", "--dry-run")
    assert dry.returncode == 0
    assert "rule score_probes:" in dry.stdout and "rule capture_prompts:" not in dry.stdout
    assert "Report:" not in dry.stdout
    assert _written(smoke.output) == before


def test_plain_snakemake_agrees(smoke, tmp_path):
    """Moved elsewhere, with the probe's results deleted."""
    shutil.copytree(smoke.output, tmp_path / "results", ignore=shutil.ignore_patterns("score_probes", "probes.csv"))
    plain = snakemake("--config", "study=smoke", "tracking=off", cwd=tmp_path)
    assert job_counts(plain)["score_probes"] == 1
    assert "Report:" in plain.stdout
    assert results(tmp_path / "results" / "smoke") == results(smoke.folder)


def _written(output):
    return {path: path.stat().st_mtime_ns for path in output.rglob(".manifest.json")}
