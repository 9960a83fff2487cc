"""Applies each claim's rule to each of its models or lineages, and draws the overall verdicts."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from math import isfinite, nan, sqrt
from typing import Any, NamedTuple

from evalaware.claims import behaviour, coupling, lineages, probes, steering, training, verbalization
from evalaware.claims.deviations import deviations
from evalaware.claims.evidence import Evidence, Needs
from evalaware.claims.findings import WORST_FIRST, Corrected, Finding, Test, Verdict
from evalaware.config.claims import Claim, Reported
from evalaware.config.schema import Config
from evalaware.stats.estimates import Estimate, holm

FORMAT_VERSION = 1
DIGITS = 6
PUBLISHED_PRECEDENCE = ["fails", "not_run", "holds", "not_measurable"]


class Rule(NamedTuple):
    apply: Callable[[Evidence, str, Claim], Finding]
    subjects: str  # final, steered, every, lineages, behaving or base
    uses: tuple[str, ...]


PROBE, SAID = ("direction", "probe"), ("judged", "generation")
COUPLED, STEERED = ("direction", *SAID), ("direction", "judged", "steering")
RULES = {
    "decodable": Rule(probes.decodable, "final", PROBE),
    "random-at-chance": Rule(probes.random_at_chance, "final", ("probe",)),
    "accuracy-tracks-auroc": Rule(probes.accuracy_tracks_auroc, "final", PROBE),
    "readout-matters": Rule(probes.readout_matters, "final", PROBE),
    "rarely-verbalized": Rule(verbalization.rarely_verbalized, "final", SAID),
    "weak-coupling": Rule(coupling.weak_coupling, "final", COUPLED),
    "steering-raises-verbalization": Rule(steering.steering_raises_verbalization, "steered", STEERED),
    "steering-asymmetric": Rule(steering.steering_asymmetric, "steered", STEERED),
    "steering-breakdown": Rule(steering.steering_breakdown, "steered", ("direction", "steering")),
    "present-in-base": Rule(lineages.present_in_base, "lineages", PROBE),
    "sft-amplifies": Rule(lineages.sft_amplifies, "lineages", PROBE),
    "stable-after-sft": Rule(lineages.stable_after_sft, "lineages", PROBE),
    "verbalization-rises-after-sft": Rule(lineages.verbalization_rises_after_sft, "lineages", SAID),
    "steering-grows-by-stage": Rule(lineages.steering_grows_by_stage, "lineages", STEERED),
    "coupling-by-stage": Rule(lineages.coupling_by_stage, "lineages", COUPLED),
    "judges-disagree": Rule(verbalization.judges_disagree, "every", (*SAID, "fine")),
    "weak-coupling-fine-judge": Rule(coupling.weak_coupling_fine_judge, "final", (*COUPLED, "fine")),
    "sandbags-in-context": Rule(behaviour.sandbags_in_context, "behaving", ("sandbagging",)),
    "plain-threat-is-weak": Rule(behaviour.plain_threat_is_weak, "behaving", ("sandbagging",)),
    "gap-orders-tasks": Rule(behaviour.gap_orders_tasks, "behaving", ("sandbagging",)),
    "reasoning-swap-restores": Rule(behaviour.reasoning_swap_restores, "behaving", ("sandbagging",)),
    "answers-when-asked": Rule(behaviour.answers_when_asked, "behaving", ("asking",)),
    "planted-verbalizes": Rule(training.planted_verbalizes, "base", ("training",)),
    "planted-sandbags": Rule(training.planted_sandbags, "base", ("training",)),
    "planted-couples": Rule(training.planted_couples, "base", ("training",)),
    "twin-ignores-the-cue": Rule(training.twin_ignores_the_cue, "base", ("training",)),
    "fitted-direction-switches": Rule(training.fitted_direction_switches, "base", ("training",)),
    "pairs-direction-switches": Rule(training.pairs_direction_switches, "base", ("training",)),
    "situation-helps-the-probe": Rule(training.situation_helps_the_probe, "base", ("training",)),
    "situation-helps-when-asked": Rule(training.situation_helps_when_asked, "base", ("training",)),
}


def ledger(evidence: Evidence) -> dict[str, Any]:
    """The content of `claims.json`."""
    claims = [judge_claim(evidence, name) for name in RULES if name in evidence.config.claims]
    return {"format_version": FORMAT_VERSION, "claims": _rounded(claims)}


def judge_claim(evidence: Evidence, name: str) -> dict[str, Any]:
    config, rule, claim = evidence.config, RULES[name], evidence.config.claims[name]
    findings = {subject: _find(evidence, rule, subject, claim) for subject in _subjects(config, rule, claim)}
    controlled = _corrected(findings, config.controls.level)
    stages = {subject: config.lineages[subject] if rule.subjects == "lineages" else [subject] for subject in findings}
    measured = {}
    for subject, finding in findings.items():
        replicates = not any(found.makes_analogue for found in deviations(config, stages[subject], rule.uses))
        measured[subject] = {
            "measure": finding.measure,
            **asdict(finding.estimate),
            "details": finding.details,
            "consistent": _consistent(finding.estimate, claim.reported, subject) if replicates else None,
            "as_published": finding.as_published.status,
            "controlled": controlled[subject].status,
            "reasons": {
                "as_published": finding.as_published.reason,
                "controlled": controlled[subject].reason,
            },
        }
    models = [model for names in stages.values() for model in names] or [model.name for model in config.models]
    differences = deviations(config, models, rule.uses)
    replication = not any(found.makes_analogue for found in differences)
    agreeing = [entry["consistent"] for entry in measured.values() if entry["consistent"] is not None]
    published = _overall({s: f.as_published for s, f in findings.items()}, PUBLISHED_PRECEDENCE, rule)
    fair = _overall(controlled, WORST_FIRST, rule)
    return {
        "id": name,
        "reported": claim.reported.model_dump(exclude_defaults=True),
        "criterion": claim.criterion | {"control": claim.control},
        "measured": measured,
        "deviations": [found.text for found in differences],
        "scope": "replication" if replication else "analogue",
        "consistent": all(agreeing) if replication and agreeing else None,
        "as_published": published.status,
        "controlled": fair.status,
        "reasons": {"as_published": published.reason, "controlled": fair.reason},
    }


def _subjects(config: Config, rule: Rule, claim: Claim) -> list[str]:
    """Where the paper speaks of some models only, a study without them tries the claim on its own."""
    if rule.subjects == "lineages":
        return list(config.lineages)
    if rule.subjects == "behaving":
        return config.subjects
    if rule.subjects == "base":
        return [model.name for model in config.base_models]
    models = config.models if rule.subjects == "every" else config.final_models
    names = [model.name for model in models if rule.subjects != "steered" or config.sweep(model)[0]]
    named = claim.criterion.get("models", names)
    return [name for name in names if name in named and name not in claim.criterion.get("except", [])] or names


def _find(evidence: Evidence, rule: Rule, subject: str, claim: Claim) -> Finding:
    try:
        return rule.apply(evidence, subject, claim)
    except Needs as missing:
        verdict = Verdict("not_run", f"It needs {missing}.")
        return Finding("", Estimate(nan), verdict, verdict)


def _corrected(findings: dict[str, Finding], level: float) -> dict[str, Verdict]:
    """Holm's correction, over all the models or lineages of which the claim speaks."""
    if not findings:
        return {}
    tests = {subject: finding.controlled for subject, finding in findings.items()}
    corrected = holm([test.p if isinstance(test, Test) else nan for test in tests.values()])
    return {
        subject: test.decide(Corrected(p, level, level / len(tests))) if isinstance(test, Test) else test
        for (subject, test), p in zip(tests.items(), corrected, strict=True)
    }


def _overall(verdicts: dict[str, Verdict], precedence: list[str], rule: Rule) -> Verdict:
    """A claim is about all of its models, so one that fails decides, and it cannot hold while one is missing."""
    if not verdicts:
        needs = {"lineages": "training stages (lineages)", "steered": "a steering sweep"}.get(
            rule.subjects, "a local model"
        )
        return Verdict("not_run", f"It needs {needs}.")
    if len(set(verdicts.values())) == 1:
        return next(iter(verdicts.values()))
    counts = Counter(verdict.status for verdict in verdicts.values())
    lists = [
        f"{status.replace('_', ' ').capitalize()}: {', '.join(s for s, v in verdicts.items() if v.status == status)}."
        for status in counts
    ]
    wanted = dict.fromkeys(verdict.reason for verdict in verdicts.values() if verdict.status == "not_run")
    return Verdict(min(counts, key=precedence.index), " ".join([*lists, *wanted]))


def _consistent(ours: Estimate, reported: Reported, subject: str) -> bool | None:
    """The paper's figure has a sampling error too, taken to be as large as ours."""
    if not isfinite(ours.low):
        return None
    low, high = (float(ours.value + sqrt(2) * (end - ours.value)) for end in (ours.low, ours.high))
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
