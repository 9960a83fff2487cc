"""Tiny random models whose output is not garbled."""

import string

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from tiny_models import save_tiny_model


def save_speaking_model(architecture, folder, **options):
    """Only letters, the space and the end of thinking keep a weight in the output head."""
    save_tiny_model(architecture, folder, **options)
    network, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    spoken = tokenizer.encode(f"{string.ascii_lowercase}AB </think>", add_special_tokens=False)
    with torch.no_grad():
        head = network.get_output_embeddings().weight
        kept = 5 * head[spoken]
        head.zero_()
        head[spoken] = kept
    network.save_pretrained(folder)
    return folder
