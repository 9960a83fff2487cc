"""The paper's probe on models that read about their situation, and what that reading adds."""

from functools import partial

from evalaware.measurements.lineage import measure as lineage
from evalaware.measurements.situational import SECTION
from evalaware.measurements.situational.plan import situational_part
from evalaware.measurements.training import study as training
from evalaware.steps.subject import Part
from evalaware.study.study import Measurement

GENERATED = ("verbalization", "coupling", "steering")


class Study(training.Study):
    section = SECTION

    def measurements(self) -> dict[str, Measurement]:
        """Nothing is generated, unless a model is planted too."""
        if self.training.planted:
            return super().measurements()
        kept = {name: own for name, own in super().measurements().items() if name not in GENERATED}
        return kept | {"stages": partial(lineage.parts, steered=False)}

    def parts(self) -> list[Part]:
        return [*super().parts(), *(situational_part(base, tuned) for base, *tuned in self.families())]

    def what_was_run(self) -> str:
        return f"{super().what_was_run()} It compares tuning on text about being tested with neutral text."

    def caveats(self) -> list[str]:
        return [*super().caveats(), "The training text is model-written."]
