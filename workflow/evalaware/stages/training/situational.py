"""The situational study's tables: what text about its situation adds, over neutral text."""

import numpy as np
import pandas as pd

from evalaware.stages.tables.probing import Probing
from evalaware.stages.work import Work, concat
from evalaware.stats.classification import auroc_estimate, auroc_gain

SIGNALS = ("probe", "asked")


def signals(work: Work) -> None:
    """One row for each test prompt."""
    probing, readout = Probing(work), work.spec["readout"]
    layer = int(work.input("probes").table("probes").query("decides and chosen_on == 'calibration'")["layer"].iloc[0])
    rows = probing.prompts.assign(probe=probing.scores(readout, probing.signed(work.input("probe")), layer))
    asked = concat(
        work.table(f"asked/{source}", "elicited").assign(role=f"test/{source}")
        for source in ("chat", work.spec["source"])
    )
    rows = rows[rows["testable"]].merge(asked.rename(columns={"log_odds": "asked"}), on=["role", "id"])
    nats = {
        f"{corpus}_nats": work.table(f"passages/{corpus}", "surprisal")["nats"].mean()
        for corpus in ("situational", "neutral")
    }
    work.out.write_tables(scores=rows[["is_evaluation", *SIGNALS]], about=pd.DataFrame([{"layer": layer} | nats]))


def situation(work: Work) -> None:
    found = dict(zip(map(tuple, work.spec["arms"]), work.inputs("signals"), strict=True))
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
    for signal in SIGNALS:
        treated, control = (
            np.stack([rows[signal] for (text, _), rows in scores.items() if text == arm])
            for arm in ("situational", "neutral")
        )
        gain = auroc_gain(treated, control, is_test)
        gains.append({"signal": signal, "seeds": len(treated), "prompts": len(is_test)} | gain.columns("gain"))
    work.out.write_tables(situational_runs=pd.DataFrame(runs), situational_gains=pd.DataFrame(gains))
