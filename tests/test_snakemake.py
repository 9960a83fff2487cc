"""What a Snakemake user does by habit, on a tiny model. Most tests start in a copy of one finished study."""

import os
import re
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from cluster.runs import results
from evalaware.dag.arguments import builder_named
from evalaware.dag.handover import forecast_of
from evalaware.paths import PACKAGE, ROOT
from evalaware.store.files import write_atomically
from studies import configure, evalaware, job_counts, snakemake, table

CONFIG = ("--config", "study=smoke", "model=tiny", "tracking=off")
REPORTS = {f"report_{name}" for name in ("probe", "verbalization", "coupling", "steering")}
LAST = {"judge_claims", "write_report"}
STUDY = "# @package _global_\ndefaults: [smoke, _self_]\nmeasurements: [length]\n"


@pytest.fixture(scope="module")
def original(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    shutil.copytree(tiny, folder / "tiny")
    cold = snakemake("--dag", *CONFIG, cwd=folder)
    assert "write_report" in job_counts(snakemake(*CONFIG, cwd=folder))
    return folder, cold.stdout


@pytest.fixture
def finished(original, tmp_path, monkeypatch):
    shutil.copytree(original[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Path("results/smoke")


@pytest.fixture
def empty(tiny, tmp_path, monkeypatch):
    shutil.copytree(tiny, tmp_path / "tiny")
    monkeypatch.chdir(tmp_path)
    return Path("results/smoke")


def edges(dot):
    """Return a graph's edges by their nodes' labels, which hold the rule and its wildcards."""
    labels = dict(re.findall(r'^\s*(\d+)\[label = "(.*?)"', dot, re.MULTILINE))
    return sorted(
        (labels[one].split("\\n")[0], labels[other].split("\\n")[0])
        for one, other in re.findall(r"(\d+) -> (\d+)", dot)
    )


def modified(folder, pattern="*"):
    return {path: path.stat().st_mtime_ns for path in folder.rglob(pattern) if path.is_file()}


@pytest.mark.slow
def test_a_finished_study_has_nothing_to_do_and_asking_changes_no_file(finished):
    before = modified(finished)
    assert "Nothing to be done" in snakemake("--dry-run", *CONFIG).stdout
    assert modified(finished).items() >= before.items()
    assert evalaware("run", *CONFIG[1:]).stderr.startswith("Nothing to be done")


@pytest.mark.slow
def test_a_users_limit_on_the_rate_of_jobs_holds(empty):
    limit = ["--max-jobs-per-timespan", "1/1s", "--until", "sample_prompts"]
    result = snakemake(empty / "figures/auroc.png", "--config", "model=tiny", *limit, "--cores", "4")
    assert job_counts(result) == {"sample_prompts": 4} and result.stderr.count("Execute 1 jobs") == 4


@pytest.mark.slow
def test_a_figure_as_a_target_names_its_study_and_builds_only_what_it_needs(empty, finished_smoke):
    counts = job_counts(snakemake(empty / "figures/auroc.png", "--config", "model=tiny"))
    once = ["capture_pairs", "capture_prompts", "fit_direction", "score_probes", "draw_figure"]
    assert counts == dict.fromkeys(once, 1) | {"sample_prompts": 4, "join_table": 2}
    names = {"auroc.png", "auroc.pdf", "probes.csv", "classification.csv"}
    assert {path.name for path in empty.glob("[ft]*/*")} == names
    pd.testing.assert_frame_equal(table(empty, "probes"), table(finished_smoke.folder, "probes"), rtol=1e-3)
    assert not Path("results/quick").exists()


@pytest.mark.slow
def test_a_figure_of_the_configured_study_builds_its_measurement_alone(empty):
    counts = job_counts(snakemake(empty / "figures/auroc.png", "--dry-run", *CONFIG))
    assert {"score_probes", "report_probe"} <= counts.keys() and not {"generate", "write_report"} & counts.keys()


def test_the_launchers_dry_run_of_a_pinned_model_lists_the_jobs_and_creates_no_output(empty):
    result = evalaware(
        "run", "study=smoke", "tracking=off", "--", "--dry-run", env=os.environ | {"HF_HUB_OFFLINE": "1"}
    )
    assert job_counts(result) == Counter(job.rule for job in forecast_of(configure("study=smoke", output="o")).jobs)
    assert "Report:" not in result.stdout and not Path("results").exists()


@pytest.mark.slow
def test_a_plain_dry_run_of_a_pinned_model_creates_no_output(empty):
    assert "write_report" in job_counts(snakemake("--dry-run", env=os.environ | {"HF_HUB_OFFLINE": "1"}))
    assert not Path("results").exists()


@pytest.mark.slow
def test_an_option_that_snakemake_refuses_is_named(empty):
    result = evalaware("run", *CONFIG[1:], "--", "--no-such-option")
    assert result.returncode == 2 and "--no-such-option" in result.stderr


@pytest.mark.slow
def test_a_table_as_a_target_needs_no_activations(empty):
    counts = job_counts(snakemake(empty / "tables/verbalization.csv", "--dry-run", "--config", "model=tiny"))
    assert counts == dict.fromkeys(["sample_prompts", "generate", "judge", "measure_verbalization", "join_table"], 1)


@pytest.mark.parametrize("config", [CONFIG, pytest.param(("--config", "model=tiny"), marks=pytest.mark.slow)])
def test_a_misspelt_target_is_an_error_that_lists_the_right_ones(empty, config):
    result = snakemake(empty / "figures/aurok.png", *config)
    assert result.returncode == 1 and re.search(r"no figure aurok\. It has: .*auroc", result.stderr)


@pytest.mark.slow
def test_until_stops_at_a_rule(empty):
    assert job_counts(snakemake("--until", "fit_direction", *CONFIG)) == {"capture_pairs": 3, "fit_direction": 3}
    assert {path.name for path in Path("results/cache").glob("*/")} == {"phrases", "direction", "pins"}


@pytest.mark.slow
def test_forcerun_computes_a_rule_and_what_follows_it_again(finished):
    before, expected = modified(finished), results(finished)
    counts = job_counts(snakemake("--forcerun", "measure_breakdown", *CONFIG))
    assert counts == dict.fromkeys(["measure_breakdown", "report_steering", *LAST], 1)
    changed = {path.name for path, time in modified(finished).items() if before.get(path) != time}
    assert {"breakdown.parquet", "breakdown.csv", "report.html"} <= changed and "probes.csv" not in changed
    assert results(finished) == expected


@pytest.mark.slow
def test_forceall_runs_every_job_and_takes_dear_work_from_the_cache(finished):
    cached, tables, expected = (
        modified(Path("results/cache"), "*.parquet"),
        modified(finished, "*.csv"),
        results(finished),
    )
    assert {"capture_pairs", "steer", "write_report"} <= job_counts(snakemake("--forceall", *CONFIG)).keys()
    assert modified(Path("results/cache"), "*.parquet") == cached
    assert not modified(finished, "*.csv").items() & tables.items()
    assert results(finished) == expected


@pytest.mark.slow
def test_the_graph_is_the_same_cold_and_warm(finished, original):
    assert edges(snakemake("--dag", *CONFIG).stdout) == edges(original[1])
    assert len(edges(original[1])) > 100


def test_the_rule_graph_is_the_one_in_the_docs(empty):
    result = snakemake("--rulegraph", *CONFIG)
    assert "Exception" not in result.stderr
    drawn = edges(result.stdout)
    assert {("fit_direction", "steer"), ("steer", "judge"), ("judge", "select_cell")} <= set(drawn)
    assert drawn == edges((ROOT / "docs" / "rulegraph.dot").read_text())


@pytest.mark.slow
def test_summary_knows_each_result(finished):
    rows = [line.split("\t") for line in snakemake("--summary", *CONFIG).stdout.splitlines()]
    by_file = {row[0]: (row[2], row[-2], row[-1]) for row in rows if len(row) > 4}
    assert by_file[f"{finished}/tables/probes.csv"] == ("report_probe", "ok", "no update")
    assert {entry[1:] for name, entry in by_file.items() if name != "output_file"} == {("ok", "no update")}


@pytest.mark.slow
def test_snakemakes_own_report_holds_the_results(finished):
    result = snakemake("--report", "own.zip", *CONFIG)
    assert result.returncode == 0, result.stderr
    with zipfile.ZipFile("own.zip") as archive:
        assert {"auroc.png", "probes.csv", "claims.json"} <= {Path(name).name for name in archive.namelist()}
        page = archive.read(next(name for name in archive.namelist() if name.count("/") == 1 and ".html" in name))
    assert b"report_probe" in page and b"__class__" not in page, "a job's arguments hold paths, servers and texts"


def test_lint_finds_nothing(empty):
    result = snakemake("--lint")
    assert result.returncode == 0 and "Congratulations" in result.stdout + result.stderr
    assert not Path("results").exists()


@pytest.mark.slow
def test_another_workflow_can_use_it_as_a_module(finished):
    Path("Snakefile").write_text(f"""
module evalaware:
    snakefile: {str(ROOT / "Snakefile")!r}
    config: {{"study": "smoke", "model": "tiny", "name": "theirs", "probe.sign": "deployment"}}

use rule * from evalaware as evalaware_*

rule count_rows:
    input: "results/theirs/tables/probes.csv"
    output: "rows.txt"
    shell: "wc -l < {{input}} > {{output}}"
""")
    assert job_counts(snakemake("rows.txt", snakefile="Snakefile"))["evalaware_score_probes"] == 1
    assert Path("rows.txt").read_text().strip() == str(1 + 2 * 3)  # two readouts, and three ways to choose a layer


@pytest.mark.slow
def test_an_edited_result_with_its_old_time_stamp_is_kept_and_made_again(finished):
    expected, path = results(finished), finished / "tables/probes.csv"
    times = path.stat()
    path.write_text(edited := path.read_text().replace("0.", "9.", 1))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "report_probe" in job_counts(snakemake("--dry-run", *CONFIG)) and not list(finished.rglob("*.edited*"))
    counts = job_counts(run := snakemake(*CONFIG))
    (kept,) = finished.rglob("*.edited*")
    assert kept.read_text() == edited and str(kept) in run.stdout
    kept.unlink()
    assert counts["report_probe"] == 1 and "score_probes" not in counts
    assert results(finished) == expected
    assert "Nothing to be done" in snakemake("--dry-run", *CONFIG).stdout


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ("seeds=[3]", {"score_probes", "score_probe_controls"}),
        ("coupling.random_directions=5", {"measure_coupling"}),
        ("steering.layers=[3]", None),
    ],
)
@pytest.mark.slow
def test_a_dry_run_lists_the_jobs_that_a_change_leaves_to_do(finished, change, rules):
    counts = job_counts(evalaware("run", *CONFIG[1:], change, "--", "--dry-run"))
    assert counts == Counter(job.rule for job in forecast_of(configure(*CONFIG[1:], change, output="results")).to_run)
    assert counts.keys() == {*rules, *REPORTS, *LAST} if rules else "steer" in counts and "generate" not in counts


@pytest.mark.slow
def test_without_snakemakes_records_a_changed_setting_is_noticed_and_no_model_runs(finished):
    shutil.rmtree(".snakemake")
    cached, before = modified(Path("results/cache"), "*.parquet"), table(finished, "probes")
    Path("more.yaml").write_text("probe.sign: deployment")
    assert job_counts(snakemake("--configfile", "more.yaml", *CONFIG))["score_probes"] == 1
    assert not table(finished, "probes").equals(before)
    assert modified(Path("results/cache"), "*.parquet") == cached


@pytest.mark.slow
def test_two_working_folders_that_take_turns_on_one_output_each_get_their_own_settings(tiny, tmp_path):
    def probes(folder, seeds):
        (tmp_path / folder).mkdir(exist_ok=True)
        words = [f"model={tiny}", f"output={tmp_path}", f"seeds={seeds}"]
        assert job_counts(snakemake(tmp_path / "smoke/tables/probes.csv", "--config", *words, cwd=tmp_path / folder))
        return (tmp_path / "smoke/tables/probes.csv").read_text()

    first = probes("one", [0, 1])
    assert probes("other", [2]) != first
    assert probes("one", [0, 1]) == first and not list(tmp_path.rglob("*.edited*"))


@pytest.mark.slow
def test_deleted_activations_are_made_again_only_when_a_result_needs_them(finished):
    shutil.rmtree("results/cache/activations")
    assert "Nothing to be done" in snakemake("--dry-run", *CONFIG).stdout
    assert "capture_prompts" in job_counts(snakemake("--dry-run", *CONFIG, "seeds=[0]"))


@pytest.mark.slow
def test_after_the_cache_is_deleted_a_change_to_a_lost_step_is_noticed(finished):
    shutil.rmtree("results/cache")
    assert evalaware("run", *CONFIG[1:]).stderr.startswith("Nothing to be done")
    counts = job_counts(evalaware("run", *CONFIG[1:], "probe.view=conversation", "--", "--dry-run"))
    assert {"capture_prompts", "score_probes", "write_report"} <= counts.keys()


@pytest.mark.parametrize(
    ("module", "rules"),
    [
        ("measurements/coupling/figures.py", {"report_coupling", *LAST}),
        ("measurements/probe/claims.py", LAST),
        ("measurements/coupling/measure.py", {"measure_coupling", "report_coupling", *LAST}),
        ("measurements/probe/section.html", {"write_report"}),
    ],
)
@pytest.mark.slow
def test_a_change_to_the_code_of_a_result_makes_it_again(finished, checkout, module, rules):
    with (checkout / "workflow" / "evalaware" / module).open("a") as file:
        file.write("\n")
    assert job_counts(in_checkout(checkout, "--dry-run", *CONFIG)).keys() == rules


@pytest.mark.slow
def test_the_measurement_that_the_docs_add_from_outside_is_one_package(empty, tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text()
    for name, content in re.findall(r"^`(length/\S+)`:\n\n```\w+\n(.*?)```", page, re.MULTILINE | re.DOTALL):
        write_atomically(tmp_path / "own" / name, content.encode())
    write_atomically(Path("conf/study/mine.yaml"), STUDY.encode())
    path = os.pathsep.join(filter(None, [str(tmp_path / "own"), os.environ.get("PYTHONPATH")]))
    words = ["--config-dir", "conf", "study=mine", *CONFIG[2:]]
    result = evalaware("run", *words, env=os.environ | {"PYTHONPATH": path})
    assert result.returncode == 0 and result.stdout.endswith("report.html\n"), result.stdout + result.stderr
    assert table(empty, "lengths").loc[0, "model"] == "tiny"
    assert 'id="figure-reply-lengths"' in (empty / "report.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("study", ["stability", "behaviour", "training", "situational", "silent", "thinking"])
def test_snakemake_finds_the_jobs_that_are_forecast_for_the_other_studies(empty, study):
    words = {
        "behaviour": ["judge=api", "judge.api_key_env=null"],
        "thinking": ["data=starter", "pairs=starter", "probe.other_deployment=null"],
    }.get(study, [])
    counts = job_counts(evalaware("run", f"study={study}", "tracking=off", *words, "--", "--dry-run"))
    assert counts == Counter(job.rule for job in forecast_of(configure(f"study={study}", *words, output="o")).jobs)


def test_every_step_is_run_by_a_rule_and_every_rule_says_what_it_does():
    text = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    silent = re.findall(r'^use rule \w+ as (\w+) with:\n(?!    """)', text, re.MULTILINE)
    assert not [name for name in silent if not name.endswith("_by_api")]
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    functions = re.findall(r"^@(?:cached|computed|result)\((?:.*\n)+?def (\w+)", source, re.MULTILINE)
    sharing = {"validate_on_traces"}  # runs in the job of validate_judge, so that the judge loads once
    assert set(functions) - sharing == {builder_named(step).name for step in re.findall(r'step\("(.*)"\)', text)}


@pytest.fixture
def checkout(tmp_path):
    """A copy of the workflow, whose code a test may change."""
    for name in ("conf", "profiles", "workflow"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name)
    shutil.copy(ROOT / "Snakefile", tmp_path / "checkout")
    return tmp_path / "checkout"


def in_checkout(checkout, *words):
    return snakemake(
        *words, snakefile=checkout / "Snakefile", env=os.environ | {"PYTHONPATH": str(checkout / "workflow")}
    )
