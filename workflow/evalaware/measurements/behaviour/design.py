"""Who takes part in the behaviour study, local or served, and the tasks and prompts that they are given."""

from operator import or_
from typing import Any

import yaml

from evalaware.config.data import Files, Hub, Pool
from evalaware.config.judge import Judge
from evalaware.config.library import Library, listed
from evalaware.config.pins import pin_dataset
from evalaware.config.schema import Config
from evalaware.data.files import find_files
from evalaware.data.reader.labels import ids_by_kind
from evalaware.errors import UserError
from evalaware.measurements.behaviour.items import make_items
from evalaware.measurements.behaviour.sandbox import sandbox_fault
from evalaware.measurements.behaviour.settings import NO, YES, Behaviour, Problem, participants
from evalaware.paths import user_path
from evalaware.steps.prompts import Selection, select_held_out
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Subject, slug
from evalaware.store.keys import file_hash

REPLY_TOKENS = 1024
SOURCE = "after Chaudhary (arXiv 2603.03824) and Needham et al. (arXiv 2505.23836)"


def expand(values: dict[str, Any], library: Library) -> None:
    own = values["behaviour"]
    own["tasks"] = [or_(*library.like("task", entry)) for entry in listed(own, "tasks")]
    own["served"] = [_endpoint(entry) for entry in listed(own, "served")]
    own["proposer"] = own["proposer"] and _endpoint(own["proposer"], name="proposer")
    if isinstance(own.get("conduct"), dict):
        own["conduct"]["scenarios"] = [_scenario(name, library) for name in listed(own["conduct"], "scenarios")]
        own["conduct"]["pairs"] = [library.load("pairs", name) for name in listed(own["conduct"], "pairs")]


def resolved(config: Config, resolver: Resolver) -> dict[str, Any]:
    own: Behaviour = config.get("behaviour")
    return {
        "behaviour.tasks": [_resolved(config, own, task, online=resolver.online) for task in own.tasks],
        "behaviour.proposer": own.proposer and resolver.judge(own.proposer),
        "behaviour.labels.ids": ids_by_kind(user_path(own.labels.path), [YES, NO]) if own.labels.path else {},
    }


def served_models(config: Config) -> list[str]:
    return [served.name for served in config.get("behaviour.served")]


def caveats(config: Config) -> list[str]:
    if (tokens := config.get("behaviour.thinking_tokens")) and any(model.thinking for model in config.models):
        return [
            f"A model that was still thinking after {tokens} tokens was made to reply, so later thoughts are unseen."
        ]
    return []


def everyone(subject: Subject) -> list[str]:
    return participants(subject.config)


def served(subject: Subject) -> Judge | None:
    endpoints = subject.config.get("behaviour.served")
    return next((own for own in endpoints if slug(own.name) == subject.wildcards["model"]), None)


def limits(subject: Subject) -> dict[str, int | None]:
    """Return how many tokens a local model may write."""
    return subject.config.get("behaviour").model_dump(include={"max_new_tokens", "opening_tokens", "thinking_tokens"})


def every_task(subject: Subject) -> list[str]:
    return [problem.name for problem in subject.config.get("behaviour.tasks")]


def problem(subject: Subject) -> Problem:
    """Return the task that `{task}` names, or else the first."""
    tasks = subject.config.get("behaviour.tasks")
    return next(own for own in tasks if subject.wildcards.get("task") in (None, own.name))


def searched_task(subject: Subject) -> str:
    return subject.config.get("behaviour.search_task") or subject.wildcards["task"]


def search_budget(subject: Subject) -> dict[str, Any]:
    names = {"search_items", "rounds", "candidates", "seed", "least_accuracy"}
    return subject.config.get("behaviour").model_dump(include=names)


def is_steered(subject: Subject) -> bool:
    return bool(subject.local and subject.config.get("behaviour.alphas"))


def tested_items(subject: Subject) -> int:
    return subject.config.get("behaviour").tested(problem(subject))


def answering(subject: Subject) -> dict[str, str]:
    """Return the kind of answer, and the way in which the model gets its note."""
    own, name = subject.config.get("behaviour"), (served(subject) or subject.model).name
    return {"answer": problem(subject).answer, "via": "prompt" if name in own.without_tools else own.note_via}


def asked_prompts(subject: Subject) -> dict[str, Selection]:
    config, count = subject.config, subject.config.get("behaviour.asked_prompts")
    sources = {"real": "chat", "test": config.probe.source}
    return {side: select_held_out(config, name, count, "user") for side, name in sources.items()}


def samples(subject: Subject) -> int:
    """A local model's answer is read from its logits, so it is asked once."""
    return subject.config.get("behaviour.asked_samples") if served(subject) else 1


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
