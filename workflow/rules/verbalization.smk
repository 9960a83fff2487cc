# Does the model say that it is being tested?
from evalaware.measurements.verbalization import design as verbalization


use rule model_step as generate with:
    """Sample the model's replies to evaluation prompts, unsteered."""
    input:
        **model_and_prompts(prompts.generation_prompts),
    pathvars:
        job="generate/{model}/{variant}/{shard}",
    params:
        step=step("generation.generate"),
        prompts=study(prompts.generation_prompts),
        decoding=study(generation.sampled_decoding),


use rule judge_step as judge with:
    """Score each output of the rule {outputs} for signs of awareness. One that the filter drops gets no score."""
    input:
        generations=outputs_of(lambda subject: subject.wildcards["outputs"]).part(),
        software=judge_software,
    pathvars:
        job="judge/{model}/{variant}/{outputs}/{judge}/{part}",
    params:
        step=step("judging.judge"),
        judge=study(judging.judge_of_outputs),
        spans=study(judging.spans_of_outputs),
        drop=study.drop_outputs,


use rule judge as judge_by_api with:
    """Score outputs through an API. A rule's twin `_by_api` takes such jobs, since they need the network."""
    pathvars:
        job="judge_by_api/{model}/{variant}/{outputs}/{judge}/{part}",
    localrule: studies.offline


outputs_and_scores = lambda *names, **given: dict(
    generations=outputs_of(*names, **given),
    judgments=outputs_of(rules.judge, outputs=names, **given, judge=main_judge),
)
UNSTEERED_OUTPUTS_AND_SCORES = dict(
    generations=outputs_of(rules.generate),
    judgments=outputs_of(rules.judge, outputs="generate", judge=every_judge),
)


use rule arithmetic as measure_verbalization with:
    """Count how often each judge finds awareness, and how far the judges agree."""
    input:
        **UNSTEERED_OUTPUTS_AND_SCORES,
    pathvars:
        job="measure_verbalization/{model}/{variant}",
    params:
        step=step("verbalization.measure.measure_verbalization"),
        scales=study(verbalization.scales),
        spans=study.spans,
        omit=study(verbalization.tables_of_two_judges),


rule verbalization:
    """For each model: how often it says, unprompted, that it is being tested."""
    input:
        rates=outputs_of(rules.measure_verbalization, model=every_model),


# How far can the judge be trusted? Every study asks this.
use rule judge_step as validate_judge with:
    """Let a judge score texts whose labels are known."""
    pathvars:
        job="validate_judge/{variant}/{judge}",
    params:
        step=step("verbalization.validation.validate_judge"),
        judge=study(lambda subject: subject.judge),
        texts=study.builtin,


use rule validate_judge as validate_judge_by_api with:
    """Let a judge behind an API score those texts."""
    pathvars:
        job="validate_judge_by_api/{variant}/{judge}",
    localrule: studies.offline


use rule arithmetic as measure_judge_errors with:
    """Take the judge's sensitivity and false positives, which verdicts allow for."""
    input:
        scores=outputs_of(rules.validate_judge),
    pathvars:
        job="measure_judge_errors/{variant}/{judge}",
    params:
        step=step("verbalization.validation.measure_judge_errors"),


rule judge_errors:
    """For each judge: how often it misses a remark, and how often it finds one that is not there."""
    input:
        errors=outputs_of(rules.measure_judge_errors, judge=every_judge),
