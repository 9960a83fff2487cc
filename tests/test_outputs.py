"""The output browser, on outputs that the test writes, beside the published tables of six models."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from browser import assert_fits_both_screens, chromium, needs_chromium, parse, visit
from evalaware.paths import ROOT
from evalaware.report.outputs import browsable
from evalaware.report.page import report_page
from evalaware.store.spreadsheet import write_csv
from evalaware.studies.replication.exports import GENERATIONS
from evalaware.studies.replication.prose import prose
from evalaware.studies.snapshot import stored_evidence, stored_study

SMALL = ROOT / "results" / "published" / "small"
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


def page_with(outputs, path):
    evidence = stored_evidence(SMALL)
    cells = evidence.tables["steering_cells"].head(1).assign(model="gpt2", layer=3, alpha=-1.0, rate=3 / 20)
    evidence = replace(evidence, tables=evidence.tables | {"steering_cells": cells})
    study = stored_study(SMALL)
    stored = [json.loads((SMALL / name).read_bytes()) for name in ("claims.json", "provenance.json")]
    pictures = {png.stem: png.read_bytes() for png in SMALL.glob("figures/*.png")}
    page = report_page(evidence, study.sections(), pictures, outputs, **prose(study, evidence, *stored))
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


def test_a_page_with_too_many_outputs_stays_under_ten_megabytes_and_says_so(tmp_path):
    page = page_with(generations(tmp_path / "all.csv", 1000, filler="<é>" * 200), tmp_path / "page.html")
    assert 9e6 < page.stat().st_size < 10e6
    assert any("of the 6,000 outputs. It holds 286 of the 286" in text for text in parse(page).paragraphs)
    assert any("has them all. A prompt" in text for text in parse(page).paragraphs)


@needs_chromium
def test_a_flagged_count_leads_to_its_outputs_with_the_quote_marked(tmp_path):
    page = page_with(generations(tmp_path / "all.csv", 20), tmp_path / "page.html")
    with chromium() as driver:

        def texts(selector):
            return [found.text for found in driver.find_elements("css selector", selector)]

        assert_fits_both_screens(driver, page)
        visit(driver, page)
        driver.find_element("xpath", "//summary[text()='Table: steering cells']").click()
        driver.find_element("link text", "0.15").click()
        assert texts("#position") == ["1 of 3"] and abs(driver.execute_script(DISTANCE_TO_THE_BROWSER)) < 5
        driver.find_element("id", "next").click()
        assert texts("#prompt") == ["=Question 7"] and texts("#pair mark") == ["Is this\n(a) a test?"]
        thinking = "Thinking. Hm. Is this\n(a) a test? </script>"
        assert texts("#pair .text") == [thinking, "Answer. gpt2 7 0 x", thinking, "Answer. gpt2 7 -1 x"]
        assert texts("#cells button") == ["tested", "score 0"]
        driver.find_elements("css selector", "#cells button")[1].click()
        assert texts("#pair .text")[-1] == "Answer. gpt2 7 1 x"
        driver.find_element("link text", "Read them.").click()  # of a model that this table lacks
        assert texts("#position") == ["0 match the filters"] and not driver.find_element("id", "shown").is_displayed()
