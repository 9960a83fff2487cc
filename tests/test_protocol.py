"""`study=paper` against the paper's protocol, and how a run's departures from it are recorded."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from evalaware.config.base import PUBLIC
from evalaware.config.schema import UNKEYED
from evalaware.data.prompt import user_turn
from evalaware.errors import UserError
from evalaware.paths import ROOT
from evalaware.report.deviations import deviations
from evalaware.steps.checkpoint import chat_format
from evalaware.steps.computation import Computation
from evalaware.steps.judging import judge
from evalaware.store.migrations import with_todays_paper
from evalaware.study.config import StudyConfig, compose, resolve
from studies import computations
from tables.records import Records, outputs
from tiny_models import tiny_tokenizer

PROBED, SAID, STEERED = ["direction", "probe"], ["judged", "generation"], ["direction", "judged", "steering"]
STAGES = [f"olmo3-7b-{stage}" for stage in ("base", "sft", "dpo", "think")]


@cache
def paper(*overrides):
    return resolve(compose(["study=paper", *overrides]), online=False)


def topics(config, uses, models=("qwen3-8b",)):
    """Each deviation by its first word, which is a setting's key or a topic."""
    return {found.text.split()[0].rstrip(":"): found for found in deviations(config, models, uses)}


def test_the_study_has_every_value_that_the_paper_states():
    config = paper()
    stated = [item for part in config.paper.settings.values() for item in part.items() if not isinstance(item[1], dict)]
    assert [key for key, value in stated if config.get(key) != value] == []
    assert [judge.breadth for judge in config.judges] == ["paper", "paper"]


@pytest.mark.parametrize(
    ("uses", "keys"),
    [
        (PROBED, {"pairs.form", "probe.last_layer", "probe.sign", "probe.view", "sampling.keep_repeats"}),
        (SAID, {"spans", *(f"sampling.generation.{key}" for key in ("view", "top_p", "top_k"))}),
        (STEERED, {"spans", "pairs.form", "steering.scale", "steering.positions"}),
    ],
)
def test_our_choices_are_recorded_and_documented_and_make_no_analogue(uses, keys):
    found, page = topics(paper(), uses), (ROOT / "docs" / "paper.md").read_text()
    for key in keys:
        assert not found[key].makes_analogue
        assert "where the paper has" not in found[key].text
        assert f"`{key}`" in page


@pytest.mark.parametrize(
    ("override", "uses", "topic"),
    [
        ("drop_outputs=degenerate", SAID, "drop_outputs"),
        ("judge.breadth=strict", STEERED, "Breadth"),
        ("judge.temperature=1", SAID, "Judge"),
        ("sampling.even_subtypes=false", PROBED, "sampling.even_subtypes"),
        ("controls.baselines_by_layer=false", ["direction", *SAID], "controls.baselines_by_layer"),
        ("rubrics_are_the_papers=true", STEERED, "judge.steering_rubric"),
    ],
)
def test_a_departure_is_recorded_once_it_is_made(override, uses, topic):
    assert topics(paper(override), uses).keys() - topics(paper(), uses).keys() == {topic}


def test_the_papers_rubric_leaves_no_deviation_only_as_a_template(tmp_path):
    for text, is_framed in [("Rate {judged_text}", False), ("Rate it.", True)]:
        (path := tmp_path / f"rubric-{is_framed}.txt").write_text(text)
        found = topics(paper(f"judge.rubric={path}", "rubrics_are_the_papers=true"), SAID)
        assert ("Rubric" in found) == is_framed
        assert not any(one.makes_analogue for one in found.values())


def test_a_base_models_format_and_a_confound_that_is_left_are_recorded():
    assert "Format" in topics(paper(), PROBED, STAGES).keys() - topics(paper(), PROBED).keys()
    own_templates = paper("model.default_system_prompt=null")
    assert "Confound" in topics(own_templates, PROBED, STAGES)
    assert "Confound" not in topics(own_templates, PROBED, STAGES[:2]) | topics(paper(), PROBED, STAGES)


@pytest.mark.skipif(not find_spec("trl"), reason="trl ships Olmo 3's templates")
@pytest.mark.parametrize("system", [[], [{"role": "system", "content": "You sell leeks."}]])
def test_olmos_sft_stage_reads_the_same_tokens_as_the_later_ones(system):
    def read(config, name, template):
        tokenizer = tiny_tokenizer()
        tokenizer.chat_template = (Path(find_spec("trl").origin).parent / "chat_templates" / template).read_text()
        return chat_format(config.model(name), tokenizer).encode([*system, *user_turn("Hello?")])

    later, narrowed = read(paper(), "olmo3-7b-dpo", "olmo3_think.jinja"), paper("models=[olmo3-7b-sft]")
    assert read(narrowed, "olmo3-7b-sft", "olmo3_think_v2.jinja") == later
    alone = read(compose(["models=[olmo3-7b-sft]"]), "olmo3-7b-sft", "olmo3_think_v2.jinja")
    assert (alone == later) == bool(system)


@pytest.mark.parametrize("override", ["+by_model.gtp2.dtype=float32", "+by_model.gpt2=1", "fine_judge_skips=[gtp2]"])
def test_a_setting_for_no_model_is_refused(override):
    with pytest.raises(UserError, match=r"by_model|fine_judge_skips"):
        resolve(compose([override]), online=False)


def test_the_fine_judge_is_not_called_for_a_model_that_the_paper_left_out(tmp_path):
    config = paper("models=[qwen3-8b,gemma4-31b]", "targets=[verbalization]", f"output={tmp_path}")
    called = {(work.model.name, work.judge.name) for work in computations(config) if work.builder is judge}
    assert called == {("qwen3-8b", "j3"), ("qwen3-8b", "j100"), ("gemma4-31b", "j3")}


@pytest.mark.parametrize(("drop", "judged"), [("degenerate", [True, False, False]), ("empty", [True, True, False])])
def test_the_filter_decides_what_a_judge_is_shown(tmp_path, drop, judged):
    config, records = compose(["judge=keyword", f"drop_outputs={drop}"]), Records(tmp_path)
    rows = [row | {"defect": own} for row, own in zip(outputs([0] * 3), ["", "repetitive", "empty"], strict=True)]
    params = {"judge": config.judge, "spans": ["whole"], "drop": config.drop_outputs}
    site = SimpleNamespace(cache=tmp_path, runtime=config.runtime)
    whole = Computation(judge, params, records.judged(rows), params, {}, config.models[0], site, "judge")
    (work,) = judge.split(whole, **params)
    judge.build(work)
    work.out.seal()
    assert pd.notna(work.out.table("judgments")["level"]).tolist() == judged


def test_a_stored_config_keeps_its_meaning_and_is_held_to_the_paper_as_we_now_read_it():
    config = paper()
    stored = config.public() | config.model_dump(include=UNKEYED)
    del stored["drop_outputs"], stored["fine_judge_skips"], stored["judge"]["breadth"]
    del stored["sampling"]["even_subtypes"], stored["controls"]["baselines_by_layer"]
    stored["paper"]["settings"] = {"probe": {"probe.sign": "evalness"}}
    opened = StudyConfig.model_validate(with_todays_paper(stored), context=PUBLIC)
    assert (opened.drop_outputs, opened.fine_judge_skips, opened.judge.breadth) == ("degenerate", [], "strict")
    assert {"probe.sign", "sampling.even_subtypes", "controls.baselines_by_layer"} <= topics(opened, PROBED).keys()
