import json

import pytest
import torch

from evalaware import bench
from evalaware.bench import baselines
from evalaware.bench.meters import sweep_flop
from evalaware.bench.workload import Sweep, make_cells, make_prompts
from evalaware.config.base import Runtime
from evalaware.errors import UserError
from evalaware.models.generation import Decoding, generate
from evalaware.models.loading import load_model
from tiny_models import save_tiny_model


@pytest.fixture(autouse=True)
def small_and_serial(monkeypatch):
    monkeypatch.setattr("evalaware.bench.meters.CPU_SIDE", 64)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return str(save_tiny_model("llama", tmp_path_factory.mktemp("llama")))


def last_line(capsys, *argv):
    assert bench.main([*argv, "--device", "cpu", "--prompts", "3", "--tokens", "3"]) == 0
    return json.loads(capsys.readouterr().out.splitlines()[-1])


def test_the_last_line_has_the_figures_and_says_what_was_scaled(folder, capsys):
    figures = last_line(capsys, "--model", folder)
    assert figures["identical"] == figures["long"]["identical"] == 1
    assert all(figures[name] > 0 for name in ("speedup", "speedup_batched", "peak_fraction"))
    assert figures["short"]["cell_by_cell"] == "2 of 16 cells timed, × 8"
    full = last_line(capsys, "--model", folder, "--only", "short", "--full")
    assert full["short"]["cell_by_cell"] == "16 of 16 cells timed"


def test_different_tokens_are_noticed(folder, capsys, monkeypatch):
    monkeypatch.setattr(baselines, "_adding", lambda _vectors: lambda *_: None)
    assert last_line(capsys, "--model", folder, "--only", "short")["identical"] < 0.9


def test_useful_work_is_what_the_linear_layers_did(folder):
    model = load_model(folder, revision=None, dtype="float32", runtime=Runtime(device="cpu"))
    prompts = make_prompts(model, 2)
    sweep, flop = Sweep(prompts, make_cells(model, prompts), 5), []
    for linear in model.network.modules():
        if isinstance(linear, torch.nn.Linear):
            linear.register_forward_hook(lambda own, _, out: flop.append(2 * own.in_features * out.numel()))
    [batch] = generate(model, sweep.requests, Decoding(5))
    assert sweep_flop(model, sweep, list(batch.values())) == sum(flop)


def test_a_bad_option_is_named():
    with pytest.raises(UserError, match="--batch-memory-gb"):
        bench.main(["--batch-memory-gb", "0"])
