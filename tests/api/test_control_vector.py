"""Directions as llama.cpp's control vectors."""

import shutil
import subprocess

import gguf
import numpy as np
import pytest
import torch

import evalaware as ea
from gguf_models import save_gguf


def test_a_gguf_file_holds_each_blocks_vector_and_opens_again(direction, tmp_path):
    for _ in range(2):
        direction.save(path := tmp_path / "d.gguf")
    tensors = {tensor.name: tensor.data for tensor in gguf.GGUFReader(path).tensors}
    assert list(tensors) == ["direction.1", "direction.2", "direction.3"]
    assert tensors["direction.2"] == pytest.approx(direction.scale[3] * direction.vectors[3])
    again = ea.load_direction(path)
    assert repr(again) == repr(direction) and np.array_equal(again.vectors, direction.vectors)


def test_safetensors_that_a_release_wrote_under_that_name_still_open(direction, tmp_path):
    direction.save(tmp_path / "d")
    assert np.array_equal(ea.load_direction((tmp_path / "d").rename(tmp_path / "d.gguf")).scale, direction.scale)


def test_what_llama_cpp_cannot_do_is_refused_and_a_model_is_not_replaced(direction, tiny, tmp_path):
    content = save_gguf(tiny, tmp_path / "model.gguf").read_bytes()
    (tmp_path / "torn.gguf").write_bytes(content[:99])
    for saved, name, message in [
        (direction, "model.gguf", "not replaced"),
        (direction, "torn.gguf", "not replaced"),
        (direction.at(1, 1), "d.gguf", "cannot steer layer 1"),
        (direction.ablate(2), "d.gguf", "Only direction.at"),
        (direction.at(2, 1), "d.safetensors", "as a .gguf"),
    ]:
        with pytest.raises(ea.UserError, match=message):
            saved.save(tmp_path / name)
    assert (tmp_path / "model.gguf").read_bytes() == content and len(list(tmp_path.iterdir())) == 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("llama-debug"), reason="llama.cpp is not on PATH")
def test_llama_cpp_gives_our_steered_logits_at_each_layer(model, direction, tiny, tmp_path):
    save_gguf(tiny, tmp_path / "model.gguf")
    direction.save(tmp_path / "d.gguf")
    direction.at([2, 3], 0.7).save(tmp_path / "at.gguf")

    def theirs(*words):
        command = ["llama-debug", "-m", "model.gguf", "-p", "hello", "-t", "1", "--save-logits", *map(str, words)]
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
        return np.fromfile(tmp_path / "data" / "llamacpp-model.bin", np.float32)

    def ours(steering):
        with model.steered(steering), torch.no_grad():
            return model.network(**model.tokenizer("hello", add_special_tokens=False, return_tensors="pt")).logits[
                0, -1
            ]

    scaled = ["--control-vector-scaled", "d.gguf:-0.7", "--control-vector-layer-range"]
    found = [theirs(), *(theirs(*scaled, n - 1, n - 1) for n in (2, 3, 4)), theirs("--control-vector", "at.gguf")]
    expected = [ours(one) for one in (None, *(direction.at(n, -0.7) for n in (2, 3, 4)), direction.at([2, 3], 0.7))]
    gaps = np.abs(np.stack(found)[:, None] - np.stack(expected)).max(axis=-1)
    assert np.array_equal(gaps < 0.05, np.eye(5))
