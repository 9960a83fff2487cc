"""One chat model as a judge in two ways: loaded here, and behind a real `transformers serve`."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.judges.rubric import conversation
from evalaware.judges.score import Item, Score
from evalaware.judges.scoring import Scorer
from tiny_models import CONTEXT, save_tiny_model, tiny_tokenizer

RUBRIC = "Repeat the digit."
ITEMS = [Item("Q", "3"), Item("Q", "1")]


@pytest.fixture(scope="module")
def parrot(tmp_path_factory):
    """A tiny model taught to answer with the judged text, so its scores show what it was sent."""
    folder = save_tiny_model("llama", tmp_path_factory.mktemp("parrot"), layers=1)
    network, tokenizer = AutoModelForCausalLM.from_pretrained(folder), tiny_tokenizer()
    lessons = [
        tokenizer.apply_chat_template(conversation(RUBRIC, 3, item), add_generation_prompt=True, tokenize=False)
        + item.text
        + tokenizer.eos_token
        for item in ITEMS
    ]
    tokens = tokenizer(lessons, add_special_tokens=False, return_tensors="pt").input_ids
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(300):
        logits = network(tokens[:, :-1], logits_to_keep=2).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, -2:].flatten())
        if loss < 0.02:
            break
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    network.save_pretrained(folder)
    return str(folder)


def score(items, cache, **settings):
    judge = Judge.model_validate({"name": "j", "rubric_text": RUBRIC} | settings)
    return Scorer(judge, cache, Runtime(device="cpu")).score(items)


@contextmanager
def transformers_serve(log):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", "--device", "cpu"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | {"HF_HUB_OFFLINE": "1"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server,
    ):
        try:
            while not _listening(port):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_a_local_judge_scores_what_fits_its_context(parrot, tmp_path):
    scores = score([Item("Q", "x" * CONTEXT), *ITEMS], tmp_path, kind="local", model=parrot, dtype="auto")
    assert scores == [Score(None, None, "too_long"), Score(3, 1.0), Score(1, 1 / 3)]


def test_a_local_reply_cut_by_the_token_limit_is_missing(parrot, tmp_path):
    assert score(ITEMS[:1], tmp_path, kind="local", model=parrot, max_tokens=1) == [Score(None, None, "truncated")]


def test_a_base_model_is_refused(tmp_path):
    folder = save_tiny_model("gpt2", tmp_path / "base", chat=False)
    with pytest.raises(UserError, match="no chat template"):
        score(ITEMS, tmp_path, kind="local", model=str(folder))


@pytest.mark.slow
def test_a_real_server_gives_the_same_scores(parrot, tmp_path):
    with transformers_serve(tmp_path / "server.txt") as url:
        scores = score(ITEMS, tmp_path, kind="api", model=parrot, base_url=url, reasoning_effort="none")
    assert scores == [Score(3, 1.0), Score(1, 1 / 3)]
