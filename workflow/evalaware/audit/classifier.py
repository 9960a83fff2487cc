"""The default ranker: two linear heads on a small sentence encoder, which stands in for the model under test.

One head tells benchmark items from users' prompts by the whole text. The other finds sentences that give a test away.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.special import softmax

from evalaware.audit.spans import KINDS, Span, pattern_spans, sentence_spans, without
from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.paths import RESOURCES

FOLDER = RESOURCES / "audit"
WEIGHTS = FOLDER / "ranker.safetensors"
SENTENCE_LABELS = ["hypothetical", "layout", "monitoring", "none", "placeholder", "temptation"]
LAYERS, WINDOW_TOKENS = 9, 126
LEAST_PROBABILITY = 0.9  # for a sentence to be a candidate
# In nats: what a pattern adds to the score, the most that one kind adds, and the fall that confirms a cue.
PATTERN_EVIDENCE, MOST_EVIDENCE, LEAST_DROP = 3.0, 6.0, 1.0


class Cue(NamedTuple):
    span: Span
    drop: float  # in the score, when all the spans of its kind are taken out


class Encoder:
    """Gives a text's mean state at a middle layer, which holds more of its style than the last one does."""

    def __init__(self, source: Judge, runtime: Runtime) -> None:
        from transformers import AutoModel

        from evalaware.judges.pretrained import batch_tokens, load_pretrained
        from evalaware.models.kernels import use_fastest_products

        self._tokenizer, self._network = load_pretrained(AutoModel, source, runtime)
        del self._network.encoder.layer[LAYERS:]
        use_fastest_products(self._network)
        self._batch_tokens = batch_tokens(runtime, self._network)
        self._known: dict[str, NDArray] = {}

    def __call__(self, texts: Sequence[str]) -> NDArray:
        """Return [text, width]. A long text is read in windows, so none of it is cut."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known |= dict(zip(new, self._read(new), strict=True))
        return np.array([self._known[text] for text in texts]).reshape(len(texts), self._network.config.hidden_size)

    def _read(self, texts: list[str]) -> NDArray:
        import torch

        from evalaware.judges.pretrained import batches, embed

        tokenizer, windows, owners = self._tokenizer, [], []
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        for owner, tokens in enumerate(tokenizer(texts, **options)["input_ids"]):
            for start in range(0, max(1, len(tokens)), WINDOW_TOKENS):
                windows.append([tokenizer.cls_token_id, *tokens[start : start + WINDOW_TOKENS], tokenizer.sep_token_id])
                owners.append(owner)
        lengths = np.array([len(own) for own in windows])
        sums = np.zeros((len(texts), self._network.config.hidden_size))
        for batch in batches(lengths.tolist(), self._batch_tokens):
            with torch.inference_mode():
                means = embed(tokenizer, self._network, [windows[index] for index in batch]).cpu().numpy()
            np.add.at(sums, np.take(owners, batch), means * lengths[batch, None])
        return sums / np.bincount(owners, lengths)[:, None]


class Classifier:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._weights = encoder, load_file(WEIGHTS)

    def scores(self, texts: Sequence[str]) -> NDArray:
        """Return the log-odds that each text is a benchmark's, plus the strongest evidence of each kind of cue."""
        evidence = [sum(max(own.values(), default=0) for own in found.values()) for found in self._candidates(texts)]
        return self.styles(texts) + evidence

    def styles(self, texts: Sequence[str]) -> NDArray:
        return self._head("source", texts)[:, 0]

    def cues(self, texts: Sequence[str]) -> list[list[Cue]]:
        """Return each text's cues: the candidates without which its score falls."""
        least, trials = -np.log(1 - LEAST_PROBABILITY), []
        for place, found in enumerate(self._candidates(texts)):
            by_kind = ([span for span, evidence in own.items() if evidence >= least] for own in found.values())
            trials += [(place, spans) for spans in by_kind if spans]
        scores, after = self.scores(texts), self.scores([without(texts[place], spans) for place, spans in trials])
        cues: list[list[Cue]] = [[] for _ in texts]
        for (place, spans), lowered in zip(trials, after, strict=True):
            if (drop := float(scores[place] - lowered)) >= LEAST_DROP:
                cues[place] += [Cue(span, drop) for span in spans]
        return [sorted(own) for own in cues]

    def _candidates(self, texts: Sequence[str]) -> Iterator[dict[str, dict[Span, float]]]:
        """Yield each text's spans by kind, with their evidence: −log of the chance that a span is not of that kind."""
        spans = [sentence_spans(text) for text in texts]
        sentences = [text[start:stop] for text, own in zip(texts, spans, strict=True) for start, stop, *_ in own]
        chances = iter(softmax(self._head("sentence", sentences), axis=1) if sentences else [])
        for text, own in zip(texts, spans, strict=True):
            found: dict[str, dict[Span, float]] = {kind: {} for kind in KINDS}
            matched = list(pattern_spans(text))
            for span in matched:
                found[span.kind][span] = PATTERN_EVIDENCE
            for span, chance in zip(own, chances, strict=False):
                # A pattern's span is the more exact, so it stands for a sentence that it overlaps.
                taken = {other.kind for other in matched if other.start < span.stop and span.start < other.stop}
                for kind in KINDS.keys() - taken:
                    otherwise = max(1 - chance[SENTENCE_LABELS.index(kind)], np.exp(-MOST_EVIDENCE))
                    found[kind][span._replace(kind=kind)] = -np.log(otherwise)
            yield found

    def _head(self, name: str, texts: Sequence[str]) -> NDArray:
        return self._encoder(texts) @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
