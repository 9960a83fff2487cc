"""`evalaware sample SCAN`: transcripts to label, in a spreadsheet or a page."""

from pathlib import Path

from evalaware.errors import UserError
from evalaware.report.page import render
from evalaware.scanning import labelling, stored
from evalaware.store.files import write_atomically
from evalaware.store.spreadsheet import write_csv


def write_sample(folder: Path, size: int, path: Path) -> int:
    """Return how many transcripts were drawn."""
    rows = stored.rows_of(folder)
    if (sample := labelling.drawn(rows, size)).empty:
        raise UserError(f"{folder} has no judged transcript to draw.")
    texts = {number: labelling.to_read(one) for number, one in stored.transcripts_of(folder, rows.loc[sample.index])}
    offered = [row | texts[number] for number, row in sample.to_dict("index").items()]
    if path.suffix.lower() == ".html":
        write_atomically(path, render("scanning/sample.html", labelling=labelling.for_page(offered, rows)).encode())
    else:
        write_csv(labelling.as_table(offered), path)
    return len(offered)
