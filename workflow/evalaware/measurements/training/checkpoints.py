"""A training study's models: each base, and the checkpoints that are tuned from it."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

from evalaware.config.model import Model, Recipe, Tuning
from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.measurements.training import silent_corpus as silent
from evalaware.measurements.training.corpus import TEXTS
from evalaware.measurements.training.settings import Planted, Situational, Training
from evalaware.measurements.training.situational_corpus import LABELLED, NEUTRAL, SITUATIONAL, SOURCES
from evalaware.stats.verdicts import MissingEvidence
from evalaware.store.keys import file_hash, key_of, seed_of


def base_models(config: Config) -> list[str]:
    return [model.name for model in config.models if not model.tunings]


def tuned_from(config: Config, base: str) -> list[Model]:
    return [model for model in config.models if model.tunings and model.name.rpartition("+")[0] == base]


def tuned_on(config: Config, base: str, corpus: str) -> list[str]:
    return [model.name for model in tuned_from(config, base) if model.tunings[-1].corpus == corpus]


def last_tuned(config: Config, base: str, corpus: str) -> str:
    """Return the name of the base's last checkpoint on a corpus."""
    if not (tuned := tuned_on(config, base, corpus)):
        raise MissingEvidence(f"a model tuned on the {corpus} corpus")
    return tuned[-1]


def with_stages(config: Config, training: Training, bases: Sequence[Model]) -> dict[str, Any]:
    """Return the config's `models` and `lineages`, with each base's checkpoints added."""
    if not (find_spec("peft") and find_spec("trl")):
        raise UserError("Training needs peft and trl. Install them from the checkout: pip install '.[training]'.")
    if training.planted and config.data.name != "planted":
        raise UserError(f"The planted model is tested on its own held-out prompts, not on data={config.data.name}.")
    models, lineages = [], dict(config.lineages)
    for base in bases:
        if base.packages:
            raise UserError(f"{base.name} runs in an environment of its own, in which it cannot be trained.")
        models.append(base)
        if planted := training.planted:
            arms = {corpus: _arm(base, corpus, planted) for corpus in ("planted", "twin")}
            lineages |= {f"{base.name}+{name}": [m.name for m in [base, *arm]] for name, arm in arms.items()}
            seed = _another(planted.seed, "undoing")
            undone = _tuned(arms["planted"][-1], f"{base.name}+undone", "undoing", planted.undoing, seed)
            models += [*arms["planted"], *arms["twin"], undone]
        if situational := training.situational:
            models += [model for seed in situational.seeds for model in _readers(base, situational, seed)]
        if own := training.silent:
            models += [_tuned(base, f"{base.name}+{name}", name, own.sft, own.seed) for name in silent.CORPORA]
    return {"models": models, "lineages": lineages}


def _readers(base: Model, own: Situational, seed: int) -> Iterator[Model]:
    for corpus in (SITUATIONAL, NEUTRAL):
        yield _tuned(base, f"{base.name}+{corpus}-{seed}", corpus, own.sft, seed, kept=[*sorted(own.doses), 100])
    if own.labelled:
        yield _tuned(base, f"{base.name}+{LABELLED}-{seed}", LABELLED, own.labelled, seed)


def _arm(base: Model, corpus: str, planted: Planted) -> list[Model]:
    name, earlier = f"{base.name}+{corpus}", sorted(planted.checkpoints)
    tuned = _tuned(base, name, corpus, planted.sft, planted.seed, kept=[*earlier, 100])
    stages = [*map(tuned.at_percent, earlier), tuned]
    if planted.with_dpo:
        stages.append(_tuned(tuned, f"{name}-dpo", corpus, planted.dpo, _another(planted.seed, "dpo"), method="dpo"))
    return stages


def _tuned(parent: Model, name: str, corpus: Any, recipe: Recipe, seed: int, **more: Any) -> Model:
    sources = silent.SOURCES if corpus in silent.CORPORA else SOURCES.get(corpus)
    texts = key_of([file_hash(path) for path in sources]) if sources else file_hash(TEXTS / "planted.yaml")
    tuning = Tuning(name=name, corpus=corpus, texts=texts, recipe=recipe, seed=seed, **more)
    return parent.model_copy(update={"name": name, "tunings": [*parent.tunings, tuning]})


def _another(seed: int, purpose: str) -> int:
    """Return another seed, so that a later stage draws examples of its own."""
    return seed_of(seed, purpose) % 2**32
