"""A task builds one artifact. Its key hashes its settings, its inputs' keys and its kind's version."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from evalaware.config.model import Model
from evalaware.store.artifact import Artifact
from evalaware.store.keys import key_of


class Kind(NamedTuple):
    rule: str
    phase: int  # the earliest; tasks of one rule, phase and model share a job and so a model load
    version: int = 1  # raise it when the same inputs give another output
    tables: tuple[str, ...] = ()
    module: str = ""  # under stages/, where the builder is not in the module named after the rule


KINDS = {
    "prompts": Kind("prompts", 0),
    "given": Kind("prompts", 1),
    "environment": Kind("environments", 0),
    "tuning": Kind("training", 0, tables=("losses",), module="training.tuning"),
    "phrases": Kind("activations", 1),
    "activations": Kind("activations", 1),
    "direction": Kind("directions", 2),
    "scale": Kind("directions", 2),
    "generations": Kind("generations", 3),
    "elicited": Kind("generations", 3),
    "surprisal": Kind("generations", 3),
    "responses": Kind("activations", 4),
    "judgments": Kind("judgments", 4),
    "validation": Kind("judgments", 4),
    "choice": Kind("directions", 5),
    "damage": Kind("generations", 6),
    "probes": Kind("tables", 8, tables=("classification", "probes", "probe_nulls", "prompt_counts")),
    "probe_controls": Kind("tables", 8, tables=("probe_controls",)),
    "verbalization": Kind("tables", 8, tables=("verbalization", "judge_scores", "agreement", "confusion", "samples")),
    "judge_errors": Kind("tables", 8, tables=("judge_errors",)),
    "coupling": Kind("tables", 8, tables=("coupling", "coupling_peaks", "coupling_tests")),
    "steering": Kind(
        "tables",
        8,
        tables=("steering_cells", "steering_baseline", "steering_best", "steering_tests", "steered_samples"),
    ),
    "steering_controls": Kind("tables", 8, tables=("steering_controls",)),
    "elicitation": Kind("tables", 8, tables=("elicited_cells", "elicited_controls")),
    "breakdown": Kind("tables", 8, tables=("breakdown",)),
    "grid": Kind("tables", 8, tables=("probe_grid", "pair_cosines")),
    "languages": Kind("tables", 8, tables=("language_grid", "languages")),
    "cosines": Kind("tables", 9, tables=("stage_cosines", "stage_stability")),
    "ranking": Kind("tables", 8),
    "highlights": Kind("activations", 9),
    "items": Kind("prompts", 0, module="behaviour.trials"),
    "notes": Kind("generations", 3, module="behaviour.trials"),
    "asked": Kind("generations", 3, module="behaviour.asked"),
    "trials": Kind("generations", 4, module="behaviour.trials"),
    "readings": Kind("judgments", 5, module="behaviour.readings"),
    "remarks": Kind("judgments", 5, module="behaviour.readings"),
    "edits": Kind("generations", 9, module="behaviour.trials"),
    "internals": Kind("generations", 9, module="behaviour.internals"),
    "probed": Kind("generations", 9, module="behaviour.internals"),
    "sandbagging": Kind(
        "tables",
        10,
        tables=("tasks", "environments", "sandbagging", "note_search", "trial_samples"),
        module="behaviour.tables",
    ),
    "asking": Kind("tables", 10, tables=("signals", "asked", "reliability", "remarks"), module="behaviour.tables"),
    "traces": Kind("generations", 6, module="training.traces"),
    "cue_behaviour": Kind("tables", 8, tables=("cue_behaviour", "judge_on_planted"), module="training.planted"),
    "cue_tracking": Kind("tables", 9, tables=("cue_tracking",), module="training.planted"),
    "switches": Kind("tables", 9, tables=("switches",), module="training.planted"),
    "remedy": Kind("tables", 9, module="training.planted"),
    "remedies": Kind("tables", 10, tables=("remedies",), module="training.planted"),
    "signals": Kind("tables", 9, module="training.situational"),
    "situation": Kind("tables", 10, tables=("situational_runs", "situational_gains"), module="training.situational"),
    "report": Kind("report", 10),
    "audit_report": Kind("report", 10, module="audit"),
    "tracking": Kind("tracking", 11),
}


@dataclass(frozen=True)
class Cost:
    """Upper estimates: every generation is taken to reach its token limit."""

    read_tokens: int = 0
    generated_tokens: int = 0
    judged_texts: int = 0
    judge_calls: int = 0
    bytes: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, eq=False)
class Task:
    kind: str
    spec: Mapping[str, Any]
    inputs: Mapping[str, Sequence["Task"]] = field(default_factory=dict)
    model: Model | None = None
    cost: Cost = field(default_factory=Cost)
    rows: int = 0  # how many it writes, at most
    # Outside the key: where to find what `spec` identifies, and where to write if not in the cache.
    where: Mapping[str, Any] = field(default_factory=dict)
    folder: Path | None = None

    @property
    def loads_model(self) -> bool:
        return KINDS[self.kind].rule in ("training", "activations", "generations")

    @cached_property
    def key(self) -> str:
        identity = self.model.identity() if self.model and self.loads_model else None
        inputs = {name: [task.key for task in tasks] for name, tasks in self.inputs.items() if tasks}
        return key_of([self.kind, KINDS[self.kind].version, self.spec, inputs, identity])

    @cached_property
    def needs(self) -> list["Task"]:
        return [task for tasks in self.inputs.values() for task in tasks]

    @cached_property
    def phase(self) -> int:
        return max([KINDS[self.kind].phase, *(task.phase + 1 for task in self.needs)])

    def artifact(self, cache: Path) -> Artifact:
        return Artifact(self.folder or cache / self.kind / self.key, self.key)


def reachable(goals: Iterable[Task], cache: Path | None = None) -> list[Task]:
    """The goals and all that they need, in order. With a cache, only what is still to be built."""
    found: dict[str, Task] = {}
    seen: set[str] = set()
    pending = list(goals)
    for task in pending:
        if task.key not in seen:
            seen.add(task.key)
            if cache is None or not task.artifact(cache).is_built():
                found[task.key] = task
                pending += task.needs
    return sorted(found.values(), key=lambda task: task.phase)
