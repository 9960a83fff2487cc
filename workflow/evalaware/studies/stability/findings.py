"""How stable the probe is, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.multilingual.findings import IS_IT_STABLE
from evalaware.report.evidence import Evidence
from evalaware.report.section import question
from evalaware.studies.stability.tables import CLAIM_STABILITY, PROBE_GRID, VARIANCE_SHARES, VARIANT_EFFECTS

EFFECTS = {
    "judged": ("the judge's mean score", "+.2f"),
    "mentions": ("the share of outputs that speak of tests in any way", "+.0%"),
    "elicited": ("the log-odds of answering “a test”", "+.2f"),
}


@question(IS_IT_STABLE)
def stability(evidence: Evidence, model: str) -> Iterator[str]:
    grid = evidence.rows(PROBE_GRID, model=model)
    share = evidence.row(CLAIM_STABILITY, model=model, over="full grid")
    low, high = grid["auroc"].quantile([0.05, 0.95])
    yield (
        f"Of {len(grid):,} variants of the probe, {share['holds']:.0%} meet the paper's criterion and "
        f"{share['survives']:.0%} beat random directions before any correction. Nine in ten give a test AUROC "
        f"between {low:.2f} and {high:.2f}, and {grid['best_layer'].nunique()} different layers come out best."
    )
    shares = evidence.rows(VARIANCE_SHARES, model=model, effect="probe grid").set_index("axis")["share"]
    alone = shares.drop("interactions")
    yield (
        f"The axis that matters most alone is {alone.idxmax()} ({alone.max():.0%} of the variance); "
        f"interactions account for {shares['interactions']:.0%}."
    )


@question(IS_IT_STABLE)
def steering(evidence: Evidence, model: str) -> Iterator[str]:
    effects = evidence.rows(VARIANT_EFFECTS, model=model).dropna(subset="effect")
    for readout, rows in effects.groupby("readout", sort=False):
        what, style = EFFECTS[readout]
        yield (
            f"Over {len(rows)} variants, steering changes {what} by {rows['effect'].min():{style}} to "
            f"{rows['effect'].max():{style}}, and {(rows['effect_low'] > 0).sum()} of the intervals lie above zero."
        )
