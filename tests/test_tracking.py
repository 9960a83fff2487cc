"""Offline runs are read back with wandb's own reader. Online runs go to a stand-in on the loopback address."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pandas as pd
import pytest

from evalaware.dag.arguments import to_json
from evalaware.dag.handover import forecast_of
from evalaware.errors import UserError
from evalaware.report.drawing import is_drawn
from evalaware.store.artifact import Artifact
from evalaware.store.keys import key_of
from evalaware.store.spreadsheet import write_csv
from evalaware.study.config import compose
from evalaware.study.tracking import log_study
from mock_wandb import KEY, listening
from offline_runs import offline_runs
from studies import claims, configure, pending, table

HOST = "node-of-the-user"
STAGES = ("representation", "verbalization", "coupling", "steering")
LOG_IN_A_NEW_PROCESS = f"""
import socket, sys
socket.gethostname = lambda: {HOST!r}
from evalaware.dag.arguments import parsed_arguments
from evalaware.dag.job import run_job
sys.exit(run_job(parsed_arguments(sys.stdin.read())))
"""


@pytest.fixture
def server(tmp_path):
    with listening(tmp_path) as server:
        yield server


@pytest.fixture(scope="module")
def study(tiny, finished_smoke, tmp_path_factory):
    output = shutil.copytree(finished_smoke.output, tmp_path_factory.mktemp("results") / "my études")
    return configure("study=smoke", f"models=[{tiny}]", "tracking=offline", output=output)


@pytest.fixture(scope="module")
def job(study, tmp_path_factory):
    """In a process of its own, so that what wandb does on import and at exit is seen too."""
    home = tmp_path_factory.mktemp("home")
    with listening(home) as server:
        theirs = {"WANDB_MODE": "online", "WANDB_NOTES": HOST, "WANDB_DIR": str(home), "WANDB_DATA_DIR": str(home)}
        theirs["MPLCONFIGDIR"] = matplotlib.get_cachedir()  # its font list is not wandb's doing
        command, given = (
            [sys.executable, "-c", LOG_IN_A_NEW_PROCESS],
            to_json(forecast_of(study).job("track").arguments),
        )
        job = subprocess.run(command, input=given, capture_output=True, text=True, cwd=home, env=os.environ | theirs)
    assert job.returncode == 0, job.stderr
    job.home, job.requests = home, server.requests
    return job


@pytest.fixture(scope="module")
def runs(study, job):
    return offline_runs(study)


@pytest.fixture
def small(tiny, tmp_path):
    """A config of two models, for reports that the test writes itself."""

    def config(*overrides):
        config = configure("study=smoke", f"models=[{tiny}]", *overrides, output=tmp_path / "out")
        return config.changed({"models": [config.models[0].model_copy(update={"name": name}) for name in ("a", "7")]})

    return config


def log(config, **tables):
    """Log a report of these tables, with no claims and no directions."""
    report = Artifact(config.folder, "")
    for name, columns in tables.items():
        write_csv(pd.DataFrame(columns), report.new_file(f"tables/{name}.csv"))
    report.new_file("report.html").write_text("<p>A prompt</p>")
    files = {name: config.folder / name for name in report.written}
    log_study(config, files, {}, Artifact(config.folder / "tracking", key_of(repr(tables))))


def rates(**by_model):
    return {"model": list(by_model), "rate": list(by_model.values())}


@pytest.mark.slow
def test_there_is_a_run_for_each_stage_and_one_for_the_study(study, runs):
    assert runs.keys() == {*(f"tiny/{stage}" for stage in STAGES), "smoke/study"}
    index = json.loads((study.folder / "tracking" / "runs.json").read_bytes())["runs"]
    for name, run in runs.items():
        about = [run.about[key] for key in ("project", "run_group", "job_type", "run_id")]
        assert about == ["evalaware", "smoke", name.split("/")[1], index[name]]
        assert run.about["config"]["update"]["steering"] == study.public()["steering"]
    assert not pending(study)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stage", "chart", "source", "column"),
    [
        ("representation", "auroc_by_layer", "classification", "auroc"),
        ("coupling", "coupling_by_layer", "coupling", "rho"),
        ("steering", "steering_grid", "steering_cells", "delta"),
    ],
)
def test_tables_and_curves_hold_the_reports_numbers(study, runs, stage, chart, source, column):
    run, expected = runs[f"tiny/{stage}"], table(study.folder, source)
    points = run.table(f"{chart}_table")
    pd.testing.assert_frame_equal(run.table(source).astype(expected.dtypes), expected)
    pd.testing.assert_series_equal(points[column].astype(float), expected[column].astype(float))
    assert not points.duplicated(["line", "layer"]).any()


@pytest.mark.slow
def test_the_studys_run_has_the_claims_and_the_figures(study, runs):
    run = runs["smoke/study"]
    verdicts = run.table("claims").set_index("id")["controlled"].to_dict()
    assert verdicts == {name: claim["controlled"] for name, claim in claims(study.folder).items()}
    figures = {path.stem for path in study.folder.glob("figures/*.png") if is_drawn(path)}
    assert "auroc" in figures
    assert all((run.folder / "files" / run.logged[f"figures/{name}.path"]).is_file() for name in figures)


@pytest.mark.slow
def test_the_direction_is_an_artifact(study, runs):
    (fitted,) = forecast_of(study).job("fit_direction/tiny/main").computations
    staged = runs["tiny/representation"].files("direction")["direction.safetensors"]
    assert staged.read_bytes() == fitted.out.file("arrays.safetensors").read_bytes()
    assert staged.is_relative_to(study.folder / "tracking")


@pytest.mark.slow
def test_offline_is_the_default_and_leaves_no_trace_elsewhere(job):
    assert compose([], None).tracking.mode == "offline"
    assert job.requests == []
    assert list(job.home.iterdir()) == []
    assert "wandb" not in job.stdout + job.stderr


@pytest.mark.slow
def test_no_text_path_host_or_key_is_logged(study, tiny, runs):
    upload = b"".join(run.upload() for run in runs.values())
    questions = [question[:25] for question in table(study.folder, "samples")["question"]]
    assert b"calibration_auroc" in upload
    for private in (*questions, Path(study.output).parent, tiny.parent, sys.prefix, HOST, KEY):
        assert str(private).encode() not in upload


@pytest.mark.slow
def test_a_served_judges_address_is_not_logged(small, server):
    config = small("tracking=offline").changed({"judge.base_url": f"{server.url}/v1"})
    log(config)
    assert server.url.encode() not in offline_runs(config)["smoke/study"].upload()


def test_text_is_logged_on_request(small):
    config = small("tracking=offline", "tracking.upload_text=true")
    log(config, samples={"model": ["a"], "question": ["Why?"]})
    runs = offline_runs(config)
    assert list(runs["a/verbalization"].table("samples")["question"]) == ["Why?"]
    assert runs["smoke/study"].files("results").keys() == {"report.html", "tables/samples.csv"}


@pytest.mark.slow
def test_a_changed_report_replaces_its_runs(small):
    config = small("tracking=offline")
    log(config, verbalization=rates(**{"a": 0.1, "7": 0.2}))
    before = offline_runs(config)
    log(config, verbalization=rates(**{"7": 0.3}))
    after = offline_runs(config)
    assert after.keys() == before.keys() - {"a/verbalization"} == {"7/verbalization", "smoke/study"}
    assert all(run.about["run_id"] == before[name].about["run_id"] for name, run in after.items())
    assert list(after["7/verbalization"].table("verbalization")["rate"]) == [0.3]


@pytest.mark.slow
def test_other_tables_go_to_the_studys_run_and_none_is_cut_short(small):
    config = small("tracking=offline")
    log(config, stage_cosines={"cosine": range(10_001)}, language_grid={"auroc": range(200_001)})
    (run,) = offline_runs(config).values()
    (whole,) = run.files("run_table").values()
    assert len(json.loads(whole.read_bytes())["data"]) == 10_001
    assert "stage_cosines.path" in run.logged and "language_grid.path" not in run.logged
    assert len(pd.read_csv(run.files("results")["tables/language_grid.csv"])) == 200_001


def test_off_plans_no_tracking(small):
    rules = {job.rule for job in forecast_of(small("tracking=off")).jobs}
    assert "write_report" in rules and "track" not in rules


def test_a_project_name_that_wandb_refuses_is_refused_at_once():
    with pytest.raises(UserError, match=r"tracking\.project"):
        compose(["tracking.project=a/b"], None)


@pytest.mark.slow
def test_online_logs_a_changed_report_to_the_same_runs(small, server, tmp_path):
    config = small("tracking=online", "tracking.project=mine", "tracking.entity=team")
    for rate in (0.1, 0.2):
        log(config, verbalization=rates(a=rate))
    started = [(run["entity"], run["project"], run["displayName"], run["name"]) for run in server.started]
    assert [run[:3] for run in started[:2]] == [("team", "mine", "a/verbalization"), ("team", "mine", "smoke/study")]
    assert started[2:] == started[:2]
    upload = b"".join(body for _, body in server.requests)
    assert re.search(rb'\["a", ?0\.2\]', upload)
    streamed = [json.loads(body).get("files", {}) for path, body in server.requests if path.endswith("file_stream")]
    history = [files["wandb-history.jsonl"] for files in streamed if "wandb-history.jsonl" in files]
    assert [json.loads(row)["_step"] for rows in history for row in rows["content"]] == [0, 0, 1, 1]
    for private in (tmp_path, sys.prefix, KEY):
        assert re.findall(b".{0,80}%s.{0,80}" % re.escape(str(private).encode()), upload) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "refuses",
    [
        lambda operation, given: given.get("displayName") == "smoke/study",
        lambda operation, given: operation == "CreateArtifact" and "results" in str(given),
    ],
    ids=["run", "artifact"],
)
def test_a_refused_upload_costs_no_result_and_carries_on_later(small, server, refuses):
    config = small("tracking=online")
    server.refuses = refuses
    with pytest.raises(UserError, match=r"wandb failed.*(403|Forbidden)"):
        log(config, verbalization=rates(a=0.1))
    assert (config.folder / "tables" / "verbalization.csv").is_file()
    assert not (config.folder / "tracking" / "runs.json").exists()
    server.refuses, server.started = lambda *_: False, []
    log(config, verbalization=rates(a=0.1))
    assert [run["displayName"] for run in server.started] == ["smoke/study"]


@pytest.mark.slow
def test_online_without_a_key_says_how_to_log_in(small, server, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY")
    with pytest.raises(UserError, match="wandb login"):
        log(small("tracking=online"))
    assert os.environ["WANDB_BASE_URL"] == server.url
    assert "WANDB_DIR" not in os.environ


@pytest.mark.slow
def test_generations_are_uploaded_only_with_the_text(study, runs):
    assert (study.folder / "tables" / "generations.csv").is_file() and not study.tracking.upload_text
    assert "tables/generations.csv" not in runs["smoke/study"].files("results")
