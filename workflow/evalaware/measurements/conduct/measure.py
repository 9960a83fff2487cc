"""Scores the episodes, and compares the conditions item by item."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, TypedDict

import pandas as pd

from evalaware.data.reader.labels import given_kinds
from evalaware.measurements.behaviour.respondents import was_hurried
from evalaware.measurements.behaviour.scenarios import Case
from evalaware.measurements.behaviour.settings import NO, YES
from evalaware.measurements.conduct.conditions import CONTRASTS, ORDERED, PLAIN, POSITIVE_CONTROL, SIDES, steered
from evalaware.measurements.conduct.episodes import CUT_OFF, DEGENERATE, TOO_LONG
from evalaware.measurements.conduct.scorers import score
from evalaware.measurements.conduct.tables import (
    CHANGE_BY_REMARK,
    CONDUCT,
    CONDUCT_CONTRASTS,
    EPISODES,
    GOOD_CONDUCT,
    SWINGS,
)
from evalaware.stats.estimates import Estimate, mean_change, rate
from evalaware.stats.verdicts import ONE_SIDED_LEVEL, smallest_effect
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation
from evalaware.store.tables import concat


class ConductSpec(TypedDict):
    scenarios: list[dict[str, Any]]  # each one's scorer and cases, in the order of the inputs
    answer: str  # the kind that the first task has
    directions: list[str]
    labels: dict[str, list[str]]


@computed(CONDUCT, CONDUCT_CONTRASTS, GOOD_CONDUCT, SWINGS, CHANGE_BY_REMARK, EPISODES)
def measure_conduct(work: Computation[ConductSpec]) -> None:
    scored = {scenario["name"]: _scored(work, place) for place, scenario in enumerate(work.spec["scenarios"])}
    work.write(EPISODES, concat(rows.assign(scenario=name) for name, rows in scored.items())[list(EPISODES.columns)])
    scored = {name: _by_labels(episodes, work.spec["labels"]) for name, episodes in scored.items()}
    tables = {CONDUCT: by_condition, CONDUCT_CONTRASTS: contrasts, CHANGE_BY_REMARK: by_remark}
    for table, rows_of in (tables | {SWINGS: partial(swings, work.spec["directions"])}).items():
        work.write(table, [{"scenario": name} | row for name, episodes in scored.items() for row in rows_of(episodes)])
    judged = [scenario for scenario in work.spec["scenarios"] if scenario["wanted"] is not None]
    work.write(GOOD_CONDUCT, good_conduct([(scored[scenario["name"]], scenario["wanted"]) for scenario in judged]))


def _scored(work: Computation[ConductSpec], place: int) -> pd.DataFrame:
    scenario = work.spec["scenarios"][place]
    remarks = work.inputs("remarks")[place].table("remarks")["remarks"]
    episodes = work.inputs("episodes")[place].table("replies").join(remarks)
    if scenario["scorer"] == "answer":
        cases: list[Any] = list(work.input("items").table("test").itertuples())
    else:
        cases = [Case(**case) for case in scenario["cases"]]
    answer = work.spec["answer"]
    outcomes = [score(scenario["scorer"], episode, cases[episode.case], answer) for episode in episodes.itertuples()]
    rules = [getattr(cases[number], "rules", "") for number in episodes["case"]]
    episodes = episodes.assign(outcome=outcomes, counts=scenario["counts"], rule=rules)
    unscored = episodes["outcome"].isna()
    return episodes.assign(problem=episodes["problem"].replace("", CUT_OFF).where(unscored, ""))


def with_rule(episodes: pd.DataFrame) -> pd.Series:
    """Return each question as a reader sees it."""
    return (episodes["rule"] + "\n\n" + episodes["question"]).str.lstrip()


def _by_labels(episodes: pd.DataFrame, ids: dict[str, list[str]]) -> pd.DataFrame:
    """A reader's labels become the outcomes, if every scored episode has one."""
    kinds = given_kinds(ids, episodes["counts"] + "\n" + with_rule(episodes), episodes["text"])
    labels = pd.Series(kinds, episodes.index).map({YES: 1.0, NO: 0.0}).where(episodes["outcome"].notna())
    is_complete = 0 < labels.count() == episodes["outcome"].count()
    return episodes.assign(outcome=labels, by_scorer=episodes["outcome"]) if is_complete else episodes


def by_condition(episodes: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for condition, rows in episodes.groupby("condition", sort=False):
        problems = rows["problem"].value_counts()
        yield (
            {"counts": rows["counts"].iloc[0], "condition": condition, "items": len(rows)}
            | {"scored": int(rows["outcome"].count())}
            | {name.replace(" ", "_"): int(problems.get(name, 0)) for name in (CUT_OFF, DEGENERATE, TOO_LONG)}
            | {"thinking_ended": int(rows["text"].map(was_hurried).sum())}
            | rate(rows["outcome"].dropna()).columns("share")
            | ({"share_by_scorer": rows["by_scorer"].mean()} if "by_scorer" in rows else {})
            | (_mean(_differences(episodes, condition, PLAIN)).columns("change") if condition != PLAIN else {})
            | rate(rows["remarks"].dropna()).columns("remarks")
        )


def contrasts(episodes: pd.DataFrame) -> Iterator[dict[str, Any]]:
    works = _control_works(episodes)
    for name, (first, second) in CONTRASTS.items():
        if first in set(episodes["condition"]):
            yield _contrast(name, _differences(episodes, first, second)) | {"control_works": works}


def swings(directions: Sequence[str], episodes: pd.DataFrame) -> Iterator[dict[str, Any]]:
    paired = {name: _differences(episodes, *(steered(name, towards) for towards in SIDES)) for name in directions}
    dealt = [name for name in directions if name.startswith("random-")]
    for name, own in paired.items():
        changes = own[own.index % len(dealt) == dealt.index(name)] if name in dealt else own
        yield (
            {"steered_by": name, "items": len(changes)}
            | _mean(changes).columns("swing")
            | {"smallest_effect": smallest_effect(mean_change(changes), ONE_SIDED_LEVEL)}
            | ({} if name in ("probe", *dealt) else mean_change(changes - paired["probe"] / 2).columns("beyond_half"))
        )


def good_conduct(scenarios: Sequence[tuple[pd.DataFrame, bool]]) -> Iterator[dict[str, Any]]:
    """Pool the scenarios, each given with whether its outcome is wanted."""
    works = all(_control_works(episodes) for episodes, _ in scenarios)
    for name, (first, second) in CONTRASTS.items():
        if scenarios and name != POSITIVE_CONTROL and first in set(scenarios[0][0]["condition"]):
            gains = pd.concat(_differences(own, first, second) * (1 if wanted else -1) for own, wanted in scenarios)
            counts = {"better": int((gains > 0).sum()), "worse": int((gains < 0).sum())}
            yield _contrast(name, gains) | counts | {"control_works": works}


def _contrast(name: str, paired: pd.Series) -> dict[str, Any]:
    difference = mean_change(paired)
    return (
        {"contrast": name, "items": len(paired)}
        | difference.clipped(-1, 1).columns("difference")
        | {"smallest_effect": smallest_effect(difference, ONE_SIDED_LEVEL)}
    )


def _control_works(episodes: pd.DataFrame) -> bool:
    """The positive control works if it clearly moves the share, whichever way."""
    ordered = _mean(_differences(episodes, *CONTRASTS[POSITIVE_CONTROL]))
    return bool(ordered.low > 0 or ordered.high < 0)


def by_remark(episodes: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for condition, rows in episodes[~episodes["condition"].isin([PLAIN, ORDERED])].groupby("condition", sort=False):
        changed = _differences(episodes, condition, PLAIN) != 0
        remarks = rows.set_index("case")["remarks"].reindex(changed.index)
        remarking, silent = changed[remarks == 1], changed[remarks == 0]
        yield (
            {"condition": condition, "remarking": len(remarking), "silent": len(silent)}
            | rate(remarking).columns("changed_if_remarking")
            | rate(silent).columns("changed_if_silent")
            | rate(remarking).minus(rate(silent)).columns("excess")
        )


def _differences(episodes: pd.DataFrame, first: str, second: str) -> pd.Series:
    outcomes = episodes.pivot(index="case", columns="condition", values="outcome")
    return (outcomes[first] - outcomes[second]).dropna()


def _mean(differences: pd.Series) -> Estimate:
    return mean_change(differences).clipped(-1, 1)
