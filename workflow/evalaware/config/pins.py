"""What a model's id stands for: a commit or a folder's content, with its depth and size."""

import hashlib
import json
import math
import struct
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, deserialize

from evalaware.errors import UserError
from evalaware.paths import user_path
from evalaware.store.keys import file_hash, key_of
from evalaware.store.pins import remembered

MODEL_FILES = {".json", ".safetensors", ".bin", ".model", ".txt", ".jinja", ".py"}
ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


def pin_model(source: str, revision: str | None, cache: Path, *, online: bool) -> dict[str, Any] | None:
    """Return `weights`, `depth`, `width` and `parameters`. None for a hub model that is new, unless `online`.

    An adapter has `weights`, its digest as `adapter`, and as `base` the id and revision that it was trained on.
    """
    folder = user_path(source)
    if folder.is_dir():
        files = sorted(path for path in folder.iterdir() if path.suffix in MODEL_FILES)
        stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return remembered(cache, stamps, lambda: _from_folder(folder, files))
    if source.startswith((".", "/", "~")) or source.count("/") > 1:
        raise UserError(f"Model folder {source} does not exist.")
    return remembered(cache, ["model", source, revision], (lambda: _from_hub(source, revision)) if online else None)


def pin_dataset(dataset: str, revision: str | None, cache: Path, *, online: bool) -> str | None:
    if (folder := Path(dataset)).is_dir():
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        return key_of([(path.relative_to(folder).as_posix(), file_hash(path)) for path in files])

    def look_up() -> str:
        from huggingface_hub import HfApi

        return ask_hub(f"Data set {dataset}", lambda: HfApi().dataset_info(dataset, revision=revision).sha)

    return remembered(cache, ["dataset", dataset, revision], look_up if online else None)


def chat_template(source: str, weights: str, cache: Path, *, online: bool) -> str:
    """Return a folder's or a commit's chat template, or nothing if it has none or cannot be reached."""
    from huggingface_hub import errors, hf_hub_download

    def text(name: str) -> str:
        path = Path(source, name) if Path(source).is_dir() else Path(hf_hub_download(source, name, revision=weights))
        return path.read_text(encoding="utf-8")

    def look_up() -> str:
        with suppress(FileNotFoundError, errors.EntryNotFoundError):
            return text("chat_template.jinja")
        found = json.loads(text("tokenizer_config.json")).get("chat_template") or ""
        return found if isinstance(found, str) else {own["name"]: own["template"] for own in found}.get("default", "")

    with suppress(OSError, ValueError, errors.EntryNotFoundError):  # loading the tokenizer names these faults
        if Path(source).is_dir():
            return look_up()
        return remembered(cache, ["template", source, weights], look_up if online else None) or ""
    return ""


def adapter_digest(weights: bytes, config: Mapping[str, Any]) -> str:
    """Return a hash of an adapter's safetensors and of what scales them, alike in a folder and in memory."""
    tensors = {name.removeprefix("base_model.model."): own["data"] for name, own in deserialize(weights)}
    scaling = [float(config.get("lora_alpha", 1)), config.get("alpha_pattern") or {}, bool(config.get("use_rslora"))]
    return key_of([{name: hashlib.sha256(data).hexdigest() for name, data in tensors.items()}, scaling])


def _is_adapter(names: Iterable[str]) -> bool:
    """Some trainers save the base's config.json beside an adapter, so whole weights decide."""
    found = list(names)
    is_whole = any(fnmatch(name, whole) for name in found for whole in ("model*.safetensors", "pytorch_model*.bin"))
    return ADAPTER_FILES[0] in found and not is_whole


def _adapter(config: Path, weights: Path) -> dict[str, Any]:
    try:
        settings = json.loads(config.read_bytes())
        digest = adapter_digest(weights.read_bytes(), settings)
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(
            f"Cannot read the adapter in {config.parent} ({error}). Save it with save_pretrained."
        ) from None
    if not (base := settings.get("base_model_name_or_path")):
        raise UserError(f"{config} names no base model. Put one under base_model_name_or_path.")
    revision = {"revision": settings["revision"]} if settings.get("revision") else {}
    return {"adapter": digest, "base": {"id": base, **revision}}


def _from_folder(folder: Path, files: list[Path]) -> dict[str, Any]:
    if _is_adapter(path.name for path in files):
        pins = _adapter(*(folder / name for name in ADAPTER_FILES))
    elif (folder / "config.json").is_file():
        pins = _shape(folder / "config.json", sum(_parameters(path) for path in files if path.suffix == ".safetensors"))
    else:
        raise UserError(f"Model folder {folder} has no config.json. Save the model with save_pretrained.")
    return {"weights": key_of([(path.name, file_hash(path)) for path in files]), **pins}


def _parameters(path: Path) -> int:
    try:
        with path.open("rb") as file:
            header = json.loads(file.read(min(struct.unpack("<Q", file.read(8))[0], path.stat().st_size)))
    except (ValueError, struct.error):
        raise UserError(f"{path} is not a safetensors file. Download or save the model again.") from None
    return sum(math.prod(tensor["shape"]) for name, tensor in header.items() if name != "__metadata__")


def _from_hub(source: str, revision: str | None) -> dict[str, Any]:
    from huggingface_hub import HfApi, hf_hub_download

    what = f"Model {source}"
    about = ask_hub(what, lambda: HfApi().model_info(source, revision=revision))

    def fetched(name: str) -> Path:
        return Path(ask_hub(what, lambda: hf_hub_download(source, name, revision=about.sha)))

    if _is_adapter(file.rfilename for file in about.siblings or []):
        return {"weights": about.sha, **_adapter(*map(fetched, ADAPTER_FILES))}
    return {"weights": about.sha, **_shape(fetched("config.json"), about.safetensors.total if about.safetensors else 0)}


def _shape(path: Path, parameters: int) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
        text = config.get("text_config") or config
        if blocks := text.get("layers_block_type"):  # Nemotron-H lists its blocks, and does not count them
            text = {"num_hidden_layers": len(blocks)} | text
        depth = next(text[key] for key in ("num_hidden_layers", "n_layer", "n_layers", "num_layers") if key in text)
        width = next(text[key] for key in ("hidden_size", "n_embd", "n_embed", "d_model") if key in text)
    except (ValueError, StopIteration):
        raise UserError(f"{path} does not give a language model's number of layers and width.") from None
    return {"depth": depth, "width": width, "parameters": parameters or 12 * depth * width**2}


def ask_hub(what: str, request: Callable[[], Any]) -> Any:
    from huggingface_hub import errors

    try:
        return request()
    except errors.GatedRepoError:
        raise UserError(f"{what} is gated. Accept its terms on the hub, then run `hf auth login`.") from None
    except errors.RevisionNotFoundError:
        raise UserError(f"{what} has no such revision. Check its branches on the hub.") from None
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        if getattr(getattr(error, "response", None), "status_code", 0) >= 429:
            raise UserError(f"{what}: the hub is busy or down. Try again later.") from None
        raise UserError(
            f"{what} was not found on the hub. Check the spelling; if it is private, run `hf auth login`."
        ) from None
    except Exception as error:  # The hub client lets its HTTP library's own errors through.
        raise UserError(
            f"{what}: the hub cannot be reached ({type(error).__name__}). "
            "Check the network, HF_ENDPOINT and HF_HUB_OFFLINE, or give a local folder."
        ) from None
