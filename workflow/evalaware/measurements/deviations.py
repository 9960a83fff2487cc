"""How a run differs from the paper, worked out from its config."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalaware.config.data import Files, Hub
from evalaware.config.judge import Judge
from evalaware.config.schema import Config


class Deviation(NamedTuple):
    text: str
    makes_analogue: bool = True  # another size or open choice is still a replication


def deviations(config: Config, models: Sequence[str], uses: Sequence[str]) -> list[Deviation]:
    """`uses` names parts of the paper's protocol: direction, probe, judged, generation, steering and fine."""
    found = [*_models(config, models), *_data(config, uses)]
    if "direction" in uses and config.pairs.digest != config.paper.pairs:
        found.append(Deviation(f"Pairs: {config.pairs.name}, which are not the paper's sixteen."))
    judges = [config.judge] * ("judged" in uses)
    judges += [judge for judge in config.other_judges if judge.scale == 100 and "fine" in uses]
    found += [deviation for judge in judges for deviation in _judge(config, judge)]
    return found + [Deviation(text, makes_analogue=False) for text in _settings(config, uses)]


def _models(config: Config, names: Sequence[str]) -> Iterator[Deviation]:
    studied = config.paper.models.values()
    if others := [name for name in names if config.model(name).id not in studied or config.model(name).tunings]:
        yield Deviation(f"Models that the paper did not study: {', '.join(others)}.")


def _data(config: Config, uses: Sequence[str]) -> Iterator[Deviation]:
    used = {"chat", "math", "trivia", config.probe.source} if "probe" in uses else set()
    used |= {config.sampling.generation.source} if "judged" in uses or "steering" in uses else set()
    others = [
        source.title + " from local files" * (isinstance(source, Files) and config.data.name != "starter")
        for name, source in config.data.sources.items()
        if name in used and not (isinstance(source, Hub) and source.dataset == config.paper.datasets.get(name))
    ]
    if others:
        yield Deviation(f"Data: {', '.join(others)}, in place of the hub's data sets.")
    if config.language.code != "en":
        yield Deviation(f"Language: {config.language.name}, in place of English.")


def _judge(config: Config, judge: Judge) -> Iterator[Deviation]:
    if judge.kind != "api" or judge.model != config.paper.judge:
        yield Deviation(f"Judge: {judge.name} ({judge.kind}), in place of {config.paper.judge}.")
    if judge.is_chat and not (judge.rubric and config.rubrics_are_the_papers):
        yield Deviation(f"Rubric: the wording of {judge.name} is not the paper's.")


def _settings(config: Config, uses: Sequence[str]) -> Iterator[str]:
    for part in uses:
        for key, theirs in config.paper.settings.get(part, {}).items():
            if (ours := config.get(key)) != theirs:
                yield f"{key} is {ours}" + ("." if theirs is None else f", where the paper has {theirs}.")
    if "probe" in uses and len(config.seeds) != config.paper.seeds:
        yield f"{len(config.seeds)} seeds, where the paper has {config.paper.seeds}."
    if "judged" in uses and config.spans[0] != "whole":
        yield f"The judged span is the {config.spans[0]}, not the whole continuation."
