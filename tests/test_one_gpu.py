"""The study for one rented GPU, and what `plan` says of a study's devices and sweeps."""

import re
import shlex

import pytest

from evalaware.cli import main
from evalaware.dag.handover import forecast_of
from evalaware.dag.resources import model_minutes
from evalaware.study.config import compose, resolve
from mock_hub import save_hub
from studies import claims, run_here, table

SHRUNK = ["sampling.calibration={chat:4,math:2,trivia:2}", "sampling.pool=6", "sampling.test=4", "seeds=[0,1]"]
SHRUNK += ["sampling.generation={prompts:6,samples:1,max_new_tokens:8}", "steering.prompts=4"]
SHRUNK += ["steering.max_new_tokens=6", "controls.search_cells=1", "controls.search_prompts=2"]


def planned(*overrides, output):
    return forecast_of(resolve(compose([*overrides, f"output={output}"]), online=False, pricing=True))


def model_hours(plan):
    return sum(model_minutes(work, work.cost) for own in plan.pending.values() for work in own) / 60


def test_it_fills_three_hours_of_one_gpu_and_needs_no_key_or_gated_data(tmp_path):
    plan = planned("study=one-gpu", "model=qwen3-8b", output=tmp_path)
    assert 2.7 < model_hours(plan) <= 3 and len(plan.machine.gpus) == 1
    assert not any(work.cost.judge_calls for own in plan.pending.values() for work in own)
    assert "pressure/en" not in plan.config.data.pools and plan.config.pairs.phrases


@pytest.mark.parametrize(("model", "first", "last"), [("smollm3-3b", 4, 32), ("qwen3-32b", 6, 58)])
def test_its_sweep_follows_the_models_depth(model, first, last):
    config = compose(["study=one-gpu", f"model={model}"])
    layers, _ = config.sweep(config.models[0])
    assert (len(layers), layers[0], layers[-1]) == (9, first, last)


@pytest.mark.slow
def test_it_reaches_a_report_on_a_machine_without_a_gpu(tiny, tmp_path):
    data = [f"data.sources.{name}.dataset={folder}" for name, folder in save_hub(tmp_path / "hub").items()]
    config = run_here("study=one-gpu", f"model={tiny}", "judge=keyword", *data, *SHRUNK, output=tmp_path)
    verdicts = {name: claim["verdict"] for name, claim in claims(config.folder).items()}
    measured = ("decodable", "rarely-verbalized", "weak-coupling", "steering-raises-verbalization")
    assert "not_run" not in map(verdicts.get, measured)
    assert len(table(config.folder, "steering_controls")) and (config.folder / "report.html").is_file()


def test_a_plan_prices_a_gpu_that_is_not_there_at_a_gpus_speed(tmp_path, monkeypatch):
    monkeypatch.setattr("evalaware.config.cluster._has_gpu_driver", lambda _: False)
    monkeypatch.setattr("evalaware.config.cpu.has_native_bfloat16", lambda: False)
    study = ["study=smoke", "model=qwen3-8b"]
    here, rented, cluster = (
        planned(*study, own, output=tmp_path) for own in ("cluster=local", "cluster.gpus_per_node=1", "cluster=slurm")
    )
    assert (here.machine.gpus, rented.machine.gpus) == ([], ["0"])
    assert model_hours(rented) == pytest.approx(model_hours(cluster)) and model_hours(here) > 500 * model_hours(rented)


def test_a_plan_names_an_unsteered_model_and_its_advice_works(tmp_path, capsys):
    study = ["study=medium", "models=[qwen3-8b]", f"output={tmp_path}"]
    assert main(["plan", *study]) == 0
    advice = re.search(r"Not steered.*: qwen3-8b\. To give one, add (.*)\.", capsys.readouterr().out)[1]
    config = compose([*study, *shlex.split(advice)])
    assert config.sweep(config.models[0]) == ([14, 22], [-0.4, 0.4])


def test_a_plan_says_why_a_model_costs_more_beside_others(tmp_path, capsys):
    words = ["plan", "study=smoke", "controls.steering_directions=199", f"output={tmp_path}"]
    for models, is_said in [("[qwen3-8b]", False), ("[qwen3-8b,qwen3-32b]", True)]:
        assert main([*words, f"models={models}"]) == 0
        assert ("up to 39 random directions, where one alone needs 19" in capsys.readouterr().out) == is_said
