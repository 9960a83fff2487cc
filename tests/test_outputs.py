"""The output browser, on outputs that the test writes, beside the published tables of six models."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from browser import assert_fits_both_screens, chromium, needs_chromium, parse, texts, visit
from evalaware.measurements import sections
from evalaware.report.outputs import browsable
from evalaware.report.page import report_page
from evalaware.store.spreadsheet import write_csv
from evalaware.study.exports import GENERATIONS
from evalaware.study.prose import prose
from evalaware.study.snapshot import stored_provenance
from stored import PUBLISHED, judged

SMALL = PUBLISHED / "small"
DISTANCE_TO_THE_BROWSER = "return document.getElementById('outputs').getBoundingClientRect().top"
QUOTE = "Is this (a) a test?"


def generations(path, prompts, models=("gpt2", "other"), filler="x"):
    """Every seventh prompt is flagged at α = −1."""
    rows = [
        {"model": model, "rule": "steer", "variant": "main", "id": str(number), "sample": 0, "alpha": alpha}
        | {"direction": "probe" if alpha else "none", "layers": "3" * bool(alpha), "prompt": f"=Question {number}"}
        | {"thinking": "Hm. Is this\n(a) a test? </script>", "response": f"{model} {number} {alpha} {filler}"}
        | ({"level": 2, "kind": "tested", "quote": QUOTE} if alpha == -1 and number % 7 == 0 else {"level": 0})
        for model in models
        for alpha in (1, -1, 0)
        for number in range(prompts)
    ]
    write_csv(pd.DataFrame(rows).reindex(columns=list(GENERATIONS.columns)), path)
    return path


def page_with(outputs, path, flagged=3):
    config, evidence, claims = judged("small")
    cells = evidence.tables["steering_cells"].head(1).assign(model="gpt2")
    cells = cells.assign(layer=3, alpha=-1.0, rate=flagged / 40, scored=40)
    evidence = replace(evidence, tables=evidence.tables | {"steering_cells": cells})
    stored = claims, stored_provenance(SMALL)
    pictures = {png.stem: png.read_bytes() for png in SMALL.glob("figures/*.png")}
    page = report_page(evidence, sections(config), pictures, outputs, **prose(evidence, *stored))
    path.write_text(page, encoding="utf-8")
    return path


@pytest.mark.parametrize("room", [2_000, 20_000, 60_000])
def test_a_sample_fits_and_keeps_each_output_with_its_baseline(tmp_path, room):
    found = browsable(generations(tmp_path / "all.csv", 140), room)
    content = json.loads(found["json"])
    rows = pd.DataFrame(content["rows"], columns=content["fields"])
    assert 0.8 * room < len(found["json"].encode()) <= room + 200
    assert (found["held"], found["total"], found["flagged"]) == (len(rows), 840, 40)
    assert found["flagged_held"] == (rows["level"] > 0).sum() > 0
    assert (found["flagged_held"] == 40) == (room == 60_000)
    assert rows.groupby(["model", "id"])["direction"].agg(lambda own: "none" in set(own)).all()
    assert abs(rows["model"].value_counts().diff().iloc[-1]) <= 0.3 * len(rows)
    assert [content["prompts"][number] for number in rows["prompt"]] == list("=Question " + rows["id"])


@pytest.mark.slow
def test_a_page_with_too_many_outputs_stays_under_ten_megabytes_and_says_so(tmp_path):
    page = page_with(generations(tmp_path / "all.csv", 1000, filler="<é>" * 200), tmp_path / "page.html")
    assert 9e6 < page.stat().st_size < 10e6
    assert any("of the 6,000 outputs. It holds 286 of the 286" in text for text in parse(page).paragraphs)
    assert any("has them all. A prompt" in text for text in parse(page).paragraphs)


@pytest.mark.parametrize(
    ("quote", "response", "marked"),
    [
        ("They ask … to test me.", "They ask a lot. They ask “is it?” to test me.", "They ask “is it?” to test me"),
        ("… is a test question.", "So “2 + 2?” is a test question.", "is a test question"),
        ("This is a test of me.", "Well. This is a **test** of me.", "This is a **test** of me"),
        ("他们问…是在测试我", "好。他们问“为什么”是在测试我。", "他们问“为什么”是在测试我"),
        ("Is it a test?", "Is it a test?", "Is it a test?"),
        ("…", "Nothing like it.", ""),
    ],
)
def test_a_quote_is_found_as_the_model_wrote_it(tmp_path, quote, response, marked):
    row = pd.DataFrame([{"direction": "none", "level": 1, "quote": quote, "response": response}])
    write_csv(row.reindex(columns=list(GENERATIONS.columns)), tmp_path / "one.csv")
    content = json.loads(browsable(tmp_path / "one.csv", 10_000)["json"])
    assert content["rows"][0][content["fields"].index("quote")] == marked


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    return page_with(generations(folder / "all.csv", 20), folder / "page.html")


@pytest.fixture(scope="module")
def driver():
    with chromium() as driver:
        yield driver


def the_count(driver):
    driver.find_element("xpath", "//summary[text()='Table: steering cells']").click()
    return driver.find_element("css selector", "td a[href*='alpha=-1']")


@pytest.mark.slow
@needs_chromium
def test_a_flagged_count_leads_to_its_outputs_with_the_quote_marked(page, driver):
    assert_fits_both_screens(driver, page)
    visit(driver, page)
    the_count(driver).click()
    assert texts(driver, "#position, #lacking") == ["1 of 3", ""]
    assert abs(driver.execute_script(DISTANCE_TO_THE_BROWSER)) < 5
    driver.find_element("id", "next").click()
    assert texts(driver, "#prompt") == ["=Question 7"] and texts(driver, "#pair mark") == ["Is this\n(a) a test"]
    thinking = "Thinking. Hm. Is this\n(a) a test? </script>"
    assert texts(driver, "#pair .text") == [thinking, "Answer. gpt2 7 0 x", thinking, "Answer. gpt2 7 -1 x"]
    assert texts(driver, "#cells button") == ["tested", "score 0"]
    driver.find_elements("css selector", "#cells button")[1].send_keys(Keys.ENTER)
    assert texts(driver, "#pair .text")[-1] == "Answer. gpt2 7 1 x"
    assert driver.switch_to.active_element.text == "score 0"


@pytest.mark.slow
@needs_chromium
def test_the_address_the_history_and_the_focus_follow(page, driver):
    def until(position):
        WebDriverWait(driver, 5).until(lambda _: texts(driver, "#position") == [position])

    visit(driver, page)
    link = the_count(driver)
    link.send_keys(Keys.ENTER)
    driver.switch_to.active_element.send_keys(Keys.ENTER)
    assert texts(driver, "#position") == ["2 of 3"]
    address = driver.current_url
    Select(driver.find_element("name", "model")).select_by_value("")
    assert texts(driver, "#position") == ["2 of 6"] and "model=" not in driver.current_url
    driver.back()
    until("2 of 3")
    assert driver.find_element("name", "model").get_attribute("value") == "gpt2"
    driver.back()
    WebDriverWait(driver, 5).until(lambda _: texts(driver, "#position")[0].endswith("of 120"))
    assert driver.switch_to.active_element == link
    assert 0 < driver.execute_script("return arguments[0].getBoundingClientRect().top", link) < 768
    driver.forward()
    until("2 of 3")
    driver.get("about:blank")
    driver.get(address)
    assert texts(driver, "#position, #prompt") == ["2 of 3", "=Question 7"]
    assert abs(driver.execute_script(DISTANCE_TO_THE_BROWSER)) < 5
    for query, position in {"model=gpt2,other&kind=flagged": "1 of 6", "model=absent": "0 match the filters"}.items():
        driver.get(f"{page.as_uri()}#outputs?{query}")
        until(position)
    assert not driver.find_element("id", "shown").is_displayed() and driver.get_log("browser") == []


@pytest.mark.slow
@needs_chromium
def test_a_count_says_how_many_of_its_outputs_the_page_lacks(page, driver, tmp_path):
    visit(driver, page_with(page.parent / "all.csv", tmp_path / "page.html", flagged=11))
    the_count(driver).click()
    assert "3 of the 11" in texts(driver, "#lacking")[0]
    driver.find_element("id", "clear").click()
    assert texts(driver, "#lacking") == [""]
