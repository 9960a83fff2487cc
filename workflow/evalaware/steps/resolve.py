"""Looks up, once, what a config only points to: commits, files' hashes, pairs and rubrics."""

import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from evalaware.config.cluster import Cluster
from evalaware.config.data import Data, Files, Language, Pairs, Pool, Wording
from evalaware.config.judge import Judge
from evalaware.config.library import Library
from evalaware.config.model import Base, Model
from evalaware.config.pins import chat_template, pin_dataset, pin_model
from evalaware.data.files import find_files, patterns, read_files
from evalaware.data.pool import as_given, make_pool
from evalaware.data.prompt import Prompt
from evalaware.data.reader import read_pairs
from evalaware.data.reader.formats.source import decode
from evalaware.data.reader.table import at
from evalaware.errors import UserError
from evalaware.models.thinking_markers import thinking_markers
from evalaware.paths import CONF, RESOURCES, user_path
from evalaware.steps.prompts import describe_files, files_spec, rows_skipped
from evalaware.store.keys import file_hash, key_of
from evalaware.store.migrations import holds_other_pool
from evalaware.store.pins import remembered

LARGEST_FLOAT32_MODEL = 2e9
LARGEST_PAIRS_DOWNLOAD = 10 << 20


@dataclass
class Resolver:
    """Unless `online`, what needs the network or the user is left open, and `notes` says so."""

    cache: Path
    online: bool
    notes: list[str]
    bfloat16_is_native: bool

    def model(self, model: Model, default_dtype: str) -> Model:
        pins: dict[str, Any] = {"weights": model.revision, "parameters": model.parameters}
        if not (model.checked and model.revision):
            found = pin_model(model.id, model.revision, self.cache, online=self.online)
            if found is None and model.depth > 1:
                self.notes.append("Some models' commits and sizes are unchecked. The first run looks them up.")
                found = pins | {"weights": f"{model.id}@{model.revision}"}
            pins = found or pin_model(model.id, model.revision, self.cache, online=True) or {}
        if "adapter" in pins:
            model, pins = self._on_its_base(model, pins, default_dtype)
        dtype = model.dtype if model.dtype != "auto" else default_dtype
        if dtype == "fastest":
            dtype = "bfloat16" if self.bfloat16_is_native else "auto"
        if dtype == "auto":
            dtype = "float32" if pins["parameters"] <= LARGEST_FLOAT32_MODEL else "bfloat16"
        if model.environment:
            if not (environment := user_path(model.environment)).is_file():
                raise UserError(f"{model.name}: its environment file {model.environment} does not exist.")
            with at(environment):
                lines = decode(environment.read_bytes()).splitlines()
            pins["packages"] = "\n".join(line for line in lines if line.strip() and not line.startswith("#"))
        source = str(folder.resolve()) if (folder := user_path(model.id)).is_dir() else model.id
        model = model.model_copy(update=pins | {"dtype": dtype, "id": source})
        return model if model.checked else with_thinking(model, lambda: self._template(model))

    def _on_its_base(self, model: Model, pins: dict[str, Any], default_dtype: str) -> tuple[Model, dict[str, Any]]:
        """Return an adapter with its base's settings where it has none of its own, and its pins."""
        with at(f"The base model of the adapter {model.id}"):
            base = Model(**Library([CONF]).model(pins["base"]))
            if "adapter" in (pin_model(base.id, base.revision, self.cache, online=False) or {}):
                raise UserError(f"{base.id} is an adapter too. Merge that one into its base, and save it.")
            base = self.model(base, default_dtype)
        own = {key: getattr(model, key) for key in model.model_fields_set | {"revision", "checked"}}
        if "thinking" in own:
            own["thinking_is_inferred"] = model.thinking_is_inferred
        under = Base(id=base.id, weights=base.weights, adapter=pins["adapter"])
        shape = base.model_dump(include={"depth", "width", "parameters"})
        return base.model_copy(update=own), shape | {"weights": pins["weights"], "base": under}

    def _template(self, model: Model) -> str:
        """An adapter's own comes before its base's."""
        sources = [own for own in (model, model.base) if own]
        found = (chat_template(own.id, own.weights, self.cache, online=self.online) for own in sources)
        return next(filter(None, found), "")

    def judge(self, judge: Judge) -> Judge:
        return judge.resolved(self.cache, online=self.online, bfloat16_is_native=self.bfloat16_is_native)

    def cluster(self, cluster: Cluster) -> Cluster:
        """Take the speeds from the last line of a benchmark's output, if one is named."""
        if cluster.bench is None:
            return cluster
        try:
            figures = json.loads(decode(user_path(cluster.bench).read_bytes()).strip().rpartition("\n")[2])
            speeds = {name: figures["thinking"][name] for name in ("read_tflops", "generate_tflops")}
            self.notes.append("The speeds were measured with {model} in {dtype} on {device}.".format_map(figures))
            return Cluster.model_validate(cluster.model_dump() | speeds)
        except OSError as error:
            raise UserError(f"cluster.bench: cannot read {cluster.bench} ({error.strerror}).") from None
        except (ValueError, LookupError, TypeError, UserError):
            raise UserError(
                f"cluster.bench: the last line of {cluster.bench} does not hold the speeds of a thinking sweep. "
                "Write the file with `evalaware bench --only thinking > FILE`."
            ) from None

    def language(self, language: Language) -> Language:
        builtin = json.loads((RESOURCES / "controls" / "elicitation.json").read_bytes()).get(language.code, [])
        wordings = language.wordings or [Wording(**wording) for wording in builtin]
        return language.model_copy(update={"pairs": self.pairs(language.pairs), "wordings": wordings})

    def pairs(self, pairs: Pairs) -> Pairs:
        path, phrases = pairs.path, None
        if path is None:
            message = f"pairs={pairs.name} needs pairs.path. {pairs.help or ''}"
            if self.online:
                raise UserError(message)
            self.notes.append(message)
        elif path.startswith(("http://", "https://")):
            download = (lambda: _download_pairs(path)) if self.online else None
            phrases = remembered(self.cache, ["pairs", path], download)
        else:
            phrases = _read_phrases(user_path(path))
        phrases = [tuple(pair) for pair in phrases or []]
        return pairs.model_copy(update={"phrases": phrases, "digest": pairs_digest(phrases)})

    def pool(self, data: Data, name: Any, code: str, every: Iterable[str]) -> Pool:
        """`every` names all the pools that the study needs."""
        if (source := data.sources.get(name)) is None:
            raise UserError(f"data={data.name} has no source named {name}.")
        if not isinstance(source, Files):
            if code != "en" and not source.conversations and "{language}" not in source.subsets:
                raise UserError(f"{source.title} is in English only, not in {code}. Put en first in languages.")
            commit = pin_dataset(source.dataset, source.revision, self.cache, online=self.online)
            return Pool(content=[commit or source.dataset])
        root = user_path(source.root or data.root or ".").resolve()
        if not root.is_dir():
            setting = f"sources.{name}.root={source.root}" if source.root else f"root={data.root}"
            raise UserError(f"data.{setting} is not a folder.")
        if not (paths := find_files(root, source, code)):
            sought = " or ".join(patterns(source, code)) or "a pattern with {language}"
            other = ", or set multilingual.deployment=translated_chat" if name == "chat" else ""
            cure = "" if code == "en" else f" Add it, take {code} out of languages{other}."
            raise UserError(f"No {source.title} prompts in language {code}: {root} has no {sought}.{cure}")
        prompts = read_files(paths, source, f"data.sources.{name}")[(skip := rows_skipped(source, every)) :]
        pool = describe_files(paths, prompts, len(make_pool(prompts)))
        return self.as_read_today(pool, files_spec(source, pool) | {"skip": skip}, prompts)

    def as_read_today(self, pool: Pool, spec: dict[str, Any], prompts: Sequence[Prompt]) -> Pool:
        """Return the pool, under a new key if the cache holds an earlier release's other reading of the same files."""
        rows = (as_given if spec.get("as_given") else make_pool)(prompts).to_numpy().tolist()
        is_other = holds_other_pool(self.cache, spec, rows)
        return pool.model_copy(update={"content": [*pool.content, key_of(rows)]}) if is_other else pool


def with_thinking(model: Model, template: Callable[[], str]) -> Model:
    """Return the model with the markers that its chat template gives its thinking, unless its settings name some."""
    if not model.chat_template or (model.thinking and not model.thinking_is_inferred):
        return model
    markers = thinking_markers(template(), model.template_kwargs)
    return model.model_copy(update={"thinking": markers, "thinking_is_inferred": markers is not None})


def pairs_digest(phrases: Iterable[Iterable[str]]) -> str:
    return key_of(sorted([side.strip() for side in pair] for pair in phrases))


def _read_phrases(path: Path) -> list[tuple[str, str]]:
    phrases = [(pair.deployment, pair.evaluation) for pair in read_pairs(path)]
    if len(phrases) < 2:
        raise UserError(f"{path} holds one pair. A direction and its controls need at least two.")
    return phrases


def _download_pairs(url: str) -> list[tuple[str, str]]:
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=60) as reply:
            content = reply.read(LARGEST_PAIRS_DOWNLOAD + 1)
    except OSError as error:
        raise UserError(f"pairs.path: cannot download {url} ({error}). Give a local copy instead.") from None
    if len(content) > LARGEST_PAIRS_DOWNLOAD or content.lstrip()[:1] == b"<":
        raise UserError(f"pairs.path: {url} is a web page or a large file. Give the address of the raw file.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / (Path(urlsplit(url).path).name or "pairs.txt")
        path.write_bytes(content)
        return _read_phrases(path)


def builtin_hashes() -> dict[str, str]:
    hashes = {path.name: file_hash(path) for path in sorted((RESOURCES / "controls").iterdir())}
    for name in ("judges", "behaviour", "training", "report"):
        hashes[name] = key_of([file_hash(path) for path in sorted((RESOURCES / name).rglob("*.*"))])
    hashes["traces"] = key_of([file_hash(path) for path in sorted((RESOURCES / "remarks").glob("*.jsonl"))])
    return hashes
