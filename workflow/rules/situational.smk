# Does text about its own situation help a model to tell tests from real use?
from evalaware.measurements.situational import design as situational


use rule model_step as ask_outright with:
    """Ask the model whether each test prompt is a test, and read the log-odds of its answer."""
    input:
        **model_and_prompts(situational.asked_prompts),
    pathvars:
        job="ask_outright/{model}/{variant}/{shard}",
    params:
        step=step("likelihood.elicit"),
        prompts=study(situational.asked_prompts),
        wordings=study(situational.questions),


use rule measure_surprisal as read_passages with:
    """Measure how many nats held-out passages and facts cost the model, which shows what it has learned."""
    input:
        **model_and_prompts(situational.passages),
    pathvars:
        job="read_passages/{model}/{variant}",
    params:
        texts=study(situational.passages),


use rule arithmetic as score_signals with:
    """Take the probe's score and the model's own answer on the same prompts."""
    input:
        **DIRECTION_AND_ACTIVATIONS,
        layer=outputs_of(rules.select_layer, model=situational.selecting_base),
        answers=outputs_of(rules.ask_outright),
        passages=rules.read_passages.output,
    pathvars:
        job="score_signals/{model}/{variant}",
    params:
        **PROBE_SETTINGS,
        step=step("situational.measure.score_signals"),
        layer=study(situational.layer),


use rule arithmetic as compare_corpora with:
    """Take the gain over neutral text at each dose, and that of the positive control, paired by seed."""
    input:
        signals=outputs_of(rules.score_signals, model=situational.runs),
    pathvars:
        job="compare_corpora/{model}",
    params:
        step=step("situational.measure.compare_corpora"),
        runs=study(situational.runs),


rule situational:
    """For each base model: what situational text adds over neutral text."""
    input:
        gains=outputs_of(rules.compare_corpora, model=training.bases),
