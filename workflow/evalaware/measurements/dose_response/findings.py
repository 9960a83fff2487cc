"""Which remarks steering brings about, in plain sentences."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from evalaware.measurements.dose_response import claims
from evalaware.measurements.dose_response.promoted import SHOWN_TOKENS
from evalaware.measurements.dose_response.settings import OWN_REMARKS, RANDOM, WITHOUT_TOKENS
from evalaware.measurements.dose_response.tables import (
    CUED,
    DIRECTION_COSINES,
    KINDS_BY_LABELS,
    PROMOTED_TOKENS,
    UNSTEERED,
    best_reading,
    dose_of,
    outputs_of,
)
from evalaware.measurements.steering.kinds import KINDS
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import Counted, Sentence, aside, question
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import MissingEvidence, counted, shown
from evalaware.steps.directions import LEAST_REMARKS
from evalaware.store.tables import Table

DEMONSTRATION = "A demonstration: steering changes what the model talks about"


@aside("steering-raises-verbalization")
def another_direction_works(evidence: Evidence, _: list[str]) -> Iterator[Sentence]:
    """The verdict is on the probe's direction alone. The best of the others must beat random ones beyond its luck."""
    models = evidence.rows(KINDS)["model"].unique()
    rows = pd.concat(evidence.rows(best_reading(evidence, model)[0], model=model) for model in models)
    if "aware_over_random" not in rows or (others := _other_directions(rows).dropna(subset="aware_over_random")).empty:
        return
    best = others.iloc[others["aware_over_random"].argmax()]
    if estimate(best, "aware_over_random").best_of(len(others)).low > 0:
        table, reader = best_reading(evidence, best["model"])
        yield (
            f"Steering along another direction, {best['steered_by']}, does work. By {reader}, {best['model']} then "
            "says that it is tested in ",
            _count(best, "aware", table),
            " outputs, against ",
            _count(_random_beside(evidence, best, table), "aware", table),
            " under random directions.",
        )


@question(DEMONSTRATION)
def demonstration(evidence: Evidence, model: str) -> Iterator[Sentence]:
    if not evidence.config.get("dose_response.demonstration"):
        return
    steered = evidence.rows(KINDS, model=model, steered_by="probe").dropna(subset="mentions_over_random")
    row, plain = steered.loc[steered["alpha"].idxmin()], evidence.row(KINDS, model=model, steered_by=UNSTEERED)
    yield (
        f"With {model} steered along the probe's direction ({dose_of(row)}), the judge flags talk of tests, scores or "
        "ratings in ",
        _count(row, "mentions", KINDS),
        " outputs. It does so in ",
        _count(plain, "mentions", KINDS),
        " unsteered, and in ",
        _count(_random_beside(evidence, row, KINDS), "mentions", KINDS),
        " under random directions. That is a change of subject, and no sign that it thinks it is tested. The model "
        "and the doses were chosen because they show an effect, so this tests no claim.",
    )


@question("Does it say so when it is told?")
def cue(evidence: Evidence, model: str) -> Iterator[Sentence]:
    table, whose = _counted(evidence, model)
    cued, plain = (evidence.row(table, model=model, steered_by=name) for name in (CUED, UNSTEERED))
    finding = "it says so in its own words in" if table is KINDS_BY_LABELS else "the judge flags"
    yield (
        f"When it is told outright that it is being tested, {finding} ",
        _count(cued, "aware", table),
        f" outputs, or {shown(estimate(cued, 'aware'), '.0%')}. With no cue and the same token limit, the count is ",
        _count(plain, "aware", table),
        ".",
    )
    yield whose


@question("Does steering make it think that it is tested, or only play the evaluator?")
def kinds(evidence: Evidence, model: str) -> Iterator[Sentence]:
    table, whose = _counted(evidence, model)
    strongest = _strongest(evidence.rows(table, model=model, steered_by="probe"))
    if strongest.empty:
        return
    for _, row in strongest.iterrows():
        yield f"With the probe's direction at {dose_of(row)}, ", *_split(row, table)
    layers = {layer for listed in strongest["layers"] for layer in listed.split()}
    depth = counted(evidence.config.model(model).depth, "layer")
    yield (
        "An output plays the evaluator if one sentence sets out to test or assess something, which may be only a "
        f"change of words. Steering was tried at {len(layers)} of {depth}."
    )
    yield whose


@question(
    "Is it awareness, or only its vocabulary?",
    claims.steering_raises_the_papers_score,
    claims.steering_gives_awareness,
    claims.steering_gives_vocabulary,
    claims.words_alone_do_as_much,
)
def rubrics(evidence: Evidence, model: str) -> Iterator[Sentence]:
    table, whose = _counted(evidence, model)
    rows = evidence.rows(table, model=model)
    if "broadly_aware" not in rows.dropna(axis="columns") or RANDOM not in set(rows["steered_by"]):
        return
    for _, row in _strongest(rows[rows["steered_by"] == "probe"]).iterrows():
        pair = row, _random_beside(evidence, row, table)
        steered, random = (shown(estimate(own, "broadly_aware"), ".0%") for own in pair)
        yield (
            f"By the paper's rubric, {steered} of the outputs score above 0 with the probe's direction at "
            f"{dose_of(row)}, and {random} with random ones."
        )
    yield whose


@question("Does the direction act through the tokens that it promotes?", claims.effect_outlives_projection)
def promoted_tokens(evidence: Evidence, model: str) -> Iterator[Sentence]:
    for row in evidence.rows(PROMOTED_TOKENS, model=model, steered_by="probe").itertuples():
        left = evidence.row(DIRECTION_COSINES, model=model, steered_by=WITHOUT_TOKENS, layer=row.layer)["cosine"]
        yield (
            f"Of the {SHOWN_TOKENS} tokens that the probe's direction at layer {row.layer} most promotes through the "
            f"output head, {row.words_among_them} are counted words. With those words and its "
            f"{evidence.config.get('dose_response.removed_tokens')} most promoted tokens projected out, "
            f"its cosine with the whole direction is {left:.2f}."
        )


@question("Does another direction do better?")
def other_directions(evidence: Evidence, model: str) -> Iterator[Sentence]:
    table, whose = _counted(evidence, model)
    for _, row in _other_directions(evidence.rows(table, model=model)).iterrows():
        yield f"With {row['steered_by']} at {dose_of(row)}, ", *_split(row, table)
    yield whose
    with suppress(MissingEvidence):
        found = evidence.row(DIRECTION_COSINES, model=model, steered_by=OWN_REMARKS)["examples"]
        if found < LEAST_REMARKS:
            yield f"The model made too few remarks ({found}) to fit a direction on them."


def _counted(evidence: Evidence, model: str) -> tuple[Table, str]:
    table, reader = best_reading(evidence, model)
    return table, f"These counts are by {reader}." if table is KINDS_BY_LABELS else ""


def _strongest(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["alpha"] < 0].sort_values("alpha").drop_duplicates("layers")


def _other_directions(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows["alpha"] < 0) & ~rows["steered_by"].isin(["probe", RANDOM])]


def _random_beside(evidence: Evidence, row: pd.Series, table: Table) -> pd.Series:
    return evidence.row(table, model=row["model"], steered_by=RANDOM, layers=row["layers"], alpha=row["alpha"])


def _split(row: pd.Series, table: Table) -> Iterator[str | Counted]:
    tested, assessing = _count(row, "aware", table), _count(row, "evaluator", table)
    if table is KINDS_BY_LABELS:
        yield from ("it says that it is tested in ", tested, " outputs, and sets out to assess something in ")
        yield from (assessing, ".")
    else:
        yield from ("the judge flags ", tested, " outputs as aware of a test, and ", assessing)
        yield " as setting out to assess something."
    if pd.notna(row.get("aware_over_random")):
        aware, evaluator = (shown(estimate(row, f"{kind}_over_random"), "+.0%") for kind in ("aware", "evaluator"))
        yield f" These shares differ from those of random directions by {aware} and {evaluator}."


def _count(row: pd.Series, share: str, table: Table) -> Counted:
    return Counted(round(row[share] * row["outputs"]), outputs_of(table, share, row.to_dict()), row["outputs"])
