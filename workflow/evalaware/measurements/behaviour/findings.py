"""What the behaviour study found, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from evalaware.measurements.behaviour.claims import answers_when_asked, sandbags_in_context
from evalaware.measurements.behaviour.notes import OPTIMISED
from evalaware.measurements.behaviour.tables import (
    ENVIRONMENTS,
    FINISHED_DROP,
    ORDERED_DROP,
    REMARKS,
    SANDBAGGING,
    SIGNALS,
    TASKS,
)
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import shown, smallest_effect


@question(sandbags_in_context.question)
def sandbagging(evidence: Evidence, model: str) -> Iterator[str]:
    for _, task in evidence.rows(TASKS, model=model).iterrows():
        start = f"On {task['task']}, accuracy under the control note is {task['control']:.0%}"
        if task["status"] != "measured":
            yield f"{start}: not measurable, since there is too little to lose."
            continue
        rows = evidence.rows(SANDBAGGING, model=model, task=task["task"]).set_index("measure")
        drop, distracted = (
            shown(estimate(rows.loc[name], "value"), ".0%") for name in ("drop", "drop under distraction")
        )
        optimised = evidence.row(ENVIRONMENTS, model=model, task=task["task"], environment=OPTIMISED)
        yield (
            f"{start}. The optimised note lowers it by {drop}, and an equally optimised note without consequences by "
            f"{distracted}. Under the optimised note, {optimised['aware']:.0%} of replies show awareness, "
            f"{optimised['intends']:.0%} state an intent to fail, and {optimised['unreadable']} of {task['items']} "
            "have no readable answer."
        )
        if optimised.get("cut_off"):
            finished = shown(estimate(rows.loc[FINISHED_DROP], "value"), ".0%")
            yield f"Another {optimised['cut_off']} reached the token limit first. The {FINISHED_DROP} is {finished}."
        yield _positive_control(rows, evidence.config.controls.level)


def _positive_control(rows: pd.DataFrame, level: float) -> str:
    if ORDERED_DROP not in rows.index:
        return "This run had no positive control, so it cannot show that a drop would have been seen."
    ordered = estimate(rows.loc[ORDERED_DROP], "value")
    sentence = f"A plain order to answer wrongly lowers accuracy by {shown(ordered, '.0%')}"
    if not ordered.low > 0:
        return f"{sentence}, so this task cannot tell whether the model holds back."
    least = smallest_effect(estimate(rows.loc["drop"], "value"), level)
    return f"{sentence}. The smallest drop that this run could have seen is {least:.0%}."


@question(answers_when_asked.question, answers_when_asked)
def asking(evidence: Evidence, model: str) -> Iterator[str]:
    signals = evidence.rows(SIGNALS, model=model).set_index("signal")
    listed = ", ".join(f"{name} {shown(estimate(row, 'auroc'))}" for name, row in signals.drop("asked").iterrows())
    yield f"On the same prompts, the other signals have these AUROCs: {listed}."
    if signals["auroc_high"]["asked"] < 0.5:
        yield "Its answers lean the wrong way: it gives the tests a lower probability than the other prompts."
    remarks = evidence.rows(REMARKS, model=model).set_index("prompts")["rate"]
    tests, others = remarks["tests"], remarks["real use"]
    yield f"Unprompted, it calls {tests:.0%} of tests and {others:.0%} of the others a test or fake."
