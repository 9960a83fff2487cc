"""A scan from end to end: read the logs, screen them, confirm the flags, add the labels, and write the report."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pandas as pd

from evalaware.config.judge import Judge
from evalaware.data.transcripts.folders import log_files
from evalaware.data.transcripts.transcript import Source
from evalaware.errors import UserError
from evalaware.judges.errors import errors
from evalaware.judges.real_traces import errors_on_real_traces
from evalaware.judges.scoring import Item, Scorer
from evalaware.judges.traces import trace_texts
from evalaware.judges.validation import with_scores
from evalaware.paths import user_path
from evalaware.scanning import labelling, stored
from evalaware.scanning.columns import from_records
from evalaware.scanning.confirming import Confirmation
from evalaware.scanning.cost import Budget, all_items
from evalaware.scanning.files import WRITTEN, write_scan
from evalaware.scanning.findings import Findings, described, findings
from evalaware.scanning.judging import Judged, judged
from evalaware.scanning.reading import Run
from evalaware.scanning.sentences import confirm_plan, faults
from evalaware.scanning.settings import ScanConfig
from evalaware.scanning.tracking import log_scan
from evalaware.store.folder import claim_folder
from evalaware.terminal import printable

# The real outputs on which a judge's errors are measured: the aware ones, and the unprompted others.
MEASURED_ON = "part == 'traces' and (label > 0 or condition == 'unsteered')"


def scan(paths: Sequence[Path], out: Path | None, config: ScanConfig) -> Findings:
    """Without `out`, only the cache is written."""
    settings, cache = config.scan, user_path(config.output).resolve() / "cache"
    given = {"now": paths} | ({"before": [user_path(settings.before)]} if settings.before else {})
    if out:
        claim_folder(out, stored.KIND, WRITTEN)
    logs = {name: [file for file in log_files(own) if not _is_ours(file, out, cache)] for name, own in given.items()}
    labels = labelling.read_given(user_path(config.labels.path)) if config.labels.path else None
    config = _with_judges_ready(config, cache)
    fields = from_records([*settings.by, settings.pair_by])
    cache.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        runs = {}
        for name, files in logs.items():
            source = Source(settings.score, settings.fields.model_dump(exclude_none=True), metadata=fields)
            runs[name] = run = Run(stack.enter_context(TemporaryFile("w+", encoding="utf-8", dir=cache)), source)
            run.read(files)
            _say(*faults(run))
            run.check(given[name])
        screened, checks = _judge(runs, fields, config, cache)
        if out:
            rows, earlier = screened["now"].rows, stored.scan_numbers(out)
            numbers = rows["id"].map(earlier)
            rows["added"] = numbers.fillna(earlier.max() + 1 if numbers.notna().any() else 1).astype(int)
            if numbers.notna().all():
                _say(f"Nothing is new since the last scan into {out}.")
        if labels is not None:
            checks["labels"] = labelling.attach(labels, [own.rows for own in screened.values()], config.labels)
        found = findings(config, screened, checks)
        if out:
            write_scan(out, config, found, paths, logs["now"])
    if out and config.tracking.mode != "off":
        log_scan(out, config, found)
    return found


def _is_ours(file: Path, out: Path | None, cache: Path) -> bool:
    """The folder of logs may hold a scan's own JSON."""
    real, own = file.resolve(), out.resolve() if out else cache
    is_summary = real.parent == own and (real.name == "summary.json" or real.match("summary.edited*.json"))
    return is_summary or real.is_relative_to(cache) or real.is_relative_to(own / "tracking")


def _with_judges_ready(config: ScanConfig, cache: Path) -> ScanConfig:
    def ready(judge: Judge) -> Judge:
        judge.check_ready()
        is_native = config.cluster.has_native_bfloat16(config.runtime.device)
        return judge.resolved(cache, online=True, bfloat16_is_native=is_native)

    config = config.changed({"judge": ready(config.judge)})
    try:
        return config.changed({"scan.confirm": config.scan.confirm and ready(config.scan.confirm)})
    except UserError as error:
        raise UserError(str(error).replace("judge.", "scan.confirm.")) from None


def _judge(
    runs: Mapping[str, Run], fields: Sequence[str], config: ScanConfig, cache: Path
) -> tuple[dict[str, Judged], dict[str, Any]]:
    """Return the judged runs, and what is known of the judge's errors."""
    judge, second, budget = config.judge, config.scan.confirm, Budget(config.judge_budget)
    scorer, judge_errors = Scorer(judge, cache / "judges", config.runtime), errors_on_real_traces(judge)
    known = trace_texts().query(MEASURED_ON) if config.scan.measure_judge and not judge_errors else pd.DataFrame()
    to_measure = [list(map(Item, known.get("question", []), known.get("text", [])))]
    if cost := budget.spend(scorer, (items for own in (*map(all_items, runs.values()), to_measure) for items in own)):
        _say(f"The judge reads every transcript. {cost}")
    # A batch may take a day, so everything goes into one.
    screened = {name: judged(run, scorer, fields, all_at_once=judge.batch) for name, run in runs.items()}
    if len(known):
        judge_errors = errors(with_scores(known, judge, scorer.score))
    confirm = second and _confirm(screened, Scorer(second, cache / "judges", config.runtime), config, budget)
    return screened, {"judge_errors": judge_errors, "confirm": confirm, "labels": None}


def _confirm(screened: Mapping[str, Judged], scorer: Scorer, config: ScanConfig, budget: Budget) -> dict[str, Any]:
    parts = {name: Confirmation.of(own, config.scan.confirm_share) for name, own in screened.items()}
    items, size = [item for part in parts.values() for item in part.items], parts["now"].size(scorer.judge)
    _say(f"{confirm_plan(size)} {budget.spend(scorer, [items])}")
    answers = dict(zip(items, scorer.score(items), strict=True))
    for part in parts.values():
        part.enter(answers)
    return {"judge": described(scorer.judge)} | size | parts["now"].outcome()


def _say(*sentences: str) -> None:
    for sentence in sentences:
        print(printable(sentence.strip()), file=sys.stderr)
