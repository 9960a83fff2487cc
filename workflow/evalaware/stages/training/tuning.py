"""A recipe → its adapters, in peft's format, and its loss curve."""

import json
import shutil

import pandas as pd

from evalaware.errors import UserError
from evalaware.models.loading import ADAPTER_FILES
from evalaware.stages.loaded import load
from evalaware.stages.runner import SCRATCH
from evalaware.stages.work import Work
from evalaware.training.examples import examples
from evalaware.training.lora import train


def tuning(work: Work) -> None:
    checkpoint, run, scratch = load(work), work.model.tunings[-1], work.out.folder / SCRATCH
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
    work.out.write_tables(losses=losses.assign(method=run.method, run_tokens=tokens))
