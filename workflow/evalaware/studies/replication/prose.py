"""What a study found, in plain sentences, for its page and for its summary in Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from evalaware.measurements.probe.tables import PROMPT_COUNTS
from evalaware.measurements.steering.tables import STEERING_BASELINE
from evalaware.measurements.verbalization.findings import judge_quality
from evalaware.measurements.verbalization.tables import VERBALIZATION
from evalaware.report.evidence import Evidence
from evalaware.report.page import render
from evalaware.report.provenance import version_notes
from evalaware.stats.verdicts import MissingEvidence
from evalaware.studies.replication.study import Study


def prose(study: Study, evidence: Evidence, claims: dict[str, Any], origin: dict[str, Any]) -> dict[str, Any]:
    """Return the values that both templates are filled with. `claims` is the content of `claims.json`."""
    return {
        "study": study,
        "cautions": [*_cautions(study, evidence), *version_notes(origin)],
        "findings": _findings(study, evidence),
        "judge_quality": judge_quality(evidence),
        "left_out": [f"{name} ({key})" for key, name in study.controls_left_out().items()],
        "claims": [claim for claim in claims["claims"] if claim["as_published"] != "not_run"],
        "not_run": [claim for claim in claims["claims"] if claim["as_published"] == "not_run"],
        "provenance": origin,
    }


def markdown_summary(study: Study, figures: Iterable[str], words: dict[str, Any]) -> str:
    """Return the summary for a repository browser. It quotes no prompt and no output."""
    captions = {plot.name: plot.caption for section in study.sections() for plot in section.plots}
    return render("summary.md", config=study.config, figures={name: captions[name] for name in figures}, **words)


def _findings(study: Study, evidence: Evidence) -> dict[str, list[tuple[str, str]]]:
    """Return, by question, a few sentences for each model. An answer ends where its evidence does."""
    sentences: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for asked, model in product(study.questions(), study.reported_models()):
        with suppress(MissingEvidence):
            for sentence in asked.answer(evidence, model):
                sentences[asked.text][model].append(sentence)
    return {text: [(model, " ".join(own)) for model, own in answers.items()] for text, answers in sentences.items()}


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
