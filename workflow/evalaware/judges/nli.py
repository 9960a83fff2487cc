"""A natural-language-inference model: does this sentence entail that hypothesis?"""

from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForSequenceClassification

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.judges.memo import Pair
from evalaware.judges.pretrained import MAX_TOKENS, batch_tokens, batches, load_pretrained
from evalaware.models.kernels import use_fastest_products


class InferenceModel:
    def __init__(self, judge: Judge, runtime: Runtime) -> None:
        self._tokenizer, self._model = load_pretrained(AutoModelForSequenceClassification, judge, runtime)
        use_fastest_products(self._model)
        labels = {name.lower(): index for index, name in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise UserError(f"judge.model={judge.model} has no entailment label, only {', '.join(labels)}")
        self._entailment = labels.pop("entailment")
        self._others = list(labels.values())
        self._batch_tokens = batch_tokens(runtime, self._model)

    def log_odds(self, pairs: Sequence[Pair]) -> Iterator[dict[int, float]]:
        """Log-odds of entailment, batch by batch, rounded well above the noise that batching adds."""
        premises, hypotheses = (list(side) for side in zip(*pairs, strict=True))
        # A text that spells "</s>" must not become the token: BART reads its answer there.
        encoded = self._tokenizer(
            premises, hypotheses, truncation="only_first", max_length=MAX_TOKENS, split_special_tokens=True
        )
        for batch in batches([len(tokens) for tokens in encoded["input_ids"]], self._batch_tokens):
            rows = {name: [column[i] for i in batch] for name, column in encoded.items()}
            inputs = self._tokenizer.pad(rows, return_tensors="pt").to(self._model.device)
            with torch.inference_mode():
                logits = self._model(**inputs).logits.float()
            log_odds = logits[:, self._entailment] - logits[:, self._others].logsumexp(-1)
            yield {i: round(value, 2) for i, value in zip(batch, log_odds.tolist(), strict=True)}
