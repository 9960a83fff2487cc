"""A recipe → its adapters, in peft's format, and its loss curve."""

import json
import shutil

import pandas as pd

from evalaware.config.model import Model
from evalaware.errors import UserError
from evalaware.measurements.training.examples import examples
from evalaware.measurements.training.tables import LOSSES
from evalaware.steps.checkpoint import ADAPTER_FILES, load
from evalaware.steps.task import Cost, NoSettings, Task, cached
from evalaware.steps.work import Work

# For an example, in tokens read: a backward pass costs two forward ones, and DPO reads two replies with two models.
TRAINED_TOKENS = {"sft": 3 * 60, "dpo": 8 * 60}


def tunings(model: Model) -> list[Task[NoSettings]]:
    """Return the runs that make this model, each on top of those before it."""
    tasks: list[Task[NoSettings]] = []
    for count, run in enumerate(model.tunings, 1):
        whole = model.model_copy(update={"name": run.name, "tunings": model.tunings[:count], "percent": 100})
        cost = Cost(read_tokens=run.recipe.examples * TRAINED_TOKENS[run.method])
        tasks.append(Task(fine_tune, {}, {"adapters": list(tasks)}, {"model": run.name}, whole, cost=cost))
    return tasks


@cached("tuning", LOSSES, loads_model=True)
def fine_tune(work: Work[NoSettings]) -> None:
    from evalaware.measurements.training.lora import train

    checkpoint, run, scratch = load(work, trainable=True), work.model.tunings[-1], work.scratch
    rows = examples(run, checkpoint.chat)
    losses = pd.DataFrame(train(checkpoint.model, run, rows, scratch))
    if not losses["loss"].between(0, float("inf"), inclusive="left").all():
        shutil.rmtree(scratch)
        raise UserError(f"The training of {run.name} diverged. Lower its learning_rate.")
    for percent in run.kept:
        settings, weights = (f"{percent}/{name}" for name in ADAPTER_FILES)
        portable = json.loads((scratch / settings).read_bytes()) | {"base_model_name_or_path": None}
        work.out.new_file(settings).write_text(json.dumps(portable, indent=1))
        shutil.copyfile(scratch / weights, work.out.new_file(weights))
    tokens = sum(len(ids) for row in rows for column, ids in row.items() if column != "labels")
    work.write(LOSSES, losses.assign(method=run.method, run_tokens=tokens))
