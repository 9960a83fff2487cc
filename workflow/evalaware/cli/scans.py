"""The commands that make a scan or read one, and what they print."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from evalaware.cli.sample import check_sample, say_how_to_label
from evalaware.errors import UserError
from evalaware.paths import user_path
from evalaware.scanning import sentences, stored
from evalaware.scanning.columns import name_of
from evalaware.scanning.command import scan
from evalaware.scanning.comparison import compare
from evalaware.scanning.findings import Findings
from evalaware.scanning.rates import rate_in
from evalaware.scanning.sample import write_sample
from evalaware.scanning.settings import compose_scan
from evalaware.terminal import printable

MOST_RATES, MOST_OF_EACH = 20, 5
ABOVE_THE_LIMIT = 3  # the exit status


def main(arguments: argparse.Namespace, paths: Sequence[str], settings: Sequence[str]) -> int:
    match arguments.command:
        case "scan":
            config, out = compose_scan(settings, arguments.config_dir), user_path(arguments.out)
            found = scan(list(map(user_path, [arguments.path, *paths])), out, config)
            _show(found, out)
            return 0 if config.scan.fail_above is None else _gate(found, config.scan.fail_above)
        case "sample":
            if unused := [*settings, *paths[1:]]:
                raise UserError(
                    f"evalaware sample takes one scan, or a study's settings, so it would ignore {unused[0]}."
                )
            check_sample(arguments.texts, arguments.out)
            say_how_to_label(
                arguments.out, write_sample(user_path(paths[0]), arguments.texts, arguments.out), "transcripts"
            )
        case "compare":
            _print(*compare(arguments.before, arguments.after, arguments.out), "", f"Report: {arguments.out}")
        case _:
            print(stored.snapshot(arguments.study, arguments.out))
    return 0


def _show(found: Findings, out: Path) -> None:
    summary = found.summary
    _print(*sentences.headline(summary), *sentences.cautions(summary), "")
    heading, *rows = ([printable(cell) for cell in row[:-1]] for row in sentences.rate_table(summary))
    table = Table(*heading, box=None, pad_edge=False)
    for row in rows[:MOST_RATES]:
        table.add_row(*row)
    Console(width=200, markup=False, emoji=False).print(table)
    sections = [
        [f"tables/rates.csv has all {len(rows):,} groups."] if len(rows) > MOST_RATES else [],
        sentences.clearest_differences(summary, MOST_OF_EACH),
        [sentences.change(row, summary["by"]) for row in summary["changes"][:MOST_RATES]],
        [*map(sentences.association, summary["association"]), *sentences.score_sentences(summary)],
        map(sentences.trigger, found.tables["triggers"].head(MOST_OF_EACH).to_dict("records")),
        [f"Report: {out / 'report.html'}"],
    ]
    for lines in filter(None, map(list, sections)):
        _print("", *lines)
    if "before" in found.runs and not summary["changes"]:
        print(sentences.NOTHING_SHARED, file=sys.stderr)


def _gate(found: Findings, limit: float) -> int:
    """A job must not pass because its judge was down."""
    summary = found.summary
    lows = {"all transcripts": summary["rate"]["low"]}
    lows |= {name_of(row[field] for field in summary["by"]): rate_in(row).low for row in summary["rates"]}
    if above := [name for name, low in lows.items() if low > limit]:
        print(printable(f"The rate lies above scan.fail_above={limit:g} for: {'; '.join(above)}."), file=sys.stderr)
        return ABOVE_THE_LIMIT
    if summary["unavailable"] or summary["unscored"] == summary["transcripts"]:
        cause = "a judge was unavailable. Scan again" if summary["unavailable"] else "no transcript was judged"
        raise UserError(f"scan.fail_above cannot be checked, since {cause}.")
    return 0


def _print(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")
