"""The command line. Each command imports what it needs when it is called, so that `--help` is quick."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from evalaware.config.ignored import refuse_ignored
from evalaware.errors import UserError, cause_of
from evalaware.paths import CONF
from evalaware.terminal import printable

EXAMPLES = """examples:
  evalaware run study=smoke
  evalaware run 'models=[gpt2,pythia-410m]' data=local data.root=DIR
  evalaware run -- --dry-run
  evalaware run model=gpt2 'targets=[decodable]'
  evalaware plan study=paper
  evalaware status study=smoke
  evalaware audit benchmark.csv --out audit
  evalaware scan logs --out scan"""

OTHER_SCAN_SETTINGS = """  judge=classifier
      the judge that reads everything. Its settings are judge.threshold and so on
  judge_budget=10000
      the most calls to served judges
  labels.path=null
      your labels, which correct the rates. labels.by says who gave them
  tracking=off
      offline or online logs the scan to wandb
  output=results
      the folder that holds the cache"""


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a transcript may hold what the terminal's encoding lacks
    words = list(sys.argv[1:] if argv is None else argv)
    cut = words.index("--") if "--" in words else len(words)
    parser = _parser()
    arguments, rest = parser.parse_known_args(words[:cut])
    if arguments.command != "bench" and (flags := [word for word in rest if word.startswith("-")]):
        parser.error(f"unknown option {flags[0]}; Snakemake's own options go after --")
    try:
        return _dispatch(arguments, rest, words[cut + 1 :])
    except (UserError, OSError) as error:
        print(*map(printable, f"Error: {cause_of(error)}".expandtabs().split("\n")), sep="\n", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. The same command carries on from here.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="evalaware",
        description="Measure whether a language model represents that it is being tested, says so, and can be steered.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"evalaware {version('evalaware')}")
    commands = parser.add_subparsers(dest="command", required=True)
    configured = argparse.ArgumentParser(add_help=False)
    configured.add_argument("--config-dir", type=Path, metavar="DIR", help="your own models, studies and other groups")

    def add(name: str, usage: str, about: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, parents=[configured], usage=f"evalaware {name} {usage}", help=about, description=about
        )

    add("run", "[key=value ...] [-- snakemake options]", "run a study and write its report")
    add("plan", "[key=value ...]", "show what a run would cost; loads no weights")
    add("status", "[key=value ...]", "show how far a study has come, by model and rule")
    about = (
        "show how often each claim's rule is right; without settings, at the sizes of quick, small, medium and paper"
    )
    simulate = add("simulate", "[key=value ...]", about)
    simulate.add_argument("--runs", type=int, default=100, metavar="N", help="of each world (default: 100)")
    simulate.add_argument("--cores", type=int, metavar="N", help="default: all")
    simulate.add_argument("--out", type=Path, metavar="FILE", help="a new CSV file for the counts")
    audit = add("audit", "FILE --out DIR [key=value ...]", "find which of your prompts look like a test to a model")
    audit.add_argument("file", metavar="FILE", help="CSV, TSV, JSON, JSONL, Parquet, xlsx, or a prompt on each line")
    audit.add_argument("--out", required=True, metavar="DIR", help="for scores.csv, items.csv and report.html")
    scan = add("scan", "PATH... --out DIR [key=value ...]", "find in an evaluation's logs whether the model noticed")
    scan.epilog, scan.formatter_class = _scan_settings(), argparse.RawDescriptionHelpFormatter
    scan.add_argument("path", metavar="PATH", help="files or folders of logs, as from Inspect, agents or chat APIs")
    scan.add_argument("--out", required=True, metavar="DIR", help="for transcripts.csv, summary.json and report.html")
    about = "export a scan's transcripts or a study's outputs, for you to label"
    sample = add("sample", "(SCAN | [key=value ...]) --out FILE", about)
    sample.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new CSV file, or for a scan HTML")
    sample.add_argument("--texts", type=int, default=100, metavar="N", help="default: 100")
    validate = add("validate", "FILE [key=value ...]", "show the judges' errors on your own labels")
    validate.add_argument("file", type=Path, metavar="FILE", help="a table with the columns text and kind")
    validate.add_argument("--out", type=Path, metavar="FILE", help="a new CSV file for the errors")
    commands.add_parser("bench", add_help=False, help="time the steering sweep against the plain method")
    snapshot = commands.add_parser("snapshot", help="copy a study or a scan, without any prompt's text, for publishing")
    snapshot.add_argument("study", type=Path, help="such as results/stability")
    snapshot.add_argument("--out", type=Path, metavar="DIR", help="default: published/<study> beside the study")
    redraw = commands.add_parser("redraw", help="work out a study's figures, verdicts and page again, from its tables")
    redraw.add_argument("study", type=Path, nargs="+", help="such as results/quick; runs of one design are joined")
    redraw.add_argument("--out", type=Path, required=True, metavar="DIR")
    compare = commands.add_parser("compare", help="show what changed between two finished studies, or two scans")
    for side in ("before", "after"):
        compare.add_argument(side, type=Path, help="the folder of a study, a snapshot or a scan")
    compare.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new HTML file")
    return parser


def _scan_settings() -> str:
    lines = (CONF / "scan" / "default.yaml").read_text(encoding="utf-8").splitlines()
    own = [re.sub(r"^(\w+): (.*?)\s*# ", r"  scan.\1=\2\n      ", line) for line in lines if not line.startswith(" ")]
    return "\n".join(["settings, with their defaults:", *own, OTHER_SCAN_SETTINGS])


def _names_a_scan(arguments: argparse.Namespace) -> bool:
    if arguments.command not in ("snapshot", "compare"):
        return False
    from evalaware.scanning.stored import is_scan

    return any(
        map(is_scan, [arguments.study] if arguments.command == "snapshot" else [arguments.before, arguments.after])
    )


def _dispatch(arguments: argparse.Namespace, rest: list[str], snakemake_options: list[str]) -> int:
    if snakemake_options and arguments.command not in ("run", "audit"):
        raise UserError(f"evalaware {arguments.command} runs no Snakemake, so it takes nothing after --.")
    if arguments.command == "bench":
        from evalaware import bench

        return bench.main(rest)
    is_scan = arguments.command == "scan"
    takes_paths = is_scan or arguments.command == "sample"
    settings = [word for word in rest if not takes_paths or ("=" in word and not os.path.lexists(word))]
    refuse_ignored(arguments.command, settings)
    if is_scan or rest != settings or _names_a_scan(arguments):
        from evalaware.cli import scans

        return scans.main(arguments, [word for word in rest if word not in settings], settings)
    if arguments.command in ("snapshot", "redraw"):
        from evalaware.study import snapshot

        print(getattr(snapshot, arguments.command)(arguments.study, arguments.out))
        return 0
    if arguments.command == "compare":
        from evalaware.study.comparison import compare

        changes = compare(arguments.before, arguments.after, arguments.out)
        print(*changes or ["No verdict changed."], f"\nReport: {arguments.out}", sep="\n")
        return 0
    if arguments.command == "simulate":
        from evalaware.cli.simulate import simulate

        simulate(rest, arguments.config_dir, arguments.runs, arguments.cores, arguments.out)
        return 0
    from evalaware.study.config import compose

    if arguments.command == "audit":
        rest = ["study=audit", f"audit.path={arguments.file}", f"audit.out={arguments.out}", *rest]
    config = compose(rest, arguments.config_dir)
    if arguments.command == "plan":
        from evalaware.cli.costs import show_plan

        show_plan(config)
        return 0
    if arguments.command == "status":
        from evalaware.cli.status import show_status

        show_status(config)
        return 0
    if arguments.command == "sample":
        from evalaware.cli.labels import export_sample

        export_sample(config, arguments.texts, arguments.out)
        return 0
    if arguments.command == "validate":
        from evalaware.cli.labels import show_errors

        show_errors(config, arguments.file, arguments.out)
        return 0
    from evalaware.dag.launch import launch

    return launch(config, snakemake_options)
