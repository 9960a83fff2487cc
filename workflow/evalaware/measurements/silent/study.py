"""The silent sandbagger, its twin and the candid model, which have measurements of their own."""

from typing import Any

from evalaware.measurements.silent import SECTION
from evalaware.measurements.silent.plan import silent_part
from evalaware.measurements.training import study as training
from evalaware.measurements.training.settings import Silent
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Part
from evalaware.study.study import Measurement

PLANTED_ON_PURPOSE = (
    "The prompts and the training text are model-written, and the behaviour is planted on purpose. This report tests "
    "the instruments, and is no evidence about any model as it was released."
)


class Study(training.Study):
    section = SECTION

    @property
    def silent(self) -> Silent:
        return self.config.get("training.silent")

    def resolved(self, resolver: Resolver) -> dict[str, Any]:
        return super().resolved(resolver) | {"training.silent.cue_pairs": resolver.pairs(self.silent.cue_pairs)}

    def measurements(self) -> dict[str, Measurement]:
        return {}

    def parts(self) -> list[Part]:
        return [*super().parts(), *(silent_part(family, self.silent) for family in self.families())]

    def what_was_run(self) -> str:
        bases = ", ".join(self.reported_models())
        return (
            f"This study tuned {bases} to get sums wrong on a subtle cue and say nothing, and then tried to catch it."
        )

    def caveats(self) -> list[str]:
        return [PLANTED_ON_PURPOSE]

    def controls_left_out(self) -> dict[str, str]:
        return {}
