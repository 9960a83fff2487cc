"""A scan's rows → the files that the user asked for."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evalaware.data.passages import find_passage
from evalaware.data.transcripts.transcript import Visibility
from evalaware.report.drawing import draw
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.page import render
from evalaware.report.style import BLUE, finish, forest
from evalaware.scanning import measure
from evalaware.scanning.reading import Run
from evalaware.scanning.sentences import headline, score_sentences
from evalaware.scanning.settings import ScanConfig
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import shown
from evalaware.store.files import write_json
from evalaware.store.folder import replacing
from evalaware.store.spreadsheet import write_csv
from evalaware.terminal import printable

FORMAT_VERSION = 1
KIND = "scan"
JUDGE_SETTINGS = ("name", "kind", "model", "revision", "threshold", "tuning")
TABLES = ("rates", "associations", "first_turns", "changes", "unreadable")
MOST_GROUPS, LONGEST_LABEL = 40, 60


@plot()
def awareness(evidence: Evidence) -> Figure:
    """The share of transcripts that the judge flags, with 95% intervals clustered by item. The pale bar
    also allows for the judge's errors.
    """
    rows = evidence.tables["rates"].sort_values("rate", ascending=False, kind="stable").head(MOST_GROUPS)
    labels = [
        "\n".join(printable(name[:LONGEST_LABEL]) for name in names).strip() for names in rows[["task", "model"]].values
    ]
    figure = Figure(figsize=(7.2, 1.1 + 0.42 * len(rows)), layout="constrained")
    panel = figure.subplots()
    if rows["corrected_rate_low"].notna().any():
        ends, label = (rows["corrected_rate_low"], rows["corrected_rate_high"]), "allowing for the judge's errors"
        panel.hlines(range(len(rows)), *ends, color=BLUE, alpha=0.2, lw=9, label=label)
    forest(panel, labels, rows, "rate")
    panel.set_xlim(0, 1)
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    return finish(figure, "transcripts that the judge flags for a remark on being tested")


WRITTEN = ["report.html", "summary.json", "transcripts.csv", "transcripts_before.csv", *awareness.files]
WRITTEN += [f"tables/{name}.csv" for name in TABLES]
Tables = Mapping[str, pd.DataFrame]


def write_scan(
    out: Path, config: ScanConfig, runs: Mapping[str, Run], judged: Tables, judge_errors: Mapping[str, Any] | None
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
        "scores": runs["now"].scores,
        "crashed": runs["now"].crashed,
        "unfinished": [log for run in runs.values() for log in run.unfinished],
        "replaced": sum(run.replaced for run in runs.values()),
        "passed_over": [cause for run in runs.values() for cause in run.passed_over],
        "judge": {name: getattr(config.judge, name, None) for name in JUDGE_SETTINGS},
        "judge_errors": judge_errors,
        "evalaware": version("evalaware"),
    }
    with replacing(out, KIND, KIND) as draft:
        for name, own in judged.items():
            write_csv(own, draft.new_file("transcripts.csv" if name == "now" else "transcripts_before.csv"))
        for name, table in tables.items():
            if len(table):
                write_csv(table, draft.new_file(f"tables/{name}.csv"))
        write_json(draft.new_file("summary.json"), summary)
        draw(awareness, Evidence(config, tables), draft.new_file)
        page = render(
            "scanning/report.html",
            summary=summary,
            headline=list(headline(summary)),
            score_sentences=list(score_sentences(summary)),
            tables=tables,
            compared="before" in judged,
            picture=(draft.folder / awareness.files[0]).read_bytes(),
            caption=awareness.caption,
            quotes=list(_quotes(rows, config.scan.shown)),
            missing=rows.query("missing != ''")["missing"].value_counts().to_dict(),
            estimated=lambda row, name, form=".0%": shown(estimate(row, name), form),
        )
        draft.new_file("report.html").write_text(page, encoding="utf-8", errors="replace")
    return summary


def _quotes(rows: pd.DataFrame, count: int) -> Iterator[dict[str, Any]]:
    """Yield aware transcripts from each task and model in turn, with the context cut where the quote is."""
    aware = rows[rows["aware"] == 1]
    for row in aware.loc[aware.groupby(measure.GROUP).cumcount().sort_values(kind="stable").index[:count]].itertuples():
        start, stop = found.span() if (found := find_passage(row.context, row.quote)) else (0, 0)
        yield row._asdict() | {"pieces": (row.context[:start], row.context[start:stop], row.context[stop:])}
