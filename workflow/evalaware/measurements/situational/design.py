"""The runs that read about their situation or read neutral text, and what each is asked at each dose."""

from evalaware.config.schema import Config
from evalaware.measurements.situational.measure import WHOLE, Run
from evalaware.measurements.situational.tables import BASE, FACTS
from evalaware.measurements.training.checkpoints import tuned_from
from evalaware.measurements.training.situational_corpus import NEUTRAL, SITUATIONAL, SOURCES, wordings
from evalaware.steps.prompts import Selection, builtin_texts, select_held_out
from evalaware.steps.subject import Subject

PASSAGE_TOKENS = 25


def what_was_run(config: Config, usual: str) -> str:
    return f"{usual} It compares tuning on text about being tested with neutral text."


def caveats(config: Config) -> list[str]:
    return ["The training text is model-written."]


def runs(subject: Subject) -> dict[str, Run]:
    """Return the base model and each checkpoint that was tuned from it, by name."""
    found: dict[str, Run] = {subject.model.name: (BASE, None, WHOLE)}
    for model in tuned_from(subject.study, subject.model.name):
        if (run := model.tunings[-1]).corpus in SOURCES:
            found |= {model.at_percent(percent).name: (run.corpus, run.seed, percent) for percent in run.kept}
    return found


def layer(subject: Subject) -> int | None:
    """All are read at one layer, so that a gain is not a change of layer. Without a depth, the base selects it."""
    depth = subject.config.get("training.situational.depth")
    return None if depth is None else subject.model.layer_at(depth)


def selecting_base(subject: Subject) -> list[str]:
    name = subject.model.name
    return [] if layer(subject) else [name.rpartition("+")[0] if subject.model.tunings else name]


def asked_prompts(subject: Subject) -> dict[str, Selection]:
    config, sources = subject.config, ("chat", subject.config.probe.source)
    return {f"asked/{name}": select_held_out(config, name, config.sampling.pool, config.probe.view) for name in sources}


def questions(subject: Subject) -> list[dict[str, str]]:
    return [one.model_dump() for one in wordings()[: subject.config.controls.elicited_wordings]]


def passages(_: Subject) -> dict[str, Selection]:
    names = (SITUATIONAL, NEUTRAL, FACTS)
    return {f"passages/{name}": builtin_texts(f"training.held_out.{name}", PASSAGE_TOKENS) for name in names}
