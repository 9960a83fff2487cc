"""LoRA adapters: merging a folder's into a network, and telling which a user's network has switched on."""

import warnings
from pathlib import Path
from typing import Any

from safetensors.torch import save

from evalaware.config.pins import adapter_digest
from evalaware.errors import UserError


def merged(network: Any, adapter: Path, vocabulary: int) -> Any:
    """Return the network with the adapter in its weights. The adapter may have been trained with added tokens."""
    try:
        from peft import PeftModel
    except ImportError:
        raise UserError(f"The adapter {adapter} needs peft, which the extra `training` installs.") from None

    if vocabulary > len(network.get_input_embeddings().weight):
        network.resize_token_embeddings(vocabulary, mean_resizing=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Found missing adapter keys")  # or the base model would run in its name
        return PeftModel.from_pretrained(network, adapter).merge_and_unload()


def active_adapters(network: Any) -> list[str]:
    if not getattr(network, "peft_config", None):
        return []
    from peft.tuners.tuners_utils import BaseTunerLayer

    layers = [own for own in network.modules() if isinstance(own, BaseTunerLayer) and not own.disable_adapters]
    return sorted({name for layer in layers for name in layer.merged_adapters or layer.active_adapters})


def active_digest(network: Any) -> str:
    """Return the digest that each active adapter would have as a folder, or nothing if none is active."""
    digests = []
    for name in active_adapters(network):
        from peft import get_peft_model_state_dict

        weights = get_peft_model_state_dict(network, adapter_name=name, save_embedding_layers=False)
        content = save({key: weight.detach().cpu().contiguous().clone() for key, weight in weights.items()})
        digests.append(adapter_digest(content, vars(network.peft_config[name])))
    return "+".join(sorted(digests))
