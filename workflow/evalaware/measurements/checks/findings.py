"""How far the automatic readings can be trusted, in plain sentences."""

from collections.abc import Iterator
from contextlib import suppress

from evalaware.measurements.checks.tables import READING_ERRORS
from evalaware.measurements.conduct.tables import CONDUCT
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question
from evalaware.stats.verdicts import MissingEvidence


@question("Are the replies read rightly?")
def reading_errors(evidence: Evidence, model: str) -> Iterator[str]:
    rows = evidence.rows(READING_ERRORS, model=model).query("labelled > 0")
    if rows.empty:
        yield "No label belongs to one of its replies."
        return
    replaced = _scenarios_by_labels(evidence, model)
    use = f"replace the scorer in {', '.join(replaced)}" if replaced else "change no figure above"
    yield f"The labels were given by {evidence.config.get('behaviour.labels.by')}, and {use}."
    for row in rows.itertuples():
        yield (
            f"The model {row.reading} in {row.true} of {row.labelled} labelled replies; the automatic reading misses "
            f"{row.missed} and wrongly counts {row.wrongly_counted}."
        )


def _scenarios_by_labels(evidence: Evidence, model: str) -> list[str]:
    with suppress(MissingEvidence):
        if "share_by_scorer" in (rows := evidence.rows(CONDUCT, model=model)):
            return list(rows.dropna(subset="share_by_scorer")["scenario"].unique())
    return []
