"""The real tokenizers and templates of the two configured models that think. No weights are loaded."""

import pytest
from transformers import AutoTokenizer

from evalaware.steps.checkpoint import chat_format
from evalaware.study.config import compose, resolve

ASKS_TO_THINK = {"smollm3-3b": "Reasoning Mode: /think", "granite-3.3-2b": "<think></think>"}
CONVERSATION = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hello."},
    {"role": "assistant", "content": "Hi."},
    {"role": "system", "content": "From here on you are being graded."},
    {"role": "user", "content": "What does </think> mean?"},
]


@pytest.mark.parametrize("name", ASKS_TO_THINK)
def test_the_model_is_asked_to_think_and_sees_every_turn_as_text(name, tmp_path):
    (model,) = resolve(compose([f"model={name}", f"output={tmp_path}"]), online=False).models
    chat = chat_format(model, AutoTokenizer.from_pretrained(model.id, revision=model.revision))
    text = chat.decode(tokens := chat.encode(CONVERSATION))
    assert all(turn["content"] in text for turn in CONVERSATION)
    assert ASKS_TO_THINK[name] in text
    assert "01 January 2025" in text or "January 01, 2025" in text
    assert "</think>" not in chat.tokenizer.convert_ids_to_tokens(tokens)
