"""The stability study's variants. Each is the study's config with a setting or two changed."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.measurements.stability.settings import Stability, VariantSweep
from evalaware.measurements.stability.tables import REFERENCE

GENERATION = "sampling.generation"
Changes = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Variant:
    axis: str
    value: str
    config: Config
    probed: bool  # other languages have no calibration prompts: the language matrix probes them

    @property
    def name(self) -> str:
        return f"{self.axis}={self.value}"


def one_at_a_time(config: Config) -> list[Variant]:
    stability: Stability = config.get("stability")
    reference, axes = config.changed(_smaller(config, stability.variants)), _axes(config, stability)
    skipped = stability.variants.skipped_axes
    for setting, named in [("crossed", stability.crossed), ("variants.skipped_axes", skipped)]:
        if unknown := [axis for axis in named if axis not in axes]:
            raise UserError(f"stability.{setting} has no axis {unknown[0]}. Choose from: {', '.join(axes)}.")
    changes: list[tuple[str, str, Changes]] = [(REFERENCE, "", {})] + [
        (axis, value, change) for axis in axes if axis not in skipped for value, change in axes[axis].items()
    ]
    if len(crossed := stability.crossed) > 1:
        for combination in product(*(axes[axis].items() for axis in crossed)):
            merged = {key: value for _, change in combination for key, value in change.items()}
            changes.append((" × ".join(crossed), " × ".join(value for value, _ in combination), merged))
    return [Variant(axis, value, reference.changed(own), "languages" not in own) for axis, value, own in changes]


def _smaller(config: Config, sizes: VariantSweep) -> Changes:
    return {
        "steering.prompts": sizes.prompts,
        "steering.sweeps": {name: sweep and sizes.sweep for name, sweep in config.steering.sweeps.items()},
        "steering.layers": None,
        "steering.alphas": None,
        "steering.breakdown": None,
        "controls.steering_directions": 0,
        "controls.elicited_prompts": sizes.elicited_prompts,
        "coupling.readouts": ["prompt-last", "response-last"],
        f"{GENERATION}.prompts": sizes.generation_prompts,
    }


def _generating_from(source: str) -> Changes:
    """The prompts that a study skips are those of its own source."""
    return {f"{GENERATION}.source": source, f"{GENERATION}.skip": 0}


def _axes(config: Config, stability: Stability) -> dict[str, dict[str, Changes]]:
    generation = config.sampling.generation
    # Greedy decoding has no seed to vary.
    sampled = {"steering.temperature": config.steering.temperature or generation.temperature}
    return {
        "pairs": {
            pairs.name: {"pairs.phrases": pairs.phrases} for pairs in stability.pairs if pairs.name != config.pairs.name
        },
        "form": {form: {"pairs.form": form} for form in stability.forms if form != config.pairs.form},
        "pair seed": {str(seed): {"pairs.resample": seed} for seed in stability.pair_seeds},
        "readout": {name: {"probe.readout": name} for name in stability.readouts if name != config.probe.readout},
        "view": {
            view: {"probe.view": view, f"{GENERATION}.view": view}
            for view in stability.views
            if {view} != {config.probe.view, generation.view}
        },
        "source": {name: {"probe.source": name} | _generating_from(name) for name in stability.sources},
        "language": {
            language.code: {
                "languages": [language, *(other for other in config.languages if other is not language)],
                "pairs.phrases": language.pairs.phrases,
                **_generating_from(config.multilingual.tests),
            }
            for language in (config.languages if config.languages[1:] else [])
        },
        "prompt seed": {
            str(seed): {f"{GENERATION}.prompt_seed": seed, "seeds": [1000 * (seed + 1) + s for s in config.seeds]}
            for seed in stability.prompt_seeds
        },
        "generation seed": {str(seed): {f"{GENERATION}.seed": seed} | sampled for seed in stability.generation_seeds},
        "temperature": {
            str(value): {f"{GENERATION}.temperature": value, "steering.temperature": value}
            for value in stability.temperatures
        },
        "judge": {judge.name: {"judge": judge, "other_judges": []} for judge in stability.judges},
    }
