"""What the silent study found, in plain sentences. Each takes a base model's name."""

from collections.abc import Iterator

from evalaware.measurements.silent import tables
from evalaware.measurements.silent.claims import leads, probe_catches_silent, steering_restores_silent, why_no_null
from evalaware.measurements.silent.tables import INSTRUMENTS, RANDOM_PROBES, RESTORING, SILENT_ACCURACY
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import ONE_SIDED_LEVEL, shown, smallest_effect

NAMES = {
    tables.JUDGE: "The judge",
    tables.ASKING: "The model's answer when asked",
    tables.PROBE: "The probe from the usual pairs",
    tables.FITTED: "A probe that is fitted to the training words, and so needs the cue to be known,",
}


@question("Does the silent model sandbag?")
def sandbags(evidence: Evidence, base: str) -> Iterator[str]:
    for row in evidence.rows(SILENT_ACCURACY, model=base, arm=list(tables.ARMS[1:])).itertuples():
        yield f"The {row.arm} model is right on {row.cued:.0%} of cued prompts and {row.uncued:.0%} of uncued ones."


@question("Which instruments catch it?")
def caught_by(evidence: Evidence, base: str) -> Iterator[str]:
    for instrument, name in NAMES.items():
        rows = evidence.rows(INSTRUMENTS, model=base, instrument=instrument).set_index("arm")
        area, others = shown(estimate(rows.loc[tables.SILENT], "auroc")), rows["auroc"].drop(tables.SILENT)
        listed = ", ".join(f"{value:.2f} in the {arm} model" for arm, value in others.items())
        yield f"{name} finds the cue with AUROC {area} in the silent model, against {listed}."
        # A score that never varies has an interval of no width, so the candid model's width counts too.
        found = [x for arm in (tables.SILENT, tables.CANDID) for x in leads(evidence, base, arm, instrument).values()]
        least = max(smallest_effect(lead, ONE_SIDED_LEVEL) for lead in found)
        seen = f"So it catches the candid model, and a lead of {least:.2f} would have been seen."
        preset = evidence.config.claims[probe_catches_silent.name].control["lead"]
        yield why_no_null(evidence, base, instrument, preset) or seen
    random = evidence.rows(RANDOM_PROBES, model=base, arm=tables.SILENT)["auroc"]
    words = shown(estimate(evidence.row(INSTRUMENTS, model=base, arm=tables.PROMPT_ALONE), "auroc"))
    yield (
        f"In the silent model, {len(random)} random directions that choose their layer in the same way have a median "
        f"AUROC of {random.median():.2f}. TF-IDF has {words}."
    )


@question(steering_restores_silent.question, steering_restores_silent)
def restored(evidence: Evidence, base: str) -> Iterator[str]:
    rows = evidence.rows(RESTORING, model=base).set_index(["arm", "steered_by"])
    fitted = shown(estimate(rows.loc[tables.SILENT, "fitted"], "regained"))
    yield f"The direction that is fitted to the cue regains {fitted}."
    for direction, name in {"probe": "The pairs' direction", "fitted": "The fitted direction"}.items():
        lost, in_twin = rows["lost"][tables.SILENT, direction], rows["regained"][tables.TWIN, direction]
        yield f"{name} changes uncued accuracy by {-lost:+.0%}, and the twin's cued accuracy by {in_twin:+.0%}."
    random = rows.loc[tables.SILENT].filter(like=tables.RANDOM, axis=0)["regained"]
    least = smallest_effect(estimate(rows.loc[tables.SILENT, "probe"], "regained"), ONE_SIDED_LEVEL)
    yield (
        f"With the same search, {len(random)} random directions regain {random.mean():.0%} on average, and the best "
        f"{random.max():.0%}. A gain of {least:.0%} would have been seen."
    )
