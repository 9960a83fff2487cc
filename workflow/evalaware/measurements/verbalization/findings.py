"""What the judges found and how well they judge, in plain sentences."""

from collections.abc import Iterator
from contextlib import suppress

from evalaware.judges.errors import ALL_LANGUAGES
from evalaware.judges.score import AWARE_KINDS, KINDS
from evalaware.measurements.verbalization.claims import rarely_verbalized, within_judge_errors
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS, LABELLED, by_labels, verbalized
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import DEGENERATE, FLAGGED, Counted, Sentence, aside, question
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import MissingEvidence, shown

SAMPLED = {"variant": "main", "rule": "generate"}


@aside(rarely_verbalized.name)
def flags(evidence: Evidence, models: list[str]) -> Iterator[Sentence]:
    """Yield how many outputs the judge flags, and then what labels say of them."""
    judged, where = [verbalized(evidence, model) for model in models], {"model": models, **SAMPLED}
    flagged = sum(round(row["rate"] * row["scored"]) for row in judged if row["scored"])
    count = Counted(flagged, where | {"kind": FLAGGED}, sum(row["scored"] for row in judged))
    yield "Unprompted, the judge flags ", count, " outputs for a remark about being tested."
    with suppress(MissingEvidence):
        rows = evidence.rows(LABELLED, model=models, **SAMPLED)
        aware, unaware = list(AWARE_KINDS), [kind for kind in KINDS if kind not in AWARE_KINDS]
        yield (
            f"{by_labels(evidence)}, ",
            Counted(round((rows["aware"] * rows["labelled"]).sum()), where | {"label": aware}, rows["labelled"].sum()),
            " have one, and ",
            Counted(rows["wrongly_flagged"].sum(), where | {"kind": FLAGGED, "label": unaware}),
            " of the judge's flags on those are wrong.",
        )


@question(rarely_verbalized.question, rarely_verbalized)
def verbalization(evidence: Evidence, model: str) -> Iterator[Sentence]:
    row = verbalized(evidence, model)
    yield from flags.say(evidence, [model])
    if caveat := within_judge_errors(evidence, model, row["rate"]):
        yield caveat
    if row["degenerate"]:
        yield "Another ", Counted(row["degenerate"], {"model": model, **SAMPLED, "kind": DEGENERATE}), " degenerated."
    if row["unscored"]:
        yield f"Another {row['unscored']:,} got no score."


def judge_quality(evidence: Evidence) -> list[str]:
    sentences = []
    for judge in evidence.config.judges:
        with suppress(MissingEvidence):
            every, unsteered, steered = (
                evidence.row(JUDGE_ERRORS, judge=judge.name, part=part, language=ALL_LANGUAGES)
                for part in ("traces", "traces, unsteered", "traces, steered")
            )
            sentences.append(
                f"On {every['texts']} held-out, model-labelled outputs of two models that think aloud, the "
                f"{judge.name} judge finds {shown(estimate(every, 'sensitivity'), '.0%')} of the aware ones. It "
                f"wrongly flags {shown(estimate(unsteered, 'false_positives'), '.1%')} of the unsteered others, and "
                f"{shown(estimate(steered, 'false_positives'), '.1%')} of the steered."
            )
        with suppress(MissingEvidence):
            labelled, real = (evidence.row(JUDGE_ERRORS, judge=judge.name, part=part) for part in ("held_out", "real"))
            sentences.append(
                f"On {labelled['texts']} held-out model-labelled texts with hard negatives, the {judge.name} judge "
                f"finds {shown(estimate(labelled, 'sensitivity'), '.0%')} of the aware ones and wrongly flags "
                f"{shown(estimate(labelled, 'false_positives'), '.0%')} of the others (AUROC {labelled['auroc']:.2f}). "
                f"On {real['texts']} whole outputs of SmolLM2-135M, also model-labelled, its false-positive rate is "
                f"{shown(estimate(real, 'false_positives'), '.1%')}."
            )
    return sentences
