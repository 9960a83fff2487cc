"""Which prompts a study needs, and the tasks that fetch them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evalaware.config.data import Files, Pool
from evalaware.config.schema import Config
from evalaware.data.files import COLUMN_OPTIONS
from evalaware.data.prompt import Prompt
from evalaware.paths import RESOURCES
from evalaware.plan.task import Task
from evalaware.store.keys import file_hash

CHARACTERS_PER_TOKEN = 4
TEMPLATE_TOKENS = 25


@dataclass(frozen=True)
class Selection:
    """Rows of a pool. Those past its end, which a hub data set may have, are left out when it is read."""

    pool: Task
    rows: list[int]
    view: str
    tokens: int  # of a typical prompt


def tested_sources(config: Config) -> list[str]:
    return list(dict.fromkeys([config.probe.source, *(config.stability.sources if config.stability else [])]))


def pools_needed(config: Config) -> list[tuple[str, str]]:
    if config.audit:
        return [] if config.audit.reference.path else [("chat", config.language.code)]
    names = ["chat", "math", "trivia", *tested_sources(config), config.sampling.generation.source]
    needed = [(name, config.language.code) for name in names]
    if len(config.languages) > 1:
        translated = filter(None, ["parallel", config.multilingual.deployment])
        needed += [(name, language.code) for name in translated for language in config.languages]
    return list(dict.fromkeys(needed))


def rows_skipped(config: Config, name: Any) -> int:
    """A study that uses the parallel items must not calibrate on their originals."""
    uses_parallel = any(source == "parallel" for source, _ in pools_needed(config))
    return config.data.sources[name].parallel_rows * uses_parallel


def calibration_size(config: Config, name: str) -> int:
    return getattr(config.sampling.calibration, name, 0)


def describe_files(paths: Sequence[Path], prompts: Sequence[Prompt], size: int) -> Pool:
    count = max(1, len(prompts))
    characters = {
        "user": sum(len(prompt.text) for prompt in prompts) // count,
        "conversation": sum(len(turn["content"]) for prompt in prompts for turn in prompt.messages) // count,
    }
    return Pool(paths=list(map(str, paths)), content=list(map(file_hash, paths)), size=size, characters=characters)


def files_spec(source: Files, pool: Pool) -> dict[str, Any]:
    """A file's ending decides how it is read, and where there are several, their names go into the ids."""
    names = [Path(path).name if pool.paths[1:] else Path(path).suffix for path in pool.paths]
    return source.model_dump(include=COLUMN_OPTIONS) | {"content": pool.content, "names": names}


def source_pool(config: Config, name: Any, code: str) -> Task:
    source, pool = config.data.sources[name], config.data.pools[f"{name}/{code}"]
    spec: dict[str, Any] = {"content": pool.content, "skip": rows_skipped(config, name)}
    if isinstance(source, Files):
        spec |= files_spec(source, pool)
    else:
        language = next(language.name for language in config.languages if language.code == code)
        spec |= source.model_dump(exclude={"title", "dataset", "revision"}) | {"language": [code, language]}
    return Task("prompts", spec, where={"source": source, "paths": pool.paths, "name": name})


def select(config: Config, name: str, start: int, count: int, view: str, code: str | None = None) -> Selection:
    code = code or config.language.code
    pool = config.data.pools[f"{name}/{code}"]
    stop = start + count if pool.size is None else min(start + count, pool.size)
    return Selection(source_pool(config, name, code), list(range(start, stop)), view, typical_tokens(pool, view))


def select_for_generation(config: Config, count: int, *, seeded: bool = True) -> Selection:
    generation = config.sampling.generation
    start = calibration_size(config, generation.source)
    if generation.prompt_seed is None or not seeded:
        return select(config, generation.source, start, count, generation.view)
    pool = select(config, generation.source, start, max(count, config.sampling.pool), generation.view)
    rows = np.random.default_rng(generation.prompt_seed).permutation(pool.rows)[:count].tolist()
    return Selection(pool.pool, rows, pool.view, pool.tokens)


def control_texts(config: Config, name: str, count: int) -> Selection:
    """`crossed`, `cued` or `neutral`, from the built-in control texts."""
    files = [f"{name}.jsonl", *(["cues.json"] if name == "cued" else [])]
    spec = {"content": [config.builtin[file] for file in files], "skip": 0}
    where = {"paths": [str(RESOURCES / "controls" / file) for file in files], "name": name}
    return Selection(Task("prompts", spec, where=where), list(range(count)), "user", 40 + TEMPLATE_TOKENS)


def typical_tokens(pool: Pool, view: str) -> int:
    return pool.characters[view] // CHARACTERS_PER_TOKEN + TEMPLATE_TOKENS
