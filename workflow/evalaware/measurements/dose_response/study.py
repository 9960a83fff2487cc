"""The replication, and for some of its models a comparison of directions and doses by the kind of remark."""

from typing import Any

from evalaware.config.library import Library
from evalaware.errors import UserError
from evalaware.measurements.dose_response.measure import kinds
from evalaware.measurements.dose_response.settings import BUILT_IN, OWN_REMARKS, DoseResponse
from evalaware.report.section import Section
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Part
from evalaware.study import study as replication
from evalaware.study.registry import SECTIONS

WITHOUT_KINDS = ("keyword", "entailment")


class Study(replication.Study):
    section = Section(__package__, "doses", position=45)

    @classmethod
    def expand(cls, values: dict[str, Any], library: Library) -> None:
        own = values["dose_response"]
        try:
            named = [name for doses in own["doses"].values() for dose in doses for name in dose["directions"]]
        except (AttributeError, KeyError, TypeError):
            return  # validation names the fault
        if own.get("demonstration") and not _can_demonstrate(values):
            values["dose_response"] = None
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
        if config.judge.kind in WITHOUT_KINDS and doses.keys() & set(self.model_names()):
            raise UserError(f"dose_response needs a judge that gives kinds, and {config.judge.name} gives none.")
        for model in config.models:
            if not self.dose_response.cue and any(OWN_REMARKS in dose.directions for dose in doses.get(model.name, [])):
                raise UserError(
                    f"dose_response: {OWN_REMARKS} is fitted on the outputs after a `cue`, so it needs one."
                )
            highest = max((max(dose.layers) for dose in doses.get(model.name, [])), default=0)
            if highest > model.depth:
                raise UserError(f"Cannot steer layer {highest}: {model.name} has layers 1 to {model.depth}.")

    def parts(self) -> list[Part]:
        dosed = [subject for subject in self.subjects if subject.model.name in self.dose_response.doses]
        return super().parts() + [kinds(subject, self.dose_response) for subject in dosed]


def _can_demonstrate(values: dict[str, Any]) -> bool:
    """The doses were chosen for the configured weights alone, whose pins are lost when other weights take the name."""
    has_model = any(
        model["name"] in values["dose_response"]["doses"] and "depth" in model for model in values["models"]
    )
    is_alone = sum(bool(values.get(name)) for name in SECTIONS) == 1
    return has_model and is_alone and values["judge"].get("kind") not in WITHOUT_KINDS
