"""A claim of `claims.json` in a few words, for pages and the terminal."""

from collections import Counter
from math import isnan, nan
from typing import Any

from evalaware.config.claims import Reported
from evalaware.stats.estimates import Estimate
from evalaware.stats.verdicts import shown, span

FOR_AN_ANALOGUE = {"supported": "holds here", "contradicted": "fails our controls", "inconclusive": "cannot tell"}


def verdict_words(claim: dict[str, Any], entry: dict[str, Any] | None = None) -> str:
    """Return the verdict of a claim, or of one entry of its `measured`. Only a replication supports or contradicts."""
    status = (entry or claim)["verdict"]
    return (FOR_AN_ANALOGUE if claim["scope"] == "analogue" else {}).get(status, status.replace("_", " "))


def deciding_figure(entry: dict[str, Any], form: str = ".2f") -> str:
    return "" if entry["deciding"]["value"] is None else _with_interval(entry["deciding"], form)


def our_figure(claim: dict[str, Any], form: str = ".2f") -> str:
    """Return one model's estimate with its interval, or the range over several, or nothing if none was measured."""
    found = [entry for entry in claim["measured"].values() if entry["value"] is not None]
    return _with_interval(found[0], form) if len(found) == 1 else span([entry["value"] for entry in found], form)


def _with_interval(entry: dict[str, Any], form: str) -> str:
    return shown(Estimate(*(nan if entry[end] is None else entry[end] for end in ("value", "low", "high"))), form)


def their_figure(claim: dict[str, Any], subject: str) -> str:
    """Return the paper's figure for one of its models, or else its bound, or else its range over its models."""
    reported = Reported(**claim["reported"])
    if isnan(figure := reported.figure(subject)):
        return span(reported.values.values())
    bound = "" if subject in reported.values else "at most " if reported.at_least is None else "at least "
    return f"{bound}{figure:g}"


def over_subjects(claim: dict[str, Any]) -> str:
    """Return a sentence with the range of our figure, if several models or lineages have one."""
    found = [entry for entry in claim["measured"].values() if entry["value"] is not None]
    return f"Across {len(found)} cases, the {found[0]['measure']} is {our_figure(claim, '.3f')}." if found[1:] else ""


def tally(claim: dict[str, Any]) -> str:
    """Return how many subjects have each verdict, unless they all agree."""
    counts = Counter(verdict_words(claim, entry) for entry in claim["measured"].values())
    return ", ".join(f"{words} in {count}" for words, count in counts.most_common()) if len(counts) > 1 else ""
