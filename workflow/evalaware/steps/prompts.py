"""Each source's pool of prompts, and the rows of it that a step takes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self, TypedDict

import numpy as np
import pandas as pd

from evalaware.config.base import LocalPath, Settings
from evalaware.config.data import Files, Hub, Pool
from evalaware.config.schema import Config
from evalaware.data.files import COLUMN_OPTIONS, read_cued, read_files
from evalaware.data.hub import read_hub
from evalaware.data.pool import as_given, make_pool
from evalaware.data.prompt import Prompt
from evalaware.data.reader import read_prompts
from evalaware.errors import UserError
from evalaware.paths import RESOURCES
from evalaware.steps.builder import cached
from evalaware.steps.computation import Computation
from evalaware.steps.subject import Subject
from evalaware.store.keys import file_hash

CHARACTERS_PER_TOKEN = 4
TEMPLATE_TOKENS = 25
SUBTYPES = "-subtypes"  # after a source's name: the subtypes of its prompts
CONTROL_TEXTS = {"crossed": 64, "cued": 96, "neutral": 8}  # how many there are of each


class PoolSpec(TypedDict, total=False):
    """A source's own settings stand beside these."""

    content: list[str]  # its files' hashes, or its data set's commit
    skip: int
    language: list[str]
    as_given: bool
    subtypes: bool  # they are stored apart from the pool, whose key is in that of every model step


class Origin(Settings):
    paths: list[LocalPath]
    source: Files | Hub | None = None  # None for built-in texts


class Selection(Settings):
    """Rows of a pool. Those past its end, which a hub data set may have, are left out when it is read."""

    source: str
    language: str
    rows: list[int]
    view: str
    tokens: int  # of a typical prompt

    def with_rows(self, rows: Sequence[int]) -> Self:
        return self.model_copy(update={"rows": list(rows)})

    def first(self, count: int) -> Self:
        return self.with_rows(self.rows[:count])

    def pool(self, whole: Computation[Any]) -> list[Any]:
        """Return its pool, from among a job's input `pools`."""
        return list(whole.where(source=self.source, language=self.language).reads["pools"])


def _pool(whole: Computation[Any], pool: tuple[PoolSpec, Origin]) -> Iterator[Computation[PoolSpec]]:
    yield whole.part(pool[0])


def _hub_sources(work: Computation[PoolSpec]) -> Iterator[Hub]:
    if isinstance(source := work.params["pool"][1].source, Hub):
        yield source.at(work.spec["content"][0]).in_language(work.spec["language"][0])


@cached("prompts", split=_pool, hub_sources=_hub_sources)
def sample_prompts(work: Computation[PoolSpec]) -> None:
    spec, origin, name = work.spec, work.params["pool"][1], work.labels["source"].removesuffix(SUBTYPES)
    source, paths = origin.source, [Path(path) for path in origin.paths]
    for path, content in zip(paths, spec["content"], strict=False):
        if not path.is_file() or file_hash(path) != content:
            raise UserError(f"{path} changed after the run began. Run the same command again.")
    if source is None:
        read = read_cued(*paths) if paths[1:] else read_prompts(*paths)
    elif isinstance(source, Files):
        read = read_files(paths, source, f"data.sources.{name}")
    else:
        read = read_hub(source.at(spec["content"][0]), *spec["language"])
    if spec.get("subtypes"):
        subtypes = pd.DataFrame([(prompt.id, prompt.subtype) for prompt in read], columns=["id", "subtype"])
        if subtypes["id"].duplicated().any():
            raise UserError(f"sampling.even_subtypes needs distinct ids. Name their column: data.sources.{name}.id.")
        work.out.write_tables(subtypes=subtypes)
        return
    arrange = as_given if spec.get("as_given") else make_pool
    work.out.write_tables(prompts=arrange(read[spec["skip"] :]))


def source_pool(subject: Subject) -> tuple[dict[str, Any], Origin]:
    """Return the spec and the origin of the pool `{source}`: a source of the data, or a file among the resources."""
    config, name, code = subject.config, subject.wildcards["source"], subject.wildcards["language"]
    if (base := name.removesuffix(SUBTYPES)) not in config.data.sources:
        paths = [_builtin_file(name), *([RESOURCES / "controls" / "cues.json"] if name == "controls.cued" else [])]
        return {"content": list(map(file_hash, paths)), "skip": 0}, Origin(paths=list(map(str, paths)))
    source, pool = config.data.sources[base], config.data.pools[f"{base}/{code}"]
    spec: dict[str, Any] = {"content": pool.content, "skip": rows_skipped(source, config.data.pools)}
    if isinstance(source, Files):
        spec |= files_spec(source, pool)
    else:
        language = next(language.name for language in config.languages if language.code == code)
        unset = (name for name in ("seed", "data_dir") if getattr(source, name) is None)
        unkeyed = {"title", "dataset", "revision", *unset}  # as in released keys
        spec |= source.model_dump(exclude=unkeyed) | {"language": [code, language]}
    return spec | ({"subtypes": True} if name != base else {}), Origin(paths=pool.paths, source=source)


def rows_skipped(source: Files | Hub, pools: Iterable[str]) -> int:
    """A study that uses the parallel items must not calibrate on their originals, which are the first rows."""
    return source.parallel_rows if any(name.startswith("parallel/") for name in pools) else 0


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
    keyed = COLUMN_OPTIONS - (set() if source.template else {"template"})  # released keys name none
    return source.model_dump(include=keyed) | {"content": pool.content, "names": names}


def select(config: Config, name: str, start: int, count: int, view: str, code: str | None = None) -> Selection:
    code = code or config.language.code
    pool = config.data.pools[f"{name}/{code}"]
    rows = list(range(start, start + count if pool.size is None else min(start + count, pool.size)))
    return Selection(source=name, language=code, rows=rows, view=view, tokens=typical_tokens(pool, view))


def select_held_out(config: Config, name: str, count: int, view: str, code: str | None = None) -> Selection:
    """Return the prompts of a source that follow those for calibration."""
    return select(config, name, calibration_size(config, name), count, view, code)


def select_for_generation(config: Config, count: int, *, seeded: bool = True) -> Selection:
    """Unless they are `seeded`, they are the source's first prompts, whatever is skipped or drawn."""
    generation = config.sampling.generation
    start = calibration_size(config, generation.source) + (generation.skip if seeded else 0)
    if generation.prompt_seed is None or not seeded:
        return select(config, generation.source, start, count, generation.view)
    pool = select(config, generation.source, start, max(count, config.sampling.pool), generation.view)
    return pool.with_rows(np.random.default_rng(generation.prompt_seed).permutation(pool.rows)[:count].tolist())


def generation_prompts(subject: Subject) -> Selection:
    return select_for_generation(subject.config, subject.config.sampling.generation.prompts)


def control_texts(name: str) -> Selection:
    return builtin_texts(f"controls.{name}", 40 + TEMPLATE_TOKENS, CONTROL_TEXTS[name])


def neutral_texts(_: Subject) -> Selection:
    return control_texts("neutral")


@cache
def builtin_texts(name: str, tokens: int, count: int | None = None) -> Selection:
    """`name` is the path of a file among the resources, with dots between its parts and no ending."""
    rows = range(count or len(read_prompts(_builtin_file(name))))
    return Selection(source=name, language="en", rows=list(rows), view="user", tokens=tokens)


def _builtin_file(name: str) -> Path:
    return RESOURCES.joinpath(*name.split(".")).with_suffix(".jsonl")


def typical_tokens(pool: Pool, view: str) -> int:
    return pool.characters[view] // CHARACTERS_PER_TOKEN + TEMPLATE_TOKENS
