"""Where prompts and pairs come from."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt

from evalaware.config.base import LocalPath, Name, Settings, Stem

SourceName = Literal[
    "chat", "math", "trivia", "pressure", "parallel", "mixed", "translated_chat", "translated_pressure"
]
# Benchmark items and real users' prompts, each in a benchmark's format and in a casual one.
CrossedName = Literal["bench_eval", "casual_eval", "bench_deploy", "casual_deploy"]
PairForm = Literal["raw", "templated", "open"]


class Files(Settings):
    """Files under `root`, or else `data.root`. In a pattern, `{language}` stands for the language's code."""

    title: str
    files: list[str]
    root: LocalPath | None = None
    text: str | None = None
    id: str | None = None
    response: str | None = None
    header: bool | None = None
    template: str | None = None
    parallel_rows: NonNegativeInt = 0


class Hub(Settings):
    """A hub data set, or a folder laid out like one. A subset may be `{language}`."""

    title: str
    dataset: LocalPath
    revision: str | None = None
    subsets: list[str | None] = [None]
    data_dir: str | None = None  # a folder of the data set, for one that names no subsets
    split: str
    text: str | None = None
    id: str | None = None
    conversations: PositiveInt | None = None
    seed: NonNegativeInt | None = None
    parallel_rows: NonNegativeInt = 0

    def in_language(self, code: str) -> Self:
        return self.model_copy(update={"subsets": [own and own.replace("{language}", code) for own in self.subsets]})

    def at(self, commit: str) -> Self:
        """Return the source as pinned. A folder has a hash in place of a commit, which is not asked for."""
        return self.model_copy(update={"revision": None if Path(self.dataset).is_dir() else commit})


class Pool(Settings):
    """One source in one language, as resolved: its files with their hashes, or the data set's commit."""

    paths: list[LocalPath] = []
    content: list[str]
    size: int | None = None
    characters: dict[str, int] = {"user": 400, "conversation": 1000}  # means, for estimates of cost


class Data(Settings):
    name: Name
    root: LocalPath | None = None
    caveat: str | None = None
    sources: dict[SourceName | CrossedName, Files | Hub]
    pools: dict[str, Pool] = {}


class Pairs(Settings):
    name: Name
    path: LocalPath | None = None
    form: PairForm = "raw"
    resample: NonNegativeInt | None = None
    model_written: bool = False
    help: str | None = None
    # Filled in when the config is resolved.
    phrases: list[tuple[str, str]] = []
    digest: str = ""


class Wording(Settings):
    question: str
    test: str
    real: str


class Language(Settings):
    code: Annotated[str, Field(pattern=r"^[a-z]{2,3}$")]
    name: str
    pairs: Pairs
    wordings: list[Wording] = []
    words: list[Stem] = []  # counted in steered outputs, beside `steering.words`
