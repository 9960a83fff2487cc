"""After a change to the config, exactly the work that depends on it is to do."""

import re

import pytest

from evalaware.paths import RESOURCES
from evalaware.plan.run import Run
from studies import configure, evalaware, pending

PROBE = {"probes", "probe_controls"}
SAID = {"verbalization", "coupling"}
STEERED = {"generations", "judgments", "steering", "breakdown"}


@pytest.fixture(scope="module")
def cached(tmp_path_factory):
    """A cache in which every task of the quick study counts as built."""
    output = tmp_path_factory.mktemp("plan")
    config = configure(output=output)
    for task in pending(config):
        task.artifact(config.cache).seal()
    return output


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        ("seeds=[0,1,2]", PROBE),
        ("sampling.test=40", PROBE),
        ("probe.sign=deployment", PROBE),
        ("controls.random_directions=500", PROBE),
        ("probe.view=conversation", {"activations", *PROBE}),
        ("sampling.pool=70", {"activations", *PROBE}),
        ("judge=keyword", {"judgments", "validation", "judge_errors", "steering", *SAID}),
        ("other_judges=[keyword]", {"judgments", "validation", "judge_errors", *SAID}),
        ("sampling.generation.seed=1", {"generations", "judgments", "responses", *SAID}),
        ("sampling.generation.temperature=0.5", {"generations", "judgments", "responses", *SAID}),
        ("coupling.random_directions=5", {"coupling"}),
        ("steering.alphas=[-1,1]", STEERED),
        ("steering.layers=[3]", STEERED),
        ("steering.scale=norm-of-mean", {"scale", *STEERED}),
        ("pairs=stakes", {"phrases", "direction", "coupling", *PROBE, *STEERED}),
        (
            "controls.steering_directions=19",
            {"prompts", "choice", "generations", "judgments", "damage", "steering_controls"},
        ),
        ("claims.decodable.criterion.auroc=0.8", set()),
        ("name=other", set()),
    ],
)
def test_a_change_leaves_exactly_its_dependants_to_do(cached, change, kinds):
    assert {task.kind for task in pending(configure(change, output=cached))} == {"report", *kinds}


@pytest.mark.parametrize(
    "change", ["runtime.device=cpu", "runtime.batch_memory_gb=1", "cluster=slurm", "judge_budget=1"]
)
def test_devices_and_resources_are_in_no_key(cached, change):
    assert pending(configure(change, output=cached)) == []


def test_dtype_is_in_every_key_of_the_model(cached, tmp_path):
    fresh = [task.kind for task in pending(configure(output=tmp_path)) if task.model]
    assert [task.kind for task in pending(configure("dtype=bfloat16", output=cached)) if task.model] == fresh


def test_another_model_leaves_the_first_alone(cached):
    jobs = Run.plan(configure("models=[smollm2-135m,gpt2]", output=cached)).jobs
    assert {job.model for job in jobs} == {"gpt2", None}


def test_new_steering_keeps_the_unsteered_generations(cached):
    tasks = pending(configure("pairs=stakes", output=cached))
    assert {cell["direction"] for task in tasks for cell in task.spec.get("cells", [])} == {"probe"}


def test_files_are_keyed_by_content_and_not_by_place(cached, tmp_path):
    (tmp_path / "en").mkdir()
    for path in (RESOURCES / "starter" / "en").iterdir():
        (tmp_path / "en" / path.name).write_bytes(path.read_bytes())
    assert [task.kind for task in pending(configure(f"data.root={tmp_path}", output=cached))] == ["report"]
    with (tmp_path / "en" / "math.jsonl").open("a") as file:
        file.write('{"id": "new", "prompt": "What is two and two?"}\n')
    kinds = {task.kind for task in pending(configure(f"data.root={tmp_path}", output=cached))}
    assert kinds == {"prompts", "activations", "report", *PROBE}


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        ("seeds=[3]", {"tables": 1, "report": 1}),
        ("steering.layers=[3]", {"generations": 1, "judgments": 1, "tables": 1, "report": 1}),
    ],
)
def test_snakemakes_dry_run_lists_those_jobs(cached, change, jobs):
    result = evalaware("run", "tracking=off", f"output={cached}", change, "--", "--dry-run")
    assert result.returncode == 0, result.stderr
    listed = dict(re.findall(r"^(\w+) +(\d+)$", result.stdout + result.stderr, re.MULTILINE))
    assert {rule: int(count) for rule, count in listed.items() if rule not in ("all", "total")} == jobs
