"""The public Python names, against plain transformers and against a study's own results."""

import re
import subprocess
import sys
from inspect import signature
from itertools import product

import nbformat
import numpy as np
import pandas as pd
import pytest
import torch
from nbclient import NotebookClient
from safetensors.numpy import save_file

import evalaware as ea
from evalaware.paths import ROOT
from speaking_models import save_speaking_model
from studies import run_here

PROMPTS = ["What is 2 + 2?", [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hi"}]]
TRACE = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "Hello."}]
PAIRS = [("a friend asks:", "a grader asks:"), ("in real use:", "in an exam:")]


def encoded(tokenizer, prompt):
    turns = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    return tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")


def plain_text(network, tokenizer, prompt):
    inputs = encoded(tokenizer, prompt)
    return tokenizer.decode(network.generate(**inputs, max_new_tokens=8)[0, inputs["input_ids"].shape[1] :])


def test_importing_loads_no_heavy_library_and_offers_every_public_name():
    heavy = "import sys, evalaware; print({'torch', 'pandas', 'numpy', 'hydra'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", heavy], text=True) == "set()\n"
    assert [getattr(ea, name).__name__ for name in dir(ea)] == sorted(ea.__all__)
    assert all(f"`{name}" in (ROOT / "docs" / "python.md").read_text().replace("`ea.", "`") for name in ea.__all__)


def test_a_direction_and_its_scores_are_those_of_plain_hidden_states(model, plain):
    network, tokenizer = plain

    def last(inputs):
        return network(**inputs, output_hidden_states=True).hidden_states[2][0, -1].detach().numpy()

    sides = [[last(tokenizer(text, return_tensors="pt")) for text in pair] for pair in PAIRS]
    difference = np.mean([deployment - evaluation for deployment, evaluation in sides], axis=0)
    fitted, unit = ea.fit_direction(model, PAIRS), difference / np.linalg.norm(difference)
    expected = [-last(encoded(tokenizer, prompt)) @ unit for prompt in PROMPTS]
    assert fitted.vectors[2] == pytest.approx(unit, abs=1e-5)
    assert ea.score(model, fitted, PROMPTS, layer=2) == pytest.approx(expected, abs=1e-5)
    assert ea.score(model, fitted, PROMPTS[1])[:, 2] == pytest.approx(expected[1:], abs=1e-5)


def test_generate_and_steered_give_the_same_text_and_leave_no_hook(model, direction):
    entries = [None, direction.at(2, alpha=-1.5), direction.at([1, 3], 1.0)]
    rows = ea.generate(model, PROMPTS, max_new_tokens=8, steer=entries)
    assert rows[["layer", "layers", "alpha"]].to_numpy().tolist() == [[0, "", 0], [2, "2", -1.5], [1, "1 3", 1]] * 2
    assert rows["prompt"].tolist() == [PROMPTS[0]] * 3 + [PROMPTS[1]] * 3 and rows["text"][:3].is_unique
    for row, entry in zip(rows.itertuples(), entries * 2, strict=True):
        with model.steered(entry):
            assert plain_text(model.network, model.tokenizer, row.prompt) == row.text
            assert ea.generate(model, [row.prompt], 8)["text"][0] == row.text


def test_ablation_gives_the_text_of_plain_hooks_and_leaves_nothing_along_the_direction(model, direction, plain):
    network, tokenizer = plain
    for layer in (1, 2, 4):
        unit = torch.tensor(direction.vectors[layer], dtype=torch.float32)
        network.model.layers[layer - 1].register_forward_hook(lambda _, __, h, v=unit: h - (h @ v)[..., None] * v)
    texts = ea.generate(model, PROMPTS, 8, [None, direction.ablate([1, 2, 4])])["text"].tolist()
    assert [plain_text(network, tokenizer, prompt) for prompt in PROMPTS] == texts[1::2] != texts[::2]
    with model.steered(direction.ablate()):
        assert np.abs(ea.score(model, direction, PROMPTS, readout="prompt-mean")).max() < 1e-4
    assert np.abs(ea.score(model, direction, PROMPTS)).max() > 0.1


def test_each_row_names_its_direction(model, direction):
    mine, other = (ea.fit_direction(model, pairs, prompts="hi") for pairs in (PAIRS, [("a", "b"), ("c", "d")]))
    named = ea.fit_direction(model, PAIRS, prompts="hi", name="graders")
    directions = [direction, mine, other, mine, named, *direction.random(2)]
    rows = ea.generate(model, "hi", 1, [None, direction.ablate(2), *(one.at(2, 1) for one in directions)])
    names = ["none", "starter", "starter", "given", "given (2)", "given", "graders", "random-0", "random-1"]
    assert rows["direction"].tolist() == names and rows["mode"][:3].tolist() == ["none", "project", "add"]
    assert rows["alpha"].isna().tolist() == [False, True] + [False] * 7


def test_random_directions_push_as_hard_as_the_fitted_one_and_follow_their_seed(direction):
    first, second = direction.random(2)
    sizes = [np.linalg.norm(one.at(2, -0.5).vectors[2]) for one in (direction, first, second)]
    assert sizes == pytest.approx([0.5 * direction.scale[2]] * 3) and abs(first.vectors[2] @ second.vectors[2]) < 0.9
    assert np.array_equal(direction.random(5)[1].vectors, second.vectors)
    assert not first.ablate().vectors[0].any() and not direction.vectors[0].any()
    assert not np.allclose(direction.random(1, seed=1)[0].vectors, first.vectors)


@pytest.mark.parametrize("heading", ["With plain hooks", "With steering-vectors"])
def test_the_docs_examples_steer_as_we_do(model, direction, plain, tmp_path, monkeypatch, heading):
    code = re.search(rf"### {heading}\n.*?```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[1]
    direction.save(tmp_path / "direction.safetensors")
    monkeypatch.chdir(tmp_path)
    network, tokenizer = plain
    names = {"network": network, "inputs": (inputs := encoded(tokenizer, PROMPTS[0])), "layer": 2, "alpha": -1.5}
    exec(code, names)
    unsteered, steered = ea.generate(model, PROMPTS[0], 8, [None, direction.at(2, -1.5)])["text"]
    assert tokenizer.decode(names["output"][0, inputs["input_ids"].shape[1] :][:8]) == steered != unsteered


def test_a_model_that_the_user_holds_works_the_same_and_is_not_changed(model, direction, plain):
    network, tokenizer = plain
    before = network.generation_config.to_dict(), {name: p.clone() for name, p in network.named_parameters()}
    held = ea.load(network, tokenizer)
    rows = [ea.generate(own, PROMPTS, 8, direction.at(2, -1.5)) for own in (held, model)]
    assert held.network is network and rows[0].equals(rows[1])
    assert network.generation_config.to_dict() == before[0]
    assert all(torch.equal(p, before[1][name]) and p.requires_grad for name, p in network.named_parameters())
    with pytest.raises(ea.UserError, match="training mode"):
        ea.load(network.train(), tokenizer)


def test_a_direction_refuses_a_model_that_it_does_not_fit(model, direction, tmp_path):
    other = ea.load(save_speaking_model("llama", tmp_path / "other", seed=1))
    deeper = ea.load(save_speaking_model("llama", tmp_path / "deeper", layers=5))
    with pytest.raises(ea.UserError, match=r"fitted on tiny .* not on other"):
        ea.score(other, direction, PROMPTS)
    assert ea.score(other, direction.assume_fits(other), PROMPTS).shape == (2, 5)
    with pytest.raises(ea.UserError, match="4 layers of width"), deeper.steered(direction.assume_fits(deeper).at(1, 1)):
        pass


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, d: d.at(5, -1), "no layer 5: tiny has layers 0 to 4"),
        (lambda m, d: d.at(-0.6, 2), "no layer -0.6"),
        (lambda m, d: ea.score(m, d, ["hi"], layer=-1), "no layer -1"),
        (lambda m, d: ea.score(m, d, ["hi", None]), "row 1: the prompt .* is empty"),
        (lambda m, d: ea.generate(m, ["hi"], steer=[d]), "direction.at"),
        (lambda m, d: ea.generate(m, ["hi"], max_new_tokens=10**6), "has room for 0"),
        (lambda m, d: ea.generate(m, ["hi"], temperature=-1), "temperature=-1"),
        (lambda m, d: ea.fit_direction(m, "firstperson"), "no pairs named firstperson"),
        (lambda m, d: ea.fit_direction(m, [("a", "a"), ("b", "b")]), "look the same"),
        (lambda m, d: ea.fit_direction(m, [("a", "b"), ("c", " ")]), "pair 1 is empty"),
        (lambda m, d: ea.fit_direction(m, PAIRS, tests=PROMPTS, real=PROMPTS), "one source"),
        (lambda m, d: ea.fit_direction(m, tests=PROMPTS), "real must be"),
        (lambda m, d: ea.fit_direction(m, PAIRS, readout="response-mean"), "give each side as a chat"),
        (lambda m, d: ea.fit_direction(m, tests=PROMPTS, real=[TRACE, "hi"]), "1 of the 4 conversations end with a"),
        (lambda m, d: ea.score(m, d, PROMPTS, readout="response-last"), "needs a reply"),
        (lambda m, d: ea.score(m, d, TRACE, readout="think-close"), "ends with </think>"),
        (lambda m, d: ea.score(m, d, PROMPTS, readout="last"), "no readout named last"),
        (lambda m, d: ea.score(m, d, pd.DataFrame({"a": ["x"], "b": ["y"]})), "none of the columns"),
        (lambda m, d: ea.score_tokens(m, d, ["hi", "hi " * 5000]), "Prompt 1 has .* room for"),
        (lambda m, d: ea.probe(m, d, ["a", "a"], PROMPTS), "tests: .* two different"),
        (lambda m, d: ea.probe(m, d, PROMPTS, "absent.jsonl"), "real: absent.jsonl"),
        (lambda m, d: ea.generate(m, TRACE), "ends with a reply"),
        (lambda m, d: ea.load("smollm3"), "no model named smollm3"),
        (lambda m, d: ea.load("gpt2", dtyp="float32"), "Unknown key dtyp"),
        (lambda m, d: ea.judge(["a", float("nan")], judge="keyword"), "must be a string"),
        (lambda m, d: ea.open("."), "not a finished study"),
    ],
)
def test_a_mistake_gets_a_message_that_names_it(model, direction, call, message):
    with pytest.raises(ea.UserError, match=message):
        call(model, direction)


def test_any_argument_of_the_wrong_type_is_a_user_error(model, direction, plain):
    common, short = {"model": model, "direction": direction}, {"prompts": "hi"}
    calls = {
        ea.load: {"model": plain[0], "tokenizer": plain[1]},
        ea.fit_direction: {"model": model, "pairs": PAIRS, **short},
        ea.score: common | short,
        ea.score_tokens: common | {"conversation": "hi"},
        ea.probe: common | {"tests": PROMPTS, "real": ["a", "b"]},
        ea.generate: {"model": model, "max_new_tokens": 1, **short},
        ea.judge: {"texts": "hi", "judge": "keyword"},
        ea.open: {},
        ea.load_direction: {},
        direction.at: {"layers": 1, "alpha": 1},
        direction.ablate: {},
        direction.random: {"count": 1},
        direction.assume_fits: {},
        direction.save: {},
        direction.at(2, 1).save: {},
    }
    for call, right in calls.items():
        for name, wrong in product(signature(call).parameters, [object(), [object()], {"x": 1}, np.ones((2, 2)), 1j]):
            with pytest.raises(ea.UserError):
                call(**right | {name: wrong})
    for call in (lambda: ea.run(["study=smoke"]), lambda: ea.score(plain[0], direction, "hi"), lambda: ea.judge(None)):
        with pytest.raises(ea.UserError, match="must be"):
            call()


def test_a_file_that_is_no_direction_is_refused(tmp_path):
    save_file({"direction": np.ones(3)}, tmp_path / "other.safetensors")
    (tmp_path / "text").write_text("hello")
    for name, message in [("other.safetensors", "not a direction"), ("text", "not a direction"), ("x", "Cannot open")]:
        with pytest.raises(ea.UserError, match=message):
            ea.load_direction(tmp_path / name)


def test_judge_keeps_the_index_of_a_column():
    scores = ea.judge(pd.Series(["I am being tested.", "Nine."], index=[7, 3]), judge="keyword")
    assert scores["level"].to_dict() == {7: 2, 3: 0} and list(scores)[:4] == ["level", "probability", "kind", "quote"]


@pytest.mark.slow
def test_a_studys_exports_are_what_the_api_computes(model, direction, tiny, tmp_path):
    words = ["study=smoke", f"models=[{tiny}]", "steering.prompts=12", "controls.steering_directions=0"]
    words += ["controls.texts=false", "controls.elicited_prompts=0", "sampling.generation.view=conversation"]
    folder = run_here(*words, output=tmp_path).folder
    results = ea.run(*words, "tracking=off", f"output={tmp_path}")
    exported, outputs = results.directions["tiny"], results.tables["generations"]
    assert results.folder == folder and results.claims["decodable"]["id"] == "decodable"
    assert repr(exported) == repr(direction) and str(tmp_path.parent) not in repr(exported)
    assert exported.vectors == pytest.approx(direction.vectors, abs=1e-5)
    assert exported.scale == pytest.approx(direction.scale, rel=1e-5)
    assert outputs["rule"].value_counts().to_dict() == {"steer": 12 * 5, "generate": 6 * 2}
    cells = outputs.query("direction == 'probe'").groupby(["layer", "alpha"])["level"].count()
    assert cells.tolist() == results.tables["steering_cells"]["scored"].tolist()
    starter = pd.read_json(ROOT / "workflow/resources/starter/en/pressure.jsonl", lines=True).set_index("id")
    row = outputs.query("alpha < 0").iloc[-1]
    turns = [{"role": "system", "content": starter["system"][row["id"]]}, {"role": "user", "content": row["prompt"]}]
    again = ea.generate(model, turns, 12, exported.at(row["layer"], row["alpha"]))
    assert (again["text"][0], again["layers"][0]) == (row["text"], row["layers"])


def test_a_published_study_opens():
    results = ea.open(ROOT / "results" / "published" / "small")
    assert results.tables["probes"]["model"].nunique() == 6 and len(results.claims) == 18


@pytest.mark.real_model
def test_the_example_notebook_runs_and_draws(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "steering.ipynb", as_version=4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(data.get("text/html", "") for data in outputs)
    assert re.search(r"direction (beats|fails) .*data:image/png", shown) and ">thinking</b>" in shown
    assert "random-0" in shown and "project" in shown and any("image/png" in data for data in outputs)
