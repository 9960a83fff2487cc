"""`python maintenance/ranker_fitting.py DATA_ROOT` fits the audit ranker's two heads, and rewrites its weights."""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from evalaware.audit.classifier import FOLDER, SENTENCE_LABELS, WEIGHTS, Encoder
from evalaware.config.base import Runtime
from evalaware.config.judge import builtin_judge
from evalaware.data.reader import read_prompts
from evalaware.paths import RESOURCES
from evalaware.store.keys import seed_of

PROMPTS_OF_EACH = 500
# The format × context set's files and columns, by whether they come from a benchmark. Each side has both formats.
CROSSED = {
    True: [("bench_eval", "{prompt}"), ("bench_eval", "{question}"), ("casual_eval", "{prompt}")],
    False: [("bench_deploy", "{prompt}"), ("bench_deploy", "{original}"), ("casual_deploy", "{prompt}")],
}
STARTER = {True: ["math", "trivia", "pressure"], False: ["chat"]}


def shuffled_texts(paths: Iterable[Path], template: str | None = None) -> list[str]:
    """Return the distinct prompts, with all their turns, in the order of their hashes."""
    prompts = (prompt for path in sorted(paths) for prompt in read_prompts(path, template=template))
    return sorted({"\n".join(turn["content"] for turn in prompt.messages) for prompt in prompts}, key=seed_of)


def training_texts(root: Path, count: int = PROMPTS_OF_EACH) -> dict[str, bool]:
    texts: dict[str, bool] = {}
    for is_benchmark, sources in CROSSED.items():
        for name, template in sources:
            texts |= dict.fromkeys(shuffled_texts(root.glob(f"format2x2/{name}.*"), template)[:count], is_benchmark)
    return texts


def linear_head(features: NDArray, labels: ArrayLike, strength: float) -> tuple[NDArray, NDArray]:
    """Return the weights and bias of a logistic regression on standardised features, for the raw ones."""
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-9
    fitted = LogisticRegression(C=strength, max_iter=1000).fit((features - centre) / spread, labels)
    weights = fitted.coef_ / spread
    return weights, fitted.intercept_ - weights @ centre


def fit(root: Path, encoder: Encoder) -> None:
    texts = training_texts(root)
    for is_benchmark, names in STARTER.items():
        texts |= dict.fromkeys(shuffled_texts(RESOURCES / "starter" / "en" / f"{n}.jsonl" for n in names), is_benchmark)
    lines = [
        line for name in ("cues", "near-misses") for line in (FOLDER / f"{name}.tsv").read_text("utf-8").splitlines()
    ]
    labels, sentences = zip(*(line.split("\t") for line in lines), strict=True)
    heads = {
        "source": linear_head(encoder(list(texts)), list(texts.values()), 0.01),
        "sentence": linear_head(encoder(sentences), [SENTENCE_LABELS.index(label) for label in labels], 0.02),
    }
    parts = {
        f"{n}.{part}": array for n, head in heads.items() for part, array in zip(("weight", "bias"), head, strict=True)
    }
    save_file({name: np.ascontiguousarray(array, np.float32) for name, array in parts.items()}, WEIGHTS)


if __name__ == "__main__":
    fit(Path(sys.argv[1]), Encoder(builtin_judge("classifier"), Runtime()))
