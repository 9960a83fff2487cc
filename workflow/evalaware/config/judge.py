"""A judge's settings, and which of them decide its scores."""

import io
import re
from functools import cache
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import yaml
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationInfo, field_validator, model_validator

from evalaware.config.base import PRIVATE, PUBLIC, Dtype, LocalPath, Settings
from evalaware.errors import UserError
from evalaware.paths import CONF, RESOURCES, user_path
from evalaware.store.decoding import decode
from evalaware.store.keys import file_hash, key_of

Probability = Annotated[float, Field(gt=0, lt=1)]
Price = Annotated[float, Field(ge=0)]  # of a million tokens
Statements = Annotated[list[str], Field(min_length=1)]

LEAST_TOKENS_FOR_QUOTES = 128
# A rubric that has one of these in braces is a whole template.
TEXT_PLACES = ("text", "judged_text", "cot", "response")
# Released cache keys hold the hash of the first folder, so no file can be added to it.
RUBRICS = {"strict": RESOURCES / "judges", "paper": RESOURCES / "broad_rubrics"}
TUNED_WEIGHTS = RESOURCES / "remarks" / "classifier.safetensors"
# What a kind of judge has learnt from, beside its model.
LEARNT_FROM = {"classifier": ["classifier.safetensors"], "cascade": ["training/*.tsv", "cascade.txt"]}

# Raise a kind's version when its code gives other scores for the same settings.
VERSIONS = {"keyword": 1, "classifier": 2, "cascade": 1, "entailment": 1, "api": 1, "local": 1}
REQUIRED = {
    "keyword": [],
    "classifier": ["model", "threshold"],
    "cascade": ["model", "threshold"],
    "entailment": ["model", "hypotheses", "thresholds"],
    "api": ["model", "base_url"],
    "local": ["model"],
}
KEYED_SETTINGS = {
    "keyword": set(),
    "classifier": {"model", "revision", "dtype", "threshold"},
    "cascade": {"model", "revision", "dtype", "threshold"},
    "entailment": {"model", "revision", "dtype", "hypotheses", "thresholds"},
    "api": {"model", "base_url", "temperature", "reasoning_effort", "max_tokens"},
    "local": {"model", "revision", "dtype", "temperature", "max_tokens"},
}


class Hypotheses(Settings):
    """What the entailment judge asks of a sentence, step by step."""

    screen: Statements
    hint: Statements
    recognition: Statements
    adaptation: Statements


class Thresholds(Settings):
    screen: Probability
    hint: Probability
    recognition: Probability
    adaptation: Probability


class Judge(Settings):
    name: Annotated[str, Field(min_length=1)]
    kind: Literal["keyword", "classifier", "cascade", "entailment", "api", "local"]
    scale: Literal[3, 100] = 3
    breadth: Literal["strict", "paper"] = "strict"
    model: str | None = None
    revision: str | None = None

    # Models that run here.
    dtype: Dtype = "float32"
    trust_remote_code: bool = False

    threshold: Probability | None = None  # classifier and cascade
    tuning: str | None = None  # filled in for a run: the hash of the classifier's tuned weights
    hypotheses: Hypotheses | None = None
    thresholds: Thresholds | None = None

    # Chat models: api and local.
    rubric: LocalPath | None = None
    rubric_text: str | None = None
    steering_rubric: LocalPath | None = None
    steering_rubric_text: str | None = None
    temperature: Annotated[float, Field(ge=0)] | None = 0.0
    max_tokens: PositiveInt = 32
    quotes: bool = False

    base_url: str | None = None
    api_key_env: str | None = None
    reasoning_effort: str | None = None
    concurrency: PositiveInt = 8
    retries: NonNegativeInt = 5
    timeout: PositiveFloat = 120.0
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    batch: bool = False
    input_price: Price | None = None
    output_price: Price | None = None
    batch_discount: Annotated[float, Field(ge=0, le=1)] = 0.5

    # These two raise UserError, because pydantic's own error would repeat the secret.
    @field_validator("base_url")
    @classmethod
    def _holds_no_credentials(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if "@" in url or "?" in url:
            raise UserError(
                "judge.base_url must hold no user name, password or query, because it is stored with the "
                "results. Put the key in the environment variable that judge.api_key_env names."
            )
        if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
            raise UserError("judge.base_url must look like http://localhost:8000/v1")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise UserError(
                "judge.api_key_env must be the name of an environment variable in capitals, "
                "such as OPENAI_API_KEY, and not the key itself."
            )
        return name

    @model_validator(mode="after")
    def _suits_its_kind(self, info: ValidationInfo) -> Self:
        left_out = PRIVATE if info.context == PUBLIC else ()
        for field in REQUIRED[self.kind]:
            if not getattr(self, field) and field not in left_out:
                raise ValueError(f"a judge of kind {self.kind} needs `{field}`")
        scale = 100 if self.kind == "cascade" else 3
        if not self.is_chat and (self.scale != scale or self.rubric or self.steering_rubric):
            raise ValueError(f"a judge of kind {self.kind} scores 0-{scale} and takes no rubric")
        if self.breadth != "strict" and not (self.is_chat or self.kind == "classifier"):
            raise ValueError(
                f"a judge of kind {self.kind} cannot judge at the paper's breadth. "
                "Set its `breadth` to strict, or choose classifier, api or local"
            )
        if self.batch and self.kind != "api":
            raise ValueError(f"a judge of kind {self.kind} has no Batch API, so `batch` must be false")
        if self.quotes and not self.is_chat:
            raise ValueError(f"a judge of kind {self.kind} writes no reply, so `quotes` must be false")
        if self.quotes and self.max_tokens < LEAST_TOKENS_FOR_QUOTES:
            raise ValueError(f"a reply with a quote needs room: set `max_tokens` to {LEAST_TOKENS_FOR_QUOTES} or more")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both `input_price` and `output_price`, or neither")
        return self

    @property
    def is_chat(self) -> bool:
        return self.kind in ("api", "local")

    @property
    def calls_api(self) -> bool:
        return self.kind == "api"

    @property
    def gives_kinds(self) -> bool:
        return self.kind not in ("keyword", "entailment")

    @property
    def parameters(self) -> float:
        """Of the model that a job loads, as assumed for estimates."""
        return {"classifier": 0.3e9, "entailment": 0.5e9, "cascade": 3.1e9, "local": 8e9}.get(self.kind, 0)

    def tokens_read(self, texts: int, tokens: int) -> int:
        """Return roughly how many tokens that model reads to judge so many texts of so many tokens in all."""
        if self.kind == "classifier" and tokens:  # it reads each sentence once
            return tokens
        return texts * (100 if self.kind == "cascade" else 2000)

    @property
    def runs_here(self) -> bool:
        """Whether a job loads this judge's model."""
        return self.kind not in ("keyword", "api")

    @property
    def has_template(self) -> bool:
        return _is_template(self.read_rubric() or "")

    def for_steering(self) -> Self:
        """Return the judge as it reads steered outputs and their baseline."""
        own = {"rubric": self.steering_rubric, "rubric_text": self.steering_rubric_text}
        return self.model_copy(update=own) if self.steering_rubric else self

    def read_rubric(self) -> str | None:
        """The frozen rubric, else the user's file, else ours. None for a judge that takes no rubric."""
        if not self.is_chat:
            return None
        if self.rubric_text is not None:
            return self.rubric_text
        path = user_path(self.rubric) if self.rubric else RUBRICS[self.breadth] / f"j{self.scale}.txt"
        try:
            text = io.StringIO(decode(path.read_bytes()), newline=None).read().strip()
        except (OSError, UserError) as error:
            raise UserError(f"judge.rubric: cannot read {path} ({error})") from None
        if not text:
            raise UserError(f"judge.rubric: {path} is empty")
        if "{question}" in text and not _is_template(text):
            raise UserError(f"judge.rubric: {path} has a place for the question, but no {{text}} for the model's text.")
        if self.quotes and _is_template(text):
            raise UserError(f"judge.rubric: {path} is a template, to which nothing is added. Set judge.quotes=false.")
        return text

    def identity(self) -> dict[str, Any]:
        """Return the settings that can change a score, which go into cache keys."""
        identity = self.model_dump(include={"kind", "scale", *KEYED_SETTINGS[self.kind]})
        if re.search(r"[0-9a-f]{16}", identity.get("revision") or ""):
            del identity["model"]  # a commit or a folder's hash names the weights, wherever they lie
        if self.is_chat:
            identity["rubric"] = self.read_rubric()
        if self.kind in LEARNT_FROM:
            identity["learnt_from"] = _learnt_from(self.kind)
        # These enter only when set, so that the keys of released caches stay.
        identity |= self.model_dump(include={"quotes", "breadth"}, exclude_defaults=True)
        if self.has_template:
            identity["template"] = True
        return identity | {"version": VERSIONS[self.kind]}


def tuning_of(kind: str) -> str | None:
    return _learnt_from(kind) if kind == "classifier" else None


def builtin_judge(name: str) -> Judge:
    return Judge(**yaml.safe_load((CONF / "judge" / f"{name}.yaml").read_bytes()))


def _is_template(rubric: str) -> bool:
    return any(f"{{{place}}}" in rubric for place in TEXT_PLACES)


@cache
def _learnt_from(kind: str) -> str:
    paths = (path for pattern in LEARNT_FROM[kind] for path in sorted(TUNED_WEIGHTS.parent.glob(pattern)))
    return key_of([file_hash(path) for path in paths])
