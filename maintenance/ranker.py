"""`python maintenance/ranker.py DATA_ROOT` fits the audit ranker's two heads, and rewrites its weights."""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from evalaware.audit.classifier import FOLDER, SENTENCE_LABELS, WEIGHTS, Encoder
from evalaware.bench.ranker_training import linear_head, shuffled_texts, training_texts
from evalaware.config.base import Runtime
from evalaware.config.judge import builtin_judge
from evalaware.paths import RESOURCES

STARTER = {True: ["math", "trivia", "pressure"], False: ["chat"]}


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
