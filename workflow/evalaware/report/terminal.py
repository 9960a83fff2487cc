"""A study's verdicts, as the terminal shows them."""

import json
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalaware.report.claims import our_figure, their_figure

COLOURS = {"supported": "green", "contradicted": "red", "inconclusive": "yellow"}


def print_verdicts(folder: Path) -> None:
    claims = json.loads((folder / "claims.json").read_bytes())["claims"]
    table = Table("claim", "verdict", "reported", "ours", box=None)
    for claim in claims:
        if colour := COLOURS.get(claim["verdict"]):
            table.add_row(claim["id"], Text(claim["verdict"], colour), their_figure(claim), Text(our_figure(claim)))
    Console().print("", table)
    if not_run := len(claims) - table.row_count:
        print(f" {not_run} more claims were not run or do not apply; the report says what they need.")
