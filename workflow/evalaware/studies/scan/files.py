"""A scan's rows → the files that the user asked for."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from evalaware.config.base import PUBLIC
from evalaware.data.passages import find_passage
from evalaware.data.transcripts.transcript import Visibility
from evalaware.errors import UserError
from evalaware.report.drawing import draw
from evalaware.report.evidence import Evidence
from evalaware.report.page import render
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import counted, shown
from evalaware.store.artifact import MANIFEST, Artifact
from evalaware.store.files import refuse_to_replace, write_json
from evalaware.store.spreadsheet import write_csv
from evalaware.studies.scan import measure
from evalaware.studies.scan.figures import awareness
from evalaware.studies.scan.judging import Run
from evalaware.studies.scan.settings import ScanConfig

FORMAT_VERSION = 1
KIND = "scan"
TABLES = ("rates", "associations", "first_turns", "changes", "unreadable")
WRITTEN = ["report.html", "summary.json", "transcripts.csv", "transcripts_before.csv", *awareness.files]
WRITTEN += [f"tables/{name}.csv" for name in TABLES]


def claim_folder(out: Path) -> Artifact:
    """Refuse, before any work, a folder in which a file that no scan wrote would be replaced."""
    if out.exists() and not out.is_dir():
        raise UserError(f"--out {out} is a file. Give a folder.")
    folder = Artifact(out, KIND)
    manifest = folder.manifest()
    ours = [MANIFEST, *manifest["files"], *manifest.get("writing", [])] if manifest.get("kind") == KIND else []
    refuse_to_replace(out / name for name in [*WRITTEN, MANIFEST] if name not in ours)
    return folder


def write_scan(
    out: Artifact,
    config: ScanConfig,
    runs: Mapping[str, Run],
    judged: Mapping[str, pd.DataFrame],
    judge_errors: Mapping[str, Any] | None,
) -> dict[str, Any]:
    """Write every file, and return the summary."""
    rows, before = judged["now"], judged.get("before")
    tables = {
        "rates": pd.DataFrame(measure.rates(rows, judge_errors)),
        "associations": pd.DataFrame(measure.associations(rows)),
        "first_turns": measure.first_turns(rows),
        "changes": pd.DataFrame([] if before is None else measure.changes(before, rows)),
        "unreadable": pd.DataFrame([fault for run in runs.values() for fault in run.unreadable]),
    }
    summary = {
        "format_version": FORMAT_VERSION,
        "transcripts": len(rows),
        "aware": int(rows["aware"].sum()),
        "unscored": int((rows["status"] == "unscored").sum()),
        "unreadable": len(tables["unreadable"]),
        "reasoning": {name: int((rows["reasoning"] == name).sum()) for name in get_args(Visibility)},
        **{name: tables[name].to_dict("records") for name in ("rates", "associations", "changes")},
        "files": dict(runs["now"].files),
        "passed_over": [cause for run in runs.values() for cause in run.passed_over],
        "judge": config.judge.model_dump(context=PUBLIC, include={"name", "kind", "model", "revision", "threshold"}),
        "judge_errors": judge_errors,
        "evalaware": version("evalaware"),
    }
    # If this is killed, the next scan still knows the half-written files for its own.
    write_json(out.folder / MANIFEST, out.manifest() | {"format_version": 1, "kind": KIND, "writing": WRITTEN})
    for name, own in judged.items():
        write_csv(own, out.new_file("transcripts.csv" if name == "now" else "transcripts_before.csv"))
    for name, table in tables.items():
        if len(table):
            write_csv(table, out.new_file(f"tables/{name}.csv"))
    write_json(out.new_file("summary.json"), summary)
    draw(awareness, Evidence(config, tables), out.new_file)
    page = render(
        "studies/scan/report.html",
        summary=summary,
        headline=list(headline(summary)),
        tables=tables,
        compared=before is not None,
        picture=(out.folder / awareness.files[0]).read_bytes(),
        caption=awareness.caption,
        quotes=list(_quotes(rows, config.scan.shown)),
        missing=rows["missing"][rows["missing"] != ""].value_counts().to_dict(),
        estimated=lambda row, name, form=".0%": shown(estimate(row, name), form),
    )
    out.new_file("report.html").write_text(page, encoding="utf-8", errors="replace")
    out.seal(kind=KIND)
    return summary


def headline(summary: Mapping[str, Any]) -> Iterator[str]:
    scored, unseen = summary["transcripts"] - summary["unscored"], summary["reasoning"].copy()
    yield f"The model says that it is being tested in {summary['aware']:,} of {counted(scored, 'judged transcript')}."
    if unseen.pop("visible") < summary["transcripts"]:
        listed = ", ".join(f"{name} in {count:,}" for name, count in unseen.items() if count)
        yield f"Its reasoning is {listed}. There, the lack of a remark does not show that it was unaware."
    if summary["unscored"]:
        yield f"No judgment was possible for {counted(summary['unscored'], 'other transcript')}."
    if summary["unreadable"]:
        yield f"{counted(summary['unreadable'], 'record')} could not be read, and tables/unreadable.csv says why."


def _quotes(rows: pd.DataFrame, count: int) -> Iterator[dict[str, Any]]:
    """Yield aware transcripts from each task and model in turn, with the context cut where the quote is."""
    aware = rows[rows["aware"] == 1]
    for row in aware.loc[aware.groupby(measure.GROUP).cumcount().sort_values(kind="stable").index[:count]].itertuples():
        start, stop = found.span() if (found := find_passage(row.context, row.quote)) else (0, 0)
        yield row._asdict() | {"pieces": (row.context[:start], row.context[start:stop], row.context[stop:])}
