"""The one model that a job keeps in memory, with its chat format. Nothing imports torch before a model is loaded."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalaware.config.base import PUBLIC, Runtime
from evalaware.config.model import Base
from evalaware.config.model import Model as ModelSettings
from evalaware.config.pins import ADAPTER_FILES, ask_hub
from evalaware.errors import UserError
from evalaware.models.chat import ChatFormat
from evalaware.steps.computation import Computation
from evalaware.store.keys import key_of

if TYPE_CHECKING:
    from evalaware.models.model import Model

BESIDE_WEIGHTS = ["*.json", "*.txt", "*.model", "*.tiktoken", "*.jinja", "*.py"]


@dataclass(frozen=True)
class Loaded:
    name: str
    model: "Model"
    chat: ChatFormat

    def fitting(self, prompts: Sequence[Sequence[int]], room: int = 0) -> list[bool]:
        """Return which prompts leave `room` tokens of context. The others are left out and counted, never cut."""
        limit = self.model.context_length - room
        fits = [0 < len(tokens) <= limit for tokens in prompts]
        if limit < 1:
            raise UserError(f"max_new_tokens={room} fills {self.name}'s context of {self.model.context_length} tokens.")
        if not all(fits):
            print(
                f"{fits.count(False)} prompts are longer than the {limit} tokens that {self.name} has room for. "
                "They are left out and counted in the report. To keep them, shorten them or use a longer context.",
                file=sys.stderr,
            )
        return fits


_kept: dict[str, Loaded] = {}


def loaded(work: Computation[Any]) -> Loaded:
    return keep_loaded(work.model, work.site.runtime, adapters_of(work))


def keep_loaded(settings: ModelSettings, runtime: Runtime, adapters: Sequence[Path] = ()) -> Loaded:
    if (key := settings.model_dump_json()) not in _kept:
        _kept.clear()
        _kept[key] = load_checkpoint(settings, runtime, adapters)
    return _kept[key]


def load_checkpoint(
    settings: ModelSettings, runtime: Runtime, adapters: Sequence[Path] = (), *, trainable: bool = False
) -> Loaded:
    from evalaware.models.loading import load_model

    whole = settings.base or settings
    model = load_model(
        whole.id,
        revision=revision_of(whole),
        dtype=settings.dtype,
        runtime=runtime,
        trust_remote_code=settings.trust_remote_code,
        adapters=[*own_adapter(settings), *adapters],
        trainable=trainable,
    )
    if model.depth != settings.depth:
        raise UserError(f"{settings.name} has {model.depth} layers, not the {settings.depth} that its pin says.")
    return Loaded(settings.name, model, chat_format(settings, model.tokenizer))


def own_adapter(settings: ModelSettings) -> list[Path]:
    """Return the folder of the adapter that the model's id names, if it names one."""
    if settings.base is None or Path(settings.id).is_dir():
        return [Path(settings.id)] if settings.base else []
    return [downloaded(settings.id, settings.weights, *ADAPTER_FILES, *BESIDE_WEIGHTS)]


def downloaded(source: str, revision: str, *patterns: str) -> Path:
    """Return the folder of a commit on the hub, with the files that match."""
    from huggingface_hub import snapshot_download

    get = partial(snapshot_download, source, revision=revision, allow_patterns=[*patterns], ignore_patterns="*/*")
    return Path(ask_hub(f"Model {source}", get))


def revision_of(settings: ModelSettings | Base) -> str | None:
    return None if Path(settings.id).is_dir() else settings.weights


def source_of(settings: ModelSettings) -> tuple[str, str]:
    """Return the id and revision that a direction records. They hold no path of this machine."""
    tuned = f"+{key_of(settings.identity())}" if settings.tunings else ""
    weights = f"{settings.base.weights}+{settings.base.adapter}" if settings.base else settings.weights
    return settings.model_dump(context=PUBLIC)["id"], weights + tuned


def chat_format(settings: ModelSettings, tokenizer: Any) -> ChatFormat:
    return ChatFormat(
        tokenizer,
        template=settings.chat_template,
        template_kwargs=settings.template_kwargs,
        system_prompt=settings.system_prompt,
        default_system_prompt=settings.default_system_prompt,
        system_role=settings.system_role,
        system_prompt_alone=settings.system_prompt_alone,
        delimiters=[settings.thinking.opening or "", settings.thinking.closing] if settings.thinking else [],
    )


def adapters_of(work: Computation[Any]) -> list[Path]:
    """Return the adapter of each earlier training run, and that of the last run at the model's own stage."""
    folders = []
    for count, run in enumerate(work.inputs("adapters") if work.has("adapters") else [], 1):
        percent = work.model.percent if count == len(work.model.tunings) else 100
        checked = [run.file(f"{percent}/{name}") for name in ADAPTER_FILES]
        folders.append(checked[0].parent)
    return folders
