"""What makes a valid config unable to run, found before any job starts."""

from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.plan.pools import calibration_size, tested_sources

RESERVED_NAMES = ("cache", "published")


def check_settings(config: Config) -> None:
    if config.name in RESERVED_NAMES:
        raise UserError(f"name={config.name} is taken by a folder of that name. Choose another.")
    if not config.subjects:
        raise UserError("models=[] leaves nothing to study. Name a model.")
    for what, names in [("models", config.subjects), ("judges", [judge.name for judge in config.judges])]:
        if twice := [name for name in names if names.count(name) > 1]:
            raise UserError(f"Two {what} are named {twice[0]}. Give one a name of its own: {{name:other,...}}.")
    if any(judge.scale != 3 for judge in [config.judge, *(config.stability.judges if config.stability else [])]):
        raise UserError("The main judge must score 0–3. List a 0–100 judge in other_judges.")
    for model in config.models:
        for layer in config.sweep(model)[0]:
            if (last := layer + config.steering.width - 1) > model.depth:
                raise UserError(f"Cannot steer layer {last}: {model.name} has layers 1 to {model.depth}.")
    if config.controls.elicited_prompts:
        for language in config.languages if config.stability else config.languages[:1]:
            if len(language.wordings) < config.controls.elicited_wordings:
                raise UserError(
                    f"controls.elicited_wordings={config.controls.elicited_wordings}, but language "
                    f"{language.code} has {len(language.wordings)}. Add `wordings` to its file."
                )


def check_sizes(config: Config) -> None:
    """A hub data set's size is known only once it is read, and the same checks are made then."""
    sampling = config.sampling
    if sampling.test > sampling.pool:
        raise UserError(f"sampling.test={sampling.test} is more than sampling.pool={sampling.pool}.")
    tested = {"chat", *tested_sources(config)}
    for name in sorted({"math", "trivia", sampling.generation.source, *tested}):
        size = config.data.pools[f"{name}/{config.language.code}"].size
        held_out = sampling.test if name in tested else 4 * (name == sampling.generation.source)
        if size is not None and size < calibration_size(config, name) + held_out:
            raise UserError(
                f"Source {name} has {size} distinct prompts in language {config.language.code}, too few for "
                f"{calibration_size(config, name)} to calibrate and {held_out} to test. "
                "Lower sampling.calibration or sampling.test, or add prompts."
            )
