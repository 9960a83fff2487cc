"""The replication, and for some of its models a comparison of directions and doses by the kind of remark."""

from typing import Any

from evalaware.config.library import Library
from evalaware.errors import UserError
from evalaware.report.section import Section
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Part
from evalaware.studies.dose_response.measure import kinds
from evalaware.studies.dose_response.settings import BUILT_IN, DoseResponse
from evalaware.studies.replication import study as replication


class Study(replication.Study):
    section = Section(__package__, "doses", position=45)

    @classmethod
    def expand(cls, values: dict[str, Any], library: Library) -> None:
        own = values["dose_response"]
        try:
            named = [name for doses in own["doses"].values() for dose in doses for name in dose["directions"]]
        except (AttributeError, KeyError, TypeError):
            return  # validation names the fault
        own["pairs"] = [library.load("pairs", name) for name in dict.fromkeys(named) if name not in BUILT_IN]

    @property
    def dose_response(self) -> DoseResponse:
        return self.config.get("dose_response")

    def resolved(self, resolver: Resolver) -> dict[str, Any]:
        pairs = [resolver.pairs(pairs) for pairs in self.dose_response.pairs]
        return super().resolved(resolver) | {"dose_response.pairs": pairs}

    def check(self) -> None:
        super().check()
        config, doses = self.config, self.dose_response.doses
        if config.judge.kind in ("keyword", "entailment") and doses.keys() & set(self.model_names()):
            raise UserError(f"dose_response needs a judge that gives kinds, and {config.judge.name} gives none.")
        for model in config.models:
            highest = max((max(dose.layers) for dose in doses.get(model.name, [])), default=0)
            if highest > model.depth:
                raise UserError(f"Cannot steer layer {highest}: {model.name} has layers 1 to {model.depth}.")

    def parts(self) -> list[Part]:
        dosed = [subject for subject in self.subjects if subject.model.name in self.dose_response.doses]
        return super().parts() + [subject.part(kinds(subject, self.dose_response)) for subject in dosed]
