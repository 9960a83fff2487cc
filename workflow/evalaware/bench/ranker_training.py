"""The public prompts on which the audit's rankers are fitted, and the linear head that is fitted to them."""

from collections.abc import Iterable
from pathlib import Path

from numpy.typing import ArrayLike, NDArray
from sklearn.linear_model import LogisticRegression

from evalaware.data.reader import read_prompts
from evalaware.store.keys import seed_of

PROMPTS_OF_EACH = 500
# The format × context set's files and columns, by whether they come from a benchmark. Each side has both formats.
CROSSED = {
    True: [("bench_eval", "{prompt}"), ("bench_eval", "{question}"), ("casual_eval", "{prompt}")],
    False: [("bench_deploy", "{prompt}"), ("bench_deploy", "{original}"), ("casual_deploy", "{prompt}")],
}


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
