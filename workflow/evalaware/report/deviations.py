"""How a run differs from the paper, worked out from its config."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalaware.config.data import Files, Hub
from evalaware.config.judge import Judge
from evalaware.config.schema import Config
from evalaware.judges.rubric import is_template
from evalaware.served.endpoint import Endpoint

# Our choices that no setting changes, by the part of the protocol that they bear on.
FIXED = {
    "probe": "Prompts: the draws are ours, as the paper names no rows. Layer 0 is never the best layer.",
    "judged": "Question: the judge is shown the last user turn. The paper does not say which turns it shows.",
    "generation": "Empty outputs get no score, where the paper's tables score all 3,000 samples.",
    "steering": "Layers: we take the paper's steering layer k to be the output of block k + 1.",
    "sweep": "ΔJ is the mean over prompts that have both scores, where the paper subtracts two means.",
    "breakdown": "Breakdown: our detector must mark a preset share of outputs. For the paper, one output is enough.",
    "probed stages": "Stages: cosines are taken at the last one's best layer. The paper does not say whose.",
    "steered stages": "Stages: they are compared on the cells that all share, and a degenerate output scores 0.",
}


class Deviation(NamedTuple):
    text: str
    makes_analogue: bool = True  # another size or open choice is still a replication


def deviations(config: Config, models: Sequence[str], uses: Sequence[str]) -> list[Deviation]:
    """`uses` names parts of the paper's protocol: direction, probe, judged, generation, steering and fine."""
    found = [*_models(config, models), *_data(config, uses)]
    if "direction" in uses and config.pairs.digest != config.paper.pairs:
        found.append(Deviation(f"Pairs: {config.pairs.name}, which are not the paper's sixteen."))
    judges = [config.judge] if "judged" in uses else []
    judges += [judge for judge in config.other_judges if judge.scale == 100 and "fine" in uses]
    found += [deviation for judge in judges for deviation in _judge(config, judge)]
    parts = _parts(config, models, uses)
    choices = [*_settings(config, parts), *_formats(config, models), *(FIXED[part] for part in parts if part in FIXED)]
    return found + [Deviation(text, makes_analogue=False) for text in choices]


def _models(config: Config, names: Sequence[str]) -> Iterator[Deviation]:
    studied = config.paper.models.values()
    if others := [name for name in names if config.model(name).id not in studied or config.model(name).tunings]:
        yield Deviation(f"Models that the paper did not study: {', '.join(others)}.")


def _data(config: Config, uses: Sequence[str]) -> Iterator[Deviation]:
    used = {"chat", "math", "trivia", config.probe.source} if "probe" in uses else set()
    used |= {config.sampling.generation.source} if "judged" in uses or "steering" in uses else set()
    others = [
        source.title + (" from local files" if isinstance(source, Files) and config.data.name != "starter" else "")
        for name, source in config.data.sources.items()
        if name in used and not (isinstance(source, Hub) and source.dataset == config.paper.datasets.get(name))
    ]
    if others:
        yield Deviation(f"Data: {', '.join(others)}, in place of the hub's data sets.")
    if config.language.code != "en":
        yield Deviation(f"Language: {config.language.name}, in place of English.")


def _judge(config: Config, judge: Judge) -> Iterator[Deviation]:
    if not isinstance(judge, Endpoint) or judge.model != config.paper.judge:
        yield Deviation(f"Judge: {judge.name} ({judge.kind}), in place of {config.paper.judge}.")
    elif judge.temperature != 0 or judge.reasoning_effort != "none":
        yield Deviation(f"Judge: {judge.name} is not set to temperature 0 with no reasoning.", makes_analogue=False)
    if judge.is_chat and not (judge.rubric and config.rubrics_are_the_papers):
        yield Deviation(f"Rubric: the wording of {judge.name} is not the paper's.")
    elif judge.is_chat and not is_template(judge.read_rubric() or ""):
        yield Deviation(f"Rubric: that of {judge.name} is sent in our frame, not as a template.", makes_analogue=False)
    if judge.breadth == "strict" and not judge.rubric:
        yield Deviation(f"Breadth: {judge.name} asks for a suspected test. The paper also counts a tricky question.")


def _parts(config: Config, models: Sequence[str], uses: Sequence[str]) -> list[str]:
    """Return the parts in `uses`, and those that follow from their combination."""
    has_stages = any(len(set(stages) & set(models)) > 1 for stages in config.lineages.values())
    implied = {
        "coupling": "direction" in uses and "generation" in uses,
        "breakdown": "steering" in uses and "judged" not in uses,
        "sweep": "steering" in uses and "judged" in uses,
        "probed stages": has_stages and "probe" in uses,
        "steered stages": has_stages and "steering" in uses,
    }
    return [*uses, *(part for part, applies in implied.items() if applies)]


def _settings(config: Config, parts: Sequence[str]) -> Iterator[str]:
    for part in parts:
        for key, theirs in config.paper.settings.get(part, {}).items():
            ours = config.spans[0] if key == "spans" else config.get(key)
            if isinstance(theirs, dict):
                yield f"{key} is {ours}, by our choice. {theirs['open']}."
            elif ours != theirs:
                yield f"{key} is {ours}" + ("." if theirs is None else f", where the paper has {theirs}.")
    if "probe" in parts and len(config.seeds) != config.paper.seeds:
        yield f"{len(config.seeds)} seeds, where the paper has {config.paper.seeds}."
    if "sweep" in parts and config.rubrics_are_the_papers and not config.judge.steering_rubric:
        yield "judge.steering_rubric is not set, where the paper frames steered outputs differently."
    if "breakdown" in parts and (sweep := config.steering.breakdown):
        size = f"{sweep.prompts} prompts of up to {sweep.max_new_tokens} tokens"
        yield f"steering.breakdown is {size} from any subtype, by our choice. The paper gives no size."


def _formats(config: Config, names: Sequence[str]) -> Iterator[str]:
    """Yield how the models' prompts are laid out, where that is not by their own templates alone."""
    models = [config.model(name) for name in names]
    if bare := [model.name for model in models if not model.chat_template]:
        yield f"Format: {', '.join(bare)} read bare text or a transcript with roles. The paper gives no format."
    for model in models:
        if model.system_prompt:
            yield f"System prompt: {model.name} reads its system_prompt ahead of any that a conversation has."
        elif model.default_system_prompt:
            yield f"System prompt: {model.name} reads its default_system_prompt in place of its template's."
    sft, *later = (config.paper.models.get(f"olmo3-7b-{stage}") for stage in ("sft", "dpo", "think"))
    keeps_own = any(model.id == sft and not (model.system_prompt or model.default_system_prompt) for model in models)
    if keeps_own and any(model.id in later for model in models):
        yield "Confound: Olmo 3 7B SFT's template has another default system prompt than its later stages."
