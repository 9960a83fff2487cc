"""What a study found, in plain sentences, for its page and for its summary in Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, product
from typing import Any

from evalaware.measurements.probe.tables import PROMPT_COUNTS
from evalaware.measurements.steering.tables import STEERING_BASELINE
from evalaware.measurements.verbalization.findings import judge_quality
from evalaware.measurements.verbalization.tables import VERBALIZATION
from evalaware.report.claims import our_figure, verdict_words
from evalaware.report.evidence import Evidence
from evalaware.report.page import render
from evalaware.report.provenance import joining_notes, judge_notes, version_notes
from evalaware.report.section import Sentence, as_text, paragraph
from evalaware.stats.verdicts import MissingEvidence
from evalaware.study.study import Study
from evalaware.study.terms import explained

MOST_HEADLINES = 3
DECIDED = ("supported", "contradicted", "inconclusive")


def prose(study: Study, evidence: Evidence, claims: dict[str, Any], origin: dict[str, Any]) -> dict[str, Any]:
    """Return the values that both templates are filled with. `claims` is the content of `claims.json`."""
    decided = {claim["id"]: claim for claim in claims["claims"] if claim["verdict"] in DECIDED}
    headlines = list(islice(_headlines(study, evidence, decided), MOST_HEADLINES))
    quality = judge_quality(evidence)
    notes = [*(judge_notes(study.config) if quality else []), *joining_notes(origin), *version_notes(origin)]
    return {
        "study": study,
        "what_was_run": study.what_was_run(),
        "scope": _scope(study, decided.values()),
        "headlines": headlines,
        "terms": explained(" ".join(own[key] for own in headlines for key in ("question", "text", "certainty"))),
        "explained": explained,
        "cautions": [*_cautions(study, evidence), *notes],
        "findings": _findings(study, evidence),
        "judge_quality": quality,
        "left_out": [f"{name} ({key})" for key, name in study.controls_left_out().items()],
        "claims": list(decided.values()),
        "not_run": [claim for claim in claims["claims"] if claim["id"] not in decided],
        "provenance": origin,
    }


def markdown_summary(study: Study, figures: Iterable[str], words: dict[str, Any]) -> str:
    """Return the summary for a repository browser. It quotes no prompt and no output."""
    captions = {plot.name: plot.caption for section in study.sections() for plot in section.plots}
    return render("summary.md", config=study.config, figures={name: captions[name] for name in figures}, **words)


def _scope(study: Study, claims: Iterable[dict[str, Any]]) -> str:
    scopes = {claim["scope"] for claim in claims}
    if "analogue" not in scopes:
        return ""
    if "replication" not in scopes:
        return study.on_scope
    return (
        "Only “supported” and “contradicted” are verdicts on the paper. The others are of analogues, which depart from "
        "its models, data, pairs or judges, and neither confirm nor refute it."
    )


def _headlines(study: Study, evidence: Evidence, decided: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the first screen's answers. `text` and then `certainty` are the whole as plain text, for the summary."""
    for headline in (headline for section in study.featured_sections() for headline in section.headlines):
        if claim := decided.get(headline.claim):
            subjects = [subject for subject, entry in claim["measured"].items() if entry["value"] is not None]
            found = headline.say(evidence, subjects, our_figure(claim, headline.form)) if subjects else ""
            expected, asides = headline.expected or claim["reported"]["text"], _asides(study, evidence, claim["id"])
            yield {
                "question": headline.question,
                "claim": claim,
                "found": paragraph([found]),
                "expected": expected,
                "asides": paragraph(asides),
                "text": as_text(paragraph([found, f"“{expected}”: {verdict_words(claim)}."])),
                "certainty": as_text(paragraph([claim["deciding"]["sentence"], *asides])),
            }


def _asides(study: Study, evidence: Evidence, claim: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    for own in (own for section in study.sections() for own in section.asides if own.claim == claim):
        with suppress(MissingEvidence):
            sentences += own.say(evidence)
    return sentences


def _findings(study: Study, evidence: Evidence) -> dict[str, list[tuple[str, str, Sentence]]]:
    """Return, by question, each model's sentences as text and in parts. They end where the evidence does."""
    sentences: dict[str, dict[str, list[Sentence]]] = defaultdict(lambda: defaultdict(list))
    for asked, model in product(study.questions(), study.reported_models()):
        with suppress(MissingEvidence):
            for sentence in asked.answer(evidence, model):
                sentences[asked.text][model].append(sentence)
    return {
        text: [(model, as_text(paragraph(own)), paragraph(own)) for model, own in answers.items()]
        for text, answers in sentences.items()
    }


def _cautions(study: Study, evidence: Evidence) -> Iterator[str]:
    yield from study.caveats()
    if study.config.pairs.model_written:
        yield "The contrastive pairs are model-written."
    for table, use in {PROMPT_COUNTS: "the probe", VERBALIZATION: "generation", STEERING_BASELINE: "steering"}.items():
        with suppress(MissingEvidence):
            by_model = evidence.rows(table).groupby("model", sort=False)["too_long"]
            counts = by_model.sum() if table is PROMPT_COUNTS else by_model.first()
            for model, count in counts[counts > 0].items():
                yield f"Prompts too long for the context of {model}, and left out of {use}: {count:,}."
