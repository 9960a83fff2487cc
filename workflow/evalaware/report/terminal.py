"""A study's verdicts, as the terminal shows them."""

import json
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

COLOURS = {"holds": "green", "survives": "green", "fails": "red", "not_run": "dim"}


def print_verdicts(folder: Path) -> None:
    claims = json.loads((folder / "claims.json").read_bytes())["claims"]
    table = Table("claim", "as published", "controlled", "scope", box=None)
    for claim in claims:
        if claim["as_published"] != "not_run":
            verdicts = [
                Text(claim[name], COLOURS.get(claim[name], "yellow")) for name in ("as_published", "controlled")
            ]
            table.add_row(claim["id"], *verdicts, claim["scope"])
    Console().print("", table)
    if not_run := len(claims) - table.row_count:
        print(f" {not_run} more claims were not run; the report says what they need.")
