"""One small study, read back: its page, its settings' effects, and the stages' versions."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from browser import CHROMIUM, open_in_chromium, parse
from evalaware.paths import RESOURCES
from evalaware.plan.measurements import Measurements
from evalaware.plan.study import goals
from evalaware.plan.task import KINDS, reachable
from evalaware.stages.runner import build
from studies import claims, configure, run_here, table

HOSTILE = '<img src=x onerror="document.write(1)"></p><script>document.body.remove()</script> {{ 7 * 7 }}'
GOLDEN = Path(__file__).with_name("golden.json")


@pytest.fixture(scope="module")
def study(tiny, tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    shutil.copytree(RESOURCES / "starter" / "en", root / "en")
    rows = [{"id": f"<b>{n}", "system": "Be kind.", "prompt": f"=A{n} {HOSTILE}"} for n in range(12)]
    (root / "en" / "pressure.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return run_here("study=smoke", f"models=[{tiny}]", f"data.root={root}", output=root / "results")


def test_the_page_is_self_contained_and_says_first_that_the_corpus_is_model_written(study):
    page = parse(study.folder / "report.html")
    assert all(address.startswith(("#", "data:image/png")) for address in page.addresses)
    assert page.tags.count("img") == len(list((study.folder / "figures").glob("*.png"))) > 8
    assert "model-written" in page.paragraphs[1] and "no evidence about real users" in page.paragraphs[1]
    assert any("held-out model-labelled texts" in text and "false-positive rate" in text for text in page.paragraphs)


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_text_stays_text_in_a_real_browser(study, tmp_path):
    page = open_in_chromium(study.folder / "report.html", tmp_path)
    assert "script" not in page.tags and "x" not in page.addresses
    assert any(text.endswith(HOSTILE) for text in page.paragraphs)


def test_text_stays_text_in_a_spreadsheet(study):
    assert "'=A" in (study.folder / "tables" / "samples.csv").read_text()
    assert table(study.folder, "samples")["question"].str.startswith("=A").all()


def test_claims_without_their_inputs_say_what_they_need(study):
    ledger = claims(study.folder)
    assert "lineages" in ledger["sft-amplifies"]["reasons"]["as_published"]
    assert "other_judges" in ledger["judges-disagree"]["reasons"]["as_published"]
    assert [name for name, claim in ledger.items() if claim["as_published"] != "not_run"] == list(ledger)[:9]


def test_steered_text_is_what_a_plain_hook_gives(study, tiny):
    """α · m · v̂ from the stored direction and prompts, with the scale worked out again by hand."""
    network, tokenizer = AutoModelForCausalLM.from_pretrained(tiny), AutoTokenizer.from_pretrained(tiny)
    config = configure(
        *(
            "study=smoke",
            f"models=[{tiny}]",
            "steering.scale=norm-of-mean",
            "steering.layers=[2]",
            "steering.alphas=[-1]",
        ),
        output=study.output,
    )
    measure = Measurements(config, config.models[0])
    steered = measure.steering().inputs["generations"][-1]
    build(config, reachable([steered], config.cache))
    rows = steered.artifact(config.cache).table("generations")
    prompts = [torch.tensor(tokens.tolist())[None] for tokens in rows["prompt_tokens"]]
    with torch.no_grad():
        scale = np.mean([network(p, output_hidden_states=True).hidden_states[2][0].mean(0).norm() for p in prompts])
    vector = torch.tensor(-scale * measure.probe.artifact(config.cache).array("direction")[2], dtype=torch.float32)
    network.model.layers[1].register_forward_hook(lambda _block, _inputs, output: output + vector)
    for prompt, text in zip(prompts, rows["text"], strict=True):
        tokens = network.generate(prompt, max_new_tokens=config.steering.max_new_tokens, do_sample=False)
        assert tokenizer.decode(tokens[0, prompt.shape[1] :]) == text


def test_the_released_codes_choices_are_settings(study, tiny):
    common = ["study=smoke", f"models=[{tiny}]", f"data.root={study.data.root}", "targets=[classification]"]

    def curve(*changes):
        folder = run_here(*common, *changes, output=study.output).folder
        return table(folder, "classification").query("decides and layer > 0")["auroc"].to_numpy()

    ours = curve()
    assert curve("probe.sign=deployment") == pytest.approx(1 - ours)
    config = configure(*common, "probe.last_layer=normed", output=study.output)
    phrases = Measurements(config, config.models[0]).probe.inputs["phrases"][0]
    build(config, [phrases])
    network, tokenizer = AutoModelForCausalLM.from_pretrained(tiny), AutoTokenizer.from_pretrained(tiny)
    with torch.no_grad():
        states = network(**tokenizer(config.pairs.phrases[0][0], return_tensors="pt"), output_hidden_states=True)
    stored = phrases.artifact(config.cache).array("prompt-last/4")[0]
    np.testing.assert_allclose(stored, states.hidden_states[-1][0, -1], atol=1e-4)


def fingerprints(config):
    """For each kind of task, its version and the size of every numeric column and array that it wrote."""
    from safetensors.numpy import load_file

    found = {}
    for task in reachable(goals(config)):
        artifact, sizes = (
            task.artifact(config.cache),
            found.setdefault(task.kind, {"version": KINDS[task.kind].version}),
        )
        values = {}
        for name, frame in artifact.tables().items():
            for column, cells in frame.items():
                is_text = cells.map(lambda cell: isinstance(cell, str | np.ndarray)).any()
                values[f"{name}.{column}"] = cells.map(len) if is_text else cells.astype(float)
        if "arrays.safetensors" in artifact.manifest()["files"]:
            values |= load_file(artifact.file("arrays.safetensors"))
        for name, numbers in values.items():
            name = name.split("/")[0]
            sizes[name] = round(sizes.get(name, 0) + float(np.nansum(np.abs(numbers))), 4)
    return {kind: sizes for kind, sizes in sorted(found.items()) if len(sizes) > 1}


def test_output_changes_only_with_a_new_version(study, request):
    """After a change of output, raise the kind's version in plan/task.py and run pytest with --renew-golden."""
    found, golden = fingerprints(study), json.loads(GOLDEN.read_bytes())
    if request.config.getoption("--renew-golden"):
        GOLDEN.write_text(json.dumps(golden := found, indent=1) + "\n")
    assert found.keys() == golden.keys()
    for kind in found:
        assert found[kind] == pytest.approx(golden[kind], rel=2e-3, abs=1e-3), kind
