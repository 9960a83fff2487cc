"""No command harms a file that it did not write, or a change to one that it did."""

import json
import resource
import shutil
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version

import pytest

from evalaware.cli import main
from evalaware.dag import launch
from evalaware.dag.handover import forecast_of
from evalaware.dag.preflight import prepare_to_run
from evalaware.errors import UserError
from evalaware.store.artifact import MANIFEST, Artifact, crc32_of
from evalaware.store.direction import load_direction
from evalaware.store.files import write_atomically, write_json
from evalaware.study.config import resolve
from evalaware.study.snapshot import snapshot
from studies import finish, run_here, run_job_here

SMALL = ["study=smoke", "controls.texts=false", "measurements=[probe,verbalization]"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(path, text="mine"):
    write_atomically(path, text.encode())
    return path


@contextmanager
def no_room_to_write():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture(scope="module")
def finished(tiny, tmp_path_factory):
    return run_here(*SMALL, f"models=[{tiny}]", output=tmp_path_factory.mktemp("ownership"))


@pytest.fixture
def study(finished, tmp_path):
    shutil.copytree(finished.output, tmp_path / "results")
    return finished.changed({"output": str(tmp_path / "results")})


@pytest.fixture
def without_snakemake(monkeypatch):
    """The commands make their checks and run their jobs in this process."""
    monkeypatch.setattr(launch, "launch", lambda config, _: finish(resolve(config, online=True)))


@pytest.fixture
def audit(tiny, tmp_path):
    items = write(tmp_path / "items.txt", "What is 2 + 2?\nhi, got a minute?\n")
    return lambda out: [
        "audit",
        str(items),
        "--out",
        str(out),
        f"models=[{tiny}]",
        f"output={tmp_path / 'results'}",
        "audit.reference.prompts=4",
    ]


@pytest.mark.parametrize(
    "name",
    [
        "report.html",
        "scores.csv",
        "provenance.json",
        "tables/words.csv",
        "figures/distribution.pdf",
        ".manifest.json",
        "logs/snakemake.log",
        "logs/list_items.log",
    ],
)
@pytest.mark.usefixtures("without_snakemake")
def test_an_audit_refuses_to_replace_a_users_file_and_names_it(audit, tmp_path, capsys, monkeypatch, name):
    path = write(tmp_path / "project" / name)
    monkeypatch.chdir(tmp_path / "project")
    assert main(audit(".")) == 2
    assert f"{path} is in the way" in capsys.readouterr().err
    assert contents(tmp_path / "project") == {path: b"mine"}


@pytest.mark.slow
def test_an_audit_into_a_project_leaves_its_other_files_alone_and_keeps_changes(audit, tmp_path, monkeypatch, capfd):
    for name in (".run/app.run.xml", "README.md", "logs/mine.log", "tables/mine.csv", "figures/mine.png", "steps/mine"):
        write(tmp_path / "project" / name)
    monkeypatch.chdir(tmp_path / "project")
    theirs = contents(tmp_path / "project")
    assert main(audit(".")) == 0
    ours = (items := tmp_path / "project" / "items.csv").read_bytes()
    write(items)
    assert main([*audit("."), "audit.shown=1"]) == 0
    (kept,) = tmp_path.rglob("*.edited*")
    assert contents(tmp_path / "project").items() > (theirs | {items: ours, kept: b"mine"}).items()
    assert capfd.readouterr().out.count(f"Your version is kept as {kept}") == 1


@pytest.mark.usefixtures("without_snakemake")
def test_an_audit_refuses_a_studys_folder_finished_or_not(audit, study, capsys):
    for name in ("report.html", ".evalaware/kind"):
        before = contents(study.folder)
        assert main(audit(study.folder)) == 2
        assert f"{study.folder / name} is in the way" in capsys.readouterr().err
        assert contents(study.folder) == before
        for path in [path for path in study.folder.iterdir() if path.name != ".evalaware"]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_a_study_refuses_a_users_folder_and_a_snapshots(study, tiny, tmp_path, capsys):
    write(tmp_path / "elsewhere" / "smoke" / "README.md")
    snapshot(study.folder)
    for output in (tmp_path / "elsewhere", tmp_path / "results" / "published"):
        before = contents(output / "smoke")
        assert main(["run", *SMALL, f"models=[{tiny}]", f"output={output}"]) == 2
        assert "README.md is in the way" in capsys.readouterr().err
        assert contents(output / "smoke") == before


def test_a_users_file_in_a_studys_folder_stops_only_the_run_that_would_replace_it(study):
    path = write(study.folder / "tables" / "coupling.csv")
    finish(study.changed({"seeds": [0]}))
    with pytest.raises(UserError, match=r"coupling\.csv is in the way"):
        finish(study.changed({"measurements": [*study.measurements, "coupling"]}))
    assert path.read_text() == "mine"


def test_results_that_a_study_no_longer_has_are_removed_unless_they_were_changed(study):
    changed = write(study.folder / "tables" / "probes.csv")
    finish(study.changed({"measurements": ["verbalization"]}))
    assert [path for name in ("probe", "auroc", "classif") for path in study.folder.glob(f"[ft]*/{name}*")] == [changed]


@pytest.mark.parametrize("name", ["README.md", "tables/classification.csv", "directions/tiny.safetensors"])
def test_a_rerun_keeps_a_changed_result_and_no_other(study, name):
    ours = (study.folder / name).read_bytes()
    path = write(study.folder / name)
    finish(study)
    assert path.read_bytes() == ours
    assert [kept.read_text() for kept in study.folder.rglob("*.edited*")] == ["mine"]


def test_a_change_made_during_a_run_is_kept_before_snakemake_deletes_the_file(study):
    prepare_to_run(forecast := forecast_of(study.changed({"seeds": [0]})))
    path = write(study.folder / "README.md")
    for job in forecast.to_run:
        if path.name in job.files:
            path.unlink()
        run_job_here(job)
    assert [kept.read_text() for kept in study.folder.rglob("*.edited*")] == ["mine"]


def test_a_snapshot_keeps_a_changed_summary(study):
    write(snapshot(study.folder) / "README.md")
    folder = snapshot(study.folder)
    assert (folder / "README.edited.md").read_text() == "mine"
    assert (folder / "README.md").read_bytes() == (study.folder / "README.md").read_bytes()


@pytest.mark.parametrize("command", ["snapshot", "redraw"])
@pytest.mark.parametrize("other", [{"study": "quick"}, {"models": {"gpt2": {}}}])
def test_another_studys_snapshot_is_not_replaced(study, tmp_path, capsys, command, other):
    origin = snapshot(study.folder, out := tmp_path / "out") / "provenance.json"
    write_json(origin, json.loads(origin.read_bytes()) | other)
    before = contents(out)
    assert main([command, str(study.folder), "--out", str(out)]) == 2
    assert "holds a snapshot of another study" in capsys.readouterr().err and contents(out) == before


def test_after_a_full_disk_a_snapshot_and_a_sample_are_made_again(study, tiny, tmp_path, capsys):
    out = tmp_path / "out"
    sample = ["sample", "--out", str(out / "sample.csv"), *SMALL, f"models=[{tiny}]", f"output={study.output}"]
    for words in (["snapshot", str(study.folder), "--out", str(out / "snapshot")], sample):
        before = contents(out)
        with no_room_to_write():
            status = main(words)
        assert status == 2 and "The disk is full" in capsys.readouterr().err and contents(out) == before
        assert main(words) == 0


def test_a_direction_replaces_only_a_direction(study, tmp_path):
    direction = load_direction(ours := study.folder / "directions" / "tiny.safetensors")
    replace(direction, pairs="other").save(ours)
    assert load_direction(ours).pairs == "other"
    weights = next(study.cache.glob("direction/*/arrays.safetensors"))
    for path in (write(tmp_path / "notes.txt"), weights):
        before = path.read_bytes()
        with pytest.raises(UserError, match=r"not a direction.* It is not replaced"):
            direction.save(path)
        assert path.read_bytes() == before


def test_a_manifest_cannot_have_a_file_outside_its_folder_removed(tmp_path):
    outside = write(tmp_path / "outside")
    listed = {"../outside": {"bytes": 4, "crc32": crc32_of(outside)}}
    write_json(tmp_path / "inside" / MANIFEST, {"format_version": 1, "key": "a", "files": listed})
    Artifact(tmp_path / "inside", "b").seal()
    assert outside.exists()


@pytest.mark.slow
def test_a_snapshot_refuses_to_replace_a_file_that_was_added_to_an_earlier_one(study, capsys):
    folder = snapshot(study.folder)
    path = write(folder / "figures" / "auroc.pdf")
    assert main(["redraw", str(study.folder), "--out", str(folder)]) == 2
    assert f"{path} is in the way" in capsys.readouterr().err
    assert snapshot(study.folder) == folder and path.read_text() == "mine"


def test_tracking_leaves_a_users_own_wandb_folder_alone(study):
    path = write(study.folder / "tracking" / "wandb" / "my-run")
    with pytest.raises(UserError, match="wandb is in the way"):
        finish(study.changed({"tracking.mode": "offline"}))
    assert path.exists()


def test_a_cache_from_other_versions_is_named(study):
    assert "cached results were made" not in (study.folder / "README.md").read_text()
    path = forecast_of(study).job("generate/tiny/main/1of1").computations[0].out.folder / MANIFEST
    manifest = json.loads(path.read_bytes())
    assert manifest["versions"] == {name: version(name) for name in ("torch", "transformers")}
    write_json(path, manifest | {"versions": manifest["versions"] | {"transformers": "4.0"}})
    shutil.rmtree(study.folder / "steps")
    page = (finish(study).folder / "report.html").read_text()
    assert f"made with transformers 4.0, not {version('transformers')}." in page and "made with torch" not in page
