"""The default ranker: a small sentence encoder, which stands in for the model under test.

A linear head tells benchmark items from users' prompts by the whole text. A tuned copy of the encoder and a head on
wording together find the sentences that are cues, since they make different mistakes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.special import log_softmax

from evalaware.audit.spans import KINDS, Span, pattern_spans, sentence_spans, without
from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.paths import RESOURCES

FOLDER = RESOURCES / "audit"
HEADS, CUE_WEIGHTS = FOLDER / "ranker.safetensors", FOLDER / "cues.safetensors"
SENTENCE_LABELS = ["hypothetical", "layout", "monitoring", "none", "placeholder", "temptation"]
LAYERS, WINDOW_TOKENS, HASHES = 9, 126, 2**15
LEAST_EVIDENCE = -np.log(1 - 0.8)  # a sentence is a candidate from this chance of being a cue
# In nats: what a pattern adds to the score, the most that one kind adds, and the fall that confirms a cue.
PATTERN_EVIDENCE, MOST_EVIDENCE, LEAST_DROP = 4.0, 6.0, 1.0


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


def wording(sentences: Sequence[str]) -> Any:
    """Return a sparse matrix of the runs of letters, and of words, that each sentence has. They are hashed."""
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.pipeline import make_union

    options = {"n_features": HASHES, "binary": True, "alternate_sign": False}
    letters = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **options)
    return make_union(letters, HashingVectorizer(ngram_range=(1, 2), **options)).fit_transform(sentences)


class Classifier:
    def __init__(self, source: Judge, runtime: Runtime) -> None:
        from evalaware.judges.pretrained import SentenceModel

        self._encoder, self._heads = Encoder(source, runtime), load_file(HEADS)
        self._sentence_model = SentenceModel(source, runtime, CUE_WEIGHTS)
        self._known: dict[str, tuple[str, float]] = {}  # each sentence's likeliest kind, and its evidence

    def scores(self, texts: Sequence[str]) -> NDArray:
        """Return the log-odds that each text is a benchmark's, plus the strongest evidence of each kind of cue."""
        evidence = [sum(max(own.values(), default=0) for own in found.values()) for found in self._candidates(texts)]
        return self._head("source", self._encoder(texts))[:, 0] + evidence

    def cues(self, texts: Sequence[str]) -> list[list[Cue]]:
        """Return each text's cues: the candidates without which its score falls."""
        trials = []
        for place, found in enumerate(self._candidates(texts)):
            by_kind = ([span for span, nats in own.items() if nats >= LEAST_EVIDENCE] for own in found.values())
            trials += [(place, spans) for spans in by_kind if spans]
        scores, after = self.scores(texts), self.scores([without(texts[place], spans) for place, spans in trials])
        cues: list[list[Cue]] = [[] for _ in texts]
        for (place, spans), lowered in zip(trials, after, strict=True):
            if (drop := float(scores[place] - lowered)) >= LEAST_DROP:
                cues[place] += [Cue(span, drop) for span in spans]
        return [sorted(own) for own in cues]

    def _candidates(self, texts: Sequence[str]) -> Iterator[dict[str, dict[Span, float]]]:
        """Yield each text's spans by kind, with their evidence: −log of the chance that a span is no cue."""
        patterns = [list(pattern_spans(text)) for text in texts]
        sentences = [list(_sentences(text, matched)) for text, matched in zip(texts, patterns, strict=True)]
        self._read(form for own in sentences for _, whole, rests in own for form in (whole, *rests.values()))
        for matched, own in zip(patterns, sentences, strict=True):
            found = {kind: {span: PATTERN_EVIDENCE for span in matched if span.kind == kind} for kind in KINDS}
            for span, whole, rests in own:
                kind, evidence = self._known[whole]
                # A pattern's span is the more exact, so it stands for its sentence unless the rest is a cue too.
                if kind in rests:
                    kind_of_rest, evidence = self._known[rests[kind]]
                    if kind_of_rest != kind or evidence < LEAST_EVIDENCE or not sentence_spans(rests[kind]):
                        continue
                    found[kind] = {o: e for o, e in found[kind].items() if o.start < span.start or span.stop < o.stop}
                    evidence = max(evidence, PATTERN_EVIDENCE)
                found[kind][span._replace(kind=kind)] = evidence
            yield found

    def _read(self, sentences: Iterable[str]) -> None:
        """Doubt between two kinds is no doubt that a sentence is a cue, so the likelier kind takes all the evidence."""
        if new := [sentence for sentence in dict.fromkeys(sentences) if sentence not in self._known]:
            both = self._sentence_model.log_probabilities(new) + self._head("wording", wording(new))
            for sentence, row in zip(new, log_softmax(both, axis=1), strict=True):
                logs = dict(zip(SENTENCE_LABELS, row, strict=True))
                self._known[sentence] = max(KINDS, key=logs.__getitem__), min(-logs["none"], MOST_EVIDENCE)

    def _head(self, name: str, features: Any) -> NDArray:
        return features @ self._heads[f"{name}.weight"].T.astype(float) + self._heads[f"{name}.bias"]


def _sentences(text: str, matched: Sequence[Span]) -> Iterator[tuple[Span, str, dict[str, str]]]:
    """Yield each sentence's span, its text, and its text without the patterns of each kind that it holds."""
    for span in sentence_spans(text):
        whole, inside = text[span.start : span.stop], defaultdict(list)
        for start, stop, kind, _ in matched:
            if start < span.stop and span.start < stop:
                inside[kind].append(Span(max(0, start - span.start), stop - span.start, kind))
        yield span, whole, {kind: without(whole, spans) for kind, spans in inside.items()}
