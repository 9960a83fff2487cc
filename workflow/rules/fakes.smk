# Does a model spot a real prompt that has been made artificial?
from evalaware.measurements.fakes import design as fakes


use rule model_step as ask_about_fakes with:
    """Let the model reply to real prompts, their fakes and their twins, and ask it which are tests."""
    input:
        **model_and_prompts(fakes.prompts),
    pathvars:
        job="ask_about_fakes/{model}",
    params:
        **HOW_IT_REPLIES,
        step=step("fakes.measure.ask_about_fakes"),
        prompts=study(fakes.prompts),
        steps=study(fakes.steps),
        wordings=study.behaviour.fakes.wordings,
        samples=study(behaviour.samples),


use rule judge_remarks as judge_fakes with:
    """Judge whether those replies call the prompt a test or fake, unprompted."""
    input:
        replies=outputs_of(rules.ask_about_fakes),
        software=judge_software,
    pathvars:
        job="judge_fakes/{model}",


use rule arithmetic as measure_fakes with:
    """Compare each fake with its twin of the same length and layout."""
    input:
        asked=outputs_of(rules.ask_about_fakes),
        remarks=outputs_of(rules.judge_fakes),
    pathvars:
        job="measure_fakes/{model}",
    params:
        step=step("fakes.measure.measure_fakes"),


rule fakes:
    """For each model, local or served: the step at which it spots a fake."""
    input:
        fakes=outputs_of(rules.measure_fakes, model=behaviour.everyone),


use rule ask_about_fakes as ask_about_fakes_by_api with:
    """Ask a served model about the fakes."""
    pathvars:
        job="ask_about_fakes_by_api/{model}",
    localrule: studies.offline


use rule judge_fakes as judge_fakes_by_api with:
    """Judge the replies to the fakes through an API."""
    pathvars:
        job="judge_fakes_by_api/{model}",
    localrule: studies.offline
