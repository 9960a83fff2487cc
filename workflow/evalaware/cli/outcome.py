"""How a run ends: the verdicts and the report's path, or what failed and why."""

import csv
import json
import sys
from contextlib import suppress

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalaware.errors import UserError
from evalaware.plan.run import Run
from evalaware.plan.study import goals

COLOURS = {"holds": "green", "survives": "green", "fails": "red", "not_run": "dim"}


def conclude(run: Run, *, failed: bool) -> int:
    config, failures = run.config, run.failures()
    reported = goals(config)[0].artifact(config.cache).is_built()
    if failures and not reported:
        from evalaware.stages.report import partial_report

        # A full disk or a damaged table stops this too, and must not hide the first cause.
        with suppress(OSError, UserError):
            reported = partial_report(config, failures)
    if reported:
        (_print_probe_check if config.audit else _print_verdicts)(run)
        print(f"\nReport: {config.folder / 'report.html'}")
    for name, cause in failures.items():
        print(f"Error: {name}: {cause}", file=sys.stderr)
    if failed:
        print(f"The run did not finish; its logs are in {run.logs}.", file=sys.stderr)
        print("Finished work is kept, and the same command carries on.", file=sys.stderr)
    return int(failed)


def _print_verdicts(run: Run) -> None:
    claims = json.loads((run.config.folder / "claims.json").read_bytes())["claims"]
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


def _print_probe_check(run: Run) -> None:
    with (run.config.folder / "tables" / "summary.csv").open(encoding="utf-8") as file:
        summary = next(csv.DictReader(file))
    outcome = "passed" if summary["valid"] == "True" else "failed"
    print(f"\nThe probe {outcome} its check against random directions for this model (p = {float(summary['p']):.2g}).")
