"""The pages of the published studies, judged again from their tables: the first screen, links, tables and figures."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest

from browser import LAPTOP, PHONE, assert_fits_both_screens, chromium, needs_chromium, texts, visit
from evalaware.measurements import sections
from evalaware.measurements.probe.tables import primary_probe
from evalaware.report.claims import deciding_figure, verdict_words
from evalaware.report.measurement import as_text
from evalaware.report.page import MOST_ROWS, figure_of, report_page, table_view
from evalaware.study.about import on_scope
from evalaware.study.comparison import compare
from evalaware.study.prose import markdown_summary, prose
from evalaware.study.snapshot import stored_provenance
from stored import PUBLISHED, judged

STUDIES = ["medium", "small", "stability", "behaviour", "training", "situational", "silent", "reanalysis"]
SYMBOL = r"ΔJ|[α-ω]|\bJ\d*\b|\bAUROC\b|\bKL\b|\bSFT\b|\bp(?= [=<])"


def words_of(name, evidence=None, claims=None):
    _, stored, own = judged(name)
    return prose(evidence or stored, claims or own, stored_provenance(PUBLISHED / name))


def pictures_of(name):
    return {png.stem: png.read_bytes() for png in (PUBLISHED / name).glob("figures/*.png")}


def page_of(name, folder):
    config, evidence, _ = judged(name)
    page = report_page(evidence, sections(config), pictures_of(name), None, **words_of(name))
    (folder / "page.html").write_text(page, encoding="utf-8")
    return folder / "page.html"


def finding(name, topic, model):
    (answers,) = [own for question, own in words_of(name)["findings"].items() if topic in question]
    return next(text for subject, text, _ in answers if subject == model)


@pytest.fixture(scope="module")
def driver():
    with chromium() as driver:
        yield driver


@pytest.mark.slow
@needs_chromium
@pytest.mark.parametrize("name", STUDIES)
def test_the_first_screen_gives_each_verdict_its_sentence_and_explains_its_symbols(name, driver, tmp_path):
    visit(driver, page_of(name, tmp_path))
    screen, (terms,), words = " ".join(texts(driver, "header, .caution")), texts(driver, "#terms"), words_of(name)
    assert on_scope(judged(name)[0]) in screen and not re.search("supported|contradicted", screen)
    assert set(re.findall(SYMBOL, screen)) <= set(re.findall(rf"{SYMBOL}|\bp(?= is)", terms))
    for card, answer in zip(texts(driver, ".answer"), words["headlines"], strict=True):
        assert f"{verdict_words(answer['claim'])} {answer['claim']['deciding']['sentence']}" in card
    picture = driver.find_element("css selector", "header img").rect
    assert picture["y"] + min(picture["height"], 250) <= LAPTOP[1]
    summary = " ".join(re.findall(r"^- \*\*.*", markdown_summary(judged(name)[0], [], words), re.MULTILINE))
    assert set(re.findall(SYMBOL, summary)) <= set(re.findall(rf"{SYMBOL}|\bp(?= is)", " ".join(words["terms"])))


@pytest.mark.slow
def test_a_headline_leaves_every_interval_to_the_deciding_sentence():
    answers = [answer for name in STUDIES for answer in words_of(name)["headlines"]]
    assert len(answers) > 2 * len(STUDIES) and not any("[" in as_text(answer["more"]) for answer in answers)


@pytest.mark.parametrize(
    ("topic", "name"),
    [
        ("represent", "decodable"),
        ("go together", "weak-coupling"),
        ("steering change what it says", "steering-raises-verbalization"),
        ("training change", "verbalization-rises-after-sft"),
    ],
)
def test_a_finding_opens_with_its_claims_own_sentence(topic, name):
    (claim,) = [claim for claim in judged("medium")[2]["claims"] if claim["id"] == name]
    assert finding("medium", topic, "smollm2-360m").startswith(
        claim["measured"]["smollm2-360m"]["deciding"]["sentence"]
    )


def test_only_a_run_with_analogues_speaks_of_them():
    claims = judged("small")[2]["claims"]
    replicated = [claim | {"scope": "replication"} for claim in claims]
    assert words_of("small", claims={"claims": replicated})["scope"] == ""
    mixed = words_of("small", claims={"claims": replicated[:1] + claims[1:]})["scope"]
    assert "analogue" in mixed and mixed != words_of("small")["scope"]


def test_the_verdict_on_steering_names_its_direction_and_any_other_that_works():
    def steering(evidence):
        return words_of("medium", evidence)["headlines"][-1]

    evidence = judged("medium")[1]
    shares = evidence.tables["kinds_by_labels"]
    best = shares.loc[shares["aware_over_random"].idxmax()]
    answer = steering(evidence)
    assert "probe's direction" in answer["plainly"] and best["steered_by"] == "own-remarks"
    facts = [best["steered_by"], best["model"], f"{best['aware'] * best['outputs']:.0f} of {best['outputs']}"]
    assert all(fact in as_text(answer["more"]) for fact in facts)
    others = {name: evidence.tables[name].query("steered_by != 'own-remarks'") for name in ("kinds", "kinds_by_labels")}
    assert "another direction" not in as_text(steering(replace(evidence, tables=evidence.tables | others))["more"])


def test_a_finding_gives_the_auroc_in_both_signs():
    evidence, model = judged("medium")[1], "granite-3.3-2b"
    best, text = primary_probe(evidence, model, "test"), finding("medium", "represent", model)
    assert re.search(f"authors' code.*{best['reversed_auroc']:.2f}.*{best['auroc']:.2f} in our sign", text)
    probe = evidence.config.probe.model_copy(update={"sign": "deployment"})
    turned = words_of("medium", replace(evidence, config=evidence.config.model_copy(update={"probe": probe})))
    assert re.search("authors' code.*our sign", as_text(turned["headlines"][0]["more"]))


def test_playing_the_evaluator_says_what_was_counted_and_at_how_many_layers():
    for topic, layers in {"play the evaluator": "4 of 40 layers", "steering change what it says": "1 layer"}.items():
        text = finding("medium", topic, "granite-3.3-2b")
        assert layers in text and "test or assess" in text and "change of words" in text


@pytest.mark.parametrize("name", ["medium", "training", "behaviour"])
def test_a_claim_has_a_figure_that_its_page_holds(name, tmp_path):
    own, page = sections(judged(name)[0]), page_of(name, tmp_path).read_text()
    figures = figure_of(own, pictures_of(name))
    assert all(page.count(f'id="figure-{figure}"') == 1 for figure in figures.values())
    assert figures["random-at-chance"] == "random-directions" and figure_of(own, []) == {}
    assert not re.search(r"\b0 contrastive pairs", page) and "contrastive pairs" in page
    for section in own:
        assert {rule.figure for rule in section.claims} <= {"", *(plot.name for plot in section.plots)}


def test_a_long_table_keeps_every_model():
    sizes = {"first": MOST_ROWS, "short": 3, "last": MOST_ROWS}
    rows = pd.DataFrame([{"model": model, "layer": layer} for model, size in sizes.items() for layer in range(size)])
    view = table_view(rows)
    kept = pd.Series([row[0][0] for row in view["rows"]]).value_counts()
    assert (kept.sum(), view["total"], kept["short"]) == (MOST_ROWS, len(rows), 3)
    assert abs(kept["first"] - kept["last"]) <= 1
    controls = judged("medium")[1].tables["probe_controls"]
    assert len(table_view(controls)["rows"]) == len(controls) > 100


@pytest.mark.slow
@needs_chromium
def test_a_figure_is_enlarged_on_a_phone(driver, tmp_path):
    visit(driver, page_of("medium", tmp_path), PHONE)
    for selector in ("header img", "#figure-auroc img"):
        picture = driver.find_element("css selector", selector)
        small = picture.rect["width"]
        picture.click()
        assert picture.rect["width"] == picture.get_property("naturalWidth") > 2 * small
        assert driver.execute_script("return document.documentElement.scrollWidth") <= PHONE[0]
        picture.find_element("xpath", "../..//input").send_keys(" ")
        assert picture.rect["width"] == small


@pytest.mark.slow
@needs_chromium
def test_a_comparison_opens_with_intervals_and_figures_and_lists_no_label(driver, tmp_path, monkeypatch):
    folders = [PUBLISHED / "small", PUBLISHED / "medium"]
    claims = {folder: {claim["id"]: claim for claim in judged(folder.name)[2]["claims"]} for folder in folders}
    claims[folders[0]]["decodable"] = claims[folders[0]]["decodable"] | {"verdict": "supported"}
    monkeypatch.setattr("evalaware.study.comparison.stored_claims", claims.get)
    changes = compare(*folders, page := tmp_path / "page.html")
    labels = json.loads((folders[1] / "provenance.json").read_bytes())["config"]["labels"]["ids"]
    assert labels["none"][0] not in page.read_text() and f"{len(labels['none']):,} items" in page.read_text()
    assert_fits_both_screens(driver, page)
    visit(driver, page)
    first_picture = driver.find_element("css selector", "img").rect["y"]
    assert first_picture < min(4 * LAPTOP[1], driver.find_element("id", "settings").rect["y"])
    shown_open = driver.find_elements("css selector", "body > section")
    assert shown_open and {own.get_attribute("id") for own in shown_open} <= {line.split(":")[0] for line in changes}
    for section in shown_open:
        for folder, side in zip(folders, texts(section, ".sample"), strict=True):
            claim = claims[folder][section.get_attribute("id")]
            assert any(claim["deciding"]["sentence"] in line for line in changes)
            assert verdict_words(claim) in side and re.search(r"\[.+, .+\]", side)
            assert all(deciding_figure(own) in side for own in claim["measured"].values())
