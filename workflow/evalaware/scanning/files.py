"""A scan's findings → the files that the user asked for."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from evalaware.report.drawing import draw
from evalaware.report.evidence import Evidence
from evalaware.report.page import render
from evalaware.scanning import labelling, sentences
from evalaware.scanning.figure import awareness
from evalaware.scanning.findings import IN_SUMMARY, Findings
from evalaware.scanning.flags import flag_groups
from evalaware.scanning.judging import Judged
from evalaware.scanning.settings import ScanConfig
from evalaware.scanning.stored import KIND, QUOTING_TABLES, ROWS, log_addresses
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import shown
from evalaware.store.files import write_json
from evalaware.store.folder import replacing
from evalaware.store.spreadsheet import write_csv
from evalaware.terminal import printable

ROWS_BY_RUN = {"now": ROWS, "before": "transcripts_before.csv"}
WRITTEN = ["report.html", "summary.json", *ROWS_BY_RUN.values(), *awareness.files]
WRITTEN += [f"tables/{name}.csv" for name in (*IN_SUMMARY, *QUOTING_TABLES, "first_turns")]
CHARACTERS_TO_LABEL = 3_000_000  # in the page


def write_scan(out: Path, config: ScanConfig, found: Findings, paths: Sequence[Path], logs: list[Path]) -> None:
    """`paths` are those that the user gave, and `logs` the files in them."""
    now = found.runs["now"]
    found.summary["logs"] = log_addresses(out, now.run.files, logs)
    # Inspect View knows a log by its path below the folder that it was started on.
    names = {
        printable(str(log)): log.relative_to(next((p for p in paths if p in log.parents), log.parent)) for log in logs
    }
    with replacing(out, KIND, KIND) as draft:
        for name, own in found.runs.items():
            write_csv(own.rows, draft.new_file(ROWS_BY_RUN[name]))
        for name, table in found.tables.items():
            if len(table):
                write_csv(table, draft.new_file(f"tables/{name}.csv"))
        write_json(draft.new_file("summary.json"), found.summary)
        draw(awareness, Evidence(config, found.tables), draft.new_file)
        page = render(
            "scanning/report.html",
            summary=found.summary,
            tables=found.tables,
            sentences=sentences,
            compared="before" in found.runs,
            picture=(draft.folder / awareness.files[0]).read_bytes(),
            caption=awareness.caption,
            groups=flag_groups(now, found.triggers, found.tables["triggers"], names, config.scan),
            flags=len(now.flags),
            labelling=labelling.for_page(_to_label(now, config.scan.to_label), now.rows),
            missing=now.rows.query("missing != ''")["missing"].value_counts().to_dict(),
            estimated=lambda row, name, form=".0%": shown(estimate(row, name), form),
        )
        draft.new_file("report.html").write_text(page, encoding="utf-8", errors="replace")


def _to_label(judged: Judged, size: int) -> list[dict[str, Any]]:
    """Return as much of a sample as the page has room for. Its order is random, so any start of it is a sample too."""
    sample = labelling.drawn(judged.rows, size).to_dict("index")
    texts = {number: labelling.to_read(transcript) for number, transcript in judged.run.only(sample)}
    sizes = accumulate(sum(map(len, texts[number].values())) for number in sample)
    return [sample[n] | texts[n] for n, total in zip(sample, sizes, strict=True) if total <= CHARACTERS_TO_LABEL]
