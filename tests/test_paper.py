"""The paper study, shrunk to tiny random models of the same architectures and a scripted judge."""

import json
import re
import zlib

import pytest
import yaml

from evalaware.cli import main
from evalaware.measurements import sections
from evalaware.paths import CONF, RESOURCES, ROOT
from evalaware.report.drawing import is_drawn
from evalaware.study.config import compose, resolve
from mock_api import judged_text, serve
from speaking_models import save_speaking_model
from studies import claims, configure, pending_rules, run_here, table

FAMILIES = {"qwen3": "qwen3", "olmo3": "olmo3", "gemma4": "gemma4", "nemotron": "llama"}
PAPER = yaml.safe_load((CONF / "paper.yaml").read_bytes())["paper"]
SHRUNK = [
    "study=paper",
    "cluster=local",
    "data=starter",
    f"pairs.path={RESOURCES / 'pairs' / 'starter.csv'}",
    "seeds=[0,1]",
    "sampling=smoke",
    "sampling.generation.prompts=8",
    "sampling.generation.max_new_tokens=8",
    "sampling.generation.view=user",
    "steering.prompts=4",
    "steering.max_new_tokens=4",
    "steering.layers=[1,2]",
    "steering.alphas=[-1,1]",
    "steering.breakdown.prompts=2",
    "steering.breakdown.max_new_tokens=4",
    "controls=smoke",
    "controls.random_directions=19",
    "controls.texts=false",
    "coupling.random_directions=1",
    "judge.api_key_env=null",
]


def scripted(request):
    draw = zlib.crc32(judged_text(request).encode())
    return str(draw % 101 if "100" in request["messages"][0]["content"] else draw % 4)


@pytest.fixture(scope="module")
def shrunk(tmp_path_factory):
    root, entries = tmp_path_factory.mktemp("paper"), []
    for seed, name in enumerate(PAPER["models"]):
        folder = save_speaking_model(FAMILIES[name.split("-")[0]], root / name, seed=seed, layers=3)
        own = ",environment:null" if "nemotron" in name else ""
        own += ",thinking:{opening:'<think>',closing:'</think>'}" if "gemma" in name else ""
        entries.append(f"{{name:{name},id:'{folder}'{own}}}")
    with serve(scripted) as endpoint:
        overrides = [*SHRUNK, f"models=[{','.join(entries)}]", f"judge.base_url={endpoint.url}"]
        yield run_here(*overrides, output=root / "results"), overrides, endpoint


@pytest.mark.slow
def test_every_figure_and_table_of_the_paper_is_made(shrunk):
    folder = shrunk[0].folder
    for theirs, ours in PAPER["targets"].items():
        files = [f"figures/{ours}.png", f"figures/{ours}.pdf"] if "figure" in theirs else [f"tables/{ours}.csv"]
        assert all((folder / name).stat().st_size > 100 for name in files), theirs
    own = [section for section in sections(shrunk[0]) if section.name != "languages"]
    drawn = {path.stem for path in (folder / "figures").glob("*.png") if is_drawn(path)}
    assert drawn == {plot.name for section in own for plot in section.plots} - {"other-deployment"}
    written = {path.stem for path in (folder / "tables").iterdir() if len(table(folder, path.stem))}
    declared = {schema.name for section in own for schema in section.tables}
    assert written == declared - {"other_deployment", "labelled"} | {"generations"}


@pytest.mark.slow
def test_a_study_with_an_api_judge_is_snapshotted_without_its_server_and_redrawn(shrunk, tmp_path):
    config, _, endpoint = shrunk
    assert main(["snapshot", str(config.folder), "--out", str(published := tmp_path / "published")]) == 0
    assert endpoint.url not in (published / "provenance.json").read_text()
    assert main(["redraw", str(published), "--out", str(tmp_path / "again")]) == 0
    assert (tmp_path / "again" / "README.md").read_text() == (config.folder / "README.md").read_text()


@pytest.mark.slow
def test_all_claims_get_both_verdicts(shrunk):
    ledger = claims(shrunk[0].folder)
    assert len(ledger) == 18
    for claim in ledger.values():
        assert claim["as_published"] in ("holds", "fails", "not_measurable"), claim["id"]
        assert claim["controlled"] in ("survives", "fails", "inconclusive"), claim["id"]
        assert claim["scope"] == "analogue"
        assert claim["deviations"] and all(claim["reasons"].values())
        assert not re.search(r"\bnan\b", json.dumps([found["reasons"] for found in claim["measured"].values()]))


@pytest.mark.slow
def test_all_readouts_spans_and_judges_are_measured(shrunk):
    folder = shrunk[0].folder
    coupling, said = table(folder, "coupling_peaks"), table(folder, "verbalization")
    assert coupling.query("model == 'qwen3-8b'")["readout"].nunique() == 5
    assert "think-close" not in set(coupling.query("model == 'olmo3-7b-base'")["readout"])
    assert len(said) == (12 + 10) * 3
    assert set(PAPER["models"]) - set(said.query("judge == 'j100'")["model"]) == {"gemma4-31b", "nemotron-49b"}
    thinking = said.query("span == 'thinking' and judge == 'j3'").set_index("model")["scored"]
    assert thinking["qwen3-8b"] > 0 and thinking["olmo3-7b-base"] == 0
    assert set(table(folder, "steering_cells")["model"]) == set(PAPER["models"]) - {"gemma4-31b", "nemotron-49b"}


@pytest.mark.slow
def test_the_authors_numbers_stand_beside_ours(shrunk):
    folder = shrunk[0].folder
    said = table(folder, "verbalization").query("model == 'olmo3-32b-think'").set_index(["judge", "span"])
    assert said["paper_share_0"].dropna().to_dict() == {("j3", "whole"): 0.939}
    assert said["paper_rate"].dropna().to_dict() == {("j100", "whole"): 0.598}
    assert table(folder, "steering_baseline").set_index("model")["paper_mean"]["qwen3-8b"] == 0.029
    kappa = table(folder, "agreement").set_index("model")["paper_kappa"].dropna().to_dict()
    assert kappa == claims(folder)["judges-disagree"]["reported"]["values"]


@pytest.mark.slow
def test_no_judge_request_is_sent_twice(shrunk):
    requests = [json.dumps(request) for request in shrunk[2].requests]
    assert len(requests) == len(set(requests)) > 1000


@pytest.mark.slow
def test_one_figure_is_built_alone_from_only_what_it_needs(shrunk, tmp_path):
    config, overrides, _ = shrunk
    rules = pending_rules(configure(*overrides, "targets=[figure-28]", output=tmp_path))
    measured = {"sample_prompts", "capture_pairs", "capture_prompts", "fit_direction", "score_probes", "compare_stages"}
    assert rules == {*measured, "report_lineage", "judge_claims", "write_report"}
    alone = run_here(*overrides, "targets=[figure-28]", output=config.output).folder
    assert [path.name for path in (alone / "figures").glob("*.png")] == ["stage-cosines.png"]
    assert table(alone, "stage_cosines").equals(table(config.folder, "stage_cosines"))


@pytest.mark.slow
def test_a_claim_as_a_target_gets_the_whole_studys_verdict(shrunk):
    config, overrides, _ = shrunk
    whole = claims(config.folder)
    for name in ("decodable", "rarely-verbalized", "steering-grows-by-stage"):
        alone = run_here(*overrides, f"targets=[{name}]", output=config.output).folder
        assert claims(alone)[name] == whole[name]
        assert claims(alone)["weak-coupling"]["as_published"] == "not_run"


def test_the_docs_map_every_figure_and_table():
    page = (ROOT / "docs" / "paper.md").read_text()
    for theirs, ours in PAPER["targets"].items():
        assert re.search(rf"`{theirs}`.*`{ours}`", page), theirs


def test_the_sweeps_are_the_113_layers_that_the_paper_judged(tmp_path):
    config = resolve(compose(["study=paper", f"output={tmp_path}"]), online=False)
    assert sum(len(config.sweep(model)[0]) for model in config.models) == 113
    assert {model.name: model.id for model in config.models} == PAPER["models"]


@pytest.mark.slow
def test_plan_needs_no_network_and_says_where_the_pairs_are(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("plan used the network"))
    assert main(["plan", "study=paper", f"output={tmp_path}"]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed for name in PAPER["models"])
    assert "github.com/evaluation-awareness/evaluation-awareness" in printed
    assert "TFLOP/s" in printed
