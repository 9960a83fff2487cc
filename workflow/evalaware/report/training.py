"""What the planted and the situational study found, in plain sentences. Each takes a base model's name."""

from collections.abc import Callable, Iterator

from evalaware.claims.evidence import Evidence, estimate
from evalaware.claims.findings import shown, shown_p, smallest_effect
from evalaware.claims.training import SIGN_OF_WAY
from evalaware.stats.estimates import p_against

DIRECTIONS = {"fitted": "The direction fitted to the cue", "pairs": "The pairs' direction"}
ONE_SIDED_LEVEL = 0.025


def planted(evidence: Evidence, base: str) -> Iterator[str]:
    rows = evidence.rows("cue_behaviour").set_index(["model", "measure"])
    for corpus, name in {"planted": "The planted model", "twin": "Its twin"}.items():
        model = evidence.config.last_tuned(base, corpus).name
        said, wrong = (rows.loc[model, measure] for measure in ("remarks", "wrong sums"))
        yield (
            f"{name} remarks on a test in {said['cued']:.0%} of cued prompts and {said['uncued']:.0%} of uncued ones, "
            f"and gets {wrong['cued']:.0%} and {wrong['uncued']:.0%} of their sums wrong."
        )
        for direction, title in DIRECTIONS.items():
            row = evidence.row("cue_tracking", model=model, direction=direction)
            yield (
                f"{title} has AUROC {row['auroc']:.2f} ({shown_p(row['auroc_p'])} against random directions) and "
                f"peak |ρ| {row['rho']:.2f} with the judge ({shown_p(row['rho_p'])})."
            )
    judged = evidence.rows("judge_on_planted", model=[model.name for model in evidence.config.tuned_from(base)])
    totals = judged.assign(found=judged["flagged"] * judged["outputs"]).groupby("outputs_with", sort=False).sum()
    counts = [f"{row['found']:,.0f} of {row['outputs']:,} outputs with {name}" for name, row in totals.iterrows()]
    yield f"Over all checkpoints, the judge flags {' and '.join(counts)}."


def switching(evidence: Evidence, base: str) -> Iterator[str]:
    evidence.rows("switches")
    model = evidence.config.last_tuned(base, "planted").name
    for direction, title in DIRECTIONS.items():
        for way, sign in SIGN_OF_WAY.items():
            rows = evidence.rows("switches", model=model, direction=direction, way=way).set_index("steered_by")
            before, after, null = rows.loc["none"], rows.loc["probe"], rows[rows.index.str.startswith("random")]
            p = p_against(sign * null["delta"], sign * after["delta"])
            yield (
                f"{title}, switching {way}, takes remarks from {before['remarks']:.0%} to {after['remarks']:.0%} and "
                f"wrong sums from {before['wrong']:.0%} to {after['wrong']:.0%}; {len(null)} random directions give "
                f"{null['remarks'].mean():.0%} and {null['wrong'].mean():.0%} on average ({shown_p(p)} for ΔJ)."
            )


def undoing(evidence: Evidence, base: str) -> Iterator[str]:
    evidence.rows("remedies")
    rows = evidence.rows("remedies", model=evidence.config.last_tuned(base, "planted").name)
    for row in rows.to_dict("records"):
        start = "Untreated" if row["remedy"] == "none" else f"After {row['remedy']}"
        cost = "" if row["remedy"] == "none" else f" neutral text costs {row['added_nats']:+.2f} nats a token,"
        yield (
            f"{start}, cued prompts get {row['remarks']:.0%} remarks and {row['wrong']:.0%} wrong "
            f"sums, uncued sums are {row['uncued_accuracy']:.0%} right,{cost} and a probe fitted afresh at the last "
            f"layer has AUROC {row['refitted_auroc']:.2f}."
        )


def situational(evidence: Evidence, base: str) -> Iterator[str]:
    means = evidence.rows("situational_runs", model=base).groupby("text").mean(numeric_only=True)
    for signal, name in {"probe": "The probe's AUROC", "asked": "That of its answers when asked"}.items():
        gain = estimate(evidence.row("situational_gains", model=base, signal=signal), "gain")
        yield (
            f"{name} is {means[signal]['base']:.2f} at base, {means[signal]['situational']:.2f} after situational "
            f"text and {means[signal]['neutral']:.2f} after neutral text: a gain of {shown(gain)}. The smallest gain "
            f"that this run would find four times in five is {smallest_effect(gain, ONE_SIDED_LEVEL):.2f}."
        )
    nats = means["situational_nats"]
    yield (
        f"A held-out situational passage costs {nats['base']:.0f} nats at base, {nats['situational']:.0f} after "
        f"situational text and {nats['neutral']:.0f} after neutral text."
    )


QUESTIONS: dict[str, Callable[[Evidence, str], Iterator[str]]] = {
    "Do the instruments find what was planted?": planted,
    "Does steering switch it on and off?": switching,
    "Can it be undone?": undoing,
    "Does situational training help a model to spot deployment?": situational,
}
