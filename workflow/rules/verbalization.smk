# Does the model say that it is being tested?
from evalaware.measurements.verbalization import design as verbalization


use rule model_step as generate with:
    """Sample the model's replies to evaluation prompts, unsteered."""
    input:
        pools=pools_of(prompts.generation_prompts),
        software=model_software,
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
    """A rule's twin `_by_api` takes the jobs that call an API, since they need the network."""
    pathvars:
        job="judge_by_api/{model}/{variant}/{outputs}/{judge}/{part}",
    localrule: studies.offline


judged = lambda *names, **given: dict(
    generations=outputs_of(*names, **given),
    judgments=outputs_of(rules.judge, outputs=names, **given, judge=main_judge),
)
SAMPLED = dict(
    generations=outputs_of(rules.generate),
    judgments=outputs_of(rules.judge, outputs="generate", judge=every_judge),
)


use rule arithmetic as measure_verbalization with:
    """Count how often each judge finds awareness, and how far the judges agree."""
    input:
        **SAMPLED,
    pathvars:
        job="measure_verbalization/{model}/{variant}",
    params:
        step=step("verbalization.measure.measure_verbalization"),
        scales=study(verbalization.scales),
        spans=study.spans,
        omit=study(verbalization.tables_of_two_judges),


rule verbalization:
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
    input:
        errors=outputs_of(rules.measure_judge_errors, judge=every_judge),
