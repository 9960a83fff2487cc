"""The paper's models and sizes, with nothing to run but arithmetic."""

from functools import cached_property
from typing import Any

from evalaware.errors import UserError
from evalaware.measurements.reanalysis.measure import reanalyse
from evalaware.report.section import Section
from evalaware.steps.resolve import Resolver, builtin_hashes
from evalaware.steps.subject import Part, Subject
from evalaware.steps.task import Task
from evalaware.store.keys import key_of
from evalaware.study import study as replication
from evalaware.study.checks import check_name

SECTION = Section(__package__, "reanalysis", position=0)


class Study(replication.Study):
    source = "as printed by Heidari, Memarian and Rabusseau (arXiv 2608.21766)"
    on_scope = "These verdicts follow the controls, since the paper's figures cannot fail to agree with themselves."

    def resolved(self, resolver: Resolver) -> dict[str, Any]:
        return {"builtin": builtin_hashes()}

    def claim_names(self) -> list[str]:
        return [rule.name for rule in SECTION.claims]

    def check(self) -> None:
        check_name(self.config)
        if set(self.model_names()) != set(self.config.paper.models) or len(self.config.judges) != 2:
            raise UserError(
                "The reanalysis is of the paper's twelve checkpoints and two judges. Leave those as they are."
            )

    @cached_property
    def subjects(self) -> list[Subject]:
        return []

    def parts(self) -> list[Part]:
        return [Part({}, Task(reanalyse, {"config": key_of(self.config.public())}))]

    def sections(self) -> list[Section]:
        return [SECTION]

    def what_was_run(self) -> str:
        figures = f"the figures of {len(self.config.models)} checkpoints, {self.source}"
        return f"This study ran no model. It puts {figures}, through our statistics."

    def reported_models(self) -> list[str]:
        return ["The paper"]

    def caveats(self) -> list[str]:
        generation = self.config.sampling.generation
        return [
            f"Each sampled share rests on {generation.prompts:,} prompts with {generation.samples} samples each.",
            "The paper does not say how alike a prompt's samples are, so intervals take them to be copies.",
            "Stages share their prompts, but are compared as if they did not, which also widens the intervals.",
            "Rounded figures are taken as exact, the judges as correct, and every output as scored.",
            "Printed figures cannot show whether the probe beats random directions given the same search, whether it "
            "follows format or length, how often the judges err, or the error of any AUROC, cosine or ΔJ.",
        ]

    def controls_left_out(self) -> dict[str, str]:
        return {}
