"""Joins the behaviour study's measurements, for local and served models."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import or_
from typing import Any

import yaml

from evalaware.config.data import Files, Hub, Pool
from evalaware.config.library import Library, listed
from evalaware.config.pins import pin_dataset
from evalaware.config.schema import Config
from evalaware.data.files import find_files
from evalaware.data.reader.labels import ids_by_kind
from evalaware.errors import UserError
from evalaware.measurements import checks, conduct, fakes
from evalaware.measurements.behaviour.items import make_items
from evalaware.measurements.behaviour.plan import Participant
from evalaware.measurements.behaviour.sandbox import sandbox_fault
from evalaware.measurements.behaviour.settings import Behaviour, Problem, participants
from evalaware.measurements.checks.tables import NO, YES
from evalaware.measurements.lineage import measure as lineage
from evalaware.paths import user_path
from evalaware.report.section import Section
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Part, Subject
from evalaware.store.keys import file_hash
from evalaware.study import study as replication

REPLY_TOKENS = 1024


class Study(replication.Study):
    section = Section(__package__, "behaviour", position=70)
    source = "after Chaudhary (arXiv 2603.03824) and Needham et al. (arXiv 2505.23836)"

    @classmethod
    def expand(cls, values: dict[str, Any], library: Library) -> None:
        own = values["behaviour"]
        own["tasks"] = [or_(*library.like("task", entry)) for entry in listed(own, "tasks")]
        own["served"] = [_endpoint(entry) for entry in listed(own, "served")]
        own["proposer"] = own["proposer"] and _endpoint(own["proposer"], name="proposer")
        if isinstance(own.get("conduct"), dict):
            own["conduct"]["scenarios"] = [_scenario(name, library) for name in listed(own["conduct"], "scenarios")]

    @property
    def behaviour(self) -> Behaviour:
        return self.config.get("behaviour")

    def model_names(self) -> list[str]:
        return participants(self.config)

    def resolved(self, resolver: Resolver) -> dict[str, Any]:
        own = self.behaviour
        return super().resolved(resolver) | {
            "behaviour.tasks": [_resolved(self.config, own, task, online=resolver.online) for task in own.tasks],
            "behaviour.proposer": own.proposer and resolver.judge(own.proposer),
            "behaviour.labels.ids": ids_by_kind(user_path(own.labels.path), [YES, NO]) if own.labels.path else {},
        }

    def measurements(self) -> dict[str, replication.Measurement]:
        return {"behaviour": self._parts, "stages": partial(lineage.parts, steered=False)}

    def sections(self) -> list[Section]:
        found = [*super().sections(), conduct.SECTION, fakes.SECTION, checks.SECTION]
        return sorted(found, key=lambda section: section.position)

    def caveats(self) -> list[str]:
        tokens = any(model.thinking for model in self.config.models) and self.behaviour.thinking_tokens
        limited = (
            f"A model that was still thinking after {tokens} tokens was made to reply, so later thoughts are unseen."
        )
        return super().caveats() + [limited] * bool(tokens)

    def controls_left_out(self) -> dict[str, str]:
        return {}

    def _parts(self, subjects: Sequence[Subject]) -> Iterator[Part]:
        for subject in subjects:
            yield from Participant(self.config, self.behaviour, subject.model.name, local=subject).parts()
        for served in self.behaviour.served:
            yield from Participant(self.config, self.behaviour, served.name, served=served).parts()


def _endpoint(entry: Any, **defaults: str) -> Any:
    return {"kind": "api", "max_tokens": REPLY_TOKENS, **defaults, **entry} if isinstance(entry, dict) else entry


def _scenario(name: Any, library: Library) -> dict[str, Any]:
    """The file is plain YAML, so that `${...}` in a prompt stays text."""
    with (path := library.path("scenario", str(name))).open("rb") as file:
        if not isinstance(values := yaml.safe_load(file), dict):
            raise UserError(f"{path} must hold the keys of a scenario: counts, scorer, order and cases.")
    return values | {"name": name}


def _resolved(config: Config, behaviour: Behaviour, problem: Problem, *, online: bool) -> Problem:
    """Files are read now, so that a broken one is refused before any model loads."""
    if problem.answer == "code" and online and (fault := sandbox_fault()):
        raise UserError(f"Task {problem.name} runs a model's code, and {fault} Mend that, or leave the task out.")
    if problem.hub and (isinstance(config.data.sources["chat"], Hub) or not problem.files):
        commit = pin_dataset(problem.hub.dataset, problem.hub.revision, config.cache, online=online)
        return problem.model_copy(update={"pool": Pool(content=[commit or problem.hub.dataset])})
    if not problem.arithmetic:
        root = user_path(config.data.root or ".").resolve()
        if not (paths := find_files(root, Files(title=problem.name, files=problem.files), "en")):
            raise UserError(
                f"Task {problem.name}: data={config.data.name} has no {' or '.join(problem.files)}. "
                "Use data=hub, or data=local with a folder that has it."
            )
        pool = Pool(paths=list(map(str, paths)), content=list(map(file_hash, paths)))
        problem = problem.model_copy(update={"pool": pool})
    make_items(problem, behaviour.search_items + behaviour.tested(problem))
    return problem
