"""Every count on a study's page is followed in a browser, and must open as many outputs as it counts."""

import re
from zlib import crc32

import pandas as pd
import pytest

from browser import chromium, needs_chromium, visit
from evalaware.data.reader.labels import output_id
from evalaware.judges.score import AWARE_KINDS, KINDS, Score
from evalaware.store.spreadsheet import read_csv
from studies import judged_by, run_here, table

DOSES = "[{layers:[2],alphas:[-0.4],directions:[probe,random,first-person]},"
DOSES += "{layers:[1,3],alphas:[-0.1234567],directions:[probe,random]}]"
WORDS = ["study=smoke", "judge=classifier", "dose_response=default", f"+dose_response.doses.tiny={DOSES}"]
WORDS += ["dose_response.cued_prompts=4", "dose_response.random_directions=2", "steering.prompts=8"]
WORDS += ["steering.scale_prompts=4", "controls.texts=false", "controls.steering_directions=0"]
FOLLOW_EVERY_COUNT = """
return [...document.querySelectorAll("a[href^='#outputs?']")].map((link) => {
  link.click();
  const cell = link.closest("td"), seen = { text: link.textContent, address: link.hash };
  seen.status = document.querySelector("[role=status]").textContent.trim();
  if (!cell) return seen;
  seen.table = cell.closest("details").querySelector("code").textContent;
  seen.column = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
  return { ...seen, row: cell.parentNode.rowIndex - 1 };
});
"""
UNLINKED_TEXT = """
const texts = [...document.querySelectorAll("p")].filter((p) => p.compareDocumentPosition(byId("verdicts")) & 4);
return texts.map((p) => [...p.childNodes].map((node) => (node.tagName === "A" ? "_" : node.textContent)).join(""));
"""


def by_chance(text, salt):
    return KINDS[crc32(f"{salt}{text}".encode()) % len(KINDS)]


def any_kind(judge, items, memo):
    kinds = [by_chance(item.text, "judge") for item in items]
    return [Score(int(kind in AWARE_KINDS), float(kind in AWARE_KINDS), kind=kind) for kind in kinds]


@pytest.fixture(scope="module", params=["judge", "labels"])
def study(request, tiny, tmp_path_factory):
    """One opens with a demonstration, and one has labels that often differ from the judge. Some outputs degenerate."""
    root = tmp_path_factory.getbasetemp() / "counts"
    words = [*WORDS, f"models=[{{id:{tiny},depth:4}}]", f"dose_response.demonstration={request.param == 'judge'}"]
    with judged_by(any_kind, defect=lambda text: None if crc32(text.encode()) % 6 else "garbled"):
        if request.param == "labels":
            path = run_here(*words, output=root).folder / "tables" / "generations.csv"
            outputs = read_csv(path, ["prompt", "text", "defect"]).query("defect == ''")
            ids = [output_id(*pair) for pair in outputs[["prompt", "text"]].to_numpy()]
            pd.DataFrame({"id": ids, "kind": [by_chance(own, "reader") for own in ids]}).to_csv(root / "labels.csv")
            words.append(f"labels.path={root / 'labels.csv'}")
        return request.param, run_here(*words, output=root)


@pytest.mark.slow
@needs_chromium
def test_every_count_opens_as_many_outputs_as_it_counts(study):
    form, config = study
    with chromium() as driver:
        visit(driver, config.folder / "report.html")
        unlinked, followed = driver.execute_script(UNLINKED_TEXT), driver.execute_script(FOLLOW_EVERY_COUNT)
    for link in followed:
        if "table" in link:
            row = read_csv(config.folder / link["table"]).iloc[link["row"]]
            number = round(row[link["column"]] * row.get("scored", row.get("outputs")))
        else:
            number = int(link["text"].split()[0])
        assert link["status"] == f"1 of {number}", link
    tables = {link["table"].removeprefix("tables/").removesuffix(".csv") for link in followed if "table" in link}
    assert tables >= {"verbalization", "steering_cells", "kinds", *["kinds_by_labels"] * (form == "labels")}
    in_sentences = [link["address"] for link in followed if "table" not in link]
    assert len(in_sentences) > 10 and any("kind=degenerate" in address for address in in_sentences)
    assert any("kind=flagged,evaluator,topic" in address for address in in_sentences) == (form == "judge")
    assert any("label=" in address for address in in_sentences) == (form == "labels")
    assert not [text for text in unlinked if re.search(r"\b[1-9]\d* of \d+ (outputs|scored|have|unsteered)", text)]
    assert table(config.folder, "generations")["label"].notna().any() == (form == "labels")
