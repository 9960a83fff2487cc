"""What a claim's rule returns, and the controlled tests: an effect is there, is not, or beats random directions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import inf, isfinite, isnan, nan

import pandas as pd
import scipy

from evalaware.stats.estimates import Estimate, Z, all_met, bonferroni, critical_value, draws_needed, p_against

POWER = 0.8
ONE_SIDED_LEVEL = 0.025  # of the test that one end of a 95% interval makes
WORST_FIRST = ["fails", "inconclusive", "not_run", "survives"]
PUBLISHED_WORST_FIRST = ["fails", "not_run", "not_measurable", "holds"]
FAILURES = ("fails", "contradicted")


class MissingEvidence(Exception):
    """The study lacks what a claim, a figure or a sentence needs. The message names it."""

    @property
    def verdict(self) -> "Verdict":
        return Verdict("not_run", f"It needs {self}.")


@dataclass(frozen=True)
class Deciding:
    """The figure that settled a verdict, and the sentence that sets it beside its threshold."""

    name: str
    estimate: Estimate
    threshold: float
    sentence: str

    @property
    def clearance(self) -> float:
        """Return how far the figure lies from its threshold, in widths of its interval."""
        gap, width = abs(self.estimate.value - self.threshold), self.estimate.high - self.estimate.low
        return gap / width if width > 0 and isfinite(gap) else inf


@dataclass(frozen=True)
class Verdict:
    status: str
    reason: str
    deciding: Deciding | None = None  # none if no figure could be had, and then the reason says why
    answers: tuple[tuple[str, "Verdict"], ...] = ()  # to the separate questions behind it, by name

    @property
    def figure(self) -> Deciding:
        return self.deciding or Deciding("", Estimate(nan), nan, self.reason)


@dataclass(frozen=True)
class Corrected:
    """A test's p after Holm's correction, the level it must meet, and the strictest level that implies."""

    p: float
    level: float
    strictest: float

    @property
    def passes(self) -> bool:
        return self.p <= self.level + 1e-12

    @property
    def subjects(self) -> int:
        return round(self.level / self.strictest)

    def for_failure(self, estimate: Estimate) -> Estimate:
        """Any one of a claim's subjects can make it fail, so an interval is widened for their number."""
        return estimate.widened(bonferroni(self.subjects))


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
    veto: str | None = None  # why the run could not have told: a clause that leaves the `vetoed` verdicts open
    vetoed: tuple[str, ...] = FAILURES
    despite: str = ""  # what speaks for the claim, as a clause to put before a verdict that does not support it


def criterion(reason: str, *conditions: bool | None) -> Verdict:
    """Return the verdict by a claim's own criterion. A condition is None where its interval cannot tell."""
    if (met := all_met(conditions)) is None:
        return Verdict("not_measurable", f"{reason} The interval is too wide to tell.")
    return Verdict("holds" if met else "fails", reason)


def at_least(what: str, estimate: Estimate, least: float, form: str = ".2f") -> Verdict:
    return criterion(f"{_stated(what, estimate, form)}, where {least:{form}} is needed.", estimate.at_least(least))


def at_most(what: str, estimate: Estimate, most: float, form: str = ".2f") -> Verdict:
    return criterion(f"{_stated(what, estimate, form)}, where {most:{form}} is allowed.", estimate.at_most(most))


def within(what: str, estimate: Estimate, low: float, high: float, form: str = ".2f") -> Verdict:
    reason = f"{_stated(what, estimate, form)}, where {low:{form}} to {high:{form}} is needed."
    return criterion(reason, estimate.within(low, high))


def all_of(*criteria: Verdict, note: str = "") -> Verdict:
    """Return the verdict that holds only where every criterion does."""
    status = min((own.status for own in criteria), key=PUBLISHED_WORST_FIRST.index)
    return Verdict(status, " ".join([*(own.reason for own in criteria), note]).strip())


def decided(status: str, name: str, estimate: Estimate, threshold: float, outcome: str, form: str = ".2f") -> Verdict:
    """Return the verdict that a figure settles. `outcome` ends the sentence that gives the figure."""
    sentence = f"{_stated(name, estimate, form)}, {outcome}."
    return Verdict(status, sentence, Deciding(_raised(name).rstrip(","), estimate, threshold, sentence))


def decisive(verdicts: Sequence[Verdict], worst_first: Sequence[str] = WORST_FIRST) -> Verdict:
    """Return the first of the worst verdicts, with a figure if one has. If all pass, return the narrowest pass."""
    status = min((verdict.status for verdict in verdicts), key=worst_first.index)
    worst = [verdict for verdict in verdicts if verdict.status == status]
    if status == worst_first[-1]:
        return min(worst, key=lambda verdict: verdict.figure.clearance)
    return next((verdict for verdict in worst if isfinite(verdict.figure.estimate.value)), worst[0])


def unmeasurable(measure: str, reason: str, estimate: Estimate | None = None) -> Finding:
    verdicts = Verdict("not_measurable", reason), Verdict("inconclusive", reason)
    return Finding(measure, estimate or Estimate(nan), *verdicts, measurable=False)


def if_run(control: Callable[[], Test | Verdict]) -> Test | Verdict:
    try:
        return control()
    except MissingEvidence as missing:
        return missing.verdict


def shown(estimate: Estimate, form: str = ".2f") -> str:
    is_known = isfinite(estimate.low) and not isnan(estimate.high)
    interval = f" [{estimate.low:{form}}, {estimate.high:{form}}]" if is_known else ""
    return f"{estimate.value:{form}}{interval}" if isfinite(estimate.value) else "undefined"


def span(values: Iterable[float], form: str = ".2f") -> str:
    """Return "least to most", or one figure if they read the same."""
    ordered = sorted(value for value in values if not isnan(value))
    return " to ".join(dict.fromkeys(f"{end:{form}}" for end in ordered[:1] + ordered[-1:]))


def shown_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def smallest_effect(estimate: Estimate, level: float) -> float:
    """Return the true effect that a test at this level would find four times in five."""
    return float((scipy.stats.norm.isf(level) + scipy.stats.norm.ppf(POWER)) * (estimate.high - estimate.low) / (2 * Z))


def present(what: str, estimate: Estimate, effect: float, form: str = ".2f", above: float = 0) -> Test | Verdict:
    """Test that an estimate exceeds `above`. It fails only where the interval rules out the preset `effect`."""
    if not isfinite(estimate.low):
        return Verdict("inconclusive", f"{what} cannot be estimated from so little data.")

    def decide(test: Corrected) -> Verdict:
        if test.passes and estimate.low > above:
            verdict = decided("survives", what, estimate, above, f"clearly above {above:{form}}", form)
            return _explained(verdict, f"Corrected, {shown_p(test.p)}.")
        if test.for_failure(estimate).high < effect:
            return decided("fails", what, estimate, effect, f"clearly below the {effect:{form}} that is needed", form)
        outcome = f"not clearly above {above:{form}}" + ("" if effect == above else f" nor below {effect:{form}}")
        outcome += _allowing(test, estimate.low > above or estimate.high < effect)
        least = above + smallest_effect(estimate, min(test.strictest, ONE_SIDED_LEVEL))
        verdict = decided("inconclusive", what, estimate, above, outcome, form)
        return _explained(verdict, f"The smallest effect that this run could have seen is {least:{form}}.")

    return Test(estimate.p_above(above), decide)


def absent(what: str, estimate: Estimate, effect: float, form: str = ".2f") -> Test | Verdict:
    """Test that an estimate is below the preset `effect`. It survives only where the interval excludes that."""
    if not isfinite(estimate.high):
        return Verdict("inconclusive", f"{what} cannot be estimated from so little data.")

    def decide(test: Corrected) -> Verdict:
        if test.passes and estimate.high < effect:
            verdict = decided("survives", what, estimate, effect, f"clearly below {effect:{form}}", form)
            return _explained(verdict, f"Corrected, {shown_p(test.p)}.")
        if test.for_failure(estimate).low > effect:
            return decided("fails", what, estimate, effect, f"clearly above the {effect:{form}} that is allowed", form)
        outcome = f"not clearly on either side of {effect:{form}}"
        outcome += _allowing(test, estimate.at_most(effect) is not None)
        corrected = estimate.value + (estimate.high - estimate.value) * scipy.stats.norm.isf(test.strictest) / Z
        least = min(1, max(corrected, estimate.high))
        verdict = decided("inconclusive", what, estimate, effect, outcome, form)
        return _explained(verdict, f"The smallest effect that this run could have excluded is {least:{form}}.")

    return Test(estimate.times(-1).p_above(-effect), decide)


def beats_random(what: str, estimate: Estimate, null: pd.Series, matched: str = "") -> Test | Verdict:
    """Test an estimate against random directions. It fails where the whole interval is below their critical value."""
    if isnan(p := p_against(null, estimate.value)):
        return Verdict("inconclusive", f"{what} cannot be compared with random directions on so little data.")
    matching = (null >= estimate.value - 1e-12).sum()
    found = (
        f"{f'{matching:,}' if matching else 'Not one'} of {counted(len(null), 'random direction')}{matched} "
        f"{'matches' if matching < 2 else 'match'} {_lowered(what).rstrip(',')}, which is {shown(estimate)}"
    )

    def verdict(status: str, bar: float, outcome: str, more: str) -> Verdict:
        sentence = f"{found}{outcome}."
        return Verdict(status, f"{sentence} {more}", Deciding(what.rstrip(","), estimate, bar, sentence))

    def decide(test: Corrected) -> Verdict:
        bar, strictest = (critical_value(null, level) for level in (test.level, test.strictest))
        more = f"Before correction {shown_p(p)}, and after it {shown_p(test.p)}."
        if test.passes:
            return verdict("survives", bar, f" where {bar:.2f} is enough to beat them", more)
        if isfinite(bar) and test.for_failure(estimate).high < bar:
            return verdict("fails", bar, f" where {bar:.2f} is needed to beat them", more)
        if not isfinite(strictest):
            needed = draws_needed(test.strictest)
            return verdict("inconclusive", nan, f", and no effect could pass with fewer than {needed} directions", more)
        more += f" The smallest effect that this run could have passed lies above {strictest:.2f}."
        return verdict(
            "inconclusive", strictest, f" and may or may not reach the {strictest:.2f} that beats them", more
        )

    return Test(p, decide)


def not_ruled_out(what: str, lead: Estimate) -> Test:
    """Test that a lead is not negative. It need not be clear to survive, and must be clearly negative to fail."""

    def decide(test: Corrected) -> Verdict:
        if lead.value >= 0:
            return Verdict("survives", f"{what} is {shown(lead)}.")
        if test.for_failure(lead).high < 0:
            return decided("fails", what, lead, 0, "clearly below 0")
        return decided("inconclusive", what, lead, 0, "below 0, though not clearly")

    return Test(float(lead.value < 0), decide)


def jointly(*unnamed: Test | Verdict, **questions: Test | Verdict) -> Test:
    """Return the test that survives only where every part does. Its p-value is the largest of theirs.

    The verdict keeps the answers of the parts that have names.
    """
    parts = [*questions.values(), *unnamed]

    def decide(test: Corrected) -> Verdict:
        verdicts = [
            part.decide(replace(test, p=min(test.p, part.p * test.subjects))) if isinstance(part, Test) else part
            for part in parts
        ]
        worst, reason = decisive(verdicts), " ".join(dict.fromkeys(verdict.reason for verdict in verdicts))
        return Verdict(worst.status, reason, worst.figure, tuple(zip(questions, verdicts, strict=False)))

    return Test(max(part.p if isinstance(part, Test) else 1.0 for part in parts), decide)


def but(first: str, second: str) -> str:
    """Join two sentences or clauses into one sentence."""
    return f"{first.removesuffix('.')}, but {_lowered(second).removesuffix('.')}."


def _stated(what: str, estimate: Estimate, form: str) -> str:
    return f"{_raised(what)} is {shown(estimate, form)}"


def _raised(clause: str) -> str:
    return clause[0].upper() + clause[1:]


def _lowered(sentence: str) -> str:
    return sentence if sentence[1].isupper() else sentence[0].lower() + sentence[1:]


def _explained(verdict: Verdict, more: str) -> Verdict:
    return replace(verdict, reason=f"{verdict.reason} {more}")


def _allowing(test: Corrected, looks_clear: bool) -> str:
    """Return why an interval that looks clear is not."""
    if not looks_clear:
        return ""
    return (
        f" once all {test.subjects} cases are allowed for" if test.subjects > 1 else " once the search is allowed for"
    )
