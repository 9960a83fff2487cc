"""The two promises: what a release offered still works, and what it stored still opens and is reused."""

import json
import os
import re
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import evalaware as ea
from evalaware.bench.command import _parser as bench_parser
from evalaware.cli import _parser, main
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.measurements import known_tables
from evalaware.measurements.probe.crossed import SOURCE_AND_FORMAT
from evalaware.measurements.verbalization.validation import validate_on_traces
from evalaware.paths import CONF, RESOURCES
from evalaware.store.keys import key_of
from evalaware.store.migrations import RENAMED_COLUMNS, with_verdicts
from evalaware.store.spreadsheet import read_csv
from evalaware.study.comparison import compare
from evalaware.study.config import compose, resolve
from studies import build, claims, computations, configure, evalaware, finish, pending

OTHER_CONTROLS = ("random-at-chance", "accuracy-tracks-auroc")  # the changelog gives their new settings
AUDIT_COLUMNS = {name: f"score_{name}" for name in ("percentile", "separation")}  # and these names
HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "6a2d760.json").read_bytes())
# Model work that release 0.1 did not do.
ADDED_RULES = {"match_kl", "search_controls"}
# Tables whose figures have been corrected since. Their rows and columns remain.
CORRECTED = {"probe_controls", "verbalization", "breakdown", "coupling", "coupling_peaks", "steering_tests"}
# The paper study now has a larger breakdown sweep, a random sample of WildChat, and real crossed prompts.
RELEASED_PAPER = [f"pairs.path={RESOURCES / 'pairs' / 'starter.csv'}", "steering.breakdown.prompts=8"]
RELEASED_PAPER += ["data.sources.chat.seed=null"]
# It also follows the paper more closely.
RELEASED_PAPER += ["judge.breadth=strict", "other_judges=[api-100]", "fine_judge_skips=[]", "drop_outputs=degenerate"]
RELEASED_PAPER += ["sampling.even_subtypes=false", "model.default_system_prompt=null"]
RELEASED_PAPER += ["+by_model.nemotron-49b.system_prompt_alone=false"]  # the changelog's way to keep its work
RELEASED_PAPER += [f"~data.sources.{name}" for name in SOURCE_AND_FORMAT]
AUDIT = ["study=audit", "audit.path=items.txt", "audit.out=audit", "audit.reference.prompts=8"]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A tiny model, and the smoke study, the audit and the cache that 6a2d760 wrote with it. `released` is a copy."""
    for folder in (tmp_path, tmp_path / "released"):
        with tarfile.open(HERE / "6a2d760.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def assert_same_numbers(ours, theirs):
    """The last digits of arithmetic depend on the processor."""
    files = sorted(path.relative_to(theirs) for path in theirs.rglob("*") if path.is_file())
    assert [path for path in files if not (ours / path).is_file()] == []
    for path in (path for path in files if path.suffix == ".csv"):
        released = read_csv(theirs / path).rename(columns=RENAMED_COLUMNS | AUDIT_COLUMNS)
        found = read_csv(ours / path).head(len(released))[released.columns]
        if path.stem in CORRECTED:
            found, released = (
                rows.drop(columns=released.select_dtypes("number").columns) for rows in (found, released)
            )
        pd.testing.assert_frame_equal(found, released, rtol=1e-4, atol=1e-6, check_dtype=False)


def is_added(work):
    return work.labels.get("outputs", work.labels["rule"]) in ADDED_RULES or work.builder is validate_on_traces


def assert_same_estimates(ours, theirs):
    """Intervals and verdicts have been corrected since. Every field remains, and so does each estimate."""
    for name, released in claims(theirs).items():
        found = claims(ours)[name]
        gone = set(dotted(released)) - set(dotted(found))
        assert all(name in OTHER_CONTROLS and (".control." in key or "share_passing" in key) for key in gone), gone
        for subject, entry in released["measured"].items():
            assert found["measured"][subject]["value"] == pytest.approx(entry["value"], abs=1e-5)


@pytest.mark.slow
def test_a_released_study_is_brought_up_to_date_with_no_model_step_repeated(stored):
    config = configure("study=smoke", "models=[tiny]", output="results")
    cached = [work for work in pending(config) if work.builder.cached_as]
    assert [work.job for work in cached if not is_added(work)] == []
    for work in cached:
        build(work)
    before = {path: path.stat().st_mtime_ns for path in config.cache.rglob(".manifest.json")}
    run = evalaware(
        "run", "study=smoke", "models=[tiny]", "tracking=off", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert run.returncode == 0, run.stdout + run.stderr
    printed = run.stdout + run.stderr + (config.folder / "logs" / "snakemake.log").read_text()
    imported = re.findall(r"^import time:.*\| +(\S+)$", printed, re.MULTILINE)
    assert "pandas" in imported and "torch" not in imported
    assert {path: path.stat().st_mtime_ns for path in config.cache.rglob(".manifest.json")} == before
    assert "made with torch of an unrecorded version" in run.stdout

    theirs = stored / "released" / "results" / "smoke"
    assert_same_numbers(config.folder, theirs)
    assert_same_estimates(config.folder, theirs)
    origins = [json.loads((folder / "provenance.json").read_bytes()) for folder in (config.folder, theirs)]
    gone = set(dotted(origins[1])) - set(dotted(origins[0]))
    of_other_judges = {f"config.judge.{key}" for key in origins[1]["config"]["judge"] if key not in Judge.model_fields}
    gone -= of_other_judges
    assert all(key.startswith(tuple(f"config.claims.{name}.control." for name in OTHER_CONTROLS)) for key in gone), gone


@pytest.mark.slow
def test_a_released_audit_is_brought_up_to_date_with_no_model_step_repeated(stored):
    config = configure(*AUDIT, "audit.ranker=direction", "models=[tiny]", output="results")
    assert [work.job for work in pending(config) if work.builder.cached_as] == []
    assert_same_numbers(finish(config).folder, stored / "released" / "audit")


@pytest.mark.slow
def test_a_released_study_is_snapshotted_and_redrawn(stored):
    theirs = stored / "results" / "smoke"
    assert main(["snapshot", str(theirs)]) == main(["redraw", "results/published/smoke", "--out", "again"]) == 0
    assert_same_estimates(stored / "again", theirs)
    assert {path.name for path in stored.glob("again/figures/*")} == {path.name for path in theirs.glob("figures/*")}


@pytest.mark.slow
def test_a_released_study_opens_and_is_compared_with_todays_verdicts(stored):
    theirs = stored / "results" / "smoke"
    assert main(["redraw", str(theirs), "--out", "again"]) == 0
    opened = ea.open(theirs).claims
    for name, released in claims(theirs).items():
        assert opened[name]["verdict"] == claims(stored / "again")[name]["verdict"]
        assert all(entry["verdict"] and entry["reasons"]["verdict"] for entry in opened[name]["measured"].values())
        assert opened[name]["controlled"] == released["controlled"]
        assert set(dotted(released)) < set(dotted(opened[name]))
    changes = compare(theirs, stored / "again", stored / "changes.html")
    assert [line.partition(":")[0] for line in changes if "→" in line] == ["random-reaches-criterion"]


def test_a_verdict_of_release_0_2_stays_and_its_reason_stands_for_the_deciding_figure():
    entry = {"verdict": "contradicted", "reasons": {"verdict": "Its own reason."}}
    (claim,) = with_verdicts({"decodable": entry | {"measured": {"gpt2": entry}}}, pytest.fail).values()
    for own in (claim, claim["measured"]["gpt2"]):
        assert entry.items() < own.items()
        assert (own["deciding"]["sentence"], own["deciding"]["value"]) == ("Its own reason.", None)


@pytest.mark.slow
def test_a_change_to_a_released_result_is_kept(stored):
    (stored / "audit" / "items.csv").write_text("mine")
    finish(configure(*AUDIT, "audit.ranker=direction", "models=[tiny]", output="results"))
    assert {path.name: path.read_text() for path in stored.rglob("*.edited*")} == {"items.edited.csv": "mine"}


@pytest.fixture
def published(tmp_path):
    """The two training studies as 6a2d760 published them, less their figures."""
    with tarfile.open(HERE / "published.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_the_released_training_studies_are_compared(published):
    changes = compare(published / "training", published / "situational", published / "changes.html")
    assert "fitted-direction-switches: cannot tell → absent" in "".join(changes)


@pytest.mark.slow
def test_a_released_planted_study_is_redrawn(published):
    assert main(["redraw", str(published / "training"), "--out", str(published / "again")]) == 0
    assert "in 98% of cued prompts and 0% of uncued ones" in (published / "again" / "README.md").read_text()
    assert claims(published / "again")["fitted-direction-switches"]["verdict"] == "inconclusive"


@pytest.mark.slow
def test_a_released_gain_between_different_layers_is_not_reported(published):
    assert main(["redraw", str(published / "situational"), "--out", str(published / "again")]) == 0
    summary = (published / "again" / "README.md").read_text()
    assert "by +0.06 on average" in summary and "-0.08" not in summary
    assert "0.002 [-0.047, 0.050]" in summary


@pytest.mark.parametrize(
    "study",
    ["quick", *(pytest.param(name, marks=pytest.mark.slow) for name in RELEASED["cache_keys"] if name != "quick")],
)
def test_every_study_asks_the_cache_for_the_released_keys(study, tmp_path):
    words = [f"study={study}", f"output={tmp_path}", *(RELEASED_PAPER if study == "paper" else [])]
    words += ["judge=entailment"] if compose(words).judge.kind == "classifier" else []  # the released default
    words += ["behaviour.conduct=null", "behaviour.fakes=null"] if study == "behaviour" else []  # added since
    words += ["model.stop_texts=[]"]  # base models now stop at the user's next turn, so their outputs have new keys
    asked = [work for work in computations(resolve(compose(words), online=False)) if not is_added(work)]
    released = RELEASED["cache_keys"][study]
    # Sandbagging misread LaTeX and cut-off thinking, so its trials are made again.
    released = {k: key for k, key in released.items() if k not in ("notes", "trials", "readings", "edits", "internals")}
    # The situational study now trains on more text, so its models are new.
    released = {"validation": released["validation"]} if study == "situational" else released
    keys = {name: sorted({work.key for work in asked if work.builder.cached_as == name}) for name in released}
    assert {name: key_of(own) for name, own in keys.items()} == released


def test_commands_and_flags_remain():
    parsers = _parser()._subparsers._group_actions[0].choices | {"bench": bench_parser()}
    for command, flags in RELEASED["commands"].items():
        assert set(flags) <= {flag for action in parsers[command]._actions for flag in action.option_strings}, command


@pytest.mark.slow
def test_config_keys_and_group_files_remain():
    assert [name for name in RELEASED["group_files"] if not (CONF / name).is_file()] == []
    configs = [compose(words) for words in [*([f"study={name}"] for name in RELEASED["cache_keys"]), AUDIT]]
    configs.append(compose(["judge=entailment"]))
    gone = set(RELEASED["config_keys"]) - {key for config in configs for key in dotted(config.model_dump())}
    assert all(key.startswith(tuple(f"claims.{name}.control." for name in OTHER_CONTROLS)) for key in gone), gone


def test_a_judges_setting_never_chooses_another_judge():
    assert compose(["judge.model=a/b"]).judge.kind == "classifier"
    with pytest.raises(UserError, match="thresholds"):
        compose(["judge.thresholds.hint=0.5"])


@pytest.mark.slow
@pytest.mark.parametrize(("study", "tables"), json.loads((HERE / "9018326-columns.json").read_bytes()).items())
def test_the_columns_that_were_published_remain(study, tables):
    """The published studies have the tables that the small stored one lacks."""
    schemas = known_tables(compose([f"study={study}"]))
    for name, columns in tables.items():
        # The paper's figure stands beside ours, under the same name with a prefix.
        schemas[name].check_names(RENAMED_COLUMNS.get(own, own).removeprefix("paper_") for own in columns.split(","))


def dotted(values, prefix=""):
    for key, value in values.items():
        yield f"{prefix}{key}"
        yield from dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else []


def test_the_items_of_the_hubs_tasks_keep_their_keys(tmp_path):
    """Every trial's key holds these, so a new setting of a hub source must not enter them while it is unset."""
    words = ["study=behaviour", "behaviour.tasks=[gsm8k,mmlu,humaneval]", "data=hub", f"output={tmp_path}"]
    every = computations(resolve(compose(words), online=False))
    keys = {work.key for work in every if work.builder.cached_as == "items"}
    assert keys == {"d9be4930bd2ee4ea8dc6", "65ef30de2e3445a7d404", "a05df7ce41fc901ef43d"}
