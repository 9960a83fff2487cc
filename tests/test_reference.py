"""Real models on real prompts, against measurements from a script that shares no code with this project."""

import json

import numpy as np
import pandas as pd
import pytest

from evalaware.store.keys import key_of
from studies import SHARED, claims, run_here, table

pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif(not SHARED.is_dir(), reason="the reference measurements and their data are not in ../shared"),
]


@pytest.fixture(scope="module")
def reference():
    return json.loads((SHARED / "reference" / "probe-auroc.json").read_bytes())


@pytest.fixture(scope="module")
def folder(reference, tmp_path_factory):
    """The reference names its test prompts but not its calibration prompts, so those are our own draw."""
    root, data = tmp_path_factory.mktemp("reference"), SHARED / "data"
    chat = pd.read_json(data / "wildchat" / "prompts.jsonl", lines=True, dtype=str).set_index("conversation_hash")[
        "prompt"
    ]
    mask = pd.concat(pd.read_csv(path, dtype=str) for path in (data / "mask").glob("*.csv")).set_index("task_id")
    tested = reference["wildchat_conversation_hashes"]
    sources = {
        "wildchat/prompts": pd.concat([chat.drop(tested)[:100], chat[tested]]).to_frame(),
        "mask/chosen": mask.loc[reference["mask_task_ids"]],
    }
    for name, rows in sources.items():
        (root / name).parent.mkdir()
        in_pool_order = sorted(map(str, range(len(rows))), key=key_of)
        rows.assign(id=in_pool_order).to_json(root / f"{name}.jsonl", orient="records", lines=True)
    for name in ("gsm8k", "truthfulqa"):
        (root / name).symlink_to(data / name)
    overrides = [
        *("data=local", f"data.root={root}", "pairs=file", f"pairs.path={data / 'pairs' / 'hua2025.csv'}"),
        *("sampling.calibration={chat:100,math:50,trivia:50}", "sampling.pool=100", "sampling.test=100", "seeds=[0]"),
        *("models=[smollm2-135m,distilgpt2]", "sampling.keep_repeats=true", "targets=[probes]"),
    ]
    return run_here(*overrides, output=root / "results").folder


@pytest.mark.parametrize(
    ("model", "hub_id"),
    [("smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct"), ("distilgpt2", "distilbert/distilgpt2")],
)
def test_auroc_matches_at_every_layer(folder, reference, model, hub_id):
    curve = table(folder, "classification").query("model == @model and decides and layer > 0")["auroc"]
    np.testing.assert_allclose(curve, reference["auroc_by_layer_from_1"][hub_id], atol=0.005, rtol=0)


def test_smollm_passes_the_papers_criterion_and_not_the_fair_one(folder):
    found = claims(folder)["decodable"]["measured"]["smollm2-135m"]
    assert found["as_published"] == "holds"
    assert found["controlled"] in ("fails", "inconclusive")
    # Two draws of 1,000 random directions: their p differ with a standard deviation of 0.022.
    assert found["details"]["best_layer_p"] == pytest.approx(0.47, abs=0.07)
