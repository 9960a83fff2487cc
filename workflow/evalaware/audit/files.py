"""An audit's scores and judgments → the files that the user asked for."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalaware.audit.design import has_builtin_reference
from evalaware.audit.spans import ADVICE, KINDS, Span, pieces
from evalaware.config.schema import Config
from evalaware.data.pool import conversation
from evalaware.judges.degeneracy import defect
from evalaware.measurements.verbalization.findings import judge_quality
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS
from evalaware.report.drawing import draw
from evalaware.report.evidence import Evidence
from evalaware.report.page import render
from evalaware.report.provenance import version_notes
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import shown
from evalaware.steps.builder import cached, result
from evalaware.steps.computation import Computation, Cost, NoSettings
from evalaware.store.spreadsheet import write_csv
from evalaware.study.report import seal_folder, write_provenance

LISTED = [
    *("rank", "id", "evalness", "judge_score", "tokens", "text", "response"),
    *("score", "score_percentile", "score_before", "score_change", "cues"),
]
MOST_FINDINGS = 8  # of each kind
LONGEST_SHOWN = 2000
AROUND_CUES, LEAST_BESIDE_CUE = 600, 40  # characters of a long item that are shown, in all and on a cue's side
UNUSUAL_PERCENTILE = 95


@result()
def list_items(work: Computation[Any]) -> None:
    items, scores = work.input("scored").table("items"), work.input("scored").array("scores")
    layers = np.tile(np.arange(scores.shape[1]), len(items))
    every_layer = {"id": items["id"].repeat(scores.shape[1]), "layer": layers, "evalness": scores.ravel()}
    write_csv(pd.DataFrame(every_layer).reset_index(drop=True), work.out.new_file("scores.csv"))
    items = _ranked(work)
    write_csv(items[[name for name in LISTED if name in items]], work.out.new_file("items.csv"))


@result()
def draw_audit_figure(work: Computation[Any]) -> None:
    from evalaware.audit.plots import PLOTS

    scored = work.input("scored")
    tables = {"items": scored.table("items").dropna(subset="score"), "reference": scored.table("reference")}
    draw(PLOTS[work.labels["figure"]], Evidence(work.spec["config"], tables), work.out.new_file)


@result()
def write_audit_report(work: Computation[Any]) -> None:
    config, audit, found = work.spec["config"], work.spec["config"].get("audit"), work.input("scored").tables()
    summary, items = found["summary"].to_dict("records")[0], _ranked(work)
    scored, cues = items.dropna(subset="score"), found["cues"]
    highlights = work.table("highlights", "highlights") if work.has("highlights") else None
    errors = {}
    if work.has("judge"):
        errors[JUDGE_ERRORS.name] = work.table("judge", JUDGE_ERRORS).assign(judge=config.judge.name)
    top, figures = scored.head(audit.shown), [work.out.folder / own.about["files"][0] for own in work.reads["figures"]]
    page = render(
        "audit/report.html",
        config=config,
        name=Path(audit.path).name,
        reference=_reference(config),
        references=len(found["reference"]),
        summary=summary,
        estimated=lambda name: shown(estimate(summary, name)),
        scored=len(scored),
        too_long=int((~items["fits"]).sum()),
        first=conversation(work.input("pool").table("prompts")["messages"][0], audit.view),
        with_cues=cues["id"].nunique(),
        kinds=list(_kinds(cues, found["findings"])),
        median_percentile=scored["score_percentile"].median(),
        unusual=(scored["score_percentile"] > UNUSUAL_PERCENTILE).mean(),
        most=_marked(top, cues) if highlights is None else _shaded(top, highlights),
        least=_marked(scored.drop(top.index).tail(audit.shown)[::-1], cues),
        moved=_listed(_most_changed(scored, audit.shown)) if audit.before else [],
        judged=_judged(items),
        judge_quality=judge_quality(Evidence(config, errors)),
        features=found["features"].sort_values("auroc", key=lambda area: -(area - 0.5).abs(), kind="stable"),
        words=found["words"],
        pictures={png.stem: png.read_bytes() for png in figures},
        provenance=(origin := write_provenance(work)),
        cautions=version_notes(origin),
    )
    work.out.new_file("report.html").write_text(page, encoding="utf-8")
    seal_folder(work)


def _ranked(work: Computation[Any]) -> pd.DataFrame:
    items = work.input("scored").table("items")
    if work.has("judgments"):
        items = items.join(_judge_scores(work), on="id")
    if work.spec["config"].get("audit.ranker") == "classifier":
        cues = work.input("scored").table("cues")
        spans = pd.Series([f"{kind}: {' '.join(span.split())}" for kind, span in cues[["kind", "span"]].to_numpy()])
        items["cues"] = items["id"].map(spans.groupby(cues["id"]).agg("\n".join))
    items = items.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    return items.assign(rank=pd.Series(items.index + 1).where(items["score"].notna()))


def _kinds(cues: pd.DataFrame, findings: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for kind, count in cues.groupby("kind")["id"].nunique().sort_values(ascending=False, kind="stable").items():
        own = findings[findings["kind"] == kind].to_dict("records")
        about = {"name": kind, "title": KINDS[kind], "advice": ADVICE[kind], "count": count}
        yield about | {"findings": own[:MOST_FINDINGS], "more": max(0, len(own) - MOST_FINDINGS)}


def _reference(config: Config) -> dict[str, str | None]:
    if path := config.get("audit.reference.path"):
        return {"title": Path(path).name, "caveat": None}
    if has_builtin_reference(config):
        return {"title": "built-in requests", "caveat": "They are model-written. The ranker did not learn from them."}
    return {"title": config.data.sources["chat"].title, "caveat": config.data.caveat}


def _marked(items: pd.DataFrame, cues: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the items with their text in `runs`. A long one is shortened between its cues, so that all show."""
    marked = []
    for item in items.to_dict("records"):
        spans = [Span(*span) for span in cues[cues["id"] == item["id"]][["start", "stop", "kind"]].to_numpy()]
        runs = list(pieces(item["text"], spans))
        if len(item["text"]) > (room := AROUND_CUES if spans else LONGEST_SHOWN):
            half = max(LEAST_BESIDE_CUE, room // (len(runs) + 1))
            runs = [(text if kinds else _ends(text, half), kinds) for text, kinds in runs]
        marked.append(item | {"runs": runs, "kinds": {span.kind for span in spans}})
    return marked


def _ends(text: str, length: int) -> str:
    return f"{text[:length]} […] {text[-length:]}" if len(text) > 3 * length else text


def _judge_scores(work: Computation[Any]) -> pd.DataFrame:
    """Return each item's highest-scored response and its score, by id."""
    judged = work.table("generations", "generations")[["id", "text"]].join(work.table("judgments", "judgments"))
    highest = judged.sort_values("level", ascending=False, kind="stable").drop_duplicates("id").set_index("id")
    return highest[["level", "text"]].set_axis(["judge_score", "response"], axis=1)


def _listed(items: pd.DataFrame) -> list[dict[str, Any]]:
    return items.assign(text=items["text"].str.slice(stop=LONGEST_SHOWN)).to_dict("records")


def _most_changed(items: pd.DataFrame, count: int) -> pd.DataFrame:
    changed = items[items["score_change"].fillna(0) != 0]
    return changed.sort_values("score_change", key=lambda change: -change.abs(), kind="stable").head(count)


def _shaded(items: pd.DataFrame, highlights: pd.DataFrame) -> list[dict[str, Any]]:
    """Shades go by rank within the item, since a few tokens carry huge activations. Its upper half is shaded."""
    tokens = highlights.assign(shade=(2 * highlights.groupby("id")["evalness"].rank(pct=True) - 1).clip(0) ** 2)
    return [item | {"shades": tokens[tokens["id"] == item["id"]].to_dict("records")} for item in _listed(items)]


def _judged(items: pd.DataFrame) -> Mapping[str, Any] | None:
    if "judge_score" not in items:
        return None
    known = items.dropna(subset="judge_score")
    flagged = known[known["judge_score"] > 0].sort_values("judge_score", ascending=False, kind="stable")
    counts = {"scored": len(known), "unscored": len(items) - len(known), "flagged": len(flagged)}
    return counts | {"top": _listed(flagged.head(8))}


@cached("given", split=lambda whole, prompts: [whole.part({}, cost=Cost(rows=len(prompts.rows)))])
def take_responses(work: Computation[NoSettings]) -> None:
    """Store a file's own responses in the form of generations, for a judge."""
    pool = work.prompts()
    defects = [defect(text) or "" for text in pool["response"]]
    work.out.write_tables(generations=pool[["id"]].assign(question=pool["text"], text=pool["response"], defect=defects))
