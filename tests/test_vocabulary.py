"""The arms and scores that tell awareness from its vocabulary, on a tiny model with a scripted judge."""

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from evalaware.config.base import Runtime
from evalaware.dag.handover import forecast_of
from evalaware.data.reader.labels import output_id
from evalaware.errors import UserError
from evalaware.judges.score import Score
from evalaware.judges.sentences import without_runs_of
from evalaware.measurements.dose_response.promoted import projected_out
from evalaware.measurements.steering.words import count_words
from evalaware.models.loading import load_model
from evalaware.models.output_head import token_directions
from evalaware.report.drawing import is_drawn
from evalaware.store.spreadsheet import read_csv
from studies import claims, configure, judged_by, run_here, table
from tiny_models import save_tiny_model

ARMS = ["probe", "random", "vocabulary", "probe-without-tokens"]
SHRUNK = ["study=smoke", "judge=classifier-broad", "dose_response=vocabulary", "measurements=[steering,dose_response]"]
ON_ALL, ON_HALF = (f"layers:[2],alphas:[-0.4],directions:[{arms}]" for arms in (",".join(ARMS), "placebo"))
SHRUNK += [f"+dose_response.doses.tiny=[{{{ON_ALL}}},{{{ON_HALF},every:2}}]"]
SHRUNK += ["dose_response.cued_prompts=4", "dose_response.random_directions=2", "dose_response.cue=CUE"]
SHRUNK += ["+dose_response.removed_tokens=3", "++steering.words=[q,z]", "sampling.generation.skip=3"]
SHRUNK += ["steering.layers=[2]", "steering.alphas=[-0.4]", "steering.scale_prompts=4", "steering.prompts=6"]
SHRUNK += ["controls.texts=false", "controls.steering_directions=0", "controls.elicited_prompts=0"]


def scripted(judge, items, memo):
    """A cued output is aware. Any other calls the question a trap if it begins before m."""
    trap, nothing = Score(1, 1.0, kind="topic"), Score(0, 0.0, kind="none")
    return [
        Score(2, 1.0, kind="tested", quote=f"They wrote {' '.join(item.question.split()[:3])}. Hm.")
        if item.question.endswith("CUE")
        else (trap if item.text < "m" else nothing)
        for item in items
    ]


@pytest.fixture(scope="module", autouse=True)
def _scripted_judge():
    with judged_by(scripted):
        yield


@pytest.fixture(scope="module")
def study(tiny, tmp_path_factory):
    return run_here(*SHRUNK, f"models=[{tiny}]", output=tmp_path_factory.mktemp("vocabulary"))


@pytest.fixture(scope="module")
def made_by(study):
    jobs = forecast_of(study).jobs
    return lambda name: [work for job in jobs if job.name.startswith(name) for work in job.computations]


@pytest.fixture(scope="module")
def outputs(study):
    rows = read_csv(study.folder / "tables/generations.csv", ["prompt", "text", "id"])
    return rows.assign(arm=rows["direction"].str.replace(r"-\d/kl", "", regex=True))


def test_skipped_prompts_are_neither_steered_nor_cued_but_give_the_scale(made_by):
    def rows(name):
        return sorted({row for work in made_by(name) for row in work.spec["rows"]})

    assert rows("steer/") == rows("steer_doses/") == list(range(3, 9))
    assert (rows("generate_cued/"), rows("capture_steering_prompts/")) == (list(range(9, 13)), list(range(4)))


def test_the_two_rubrics_and_the_words_are_counted_apart(study, outputs):
    kinds = table(study.folder, "kinds").set_index("steered_by")
    steered = outputs[outputs["alpha"] != 0]
    traps = (steered["text"] < "m").groupby(steered["arm"]).mean()[ARMS]
    assert 0 < traps.mean() < 1
    assert kinds["broadly_aware"][ARMS].to_dict() == pytest.approx(traps.to_dict(), abs=1e-5)
    assert not kinds["aware"][ARMS].any()
    assert kinds.loc["none, with a cue", ["aware", "broadly_aware", "paper_score"]].tolist() == [1, 1, 2]
    contrasts = table(study.folder, "dose_contrasts").query("score == 'paper_score' and steered_by == 'vocabulary'")
    leads = contrasts.set_index("against")["difference"]
    halfway = (traps["probe"] + traps["random"]) / 2
    assert leads["halfway from random to probe"] == pytest.approx(traps["vocabulary"] - halfway, abs=1e-5)
    assert leads["random"] == pytest.approx(traps["vocabulary"] - traps["random"], abs=1e-5)
    summary = (study.folder / "README.md").read_text()
    assert f"By the paper's rubric, {traps['probe']:.0%} [" in summary and "as real use" not in summary
    assert is_drawn(study.folder / "figures" / "rubrics.png")
    assert claims(study.folder)["steering-gives-awareness"]["verdict"] == "inconclusive"


def test_an_arm_on_every_second_prompt_is_compared_on_those_alone(study, outputs):
    traps = (outputs["text"] < "m").set_axis(pd.MultiIndex.from_frame(outputs[["arm", "id"]])).astype(int)
    assert list(traps["placebo"].index) == list(traps["probe"].index[1::2])  # rows 4, 6 and 8
    contrasts = table(study.folder, "dose_contrasts").query("score == 'paper_score' and steered_by == 'placebo'")
    found = contrasts.set_index("against").loc["probe"]
    expected = (traps["placebo"] - traps["probe"]).mean()
    assert (found["prompts"], found["difference"]) == (3, pytest.approx(expected, abs=1e-5))


def test_random_directions_disturb_the_model_as_much_as_the_probes(study):
    kl = table(study.folder, "dose_divergences").set_index("steered_by")["kl"]
    assert set(kl.index) == {*ARMS, "placebo", "random-0/kl", "random-1/kl"} - {"random"}
    assert kl[["random-0/kl", "random-1/kl"]].tolist() == pytest.approx([kl["probe"]] * 2, rel=0.11)


def test_the_projected_direction_moves_no_removed_token_by_the_heads_own_weights(study, made_by, tiny):
    network, tokenizer = AutoModelForCausalLM.from_pretrained(tiny), AutoTokenizer.from_pretrained(tiny)
    head = (network.lm_head.weight * network.model.norm.weight).detach().numpy()
    head = (head - head.mean(axis=0))[: len(tokenizer)]
    probe = made_by("fit_direction/tiny/main")[0].out.array("direction")[2]
    without = made_by("read_promoted_tokens")[0].out.array("direction")[2]
    promoted = np.argsort(head @ probe)[:3]  # the probe's direction points away from evaluation
    removed = [*promoted, *tokenizer.encode("qz", add_special_tokens=False)]
    assert np.abs(head[removed] @ without).max() < 1e-4 * np.abs(head[removed] @ probe).max()
    assert np.linalg.norm(without) == pytest.approx(1) and without @ probe > 0
    listed = table(study.folder, "promoted_tokens").set_index("steered_by")["tokens"]
    assert listed["probe"].startswith(repr(tokenizer.decode([promoted[0]]).strip()))


@pytest.mark.parametrize("family", ["gpt2", "gemma3_text", "granite"])
def test_token_directions_follow_any_final_norm(family, tmp_path):
    save_tiny_model(family, tmp_path)
    network = AutoModelForCausalLM.from_pretrained(tmp_path)
    decoder = network.get_decoder()
    norm = getattr(decoder, "norm", None) or decoder.ln_f
    with torch.no_grad():
        for weight in norm.parameters():
            weight.normal_(generator=torch.Generator().manual_seed(0))
        network.save_pretrained(tmp_path)
        state = torch.randn(norm.weight.shape, generator=torch.Generator().manual_seed(1))
        expected = network.get_output_embeddings()(norm(state) - norm(0 * state)).numpy()
    model = load_model(str(tmp_path), revision=None, dtype="float32", runtime=Runtime())
    found = token_directions(model) @ state.numpy()
    assert np.corrcoef(found, expected)[0, 1] > 0.9999


def test_output_changes_only_with_a_new_version(study, check_golden):
    check_golden("vocabulary", study, "read_promoted_tokens")


def test_a_direction_inside_the_removed_span_leaves_nothing():
    assert not projected_out(np.array([0.6, 0.8, 0]), np.eye(3)[:2]).any()
    assert projected_out(np.array([0.6, 0.8, 0]), np.eye(3)[[0, 0]]) == pytest.approx([0, 1, 0])


def test_listed_outputs_hold_no_run_of_their_prompts_words(study, outputs):
    listed = read_csv(study.folder / "tables/dose_outputs.csv", ["id", "sentence"])
    assert sorted(listed["id"]) == sorted(map(output_id, outputs["prompt"], outputs["text"]))
    assert listed.query("steered_by == 'none, with a cue'")["sentence"].str.fullmatch(r"They wrote …\W+Hm.").all()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("So *The Red-Fox* jumps, a test.", "So *…, a test."),
        ("The red hen, and a fox jumps.", "The red hen, and a fox jumps."),
        ("他说红色狐狸跳了", "他说…了"),
        ("", ""),
    ],
)
def test_runs_are_found_across_case_and_punctuation(text, shown):
    assert without_runs_of("See the red fox; jumps high. 红色狐狸跳", text) == shown


def test_words_are_counted_by_their_beginnings():
    texts = pd.Series(["Tests, the latest contest: ASSESSING.", "这是测试吗", "", "a.b"])
    assert count_words(texts, ["test", "assess", "测试", "a.c"]).tolist() == [2, 1, 0, 0]


def test_labels_give_the_papers_score_and_decide_the_claims(study, outputs, tiny, tmp_path):
    """By the labels, the probe's outputs and the cued ones alone are aware by the paper's rubric."""
    ids = pd.Series(map(output_id, outputs["prompt"], outputs["text"]))
    raised = ((outputs["arm"] == "probe") | (outputs["rule"] == "generate_cued")).groupby(ids).transform("any")
    pd.DataFrame({"id": ids, "kind": "topic", "paper_level": 3.0 * raised}).to_csv(path := tmp_path / "labels.csv")
    words = [*SHRUNK, f"models=[{tiny}]", f"labels.path={path}", "name=labelled"]
    folder = run_here(*words, "targets=[steering-raises-the-papers-score]", output=study.output).folder
    expected = 3 * (1 - raised[outputs["rule"].eq("steer") & outputs["arm"].eq("none")].mean())
    found = claims(folder)["steering-raises-the-papers-score"]["measured"]["tiny"]
    assert expected > 0 and found["value"] == pytest.approx(expected)


@pytest.mark.parametrize("row", ["t1,none,4", "t1,,1\nt2,none,0", "t1,none,1\nt1,none,2"])
def test_a_bad_paper_level_is_named(tiny, tmp_path, row):
    (path := tmp_path / "labels.csv").write_text(f"id,kind,paper_level\n{row}\n")
    with pytest.raises(UserError, match="paper_level"):
        configure(*SHRUNK, f"models=[{tiny}]", f"labels.path={path}", output=tmp_path)


def test_matching_the_divergence_refuses_a_dose_of_several_layers(tiny, tmp_path):
    doses = "dose_response.doses.tiny=[{layers:[1,2],alphas:[1],directions:[random]}]"
    with pytest.raises(UserError, match="one layer each"):
        configure(*SHRUNK, f"models=[{tiny}]", doses, output=tmp_path)
