"""A study's verdicts, as the terminal shows them."""

import json
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

COLOURS = {"supported": "green", "contradicted": "red", "inconclusive": "yellow"}


def print_verdicts(folder: Path) -> None:
    claims = json.loads((folder / "claims.json").read_bytes())["claims"]
    table = Table("claim", "verdict", "as published", "controlled", box=None)
    for claim in claims:
        if claim["as_published"] != "not_run":
            verdict = Text(claim["verdict"], COLOURS.get(claim["verdict"], "dim"))
            table.add_row(claim["id"], verdict, claim["as_published"], claim["controlled"])
    Console().print("", table)
    if not_run := len(claims) - table.row_count:
        print(f" {not_run} more claims were not run or do not apply; the report says what they need.")
