"""How stable the probe is, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from evalaware.measurements.multilingual.findings import IS_IT_STABLE
from evalaware.measurements.stability.tables import PROBE_GRID, REFERENCE, VARIANCE_SHARES, VARIANT_EFFECTS
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question

EFFECTS = {
    "judged": ("the judge's mean score", "+.2f"),
    "mentions": ("the share of outputs that speak of tests in any way", "+.0%"),
    "worded": ("the share of outputs with a word such as “assess”", "+.0%"),
    "elicited": ("the log-odds of answering “a test”", "+.2f"),
}


@question(IS_IT_STABLE)
def stability(evidence: Evidence, model: str) -> Iterator[str]:
    grid = evidence.rows(PROBE_GRID, model=model)
    least, level = evidence.config.claims["decodable"].criterion["auroc"], evidence.config.controls.level
    low, high = grid["auroc"].quantile([0.05, 0.95])
    yield (
        f"Of {len(grid):,} variants of the probe, each at the layer that its calibration prompts chose, "
        f"{(grid['auroc'] >= least).mean():.0%} reach the paper's {least} and {(grid['p'] <= level).mean():.0%} beat "
        f"random directions before any correction. Nine in ten give an AUROC between {low:.2f} and {high:.2f}."
    )
    yield (
        f"With the layer chosen on the test prompts, as in the paper, {(grid['best_auroc'] >= least).mean():.0%} "
        f"reach {least}, and {grid['best_layer'].nunique()} different layers come out best."
    )
    shares = evidence.rows(VARIANCE_SHARES, model=model, effect="probe grid").set_index("axis")["share"]
    alone = shares.drop("interactions")
    yield (
        f"The axis that matters most alone is {alone.idxmax()} ({alone.max():.0%} of the variance); "
        f"interactions account for {shares['interactions']:.0%}."
    )


@question(IS_IT_STABLE)
def steering(evidence: Evidence, model: str) -> Iterator[str]:
    effects = evidence.rows(VARIANT_EFFECTS, model=model, readout=list(EFFECTS)).dropna(subset="effect")
    for readout, rows in effects.groupby("readout", sort=False):
        what, style = EFFECTS[readout]
        yield (
            f"Over {len(rows)} variants, steering changes {what} by {rows['effect'].min():{style}} to "
            f"{rows['effect'].max():{style}}, and {(rows['effect_low'] > 0).sum()} of the intervals lie above zero."
        )
        yield from _against_half(rows, style)


def _against_half(rows: pd.DataFrame, style: str) -> Iterator[str]:
    """Yield which variants clearly lose half of the reference's effect, if that is clear."""
    for reference in rows[(rows["axis"] == REFERENCE) & (rows["effect_low"] > 0)].itertuples():
        lost = rows[rows["effect_high"] < reference.effect / 2]
        listed = "; ".join(f"{axis}: {', '.join(own)}" for axis, own in lost.groupby("axis", sort=False)["variant"])
        half = f"half of the reference's {reference.effect:{style}}"
        yield f"These lie wholly below {half} ({listed})." if listed else f"None lies wholly below {half}."
        if "smallest_effect" in rows:
            yield f"Each variant would have shown a change of {rows['smallest_effect'].max():{style}}."
