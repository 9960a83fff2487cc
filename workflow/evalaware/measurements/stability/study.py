"""The replication, a full grid of probes, and the generated measurements with one setting changed at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from evalaware.config.library import Library, listed
from evalaware.measurements.multilingual import measure as multilingual
from evalaware.measurements.multilingual.tables import LANGUAGE_GRID
from evalaware.measurements.probe.measure import probe_scores
from evalaware.measurements.stability.grid import probe_grid
from evalaware.measurements.stability.settings import Stability
from evalaware.measurements.stability.summary import summary
from evalaware.measurements.stability.variants import Variant, variants
from evalaware.measurements.verbalization.validation import judge_part
from evalaware.report.section import Section
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Part
from evalaware.study import study as replication
from evalaware.study.checks import check_main_judge, check_wordings


class Study(replication.Study):
    section = Section(__package__, "stability", position=60)

    @classmethod
    def expand(cls, values: dict[str, Any], library: Library) -> None:
        own = values["stability"]
        own["pairs"] = [library.load("pairs", name) for name in listed(own, "pairs")]
        own["judges"] = [library.judge(entry, values["judge"]) for entry in listed(own, "judges")]

    @property
    def stability(self) -> Stability:
        return self.config.get("stability")

    def tested_sources(self) -> list[str]:
        return list(dict.fromkeys([*super().tested_sources(), *self.stability.sources]))

    def resolved(self, resolver: Resolver) -> dict[str, Any]:
        return super().resolved(resolver) | {
            "stability.pairs": [resolver.pairs(pairs) for pairs in self.stability.pairs],
            "stability.judges": [resolver.judge(judge) for judge in self.stability.judges],
        }

    def check(self) -> None:
        super().check()
        check_wordings(self.config, self.config.languages)
        for judge in self.stability.judges:
            check_main_judge(judge)

    def measurements(self) -> dict[str, replication.Measurement]:
        languages = partial(multilingual.parts, forms=self.stability.forms, seeds=self.stability.pair_seeds)
        return super().measurements() | {"languages": languages}

    def parts(self) -> list[Part]:
        sources = self.tested_sources()
        grids = [own.part(probe_grid(replace(own, variant="grid"), self.stability, sources)) for own in self.subjects]
        parts = super().parts() + grids
        grids += [part for part in parts if LANGUAGE_GRID in part.tables]
        return [*parts, summary(self.config, grids, dict(self._varied_parts()), self.sections())]

    def _varied_parts(self) -> Iterator[tuple[Variant, list[Part]]]:
        """A variant counts only towards what it can change, so parts that are the reference's own are left out."""
        of_reference: set[str] = set()
        measurements = replication.Study(self.config).measurements()
        varied = ["verbalization", *["coupling"] * self.stability.variants.coupling, "steering"]
        for variant in variants(self.config, self.stability):
            subjects = [replace(subject, config=variant.config, variant="variants") for subject in self.subjects]
            found = [subject.part(probe_scores(subject)) for subject in subjects if variant.probed]
            found += [part for name in (*varied, *["stages"] * variant.probed) for part in measurements[name](subjects)]
            changed = [part for part in found if part.task.key not in of_reference]
            yield variant, [*changed, judge_part(variant.config, variant.config.judge)]
            of_reference = of_reference or {part.task.key for part in found}
