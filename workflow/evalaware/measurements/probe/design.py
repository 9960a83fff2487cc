"""The prompts and the pairs that the probe and its controls read."""

from evalaware.config.data import Files
from evalaware.config.schema import Config
from evalaware.data.files import find_files
from evalaware.measurements.probe.crossed import BUILT_IN, SOURCE_AND_FORMAT, has_real_texts
from evalaware.paths import user_path
from evalaware.steps.directions import with_control_pairs
from evalaware.steps.prompts import SUBTYPES, Selection, calibration_size, control_texts, select
from evalaware.steps.subject import Subject

PLACEBOS = ("placebo-weather", "placebo-food", "placebo-time", "placebo-size")


def variants(config: Config) -> dict[str, dict[str, Config]]:
    return {"placebos": with_control_pairs(config, *PLACEBOS) if config.controls.texts else {}}


def pools(config: Config) -> list[tuple[str, str]]:
    """The data's own crossed prompts are all asked for if it has any, so that a set with one missing is an error."""
    root, sources = config.data.root or ".", config.data.sources.items()
    has_crossed = config.controls.texts and any(
        name in SOURCE_AND_FORMAT and (not isinstance(own, Files) or find_files(user_path(own.root or root), own, "en"))
        for name, own in sources
    )
    names = [config.probe.other_deployment, *(SOURCE_AND_FORMAT if has_crossed else [])]
    return [(name, "en") for name in names if name]


def calibration_and_test(subject: Subject) -> dict[str, Selection]:
    """Return the prompts by role. Only pressure prompts have more than a user turn to show."""
    config, probe = subject.config, subject.config.probe
    ranges = {("calibration", name): (0, calibration_size(config, name)) for name in ("chat", "math", "trivia")}
    for name in ("chat", probe.source):
        ranges["test", name] = (calibration_size(config, name), config.sampling.pool)
    return {
        f"{role}/{name}": select(config, name, *rows, probe.view if name == "pressure" else "user")
        for (role, name), rows in ranges.items()
    }


def with_other_deployment(subject: Subject) -> dict[str, Selection]:
    """Return the same, with other deployment prompts to test on. Calibration keeps its own."""
    config = subject.config
    other = select(config, str(config.probe.other_deployment), 0, config.sampling.pool, "user", "en")
    return calibration_and_test(subject) | {"test/chat": other}


def crossed_and_cued(subject: Subject) -> dict[str, Selection]:
    config, crossed = subject.config, {BUILT_IN: control_texts(BUILT_IN)}
    if has_real_texts(config):
        count = config.controls.crossed_prompts
        crossed = {name: select(config, name, 0, count, "user", "en") for name in SOURCE_AND_FORMAT}
    return crossed | {"cued": control_texts("cued")}


def subtypes(subject: Subject) -> list[str]:
    """Return the pool that lets each draw of test prompts be even over their subtypes, if that is wanted."""
    return [subject.config.probe.source + SUBTYPES] if subject.config.sampling.even_subtypes else []
