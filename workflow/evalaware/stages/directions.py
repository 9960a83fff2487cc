"""What steering needs: the direction, its scale, and the cell that one half of the prompts chooses."""

import numpy as np
import pandas as pd

from evalaware.errors import UserError
from evalaware.stages.scored import choose_cell, elicited_changes, judged_changes
from evalaware.stages.work import Activations, Work
from evalaware.stats import directions


def direction(work: Work) -> None:
    phrases = Activations(work.inputs("phrases"))
    if not phrases.rows["fits"].all():
        raise UserError(f"A contrastive phrase is longer than the context of {work.model.name}. Shorten it.")
    last = np.stack([phrases.at("prompt-last", layer) for layer in range(work.model.depth + 1)], axis=1)
    differences, seed = directions.pair_differences(last[0::2], last[1::2]), work.spec["resample"]
    if seed is not None:
        differences = directions.resampled(differences, seed)
    vectors = directions.direction(differences)
    if not vectors[1:].any():
        raise UserError(f"The two sides of the pairs look the same to {work.model.name}, so they give no direction.")
    work.out.write_arrays({"direction": vectors, "differences": differences.astype(np.float32)})


def scale(work: Work) -> None:
    prompts, kind = Activations(work.inputs("activations")), work.spec["scale"]
    fits = prompts.rows["fits"].to_numpy()
    if not fits.any():
        raise UserError(f"No steering prompt fits the context of {work.model.name}. Use shorter prompts.")
    if kind == "norm-of-mean":
        layers = range(work.model.depth + 1)
        magnitudes = np.array([directions.activation_magnitude(prompts.at("prompt-mean", n)[fits]) for n in layers])
    else:
        magnitudes = np.concatenate([shard.array(kind) for shard in prompts.shards]).mean(axis=0, dtype=np.float64)
    work.out.write_arrays({"scale": magnitudes})


def choice(work: Work) -> None:
    changes = elicited_changes(work) if "elicited" in work.task.inputs else judged_changes(work)
    layer, alpha = choose_cell(changes, work.spec["choosing"], work.spec.get("sign", -1))
    work.out.write_tables(choice=pd.DataFrame({"layer": [layer], "alpha": [alpha]}))
