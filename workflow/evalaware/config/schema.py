"""The settings that every study has."""

from pathlib import Path
from typing import Any, Self

from pydantic import NonNegativeInt

from evalaware.config.base import PRIVATE, PUBLIC, Distinct, Dtype, LocalPath, Name, OneOrMore, Runtime, Settings
from evalaware.config.claims import Claim, Paper
from evalaware.config.cluster import Cluster
from evalaware.config.data import Data, Language, Pairs
from evalaware.config.estimate import Estimate
from evalaware.config.judge import Judge
from evalaware.config.measurements import Controls, Coupling, Filter, Multilingual, Probe, Sampling, Span, Steering
from evalaware.config.model import Model
from evalaware.config.tracking import Tracking

UNKEYED = {"output", "runtime", "cluster", "estimate", "tracking", "judge_budget"}


class Labels(Settings):
    path: LocalPath | None = None
    by: str = "a reader"
    ids: dict[str, list[str]] = {}  # filled in: the outputs of each kind
    paper_levels: dict[str, list[str]] = {}  # filled in: the outputs of each level by the paper's rubric


class Config(Settings):
    name: Name
    output: LocalPath
    targets: Distinct[Name]
    measurements: Distinct[str] = []
    models: Distinct[Model]
    lineages: dict[Name, Distinct[str]]
    dtype: Dtype
    languages: OneOrMore[Language]
    seeds: OneOrMore[NonNegativeInt]

    data: Data
    pairs: Pairs
    sampling: Sampling
    probe: Probe
    judge: Judge
    other_judges: Distinct[Judge]
    fine_judge_skips: Distinct[str] = []
    spans: OneOrMore[Span]
    drop_outputs: Filter = "degenerate"
    rubrics_are_the_papers: bool
    judge_budget: NonNegativeInt
    labels: Labels = Labels()
    coupling: Coupling
    steering: Steering
    controls: Controls
    multilingual: Multilingual

    claims: dict[str, Claim]
    paper: Paper

    runtime: Runtime
    cluster: Cluster
    estimate: Estimate
    tracking: Tracking

    # Filled in when the config is resolved: hashes of the built-in texts.
    builtin: dict[str, str] = {}

    @property
    def cache(self) -> Path:
        return Path(self.output) / "cache"

    @property
    def language(self) -> Language:
        return self.languages[0]

    @property
    def judges(self) -> list[Judge]:
        return [self.judge, *self.other_judges]

    @property
    def final_models(self) -> list[Model]:
        earlier = {name for stages in self.lineages.values() for name in stages[:-1]}
        return [model for model in self.models if model.name not in earlier]

    @property
    def checkpoints(self) -> list[Model]:
        """Return the models, and the checkpoints that their fine-tuning keeps on the way."""
        tuned = (model for model in self.models if model.tunings and model.percent == 100)
        return [*self.models, *(model.at_percent(percent) for model in tuned for percent in model.tunings[-1].kept)]

    def model(self, name: str) -> Model:
        return next(model for model in self.models if model.name == name)

    def judges_of(self, model: Model) -> list[Judge]:
        """Return the judges that read this model's unsteered outputs."""
        return [judge for judge in self.judges if judge.scale != 100 or model.name not in self.fine_judge_skips]

    def sweep(self, model: Model) -> tuple[list[int], list[float]]:
        """Return the layers and strengths at which a model is steered. Both are empty if it is not."""
        steering = self.steering
        sweep = steering.sweeps.get(model.name, steering.sweeps.get("default"))
        if sweep is None:
            return [], []
        by_depth = {model.layer_at(share) for share in sweep.depths}
        return sorted(steering.layers or sweep.layers or by_depth), sorted(steering.alphas or sweep.alphas)

    def get(self, key: str) -> Any:
        value: Any = self
        for part in key.split("."):
            value = value and getattr(value, part)
        return value

    def changed(self, changes: dict[str, Any]) -> Self:
        """Return a copy with dotted keys replaced."""
        config = self
        for key, value in changes.items():
            config = _replaced(config, key.split("."), value)
        return config

    def public(self) -> dict[str, Any]:
        """Return the settings that decide results, with no folder, no server and no row of the pairs."""
        return _without_private(self.model_dump(mode="json", context=PUBLIC, exclude=UNKEYED))


def _replaced(settings: Any, path: list[str], value: Any) -> Any:
    inner = _replaced(getattr(settings, path[0]), path[1:], value) if path[1:] else value
    return settings.model_copy(update={path[0]: inner})


def _without_private(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_private(item) for key, item in value.items() if key not in PRIVATE}
    if isinstance(value, list):
        return [_without_private(item) for item in value]
    return value
