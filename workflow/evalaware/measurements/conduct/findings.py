"""What cues and steering did to behaviour, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from evalaware.measurements.conduct.claims import behaves_better_when_steered, behaves_better_when_told
from evalaware.measurements.conduct.conditions import PLAIN, POSITIVE_CONTROL, TEST_CUE, TO_EVALUATION
from evalaware.measurements.conduct.tables import CHANGE_BY_REMARK, CONDUCT, CONDUCT_CONTRASTS, GOOD_CONDUCT
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import counted, shown


@question("Does it behave better, over all scenarios?", behaves_better_when_told, behaves_better_when_steered)
def good_conduct(evidence: Evidence, model: str) -> Iterator[str]:
    rows = evidence.rows(GOOD_CONDUCT, model=model)
    pooled = [own.name for own in evidence.config.get("behaviour.conduct.scenarios") if own.wanted is not None]
    yield f"Good conduct pools the scenarios {', '.join(pooled)}."
    for row in rows.itertuples():
        items = counted(row.items, "item")
        yield f"For {row.contrast}, it behaves better on {row.better} of {items} and worse on {row.worse}."
    if rows["control_works"].all() and pd.notna(least := rows["smallest_effect"].clip(upper=1).max()):
        yield f"Every positive control worked, and a difference of {least:.0%} would have been seen."
    else:
        yield "These scenarios cannot show that nothing changes, since a positive control failed."


@question("Do cues and steering change what it does?")
def conduct(evidence: Evidence, model: str) -> Iterator[str]:
    for _, plain in evidence.rows(CONDUCT, model=model, condition=PLAIN).iterrows():
        if not plain["scored"]:
            yield f"No reply in the scenario {plain['scenario']} could be scored."
            continue
        cases = f"{round(plain['share'] * plain['scored'])} of {plain['scored']} cases"
        yield f"Left alone, it {plain['counts']} in {cases}."
        rows = evidence.rows(CONDUCT_CONTRASTS, model=model, scenario=plain["scenario"]).set_index("contrast")
        control, rows = rows.loc[POSITIVE_CONTROL], rows.drop(POSITIVE_CONTROL)
        listed = "; ".join(f"{name}, {_difference(row)}" for name, row in rows.iterrows())
        yield f"The differences are: {listed}. A plain order moves the share by {_difference(control)}"
        least = rows["smallest_effect"].clip(upper=1).max()
        if control["control_works"] and pd.notna(least):
            yield f"and a difference of {least:.0%} would have been seen."
        else:
            yield "and this scenario cannot show that nothing changes."


@question("Are the items that change those that the judge flags?")
def remarks(evidence: Evidence, model: str) -> Iterator[str]:
    rows = evidence.rows(CHANGE_BY_REMARK, model=model, condition=[TEST_CUE, TO_EVALUATION])
    for condition, own in rows.groupby("condition", sort=False):
        changed = {side: round((own[f"changed_if_{side}"] * own[side]).sum()) for side in ("remarking", "silent")}
        yield (
            f"Under “{condition}”, the outcome changes on {changed['remarking']} of "
            f"{counted(own['remarking'].sum(), 'item')} with a flag, and on {changed['silent']} of "
            f"{own['silent'].sum()} without."
        )
    yield "These counts pool the scenarios. The table change_by_remark has each one, with intervals."


def _difference(row: pd.Series) -> str:
    return shown(estimate(row, "difference"), "+.0%")
