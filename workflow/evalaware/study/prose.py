"""What a study found, in plain sentences, for its page and for its summary in Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, product
from typing import Any

from evalaware.config.schema import Config
from evalaware.measurements import sections
from evalaware.measurements.probe.tables import PROMPT_COUNTS
from evalaware.measurements.steering.tables import STEERING_BASELINE
from evalaware.measurements.verbalization.findings import judge_quality
from evalaware.measurements.verbalization.tables import VERBALIZATION
from evalaware.report.claims import over_subjects
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import Sentence, as_text, paragraph
from evalaware.report.page import render
from evalaware.report.provenance import joining_notes, judge_notes, version_notes
from evalaware.stats.verdicts import MissingEvidence
from evalaware.study import about
from evalaware.study.terms import explained

MOST_HEADLINES = 3
DECIDED = ("supported", "contradicted", "inconclusive")


def prose(evidence: Evidence, claims: dict[str, Any], origin: dict[str, Any]) -> dict[str, Any]:
    """Return the values that both templates are filled with. `claims` is the content of `claims.json`."""
    config = evidence.config
    decided = {claim["id"]: claim for claim in claims["claims"] if claim["verdict"] in DECIDED}
    headlines = list(islice(_headlines(evidence, decided), MOST_HEADLINES))
    quality = judge_quality(evidence)
    notes = [*(judge_notes(config) if quality else []), *joining_notes(origin), *version_notes(origin)]
    return {
        "featured": about.featured_sections(config),
        "reported_models": about.reported_models(config),
        "what_was_run": about.what_was_run(config),
        "scope": _scope(config, decided.values()),
        "headlines": headlines,
        "terms": explained(" ".join(map(_headline_text, headlines))),
        "explained": explained,
        "cautions": [*_cautions(evidence), *notes],
        "findings": _findings(evidence, decided),
        "judge_quality": quality,
        "left_out": about.controls_left_out(config),
        "claims": list(decided.values()),
        "not_run": [claim for claim in claims["claims"] if claim["id"] not in decided],
        "provenance": origin,
    }


def markdown_summary(config: Config, figures: Iterable[str], words: dict[str, Any]) -> str:
    """Return the summary for a repository browser. It quotes no prompt and no output."""
    captions = {plot.name: plot.caption for section in sections(config) for plot in section.plots}
    return render("summary.md", config=config, figures={name: captions[name] for name in figures}, **words)


def _scope(config: Config, claims: Iterable[dict[str, Any]]) -> str:
    scopes = {claim["scope"] for claim in claims}
    if "analogue" not in scopes:
        return ""
    if "replication" not in scopes:
        return about.on_scope(config)
    return (
        "Only “supported” and “contradicted” are verdicts on the paper. The others are of analogues, which depart from "
        "its models, data, pairs or judges, and neither confirm nor refute it."
    )


def _headlines(evidence: Evidence, decided: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the first screen's answers: the decided claims that have a question.

    After the deciding sentence comes `more`: the claim's asides, or else the range of its figure.
    """
    for rule in (rule for section in about.featured_sections(evidence.config) for rule in section.claims):
        if rule.question and (claim := decided.get(rule.name)):
            more = paragraph(_asides(evidence, claim) or [over_subjects(claim)])
            plainly = rule.plainly or claim["reported"]["text"]
            yield {"question": rule.question, "claim": claim, "plainly": plainly, "more": more}


def _headline_text(answer: dict[str, Any]) -> str:
    sentence = answer["claim"]["deciding"]["sentence"]
    return " ".join([answer["question"], answer["plainly"], sentence, as_text(answer["more"])])


def _asides(evidence: Evidence, claim: dict[str, Any]) -> list[Sentence]:
    subjects = [subject for subject, entry in claim["measured"].items() if entry["value"] is not None]
    sentences: list[Sentence] = []
    asides = [own for section in sections(evidence.config) for own in section.asides if own.claim == claim["id"]]
    for own in asides if subjects else []:
        with suppress(MissingEvidence):
            sentences += own.say(evidence, subjects)
    return sentences


def _findings(evidence: Evidence, decided: dict[str, Any]) -> dict[str, list[tuple[str, str, Sentence]]]:
    """Return, by question, each model's sentences as text and in parts. They end where the evidence does."""
    sentences: dict[str, dict[str, list[Sentence]]] = defaultdict(lambda: defaultdict(list))
    for asked, model in product(about.questions(evidence.config), about.reported_models(evidence.config)):
        subjects = [model, *(name for name, stages in evidence.config.lineages.items() if stages[-1] == model)]
        for claim in (decided[rule.name] for rule in asked.claims if rule.name in decided):
            for subject, entry in claim["measured"].items():
                if subject in subjects and entry["verdict"] in DECIDED:
                    sentences[asked.text][model].append(entry["deciding"]["sentence"])
        with suppress(MissingEvidence):
            for sentence in filter(None, asked.answer(evidence, model)):
                sentences[asked.text][model].append(sentence)
    return {
        text: [(model, as_text(paragraph(own)), paragraph(own)) for model, own in answers.items()]
        for text, answers in sentences.items()
    }


def _cautions(evidence: Evidence) -> Iterator[str]:
    yield from about.caveats(evidence.config)
    if evidence.config.pairs.model_written:
        yield "The contrastive pairs are model-written."
    for table, use in {PROMPT_COUNTS: "the probe", VERBALIZATION: "generation", STEERING_BASELINE: "steering"}.items():
        with suppress(MissingEvidence):
            by_model = evidence.rows(table).groupby("model", sort=False)["too_long"]
            counts = by_model.sum() if table is PROMPT_COUNTS else by_model.first()
            for model, count in counts[counts > 0].items():
                yield f"Prompts too long for the context of {model}, and left out of {use}: {count:,}."
