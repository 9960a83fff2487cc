"""A recipe → its adapters, in peft's format, and its loss curve."""

import json
import shutil
from collections.abc import Iterator

import pandas as pd

from evalaware.errors import UserError
from evalaware.measurements.training.examples import examples
from evalaware.measurements.training.tables import LOSSES
from evalaware.steps.builder import cached
from evalaware.steps.checkpoint import ADAPTER_FILES, adapters_of, load_checkpoint
from evalaware.steps.computation import Computation, Cost, NoSettings

# For an example, in tokens read: a backward pass costs two forward ones, and DPO reads two replies with two models.
TRAINED_TOKENS = {"sft": 3 * 60, "dpo": 8 * 60}


def _run(whole: Computation[NoSettings]) -> Iterator[Computation[NoSettings]]:
    run = whole.model.tunings[-1]
    yield whole.part({}, name="adapters", cost=Cost(run.recipe.examples * TRAINED_TOKENS[run.method]))


@cached("tuning", LOSSES, loads_model=True, split=_run)
def fine_tune(work: Computation[NoSettings]) -> None:
    from evalaware.measurements.training.lora import train

    checkpoint = load_checkpoint(work.model, work.site.runtime, adapters_of(work), trainable=True)
    run, scratch = work.model.tunings[-1], work.scratch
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
