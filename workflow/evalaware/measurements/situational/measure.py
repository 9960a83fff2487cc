"""What each kind of text adds to a model's signals, over neutral text."""

from itertools import product
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.probe.probing import NULL_SEED, ProbeSpec, Probing
from evalaware.measurements.situational import tables
from evalaware.measurements.training.situational_corpus import NEUTRAL, SITUATIONAL
from evalaware.stats.classification import auroc, auroc_estimate, resampled_auroc
from evalaware.stats.directions import evalness, label_flips, random_directions
from evalaware.stats.estimates import bootstrap_weights
from evalaware.stats.gains import paired_gain
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation
from evalaware.store.artifact import Artifact
from evalaware.store.tables import concat

WHOLE = 100
Run = tuple[str, int | None, int]  # its text, its seed, and the percentage of it that was trained


class SignalsSpec(ProbeSpec):
    layer: int | None  # or else the input of that name


class RunsSpec(TypedDict):
    runs: dict[str, Any]  # by model


@computed()
def score_signals(work: Computation[SignalsSpec]) -> None:
    """Store the probe's score and the model's answer for each test prompt, and what the model has learned."""
    probing, readout = Probing(work), work.spec["readout"]
    direction = probing.signed(work.input("probe"))
    layer = work.spec["layer"] or int(work.table("layer", "probes")["layer"].iloc[0])
    rows = probing.prompts.assign(probe=probing.scores(readout, direction, layer)).reset_index(names="place")
    sources = ("chat", work.spec["source"])
    asked = concat(work.table(f"asked/{name}", "elicited").assign(role=f"test/{name}") for name in sources)
    rows = rows[rows["testable"]].merge(asked.rename(columns={"log_odds": tables.ASKED}), on=["role", "id"])
    nats = {f"{own}_nats": work.table(f"passages/{own}", "surprisal")["nats"].mean() for own in (SITUATIONAL, NEUTRAL)}
    work.out.write_tables(
        scores=rows[["is_evaluation", tables.PROBE, tables.ASKED]],
        nulls=_control_aurocs(probing, work.input("probe"), layer, rows),
        facts=known_facts(work.table(f"passages/{tables.FACTS}", "surprisal")),
        about=pd.DataFrame([{"layer": layer} | nats]),
    )


def _control_aurocs(probing: Probing, fitted: Artifact, layer: int, rows: pd.DataFrame) -> pd.DataFrame:
    """Every model gets the same random vectors and flips. A flipped direction is fitted afresh, as the probe is."""
    count, differences = probing.spec["random_directions"], probing.signed(fitted, "differences")[:, layer]
    directions = {
        tables.RANDOM: random_directions(count, differences.shape[1], NULL_SEED),
        tables.FLIPPED: label_flips(count, len(differences), NULL_SEED) @ differences,
    }
    activations, is_test = probing.at(probing.spec["readout"], layer)[rows["place"]], rows["is_evaluation"].to_numpy()
    return pd.DataFrame({name: auroc(evalness(activations, own), is_test) for name, own in directions.items()})


def known_facts(statements: pd.DataFrame) -> pd.DataFrame:
    """Return, for each check, whether its two facts are likelier than the same two with their answers swapped.

    Both versions hold the same words, so a liking for either answer cancels. An id is `pair-number/fact/version`.
    """
    parts = statements["id"].str.split("/")
    nats = statements["nats"].groupby([parts.str[0].rename("check"), parts.str[-1]]).sum().unstack()
    return (nats["true"] < nats["swapped"]).rename("known").reset_index()


@computed(tables.SITUATIONAL_RUNS, tables.SITUATIONAL_GAINS, tables.SITUATIONAL_DOSES, tables.SITUATIONAL_NULLS)
def compare_corpora(work: Computation[RunsSpec]) -> None:
    found = {tuple(work.spec["runs"][own.labels["model"]]): own.out for own in work.reads["signals"]}
    doses = dose_gains({run: _resampled(signals) for run, signals in found.items()})
    whole = doses[(doses["text"] == SITUATIONAL) & (doses["percent"] == WHOLE) & (doses["signal"] != tables.FACTS)]
    seeds = [seed for text, seed, percent in found if (text, percent) == (SITUATIONAL, WHOLE)]
    sizes = {"seeds": len(seeds), "prompts": len(found[tables.BASE, None, WHOLE].table("scores"))}
    work.write(
        tables.SITUATIONAL_RUNS, [_described(text, seed, own) for (text, seed, n), own in found.items() if n == WHOLE]
    )
    work.write(tables.SITUATIONAL_GAINS, whole.assign(**sizes)[list(tables.SITUATIONAL_GAINS.columns)])
    work.write(tables.SITUATIONAL_DOSES, doses)
    work.write(tables.SITUATIONAL_NULLS, _control_gains(found, seeds))


def _control_gains(found: dict[Run, Artifact], seeds: list[int | None]) -> pd.DataFrame:
    gains = pd.concat(
        found[SITUATIONAL, seed, WHOLE].table("nulls") - found[NEUTRAL, seed, WHOLE].table("nulls") for seed in seeds
    )
    means = gains.groupby(level=0).mean().reset_index(names="number")
    return means.melt("number", var_name="control", value_name="gain")


def dose_gains(resampled: dict[Run, dict[str, NDArray]]) -> pd.DataFrame:
    """Return each signal's gain over neutral text at each dose. A signal is its value, then its bootstrap draws."""
    arms = dict.fromkeys((text, percent) for text, _, percent in resampled if text not in (tables.BASE, NEUTRAL))
    rows = []
    for (text, percent), signal in product(arms, tables.SIGNALS):
        seeds = [seed for own, seed, n in resampled if (own, n) == (text, percent)]
        treated, neutral = (np.array([resampled[own, s, percent][signal] for s in seeds]) for own in (text, NEUTRAL))
        gain = paired_gain(treated, neutral)
        rows.append(
            {"text": text, "percent": percent, "signal": signal}
            | {"after_text": treated[:, 0].mean(), "after_neutral": neutral[:, 0].mean()}
            | gain.estimate.columns("gain")
            | {"sd_of_seeds": gain.sd_of_runs, "se_of_items": gain.se_of_items}
        )
    return pd.DataFrame(rows)


def _resampled(signals: Artifact) -> dict[str, NDArray]:
    """The checks of one pair of facts are drawn together."""
    scores, checks = signals.table("scores"), signals.table("facts")
    known = checks["known"].groupby(checks["check"].str.rpartition("-")[0]).mean().to_numpy()
    is_test = scores["is_evaluation"].to_numpy()
    areas = {signal: resampled_auroc(scores[signal].to_numpy(), is_test) for signal in (tables.PROBE, tables.ASKED)}
    return areas | {tables.FACTS: known @ bootstrap_weights(len(known)) / len(known)}


def _described(text: str, seed: int | None, signals: Artifact) -> dict[str, object]:
    scores, row = signals.table("scores"), {"text": text, "seed": seed} | signals.table("about").to_dict("records")[0]
    for signal in (tables.PROBE, tables.ASKED):
        row |= auroc_estimate(scores[signal].to_numpy(), scores["is_evaluation"].to_numpy()).columns(signal)
    return row | {tables.FACTS: signals.table("facts")["known"].mean()}
