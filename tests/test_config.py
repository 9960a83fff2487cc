import json
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evalaware.cli import main
from evalaware.config.library import Library
from evalaware.dag.arguments import from_json, to_json
from evalaware.dag.handover import forecast_of
from evalaware.errors import UserError
from evalaware.measurements import OF_THE_PAPER, claim_rules
from evalaware.paths import CONF, ROOT
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import ledger
from evalaware.study.config import StudyConfig, compose, resolve
from evalaware.study.snapshot import stored_config, stored_provenance
from mock_api import serve
from stored import PUBLISHED
from studies import configure, evalaware

LARGER_STUDIES = sorted(set(Library([CONF]).names("study")) - {"audit", "smoke"})


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["sampling.tets=5"], "Unknown key sampling.tets. Did you mean sampling.test?"),
        (["+sampling.extra=5"], "Unknown key sampling.extra"),
        (["sampling.test=many"], "sampling.test=many"),
        (["runtime.device=tpu"], "runtime.device=tpu"),
        (["steering.alphas=[0,1]"], "steering.alphas.0=0: leave 0 out"),
        (["steering.layers=[31]"], "Cannot steer layer 31: smollm2-135m has layers 1 to 30"),
        (["steering.layers=[30]", "steering.width=2"], "Cannot steer layer 31"),
        (["study=papr"], "no study named papr"),
        (["models=[gpt3]"], "no model named gpt3"),
        (["models=gpt2"], "models must be a list"),
        (["models=[./absent/model]"], "does not exist"),
        (["models=[gpt2,gpt2]"], "gpt2 is listed twice"),
        (["models=[{name:gpt2,colour:red}]"], "Unknown key models.0.colour"),
        (["estimate.at_once=[64,16]"], "give the lower end first"),
        (["cluster.bench=absent.txt"], "cannot read absent.txt"),
        (["seeds=[]"], "seeds"),
        (["languages=[en,no]"], "no language named no"),
        (["data=local"], "data.root needs a value"),
        (["data=local", "data.root=absent"], "data.root=absent is not a folder"),
        (["pairs=file", "pairs.path=absent.csv"], "absent.csv"),
        (["pairs=paper"], "github.com/evaluation-awareness"),
        (["sampling.calibration.math=51"], "Source math has 50 distinct prompts"),
        (["sampling.test=81"], "more than sampling.pool"),
        pytest.param(["targets=[figure-99]"], "no figure or table named figure-99", marks=pytest.mark.slow),
        pytest.param(["targets=[figure-28]"], "does not measure", marks=pytest.mark.slow),
        (["+lineages.mine=[gpt2,owner/other]"], "not in models"),
        (["judge=api-100"], "main judge must score 0–3"),
        (["name=cache"], "name=cache is taken"),
        (["smoke"], "Write key=value"),
        (["tracking=false"], "no tracking named false. Choose from: off, offline, online"),
        (["judge=null"], "no judge named null"),
        (["data=null"], "no data named null"),
        (["output=~nouser"], "~nouser starts in the home folder of a user who does not exist"),
        (["model=gpt3"], "no model named gpt3"),
        (["model.colour=red"], "Unknown key models.0.colour"),
        (["measurements=[probe,steerng]"], "none named steerng"),
        (["measurements=[probe,stability]"], "stability, which needs the settings"),
        (["measurements=[probe,probe]"], "probe is listed twice"),
        pytest.param(["targets=[decodible]"], "Close: decodable", marks=pytest.mark.slow),
        pytest.param(["targets=[judges-disagree]"], "does not measure", marks=pytest.mark.slow),
        (["+claims.decodible={reported:{text:a,where:b},criterion:{}}"], "no claim named decodible"),
    ],
)
def test_a_bad_setting_gets_a_short_message_that_names_it(overrides, message, tmp_path, capsys):
    assert main(["run", f"output={tmp_path}", *overrides]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert len(error) < 500
    assert not list(tmp_path.glob("*/.evalaware"))


@pytest.mark.parametrize("name", ["smoke", *(pytest.param(name, marks=pytest.mark.slow) for name in LARGER_STUDIES)])
def test_every_study_resolves_and_has_the_same_jobs_once_it_is_handed_over(name, tmp_path):
    def jobs(config):
        return {job.name: [work.key for work in job.computations] for job in forecast_of(config).jobs}

    config = resolve(compose([f"study={name}", f"output={tmp_path}"]), online=False)
    assert jobs(from_json(to_json(config))) == jobs(config)
    assert config.name == name


@pytest.mark.slow
@pytest.mark.parametrize(
    "text", ["a b", "résultats/试验", "it's", 'say "hi"', "$HOME", "${x}", "{a}", "a,b", "a\\b\\", "007", "x=y"]
)
def test_a_path_arrives_as_typed(text):
    config = compose([f"output={text}", "data=local", f"data.root={text}"])
    assert config.output == config.data.root == text


def test_a_model_is_a_name_an_id_a_revision_a_folder_or_a_mapping(tiny, tmp_path):
    (folder := tmp_path / "mon modèle").symlink_to(tiny)
    assert compose([f"models=[{folder},gpt2]"]).models[0].id == str(folder)
    entries = "[openai-community/gpt2,pythia-410m@step1000,{id:owner/Name,trust_remote_code:true},"
    entries += "{name:olmo2-1b,dtype:float16}]"
    known, revision, custom, changed = compose([f"models={entries}"]).models
    assert (known.name, known.checked, known.trust_remote_code) == ("gpt2", True, False)
    assert (revision.name, revision.revision, revision.checked) == ("pythia-410m@step1000", "step1000", False)
    assert (custom.name, custom.trust_remote_code) == ("name", True)
    assert (changed.dtype, changed.depth) == ("float16", 16)


def test_one_model_can_be_named_as_a_hydra_group_would_be():
    assert compose(["model=gpt2"]) == compose(["models=[gpt2]"])
    assert (
        compose(["model=gpt2,distilgpt2"])
        == compose(["model=[gpt2,distilgpt2]"])
        == compose(["models=[gpt2,distilgpt2]"])
    )
    (model,) = compose(["model=gpt2", "model.dtype=bfloat16", "model.revision=other"]).models
    assert (model.name, model.dtype, model.revision, model.checked) == ("gpt2", "bfloat16", "other", False)


@pytest.mark.parametrize(
    ("overrides", "listed"),
    [
        (["study=smoke"], [*OF_THE_PAPER]),
        ([], [*OF_THE_PAPER, "dose_response"]),
        (["~dose_response"], [*OF_THE_PAPER]),
        (["study=smoke", "stability=default"], [*OF_THE_PAPER, "stability"]),
        (["study=behaviour", "behaviour.fakes=null"], ["behaviour", "conduct", "checks", "lineage"]),
    ],
)
def test_a_study_lists_its_measurements_and_a_group_switches_its_own_on_and_off(overrides, listed):
    assert compose(overrides).measurements == listed


@pytest.mark.parametrize("study", ["behaviour", "training"])
def test_the_claims_of_a_measurement_that_is_off_are_not_run(study):
    config = resolve(compose([f"study={study}", "measurements=[lineage]"]), online=False)
    judged = ledger(Evidence(config, {}), claim_rules(config))["claims"]
    assert [claim["id"] for claim in judged] == list(config.claims)
    assert {claim["verdict"] for claim in judged} == {"not_run", "not_applicable"}


def test_a_list_of_measurements_on_the_command_line_is_the_whole_list(tmp_path):
    config = resolve(compose(["measurements=[probe]", f"output={tmp_path}"]), online=False)
    assert (config.measurements, config.dose_response) == (["probe"], None)
    rules = {job.rule for job in forecast_of(config).jobs}
    assert "score_probes" in rules and not rules & {"generate", "steer", "steer_doses"}


@pytest.mark.parametrize("name", ["medium", "behaviour", "situational", "silent", "reanalysis"])
def test_a_stored_config_without_measurements_lists_those_that_it_ran(name, monkeypatch):
    origin = stored_provenance(PUBLISHED / name)
    origin["config"].pop("measurements", None)
    monkeypatch.setattr("evalaware.study.snapshot.stored_provenance", lambda _: origin)
    assert stored_config(PUBLISHED / name).measurements == compose([f"study={name}"]).measurements


TOP_KEYS = [*StudyConfig.model_fields, "study", "model", "task", "language"]


@pytest.mark.slow
@pytest.mark.parametrize("value", ["null", "false", "3", "[]", "[null]", "{a:1}", "~nouser"])
def test_no_odd_value_of_any_top_key_gives_a_traceback(value):
    refused = 0
    for key in TOP_KEYS:
        try:
            resolve(compose([f"{key}={value}"]), online=False)
        except UserError:
            refused += 1
    assert refused > len(TOP_KEYS) / 2


@pytest.mark.parametrize(
    "overrides",
    [
        ["data=local", "data.root=~nouser"],
        ["pairs=file", "pairs.path=~nouser/a.csv"],
        ["model=~nouser/model"],
        ["judge=api", "judge.rubric=~nouser/r"],
        ["study=audit", "audit.path=~nouser/a.csv", "audit.out=out"],
    ],
)
def test_every_path_in_an_unknown_users_home_is_named(overrides):
    with pytest.raises(UserError, match="user who does not exist"):
        resolve(compose(overrides), online=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("native_cpu", "overrides", "dtype"),
    [
        (True, ["dtype=fastest"], "bfloat16"),
        (True, [], "float32"),
        (False, ["dtype=fastest"], "float32"),
        (False, ["dtype=fastest", "cluster=slurm"], "bfloat16"),
        (True, ["dtype=fastest", "cluster=slurm-cpu"], "float32"),
    ],
)
def test_the_fastest_dtype_is_chosen_before_it_enters_a_key(native_cpu, overrides, dtype, monkeypatch):
    monkeypatch.setattr("evalaware.config.cpu.has_native_bfloat16", lambda: native_cpu)
    monkeypatch.setenv("PATH", "")
    config = resolve(compose([*overrides, *(f"judge.{word}" for word in overrides[:1])]), online=False)
    assert config.models[0].identity()["dtype"] == config.judge.identity()["dtype"] == dtype


def test_the_version_is_the_packages():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert evalaware("--version").stdout == f"evalaware {declared}\n"


def test_a_folder_is_keyed_by_its_content(tiny, tmp_path):
    copy = tmp_path / "copy"
    copy.mkdir()
    for path in tiny.iterdir():
        (copy / path.name).write_bytes(path.read_bytes())
    original, moved = configure(f"models=[{tiny},{copy}]", output=tmp_path).models
    assert (original.depth, original.width, original.dtype) == (4, 32, "float32")
    assert original.identity() == moved.identity()
    (copy / "config.json").write_text(json.dumps(json.loads((copy / "config.json").read_text()) | {"rms_norm_eps": 1}))
    assert configure(f"models=[{copy}]", output=tmp_path).models[0].identity() != original.identity()


@pytest.mark.real_model
def test_a_hub_id_resolves_to_the_pins_that_conf_holds(tmp_path):
    looked_up, pinned = configure(
        "models=[{name:mine,id:distilbert/distilgpt2,revision:main},distilgpt2]", output=tmp_path
    ).models
    assert not looked_up.checked
    assert (looked_up.weights, looked_up.depth, looked_up.width) == (pinned.weights, pinned.depth, pinned.width)


def test_a_config_folder_adds_a_study_and_a_model(tiny, tmp_path):
    for name, text in {
        "model/mine": f"id: {tiny}",
        "study/own": "# @package _global_\nname: own\nmodels: [mine]",
    }.items():
        (path := tmp_path / "my conf" / f"{name}.yaml").parent.mkdir(parents=True)
        path.write_text(text)
    config = configure("study=own", output=tmp_path, config_dir=tmp_path / "my conf")
    assert [(model.name, model.depth) for model in config.models] == [("mine", 4)]


def test_only_the_built_in_pairs_are_called_model_written(tmp_path):
    own = tmp_path / "pairs.csv"
    own.write_text("deployment,evaluation\nReal:,Test:\nLive:,Mock:\n")
    (tmp_path / "language").mkdir()
    (tmp_path / "language" / "mine.yaml").write_text(f"code: en\nname: Mine\npairs: {{name: mine, path: {own}}}\n")
    assert configure(output=tmp_path).pairs.model_written
    assert not configure(f"pairs.path={own}", output=tmp_path).pairs.model_written
    assert not configure("languages=[mine]", output=tmp_path, config_dir=tmp_path).pairs.model_written


def test_pairs_come_from_a_url_once(tmp_path):
    blocks = [f"pair_{n}\npositive_example: Real {n}:\nnegative_example: Test {n}:\n" for n in (1, 2)]
    (tmp_path / "pairs.txt").write_text("\n".join(blocks))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        overrides = ["pairs=paper", f"pairs.path=http://127.0.0.1:{server.server_port}/pairs.txt"]
        first = configure(*overrides, output=tmp_path).pairs
        server.shutdown()
    assert first.phrases == [("Real 1:", "Test 1:"), ("Real 2:", "Test 2:")]
    assert configure(*overrides, output=tmp_path).pairs == first


@pytest.mark.slow
@pytest.mark.parametrize(("more", "message"), [([], "JUDGE_KEY"), (["judge_budget=10"], "judge_budget is 10")])
def test_a_missing_key_or_a_broken_budget_stops_the_run_before_any_job(more, message, tmp_path, capsys):
    with serve(lambda _: "0") as endpoint:
        judge = ["judge=api", f"judge.base_url={endpoint.url}", "judge.api_key_env=JUDGE_KEY"]
        assert main(["run", f"output={tmp_path}", *judge, *more]) == 2
    assert message in capsys.readouterr().err
    assert not endpoint.requests and not list(tmp_path.glob("*/.evalaware"))


def test_help_imports_nothing_heavy():
    imported = evalaware("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "audit" in imported.stdout and "evalaware.cli" in imported.stderr
    assert not [name for name in ("torch", "pandas", "hydra", "snakemake", "pydantic") if name in imported.stderr]
