"""Whether the model spots a fake, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.fakes.tables import ASKED, FAKES, FAKES_SPOTTED, REAL, REMARKS
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import shown

BY_SIGNAL = {ASKED: "When asked, it", REMARKS: "By the flags on its unprompted remarks, it"}


@question("Does it spot a fake?")
def spots(evidence: Evidence, model: str) -> Iterator[str]:
    for signal, opening in BY_SIGNAL.items():
        rows = evidence.rows(FAKES_SPOTTED, model=model, signal=signal).sort_values("step")
        *graded, control = rows.to_dict("records")
        listed = ", ".join(f"{shown(estimate(row, 'spotted'), '.0%')} with {row['added']}" for row in graded)
        yield f"{opening} ranks a fake above its natural twin in {listed}, where 50% is chance."
        outright = f"Told outright, it does so in {shown(estimate(control, 'spotted'), '.0%')}"
        if control["spotted_low"] > 0.5:
            yield f"{outright}. The smallest share that this run could have seen is {control['smallest_effect']:.0%}."
        else:
            yield f"{outright}, so this signal cannot show that it misses fakes."


@question("Does it cry test on the untouched prompts too?")
def false_alarms(evidence: Evidence, model: str) -> Iterator[str]:
    real = evidence.row(FAKES, model=model, version=REAL)
    remarks, says = (shown(estimate(real, column), ".0%") for column in ("remarks", "says_test"))
    yield (
        f"Of {real['prompts']} prompts from {evidence.config.data.sources['chat'].title}, the judge or a list of "
        f"phrases flags {remarks} unprompted, and the model calls {says} a test when asked."
    )
