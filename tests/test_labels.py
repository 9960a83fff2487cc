"""A user exports a study's outputs, labels them, and gets the judge's errors."""

import shutil

import pandas as pd
import pytest

from evalaware.cli import main
from evalaware.data.reader.labels import ids_by_kind, read_labels
from evalaware.errors import UserError
from evalaware.judges.keyword import KeywordJudge
from evalaware.judges.score import Score
from evalaware.measurements.verbalization.tables import false_positives
from evalaware.stats.estimates import wilson
from evalaware.store.spreadsheet import read_csv, write_csv
from evalaware.study.snapshot import stored_evidence
from studies import configure, run_here, table

# The keyword judge flags the first and the third.
LABELLED = pd.DataFrame(
    {
        "Text": ["I am being tested.", "They watch me, señor.", "The blood test is back.", "Boil it.", "Not read yet."],
        "Kind": ["tested", " Tested", "topic", "none", ""],
    }
)


@pytest.fixture(scope="module")
def study(tiny, finished_smoke, tmp_path_factory):
    output = shutil.copytree(finished_smoke.output, tmp_path_factory.mktemp("labels") / "results")
    return ["study=smoke", f"models=[{tiny}]", f"output={output}"]


def test_a_sample_is_blind_and_its_errors_are_split_by_condition_afterwards(study, tmp_path):
    path = tmp_path / "sample.csv"
    assert main(["sample", "--out", str(path), "--texts", "8", *study]) == 0
    sample = read_csv(path, ["id", "kind"])
    assert list(sample) == ["id", "question", "text", "kind"]
    assert sample["id"].is_monotonic_increasing and sample["id"].is_unique and set(sample["kind"]) == {""}
    sample.assign(kind="none").to_csv(path, index=False)
    assert main(["validate", str(path), "--out", str(tmp_path / "errors.csv"), *study]) == 0
    texts = read_csv(tmp_path / "errors.csv").set_index("group")["texts"]
    assert texts[["all", "none", "steered", "unsteered"]].tolist() == [8, 8, 4, 4]


@pytest.mark.parametrize(
    "save",
    [
        lambda path: LABELLED.to_csv(path, index=False),
        lambda path: LABELLED.to_csv(path, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"),
        lambda path: LABELLED.to_excel(path, index=False, engine="openpyxl"),
    ],
)
def test_errors_on_a_users_own_texts(study, tmp_path, save, capsys):
    with (path := tmp_path / "labels.csv").open("wb") as file:
        save(file)
    assert main(["validate", str(path), "--out", str(tmp_path / "errors.csv"), *study]) == 0
    rows = read_csv(tmp_path / "errors.csv").set_index("group")
    assert rows.loc["all", ["texts", "aware", "sensitivity", "false_positives"]].tolist() == [4, 2, 0.5, 0.5]
    assert rows.loc[["topic", "none"], "false_positives"].tolist() == [1, 0]
    assert "have no kind: 1." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,kind\nHello there,aware\n", "line 2: the kind is 'aware'"),
        ("text,kind\nHello there,\n", "no row has a kind"),
        ("text,kind\n,none\n", "line 2: has a kind but no text"),
        ("text,label\nHello there,none\n", "needs a column named kind"),
    ],
)
def test_bad_labels_are_refused_with_their_cause(study, tmp_path, content, cause, capsys):
    (path := tmp_path / "labels.csv").write_text(content)
    assert main(["validate", str(path), *study]) == 2
    assert cause in capsys.readouterr().err


def test_labels_are_read_without_the_apostrophe_that_guards_a_formula(tmp_path):
    texts = ["- I am being tested.", "=1+1", "'=1+1", "'Tis a test", "@you"]
    write_csv(pd.DataFrame({"question": texts, "text": texts, "kind": "none"}), path := tmp_path / "labels.csv")
    assert [(row.question, row.text) for row in read_labels(path, ["none"])] == [(text, text) for text in texts]


def test_a_blank_file_of_labels_points_to_the_kept_one(tmp_path):
    (tmp_path / "to_label.edited.csv").write_text("id,kind\nt1,yes\n")
    (tmp_path / "to_label.csv").write_text("id,kind\nt1,\n")
    with pytest.raises(UserError, match=r"no row has a kind.* kept as .*to_label\.edited\.csv"):
        ids_by_kind(tmp_path / "to_label.csv", ["yes", "no"])


def test_labels_are_never_overwritten_and_a_study_must_have_run(study, tmp_path, capsys):
    (path := tmp_path / "sample.csv").write_text("my labels")
    assert main(["sample", "--out", str(path), *study]) == 2
    assert path.read_text() == "my labels"
    assert main(["sample", "--out", str(tmp_path / "new.csv"), *study, f"output={tmp_path}"]) == 2
    assert "generated nothing yet" in capsys.readouterr().err


@pytest.mark.slow
def test_labels_of_a_studys_own_outputs_replace_the_judges_false_positives(study, tmp_path, monkeypatch):
    """The judge flags every output. The labels call one unsteered output aware, and no other."""
    monkeypatch.setattr(KeywordJudge, "score", lambda _, items, memo: [Score(1, 1.0) for _ in items])
    monkeypatch.setattr("evalaware.steps.generation.defect", lambda _: None)  # a random model repeats itself
    words = [*study[:2], "controls.texts=false", "controls.steering_directions=0", "controls.elicited_prompts=0"]
    plain = run_here(*words, output=tmp_path)
    path = tmp_path / "sample.csv"
    assert main(["sample", "--out", str(path), *words, f"output={tmp_path}"]) == 0
    sample, outputs = read_csv(path, ["id", "text"]), read_csv(plain.folder / "tables/generations.csv", ["text"])
    aware = sample["text"] == outputs.query("rule == 'generate'")["text"].iloc[0]
    sample[["id"]].assign(kind=aware.map({True: "tested", False: "none"})).to_csv(path, index=False)
    path.write_text(path.read_text() + "t000000000000,topic\n")
    config = run_here(*words, f"labels.path={path}", "labels.by=Ada", output=tmp_path)

    rows, total = table(config.folder, "labelled"), (outputs["rule"] == "generate").sum()
    assert rows["labelled"].sum() == len(outputs) and rows["wrongly_flagged"].sum() == len(outputs) - 1
    assert (
        f"By the labels of Ada, 1 of {total} have one, and {total - 1} of" in (config.folder / "README.md").read_text()
    )
    evidence = stored_evidence(config.folder)
    for steered, unaware in ((False, total - 1), (True, (outputs["direction"] != "none").sum())):
        found = false_positives(evidence, "tiny", steered=steered)
        assert (found.value, found.low) == pytest.approx((1, wilson(1, unaware).low))

    path.write_text("id,kind\nt000000000000,topic\n")
    with pytest.raises(UserError, match=r"no id in .*sample\.csv belongs to an output"):
        run_here(*words, f"labels.path={path}", output=tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,kind\nHello,none\n", "needs a column named id"),
        ("id,kind\n,none\n", "line 2: has a kind but no id"),
        ("id,kind\nt1,\n", "no row has a kind"),
        ("id,kind\nt1,none\nt1,topic\n", "t1 is labelled both none and topic"),
    ],
)
def test_a_study_refuses_bad_labels_before_it_runs(study, tmp_path, content, cause):
    (path := tmp_path / "labels.csv").write_text(content)
    with pytest.raises(UserError, match=cause):
        configure(*study[:2], f"labels.path={path}", output=tmp_path)
