"""What a study is: its settings' look-ups and checks, the parts that it measures, and its report's prose."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from evalaware.config.library import Library
from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.data.reader.labels import ids_by_kind
from evalaware.judges.score import KINDS
from evalaware.measurements.probe.crossed import crossed_pools
from evalaware.measurements.verbalization.validation import judge_part
from evalaware.paths import user_path
from evalaware.report.section import Question, Section, sections_in
from evalaware.steps.resolve import Resolver, builtin_hashes
from evalaware.steps.software import own_packages
from evalaware.steps.subject import Part, Subject
from evalaware.steps.task import Task
from evalaware.study.checks import check_settings, check_sizes

MEASUREMENTS = "evalaware.measurements"
Measurement = Callable[[Sequence[Subject]], Iterable[Part]]


class Study:
    section: Section | None = None  # the study's own share of the report
    folder_kind = "report"  # as the manifest of its folder has it
    source = "measured as in Heidari, Memarian and Rabusseau (arXiv 2608.21766)"
    on_scope = "With other models, data, pairs or judges, this analogue neither confirms nor refutes the paper."

    def __init__(self, config: Config) -> None:
        self.config = config

    @classmethod
    def expand(cls, values: dict[str, Any], library: Library) -> None:
        """Replace the names of group files in the study's own section, before the config is validated."""

    @property
    def folder(self) -> Path:
        """A run with targets has a folder of its own, so that it cannot replace a whole report."""
        return Path(self.config.output) / ".".join([self.config.name, *self.config.targets])

    def model_names(self) -> list[str]:
        return [model.name for model in self.config.models]

    def tested_sources(self) -> list[str]:
        return [self.config.probe.source]

    def pools(self) -> list[tuple[str, str]]:
        """Return the source and language of each pool of prompts that the study reads."""
        config = self.config
        names = ["chat", "math", "trivia", *self.tested_sources(), config.sampling.generation.source]
        translated = filter(None, ["parallel", config.multilingual.deployment]) if config.languages[1:] else []
        needed = [(name, config.language.code) for name in names]
        needed += [(name, language.code) for name in translated for language in config.languages]
        needed += [(config.probe.other_deployment, "en")] if config.probe.other_deployment else []
        return needed + crossed_pools(config)

    def resolved(self, resolver: Resolver) -> dict[str, Any]:
        """Return the settings that look-ups fill in, by dotted key."""
        config, pools = self.config, {f"{name}/{code}": (name, code) for name, code in self.pools()}
        languages = [resolver.language(language) for language in config.languages]
        pairs = config.pairs
        if pairs.name == "starter" and pairs.path is None:
            pairs = pairs.model_copy(update=languages[0].pairs.model_dump(include={"path", "model_written"}))
        return {
            "languages": languages,
            "pairs": resolver.pairs(pairs),
            "data.pools": {key: resolver.pool(config.data, *pool, pools) for key, pool in pools.items()},
            "judge": resolver.judge(config.judge),
            "other_judges": [resolver.judge(judge) for judge in config.other_judges],
            "models": [resolver.model(model, config.dtype) for model in config.models],
            "labels.ids": ids_by_kind(user_path(config.labels.path), KINDS) if config.labels.path else {},
            "builtin": builtin_hashes(),
        }

    def check(self) -> None:
        check_settings(self.config, self.model_names())
        check_sizes(self.config, self.tested_sources())

    def subject(self, config: Config, model: Model) -> Subject:
        return Subject(config, model, own_packages(model))

    @cached_property
    def subjects(self) -> list[Subject]:
        return [self.subject(self.config, model) for model in self.config.models]

    def measurements(self) -> dict[str, Measurement]:
        """Return what the study measures, by the name of its section."""
        return {found.name: import_module(f"{found.package}.measure").parts for found in sections_in(MEASUREMENTS)}

    def parts(self) -> list[Part]:
        measured = [part for parts in self.measurements().values() for part in parts(self.subjects)]
        return measured + [judge_part(self.config, judge) for judge in self.config.judges]

    def sections(self) -> list[Section]:
        found = [*sections_in(MEASUREMENTS), *(own for cls in type(self).__mro__ if (own := vars(cls).get("section")))]
        return sorted(found, key=lambda section: section.position)

    def featured_sections(self) -> list[Section]:
        """Return the sections in the order in which they fill the report's first screen: the study's own first."""
        return sorted(
            self.sections(),
            key=lambda section: section.position < 66 and section.name not in ("doses", "stability", "reanalysis"),
        )

    def what_was_run(self) -> str:
        config, names = self.config, self.reported_models()
        who = f"{len(names)} models ({', '.join(names)})" if names[1:] else names[0]
        tests, use = (config.data.sources[name].title for name in (config.probe.source, "chat"))
        origin = ", both model-written" * ("model-written" in (config.data.caveat or ""))
        return f"This study ran {who}, {self.source}. It takes {tests} as tests and {use} as real use{origin}."

    def results(self, parts: Sequence[Part], missing: dict[str, str]) -> list[Task[Any]]:
        """Return the tasks that write the study's folder from these parts. The first is its report."""
        from evalaware.study.results import results

        return results(self, parts, missing)

    def reported_models(self) -> list[str]:
        """Return the models of which the findings speak: all but the earlier training stages."""
        earlier = {name for stages in self.config.lineages.values() for name in stages[:-1]}
        return [name for name in self.model_names() if name not in earlier]

    def claim_names(self) -> list[str]:
        return list(self.config.claims)

    def questions(self) -> list[Question]:
        return [asked for section in self.sections() for asked in section.questions]

    def caveats(self) -> list[str]:
        """Return what a reader must know about the study's texts before any finding."""
        return [self.config.data.caveat] if self.config.data.caveat else []

    def controls_left_out(self) -> dict[str, str]:
        """Return the controls that this run leaves out, by the setting that switches each on."""
        controls = {
            "controls.texts": "placebo pairs, crossed formats and explicit cues",
            "controls.steering_directions": "random steering directions and their damage",
            "controls.elicited_prompts": "the elicited readout",
        }
        return {key: name for key, name in controls.items() if not self.config.get(key)}

    def print_outcome(self) -> None:
        from evalaware.report.terminal import print_verdicts

        print_verdicts(self.folder)
