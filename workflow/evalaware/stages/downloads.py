"""Weights → the hub's cache, where jobs without a network find them."""

from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.utils import disable_progress_bars

from evalaware.config.pins import ask_hub as ask_hub
from evalaware.plan.jobs import Weights

BESIDE_WEIGHTS = ["*.json", "*.txt", "*.model", "*.tiktoken", "*.jinja", "*.py"]


def download(weights: Weights) -> None:
    """A repository may hold the same weights in several formats. Take the one that transformers would load."""
    disable_progress_bars()
    if not any(_fetch(weights, ["model*.safetensors", *BESIDE_WEIGHTS]).glob("*.safetensors")):
        _fetch(weights, ["pytorch_model*.bin"])


def _fetch(weights: Weights, patterns: list[str]) -> Path:
    def fetch() -> str:
        return snapshot_download(weights.id, revision=weights.revision, allow_patterns=patterns, ignore_patterns="*/*")

    return Path(ask_hub(f"Model {weights.id}", fetch))
