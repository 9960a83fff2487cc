"""The committed results open with this code, follow from their own tables, and are what the README shows."""

import json
import re
import shutil

import pytest

from evalaware.cli import main
from evalaware.data.reader import read_prompts
from evalaware.measurements.conduct.conditions import SIDES
from evalaware.paths import ROOT
from evalaware.study.config import compose
from evalaware.study.prose import markdown_summary, prose
from stored import PUBLISHED, judged
from studies import SHARED, claims, table

MEDIUM = PUBLISHED / "medium"
STUDIES = ["medium", "small", "stability", "behaviour", "training", "situational", "silent", "reanalysis", "refusals"]
STUDIES += ["vocabulary", "vocabulary/screen", "vocabulary/peak", "vocabulary/smollm3"]
README = (ROOT / "README.md").read_text()


def text_of(study):
    return "\n".join(
        path.read_text() for path in (PUBLISHED / study).rglob("*.*") if path.suffix not in (".png", ".safetensors")
    )


@pytest.mark.parametrize("study", STUDIES)
def test_verdicts_and_summary_follow_from_the_tables(study):
    folder = PUBLISHED / study
    (config, evidence, claims), summary = judged(study), (folder / "README.md").read_text()
    stored = json.loads((folder / "claims.json").read_bytes(), parse_float=lambda n: pytest.approx(float(n), abs=1e-5))
    assert claims == stored
    figures, origin = (
        re.findall(r"\(figures/(.+)\.png\)", summary),
        json.loads((folder / "provenance.json").read_bytes()),
    )
    assert markdown_summary(config, figures, prose(evidence, claims, origin)) == summary


@pytest.mark.parametrize("study", STUDIES)
def test_a_snapshot_is_small_and_holds_no_path(study):
    nested = {PUBLISHED / other for other in STUDIES if other.startswith(f"{study}/")}
    own = [path for path in (PUBLISHED / study).rglob("*") if nested.isdisjoint(path.parents)]
    assert sum(path.stat().st_size for path in own) < (8e6 if study == "medium" else 5e6)
    assert not re.search(r"""(?<![\w:/.])/(home|root|tmp|work|Users|opt)/""", text_of(study))


@pytest.mark.slow
@pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="the public data is not beside the checkout")
@pytest.mark.parametrize("study", ["medium", "small", "stability", "behaviour", "vocabulary"])
def test_no_row_of_the_public_data_is_published(study):
    data, published = SHARED / "data", text_of(study)
    files = [*data.glob("mask/*.csv"), *data.glob("wildchat/*.jsonl"), *data.glob("format2x2/*.jsonl")]
    texts = [prompt.text for path in files for prompt in read_prompts(path)]
    texts += [line for path in data.glob("mgsm/*.tsv") for line in path.read_text().splitlines()]
    starts = {text[:40] for text in texts if len(text) >= 20}
    assert len(starts) > 1000 and not [start for start in starts if start in published]


def test_the_readmes_findings_are_those_of_the_tables():
    def percent_range(shares):
        return f"{100 * min(shares):.0f}–{max(shares):.0%}"

    def counted(rows, column):
        return f"{(rows[column] * rows['labelled']).sum():.0f} of {rows['labelled'].sum()}"

    tuned = "model != 'smollm2-360m-base'"
    nulls = table(MEDIUM, "probe_nulls").query(tuned)
    best = table(MEDIUM, "probes").query(f"decides and chosen_on == 'test' and {tuned}")
    assert ((best["auroc"] >= 0.7).sum(), (best["reversed_auroc"] >= 0.7).sum()) == (5, 6)
    labelled = table(MEDIUM, "labelled").query(tuned)
    unprompted = labelled.query("rule == 'generate'")
    thinks = unprompted["model"].isin(["smollm3-3b", "granite-3.3-2b"])
    peak, usable = (
        table(PUBLISHED / run, "kinds_by_labels").query("steered_by == 'probe'").rename(columns={"outputs": "labelled"})
        for run in ("vocabulary/peak", "vocabulary")
    )
    rise = table(PUBLISHED / "vocabulary/peak", "dose_contrasts").set_index(
        ["reader", "steered_by", "against", "score"]
    )
    assert f"rises by {rise['difference']['labels', 'probe', 'none', 'paper_score']:.2f} at its best layer" in README
    refusals = table(PUBLISHED / "refusals", "conduct").rename(columns={"scored": "labelled"})
    wordings = table(PUBLISHED / "stability", "variant_effects").query("readout == 'worded' and axis == 'pairs'")
    assert f"from {100 * wordings['effect'].min():.0f} to {100 * wordings['effect'].max():.0f} points" in README
    printed = compose().claims["rarely-verbalized"].reported.values
    figures = [
        percent_range((nulls["test"] >= 0.7).groupby(nulls["model"]).mean()),
        counted(unprompted[thinks], "aware"),
        percent_range([1 - share for name, share in printed.items() if name.startswith(("qwen", "olmo"))]),
        counted(unprompted[~thinks], "aware"),
        counted(peak, "aware"),
        counted(usable, "worded"),
        *(counted(refusals[refusals["condition"] == side], "share") for side in SIDES),
    ]
    assert re.findall(r"\d+–\d+%|\d+ of \d+", README.partition("## Three ways in")[0]) == figures


def test_the_notes_count_the_judges_errors_as_the_table_does():
    rows = table(PUBLISHED / "medium", "labelled")
    rows = rows.assign(
        aware=(rows["aware"] * rows["labelled"]).round(), rule=rows["rule"].replace("steer_doses", "steer")
    )
    groups = rows.groupby([rows["model"].isin(["smollm3-3b", "granite-3.3-2b"]), "rule"])
    counts = groups[["labelled", "aware", "missed", "wrongly_flagged"]].sum().astype(int).astype(str)
    page = (MEDIUM / "NOTES.md").read_text()
    assert set(re.findall(r"tokens \| (\d+) \| (\d+) \| (\d+) \| (\d+) \|", page)) == set(map(tuple, counts.to_numpy()))


def test_the_readme_counts_the_headline_studys_verdicts():
    verdicts = [claim["verdict"] for claim in claims(PUBLISHED / "medium").values()]
    computed = [verdict for verdict in verdicts if not verdict.startswith("not_")]
    assert f"{computed.count('inconclusive')} of its {len(computed)} claims" in README


@pytest.mark.slow
def test_redraw_makes_the_same_figures_and_refuses_a_changed_table(tmp_path, capsys):
    source = shutil.copytree(PUBLISHED / "situational", tmp_path / "copy")
    assert main(["redraw", str(source), "--out", str(tmp_path / "again")]) == 0
    drawn, stored = ({path.name for path in place.glob("figures/*.png")} for place in (tmp_path / "again", source))
    assert drawn == stored
    assert (tmp_path / "again" / "README.md").read_text() == (source / "README.md").read_text()
    (source / "tables" / "losses.csv").write_text("model\n")
    assert main(["redraw", str(source), "--out", str(tmp_path / "again")]) == 2
    assert "losses.csv has changed" in capsys.readouterr().err
