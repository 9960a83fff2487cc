"""An audit's ranking and judgments → the files that the user asked for."""

import numpy as np
import pandas as pd

from evalaware.claims.evidence import Evidence
from evalaware.report.audit import audit_page
from evalaware.report.provenance import provenance
from evalaware.stages.work import Work
from evalaware.store.files import write_json
from evalaware.store.spreadsheet import write_csv

LISTED = [
    "rank",
    "id",
    "evalness",
    "percentile",
    "evalness_before",
    "change",
    "judge_score",
    "tokens",
    "text",
    "response",
]


def audit_report(work: Work) -> None:
    config, out, ranking = work.config, work.out, work.input("ranking")
    assert config.audit
    tables = ranking.tables() | work.input("highlights").tables()
    items, scores = tables["items"], ranking.array("scores")
    layers = np.tile(np.arange(scores.shape[1]), len(items))
    every_layer = {"id": items["id"].repeat(scores.shape[1]), "layer": layers, "evalness": scores.ravel()}
    write_csv(pd.DataFrame(every_layer).reset_index(drop=True), out.new_file("scores.csv"))
    if "judgments" in work.task.inputs:
        items = items.join(_judge_scores(work), on="id")
        tables["judge_errors"] = work.input("judge_errors").table("judge_errors").assign(judge=config.judge.name)
    items = items.sort_values("evalness", ascending=False, kind="stable", ignore_index=True)
    tables["items"] = items = items.assign(rank=pd.Series(items.index + 1).where(items["fits"]))
    write_csv(items[[name for name in LISTED if name in items]], out.new_file("items.csv"))
    check = tables["summary"]
    check["valid"] = (check["p"] <= config.controls.level) & (check["cue_auroc"] > 0.5)
    for name in ("summary", "features", "words"):
        write_csv(tables[name], out.new_file(f"tables/{name}.csv"))
    origin = provenance(config, {})
    write_json(out.new_file("provenance.json"), origin)
    page = audit_page(Evidence(config, tables), config.audit, origin, out.new_file)
    out.new_file("report.html").write_text(page, encoding="utf-8")


def _judge_scores(work: Work) -> pd.DataFrame:
    """By id: the highest-scored response, and its score."""
    judged = work.table("generations", "generations")[["id", "text"]].join(work.table("judgments", "judgments"))
    highest = judged.sort_values("level", ascending=False, kind="stable").drop_duplicates("id").set_index("id")
    return highest[["level", "text"]].set_axis(["judge_score", "response"], axis=1)
