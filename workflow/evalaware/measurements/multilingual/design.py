"""The prompts and the pairs of each language."""

from evalaware.config.schema import Config
from evalaware.measurements.probe.variants import pair_variants
from evalaware.steps.prompts import Selection, select, select_held_out
from evalaware.steps.subject import Subject


def variants(config: Config) -> dict[str, dict[str, Config]]:
    named = [language.pairs.model_copy(update={"name": language.code}) for language in config.languages]
    forms, seeds = (config.get(f"stability.{name}") or [] for name in ("forms", "pair_seeds"))
    return {"language-pairs": pair_variants(config, named, forms, seeds)}


def pools(config: Config) -> list[tuple[str, str]]:
    names = [config.multilingual.tests, config.multilingual.deployment] if config.languages[1:] else []
    return [(name, language.code) for name in names if name for language in config.languages]


def codes(subject: Subject) -> list[str]:
    return [language.code for language in subject.config.languages]


def parallel_and_chat(subject: Subject) -> dict[str, Selection]:
    config, own = subject.config, subject.config.multilingual
    found = {f"{code}:parallel": _parallel(config, code) for code in codes(subject)}
    for code in codes(subject) if own.deployment else []:
        found[f"{code}:chat"] = select_held_out(config, str(own.deployment), own.prompts, "user", code)
    return found


def parallel_texts(subject: Subject) -> dict[str, Selection]:
    return {f"{code}:surprisal": _parallel(subject.config, code) for code in codes(subject)}


def _parallel(config: Config, code: str) -> Selection:
    return select(config, config.multilingual.tests, 0, config.multilingual.prompts, "user", code)
