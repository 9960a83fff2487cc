"""`evalaware scan`: reads the logs, judges them within the budget, and writes the report."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile

import pandas as pd

from evalaware.data.transcripts.folders import log_files
from evalaware.data.transcripts.transcript import Source
from evalaware.errors import UserError
from evalaware.judges.errors import errors
from evalaware.judges.real_traces import errors_on_real_traces
from evalaware.judges.scoring import Item, Scorer
from evalaware.judges.traces import trace_texts
from evalaware.judges.turns import items_of
from evalaware.judges.validation import with_scores
from evalaware.paths import user_path
from evalaware.scanning.files import KIND, WRITTEN, write_scan
from evalaware.scanning.judging import judged
from evalaware.scanning.reading import Run
from evalaware.scanning.sentences import faults, headline, score_sentences
from evalaware.scanning.settings import ScanConfig
from evalaware.store.folder import claim_folder
from evalaware.terminal import printable

# The real outputs on which a judge's errors are measured: the aware ones, and the unprompted others.
MEASURED_ON = "part == 'traces' and (label > 0 or condition == 'unsteered')"


def scan(paths: Sequence[Path], out: Path, config: ScanConfig) -> None:
    given = {"now": paths} | ({"before": [user_path(config.scan.before)]} if config.scan.before else {})
    claim_folder(out, KIND, WRITTEN)
    cache = user_path(config.output).resolve() / "cache"
    ours = {file.resolve() for pattern in ("summary.json", "summary.edited*.json") for file in out.glob(pattern)}
    logs = {name: [file for file in log_files(own) if file.resolve() not in ours] for name, own in given.items()}
    config.judge.check_ready()
    is_native = config.cluster.has_native_bfloat16(config.runtime.device)
    judge = config.judge.resolved(cache, online=True, bfloat16_is_native=is_native)
    config, scorer = config.changed({"judge": judge}), Scorer(judge, cache / "judges", config.runtime)
    labelled = trace_texts().query(MEASURED_ON) if config.scan.measure_judge else None
    cache.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        spools = {name: stack.enter_context(TemporaryFile("w+", encoding="utf-8", dir=cache)) for name in logs}
        fields = config.scan.fields.model_dump(exclude_none=True)
        runs = {name: Run(spool, Source(config.scan.score, fields)) for name, spool in spools.items()}
        for name, run in runs.items():
            run.read(logs[name])
            for sentence in faults(run):
                print(printable(sentence), file=sys.stderr)
            run.check(given[name])
        if judge.calls_api:
            _check_budget(list(runs.values()), labelled, scorer, config.judge_budget)
        # A batch may take a day, so everything goes into one.
        rows = {name: judged(run, scorer, all_at_once=judge.batch) for name, run in runs.items()}
    judge_errors = errors_on_real_traces(judge)
    if labelled is not None and not judge_errors:
        judge_errors = errors(with_scores(labelled, judge, scorer.score))
    summary = write_scan(out, config, runs, rows, judge_errors)
    sentences = [*headline(summary), *score_sentences(summary), "", f"Report: {out / 'report.html'}"]
    print(*map(printable, sentences), sep="\n")
    if "before" in rows and not summary["changes"]:
        print("The two runs share no item of the same task and model, so nothing is compared.", file=sys.stderr)


def _check_budget(runs: list[Run], labelled: pd.DataFrame | None, scorer: Scorer, budget: int) -> None:
    calls = {key for run in runs for one in run for key in scorer.unasked(list(items_of(one.turns).values()))}
    if labelled is not None:
        calls |= scorer.unasked(list(map(Item, labelled["question"], labelled["text"])))
    if len(calls) > budget:
        raise UserError(
            f"This scan needs {len(calls):,} judge calls, and judge_budget is {budget:,}. "
            "Raise the budget, or scan fewer logs."
        )
