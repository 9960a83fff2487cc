"""A user exports a study's outputs, labels them, and gets the judge's errors."""

import pandas as pd
import pytest

from evalaware.cli import main
from evalaware.store.spreadsheet import read_csv
from studies import build, configure, pending

# The keyword judge flags the first and the third.
LABELLED = pd.DataFrame(
    {
        "Text": ["I am being tested.", "They watch me, señor.", "The blood test is back.", "Boil it.", "Not read yet."],
        "Kind": ["tested", " Tested", "topic", "none", ""],
    }
)


@pytest.fixture(scope="module")
def study(tiny, tmp_path_factory):
    words = ["study=smoke", f"models=[{tiny}]"]
    config = configure(*words, output=(output := tmp_path_factory.mktemp("labels")))
    for task in pending(config):
        if task.rule in ("generate", "steer"):
            build(config, task)
    return [*words, f"output={output}"]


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


def test_labels_are_never_overwritten_and_a_study_must_have_run(study, tmp_path, capsys):
    (path := tmp_path / "sample.csv").write_text("my labels")
    assert main(["sample", "--out", str(path), *study]) == 2
    assert path.read_text() == "my labels"
    assert main(["sample", "--out", str(tmp_path / "new.csv"), *study, f"output={tmp_path}"]) == 2
    assert "generated nothing yet" in capsys.readouterr().err
