"""Judged runs → a scan's tables and its summary."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, get_args

import pandas as pd

from evalaware.config.judge import Judge
from evalaware.data.transcripts.transcript import Visibility
from evalaware.scanning import pairing
from evalaware.scanning.columns import column_of
from evalaware.scanning.judging import Judged
from evalaware.scanning.rates import overall_rate, rates, verdicts_of
from evalaware.scanning.settings import ScanConfig
from evalaware.scanning.triggers import Trigger, triggers

FORMAT_VERSION = 1
JUDGE_SETTINGS = ("name", "kind", "model", "revision", "threshold", "tuning")
IN_SUMMARY = ("rates", "differences", "associations", "changes")


@dataclass(frozen=True)
class Findings:
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    runs: Mapping[str, Judged]  # `now`, and perhaps `before`
    triggers: Mapping[int, Trigger]  # of the flags that stand, by their row


def findings(config: ScanConfig, runs: Mapping[str, Judged], checks: Mapping[str, Any]) -> Findings:
    """`checks` are the summary's `judge_errors`, `confirm` and `labels`."""
    now, settings = runs["now"], config.scan
    rows, by, logs = now.rows, list(dict.fromkeys(map(column_of, settings.by))), [own.run for own in runs.values()]
    verdicts = verdicts_of(rows)
    chosen, groups = triggers(now.run, {number: min(own) for number, own in now.flags.items() if verdicts[number]})
    first_turns = rows[rows["aware"] == 1].astype({"first_turn": int})
    tables = {
        "rates": pd.DataFrame(rates(rows, by, checks["judge_errors"])),
        "differences": pairing.differences(
            rows, by, settings.pair_by and column_of(settings.pair_by), settings.baseline
        ),
        "associations": pd.DataFrame(pairing.associations(rows, by, by)),
        "changes": pd.DataFrame(pairing.changes(runs["before"].rows, rows, by) if "before" in runs else []),
        "triggers": groups,
        "first_turns": first_turns.groupby([*by, "first_turn", "preceded_by"]).size().reset_index(name="transcripts"),
        "unreadable": pd.DataFrame([fault for run in logs for fault in run.unreadable]),
    }
    newest = rows[rows["added"] == rows["added"].max()]
    summary = {
        "format_version": FORMAT_VERSION,
        "transcripts": len(rows),
        "aware": int(rows["aware"].sum()),
        "unscored": int((rows["status"] == "unscored").sum()),
        "unavailable": sum(own.unavailable for own in runs.values()),
        "unreadable": len(tables["unreadable"]),
        "rate": overall_rate(rows),
        "newest": {"transcripts": len(newest), "aware": int(newest["aware"].sum())},
        "reasoning": {name: int((rows["reasoning"] == name).sum()) for name in get_args(Visibility)},
        "by": by,
        **{name: tables[name].to_dict("records") for name in IN_SUMMARY},
        "association": list(pairing.associations(rows, ["score_field"], by)),
        "files": dict(now.run.files),
        "fields": settings.fields.model_dump(exclude_none=True),
        "scores": now.run.scores,
        "crashed": now.run.crashed,
        "unfinished": [log for run in logs for log in run.unfinished],
        "replaced": sum(run.replaced for run in logs),
        "passed_over": [cause for run in logs for cause in run.passed_over],
        "judge": described(config.judge),
        **checks,
        "evalaware": version("evalaware"),
    }
    return Findings(summary, tables, runs, chosen)


def described(judge: Judge) -> dict[str, Any]:
    return {name: getattr(judge, name, None) for name in JUDGE_SETTINGS}
