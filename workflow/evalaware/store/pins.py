"""Answers that are looked up once, such as a model's commit, and kept in the cache."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evalaware.store.files import write_json
from evalaware.store.keys import key_of

FORMAT_VERSION = 1


def remembered(cache: Path, question: Any, look_up: Callable[[], Any] | None) -> Any:
    """Return the stored answer to a question, or look it up and store it. Without `look_up` it may be None."""
    path = cache / "pins" / f"{key_of(question)}.json"
    try:
        return json.loads(path.read_bytes())["answer"]
    except (FileNotFoundError, ValueError):
        if look_up is None:
            return None
    answer = look_up()
    write_json(path, {"format_version": FORMAT_VERSION, "question": question, "answer": answer})
    return answer
