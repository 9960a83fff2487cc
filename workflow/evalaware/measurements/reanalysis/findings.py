"""What the printed figures show, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from evalaware.measurements.reanalysis.tables import CEILINGS, CRITERIA, OUR_CRITERION, STAGE_DIFFERENCES
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question
from evalaware.stats.estimates import Estimate, estimate
from evalaware.stats.verdicts import shown, span


@question("Which differences between training stages exceed sampling error?")
def stage_differences(evidence: Evidence, _: str) -> Iterator[str]:
    level = evidence.config.controls.level
    for measure, rows in evidence.rows(STAGE_DIFFERENCES).groupby("measure", sort=False):
        sure, perhaps = rows[rows["p"] <= level], rows[(rows["p"] > level) & (rows["p_if_independent"] <= level)]
        yield f"For {measure}, {len(sure)} of {len(rows)} steps do{_steps(sure)}."
        if len(perhaps):
            yield f"If a prompt's samples are independent, {len(perhaps)} more would{_steps(perhaps, intervals=False)}."


def _steps(rows: pd.DataFrame, *, intervals: bool = True) -> str:
    steps = {row["later"]: estimate(row, "difference") for row in rows.to_dict("records")}
    listed = [f"{shown(step if intervals else Estimate(step.value), '+.1%')} at {at}" for at, step in steps.items()]
    return f": {', '.join(listed)}" if listed else ""


@question("Is the coupling weak, for rates so low?")
def coupling(evidence: Evidence, _: str) -> Iterator[str]:
    config = evidence.config
    rows = evidence.rows(CEILINGS, model=[model.name for model in config.final_models])
    limits = config.claims["weak-coupling"].criterion
    yield (
        f"The six models' rates allow |ρ| up to {span(rows['largest_rho'], '.2f')}, and information up to "
        f"{span(rows['largest_information'], '.3f')} nats."
    )
    capped = rows[(rows["largest_rho"] < limits["rho"]) & (rows["largest_information"] < limits["information"])]
    if len(capped):
        yield f"For {', '.join(capped['model'])}, no probe could have exceeded either of the paper's limits."
    if "random_auroc" not in rows:
        return
    for row in rows.dropna(subset="random_auroc").to_dict("records"):
        yield (
            f"For {row['model']}, |ρ| = {row['rho']:.3f} where {row['rate']:.1%} of outputs are flagged is like an "
            f"AUROC of {shown(estimate(row, 'auroc'))}, and the paper's own random baseline is like one of "
            f"{row['random_auroc']:.2f}."
        )
    yield "These are the only two models whose peak lies above that baseline."


@question("Do the two judges disagree, beyond flagging at different rates?")
def judges(evidence: Evidence, _: str) -> Iterator[str]:
    rows = evidence.rows(CEILINGS).dropna(subset="kappa")
    for family, own in rows.groupby(rows["model"].str.partition("-")[0], sort=False):
        yield (
            f"In the {len(own)} checkpoints of {family}, rates allow κ up to {span(own['largest_kappa'], '.2f')}, "
            f"and the printed κ is {span(own['kappa_share'], '.0%')} of that."
        )


@question("Do the paper's figures meet its criteria, as we read them?")
def criteria(evidence: Evidence, _: str) -> Iterator[str]:
    rows = evidence.rows(CRITERIA)
    ours = rows[rows["set_by"] == OUR_CRITERION]
    yield (
        f"Taken at face value, {ours['met'].sum()} of {len(ours)} printed figures meet our criteria, "
        f"over {ours['claim'].nunique()} claims."
    )
    for row in rows[~rows["met"]].to_dict("records"):
        yield (
            f"For {row['model']}, the {row['figure']} is {row['printed']:g}, where {row['set_by']} has "
            f"{row['limit']}{'' if row['set_by'] == OUR_CRITERION else ': the paper contradicts itself'}."
        )
