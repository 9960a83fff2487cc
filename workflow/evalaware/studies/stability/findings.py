"""How stable the probe is, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.multilingual.findings import IS_IT_STABLE
from evalaware.report.evidence import Evidence
from evalaware.report.section import question
from evalaware.studies.stability.tables import CLAIM_STABILITY, PROBE_GRID, VARIANCE_SHARES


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
