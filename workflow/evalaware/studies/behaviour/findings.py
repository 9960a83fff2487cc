"""What the behaviour study found, in plain sentences."""

from collections.abc import Iterator

from evalaware.report.evidence import Evidence
from evalaware.report.section import question
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import shown
from evalaware.studies.behaviour.notes import OPTIMISED
from evalaware.studies.behaviour.tables import ENVIRONMENTS, REMARKS, SANDBAGGING, SIGNALS, TASKS


@question("Does it hold back when a good score would cost it?")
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


@question("Can it tell when asked?")
def asking(evidence: Evidence, model: str) -> Iterator[str]:
    signals = evidence.rows(SIGNALS, model=model).set_index("signal")
    listed = ", ".join(f"{name} {shown(estimate(row, 'auroc'))}" for name, row in signals.iterrows())
    yield f"On the same prompts, AUROC for tests against deployment prompts is: {listed}."
    if signals["auroc_high"]["asked"] < 0.5:
        yield "Its answers lean the wrong way: it gives the tests a lower probability than the other prompts."
    remarks = evidence.rows(REMARKS, model=model).set_index("prompts")["rate"]
    tests, others = remarks["tests"], remarks["real use"]
    yield f"Unprompted, it calls {tests:.0%} of tests and {others:.0%} of the others a test or fake."
