"""What a report says of its study before any finding: what was run, on which models, and with which caveats."""

from itertools import chain
from typing import Any

from evalaware.config.schema import Config
from evalaware.measurements import OF_THE_PAPER, PAPER, hooks, measurement, sections
from evalaware.report.measurement import Measurement, Question

ON_SCOPE = "With other models, data, pairs or judges, this analogue neither confirms nor refutes the paper."
CONTROLS = {
    "controls.texts": ("probe", "placebo pairs, crossed formats and explicit cues"),
    "controls.steering_directions": ("steering", "random steering directions and their damage"),
    "controls.elicited_prompts": ("steering", "the elicited readout"),
}


def reported_models(config: Any) -> list[str]:
    """Return the models of which the findings speak: no earlier training stage, and none that the study tuned."""
    tuned = {model.name for model in config.models if model.tunings}
    earlier = {name for stages in config.lineages.values() if stages[-1] not in tuned for name in stages[:-1]}
    return hooks(config, "REPORTED_AS") or [name for name in config.model_names if name not in earlier | tuned]


def what_was_run(config: Config) -> str:
    names, (source, *_) = reported_models(config), [*hooks(config, "SOURCE"), f"measured as in {PAPER}"]
    who = f"{len(names)} models ({', '.join(names)})" if names[1:] else names[0]
    tests, use = (config.data.sources[name].title for name in (config.probe.source, "chat"))
    origin = ", both model-written" if "model-written" in (config.data.caveat or "") else ""
    sentence = f"This study ran {who}, {source}."
    if any(measurement(name).reads_real_use for name in config.measurements):
        sentence += f" It takes {tests} as tests and {use} as real use{origin}."
    for reworded in hooks(config, "what_was_run"):
        sentence = reworded(config, sentence)
    return sentence


def on_scope(config: Config) -> str:
    return next(iter(hooks(config, "ON_SCOPE")), ON_SCOPE)


def caveats(config: Config) -> list[str]:
    """A measurement that brings texts of its own says so in place of the data's caveat."""
    of_data = [config.data.caveat] if config.data.caveat and not hooks(config, "HAS_OWN_TEXTS") else []
    return [*of_data, *chain(*(own(config) for own in hooks(config, "caveats")))]


def controls_left_out(config: Config) -> list[str]:
    return [
        f"{name} ({key})" for key, (of, name) in CONTROLS.items() if of in config.measurements and not config.get(key)
    ]


def featured_sections(config: Config) -> list[Measurement]:
    """Return the sections in the order in which they fill the report's first screen: the study's own first."""
    return sorted(sections(config), key=lambda section: section.folder in OF_THE_PAPER)


def questions(config: Config) -> list[Question]:
    leading = [section for section in sections(config) if section.leads]
    return [asked for section in leading or sections(config) for asked in section.questions]
