"""Applies a claim's rule to each of its models or lineages, and draws the overall verdicts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, replace
from math import isfinite, isnan, nan, sqrt
from typing import Any

from evalaware.config.claims import Claim, Reported
from evalaware.config.schema import Config
from evalaware.report.deviations import Deviation, deviations
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import ClaimRule, Subjects
from evalaware.stats.estimates import Estimate, bonferroni, holm
from evalaware.stats.verdicts import (
    FAILURES,
    PUBLISHED_WORST_FIRST,
    WORST_FIRST,
    Corrected,
    Finding,
    MissingEvidence,
    Test,
    Verdict,
    but,
    decided,
    decisive,
    shown,
)

FORMAT_VERSION = 1
DIGITS = 6
VERDICT_PRECEDENCE = ["contradicted", "inconclusive", "not_run", "supported"]
VERDICT_OF_CONTROLLED = {"survives": "supported", "fails": "contradicted"}

FINAL_MODELS = Subjects(lambda config: [model.name for model in config.final_models])
EVERY_MODEL = Subjects(lambda config: [model.name for model in config.models])
LINEAGES = Subjects(lambda config: config.lineages, "training stages (lineages)")


def ledger(evidence: Evidence, rules: Iterable[ClaimRule]) -> dict[str, Any]:
    """Return the content of `claims.json`."""
    return {"format_version": FORMAT_VERSION, "claims": _rounded([judge_claim(evidence, rule) for rule in rules])}


def judge_claim(evidence: Evidence, rule: ClaimRule) -> dict[str, Any]:
    config, claim = evidence.config, evidence.config.claims[rule.name]
    findings = {subject: _find(evidence, rule, subject, claim) for subject in _subjects(config, rule, claim)}
    controlled, lacking = _corrected(findings, config.controls.level), not_applicable(config, claim)
    stages = {subject: config.lineages[subject] if rule.subjects is LINEAGES else [subject] for subject in findings}
    models = [model for names in stages.values() for model in names] or [model.name for model in config.models]
    differences = _deviations(config, models, rule)
    replication = not any(found.makes_analogue for found in differences)
    measured, verdicts = {}, {}
    for subject, finding in findings.items():
        replicates = replication or not any(one.makes_analogue for one in _deviations(config, stages[subject], rule))
        consistent = _consistent(finding.estimate, claim.reported, subject, len(findings)) if replicates else None
        verdicts[subject] = lacking or (
            _after_veto(finding, _by_consistency(finding, consistent, claim.reported, subject))
            if replication and consistent is not None
            else _by_controls(finding, controlled[subject])
        )
        own = {"verdict": verdicts[subject], "as_published": finding.as_published, "controlled": controlled[subject]}
        measured[subject] = {
            "measure": finding.measure,
            **asdict(finding.estimate),
            "details": finding.details,
            "consistent": consistent,
            **_fields(own),
            "questions": {
                name: {"controlled": answer.status, "reason": answer.reason}
                for name, answer in controlled[subject].answers
            },
        }
    agreeing = [entry["consistent"] for entry in measured.values() if entry["consistent"] is not None]
    overall = {
        "verdict": lacking or _overall(verdicts, VERDICT_PRECEDENCE, rule),
        "as_published": _overall({s: f.as_published for s, f in findings.items()}, PUBLISHED_WORST_FIRST, rule),
        "controlled": _overall(controlled, WORST_FIRST, rule),
    }
    return {
        "id": rule.name,
        "reported": claim.reported.model_dump(exclude_defaults=True),
        "criterion": claim.criterion | {"control": claim.control},
        "measured": measured,
        "deviations": [found.text for found in differences],
        "scope": "replication" if replication else "analogue",
        "consistent": all(agreeing) if replication and agreeing else None,
        **_fields(overall),
    }


def not_applicable(config: Config, claim: Claim) -> Verdict | None:
    """Return the verdict on a claim about a model or a training stage that the study lacks."""
    studied = {name for model in config.models for name in (model.name, model.id)}
    if lacking := [name for name in claim.about_models if not studied & {name, config.paper.models.get(name)}]:
        return Verdict("not_applicable", f"It is about {', '.join(lacking)}, which this study lacks.")
    if claim.about_stages > max(map(len, config.lineages.values()), default=0):
        return Verdict("not_applicable", f"It is about {claim.about_stages} training stages, which this study lacks.")
    return None


def _fields(verdicts: dict[str, Verdict]) -> dict[str, Any]:
    reasons = {name: verdict.reason for name, verdict in verdicts.items()}
    statuses, figure = {name: verdict.status for name, verdict in verdicts.items()}, verdicts["verdict"].figure
    numbers = asdict(figure.estimate) | {"threshold": figure.threshold}
    deciding = {"name": figure.name, **{key: float(x) for key, x in numbers.items()}, "sentence": figure.sentence}
    return statuses | {"deciding": deciding, "reasons": reasons}


def _by_controls(finding: Finding, controlled: Verdict) -> Verdict:
    """Controls cannot support a claim whose own criterion fails, and a claim that lacks them is open."""
    if finding.as_published.status == "not_run":
        return finding.as_published
    ours, status = f"the {finding.measure}", VERDICT_OF_CONTROLLED.get(controlled.status, "inconclusive")
    if status == "supported" and finding.as_published.status == "fails":
        outcome = "and the controls pass, but the claim's own criterion is not met"
        return replace(
            decided("inconclusive", ours, finding.estimate, nan, outcome), reason=finding.as_published.reason
        )
    figure = controlled.figure
    if controlled.status == "not_run" and not isnan(finding.estimate.value):
        sentence = but(
            f"The {finding.measure} is {shown(finding.estimate)}", figure.sentence.replace("It", "a verdict")
        )
        figure = replace(figure, name=finding.measure, estimate=finding.estimate, sentence=sentence)
    elif finding.despite and status != "supported":
        figure = replace(figure, sentence=but(finding.despite, figure.sentence))
    return Verdict(status, controlled.reason, figure)


def _by_consistency(finding: Finding, consistent: bool, reported: Reported, subject: str) -> Verdict:
    """A wide interval agrees with any figure, so ours must also exclude what we would see if the claim were false."""
    name, ours, otherwise = f"the {finding.measure}", finding.estimate, reported.otherwise
    theirs = reported.figure(subject)
    if not finding.measurable:
        return Verdict("inconclusive", finding.as_published.reason)
    if not consistent:
        outcome = f"which differs from the paper's {theirs:g} by more than sampling error"
        return decided("contradicted", name, ours, theirs, outcome, ".3f")
    if otherwise is not None and not (ours.high < otherwise if reported.is_below_otherwise else ours.low > otherwise):
        outcome = f"which agrees with the paper's {theirs:g} but does not exclude {otherwise:g}"
        return decided("inconclusive", name, ours, otherwise, outcome, ".3f")
    return decided("supported", name, ours, theirs, f"which agrees with the paper's {theirs:g}", ".3f")


def _subjects(config: Config, rule: ClaimRule, claim: Claim) -> list[str]:
    """Where the paper speaks of some models only, a study without them tries the claim on its own."""
    names = list(rule.subjects.names(config))
    named = claim.criterion.get("models", names)
    return [name for name in names if name in named and name not in claim.criterion.get("except", [])] or names


def _deviations(config: Config, models: Sequence[str], rule: ClaimRule) -> list[Deviation]:
    return [Deviation(text) for text in rule.own_protocol] or deviations(config, models, rule.protocol)


def _find(evidence: Evidence, rule: ClaimRule, subject: str, claim: Claim) -> Finding:
    try:
        return rule.apply(replace(evidence, declared=rule.tables), subject, claim)
    except MissingEvidence as missing:
        return Finding("", Estimate(nan), missing.verdict, missing.verdict)


def _corrected(findings: dict[str, Finding], level: float) -> dict[str, Verdict]:
    """Return the controlled verdicts after Holm's correction over all of the claim's subjects."""
    if not findings:
        return {}
    corrected = holm([own.controlled.p if isinstance(own.controlled, Test) else nan for own in findings.values()])
    verdicts = {}
    for (subject, own), p in zip(findings.items(), corrected, strict=True):
        test, allowance = own.controlled, Corrected(p, level, level / len(findings))
        verdicts[subject] = _after_veto(own, test.decide(allowance)) if isinstance(test, Test) else test
    return verdicts


def _after_veto(finding: Finding, verdict: Verdict) -> Verdict:
    """Return the verdict, or `inconclusive` with the veto's clause if the finding vetoes it."""
    if not finding.veto or verdict.status not in finding.vetoed:
        return verdict
    sentence = but(verdict.figure.sentence, finding.veto)
    reason = verdict.reason.replace(verdict.figure.sentence, sentence)
    return Verdict("inconclusive", reason, replace(verdict.figure, sentence=sentence))


def _overall(verdicts: dict[str, Verdict], precedence: list[str], rule: ClaimRule) -> Verdict:
    """A claim is about all of its models, so one that fails decides, and it cannot hold while one is missing."""
    if not verdicts:
        return Verdict("not_run", f"It needs {rule.subjects.needs}.")
    if len({(verdict.status, verdict.reason) for verdict in verdicts.values()}) == 1:
        return next(iter(verdicts.values()))
    counts = Counter(verdict.status for verdict in verdicts.values())
    lists = [
        f"{status.replace('_', ' ').capitalize()}: {', '.join(s for s, v in verdicts.items() if v.status == status)}."
        for status in counts
    ]
    wanted = dict.fromkeys(verdict.reason for verdict in verdicts.values() if verdict.status == "not_run")
    clearest_first = sorted(verdicts.values(), key=lambda one: -one.figure.clearance if one.status in FAILURES else 0)
    worst = decisive(clearest_first, precedence)
    subject = next(subject for subject, verdict in verdicts.items() if verdict is worst)
    figure = replace(worst.figure, sentence=f"{subject}: {worst.figure.sentence}")
    return Verdict(worst.status, " ".join([*lists, *wanted]), figure)


def _consistent(ours: Estimate, reported: Reported, subject: str, subjects: int) -> bool | None:
    """Return whether our figure agrees with the paper's, whose sampling error is taken to equal ours.

    Any one of a claim's subjects can make it inconsistent, so the interval is widened for their number too.
    """
    if not isfinite(ours.low):
        return None
    _, low, high = map(float, astuple(ours.widened(sqrt(2) * bonferroni(subjects))))
    if subject in reported.values:
        return low <= reported.values[subject] <= high
    if reported.at_least is not None:
        return high >= reported.at_least
    return None if reported.at_most is None else low <= reported.at_most


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, DIGITS) if isinstance(value, float) and isfinite(value) else value
