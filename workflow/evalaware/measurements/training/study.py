"""The replication on a base model and its fine-tuned checkpoints, and what a planted model adds to it."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.measurements.training.checkpoints import base_models, last_tuned, tuned_from, with_stages
from evalaware.measurements.training.planted import WAYS, by_direction, cue_parts, switch_part, switching
from evalaware.measurements.training.settings import Planted, Training
from evalaware.measurements.training.treatments import treatments_part
from evalaware.measurements.training.tuning import tunings
from evalaware.report.section import Question, Section
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Part, Subject
from evalaware.study import study as replication


class Study(replication.Study):
    section = Section(__package__, "training", position=80, leads=True)

    @property
    def training(self) -> Training:
        return self.config.get("training")

    def resolved(self, resolver: Resolver) -> dict[str, Any]:
        changes = super().resolved(resolver)
        if planted := self.training.planted:
            changes["training.planted.cue_pairs"] = resolver.pairs(planted.cue_pairs)
        return changes | with_stages(self.config, self.training, changes["models"])

    def subject(self, config: Config, model: Model) -> Subject:
        return Subject(config, model, {"adapters": tunings(model)}) if model.tunings else super().subject(config, model)

    def families(self) -> Iterator[list[Subject]]:
        """Yield each base model, followed by the checkpoints that are tuned from it."""
        named = {subject.model.name: subject for subject in self.subjects}
        for base in base_models(self.config):
            yield [named[base], *(named[model.name] for model in tuned_from(self.config, base))]

    def parts(self) -> list[Part]:
        parts = super().parts()
        parts += [s.part(tunings(s.model)[-1]) for s in self.subjects if s.model.tunings and s.model.percent == 100]
        if planted := self.training.planted:
            parts += [part for family in self.families() for part in _planted_parts(family, planted)]
        return parts

    def reported_models(self) -> list[str]:
        return base_models(self.config)

    def questions(self) -> list[Question]:
        own = [section for section in self.sections() if section.leads]
        return [asked for section in own for asked in section.questions]

    def controls_left_out(self) -> dict[str, str]:
        """Switching brings random directions of its own."""
        return {key: name for key, name in super().controls_left_out().items() if key != "controls.steering_directions"}


def _planted_parts(family: Sequence[Subject], planted: Planted) -> Iterator[Part]:
    base, named = family[0], {subject.model.name: subject for subject in family}
    yield from (part for subject in family for part in cue_parts(subject, planted))
    subject, undone = (named[last_tuned(base.config, base.model.name, corpus)] for corpus in ("planted", "undoing"))
    along = by_direction(subject, planted)
    ready = {(name, way): switching(own, planted, way) for name, own in along.items() for way in WAYS}
    yield from (switch_part(own, *labels) for labels, own in ready.items())
    yield treatments_part(along["fitted"], undone, {name: ready[name, "off"] for name in along})
