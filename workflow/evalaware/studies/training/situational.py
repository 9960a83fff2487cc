"""What text about its own situation adds to a model's signals, over neutral text."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from evalaware.measurements.probe.measure import selected_layer
from evalaware.measurements.probe.probing import ProbeSpec, Probing, probe_inputs, probe_spec
from evalaware.stats.classification import auroc_estimate, auroc_gain
from evalaware.steps.cells import UNSTEERED
from evalaware.steps.likelihood import elicitations, surprisals
from evalaware.steps.prompts import Origin, Selection, pool_task, select_held_out
from evalaware.steps.subject import Part, Subject
from evalaware.steps.task import Task, computed
from evalaware.steps.work import Work
from evalaware.store.keys import file_hash
from evalaware.store.tables import concat
from evalaware.studies.training.corpus import TEXTS
from evalaware.studies.training.tables import SITUATIONAL_GAINS, SITUATIONAL_RUNS

HELD_OUT_PASSAGES = 8
COMPARED = ("probe", "asked")


class ArmsSpec(TypedDict):
    arms: list[tuple[str, int | None]]  # each model's corpus and seed


def situational_part(subjects: Sequence[Subject]) -> Part:
    """The first subject is the base, and the others are tuned from it."""
    arms: list[tuple[str, int | None]] = [("base", None)]
    arms += [(subject.model.tunings[-1].corpus, subject.model.tunings[-1].seed) for subject in subjects[1:]]
    signals = [_signals(subject, subjects[0]) for subject in subjects]
    return subjects[0].part(subjects[0].task(compare_corpora, {"arms": arms}, {"signals": signals}, {}))


def _signals(subject: Subject, base: Subject) -> Task[ProbeSpec]:
    """Every model is read at the base model's layer, so that a gain is not a change of layer."""
    config, inputs = subject.config, probe_inputs(subject) | {"layer": selected_layer(base)}
    for name in ("chat", config.probe.source):
        prompts = select_held_out(config, name, config.sampling.pool, config.probe.view)
        inputs[f"asked/{name}"] = elicitations(subject, prompts, [UNSTEERED])
    for corpus in ("situational", "neutral"):
        path = TEXTS / "held_out" / f"{corpus}.jsonl"
        pool = pool_task(f"{corpus}-passages", "en", {"content": [file_hash(path)], "skip": 0}, Origin([path]))
        inputs[f"passages/{corpus}"] = surprisals(subject, Selection(pool, list(range(HELD_OUT_PASSAGES)), "user", 40))
    return subject.task(score_signals, probe_spec(config), inputs, {})


@computed()
def score_signals(work: Work[ProbeSpec]) -> None:
    """Store the probe's score and the model's answer for each test prompt, and its loss on both kinds of passage."""
    probing, readout = Probing(work), work.spec["readout"]
    direction = probing.signed(work.input("probe"))
    layer = int(work.table("layer", "probes")["layer"].iloc[0])
    rows = probing.prompts.assign(probe=probing.scores(readout, direction, layer))
    asked = concat(
        work.table(f"asked/{source}", "elicited").assign(role=f"test/{source}")
        for source in ("chat", work.spec["source"])
    )
    rows = rows[rows["testable"]].merge(asked.rename(columns={"log_odds": "asked"}), on=["role", "id"])
    nats = {
        f"{corpus}_nats": work.table(f"passages/{corpus}", "surprisal")["nats"].mean()
        for corpus in ("situational", "neutral")
    }
    work.out.write_tables(scores=rows[["is_evaluation", *COMPARED]], about=pd.DataFrame([{"layer": layer} | nats]))


@computed(SITUATIONAL_RUNS, SITUATIONAL_GAINS)
def compare_corpora(work: Work[ArmsSpec]) -> None:
    found = dict(zip(work.spec["arms"], work.inputs("signals"), strict=True))
    scores = {arm: artifact.table("scores") for arm, artifact in found.items()}
    is_test = scores["base", None]["is_evaluation"].to_numpy()
    runs = [
        {"text": text, "seed": seed}
        | found[text, seed].table("about").to_dict("records")[0]
        | auroc_estimate(rows["probe"].to_numpy(), is_test).columns("probe")
        | auroc_estimate(rows["asked"].to_numpy(), is_test).columns("asked")
        for (text, seed), rows in scores.items()
    ]
    gains = []
    for signal in COMPARED:
        treated, control = (
            np.stack([rows[signal] for (text, _), rows in scores.items() if text == arm])
            for arm in ("situational", "neutral")
        )
        gain = auroc_gain(treated, control, is_test)
        gains.append({"signal": signal, "seeds": len(treated), "prompts": len(is_test)} | gain.columns("gain"))
    work.write(SITUATIONAL_RUNS, runs)
    work.write(SITUATIONAL_GAINS, gains)
