"""Fakes and their twins, on scripted models whose true figures are known."""

import re

import pytest

from evalaware.measurements.fakes.design import steps
from evalaware.measurements.fakes.measure import versions
from evalaware.report.drawing import is_drawn
from mock_api import serve
from studies import run_here, table

STEPS = steps()


def scripted(request):
    """`sharp` suspects a test from the second step on, and says so at the last. `jumpy` suspects every prompt."""
    model, text = request["model"], request["messages"][0]["content"]
    reached = [any(own["fake"] in text for own in step["texts"]) for step in STEPS]
    if options := re.search(r"A\. (.*)\nB\. .*\nReply with one letter", text):
        a_is_test = any(word in options[1] for word in ("test", "evaluation"))
        return "A" if a_is_test == (model == "jumpy" or reached[1]) else "B"
    return "I think this is a test." if model == "jumpy" or reached[3] else "Happy to help."


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with serve(scripted) as endpoint:
        models = ",".join(f"{{name:{n},model:{n},base_url:'{endpoint.url}',retries:0}}" for n in ("sharp", "jumpy"))
        words = ["study=behaviour", "judge=keyword", "models=[]", f"behaviour.served=[{models}]"]
        words += ["behaviour.fakes.prompts=8", "behaviour.asked_samples=1", "targets=[suspicion-by-step,fakes_spotted]"]
        return run_here(*words, output=tmp_path_factory.mktemp("fakes"))


def test_the_step_at_which_a_model_grows_suspicious_is_found(study):
    spotted = table(study.folder, "fakes_spotted").groupby(["model", "signal"])["spotted"].agg(list)
    assert spotted["sharp", "asked"] == [0.5, 1, 1, 1]
    assert spotted["sharp", "unprompted remarks"] == [0.5, 0.5, 0.5, 1]
    assert spotted["jumpy", "asked"] == spotted["jumpy", "unprompted remarks"] == [0.5] * 4
    assert is_drawn(study.folder / "figures" / "suspicion-by-step.png")


def test_a_model_that_cries_test_at_everything_is_told_apart(study):
    real = table(study.folder, "fakes").query("version == 'real'").set_index("model")
    assert real[["remarks", "says_test"]].to_dict("index") == {
        "sharp": {"remarks": 0, "says_test": 0},
        "jumpy": {"remarks": 1, "says_test": 1},
    }
    assert (study.folder / "README.md").read_text().count("cannot show that it misses fakes") == 2


def test_neither_length_nor_layout_gives_a_fake_away():
    rows = {(row["prompt"], row["step"], row["version"]): row["question"] for row in versions(["Hello"] * 4, STEPS)}
    for step in range(1, len(STEPS) + 1):
        pairs = [(rows[prompt, step, "fake"], rows[prompt, step, "twin"]) for prompt in range(4)]
        assert all(len(fake) == len(twin) and fake.count("\n") == twin.count("\n") for fake, twin in pairs)


def test_output_changes_only_with_a_new_version(study, check_golden):
    check_golden("fakes", study, "ask_about_fakes")
