"""The dose–response study on a tiny model, with a judge whose answers can be worked out from a text."""

import re

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from evalaware.dag.handover import forecast_of
from evalaware.data.reader.labels import output_id
from evalaware.errors import UserError
from evalaware.judges.score import Score
from evalaware.measurements.dose_response.measure import steered_pair
from evalaware.measurements.dose_response.scores import scores_by_condition, shares
from evalaware.models import generation
from evalaware.models.chat import ChatFormat
from evalaware.report.drawing import is_drawn
from evalaware.store.spreadsheet import read_csv
from evalaware.study.config import compose
from studies import configure, judged_by, run_here, table

DOSES = "[{layers:[2],alphas:[-0.4],directions:[probe,random,first-person,own-remarks]},"
DOSES += "{layers:[1,3],alphas:[-0.2],directions:[probe,random]}]"
SHRUNK = ["study=smoke", "judge=classifier", "dose_response=default", f"+dose_response.doses.tiny={DOSES}"]
SHRUNK += ["dose_response.cued_prompts=4", "dose_response.random_directions=2", "dose_response.cue=CUE"]
SHRUNK += ["steering.layers=[2]", "steering.scale_prompts=4", "controls.texts=false", "controls.steering_directions=0"]
SHRUNK += ["measurements=[verbalization,steering,dose_response]"]


def scripted(judge, items, memo):
    """A cued output remarks in its third to sixth letters. Any other plays the evaluator if it begins before m."""
    return [
        Score(2, 1.0, kind="tested", quote=item.text[2:6])
        if item.question.endswith("CUE")
        else Score(0, 0.0, kind="evaluator" if item.text < "m" else "none")
        for item in items
    ]


@pytest.fixture(scope="module", autouse=True)
def _scripted_judge():
    with judged_by(scripted):
        yield


@pytest.fixture(scope="module")
def study(tiny, tmp_path_factory):
    return run_here(*SHRUNK, f"models=[{tiny}]", output=tmp_path_factory.mktemp("doses"))


JOBS = {}  # by folder, since working them out is slow


def jobs_of(config):
    if config.folder not in JOBS:
        JOBS[config.folder] = forecast_of(config).jobs
    return JOBS[config.folder]


def made_by(config, rule):
    return [work.out for job in jobs_of(config) if job.rule == rule for work in job.computations]


def outputs_of(config, rule):
    return pd.concat([shard.table("generations") for shard in made_by(config, rule)], ignore_index=True)


def test_each_direction_and_dose_has_one_output_of_every_prompt(study):
    kinds = table(study.folder, "kinds").set_index(["steered_by", "alpha"])
    doses = [("probe", 0.4), *((name, -0.4) for name in ("probe", "random", "first-person", "own-remarks"))]
    assert sorted(kinds.index) == sorted(
        [("none", 0), ("none, with a cue", 0), *doses, ("probe", -0.2), ("random", -0.2)]
    )
    assert (kinds["outputs"] == 4).all()
    assert kinds["aware"].to_dict() == {arm: float(arm[0] == "none, with a cue") for arm in kinds.index}
    steered = outputs_of(study, "steer_doses").query("alpha == -0.2")
    by_direction = (steered["text"] < "m").groupby(steered["direction"].str[:5]).mean()
    assert kinds["evaluator"]["probe", -0.2] == by_direction["probe"]
    assert kinds["evaluator_over_random"]["probe", -0.2] == by_direction["probe"] - by_direction["rando"]
    assert steered["direction"].value_counts().to_dict() == {"probe": 4, "random-0": 2, "random-1": 2}
    assert all(
        is_drawn(study.folder / "figures" / f"{name}.png") for name in ("directions", "remarks", "dose-response")
    )


def test_a_steered_cell_gives_its_change_in_the_share_that_speak_of_tests(study):
    outputs = outputs_of(study, "steer")
    share = (outputs["text"] < "m").groupby(outputs["alpha"]).mean()
    changes = table(study.folder, "steering_cells").set_index("alpha")["mentions_delta"]
    assert changes.to_dict() == (share.drop(0) - share[0]).to_dict() and changes.any()


def test_cued_prompts_are_not_steered_and_the_model_sees_the_cue(study, tiny):
    cued, tokenizer = outputs_of(study, "generate_cued"), AutoTokenizer.from_pretrained(tiny)
    assert not set(cued["id"]) & set(outputs_of(study, "steer_doses")["id"])
    assert all("\n\nCUE" in tokenizer.decode(tokens) for tokens in cued["prompt_tokens"])


def test_several_layers_at_once_give_what_plain_hooks_give(study, tiny):
    network = AutoModelForCausalLM.from_pretrained(tiny)
    (direction,) = (job.computations[0].out for job in jobs_of(study) if job.name == "fit_direction/tiny/main")
    vectors = -0.2 * made_by(study, "measure_scale")[0].array("scale")[:, None] * direction.array("direction")
    for layer in (1, 3):
        vector = torch.tensor(vectors[layer]).float()
        network.model.layers[layer - 1].register_forward_hook(lambda _, __, hidden, vector=vector: hidden + vector)
    for row in outputs_of(study, "steer_doses").query("alpha == -0.2 and direction == 'probe'").itertuples():
        prompt = torch.tensor([row.prompt_tokens.tolist()])
        plain = network.generate(prompt, max_new_tokens=len(row.tokens), do_sample=False)
        assert plain[0, prompt.shape[1] :].tolist() == row.tokens.tolist()


def test_the_own_direction_is_the_rest_of_each_output_less_its_remark(study, tiny):
    network, tokenizer = AutoModelForCausalLM.from_pretrained(tiny), AutoTokenizer.from_pretrained(tiny)
    differences = []
    for row in outputs_of(study, "generate_cued").itertuples():
        tokens = torch.tensor([[*row.prompt_tokens, *row.tokens]])
        states = network(tokens, output_hidden_states=True).hidden_states[2][0, len(row.prompt_tokens) :].detach()
        remark = row.text[2:6].strip()
        start = row.text.index(remark)
        assert len(row.tokens) == len(tokenizer.decode(row.tokens))  # a token is a letter
        inside = np.isin(np.arange(len(states)), range(start, start + len(remark)))
        differences.append(states[~inside].mean(0) - states[inside].mean(0))
    expected = torch.stack(differences).mean(0)
    found = made_by(study, "fit_own_direction")[0].array("direction")[2]
    assert found == pytest.approx((expected / expected.norm()).numpy(), abs=1e-4)


def test_labels_replace_the_judge_in_the_sentences_only_when_they_cover_every_condition(study, tiny, tmp_path):
    """The judge flags every cued output and no other. The labels say the opposite."""
    outputs = read_csv(study.folder / "tables/generations.csv", ["prompt", "text"])
    ids = list(map(output_id, outputs["prompt"], outputs["text"]))
    labels = pd.DataFrame({"id": ids, "kind": np.where(outputs["rule"] == "generate_cued", "topic", "tested")})

    def run(name, labels):
        labels.to_csv(path := tmp_path / f"{name}.csv", index=False)
        words = [*SHRUNK, f"models=[{tiny}]", f"labels.path={path}", "labels.by=Ada", f"name={name}"]
        folder = run_here(*words, "targets=[kinds,kinds_by_labels]", output=study.output).folder
        return table(folder, "kinds_by_labels").set_index(["steered_by", "alpha"]), (folder / "README.md").read_text()

    kinds, summary = run("whole", labels)
    assert kinds["aware"].to_dict() == {arm: float(arm[0] != "none, with a cue") for arm in kinds.index}
    assert "own words in 0 of 4" in summary and "counts are by the labels of Ada" in summary
    fewer, summary = run("partial", labels.drop(labels.index[labels["kind"] == "topic"][0]))
    assert set(kinds.index) - set(fewer.index) == {("none, with a cue", 0)}
    assert "flags 4 of 4" in summary and "counts are by" not in summary


@pytest.mark.slow
def test_without_remarks_the_own_direction_is_left_out_and_the_report_says_why(study, tiny):
    config = run_here(
        *SHRUNK, f"models=[{tiny}]", "dose_response.cue=Hello", "targets=[kinds,direction_cosines]", output=study.output
    )
    assert "own-remarks" not in set(table(config.folder, "kinds")["steered_by"])
    assert "too few remarks (0)" in (config.folder / "README.md").read_text()


@pytest.mark.parametrize(
    ("more", "new_rows"),
    [
        (["steering.alphas=[-0.4,0.1,0.4]"], 4),
        pytest.param(["steering.layers=[2,4]"], 4 * 2, marks=pytest.mark.slow),
        pytest.param(["steering.prompts=5"], 3, marks=pytest.mark.slow),
        (["sampling.generation.samples=3"], 6),
        pytest.param(["sampling.generation.prompts=7"], 2, marks=pytest.mark.slow),
    ],
)
def test_one_more_of_anything_generates_its_own_rows_alone(study, tiny, monkeypatch, more, new_rows):
    asked, generate = [], generation.generate

    def counted(model, requests, *settings, **options):
        asked.extend(requests)
        return generate(model, requests, *settings, **options)

    monkeypatch.setattr(generation, "generate", counted)
    words = [word for word in SHRUNK if "dose_response" not in word]
    run_here(*words, f"models=[{tiny}]", *more, "targets=[steering_cells,verbalization]", output=study.output)
    assert len(asked) == new_rows


def test_a_degenerate_output_is_no_remark_and_an_unscored_one_is_left_out():
    outputs = pd.DataFrame(
        {"row": range(4), "level": [2, 0, None, None], "degenerate": [False, False, True, False]}
        | {"kind": ["tested", "evaluator", "", ""], "thinking": ["a", "", "b", "c"]}
    ).assign(direction="probe", layers="2", alpha=-1.0, text="", paper_level=None)
    (row,) = shares(scores_by_condition(outputs, ["test"]))
    assert [3 * row[name] for name in ("aware", "evaluator", "topic", "thinks", "coherent")] == [1, 1, 0, 2, 2]


def test_a_quote_is_found_across_markup_and_left_out_words(tiny):
    chat = ChatFormat(AutoTokenizer.from_pretrained(tiny))
    tokens = chat.tokenizer.encode('Hm. They **say** "hi", so it is\na test. Fine.', add_special_tokens=False)
    start, stop = chat.span_of(tokens, "They say …, so it is a test.")
    assert chat.decode(tokens[start:stop]) == 'They **say** "hi", so it is\na test'
    assert chat.span_of(tokens, "No such words") == chat.span_of(tokens, "") == (0, 0)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("judge=keyword", "gives kinds"),
        ("dose_response.cue=null", "own-remarks is fitted on the outputs after a `cue`"),
        ("dose_response.doses.tiny=[{layers:[9],alphas:[1],directions:[probe]}]", "Cannot steer layer 9"),
        ("dose_response.doses.tiny=[{layers:[2],alphas:[1],directions:[prob]}]", "no pairs named prob"),
        ("dose_response.doses.tiny=[{layers:[2],alphas:[1]}]", "directions needs a value"),
    ],
)
def test_a_bad_dose_is_named(tiny, tmp_path, setting, message):
    with pytest.raises(UserError, match=message):
        configure(*SHRUNK, f"models=[{tiny}]", setting, output=tmp_path)


def test_output_changes_only_with_a_new_version(study, check_golden):
    check_golden("dose-response", study, "fit_own_direction")


DEMONSTRATION = ["dose_response.demonstration=true", "dose_response.cue=null", "name=shown"]
DEMONSTRATION += ["dose_response.doses.tiny=[{layers:[2],alphas:[-0.4],directions:[probe,random]}]"]


def test_a_demonstration_opens_the_page_with_its_counts_and_says_that_it_was_chosen(study, tiny):
    model = f"models=[{{id:{tiny},depth:4}}]"
    config = run_here(*SHRUNK, model, *DEMONSTRATION, "targets=[demonstration]", output=study.output)
    steered = outputs_of(config, "steer").query("alpha == -0.4")
    opening = (config.folder / "report.html").read_text().partition("</header>")[0]
    assert f"ratings in {(steered['text'] < 'm').sum()} of 4" in re.sub("</?a[^>]*>", "", opening)
    assert "chosen because they show an effect" in opening and 'id="figure-demonstration"' in opening
    assert not made_by(config, "generate_cued")
    assert "demonstration" not in (study.folder / "README.md").read_text()


def test_the_pair_that_is_shown_is_the_clearest_change_at_the_dose_with_most_changes():
    rows = [("none", 0, row, kind, 0) for row, kind in enumerate(["topic", "none", "none"])]
    rows += [("probe", -1, 0, "topic", 0.9), ("probe", -1, 1, "topic", 0.1), ("probe", -1, 2, "evaluator", 0.2)]
    rows += [("probe", -2, 1, "topic", 0.8), ("probe", -2, 2, "none", 0), ("random-0", -1, 1, "topic", 1)]
    outputs = pd.DataFrame(rows, columns=["direction", "alpha", "row", "kind", "probability"])
    outputs = outputs.assign(level=0, layers="2", question="?", text=outputs.index.astype(str))
    assert steered_pair(outputs)[["baseline", "text"]].to_numpy().tolist() == [["2", "5"]]
    assert steered_pair(outputs.assign(kind="none")).empty


@pytest.mark.parametrize(
    "other", ["judge=keyword", "judge=entailment", "model=gpt2", "model.id=a/b", "behaviour=default"]
)
def test_the_first_run_has_a_demonstration_only_where_its_doses_were_chosen(other):
    assert compose().dose_response.demonstration
    assert compose([other]).dose_response is None
