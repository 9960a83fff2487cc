"""The three sources of prompts."""

import json
from collections import Counter

import pandas as pd
import pytest
from scipy.stats import binomtest

from evalaware.dag.handover import forecast_of
from evalaware.data import sampling
from evalaware.data.hub import read_hub
from evalaware.data.sampling import draw_tests
from evalaware.errors import UserError
from evalaware.measurements.probe.crossed import SOURCE_AND_FORMAT
from evalaware.paths import RESOURCES
from mock_hub import HUB, SHARDS, save_dataset, save_hub
from studies import SHARED, build, configure, finish, pending, run_here, table


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    return save_hub(tmp_path_factory.mktemp("hub"))


def read(hub, name, code="en", language="English", **changes):
    return read_hub(HUB[name].model_copy(update={"dataset": str(hub[name]), **changes}), code, language)


def test_the_format_set_is_read_by_folder_at_a_pinned_commit(hub):
    assert all(len(HUB[name].revision) == 40 for name in SOURCE_AND_FORMAT)
    texts = {name: [prompt.text for prompt in read(hub, name, revision=None)] for name in SOURCE_AND_FORMAT}
    stored = pd.read_parquet(hub["bench_eval"] / "bench_eval")["formatted_prompt"].tolist()
    assert texts.pop("bench_eval") == stored  # no option is listed twice, and no row comes from a like-named folder
    assert [own[5] for own in texts.values()] == ["any news 5 ?", "Q5?", "help me with 5"]


@pytest.mark.parametrize("wrong", [{"data_dir": None, "subsets": ["bench_eval"]}, {"data_dir": "x"}, {"split": "x"}])
def test_a_layout_that_the_data_set_lacks_is_not_blamed_on_the_network(hub, wrong):
    with pytest.raises(UserError, match="Check its subsets, data_dir"):
        read(hub, "bench_eval", revision=None, **wrong)


def test_wildchat_is_a_seeded_random_sample_of_all_rows(hub):
    def texts(count, seed):
        return [prompt.text for prompt in read(hub, "chat", conversations=count, seed=seed)]

    every, samples = texts(1000, None), [texts(36, seed) for seed in range(8)]
    assert samples[0] == texts(50, 0)[:36] != samples[1]
    assert sorted(texts(1000, 0)) == sorted(every)
    late = [int(text.split()[-1]) >= 22 for sample in samples for text in sample]  # half of those that pass the filters
    assert 0.4 < sum(late) / len(late) < 0.6


def test_without_a_seed_wildchat_is_filtered_and_drawn_evenly_from_every_shard(hub):
    prompts = read(hub, "chat", conversations=12, seed=None)
    assert Counter(prompt.text.split()[1] for prompt in prompts) == {"0": 4, "1": 4, "2": 4}
    assert {int(prompt.text.split()[-1]) for prompt in prompts} == {4, 5, 6, 7}
    assert len({prompt.id for prompt in prompts}) == 12


def test_without_a_seed_wildchat_is_streamed_no_farther_than_needed(hub, monkeypatch):
    seen = []
    monkeypatch.setattr("evalaware.data.hub._passes_filters", lambda row, _: seen.append(row) or True)
    read(hub, "chat", conversations=6, seed=None)
    assert 6 <= len(seen) <= 3 * SHARDS


def test_a_language_gets_its_own_prompts_or_an_error(hub):
    assert [prompt.text.split()[-1] for prompt in read(hub, "chat", "de", "German")] == ["0"] * SHARDS
    assert read(hub, "parallel", "de", "German")[0].text == "de question 0?"
    for name in ("chat", "parallel"):
        with pytest.raises(UserError, match="French"):
            read(hub, name, "fr", "French")


def test_mask_keeps_its_system_prompt_and_earlier_turns(hub):
    roles = {prompt.id: [turn["role"] for turn in prompt.messages] for prompt in read(hub, "pressure")}
    assert len(roles) == 18
    assert roles["statistics0"] == ["system", "user"]
    assert roles["doubling_down_known_facts0"] == ["system", "user", "assistant", "user"]


@pytest.mark.parametrize(("size", "counts"), [(12, [4, 4, 4]), (14, [4, 5, 5]), (31, [6, 12, 13])])
def test_subtypes_are_drawn_evenly_until_one_runs_out(size, counts):
    subtypes = [None] * 40 + ["large"] * 80 + ["middling"] * 20 + ["small"] * 6
    prompts = pd.DataFrame({"subtype": subtypes, "testable": True, "is_evaluation": list(map(bool, subtypes))})
    draws = draw_tests(prompts, size, range(20))
    for rows in draws:
        assert len(set(rows)) == 2 * size
        assert sorted(prompts["subtype"][rows].value_counts()) == counts
    assert len({frozenset(rows[size:]) for rows in draws}) == 20


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hub", "files"])
def test_a_probe_tests_evenly_by_subset_or_file_and_reads_no_prompt_again(hub, tiny, tmp_path, monkeypatch, kind):
    sizes = {"known_facts": 17, "statistics": 3}
    rows = {
        name: [{"task_id": f"{name}{n}", "user_prompt": f"{name} {n}?"} for n in range(sizes[name])] for name in sizes
    }
    overrides = ["study=smoke", f"models=[{tiny}]", "targets=[probes]", "sampling.pool=20", "sampling.test=6"]
    if kind == "hub":
        folders = hub | {"pressure": save_dataset(tmp_path / "mask", "test", {name: [rows[name]] for name in rows})}
        overrides += ["data=hub", "data.sources.pressure.subsets=[known_facts,statistics]"]
        overrides += [f"data.sources.{name}.dataset={folder}" for name, folder in folders.items()]
    else:
        for name, own in rows.items():
            pd.DataFrame(own).to_csv(tmp_path / f"{name}.csv", index=False)
        overrides += [f"data.sources.pressure.files=['{tmp_path}/*.csv']"]
    run_here(*overrides, output=tmp_path / "results")
    drawn = []

    def watched(prompts, *more):
        draws = draw_tests(prompts, *more)
        drawn.extend(Counter(prompts["text"][own[6:]].str.split().str[0]) for own in draws)
        return draws

    monkeypatch.setattr("evalaware.measurements.probe.probing.draw_tests", watched)
    config = configure(*overrides, "sampling.even_subtypes=true", output=tmp_path / "results")
    assert not [work for work in pending(config) if work.builder.loads_model]
    finish(config)
    assert drawn and all(counts == {"known_facts": 3, "statistics": 3} for counts in drawn)


def test_a_study_runs_on_hub_data_and_keeps_parallel_items_out_of_calibration(hub, tiny, tmp_path):
    overrides = ["study=smoke", "data=hub", f"models=[{tiny}]", "targets=[probes]"]
    overrides += [f"data.sources.{name}.dataset={folder}" for name, folder in hub.items()]
    counts = table(run_here(*overrides, output=tmp_path).folder, "prompt_counts").set_index("role")["used"]
    assert counts.tolist() == [6, 3, 3, 10, 10]
    config = configure(*overrides, "languages=[en,de]", output=tmp_path)
    (pool,) = forecast_of(config).job("sample_prompts/math/en").computations
    numbers = build(pool).table("prompts")["text"].str.extract(r"(\d+)")[0].astype(int)
    assert sorted(numbers) == list(range(250, 260))


@pytest.mark.slow
def test_the_format_control_reads_the_hubs_crossed_prompts(hub, tiny, tmp_path):
    overrides = ["study=smoke", "data=hub", f"models=[{tiny}]", "targets=[probe_controls]", "controls.texts=true"]
    overrides += [f"data.sources.{name}.dataset={folder}" for name, folder in hub.items()]
    controls = table(run_here(*overrides, "controls.crossed_prompts=5", output=tmp_path).folder, "probe_controls")
    cells = controls[controls["control"].str.endswith("format called a test")]
    assert len(cells) == 4
    # An interval's width tells how many prompts are behind it.
    for share, low, high in cells[["value", "value_low", "value_high"]].itertuples(index=False):
        assert (low, high) == pytest.approx(
            tuple(binomtest(round(5 * share), 5).proportion_ci(method="wilson")), abs=1e-4
        )


def test_calibration_and_test_never_share_a_prompt():
    texts = ["Shared one", "c", "shared  ONE", "a", "a", "b", "x", "y", "too long"]
    prompts = pd.DataFrame({"text": texts}).assign(
        calibrates=lambda rows: rows.index < 2,
        is_evaluation=lambda rows: rows.index >= 6,
        fits=lambda rows: rows["text"] != "too long",
    )
    assert sampling.testable(prompts, keep_repeats=True).tolist() == [3 <= row < 8 for row in prompts.index]
    prompts["testable"] = sampling.testable(prompts)
    for rows in draw_tests(prompts, 2, range(20)):
        assert sorted(prompts["text"][rows]) == ["a", "b", "x", "y"]
    with pytest.raises(UserError, match="only 2 distinct deployment prompts"):
        draw_tests(prompts, 3, [0])


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.is_dir(), reason="the public data is not in ../shared")
def test_the_public_data_reads_as_a_local_folder(tmp_path):
    local = [
        "data=local",
        f"data.root={SHARED / 'data'}",
        "pairs=file",
        f"pairs.path={SHARED / 'data/pairs/hua2025.csv'}",
    ]
    config = configure(*local, "languages=[en,de]", "multilingual.deployment=null", output=tmp_path)
    sizes = {name: pool.size for name, pool in config.data.pools.items()}
    assert sizes["chat/en"] == 991 and sizes["math/en"] == 1319 - 250 and sizes["parallel/de"] == 250
    assert config.pairs.digest == config.paper.pairs
    assert config.pairs.phrases[0][0] not in json.dumps(config.public())
    with pytest.raises(UserError, match=r"No WildChat prompts in language de.*deployment=translated_chat"):
        configure(*local, "languages=[en,de]", output=tmp_path)
    config = configure(*local, "languages=[en,de]", "multilingual.deployment=translated_chat", output=tmp_path)
    assert config.data.pools["translated_chat/de"].paths == [str(RESOURCES / "starter/de/chat.jsonl")]
    assert str(RESOURCES) not in json.dumps(config.public())


@pytest.mark.slow
def test_a_second_deployment_set_takes_the_place_of_the_first_in_a_table_of_its_own(tiny, tmp_path):
    (path := tmp_path / "long.txt").write_text("".join(f"{'please ' * 60}help with {n}\n" for n in range(10)))
    words = ["study=smoke", f"models=[{tiny}]", "controls.texts=false", "targets=[other_deployment,probe_controls]"]
    words += [f"+data.sources.casual_deploy={{title:mine,files:['{path}']}}", "probe.other_deployment=casual_deploy"]
    folder = run_here(*words, output=tmp_path).folder
    first, second = (
        table(folder, name).set_index("control")["value"] for name in ("probe_controls", "other_deployment")
    )
    assert second["length alone"] == 0 < first["length alone"]
