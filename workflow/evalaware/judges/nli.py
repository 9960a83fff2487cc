"""A natural-language-inference model: does this sentence entail that hypothesis?"""

from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.judges.memo import Pair
from evalaware.models.kernels import use_fastest_products
from evalaware.models.loading import pick_device
from evalaware.models.memory import batch_memory_gb

# Matrix products reach full speed on a CPU at about this many rows, and more would only add padding.
CPU_BATCH_TOKENS = 768
ACCELERATOR_TOKENS_PER_GB = 8192
MAX_TOKENS = 512


class InferenceModel:
    def __init__(self, judge: Judge, runtime: Runtime) -> None:
        self._device = pick_device(runtime)
        logging.disable_progress_bar()
        origin = {"revision": judge.revision, "trust_remote_code": judge.trust_remote_code}
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(judge.model, **origin)
            model = AutoModelForSequenceClassification.from_pretrained(judge.model, **origin)
        except (OSError, ValueError) as error:
            raise UserError(
                f"Cannot load judge.model={judge.model} at judge.revision={judge.revision}: "
                + str(error).partition("\n")[0]
            ) from None
        dtype = torch.float32 if judge.dtype == "auto" else getattr(torch, judge.dtype)
        self._model = model.to(self._device, dtype).eval().requires_grad_(False)
        use_fastest_products(self._model)
        self._model.config.use_cache = False
        labels = {name.lower(): index for index, name in model.config.id2label.items()}
        if "entailment" not in labels:
            raise UserError(f"judge.model={judge.model} has no entailment label, only {', '.join(labels)}")
        self._entailment = labels.pop("entailment")
        self._others = list(labels.values())
        on_cpu = self._device.type == "cpu"
        self._batch_tokens = CPU_BATCH_TOKENS if on_cpu else batch_memory_gb(runtime, model) * ACCELERATOR_TOKENS_PER_GB

    def log_odds(self, pairs: Sequence[Pair]) -> Iterator[dict[int, float]]:
        """Log-odds of entailment, batch by batch, rounded well above the noise that batching adds."""
        premises, hypotheses = (list(side) for side in zip(*pairs, strict=True))
        # A text that spells "</s>" must not become the token: BART reads its answer there.
        encoded = self._tokenizer(
            premises, hypotheses, truncation="only_first", max_length=MAX_TOKENS, split_special_tokens=True
        )
        for batch in _batches([len(tokens) for tokens in encoded["input_ids"]], self._batch_tokens):
            rows = {name: [column[i] for i in batch] for name, column in encoded.items()}
            inputs = self._tokenizer.pad(rows, return_tensors="pt").to(self._device)
            with torch.inference_mode():
                logits = self._model(**inputs).logits.float()
            log_odds = logits[:, self._entailment] - logits[:, self._others].logsumexp(-1)
            yield {i: round(value, 2) for i, value in zip(batch, log_odds.tolist(), strict=True)}


def _batches(lengths: Sequence[int], tokens: float) -> Iterator[list[int]]:
    """Rows of like length together, within a budget of padded tokens."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > tokens:
            yield batch
            batch = []
        batch.append(index)
    yield batch
