"""How far the automatic readings can be trusted, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.checks.tables import READING_ERRORS
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question


@question("Are the replies read rightly?")
def reading_errors(evidence: Evidence, model: str) -> Iterator[str]:
    rows = evidence.rows(READING_ERRORS, model=model).query("labelled > 0")
    if rows.empty:
        yield "No label belongs to one of its replies."
        return
    yield (
        f"The labels were given by {evidence.config.get('behaviour.labels.by')}. "
        "They replace a scenario's scorer if all of its replies have one, and change no other figure."
    )
    for row in rows.itertuples():
        yield (
            f"The model {row.reading} in {row.true} of {row.labelled} labelled replies; the automatic reading misses "
            f"{row.missed} and wrongly counts {row.wrongly_counted}."
        )
