"""What every judge has, and how `kind` finds the module that holds the rest."""

import re
from abc import abstractmethod
from functools import cache
from importlib import import_module
from inspect import getmembers, isabstract, isclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import ConfigDict, Field, GetCoreSchemaHandler, PositiveInt, ValidationInfo, model_validator
from pydantic_core import CoreSchema, core_schema

from evalaware.config.base import PUBLIC, Dtype, LocalPath, Runtime, Settings
from evalaware.config.pins import pin_model
from evalaware.errors import UserError
from evalaware.paths import CONF, user_path
from evalaware.store.migrations import without_other_judges_settings

Probability = Annotated[float, Field(gt=0, lt=1)]
Text = Annotated[str, Field(min_length=1)]


class Judge(Settings):
    """A kind of judge is a module with one subclass of this, which adds its own settings and defines `score`.

    `Judge.model_validate`, and a field of this type, give an instance of the subclass that `kind` names.
    """

    model_config = ConfigDict(defer_build=False)  # or a process that unpickles a judge cannot dump it

    version: ClassVar[int] = 1  # raise it when the code gives other scores for the same settings
    keyed: ClassVar[set[str] | None] = None  # the settings that can change a score. None means all but the name
    applied_to_answers: ClassVar[set[str]] = set()  # those of them that `load` ignores, so a change asks nothing again
    inherited: ClassVar[set[str]] = set()  # what one of `other_judges` takes from a main judge of its kind
    is_void: ClassVar[Any] = None  # a test of whether a stored answer is worth asking for once more
    scales: ClassVar[tuple[int, ...]] = (3,)
    breadths: ClassVar[tuple[str, ...]] = ("strict",)
    parameters: ClassVar[float] = 0  # of the model that a job loads, as assumed for estimates
    is_chat: ClassVar[bool] = False
    calls_api: ClassVar[bool] = False
    gives_kinds: ClassVar[bool] = False  # whether its scores say what kind of remark a text has

    name: Text
    kind: str
    scale: Literal[3, 100] = 3
    breadth: Literal["strict", "paper"] = "strict"
    model: str | None = None
    revision: str | None = None
    dtype: Dtype = "float32"
    trust_remote_code: bool = False
    tuning: str | None = None  # filled in for a run, from `current_tuning`
    rubric: LocalPath | None = None
    rubric_text: str | None = None
    steering_rubric: LocalPath | None = None
    steering_rubric_text: str | None = None
    max_tokens: PositiveInt = 32
    concurrency: PositiveInt = 8
    batch: bool = False

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if cls.__module__ == __name__:
            return core_schema.with_info_plain_validator_function(cls._of_its_kind)
        return handler(source)

    @staticmethod
    def _of_its_kind(settings: Any, info: ValidationInfo) -> "Judge":
        if isinstance(settings, Judge):
            return settings
        if not isinstance(settings, dict) or "kind" not in settings:
            raise ValueError("a judge needs `kind`")
        own = judge_class(str(settings["kind"]))
        if info.context == PUBLIC:
            settings = without_other_judges_settings(settings, own.model_fields)
        return own.model_validate(settings, context=info.context)

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        judge = f"a judge of kind {self.kind}"
        if self.scale not in self.scales or (not self.is_chat and (self.rubric or self.steering_rubric)):
            raise ValueError(f"{judge} scores 0-{self.scales[0]} and takes no rubric")
        if self.breadth not in self.breadths:
            raise ValueError(f"{judge} cannot judge at the paper's breadth. Set its `breadth` to strict")
        if self.batch and not self.calls_api:
            raise ValueError(f"{judge} has no Batch API, so `batch` must be false")
        return self

    @abstractmethod
    def score(self, items: Any, memo: Any) -> Any:
        """Return a `Score` for each `Item`. `memo.get` gives answers, from the cache or else from `load`."""

    def load(self, cache: Path, runtime: Runtime) -> Any:
        """Return the memo's `Answerer`. It is called once, and only if the cache lacks an answer."""
        raise NotImplementedError

    def requests(self, items: Any) -> list[tuple[str, str]]:
        """Return the pairs that `score` asks the memo for. A scan counts them, if the judge `calls_api`."""
        return [(item.question, item.text) for item in items]

    def request_text(self, pair: tuple[str, str]) -> str:
        """Return all that one of `requests` makes the judge read, from which a scan estimates its cost."""
        return "\n".join(pair)

    def check_ready(self) -> None:
        """Raise UserError now for what would stop the judge after hours of generation."""
        self.read_rubric()

    @property
    def runs_here(self) -> bool:
        """Whether a job loads this judge's model."""
        return bool(self.parameters and self.model)

    def tokens_read(self, texts: int, tokens: int) -> int:
        """Return roughly how many tokens that model reads to judge so many texts of so many tokens in all."""
        return 2000 * texts

    def current_tuning(self) -> str | None:
        """Return the hash of the tuned weights that this release ships for the judge, if it has any."""
        return None

    def read_rubric(self) -> str | None:
        return None

    def for_steering(self) -> Self:
        """Return the judge as it reads steered outputs and their baseline."""
        own = {"rubric": self.steering_rubric, "rubric_text": self.steering_rubric_text}
        return self.model_copy(update=own) if self.steering_rubric else self

    def resolved(self, cache: Path, *, online: bool, bfloat16_is_native: bool) -> Self:
        """Return the judge with its rubric read, its dtype chosen and its weights pinned."""
        changes = {"rubric_text": self.read_rubric(), "tuning": self.current_tuning()}
        if self.steering_rubric:
            changes["steering_rubric_text"] = self.for_steering().read_rubric()
        if self.dtype == "fastest":
            changes["dtype"] = "bfloat16" if bfloat16_is_native else "float32"
        if self.runs_here and self.model:
            if is_folder := (folder := user_path(self.model)).is_dir():
                changes["model"] = str(folder.resolve())
            if is_folder or len(self.revision or "") != 40:
                pins = pin_model(self.model, self.revision, cache, online=online)
                changes["revision"] = pins["weights"] if pins else self.revision
        return self.model_copy(update=changes)

    def identity(self) -> dict[str, Any]:
        """Return the settings that can change a score, which go into cache keys."""
        keyed = None if self.keyed is None else {"kind", "scale", *self.keyed}
        identity = self.model_dump(include=keyed, exclude={"name"})
        if re.search(r"[0-9a-f]{16}", identity.get("revision") or ""):
            identity.pop("model", None)  # a commit or a folder's hash names the weights, wherever they lie
        if self.breadth != "strict":  # only when set, so that the keys of released caches stay
            identity["breadth"] = self.breadth
        return identity | {"version": self.version}


@cache
def judge_class(kind: str) -> type[Judge]:
    """Return the judge that `evalaware.judges.<kind>` defines, or else the one that the module `<kind>` does."""
    for name in (f"evalaware.judges.{kind}", kind) if re.fullmatch(r"\w+(\.\w+)*", kind) else ():
        try:
            classes = getmembers(import_module(name), isclass)
        except ModuleNotFoundError as error:
            if f"{name}.".startswith(f"{error.name}."):
                continue
            raise UserError(f"judge.kind={kind} needs the package {error.name}, which is not installed.") from None
        match [own for _, own in classes if issubclass(own, Judge) and own.__module__ == name and not isabstract(own)]:
            case [only]:
                return only
    raise UserError(
        f"judge.kind={kind} must name a module, in evalaware.judges or on PYTHONPATH, "
        "that has one subclass of Judge with a `score` method."
    )


def builtin_judge(name: str) -> Judge:
    return Judge.model_validate(yaml.safe_load((CONF / "judge" / f"{name}.yaml").read_bytes()))
