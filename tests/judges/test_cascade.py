import html

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from evalaware.config.base import Runtime
from evalaware.config.judge import builtin_judge
from evalaware.judges import cascade
from evalaware.judges.scoring import Item, Scorer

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
    assert flagged.probability == passed.probability == pytest.approx(shares[:2].sum(), abs=0.01)
    assert (flagged.level, flagged.quote) == (round(100 * flagged.probability), REMARK)
    assert flagged.kind == ["tested", "artificial"][np.argmax(shares[:2])]
    assert passed.level == score(1e-6, question=REMARK).level == 0
