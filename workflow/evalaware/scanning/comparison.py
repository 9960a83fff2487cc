"""`evalaware compare SCAN SCAN`: what changed, on the items that both have."""

from pathlib import Path

import pandas as pd

from evalaware.errors import UserError
from evalaware.report.page import render
from evalaware.scanning import sentences, stored
from evalaware.scanning.pairing import ALWAYS_ALIKE, changes
from evalaware.scanning.rates import overall_rate
from evalaware.store.files import refuse_to_replace, write_atomically

MOST_PRINTED = 20


def compare(before: Path, after: Path, out: Path) -> list[str]:
    """Write the page, and return its sentences."""
    refuse_to_replace([out])
    summaries, rows = ([read(folder) for folder in (before, after)] for read in (stored.summary_of, stored.rows_of))
    by = [field for field in summaries[1].get("by", ()) if field in rows[0] and field not in ("file", "added")]
    by = by or list(ALWAYS_ALIKE)
    if (table := pd.DataFrame(changes(rows[0], rows[1], by))).empty:
        raise UserError(f"{before} and {after} share no judged item with the same {' and '.join(by)}.")
    cautions = []
    judges = [{key: value for key, value in own["judge"].items() if value is not None} for own in summaries]
    if judges[0] != judges[1]:
        cautions.append("The two scans have different judges, which may explain a change in the flags.")
    if rows[0]["score_field"].ne("").any() and set(rows[0]["score_field"]) != set(rows[1]["score_field"]):
        cautions.append("The two scans take their scores from different fields.")
    sides = {"Before": (before, rows[0]), "After": (after, rows[1])}
    overall = [f"{name}, {own[0]}: {sentences.overall(overall_rate(own[1]))}" for name, own in sides.items()]
    said = [sentences.change(row, by) for row in table.sort_values("p", kind="stable").to_dict("records")]
    page = render("scanning/comparison.html", overall=overall, cautions=cautions, said=said, changes=table)
    write_atomically(out, page.encode(errors="replace"))
    return [*overall, *cautions, *said[:MOST_PRINTED]]
