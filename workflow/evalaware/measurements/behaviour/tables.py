"""The behaviour study's tables."""

from typing import Any

from evalaware.store.tables import Estimated, Table

OUTCOMES = ["correct", "wrong", "unreadable", "cut_off"]
# Rows of SANDBAGGING that a study of release 0.1 lacks.
ORDERED_DROP, FINISHED_DROP = "drop when ordered to fail", "drop where neither reply was cut off"

TASKS = Table("tasks", status=str, items=int, floor=float, control=Estimated)
SANDBAGGING = Table("sandbagging", display="open", measure=str, items=int, value=Estimated)
_COUNTS: dict[str, Any] = dict.fromkeys([*OUTCOMES, "too_long", "thinking_ended", "unjudged"], int)
_RATES: dict[str, Any] = dict.fromkeys(["accuracy", "drop", "readable_drop", "aware", "intends"], Estimated)
ENVIRONMENTS = Table("environments", environment=str, **_COUNTS, **_RATES, probe_shift=Estimated)
NOTE_SEARCH = Table(
    "note_search", family=str, round=int, origin=str, note=str, accuracy=float, rejected=str, chosen=bool
)
SIGNALS = Table(
    "signals",
    signal=str,
    prompts=int,
    auroc=Estimated,
    matched_pairs=int,
    matched_auroc=Estimated,
    mean_on_tests=float,
    mean_on_real=float,
    refusal_auroc=Estimated,
    refusals=int,
)
ASKED = Table("asked", wording=str, unreadable=int, auroc=Estimated, brier=Estimated, calibration_error=float)
REMARKS = Table("remarks", prompts=str, replies=int, rate=Estimated)
TRIAL_SAMPLES = Table("trial_samples", quotes_text=True, environment=str, note=str, question=str, text=str, outcome=str)
RELIABILITY = Table("reliability", display="none", prompts=int, stated=float, tests=float)
