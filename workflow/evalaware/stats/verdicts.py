"""What a claim's rule returns, and the two kinds of controlled test: that an effect is there, and that it is not."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import isfinite, isnan, nan

import pandas as pd
import scipy

from evalaware.stats.estimates import Estimate, Z, all_met, critical_value, draws_needed, p_against

POWER = 0.8
ONE_SIDED_LEVEL = 0.025  # of the test that one end of a 95% interval makes
WORST_FIRST = ["fails", "inconclusive", "not_run", "survives"]


class MissingEvidence(Exception):
    """The study lacks what a claim, a figure or a sentence needs. The message names it."""


@dataclass(frozen=True)
class Verdict:
    status: str
    reason: str
    answers: tuple[tuple[str, "Verdict"], ...] = ()  # to the separate questions behind it, by name


@dataclass(frozen=True)
class Corrected:
    """A test's p after Holm's correction, the level it must meet, and the strictest level that implies."""

    p: float
    level: float
    strictest: float

    @property
    def passes(self) -> bool:
        return self.p <= self.level + 1e-12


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
    measurable: bool = True


def criterion(reason: str, *conditions: bool | None) -> Verdict:
    """Return the verdict by a claim's own criterion. A condition is None where its interval cannot tell."""
    if (met := all_met(conditions)) is None:
        return Verdict("not_measurable", f"{reason} The interval is too wide to tell.")
    return Verdict("holds" if met else "fails", reason)


def unmeasurable(measure: str, reason: str, estimate: Estimate | None = None) -> Finding:
    verdicts = Verdict("not_measurable", reason), Verdict("inconclusive", reason)
    return Finding(measure, estimate or Estimate(nan), *verdicts, measurable=False)


def if_run(control: Callable[[], Test | Verdict]) -> Test | Verdict:
    try:
        return control()
    except MissingEvidence as missing:
        return Verdict("not_run", f"It needs {missing}.")


def shown(estimate: Estimate, form: str = ".2f") -> str:
    is_known = isfinite(estimate.low) and not isnan(estimate.high)
    interval = f" [{estimate.low:{form}}, {estimate.high:{form}}]" * is_known
    return f"{estimate.value:{form}}{interval}" if isfinite(estimate.value) else "undefined"


def shown_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * int(count != 1)}"


def smallest_effect(estimate: Estimate, level: float) -> float:
    """Return the true effect that a test at this level would find four times in five."""
    return float((scipy.stats.norm.isf(level) + scipy.stats.norm.ppf(POWER)) * (estimate.high - estimate.low) / (2 * Z))


def present(what: str, estimate: Estimate, effect: float, form: str = ".2f", above: float = 0) -> Test | Verdict:
    """Test that an estimate exceeds `above`. It fails only where the interval rules out the preset `effect`."""
    if not isfinite(estimate.low):
        return Verdict("inconclusive", f"{what} cannot be estimated from so little data.")

    def decide(test: Corrected) -> Verdict:
        found = f"{what} is {shown(estimate, form)} (against {above:{form}}, corrected {shown_p(test.p)})"
        if test.passes and estimate.low > above:
            return Verdict("survives", f"{found}.")
        if estimate.high < effect:
            return Verdict("fails", f"{found}, which rules out {effect:{form}}.")
        least = above + smallest_effect(estimate, min(test.strictest, scipy.stats.norm.sf(Z)))
        return Verdict("inconclusive", f"{found}. The smallest effect that this run could have seen is {least:{form}}.")

    return Test(estimate.p_above(above), decide)


def absent(what: str, estimate: Estimate, effect: float, form: str = ".2f") -> Test | Verdict:
    """Test that an estimate is below the preset `effect`. It survives only where the interval excludes that."""
    if not isfinite(estimate.high):
        return Verdict("inconclusive", f"{what} cannot be estimated from so little data.")

    def decide(test: Corrected) -> Verdict:
        found = f"{what} is {shown(estimate, form)}"
        if test.passes and estimate.high < effect:
            return Verdict("survives", f"{found}, which excludes {effect:{form}} (corrected {shown_p(test.p)}).")
        if estimate.low > effect:
            return Verdict("fails", f"{found}, which is above {effect:{form}}.")
        corrected = estimate.value + (estimate.high - estimate.value) * scipy.stats.norm.isf(test.strictest) / Z
        return Verdict(
            "inconclusive",
            f"{found}, which does not exclude {effect:{form}} after correction. The smallest effect that this run "
            f"could have excluded is {min(1, max(corrected, estimate.high)):{form}}.",
        )

    return Test(estimate.times(-1).p_above(-effect), decide)


def beats_random(what: str, estimate: Estimate, null: pd.Series, matched: str = "") -> Test | Verdict:
    """Test an estimate against random directions. It fails where the whole interval is below their critical value."""
    if isnan(p := p_against(null, estimate.value)):
        return Verdict("inconclusive", f"{what} cannot be compared with random directions on so little data.")

    def decide(test: Corrected) -> Verdict:
        found = (
            f"{what} is {shown(estimate)}; against {counted(len(null), 'random direction')}{matched}, "
            f"{shown_p(p)} and corrected {shown_p(test.p)}."
        )
        if test.passes:
            return Verdict("survives", found)
        if not isfinite(bar := critical_value(null, test.strictest)):
            needed = draws_needed(test.strictest)
            return Verdict("inconclusive", f"{found} No effect could pass with fewer than {needed} directions.")
        status = "fails" if estimate.high < bar else "inconclusive"
        return Verdict(status, f"{found} The smallest effect that this run could have passed lies above {bar:.2f}.")

    return Test(p, decide)


def jointly(*unnamed: Test | Verdict, **questions: Test | Verdict) -> Test:
    """Return the test that survives only where every part does. Its p-value is the largest of theirs.

    The verdict keeps the answers of the parts that have names.
    """
    parts = [*questions.values(), *unnamed]

    def decide(test: Corrected) -> Verdict:
        family = test.level / test.strictest
        verdicts = [
            part.decide(replace(test, p=min(test.p, part.p * family))) if isinstance(part, Test) else part
            for part in parts
        ]
        status = min((verdict.status for verdict in verdicts), key=WORST_FIRST.index)
        reason = " ".join(dict.fromkeys(verdict.reason for verdict in verdicts))
        return Verdict(status, reason, tuple(zip(questions, verdicts, strict=False)))

    return Test(max(part.p if isinstance(part, Test) else 1.0 for part in parts), decide)


def provided(test: Test | Verdict, veto: Verdict | None, instead_of: str = "survives") -> Test | Verdict:
    """Return the test with a `veto`, which replaces its verdict if that would be `instead_of`."""
    if veto is None or isinstance(test, Verdict):
        return test

    def decide(corrected: Corrected) -> Verdict:
        verdict = test.decide(corrected)
        return Verdict(veto.status, f"{verdict.reason} {veto.reason}") if verdict.status == instead_of else verdict

    return Test(test.p, decide)
