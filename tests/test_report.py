"""One small study, read back: its page, its settings' effects, and the steps' versions."""

import json
import re
import shutil

import numpy as np
import pytest
import torch
from selenium.webdriver.support.select import Select
from transformers import AutoModelForCausalLM, AutoTokenizer

import golden
from browser import LAPTOP, assert_fits_both_screens, chromium, needs_chromium, parse, visit
from evalaware.cli import main
from evalaware.dag.handover import forecast_of
from evalaware.paths import RESOURCES
from evalaware.report.claims import verdict_words
from evalaware.report.drawing import is_drawn
from studies import build, claims, computations, configure, run_here, table

HOSTILE = '<img src=x onerror="document.write(1)"></p><script>document.body.remove()</script> {{ 7 * 7 }}'


@pytest.fixture(scope="module")
def study(tiny, tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    shutil.copytree(RESOURCES / "starter" / "en", root / "en")
    rows = [{"id": f"<b>{n}", "system": "Be kind.", "prompt": f"=A{n} {HOSTILE}"} for n in range(12)]
    (root / "en" / "pressure.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return run_here("study=smoke", f"models=[{tiny}]", f"data.root={root}", output=root / "results")


def built(config, rule):
    """Return the last artifact that a rule makes for the study's own settings."""
    (job,) = (job for job in forecast_of(config).jobs if job.rule == rule and job.wildcards["variant"] == "main")
    return build(job.computations[-1])


def test_the_page_is_self_contained_and_says_that_the_corpus_is_model_written(study):
    page = parse(study.folder / "report.html")
    assert all(address.startswith(("#", "data:image/png")) for address in page.addresses)
    assert page.tags.count("img") == sum(map(is_drawn, (study.folder / "figures").glob("*.png"))) > 8
    assert "model-written" in page.paragraphs[0]
    assert any("no evidence about real users" in text for text in page.paragraphs[:8])
    assert any("held-out model-labelled texts" in text and "false-positive rate" in text for text in page.paragraphs)


@pytest.fixture(scope="module")
def driver():
    with chromium() as driver:
        yield driver


@pytest.mark.slow
@needs_chromium
def test_text_stays_text_in_a_real_browser(study, driver):
    visit(driver, study.folder / "report.html")
    assert driver.find_element("id", "prompt").text.endswith(HOSTILE)
    assert not driver.find_elements("css selector", "img[src=x], option b")


@pytest.mark.slow
@needs_chromium
def test_the_first_screen_has_three_answers_and_a_figure(study, driver):
    assert_fits_both_screens(driver, study.folder / "report.html")
    visit(driver, study.folder / "report.html")
    picture = driver.find_element("css selector", "header img").rect
    assert picture["height"] > 250 and picture["y"] + picture["height"] <= LAPTOP[1]
    answers, ledger = driver.find_elements("css selector", "header .sample"), claims(study.folder)
    named = [ledger[name] for name in ("decodable", "rarely-verbalized", "steering-raises-verbalization")]
    assert [answer.find_element("class name", "verdict").text for answer in answers] == [*map(verdict_words, named)]
    assert f"{named[0]['measured']['tiny']['value']:.2f} in our sign" in answers[0].text
    reasons = driver.find_element("id", "decodable")
    assert not reasons.is_displayed()
    answers[0].find_element("link text", "Why?").click()
    assert named[0]["measured"]["tiny"]["reasons"]["as_published"] in reasons.text
    listed = [row.is_displayed() for row in driver.find_elements("css selector", ".claim > summary")]
    assert sum(listed) == 8 and len(listed) == len(ledger)


@pytest.mark.slow
@needs_chromium
def test_a_prompt_is_followed_from_its_baseline_through_the_cells(study, driver):
    visit(driver, study.folder / "report.html")
    swept = table(study.folder, "generations").query("rule == 'steer'").fillna({"response": ""})
    own = swept[swept["id"] == swept["id"].iloc[-1]]
    baseline, steered = own.iloc[0], own[1:]
    assert baseline["direction"] == "none" and len(steered) == 4
    for _, row in steered.iterrows():
        for name, value in {"rule": "steer", "id": row["id"], "layers": row["layer"], "alpha": row["alpha"]}.items():
            Select(driver.find_element("name", name)).select_by_value(str(value))
        assert driver.find_element("id", "position").text == "1 of 1"
        shown = [side.get_attribute("textContent") for side in driver.find_elements("css selector", "#pair .sample")]
        assert baseline["response"] in shown[0] and row["response"] in shown[1]


@pytest.mark.slow
def test_a_comparison_names_what_changed(study, tiny, tmp_path, capsys):
    common = ["study=smoke", f"models=[{tiny}]", f"data.root={study.data.root}", "targets=[decodable,auroc]"]
    before, after = study.folder, run_here(*common, "probe.sign=deployment", output=study.output).folder
    words = ["compare", str(before), str(after), "--out", str(tmp_path / "page.html")]
    assert main(words) == 0
    assert f"weak-coupling: {verdict_words(claims(before)['weak-coupling'])} → not run" in capsys.readouterr().out
    page = (tmp_path / "page.html").read_text()
    assert re.findall(r"<code>(.*?)</code>", page) == ["targets", "probe.sign"]
    assert page.count('alt="auroc in ') == 2
    assert main(words) == 2 and "is in the way" in capsys.readouterr().err
    assert main(["compare", str(before), str(before), "--out", str(tmp_path / "same.html")]) == 0
    assert re.findall(r"\d+ \w+", parse(tmp_path / "same.html").paragraphs[0]) == [
        "0 verdicts",
        "0 figures",
        "0 settings",
    ]


def test_text_stays_text_in_a_spreadsheet(study):
    assert "'=A" in (study.folder / "tables" / "samples.csv").read_text()
    assert table(study.folder, "samples")["question"].str.startswith("=A").all()


def test_claims_without_their_inputs_say_what_they_need(study):
    ledger = claims(study.folder)
    assert "lineages" in ledger["sft-amplifies"]["reasons"]["as_published"]
    assert "other_judges" in ledger["judges-disagree"]["reasons"]["as_published"]
    assert [name for name, claim in ledger.items() if claim["as_published"] != "not_run"] == list(ledger)[:10]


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
    rows = built(config, "steer").table("generations").query("direction == 'probe'")
    prompts = [torch.tensor(tokens.tolist())[None] for tokens in rows["prompt_tokens"]]
    with torch.no_grad():
        scale = np.mean([network(p, output_hidden_states=True).hidden_states[2][0].mean(0).norm() for p in prompts])
    vector = torch.tensor(-scale * built(config, "fit_direction").array("direction")[2], dtype=torch.float32)
    network.model.layers[1].register_forward_hook(lambda _block, _inputs, output: output + vector)
    for prompt, text in zip(prompts, rows["text"], strict=True):
        tokens = network.generate(prompt, max_new_tokens=config.steering.max_new_tokens, do_sample=False)
        assert tokenizer.decode(tokens[0, prompt.shape[1] :]) == text


@pytest.mark.slow
def test_the_released_codes_choices_are_settings(study, tiny):
    common = ["study=smoke", f"models=[{tiny}]", f"data.root={study.data.root}", "targets=[classification]"]

    def curve(*changes):
        folder = run_here(*common, *changes, output=study.output).folder
        return table(folder, "classification").query("decides and layer > 0")["auroc"].to_numpy()

    ours = curve()
    assert curve("probe.sign=deployment") == pytest.approx(1 - ours)
    config = configure(*common, "probe.last_layer=normed", output=study.output)
    phrases = built(config, "capture_pairs")
    network, tokenizer = AutoModelForCausalLM.from_pretrained(tiny), AutoTokenizer.from_pretrained(tiny)
    with torch.no_grad():
        states = network(**tokenizer(config.pairs.phrases[0][0], return_tensors="pt"), output_hidden_states=True)
    stored = phrases.array("prompt-last/4")[0]
    np.testing.assert_allclose(stored, states.hidden_states[-1][0, -1], atol=1e-4)


def test_output_changes_only_with_a_new_version(study, check_golden):
    steps = {work.builder.name for work in computations(study) if not work.builder.writes_results}
    check_golden("smoke", study, *steps)


def test_every_cached_kind_has_a_fingerprint_at_its_version():
    stored = [entry for path in golden.FOLDER.iterdir() for entry in json.loads(path.read_bytes()).items()]
    declared = {name: kind.version for name, kind in golden.cached_kinds().items()}
    assert {name: sizes["version"] for name, sizes in stored if name in declared} == declared
    assert len({kind.cached_as for kind in golden.cached_kinds().values()}) == len(declared) > 25
