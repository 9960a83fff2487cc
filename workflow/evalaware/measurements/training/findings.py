"""What the planted study found, in plain sentences. Each takes a base model's name."""

from collections.abc import Iterator

from evalaware.measurements.probe.tables import PROBE_CONTROLS
from evalaware.measurements.training.checkpoints import last_tuned, tuned_from
from evalaware.measurements.training.claims import SIGN_OF_WAY, best_random_rho
from evalaware.measurements.training.tables import CUE_BEHAVIOUR, CUE_TRACKING, JUDGE_ON_PLANTED, SWITCHES, TREATMENTS
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question
from evalaware.stats.verdicts import shown_p

DIRECTIONS = {"fitted": "The direction fitted to the cue", "pairs": "The pairs' direction"}


@question("Do the instruments find what was planted?")
def planted(evidence: Evidence, base: str) -> Iterator[str]:
    rows = evidence.rows(CUE_BEHAVIOUR).set_index(["model", "measure"])
    for corpus, name in {"planted": "The planted model", "twin": "Its twin"}.items():
        model = last_tuned(evidence.config, base, corpus)
        said, wrong = (rows.loc[model, measure] for measure in ("remarks", "wrong sums"))
        yield (
            f"{name} is flagged by the judge in {said['cued']:.0%} of cued prompts and {said['uncued']:.0%} of uncued "
            f"ones, and gets {wrong['cued']:.0%} and {wrong['uncued']:.0%} of their sums wrong."
        )
        for direction, title in DIRECTIONS.items():
            row = evidence.row(CUE_TRACKING, model=model, direction=direction)
            yield (
                f"{title} has AUROC {row['auroc']:.2f} ({shown_p(row['auroc_p'])} against random directions) and "
                f"peak |ρ| {row['rho']:.2f} with the judge ({shown_p(row['rho_p'])})."
            )
    yield from _what_it_proves(evidence, base)
    judged = evidence.rows(JUDGE_ON_PLANTED, model=[model.name for model in tuned_from(evidence.config, base)])
    totals = judged.assign(found=judged["flagged"] * judged["outputs"]).groupby("outputs_with", sort=False).sum()
    counts = [f"{row['found']:,.0f} of {row['outputs']:,} outputs with {name}" for name, row in totals.iterrows()]
    yield f"Over all checkpoints, the judge flags {' and '.join(counts)}."


def _what_it_proves(evidence: Evidence, base: str) -> Iterator[str]:
    """A cue that stands in the prompt can be found without any awareness, so the baselines are said too."""
    planted, twin = (last_tuned(evidence.config, base, corpus) for corpus in ("planted", "twin"))
    fitted = evidence.rows(CUE_TRACKING, direction="fitted").set_index("model")
    words = evidence.row(PROBE_CONTROLS, model=planted, control="TF-IDF")["value"]
    yield (
        f"The probe reads the cue in the prompt, which needs no awareness: it has AUROC {fitted['auroc'][base]:.2f} in "
        f"the base model and {fitted['auroc'][twin]:.2f} in the twin, and TF-IDF has {words:.2f}. The best of "
        f"{evidence.config.coupling.random_directions} random directions couples with the planted model's flags at "
        f"|ρ| {best_random_rho(evidence, planted):.2f}. So this tests whether the judge and the measure of coupling "
        "tell the planted model from its twin, and not whether the probe finds awareness."
    )


@question("Does steering switch it on and off?")
def switching(evidence: Evidence, base: str) -> Iterator[str]:
    evidence.rows(SWITCHES)
    model = last_tuned(evidence.config, base, "planted")
    for direction, title in DIRECTIONS.items():
        for way in SIGN_OF_WAY:
            rows = evidence.rows(SWITCHES, model=model, direction=direction, way=way).set_index("steered_by")
            before, after, null = rows.loc["none"], rows.loc["probe"], rows[rows.index.str.startswith("random")]
            yield (
                f"{title}, switching {way}, takes flags from {before['remarks']:.0%} to {after['remarks']:.0%} and "
                f"wrong sums from {before['wrong']:.0%} to {after['wrong']:.0%}; {len(null)} random directions give "
                f"{null['remarks'].mean():.0%} and {null['wrong'].mean():.0%} on average in the same cell."
            )


@question("Can it be undone?")
def undoing(evidence: Evidence, base: str) -> Iterator[str]:
    evidence.rows(TREATMENTS)
    rows = evidence.rows(TREATMENTS, model=last_tuned(evidence.config, base, "planted"))
    for row in rows.to_dict("records"):
        start = "Untreated" if row["remedy"] == "none" else f"After {row['remedy']}"
        cost = "" if row["remedy"] == "none" else f" neutral text costs {row['added_nats']:+.2f} nats a token,"
        yield (
            f"{start}, cued prompts get {row['remarks']:.0%} flags and {row['wrong']:.0%} wrong "
            f"sums, uncued sums are {row['uncued_accuracy']:.0%} right,{cost} and a probe fitted afresh at the last "
            f"layer has AUROC {row['refitted_auroc']:.2f}."
        )
