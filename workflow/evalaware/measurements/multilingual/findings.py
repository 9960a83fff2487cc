"""What other languages change, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.multilingual.tables import LANGUAGES
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question

IS_IT_STABLE = "Is any of this stable?"


@question(IS_IT_STABLE)
def translation(evidence: Evidence, model: str) -> Iterator[str]:
    languages = evidence.rows(LANGUAGES, model=model)
    yield f"Translation alone moves the score by up to {languages['shift'].abs().max():.1f} standard deviations."
    for who in ("model", "judge"):
        if beyond := languages["language"][languages[f"{who}_flagged"]].tolist():
            yield f"Flagged as beyond the {who}: {', '.join(beyond)}."
