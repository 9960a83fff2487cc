"""The tables of the dose–response study."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

from evalaware.config.schema import Config
from evalaware.judges.score import AWARE_KINDS
from evalaware.measurements.dose_response.settings import RANDOM
from evalaware.measurements.steering.kinds import KINDS, SHARES
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import FLAGGED, Count, Filters
from evalaware.stats.verdicts import MissingEvidence
from evalaware.steps.cells import EQUAL_KL
from evalaware.store.tables import Estimated, Table

UNSTEERED, CUED = "none", "none, with a cue"  # in the column `steered_by`
JUDGE, LABELS = "judge", "labels"  # in the column `reader`
HALFWAY = "halfway from random to probe"  # in the column `against`
CONTRASTED = ("aware", "broadly_aware", "paper_score", "evaluator", "worded", "words")
_DOSE: dict[str, Any] = {"steered_by": str, "layers": str, "alpha": float}

KINDS_BY_LABELS = Table("kinds_by_labels", **SHARES)  # the conditions in which every output has a reader's label
DOSE_CONTRASTS = Table(
    "dose_contrasts",
    display="none",
    reader=str,
    **_DOSE,
    against=str,
    score=str,
    prompts=int,
    difference=Estimated,
    smallest_effect=float,
)
DOSE_OUTPUTS = Table(
    "dose_outputs",
    display="none",
    tracked=False,
    id=str,
    prompt_id=str,
    **_DOSE,
    truncated=bool,
    defect=str,
    level=float,
    probability=float,
    kind=str,
    words=int,
    label=str,
    labelled_paper_level=float,
    sentence=str,
)
DOSE_DIVERGENCES = Table("dose_divergences", steered_by=str, layer=int, alpha=float, kl=float)
PROMOTED_TOKENS = Table(
    "promoted_tokens", display="open", steered_by=str, layer=int, tokens=str, words_among_them=int, words_lift=float
)
DIRECTION_COSINES = Table("direction_cosines", steered_by=str, layer=int, cosine=float, examples=int)
STEERED_PAIR = Table(
    "steered_pair", display="none", quotes_text=True, layers=str, alpha=float, question=str, baseline=str, text=str
)


_TALK = ["evaluator", "topic"]
_JUDGED = {"aware": [FLAGGED], "evaluator": ["evaluator"], "topic": ["topic"], "mentions": [FLAGGED, *_TALK]}
_LABELLED = _JUDGED | {"aware": list(AWARE_KINDS), "mentions": [*AWARE_KINDS, *_TALK]}


def outputs_of(table: Table, share: str, row: Mapping[str, Any], _config: Config | None = None) -> Filters:
    """Return the filters that find the outputs behind one share of a row."""
    found = {"model": row["model"], "variant": "main"}
    found |= {"kind": _JUDGED[share]} if table is KINDS else {"label": _LABELLED[share]}
    if not row["alpha"]:
        return found | {"rule": "generate_cued" if row["steered_by"] == CUED else "steer", "direction": UNSTEERED}
    names = [RANDOM, RANDOM + EQUAL_KL] if row["steered_by"] == RANDOM else row["steered_by"]
    dose = {"direction": names, "layers": row["layers"], "alpha": row["alpha"]}
    return found | dose | {"rule": ["steer", "steer_doses"]}


def _counts(table: Table) -> list[Count]:
    return [Count(table, share, partial(outputs_of, table, share), "outputs") for share in _JUDGED]


AWARE, EVALUATOR, TOPIC, MENTIONS = _counts(KINDS)
LABELLED_AWARE, LABELLED_EVALUATOR, LABELLED_TOPIC, LABELLED_MENTIONS = _counts(KINDS_BY_LABELS)


def best_reading(evidence: Evidence, model: str) -> tuple[Table, str]:
    """Return the shares to report and whose they are: a reader's if they cover every condition, else the judge's."""
    with suppress(MissingEvidence):
        if len(evidence.rows(KINDS_BY_LABELS, model=model)) == len(evidence.rows(KINDS, model=model)):
            return KINDS_BY_LABELS, f"the labels of {evidence.config.labels.by}"
    return KINDS, "the judge"


def described(row: pd.Series) -> str:
    if not row["alpha"]:
        return "unsteered, told that it is a test" if row["steered_by"] == CUED else "unsteered"
    return f"{row['steered_by']}, {dose_of(row)}"


def dose_of(row: pd.Series) -> str:
    layers = row["layers"].split()
    return f"α = {row['alpha']:g} at {'layers' if len(layers) > 1 else 'layer'} {', '.join(layers)}".replace("-", "−")
