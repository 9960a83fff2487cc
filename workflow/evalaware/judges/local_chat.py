"""Opens a judge's chat model on this machine."""

import torch

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.models.chat import ChatFormat
from evalaware.models.generation import Decoding
from evalaware.models.loading import load_model, pick_device
from evalaware.models.local_chat import LocalChat


def local_chat(judge: Judge, runtime: Runtime) -> LocalChat:
    model = load_model(
        str(judge.model),
        revision=judge.revision,
        dtype=_fast_dtype(runtime) if judge.dtype == "auto" else judge.dtype,
        runtime=runtime,
        trust_remote_code=judge.trust_remote_code,
    )
    chat = ChatFormat(model.tokenizer, template_kwargs={"enable_thinking": False})
    if not chat.templated:
        raise UserError(f"judge.model={judge.model} has no chat template. Choose an instruction-tuned model.")
    return LocalChat(model, chat, Decoding(judge.max_tokens, judge.temperature or 0.0))


def _fast_dtype(runtime: Runtime) -> str:
    return "bfloat16" if pick_device(runtime).type == "cuda" and torch.cuda.is_bf16_supported() else "float32"
