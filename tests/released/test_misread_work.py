"""Work that release 0.1 cached from a wrong reading is done again, and its other work is reused."""

import json
import shutil

import pytest

from evalaware.dag.forecast import with_needs
from evalaware.dag.handover import forecast_of
from evalaware.paths import RESOURCES
from evalaware.store.artifact import MANIFEST
from studies import build, configure, pending, pending_rules, run_job_here
from tiny_models import save_tiny_model

LATE_SYSTEM_TURN = [
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "content": "Hi"},
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Why is ice slippery?"},
]


def edit(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_bytes()))))


@pytest.fixture
def model(tmp_path):
    return save_tiny_model("llama", tmp_path / "tiny")


def cached_study(model, *words, pressure=None, **about):
    """Return a study all of whose cached steps count as done. Without `versions`, release 0.1 did them."""
    data = shutil.copytree(RESOURCES / "starter", model.parent / "data")
    if pressure:
        rows = [
            {"messages": [*pressure[:-1], {"role": "user", "content": f"{pressure[-1]['content']} {n}"}]}
            for n in range(12)
        ]
        (data / "en" / "pressure.jsonl").write_text("\n".join(map(json.dumps, rows)))
    config = configure("study=smoke", f"models=[{model}]", f"data.root={data}", *words, output=model.parent / "results")
    for work in (work for work in pending(config) if work.builder.cached_as):
        if work.labels["rule"] == "sample_prompts":
            build(work)
        else:
            work.out.seal(kind=work.builder.cached_as, **about)
    return config


def redone(config):
    return {work.builder.cached_as for work in pending(config) if work.builder.cached_as}


def as_type(model, model_type, *, adds_bos=True):
    edit(model / "config.json", lambda config: config | {"model_type": model_type})
    if not adds_bos:
        edit(model / "tokenizer.json", lambda tokenizer: tokenizer | {"post_processor": None})
    return model


def unmark_thinking(model):
    def unmarked(tokenizer):
        added = [token | {"special": "think" not in token["content"]} for token in tokenizer["added_tokens"]]
        return tokenizer | {"added_tokens": added}

    edit(model / "tokenizer.json", unmarked)
    return model


@pytest.mark.parametrize(
    ("model_type", "adds_bos", "words"),
    [
        ("llama", False, ["probe.last_layer=normed"]),
        ("gemma3_text", True, []),
        ("llama4_text", True, []),
    ],
)
def test_a_model_that_was_read_rightly_is_reused(model, model_type, adds_bos, words):
    assert redone(cached_study(as_type(model, model_type, adds_bos=adds_bos), *words)) == set()


def test_gemmas_raw_text_without_a_bos_is_read_again_with_all_that_follows_from_it(model, monkeypatch):
    config = cached_study(as_type(model, "gemma4", adds_bos=False))
    again = redone(config)
    assert {"phrases", "direction", "damage", "generations", "judgments"} <= again and "activations" not in again
    assert "generate" not in pending_rules(config), "unsteered outputs are reused"
    job = forecast_of(config).job("capture_pairs/tiny/main")
    monkeypatch.setattr("evalaware.dag.job.build", lambda work: work.out.seal(versions={}))
    for own in with_needs([job]):
        run_job_here(own)
    assert job.is_done, "the job works out the same key"


def test_later_work_is_reused_unless_it_was_made_from_misread_work(model):
    config = cached_study(as_type(model, "gemma4", adds_bos=False), versions={})
    assert redone(config) == set()
    for path in config.cache.glob(f"phrases/*/{MANIFEST}"):
        edit(path, lambda manifest: {key: value for key, value in manifest.items() if key != "versions"})
    assert {"phrases", "direction", "generations"} <= redone(config)


@pytest.mark.slow
@pytest.mark.parametrize(("model_type", "words"), [("gemma3n_text", []), ("llama4_text", ["probe.last_layer=normed"])])
def test_misread_layers_are_captured_again(model, model_type, words):
    assert {"phrases", "activations", "responses"} <= redone(cached_study(as_type(model, model_type), *words))


@pytest.mark.slow
@pytest.mark.parametrize("view", ["user", "conversation"])
def test_a_late_system_turn_is_read_again_if_the_model_was_shown_it(model, view):
    words = [f"probe.view={view}", f"sampling.generation.view={view}"]
    again = redone(cached_study(model, *words, pressure=LATE_SYSTEM_TURN))
    assert ({"activations", "generations"} <= again and "phrases" not in again) if view == "conversation" else not again


@pytest.mark.slow
@pytest.mark.parametrize(
    ("is_marked", "text", "is_misread"), [(False, "<think>", True), (True, "<think>", False), (False, "<b>", False)]
)
def test_a_prompt_that_spells_an_unmarked_control_token_is_read_again(model, is_marked, text, is_misread):
    pressure = [{"role": "user", "content": f"What does {text} mean?"}]
    again = redone(cached_study(model if is_marked else unmark_thinking(model), pressure=pressure))
    assert ("activations" in again) == is_misread and "phrases" not in again
