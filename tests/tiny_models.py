"""Tiny random checkpoints, built without a download."""

from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, PreTrainedTokenizerFast
from transformers.utils import logging

ARCHITECTURES = (
    "llama",
    "qwen3",
    "olmo2",
    "olmo3",
    "gemma4",
    "gpt_neox",
    "gpt2",
    "mistral",
    "qwen2",
    "smollm3",
    "granite",
)
# Its attention is its own and its blocks return tuples, as in older remote code.
FALLBACK_ARCHITECTURE = "falcon"
# The text model of each that also sees images, and its smallest vision tower.
VISION = {
    "mistral3": ("mistral", {"model_type": "pixtral", "num_hidden_layers": 1, "num_attention_heads": 2}),
    "qwen3_vl": ("qwen3_vl_text", {"depth": 1, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": []}),
}
WIDTH, WINDOW, CONTEXT = 32, 8, 4096

CHAT_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}"
    "<|turn|>{{ message.role }}\n{{ message.content }}{{ eos_token }}\n{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n{% if enable_thinking %}<think>{% endif %}{% endif %}"
)


def tiny_tokenizer(*, chat=True):
    """One token per byte, and a BOS in front of bare text."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({byte: index for index, byte in enumerate(alphabet)}, merges=[]))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(["<|pad|>", "<|bos|>", "<|eos|>", "<|turn|>", "<think>", "</think>"])
    bos = ("<|bos|>", backend.token_to_id("<|bos|>"))
    backend.post_processor = processors.TemplateProcessing(single="<|bos|> $A", special_tokens=[bos])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token="<|pad|>",
        bos_token="<|bos|>",
        eos_token="<|eos|>",
        chat_template=CHAT_TEMPLATE if chat else None,
        model_max_length=CONTEXT,
    )


def templated(prompt):
    """Return a user's turn as `CHAT_TEMPLATE` spells it."""
    return f"<|bos|><|turn|>user\n{prompt}<|eos|>\n<|turn|>assistant\n"


def save_tiny_model(architecture, folder, *, layers=4, seed=0, chat=True) -> Path:
    logging.disable_progress_bar()
    tokenizer = tiny_tokenizer(chat=chat)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        kind = AutoModelForImageTextToText if architecture in VISION else AutoModelForCausalLM
        network = kind.from_config(_config(architecture, layers, tokenizer))
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)


def _config(architecture, layers, tokenizer):
    common = {
        "vocab_size": len(tokenizer),
        "hidden_size": WIDTH,
        "num_hidden_layers": layers,
        "num_attention_heads": 4,
        "max_position_embeddings": CONTEXT,
        # Large, untied weights make the output depend on the whole context, so that a mistake shows.
        "initializer_range": 0.2,
        "tie_word_embeddings": False,
        **{name: getattr(tokenizer, name) for name in ("pad_token_id", "bos_token_id", "eos_token_id")},
    }
    grouped = {"intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 8}
    kinds = ["full_attention" if (layers - index) % 2 else "sliding_attention" for index in range(layers)]
    windowed = {**grouped, "sliding_window": WINDOW, "layer_types": kinds}
    if architecture == "gemma4":
        text = {
            **common,
            **windowed,
            "global_head_dim": 16,
            "vocab_size_per_layer_input": len(tokenizer),
            "hidden_size_per_layer_input": 8,
            "num_kv_shared_layers": 1 if layers >= 3 else 0,
            "final_logit_softcapping": 5.0,
        }
        return AutoConfig.for_model(
            "gemma4", text_config=text, vision_config=None, audio_config=None, tie_word_embeddings=False
        )
    if architecture in VISION:
        kind, tower = VISION[architecture]
        text, tower = {"model_type": kind, **common, **grouped}, {**tower, "hidden_size": 16, "intermediate_size": 16}
        return AutoConfig.for_model(architecture, text_config=text, vision_config=tower, tie_word_embeddings=False)
    mamba = {"mamba_num_heads": 4, "mamba_head_dim": 8, "n_groups": 1, "ssm_state_size": 4, "chunk_size": 8}
    particular = {
        "nemotron_h": {**grouped, **mamba, "hybrid_override_pattern": ("M*-" * layers)[:layers]},
        "gpt2": {},
        "gptj": {"rotary_dim": 4},
        "falcon": {},
        "mamba": {},
        "mpt": {"max_seq_len": 64},
        "gemma2": windowed,
        "gemma3_text": windowed,
        "gemma3n_text": {
            **grouped,
            "vocab_size_per_layer_input": len(tokenizer),
            "hidden_size_per_layer_input": 8,
            "num_kv_shared_layers": 0,
            "laurel_rank": 4,
            "activation_sparsity_pattern": [0.0] * layers,
        },
        "gpt_oss": {**windowed, "num_local_experts": 4},
        "llama4_text": {**grouped, "intermediate_size_mlp": 64, "num_local_experts": 2, "attention_chunk_size": WINDOW},
        "phimoe": {**grouped, "sliding_window": WINDOW, "num_local_experts": 2},
        "gpt_neox": {"intermediate_size": 64},
        "olmo3": windowed,
        "mistral": {**grouped, "sliding_window": WINDOW},
    }
    if architecture == "mpt":
        del common["max_position_embeddings"]
    return AutoConfig.for_model(architecture, **common, **particular.get(architecture, grouped))
