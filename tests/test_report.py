"""One small study, read back: its page, its settings' effects, and the steps' versions."""

import json
import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import golden
from browser import CHROMIUM, open_in_chromium, parse
from evalaware.dag.plan import Plan
from evalaware.measurements.steering.sweep import judged_sweep
from evalaware.paths import RESOURCES
from evalaware.report.drawing import is_drawn
from evalaware.steps.capture import pair_activations
from evalaware.steps.directions import probe_direction
from evalaware.steps.subject import Subject
from studies import build, claims, configure, run_here, table

HOSTILE = '<img src=x onerror="document.write(1)"></p><script>document.body.remove()</script> {{ 7 * 7 }}'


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
    assert page.tags.count("img") == sum(map(is_drawn, (study.folder / "figures").glob("*.png"))) > 8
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
    subject = Subject(config, config.models[0])
    rows = build(config, judged_sweep(subject)["generations"][-1]).table("generations")
    prompts = [torch.tensor(tokens.tolist())[None] for tokens in rows["prompt_tokens"]]
    with torch.no_grad():
        scale = np.mean([network(p, output_hidden_states=True).hidden_states[2][0].mean(0).norm() for p in prompts])
    vector = torch.tensor(-scale * build(config, probe_direction(subject)).array("direction")[2], dtype=torch.float32)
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
    phrases = build(config, pair_activations(Subject(config, config.models[0]), config.pairs))
    network, tokenizer = AutoModelForCausalLM.from_pretrained(tiny), AutoTokenizer.from_pretrained(tiny)
    with torch.no_grad():
        states = network(**tokenizer(config.pairs.phrases[0][0], return_tensors="pt"), output_hidden_states=True)
    stored = phrases.array("prompt-last/4")[0]
    np.testing.assert_allclose(stored, states.hidden_states[-1][0, -1], atol=1e-4)


def test_output_changes_only_with_a_new_version(study, check_golden):
    kinds = {task.kind.build.__name__ for task in Plan(study).tasks.values() if not task.files}
    check_golden("smoke", study, *kinds)


def test_every_cached_kind_has_a_fingerprint_at_its_version():
    stored = [entry for path in golden.FOLDER.iterdir() for entry in json.loads(path.read_bytes()).items()]
    declared = {name: kind.version for name, kind in golden.cached_kinds().items()}
    assert {name: sizes["version"] for name, sizes in stored if name in declared} == declared
    assert len({kind.cached_as for kind in golden.cached_kinds().values()}) == len(declared) > 25
