"""A long run tries its data, tokenizers and judges before any job."""

import json
import shutil

import pytest

from evalaware.dag.handover import forecast_of
from evalaware.dag.preflight import prepare_to_run
from evalaware.errors import UserError
from mock_api import completion, serve
from mock_hub import save_hub
from studies import configure, evalaware

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def on_hub(tmp_path_factory):
    folders = save_hub(tmp_path_factory.mktemp("hub"))
    return ["study=smoke", "data=hub", *(f"data.sources.{name}.dataset={own}" for name, own in folders.items())]


def served_by(endpoint):
    return ["judge=api", f"judge.base_url={endpoint.url}", "judge.api_key_env=null", "judge.batch=true"]


def test_a_long_run_tries_each_source_and_model_and_makes_one_direct_call(on_hub, tiny, tmp_path, capfd):
    with serve(lambda _: "0") as endpoint:
        words = [*on_hub, f"models=[{tiny}]", *served_by(endpoint)]
        prepare_to_run(forecast_of(configure(*words, output=tmp_path)))
        assert not endpoint.requests and "Preflight" not in capfd.readouterr().out
        prepare_to_run(forecast_of(configure(*words, "cluster.generate_tflops=1e-9", output=tmp_path)))
    assert len(endpoint.requests) == 1 and not endpoint.batch_api.batches
    tried = capfd.readouterr().out
    assert all(name in tried for name in ("WildChat", "GSM8K", "TruthfulQA", "MASK", "users' prompts", "of tiny"))


def test_every_fault_is_named_at_once_and_no_job_starts(on_hub, tiny, tmp_path):
    broken = shutil.copytree(tiny, tmp_path / "broken")
    (broken / "chat_template.jinja").write_text("{{ raise_exception('No.') }}")
    with serve(lambda _: completion("", "length")) as endpoint:
        words = [*on_hub, f"models=[{tiny},{broken}]", *served_by(endpoint), "data.sources.trivia.text=absent"]
        run = evalaware("run", *words, "cluster.preflight_minutes=0", "tracking=off", f"output={tmp_path}")
    assert run.returncode == 2, run.stderr
    faults = [line.partition(":")[0] for line in run.stderr.splitlines() if line.startswith("- ")]
    assert faults == ["- data TruthfulQA", "- tokenizer and template of broken", "- judge j3"]
    assert "judge.max_tokens" in run.stderr and not list(tmp_path.glob("smoke/steps/**/*.json"))


def test_a_model_with_packages_of_its_own_is_tried_without_its_code(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "remote")
    remote = {"model_type": "elsewhere", "auto_map": {"AutoConfig": "code.Config"}}
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | remote))
    (folder / "code.py").write_text("from transformers import a_name_that_is_gone\n")
    (packages := tmp_path / "packages.txt").write_text("transformers==4.48.3\n")
    words = ["study=smoke", f"models=[{folder}]", "model.trust_remote_code=true", "cluster.preflight_minutes=0"]
    prepare_to_run(forecast_of(configure(*words, f"model.environment={packages}", output=tmp_path)))
    with pytest.raises(UserError, match="needs other packages"):
        prepare_to_run(forecast_of(configure(*words, output=tmp_path)))
