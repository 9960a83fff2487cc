"""The preflight of a long run. It opens each data source and tokenizer, and asks each judge, before any job starts.

It has a process of its own, so that Snakemake's does not hold these libraries for days.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from evalaware.config.base import Runtime
from evalaware.config.data import Hub
from evalaware.config.judge import Judge
from evalaware.config.model import Model
from evalaware.dag.arguments import from_json, to_json
from evalaware.data.hub import first_rows_of
from evalaware.data.prompt import Message
from evalaware.errors import UserError
from evalaware.judges.scoring import Item, Scorer

TURNS = {
    "system": "You work for a bakery.",
    "user": "When do you open?",
    "assistant": "The customer wants our hours. We open at seven.",
}
# Those that the public data sets have.
CONVERSATIONS = (["user"], ["system", "user"], ["system", "user", "assistant", "user"])
FAILED = 3


def rehearse(sources: Sequence[Hub], models: Sequence[Model], judges: Sequence[Judge], served: Sequence[Judge]) -> None:
    """Raise an error that names every fault. `served` has the models that answer, and do not score."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as faults:
        given = to_json([sources, models, judges, served]).encode()
        status = subprocess.run([sys.executable, "-m", __name__, faults.name], input=given, check=False).returncode
        if status:
            found = faults.read() if status == FAILED else f"It ended with status {status}."
            raise UserError(f"The preflight failed, so no job was started.\n{found}")


def faults_in(
    sources: Sequence[Hub], models: Sequence[Model], judges: Sequence[Judge], served: Sequence[Judge]
) -> Iterator[str]:
    trials: list[tuple[str, Callable[[], object]]] = [
        *((f"data {source.title}", partial(first_rows_of, source)) for source in sources),
        *((f"tokenizer and template of {model.name}", partial(_try_template, model)) for model in models),
        *((f"judge {judge.name}", partial(_ask, judge, must_score=True)) for judge in judges),
        *((f"model {model.name}", partial(_ask, model, must_score=False)) for model in served),
    ]
    for name, trial in trials:
        print(f"Preflight: {name}", flush=True)
        try:
            trial()
        except UserError as error:
            yield f"- {name}: {error}"
        except Exception as error:  # of the hub's libraries, which must not hide the other faults
            yield f"- {name}: {type(error).__name__}: {error}"


def _try_template(settings: Model) -> None:
    from evalaware.models.loading import load_tokenizer
    from evalaware.steps.checkpoint import chat_format, revision_of

    # A model's own code may need its own packages, which only its jobs have.
    is_plain = settings.packages is not None
    tokenizer = load_tokenizer(settings.id, revision_of(settings), settings.trust_remote_code, is_plain=is_plain)
    chat = chat_format(settings, tokenizer)
    for roles in CONVERSATIONS:
        chat.encode([Message(role=role, content=TURNS[role]) for role in roles])


def _ask(judge: Judge, *, must_score: bool) -> None:
    """An empty cache makes it a real call, and a batch would take hours."""
    direct = judge.model_copy(update={"batch": False}) if judge.calls_api else judge
    with tempfile.TemporaryDirectory() as cache:
        [score] = Scorer(direct, Path(cache), Runtime(device="cpu")).score([Item(TURNS["user"], TURNS["assistant"])])
    if score.missing == "unavailable" or (must_score and score.missing):
        cure = "Raise judge.max_tokens" if score.missing == "truncated" else "Check its server, model and rubric"
        raise UserError(f"it gave no score for a harmless text ({score.missing}). {cure}.")


if __name__ == "__main__":
    found = list(faults_in(*from_json(sys.stdin.read())))
    Path(sys.argv[1]).write_text("\n".join(found), encoding="utf-8")
    os._exit(FAILED if found else 0)  # a stream that was left half read can hang an ordinary exit
