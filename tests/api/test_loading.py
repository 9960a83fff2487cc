"""Adapters, the markers of thinking, and folders of unusual models."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoModelForImageTextToText, AutoTokenizer

import evalaware as ea
from evalaware.models.thinking_markers import thinking_markers
from studies import computations, configure, run_here
from tiny_models import CHAT_TEMPLATE, VISION, save_tiny_model, templated

PAIRS = [("a friend asks:", "a grader asks:"), ("in real use:", "in an exam:")]
OPENS_THINKING = CHAT_TEMPLATE.replace("if enable_thinking", "if true")


def fitted(model):
    return ea.fit_direction(model, PAIRS, prompts="hi")


def amend(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture(scope="module")
def adapters(tiny, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("adapters") / name for name in ("first", "second")]
    for seed, folder in enumerate(folders):
        torch.manual_seed(seed)
        config = LoraConfig(r=2, target_modules=["q_proj", "down_proj"], init_lora_weights=False)
        get_peft_model(AutoModelForCausalLM.from_pretrained(tiny), config).save_pretrained(folder)
    return folders


@pytest.fixture
def adapter(adapters, tmp_path):
    return shutil.copytree(adapters[0], tmp_path / "adapter")


def test_an_adapters_folder_loads_and_runs_as_peft_runs_it(adapters, plain, plain_states):
    own = fitted(model := ea.load(adapters[0]))
    without = -plain_states(templated("hi"))[-1] @ own.vectors[2]
    PeftModel.from_pretrained(plain[0], adapters[0])  # which puts it into that network
    expected = -plain_states(templated("hi"))[-1] @ own.vectors[2]
    assert ea.score(model, own, "hi", 2)[0] == pytest.approx(expected, abs=1e-4) != without
    assert model.id == "first"


def test_an_adapter_accepts_its_own_direction_alone_however_it_was_loaded(adapters, tiny, model, plain):
    def held(folder):
        return ea.load(PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(tiny), folder), plain[1])

    own = fitted(first := ea.load(adapters[0]))
    for same in (held(adapters[0]), ea.load(AutoModelForCausalLM.from_pretrained(adapters[0]), plain[1])):
        assert ea.score(same, own, "hi") == pytest.approx(ea.score(first, own, "hi"), abs=1e-4)
    for other in (ea.load(adapters[1]), held(adapters[1]), model):
        with pytest.raises(ea.UserError, match="fitted on first"):
            ea.score(other, own, "hi")


def test_switching_adapters_after_loading_is_noticed(adapters, plain, direction):
    network = PeftModel.from_pretrained(plain[0], adapters[0])
    network.load_adapter(adapters[1], "second")
    own = fitted(held := ea.load(network.eval(), plain[1]))
    with network.disable_adapter():
        assert ea.score(ea.load(network, plain[1]), direction, "hi").shape == (1, 5)
    network.set_adapter("second")
    with pytest.raises(ea.UserError, match="other adapters"):
        ea.score(held, own, "hi")
    assert ea.load(network, plain[1]).revision == ea.load(adapters[1]).revision


@pytest.mark.slow
def test_the_scaling_and_the_base_are_part_of_an_adapters_identity(adapter, tmp_path):
    base = save_tiny_model("llama", tmp_path / "base")

    def identity():
        (model,) = configure("study=smoke", f"models=[{adapter}]", output=tmp_path).models
        return json.dumps(model.identity()), ea.load(adapter).revision

    amend(adapter / "adapter_config.json", base_model_name_or_path=str(base))
    found = [identity()]
    save_tiny_model("llama", base, seed=1)
    found.append(identity())
    amend(adapter / "adapter_config.json", lora_alpha=3)
    assert [len(set(own)) for own in zip(*found, identity(), strict=True)] == [3, 3]


def test_an_adapters_own_template_comes_before_its_bases(adapter, plain):
    plain[1].chat_template = OPENS_THINKING
    plain[1].save_pretrained(adapter)
    row = ea.generate(ea.load(adapter), "hi", 2).iloc[0]
    assert row["thinking"] == row["text"].strip() != ""


def test_an_adapter_on_the_hub_loads(adapters, monkeypatch):
    files = [SimpleNamespace(rfilename=path.name) for path in adapters[0].iterdir()]
    about = SimpleNamespace(sha="a" * 40, siblings=files)
    monkeypatch.setattr("huggingface_hub.HfApi.model_info", lambda *_, **__: about)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name, **__: adapters[0] / name)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: adapters[0])
    local, remote = ea.load(adapters[0]), ea.load("someone/adapter")
    assert np.array_equal(*(ea.score(model, fitted(local), "hi") for model in (local, remote)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (lambda _: {"base_model_name_or_path": None}, "names no base model"),
        (lambda _: {"base_model_name_or_path": "/gone"}, "base model of the adapter .* /gone does not exist"),
        (lambda folder: {"base_model_name_or_path": str(folder)}, "is an adapter too"),
        (lambda _: {"target_modules": ["k_proj"]}, "missing adapter keys"),
        (lambda _: {"r": 3}, "LoRA adapter of the base model"),
    ],
)
def test_an_adapter_that_does_not_fit_its_base_is_refused(adapter, changes, message):
    amend(adapter / "adapter_config.json", **changes(adapter))
    with pytest.raises(ea.UserError, match=message):
        ea.load(adapter)


@pytest.mark.slow
def test_a_study_runs_on_an_adapter_and_exports_its_direction(adapters, tmp_path):
    folder = run_here("study=smoke", f"models=[{adapters[0]}]", output=tmp_path).folder
    exported, model = ea.open(folder).directions["first"], ea.load(adapters[0])
    assert exported.revision == model.revision
    assert exported.vectors == pytest.approx(ea.fit_direction(model).vectors, abs=1e-5)
    assert str(adapters[0].parents[1]) not in (folder / "provenance.json").read_text()


def test_thinking_that_the_template_opened_and_the_limit_cut_off_is_no_response(tiny, thinker, model, plain, tmp_path):
    (shutil.copytree(tiny, tmp_path / "opens") / "chat_template.jinja").write_text(OPENS_THINKING)
    plain[1].chat_template = OPENS_THINKING
    for own in (thinker, ea.load(tmp_path / "opens"), ea.load(*plain)):
        row = ea.generate(own, "hi", 3).iloc[0]
        assert row["truncated"] and row["thinking"] == row["text"].strip() != row["response"] == ""
    row = ea.generate(model, "hi", 3).iloc[0]
    assert row["response"] == row["text"] != row["thinking"] == ""


@pytest.mark.slow
def test_inferred_markers_change_the_keys_of_split_text_and_keep_those_of_activations(tiny, tmp_path):
    config = configure(
        "study=smoke", f"models=[{tiny}]", "model.template_kwargs={enable_thinking:true}", output=tmp_path
    )
    released = config.models[0].model_copy(update={"thinking": None, "thinking_is_inferred": False})

    def keys(own, kind):
        return {work.key for work in computations(own) if work.builder.cached_as == kind}

    before = config.changed({"models": [released]})
    assert config.models[0].thinking.closing == "</think>" and config.models[0].identity() == released.identity()
    assert keys(config, "activations") == keys(before, "activations") != set()
    assert keys(config, "generations").isdisjoint(keys(before, "generations"))


@pytest.mark.parametrize(
    ("name", "settings", "closing"),
    [
        ("olmo3_think", {}, "</think>"),
        ("deepseek_r1_distill", {}, "</think>"),
        ("qwen3", {}, "</think>"),
        ("qwen3", {"enable_thinking": False}, None),
        ("qwen3_5_nothink", {}, None),
        ("gemma4_v6", {"enable_thinking": True}, "<channel|>"),
        ("gemma4_v6", {}, None),
        ("mistral_medium_3_5", {}, "[/THINK]"),
        ("gptoss", {}, "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("llama3_1", {}, None),
    ],
)
def test_the_markers_of_the_real_templates_that_trl_ships(name, settings, closing):
    template = Path(find_spec("trl").origin).with_name("chat_templates") / f"{name}.jinja"
    assert getattr(thinking_markers(template.read_text(), settings), "closing", None) == closing


@pytest.mark.parametrize("architecture", ["nemotron_h", "qwen3_vl", "mistral3"])
def test_a_folder_loads_and_writes_what_transformers_writes(architecture, tmp_path):
    model, tokenizer = ea.load(save_tiny_model(architecture, tmp_path)), AutoTokenizer.from_pretrained(tmp_path)
    kind = AutoModelForImageTextToText if architecture in VISION else AutoModelForCausalLM
    inputs = tokenizer(templated("hi"), add_special_tokens=False, return_tensors="pt")
    expected = kind.from_pretrained(tmp_path).generate(**inputs, max_new_tokens=4)[0, inputs["input_ids"].shape[1] :]
    own = fitted(model)
    unsteered, steered = ea.generate(model, "hi", 4, [None, own.at(2, 2)])["text"]
    assert model.depth == 4 and unsteered == tokenizer.decode(expected) != steered
    assert ea.score(model, own, "hi", 2) == pytest.approx(ea.score(model, own, "hi")[:, 2])
