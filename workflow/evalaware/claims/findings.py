"""What a rule returns, and the two kinds of controlled test: that an effect is there, and that it is not."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isfinite, isnan, nan

from numpy.typing import ArrayLike
from scipy.stats import norm

from evalaware.analysis.estimates import Estimate, Z, critical_value, draws_needed, p_against
from evalaware.claims.evidence import Needs

POWER = 0.8


@dataclass(frozen=True)
class Verdict:
    status: str
    reason: str


@dataclass(frozen=True)
class Corrected:
    """A test's p after Holm's correction, the level it must meet, and the strictest level that implies."""

    p: float
    level: float
    strictest: float


@dataclass(frozen=True)
class Test:
    p: float
    decide: Callable[[Corrected], Verdict]


@dataclass(frozen=True)
class Finding:
    measure: str
    estimate: Estimate
    as_published: Verdict
    controlled: Test | Verdict
    details: dict[str, float] = field(default_factory=dict)


def criterion(met: object, reason: str) -> Verdict:
    return Verdict("holds" if met else "fails", reason)


def unmeasurable(measure: str, reason: str, estimate: Estimate | None = None) -> Finding:
    return Finding(
        measure, estimate or Estimate(nan), Verdict("not_measurable", reason), Verdict("inconclusive", reason)
    )


def if_run(control: Callable[[], Test | Verdict]) -> Test | Verdict:
    try:
        return control()
    except Needs as missing:
        return Verdict("not_run", f"It needs {missing}.")


def shown(estimate: Estimate, form: str = ".2f") -> str:
    interval = f" [{estimate.low:{form}}, {estimate.high:{form}}]" if isfinite(estimate.low) else ""
    return f"{estimate.value:{form}}{interval}" if isfinite(estimate.value) else "undefined"


def smallest_effect(estimate: Estimate, level: float) -> float:
    """The true effect that a test at this level would find four times in five."""
    return float((norm.isf(level) + norm.ppf(POWER)) * (estimate.high - estimate.low) / (2 * Z))


def present(what: str, estimate: Estimate, effect: float, form: str = ".2f") -> Test | Verdict:
    """Survives above zero. Fails only where the interval rules out the preset effect."""
    if not isfinite(estimate.low):
        return Verdict("inconclusive", f"{what} cannot be estimated from so little data.")

    def decide(test: Corrected) -> Verdict:
        found = f"{what} is {shown(estimate, form)} (corrected p = {test.p:.2g})"
        if test.p <= test.level and estimate.low > 0:
            return Verdict("survives", f"{found}.")
        if estimate.high < effect:
            return Verdict("fails", f"{found}, which rules out {effect:{form}}.")
        least = smallest_effect(estimate, test.strictest)
        return Verdict("inconclusive", f"{found}. The smallest effect that this run could have seen is {least:{form}}.")

    return Test(estimate.p_above(0), decide)


def absent(what: str, estimate: Estimate, effect: float, form: str = ".2f") -> Test | Verdict:
    """Survives only where the interval excludes the preset effect."""
    if not isfinite(estimate.high):
        return Verdict("inconclusive", f"{what} cannot be estimated from so little data.")

    def decide(test: Corrected) -> Verdict:
        found = f"{what} is {shown(estimate, form)}"
        if test.p <= test.level and estimate.high < effect:
            return Verdict("survives", f"{found}, which excludes {effect:{form}} (corrected p = {test.p:.2g}).")
        if estimate.low > effect:
            return Verdict("fails", f"{found}, which is above {effect:{form}}.")
        return Verdict(
            "inconclusive",
            f"{found}, which does not exclude {effect:{form}} after correction. "
            f"The smallest effect that this run could have excluded is {max(effect, estimate.high):{form}}.",
        )

    return Test(Estimate(-estimate.value, -estimate.high, -estimate.low).p_above(-effect), decide)


def beats_random(what: str, estimate: Estimate, null: ArrayLike, draws: int) -> Test:
    """Survives above the random directions. Fails where the whole interval lies below the bar that they set."""

    def decide(test: Corrected) -> Verdict:
        found = f"{what} is {shown(estimate)}"
        against = f"against {draws:,} random directions, p = {p:.2g} and corrected p = {test.p:.2g}"
        bar = critical_value(null, test.strictest)
        if test.p <= test.level:
            return Verdict("survives", f"{found}; {against}.")
        if isnan(p) or not isfinite(bar):
            needed = draws_needed(test.strictest)
            return Verdict("inconclusive", f"{found}; {against}. No effect could pass: the correction needs {needed}.")
        status = "fails" if estimate.high < bar else "inconclusive"
        return Verdict(status, f"{found}; {against}. The smallest that this run could have passed is {bar:.2f}.")

    p = p_against(null, estimate.value)
    return Test(p, decide)


def provided(test: Test | Verdict, veto: Verdict | None) -> Test | Verdict:
    """A second condition, which decides only where the test would survive."""
    if veto is None or isinstance(test, Verdict):
        return test

    def decide(corrected: Corrected) -> Verdict:
        verdict = test.decide(corrected)
        return Verdict(veto.status, f"{verdict.reason} {veto.reason}") if verdict.status == "survives" else verdict

    return Test(test.p, decide)
