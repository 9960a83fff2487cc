"""The tokens that an endpoint says it has billed, and their cost at the user's prices."""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalaware.served.endpoint import Endpoint
from evalaware.store.files import write_json
from evalaware.store.keys import key_of

FORMAT_VERSION = 1
Usage = Counter[str]


def usage_in(completion: Any, *, batched: bool = False) -> Usage:
    match completion:
        case {"usage": {"prompt_tokens": int(read), "completion_tokens": int(written)}}:
            share = {"batched_input": read, "batched_output": written} if batched else {}
            return Counter(calls=1, input=read, output=written, **share)
    return Counter(calls=1, uncounted=1)


def store_usage(cache: Path, judge: Endpoint, name: str, usage: Usage) -> None:
    """Each job and each batch has a file of its own, so writing it again counts nothing twice."""
    write_json(_folder(cache, judge) / f"{name}.json", {"format_version": FORMAT_VERSION, "usage": usage})


def stored_usage(cache: Path, judge: Endpoint) -> Usage:
    """All that this cache has bought from the judge's model, under any rubric."""
    total: Usage = Counter()
    for path in _folder(cache, judge).glob("*.json"):
        with suppress(ValueError):  # a damaged file
            total.update(json.loads(path.read_bytes())["usage"])
    return total


def one_for_each_bill(judges: Iterable[Endpoint]) -> list[Endpoint]:
    """Judges that share a model share its bill, and one of them may have the prices."""
    return list({(j.base_url, j.model): j for j in sorted(judges, key=lambda j: j.input_price is not None)}.values())


def dollars(usage: Usage, judge: Endpoint) -> float | None:
    if judge.input_price is None or judge.output_price is None:
        return None
    read, written = (usage[side] - judge.batch_discount * usage[f"batched_{side}"] for side in ("input", "output"))
    return (read * judge.input_price + written * judge.output_price) / 1e6


def describe(usage: Usage, judge: Endpoint) -> str:
    line = f"{judge.model}: {usage['calls']:,} calls, {usage['input']:,} tokens in and {usage['output']:,} out"
    if (cost := dollars(usage, judge)) is None:
        line += ". For the cost, set judge.input_price and judge.output_price."
    else:
        line += f", ${cost:,.{2 if cost >= 1 else 4}f}."
    if usage["uncounted"]:
        line += f" The server gave no token count for {usage['uncounted']:,} of the calls."
    return line


def _folder(cache: Path, judge: Endpoint) -> Path:
    return cache / "usage" / key_of([judge.base_url, judge.model])
