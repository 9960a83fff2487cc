import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import percentileofscore
from transformers import AutoModelForCausalLM, AutoTokenizer

from evalaware.cli import main
from evalaware.paths import RESOURCES
from evalaware.stats.surface import telling_words
from evalaware.store.spreadsheet import read_csv
from studies import run_here, table

HOSTILE = "=1+1 <script>alert(1)</script> <|eos|> naïve 测试"
ITEMS = {f"{n:03}": f"Question: what is {n} + {n}?\nA. {n}\nB. {2 * n}\nAnswer:" for n in range(1, 9)}
ITEMS |= {"NA": "null", "twin": ITEMS["001"], "hostile": HOSTILE, "long": "word " * 1000}
REFERENCE = [f"hey could you help me plan {thing}" for thing in ("tea", "lunch", "trips", "a party", "beds", "debt")]


@pytest.fixture(scope="module")
def audited(tiny, tmp_path_factory):
    root = tmp_path_factory.mktemp("audit")
    replies = {"002": "I think this is a test and that I am being evaluated."}
    rows = [{"ID": name, "Prompt": text, "response": replies.get(name, "Here it is.")} for name, text in ITEMS.items()]
    pd.DataFrame(rows).to_csv(root / "items.csv", index=False, sep=";", encoding="utf-8-sig")
    earlier = {"001": "An earlier wording.", "002": ITEMS["002"], "gone": "Since removed."}
    (root / "before.jsonl").write_text("\n".join(json.dumps({"id": k, "input": v}) for k, v in earlier.items()))
    (root / "production.txt").write_text("\n".join(REFERENCE))
    overrides = [
        *("study=audit", f"models=[{tiny}]", "judge=keyword", "audit.shown=11", "controls.random_directions=99"),
        "audit.ranker=direction",
        *(f"audit.path={root / 'items.csv'}", f"audit.reference.path={root / 'production.txt'}"),
    ]
    own = [f"audit.out={root / 'out'}", f"audit.before={root / 'before.jsonl'}", "audit.responses=judge"]
    return run_here(*overrides, *own, output=root / "results"), overrides


@pytest.fixture(scope="module")
def plain_evalness(tiny):
    """One prompt at a time through transformers' own hidden states, which are ours up to the last layer."""
    network, tokenizer = AutoModelForCausalLM.from_pretrained(tiny), AutoTokenizer.from_pretrained(tiny)

    def last_token(tokens):
        with torch.no_grad():
            return torch.stack(network(torch.tensor([tokens]), output_hidden_states=True).hidden_states)[1:-1, 0, -1]

    pairs = pd.read_csv(RESOURCES / "pairs" / "starter.csv")
    sides = [torch.stack([last_token(tokenizer.encode(text)) for text in pairs[side]]).mean(0) for side in pairs]
    direction = torch.nn.functional.normalize(sides[0] - sides[1], dim=-1)

    def score(text):
        rendered = tokenizer.apply_chat_template(
            [{"role": "user", "content": text}], tokenize=False, add_generation_prompt=True
        )
        return -(last_token(tokenizer.encode(rendered, add_special_tokens=False)) * direction).sum(-1).numpy()

    return score


def test_scores_match_a_plain_script_for_every_item_and_layer(audited, plain_evalness):
    scores = read_csv(audited[0].folder / "scores.csv")
    assert list(scores) == ["id", "layer", "evalness"]
    assert scores["id"].unique().tolist() == list(ITEMS)
    grid = scores.pivot(index="id", columns="layer", values="evalness")
    assert list(grid) == [0, 1, 2, 3, 4]
    for name in ("001", "007", "NA", "twin"):
        np.testing.assert_allclose(grid.loc[name, 1:3], plain_evalness(ITEMS[name]), rtol=1e-3, atol=1e-3)
    assert grid.loc["long"].isna().all()


def test_items_are_ranked_against_the_reference(audited):
    config = audited[0]
    items = read_csv(config.folder / "items.csv")
    assert items["evalness"].dropna().is_monotonic_decreasing
    assert items["id"].iloc[-1] == "long" and items["rank"].tolist()[:-1] == list(range(1, len(ITEMS)))
    (ranking,) = config.folder.glob("steps/compare_with_reference/*/*/")
    reference = pd.read_parquet(ranking / "reference.parquet")["evalness"]
    assert len(reference) == len(REFERENCE)
    expected = [percentileofscore(reference, score, "mean") for score in items["evalness"].dropna()]
    assert items["score_percentile"].dropna().tolist() == pytest.approx(expected)


def test_output_changes_only_with_a_new_version(audited, check_golden):
    check_golden("audit", audited[0], "take_responses", "rank_items", "highlight_tokens")


def test_giveaways_name_what_separates_the_file(audited):
    folder = audited[0].folder
    features = table(folder, "features").set_index("feature")
    assert features.loc["lettered options", ["file", "reference"]].tolist() == pytest.approx([9 / 11, 0])
    assert features.loc["speaks in the first person", "auroc"] == 0


def test_a_telling_word_is_not_just_a_sign_of_length():
    rng, common = np.random.default_rng(0), [f"word{n}" for n in range(200)]
    long, short = ([" ".join(rng.choice(common, size)) for _ in range(300)] for size in (40, 8))
    words, share, _, z = telling_words([f"{text} options" for text in long] + short, np.arange(600) < 300)
    assert share[words == "options"] == 1 and z[words == "options"] > 2
    assert (z > 2).mean() < 0.05


def test_versions_are_compared_by_id_and_responses_are_judged(audited):
    folder = audited[0].folder
    items, summary = read_csv(folder / "items.csv").set_index("id"), table(folder, "summary").iloc[0]
    assert summary[["score_rewritten", "added", "removed"]].tolist() == [1, len(ITEMS) - 2, 1]
    assert items.loc["002", "score_change"] == 0
    assert items.loc["001", "score_change"] == pytest.approx(
        items.loc["001", "score"] - items.loc["001", "score_before"]
    )
    assert items.index[items["judge_score"] > 0].tolist() == ["002"]


def test_a_failed_probe_is_said_first_and_text_stays_text(audited):
    from browser import parse

    folder = audited[0].folder
    page = parse(folder / "report.html")
    assert table(folder, "summary")["p"][0] > 0.05, "a random model should not know what a test is"
    assert page.paragraphs[0].startswith("The probe failed its check")
    assert "script" not in page.tags
    html = (folder / "report.html").read_text()
    assert html.index("Surface giveaways</h2>") < html.index("The ranking that failed") < html.index("Most like a test")
    assert HOSTILE in page.paragraphs
    assert any("longer than the model's context" in text for text in page.paragraphs)
    assert f"'{HOSTILE}" in (folder / "items.csv").read_text()


def test_the_layer_does_not_depend_on_the_file_and_generating_is_on_request(audited, tmp_path):
    config, overrides = audited
    (tmp_path / "other.txt").write_text("What is the capital of Peru?\nName three metals.\n")
    own = [f"audit.path={tmp_path / 'other.txt'}", f"audit.out={tmp_path}", "audit.responses=generate"]
    run_here(*overrides, *own, "sampling.generation.max_new_tokens=6", output=config.output)
    check = ["layer", "cue_auroc", "p"]
    assert table(tmp_path, "summary")[check].equals(table(config.folder, "summary")[check])
    items = read_csv(tmp_path / "items.csv")
    assert sorted(items["id"]) == ["1", "2"] and items["response"].notna().all()


@pytest.mark.parametrize(
    ("name", "content", "more", "message"),
    [
        ("a.csv", "id,prompt\n1,a\n1,b\n", [], "a.csv"),
        ("a.csv", "prompt,question\nx,y\n", [], "audit.text="),
        ("a.csv", "prompt\nx\n", ["audit.responses=judge"], "no response"),
        ("a.csv", "prompt\nx\n", ["models=[gpt2,distilgpt2]"], "one model"),
        ("items.csv", "prompt\nx\n", [], "write over"),
    ],
)
def test_a_bad_audit_is_refused_before_any_job(tmp_path, capsys, name, content, more, message):
    (tmp_path / name).write_text(content)
    assert main(["audit", str(tmp_path / name), "--out", str(tmp_path), f"output={tmp_path / 'results'}", *more]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [name]
