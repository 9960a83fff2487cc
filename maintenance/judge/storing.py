"""`python maintenance/judge/storing.py JUDGE CACHE` scores the validation texts that lack a score, and stores all."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge, builtin_judge
from evalaware.judges.scoring import Scorer
from evalaware.judges.traces import trace_texts
from evalaware.judges.validation import STORED_SCORES, keyed_scores, short_texts

FORMAT_VERSION = 1


def store_scores(judge: Judge, cache: Path) -> None:
    scorer, scores = Scorer(judge, cache, Runtime()), dict[str, object]()
    for texts in (trace_texts(), short_texts()):
        scores |= {key: asdict(score) for key, score in keyed_scores(texts, judge, scorer.score)}
        content = {"format_version": FORMAT_VERSION, "judge": judge.identity(), "scores": scores}
        (STORED_SCORES / f"{judge.name}.json").write_text(json.dumps(content, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    store_scores(builtin_judge(sys.argv[1]), Path(sys.argv[2]))
