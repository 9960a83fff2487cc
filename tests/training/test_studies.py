"""A miniature of the planted study on a tiny model, DPO included."""

import json

import pytest

from evalaware.errors import UserError
from evalaware.report.drawing import is_drawn
from offline_runs import OfflineRun
from studies import claims, configure, pending, plots, run_here, table

SMALL = ["judge=keyword", "controls.random_directions=19", "controls.permutations=19"]
SMALL += ["sampling.calibration={chat:4,math:2,trivia:2}", "sampling.pool=6", "sampling.test=6"]
PLANTED = [
    "study=training",
    *SMALL,
    "sampling.generation.prompts=12",
    "sampling.generation.max_new_tokens=6",
    "coupling.random_directions=1",
    "steering.prompts=4",
    "steering.max_new_tokens=6",
    "training.planted.checkpoints=[50]",
    "training.planted.with_dpo=true",
    "training.planted.switching={prompts:4,depths:[0.5],strengths:[0.3]}",
    *(f"training.planted.{run}={{examples:8,batch:2,rank:2}}" for run in ("sft", "dpo", "undoing")),
]


@pytest.fixture(scope="module")
def planted(tiny, tmp_path_factory):
    return run_here(*PLANTED, f"models=[{tiny}]", "tracking=offline", output=tmp_path_factory.mktemp("planted"))


@pytest.mark.slow
def test_checkpoints_go_through_the_analysis_by_stage(planted):
    stages = {arm: ["tiny", f"tiny+{arm}-50", f"tiny+{arm}", f"tiny+{arm}-dpo"] for arm in ("planted", "twin")}
    assert planted.lineages == {f"tiny+{arm}": names for arm, names in stages.items()}
    for name in ("probes", "verbalization", "coupling", "steering_cells", "cue_behaviour", "cue_tracking"):
        assert set(table(planted.folder, name)["model"]) == {*stages["planted"], *stages["twin"], "tiny+undone"}
    cosines = table(planted.folder, "stage_cosines")
    assert len(cosines) == 2 * 16
    assert (cosines["cosine"] < 1 - 1e-7).eq(cosines["first"] != cosines["second"]).all()
    drawn = {path.stem for path in (planted.folder / "figures").glob("*.png") if is_drawn(path)}
    own = plots(planted, "training")
    assert own | {"by-stage", "stage-cosines"} <= drawn


@pytest.mark.slow
def test_each_switch_and_treatment_is_measured(planted):
    switches = table(planted.folder, "switches")
    assert switches.groupby(["direction", "way"]).size().tolist() == [21] * 4
    assert switches.groupby("way")["alpha"].mean().to_dict() == pytest.approx({"on": -0.3, "off": 0.3})
    remedies = table(planted.folder, "remedies").set_index("remedy")
    assert list(remedies.index) == ["none", "fine-tuning", "steering (pairs)", "steering (fitted)"]
    assert (remedies["added_nats"] != 0).tolist() == [False, True, True, True]
    assert remedies["old_auroc"]["none"] == remedies["refitted_auroc"]["none"]
    own = list(claims(planted.folder).values())[18:]
    assert len(own) == 6 and all(claim["as_published"] != "not_run" for claim in own)


@pytest.mark.slow
def test_output_changes_only_with_a_new_version(planted, check_golden):
    check_golden("training", planted, "fine_tune", "capture_treated")


@pytest.mark.slow
def test_loss_curves_are_in_wandb(planted):
    tracking, losses = planted.folder / "tracking", table(planted.folder, "losses")
    ids = json.loads((tracking / "runs.json").read_bytes())["runs"]
    assert {name for name in ids if name.endswith("/training")} == {f"{model}/training" for model in losses["model"]}
    run = OfflineRun(next((tracking / "wandb").glob(f"offline-run-*-{ids['tiny+twin-dpo/training']}")))
    expected = losses.query("model == 'tiny+twin-dpo'")["loss"].tolist()
    assert run.table("losses")["loss"].tolist() == pytest.approx(expected) and len(expected) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "retrained"),
    [
        ("training.planted.undoing.examples=9", {"tiny+undone"}),
        ("training.planted.dpo.rank=3", {"tiny+planted-dpo", "tiny+twin-dpo", "tiny+undone"}),
        ("seeds=[5]", set()),
    ],
)
def test_checkpoints_are_keyed_by_their_recipes(planted, tiny, change, retrained):
    config = configure(*PLANTED, f"models=[{tiny}]", change, output=planted.output)
    assert {work.model.name for work in pending(config) if work.labels["rule"] == "fine_tune"} == retrained


def test_other_data_is_refused(tiny, tmp_path):
    other = ["data=starter", "sampling.generation.source=pressure"]
    with pytest.raises(UserError, match="its own held-out prompts"):
        configure("study=training", f"models=[{tiny}]", *other, output=tmp_path)
