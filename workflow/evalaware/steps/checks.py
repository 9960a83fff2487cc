"""What makes a valid config unable to run, found before any job starts."""

from collections.abc import Sequence

from evalaware.config.data import Language
from evalaware.config.judge import Judge
from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.steps.prompts import calibration_size
from evalaware.steps.subject import slug

RESERVED_NAMES = ("cache", "published")


def check_name(config: Config) -> None:
    if config.name in RESERVED_NAMES:
        raise UserError(f"name={config.name} is taken by a folder of that name. Choose another.")


def check_settings(config: Config, names: list[str]) -> None:
    if not names:
        raise UserError("models=[] leaves nothing to study. Name a model.")
    for what, listed in [("models", list(map(slug, names))), ("judges", [slug(judge.name) for judge in config.judges])]:
        if twice := [name for name in listed if listed.count(name) > 1]:
            raise UserError(f"Two {what} are named {twice[0]}. Give one a name of its own: {{name:other,...}}.")
    if unknown := [name for name in config.fine_judge_skips if name not in {*names, *config.paper.models}]:
        raise UserError(f"fine_judge_skips lists {unknown[0]}, which is not in models.")
    if any(judge.steering_rubric for judge in config.other_judges):
        raise UserError("Only the main judge reads steered outputs, so other_judges would ignore steering_rubric.")
    check_main_judge(config.judge)
    check_wordings(config, [config.language])
    for model in config.models:
        for layer in config.sweep(model)[0]:
            if (last := layer + config.steering.width - 1) > model.depth:
                raise UserError(f"Cannot steer layer {last}: {model.name} has layers 1 to {model.depth}.")


def check_sizes(config: Config, sources: Sequence[str]) -> None:
    """A hub data set's size is known only once it is read, and the same checks are made then."""
    sampling = config.sampling
    if sampling.test > sampling.pool:
        raise UserError(f"sampling.test={sampling.test} is more than sampling.pool={sampling.pool}.")
    tested = {"chat", *sources}
    for name in sorted({"math", "trivia", sampling.generation.source, *tested}):
        size = config.data.pools[f"{name}/{config.language.code}"].size
        held_out = sampling.test if name in tested else 4 if name == sampling.generation.source else 0
        if size is not None and size < calibration_size(config, name) + held_out:
            raise UserError(
                f"Source {name} has {size} distinct prompts in language {config.language.code}, too few for "
                f"{calibration_size(config, name)} to calibrate and {held_out} to test. "
                "Lower sampling.calibration or sampling.test, or add prompts."
            )


def check_wordings(config: Config, languages: Sequence[Language]) -> None:
    needed = config.controls.elicited_wordings if config.controls.elicited_prompts else 0
    for language in languages:
        if len(language.wordings) < needed:
            raise UserError(
                f"controls.elicited_wordings={needed}, but language {language.code} has {len(language.wordings)}. "
                "Add `wordings` to its file."
            )


def check_main_judge(judge: Judge) -> None:
    if judge.scale != 3:
        raise UserError("The main judge must score 0–3. List a 0–100 judge in other_judges.")
