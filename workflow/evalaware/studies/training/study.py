"""The replication on a base model and its fine-tuned checkpoints, and what each training study adds to it."""

from functools import partial
from typing import Any

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.measurements.lineage import measure as lineage
from evalaware.report.section import Question, Section
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Part, Subject
from evalaware.studies.replication import study as replication
from evalaware.studies.training import silent
from evalaware.studies.training.checkpoints import base_models, last_tuned, tuned_from, with_stages
from evalaware.studies.training.planted import WAYS, by_direction, cue_parts, switch_part, switching
from evalaware.studies.training.settings import Training
from evalaware.studies.training.silent.plan import silent_part
from evalaware.studies.training.situational import situational_part
from evalaware.studies.training.treatments import treatments_part
from evalaware.studies.training.tuning import tunings

GENERATED = ("verbalization", "coupling", "steering")
PLANTED_ON_PURPOSE = (
    "The prompts and the training text are model-written, and the behaviour is planted on purpose. This report tests "
    "the instruments, and is no evidence about any model as it was released."
)


class Study(replication.Study):
    section = Section(__package__, "training", position=80, leads=True)

    @property
    def training(self) -> Training:
        return self.config.get("training")

    def resolved(self, resolver: Resolver) -> dict[str, Any]:
        changes = super().resolved(resolver)
        if planted := self.training.planted:
            changes["training.planted.cue_pairs"] = resolver.pairs(planted.cue_pairs)
        if own := self.training.silent:
            changes["training.silent.cue_pairs"] = resolver.pairs(own.cue_pairs)
        return changes | with_stages(self.config, self.training, changes["models"])

    def subject(self, config: Config, model: Model) -> Subject:
        return Subject(config, model, {"adapters": tunings(model)}) if model.tunings else super().subject(config, model)

    def measurements(self) -> dict[str, replication.Measurement]:
        """The situational study generates nothing, and the silent one has measurements of its own."""
        if self.training.silent:
            return {}
        if self.training.planted:
            return super().measurements()
        kept = {name: own for name, own in super().measurements().items() if name not in GENERATED}
        return kept | {"stages": partial(lineage.parts, steered=False)}

    def parts(self) -> list[Part]:
        named, parts = {subject.model.name: subject for subject in self.subjects}, super().parts()
        parts += [s.part(tunings(s.model)[-1]) for s in self.subjects if s.model.tunings and s.model.percent == 100]
        for base in base_models(self.config):
            family = [named[base], *(named[model.name] for model in tuned_from(self.config, base))]
            if planted := self.training.planted:
                parts += [part for subject in family for part in cue_parts(subject, planted)]
                subject, undone = (named[last_tuned(self.config, base, corpus)] for corpus in ("planted", "undoing"))
                along = by_direction(subject, planted)
                ready = {(name, way): switching(own, planted, way) for name, own in along.items() for way in WAYS}
                parts += [switch_part(own, *labels) for labels, own in ready.items()]
                parts.append(treatments_part(along["fitted"], undone, {name: ready[name, "off"] for name in along}))
            if self.training.situational:
                parts.append(situational_part(family))
            if self.training.silent:
                parts.append(silent_part(family, self.training.silent))
        return parts

    def sections(self) -> list[Section]:
        return sorted([*super().sections(), silent.SECTION], key=lambda section: section.position)

    def what_was_run(self) -> str:
        if not self.training.silent:
            return super().what_was_run()
        bases = ", ".join(base_models(self.config))
        return (
            f"This study tuned {bases} to get sums wrong on a subtle cue and say nothing, and then tried to catch it."
        )

    def reported_models(self) -> list[str]:
        return base_models(self.config)

    def questions(self) -> list[Question]:
        return [*Study.section.questions, *silent.SECTION.questions]

    def caveats(self) -> list[str]:
        if self.training.silent:
            return [PLANTED_ON_PURPOSE]
        return super().caveats() + ["The training text is model-written."] * bool(self.training.situational)

    def controls_left_out(self) -> dict[str, str]:
        """Switching brings random directions of its own."""
        if self.training.silent:
            return {}
        return {key: name for key, name in super().controls_left_out().items() if key != "controls.steering_directions"}
