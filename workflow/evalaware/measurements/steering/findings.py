"""What steering did, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.steering.claims import steering_raises_verbalization
from evalaware.measurements.steering.tables import ELICITED_CELLS, ELICITED_CONTROLS, STEERING_CELLS
from evalaware.measurements.verbalization.claims import within_judge_errors
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import DEGENERATE, FLAGGED, Counted, Sentence, question
from evalaware.stats.estimates import estimate, p_against
from evalaware.stats.verdicts import counted, shown


@question("Does steering change what it says?", steering_raises_verbalization)
def steering(evidence: Evidence, model: str) -> Iterator[Sentence]:
    cells = evidence.rows(STEERING_CELLS, model=model)
    total, flagged = cells[["generations", "degenerate", "scored"]].sum(), (cells["rate"] * cells["scored"]).sum()
    swept = {"model": model, "variant": "main", "rule": "steer", "direction": "probe"}
    yield (
        "Of ",
        Counted(total["generations"], swept),
        " steered outputs, ",
        Counted(total["degenerate"], swept | {"kind": DEGENERATE}),
        " degenerated and ",
        Counted(round(flagged), swept | {"kind": FLAGGED}),
        " scored above 0.",
    )
    yield within_judge_errors(evidence, model, flagged / max(1, total["scored"]), steered=True)
    if evaluators := round((cells.get("share_evaluator", 0) * cells["scored"]).sum()):
        yield (
            "In ",
            Counted(evaluators, swept | {"kind": "evaluator"}),
            f" others, from a sweep of {counted(cells['layer'].nunique(), 'layer')}, a sentence sets out to test or "
            "assess something. That is not awareness, and may be only a change of words.",
        )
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
