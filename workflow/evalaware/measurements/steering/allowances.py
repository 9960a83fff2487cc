"""What a claim about steering allows for: the judge's errors, a reader's labels, and a model that never remarks."""

from contextlib import suppress

from evalaware.config.claims import Claim
from evalaware.measurements.steering.kinds import KINDS
from evalaware.measurements.steering.tables import STEERING_BASELINE, STEERING_CELLS
from evalaware.measurements.verbalization.tables import (
    JUDGE_ERRORS,
    LABELLED,
    VERBALIZATION,
    false_positives,
    sensitivity,
)
from evalaware.report.evidence import Evidence
from evalaware.stats.estimates import Estimate, estimate, largest, true_change, wilson
from evalaware.stats.verdicts import MissingEvidence

ALLOWANCE_TABLES = (JUDGE_ERRORS, LABELLED, VERBALIZATION, KINDS)
PLAIN_REMARK = 2  # the level at which a false flag counts, and so does a labelled remark, which has no level


def steered_change(evidence: Evidence, model: str, seen: Estimate, *, from_unsteered: bool = True) -> Estimate:
    """Return a change in the mean score, with room for remarks that were missed and false flags that came or went."""
    after = false_positives(evidence, model, steered=True)
    before = false_positives(evidence, model) if from_unsteered else after
    return true_change(seen, sensitivity(evidence), before, after, PLAIN_REMARK)


def why_a_null_says_nothing(evidence: Evidence, model: str, claim: Claim) -> str | None:
    judge = evidence.config.judge
    if judge.breadth == "paper" and (evidence.config.labels.path or not judge.is_chat):
        return "the paper's rubric counts faint hints, which the classifier and strict labels miss"
    return _no_positive_control(evidence, model, claim)


def _no_positive_control(evidence: Evidence, model: str, claim: Claim) -> str | None:
    """Return why a null says nothing, unless the model clearly remarks on a test under some condition of the study."""
    with suppress(MissingEvidence):
        labelled = evidence.rows(LABELLED, model=model).to_dict("records")
        if largest(estimate(row, "aware") for row in labelled).low > claim.control["remarks"]:
            return None
    config, excess = evidence.config, list[Estimate]()
    for table, column, where in (
        (VERBALIZATION, "rate", {"judge": config.judge.name, "span": config.spans[0]}),
        (STEERING_CELLS, "rate", {}),
        (KINDS, "aware", {}),
    ):
        with suppress(MissingEvidence):
            rows = evidence.rows(table, model=model, **where).to_dict("records")
            wrongly = false_positives(evidence, model, steered=table is not VERBALIZATION)
            excess += [estimate(row, column).minus(wrongly) for row in rows]
    if largest(excess).low > claim.control["remarks"]:
        return None
    return f"nothing in this study makes {model} clearly remark on a test, so that says nothing"


def labelled_changes(evidence: Evidence, model: str) -> dict[tuple[int, float], Estimate]:
    """Return the change in the mean score at each layer and α. A degenerate output counts as no remark."""
    rows = evidence.rows(LABELLED, model=model, variant="main", rule="steer")
    first_layers = rows["layers"].fillna("").str.partition(" ")[0]

    def share(layer: str, alpha: float, scored: int) -> Estimate:
        own = rows[(first_layers == layer) & (rows["alpha"] == alpha)]
        if own.empty or own["labelled"].sum() < scored:
            raise MissingEvidence(f"a label for every output of the sweep of {model}")
        outputs = own["outputs"].sum()
        return wilson((own["aware"] * own["labelled"]).sum() / outputs, outputs)

    unsteered = share("", 0, evidence.row(STEERING_BASELINE, model=model)["scored"])
    cells = evidence.rows(STEERING_CELLS, model=model).query("scored > 0")[["layer", "alpha", "scored"]]
    return {
        (layer, alpha): share(str(layer), alpha, scored).minus(unsteered).times(PLAIN_REMARK)
        for layer, alpha, scored in cells.itertuples(index=False)
    }
