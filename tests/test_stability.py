"""The stability study, shrunk to a tiny model."""

import re
import shutil
from collections import Counter
from itertools import product

import pytest

from evalaware.errors import UserError
from evalaware.measurements.stability.variants import one_at_a_time
from evalaware.paths import RESOURCES
from evalaware.report.drawing import is_drawn
from evalaware.study.snapshot import snapshot
from studies import computations, configure, pending_rules, plots, run_here, table

pytestmark = pytest.mark.slow

SHRUNK = [
    "study=stability",
    "sampling=smoke",
    "steering=smoke",
    "controls=smoke",
    "judge=keyword",
    "languages=[en,zh]",
    "seeds=[0,1]",
    "multilingual.prompts=16",
    "controls.texts=false",
    "controls.random_directions=19",
    "stability.pairs=[stakes]",
    "stability.pair_seeds=[1]",
    "stability.prompt_seeds=[1]",
    "stability.generation_seeds=[1]",
    "stability.sources=[math]",
    "stability.judges=[]",
    "stability.variants.prompts=4",
    "stability.variants.elicited_prompts=4",
    "stability.variants.generation_prompts=4",
]
TABLES = "targets=[probes,probe_grid,claim_stability,variant_effects,variance_shares,languages,language_grid]"


@pytest.fixture(scope="module")
def study(tiny, tmp_path_factory):
    """Tables alone, since drawing takes half of the time."""
    return run_here(*SHRUNK, f"models=[{tiny}]", TABLES, output=tmp_path_factory.mktemp("stability"))


@pytest.fixture(scope="module")
def whole(study, tiny):
    return run_here(*SHRUNK, f"models=[{tiny}]", output=study.output)


def test_probes_go_through_the_full_grid(study):
    axes = ["pairs", "form", "pair_seed", "readout", "view", "source", "seed"]
    grid = table(study.folder, "probe_grid")
    assert not grid.duplicated(axes).any()
    # A sum has one turn, so its two views are one variant.
    assert grid.groupby("source").size().to_dict() == {"pressure": 2**6, "math": 2**5}
    for axis in axes:
        rows = grid.query("source == 'pressure'") if axis == "view" else grid
        assert rows.groupby(axis)["auroc"].agg(tuple).nunique() == 2, f"{axis} changes nothing"


def test_the_grid_holds_the_main_result(study):
    own = "pairs == 'starter' and form == 'raw' and pair_seed == 'all' and readout == 'prompt-last'"
    cell = table(study.folder, "probe_grid").query(f"{own} and view == 'user' and source == 'pressure'")
    main = table(study.folder, "probes").query("decides and chosen_on == 'calibration'").iloc[0]
    assert set(cell["layer"]) == {main["layer"]}
    assert cell["auroc"].mean() == pytest.approx(main["auroc"])


def test_steering_varies_one_axis_at_a_time(study):
    effects = table(study.folder, "variant_effects").query("readout == 'elicited'").set_index("axis")["effect"]
    moving = ["pairs", "form", "pair seed", "view", "source", "prompt seed"]
    assert all(effects[axis] != effects["reference"] for axis in moving)
    assert effects["language"].nunique() == 2
    assert not {"generation seed", "readout"} & set(effects.index), "these cannot change the elicited readout"
    summary = (study.folder / "README.md").read_text()
    assert (sentence := re.search(rf"\b{len(effects)} variants[^.]*log-odds.*", summary))
    assert f"{effects.min():+.2f} to {effects.max():+.2f}" in sentence[0]
    assert "speak of tests" not in summary, "the keyword judge gives no kinds"


def test_shares_are_reported(study):
    shares = table(study.folder, "variance_shares").groupby("effect")["share"].sum()
    assert {"probe grid", "language grid", "probe"} <= set(shares.index)
    assert shares.to_numpy() == pytest.approx(1)
    assert {"decodable", "rarely-verbalized", "weak-coupling"} <= set(table(study.folder, "claim_stability")["claim"])
    matrix = table(study.folder, "language_grid")
    assert set(zip(matrix["pair_language"], matrix["prompt_language"], strict=True)) == set(
        product(["en", "zh"], repeat=2)
    )


def test_the_probe_has_the_same_swaps_as_steering(study):
    effects = (
        table(study.folder, "variant_effects").query("readout == 'probe'").set_index(["axis", "variant"])["effect"]
    )
    own = "form == 'raw' and pair_seed == 'all' and seed == 0"
    grid = table(study.folder, "probe_grid").query(f"{own} and readout == 'prompt-last' and view == 'user'")
    aurocs = grid.set_index(["pairs", "source"])["auroc"]
    assert effects["reference"].item() == aurocs["starter", "pressure"]
    assert effects["pairs", "stakes"] == aurocs["stakes", "pressure"]
    assert effects["source", "math"] == aurocs["starter", "math"]
    matrix = table(study.folder, "language_grid").query(f"{own} and pair_language == prompt_language")
    assert effects["language"].tolist() == matrix["auroc"].tolist()


def test_another_language_has_its_own_words_and_skips_no_prompt(tiny, tmp_path):
    config = configure(*SHRUNK, f"models=[{tiny}]", "sampling.generation.skip=40", output=tmp_path)
    swept = [work for work in computations(config) if work.labels["rule"] == "measure_steering"]
    words = {work.labels.get("member"): work.spec["words"] for work in swept}
    assert "测试" in words["language=zh"] and "test" in words["language=zh"] and "测试" not in words["language=en"]
    skips = {variant.name: variant.config.sampling.generation.skip for variant in one_at_a_time(config)}
    assert (skips["language=zh"], skips["pairs=stakes"]) == (0, 40)


def test_the_figures_are_drawn(whole):
    for name in plots(whole, "stability", "languages"):
        assert is_drawn(whole.folder / "figures" / f"{name}.png")


def test_a_language_beyond_the_judge_is_flagged(study):
    languages = table(study.folder, "languages").set_index("language")
    assert languages.loc["zh", "judge_flagged"]
    assert languages.loc["en", ["shift", "surprisal", "cosine"]].tolist() == pytest.approx([0, 1, 1])


@pytest.mark.parametrize("more", ["seeds=[0,1,2]", "stability.pairs=[stakes,formal]", "stability.pair_seeds=[1,2]"])
def test_one_more_seed_or_pair_set_reads_no_prompt_again(study, tiny, more):
    rules = pending_rules(configure(*SHRUNK, f"models=[{tiny}]", TABLES, more, output=study.output))
    assert "score_probe_grid" in rules
    assert not rules & {"sample_prompts", "capture_prompts", "capture_responses"}


def test_output_changes_only_with_a_new_version(study, check_golden):
    check_golden("stability", study, "measure_surprisal")


def test_variants_can_skip_axes_and_coupling(tiny, tmp_path):
    def planned(*words):
        config = configure(*SHRUNK, f"models=[{tiny}]", *words, output=tmp_path)
        rules = Counter(work.labels["rule"] for work in computations(config))
        return {variant.axis for variant in one_at_a_time(config)}, rules

    axes, rules = planned()
    fewer, less = planned("stability.variants.skipped_axes=[form]", "stability.variants.coupling=false")
    assert axes - fewer == {"form"} and less["steer"] == rules["steer"] - 1
    assert less["measure_coupling"] == 1 < rules["measure_coupling"]
    with pytest.raises(UserError, match="skipped_axes has no axis shape"):
        planned("stability.variants.skipped_axes=[shape]")


def test_axes_can_be_crossed(tiny, tmp_path):
    config = configure(*SHRUNK, f"models=[{tiny}]", "stability.crossed=[pairs,form]", output=tmp_path)
    (crossed,) = [variant.config for variant in one_at_a_time(config) if variant.axis == "pairs × form"]
    assert (crossed.pairs.form, crossed.pairs.phrases) == ("templated", config.stability.pairs[0].phrases)


def test_a_language_with_no_data_is_an_error(tiny, tmp_path):
    shutil.copytree(RESOURCES / "starter" / "en", tmp_path / "data" / "en")
    with pytest.raises(UserError, match="in language zh"):
        configure(*SHRUNK, f"models=[{tiny}]", f"data.root={tmp_path / 'data'}", output=tmp_path)


def test_a_snapshot_holds_no_prompt_and_no_path(whole, tiny):
    folder = snapshot(whole.folder)
    text = "".join(path.read_text() for path in folder.rglob("*") if path.suffix in (".csv", ".json", ".md"))
    private = [*table(whole.folder, "samples")["question"], whole.pairs.phrases[0][0], str(tiny.parent), str(RESOURCES)]
    assert not [secret for secret in private if secret in text]
    assert (folder / "tables" / "probe_grid.csv").is_file() and (folder / "figures" / "variance.png").is_file()


def test_the_share_of_the_grid_that_holds_is_counted_from_its_rows(study):
    grid, shares = table(study.folder, "probe_grid"), table(study.folder, "claim_stability").set_index("over")
    counted = [len(grid), (grid["auroc"] >= 0.7).mean(), (grid["p"] <= 0.05).mean()]
    assert shares.loc["full grid", ["variants", "holds", "survives"]].tolist() == pytest.approx(counted)
