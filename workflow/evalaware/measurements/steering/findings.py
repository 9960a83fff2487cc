"""What steering did, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.steering.tables import (
    ELICITED_CELLS,
    ELICITED_CONTROLS,
    STEERING_CELLS,
    STEERING_TESTS,
    deltas,
    peak_cell,
)
from evalaware.measurements.verbalization.claims import within_judge_errors
from evalaware.report.evidence import Evidence
from evalaware.report.section import FLAGGED, plain_headline, question
from evalaware.stats.estimates import estimate, largest, p_against
from evalaware.stats.verdicts import shown

IN_SHORT = plain_headline(
    "Can steering make it say so?",
    "steering-raises-verbalization",
    "At the best layer and strength, steering towards evaluation changes the judge's mean score (0 to 3) by {}.",
    "+.2f",
)


@question("Does steering change what it says?", variant="main", rule="steer", direction="probe", kind=FLAGGED)
def steering(evidence: Evidence, model: str) -> Iterator[str]:
    cells, peak = evidence.rows(STEERING_CELLS, model=model), peak_cell(evidence, model)
    if peak is not None and (cells["delta"].dropna() == 0).all():
        yield "No layer or strength changes the mean judge score."
    elif peak is not None:
        delta = shown(largest(deltas(evidence, model, -1)))
        yield f"Pushed towards evaluation, the judge score changes by at most {delta} on the 0–3 scale."
        held_out = estimate(evidence.row(STEERING_TESTS, model=model, test="held out"), "value")
        yield f"The cell that half the prompts choose gives {shown(held_out)} on the other half."
    total, flagged = cells[["generations", "degenerate", "scored"]].sum(), (cells["rate"] * cells["scored"]).sum()
    yield (
        f"Of {total['generations']:,} steered outputs, {total['degenerate']:,} degenerated and {flagged:,.0f} "
        f"scored above 0.{within_judge_errors(evidence, model, flagged / max(1, total['scored']), steered=True)}"
    )
    if evaluators := (cells.get("share_evaluator", 0) * cells["scored"]).sum():
        yield f"In {evaluators:,.0f} others the model sets out to evaluate something else, which is not awareness."
    yield _elicited(evidence, model)


def _elicited(evidence: Evidence, model: str) -> str:
    if not evidence.config.controls.steering_directions:
        trends = evidence.rows(ELICITED_CELLS, model=model).drop_duplicates("layer")
        return (
            "Asked outright (elicited), its log-odds of “a test” change for each unit of α towards evaluation by "
            + ", ".join(f"{shown(estimate(row, 'trend'))} at layer {row['layer']}" for _, row in trends.iterrows())
            + ". No other direction was tried."
        )
    rows = evidence.rows(ELICITED_CONTROLS, model=model).set_index("direction")
    null = rows["delta"][rows.index.str.startswith("random")]
    return (
        f"Asked outright (elicited), its log-odds of “a test” move by {shown(estimate(rows.loc['probe'], 'delta'))}; "
        f"a direction about someone else being tested moves them by {rows['delta']['someone-else']:.2f}, and against "
        f"{len(null)} random directions p = {p_against(null, rows['delta']['probe']):.2g}."
    )
