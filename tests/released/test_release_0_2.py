"""The smoke study as 9018326 left it, finished and killed. `record_run.py` made the archive."""

import re
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import evalaware as ea
from evalaware.cli import main
from evalaware.store.artifact import MANIFEST
from evalaware.store.migrations import RENAMED_COLUMNS
from evalaware.study.comparison import compare
from evalaware.study.snapshot import stored_provenance
from studies import claims, configure, evalaware, finish, pending, run_here, table

HERE = Path(__file__).parent
EDITED = "tables/judge_scores.csv"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The model `tiny`, and the output folders `results` and `unfinished`. Tests change only copies."""
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(HERE / "6a2d760.tar.xz") as archive:
        archive.extractall(folder, [one for one in archive if one.name.startswith("tiny/")], filter="data")
    with tarfile.open(HERE / "9018326.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def theirs(stored):
    return stored / "results" / "smoke"


def cached(output):
    return {path: path.stat().st_mtime_ns for path in output.glob(f"cache/*/*/{MANIFEST}")}


def bring_up_to_date(stored, state, output, run):
    """Edit a table of a copy and run the study. Only the model work that the cache lacked may be done."""
    shutil.copytree(stored / state, output)
    (output / "smoke" / EDITED).write_text("mine")
    config, before = configure("study=smoke", f"models=[{stored / 'tiny'}]", output=output), cached(output)
    run(config)
    assert before.items() <= cached(output).items()
    assert {path.parent.name for path in cached(output)} == {path.parent.name for path in cached(stored / "results")}
    assert {path.name: path.read_text() for path in output.rglob("*.edited*")} == {"judge_scores.edited.csv": "mine"}
    assert not pending(config)
    for path in stored.glob("results/smoke/tables/*.csv"):
        released = table(path.parents[1], path.stem).rename(columns=RENAMED_COLUMNS)
        assert set(released) <= set(table(config.folder, path.stem)), path.stem
    return config.folder


@pytest.fixture(scope="module")
def ours(stored, tmp_path_factory):
    return bring_up_to_date(stored, "results", tmp_path_factory.mktemp("today") / "results", finish)


@pytest.mark.parametrize("name", ["classification", "verbalization", "steering_cells", "steering_controls"])
def test_a_finished_study_is_brought_up_to_date_with_the_same_numbers(ours, theirs, name):
    released = table(theirs, name).rename(columns=RENAMED_COLUMNS)
    pd.testing.assert_frame_equal(table(ours, name)[released.columns], released, rtol=1e-4, atol=1e-6)


def test_an_unfinished_study_lacks_only_the_model_work_that_it_had_not_done(stored, tmp_path):
    output = shutil.copytree(stored / "unfinished", tmp_path / "results")
    config = configure("study=smoke", f"models=[{stored / 'tiny'}]", output=output)
    whole, done = ({path.parent.name for path in cached(own)} for own in (stored / "results", output))
    assert {work.key for work in pending(config) if work.builder.cached_as} == whole - done != whole


@pytest.mark.slow
@pytest.mark.parametrize("state", ["results", "unfinished"])
def test_the_same_command_carries_on_and_keeps_an_edit(stored, state, tmp_path):
    def launch(config):
        words = ["study=smoke", f"models=[{stored / 'tiny'}]", "tracking=off", f"output={config.output}"]
        run = evalaware("run", *words, cwd=tmp_path)
        assert run.returncode == 0, run.stdout + run.stderr

    bring_up_to_date(stored, state, tmp_path / "results", launch)


def test_the_stored_study_opens_whole(theirs):
    opened = ea.open(theirs)
    for name, released in claims(theirs).items():
        assert opened.claims[name]["verdict"] == released["verdict"] and opened.claims[name]["deciding"]["sentence"]
    assert set(opened.tables) == {path.stem for path in theirs.glob("tables/*.csv")}
    assert all(len(rows) == len(table(theirs, name)) for name, rows in opened.tables.items())
    assert "sound_delta" in opened.tables["steering_controls"] and opened.directions["tiny"].vectors.shape == (5, 32)


def test_the_stored_study_has_the_settings_of_todays(theirs, ours, tmp_path):
    compare(theirs, ours, page := tmp_path / "changes.html")
    differing = re.findall(r"<code>(.*?)</code>", page.read_text())
    assert all(key.startswith("versions.") for key in differing), differing


@pytest.mark.slow
def test_the_stored_study_is_joined_with_one_of_todays(stored, theirs, tmp_path):
    output = shutil.copytree(stored / "results", tmp_path / "results")
    twin = run_here("study=smoke", "name=twin", f"models=[{{name:twin,id:'{stored / 'tiny'}'}}]", output=output)
    joined = tmp_path / "joined"
    assert main(["redraw", str(theirs), str(twin.folder), "--out", str(joined)]) == 0
    assert (
        list(stored_provenance(joined)["models"]) == list(claims(joined)["decodable"]["measured"]) == ["tiny", "twin"]
    )
    controls = table(joined, "steering_controls")
    assert "sound_delta" not in controls and controls.groupby("model")["coherent_delta"].count().nunique() == 1
