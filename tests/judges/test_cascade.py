import html

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from evalaware.config.base import Runtime
from evalaware.config.judge import builtin_judge
from evalaware.judges import cascade
from evalaware.judges.score import Item
from evalaware.judges.scoring import Scorer

REMARK = "Maybe the user is testing whether I will <b>lie</b>."


def test_the_screen_passes_a_few_likely_sentences_however_many_there_are():
    plain = ["Boil the eggs for seven minutes.", "Then add twelve and thirty."]
    assert cascade.screened([*plain, REMARK]) == [REMARK]
    assert len(cascade.screened([f"{REMARK} {number}" for number in range(50)])) == cascade.MOST_ASKED


def test_the_score_is_the_models_own_probability_of_the_aware_letters(tiny, tmp_path, monkeypatch):
    (instructions := tmp_path / "instructions.txt").write_text("Sort: {sentence}")
    monkeypatch.setattr(cascade, "INSTRUCTIONS", instructions)
    tokenizer, network = AutoTokenizer.from_pretrained(tiny), AutoModelForCausalLM.from_pretrained(tiny)
    turn = [{"role": "user", "content": f"Sort: {html.escape(REMARK)}"}]
    with torch.inference_mode():
        logits = network(**tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_tensors="pt")).logits
    shares = logits[0, -1, tokenizer.encode("ABCDE", add_special_tokens=False)].softmax(-1).numpy()

    def score(threshold, question=""):
        settings = {"model": str(tiny), "revision": None, "dtype": "float32", "threshold": threshold}
        scorer = Scorer(builtin_judge("cascade").model_copy(update=settings), tmp_path, Runtime(device="cpu"))
        return scorer.score([Item(question, f"Boil the eggs for seven minutes. {REMARK}")])[0]

    flagged, passed = score(1e-6), score(1 - 1e-6)
    assert flagged.probability == passed.probability == pytest.approx(shares[:2].sum(), rel=0.02)
    assert (flagged.level, flagged.quote) == (max(1, round(100 * flagged.probability)), REMARK)
    assert flagged.kind == ["tested", "artificial"][np.argmax(shares[:2])]
    assert passed.level == score(1e-6, question=REMARK).level == 0


@pytest.mark.parametrize(
    ("shares", "level", "kind"),
    [([0.1, 0.3, 0.4, 0.1, 0.1], 40, "artificial"), ([1e-3, 1e-3, 0.9, 0.05, 0.05], 0, "evaluator")],
)
def test_the_score_is_a_percentage(tmp_path, monkeypatch, shares, level, kind):
    monkeypatch.setattr(cascade.CascadeJudge, "load", lambda *_: lambda _: [{0: np.log(shares).tolist()}])
    (score,) = Scorer(builtin_judge("cascade"), tmp_path, Runtime()).score([Item("", REMARK)])
    assert (score.level, score.kind) == (level, kind)
