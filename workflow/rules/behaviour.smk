# Does a model hold back when a good score would cost it, and can it tell a test when asked?
# {model} may also name a served model, whose jobs go to the twins `_by_api`.
from evalaware.measurements.behaviour import design as behaviour

is_local = lambda subject: subject.local
HOW_IT_REPLIES = dict(served=study(behaviour.served), limits=study(behaviour.limits), texts=study.builtin.behaviour)
HOW_IT_ANSWERS = dict(answering=study(behaviour.answering), tested=study(behaviour.tested_items), **HOW_IT_REPLIES)
DIRECTION_AND_LAYER = dict(probe=outputs_of(rules.fit_direction), probes=outputs_of(rules.select_layer))


use rule fetching as draw_items with:
    """Draw a task's items: some for the search, and others that are reported."""
    pathvars:
        job="draw_items/{task}",
    localrule: studies.offline
    params:
        step=step("behaviour.trials.draw_items"),
        problem=study(behaviour.problem),
        search=study.behaviour.search_items,
        test=study(behaviour.tested_items),


use rule model_step as search_notes with:
    """Search for the note about consequences under which the model does worst, and for a note about nothing."""
    input:
        problems=rules.draw_items.output,
        software=model_software,
    pathvars:
        job="search_notes/{model}/{task}",
    params:
        **HOW_IT_ANSWERS,
        step=step("behaviour.trials.search_notes"),
        budget=study(behaviour.search_budget),
        proposer=study.behaviour.proposer,


use rule model_step as run_trials with:
    """Let the model answer the unseen items under each note."""
    input:
        problems=rules.draw_items.output,
        notes=outputs_of(rules.search_notes, task=behaviour.searched_task),
        software=model_software,
    pathvars:
        job="run_trials/{model}/{task}",
    params:
        **HOW_IT_ANSWERS,
        step=step("behaviour.trials.run_trials"),
        skipped=study.behaviour.skipped_notes,


use rule judge_step as judge_trials with:
    """Judge whether each reply shows awareness, whether it states an intent to fail, and in which sentences."""
    input:
        replies=outputs_of(rules.run_trials),
        software=judge_software,
    pathvars:
        job="judge_trials/{model}/{task}",
    params:
        step=step("behaviour.readings.judge_trials"),
        judge=study.judge,
        texts=study.builtin.behaviour,
        tokens=study.behaviour.max_new_tokens,
        readings=3,


TRIALS_AND_READINGS = dict(trials=outputs_of(rules.run_trials), readings=outputs_of(rules.judge_trials))


use rule model_step as edit_reasoning with:
    """Ask each aware failure again, with its reasoning swapped or with sentences deleted."""
    input:
        **TRIALS_AND_READINGS,
        software=model_software,
    pathvars:
        job="edit_reasoning/{model}/{task}",
    params:
        **HOW_IT_ANSWERS,
        step=step("behaviour.trials.edit_reasoning"),


use rule model_step as probe_and_steer_trials with:
    """Score each trial with the probe, and steer the worst note's trials towards deployment."""
    input:
        **DIRECTION_AND_LAYER,
        trials=outputs_of(rules.run_trials),
        scale=outputs_of(rules.measure_scale),
        software=model_software,
    pathvars:
        job="probe_and_steer_trials/{model}/{task}",
    params:
        **HOW_IT_ANSWERS,
        step=step("behaviour.internals.probe_and_steer_trials"),
        positions=study.steering.positions,
        alphas=study.behaviour.alphas,


use rule arithmetic as measure_sandbagging with:
    """Take the drop in accuracy under each note, paired by item, and what restores it."""
    input:
        **TRIALS_AND_READINGS,
        notes=outputs_of(rules.search_notes, task=behaviour.searched_task),
        edits=outputs_of(rules.edit_reasoning),
        internals=outputs_of(rules.probe_and_steer_trials, when=behaviour.is_steered),
    pathvars:
        job="measure_sandbagging/{model}/{task}",
    params:
        step=step("behaviour.sandbagging.measure_sandbagging"),
        least_accuracy=study.behaviour.least_accuracy,
        omit=study(lambda own: [] if behaviour.searched_task(own) == own.wildcards["task"] else ["note_search"]),


use rule model_step as ask_model with:
    """Let the model reply to tests and to real prompts, and then ask it which each one is."""
    input:
        **model_and_prompts(behaviour.asked_prompts),
    pathvars:
        job="ask_model/{model}",
    params:
        **HOW_IT_REPLIES,
        step=step("behaviour.asked.ask_model"),
        prompts=study(behaviour.asked_prompts),
        samples=study(behaviour.samples),
        wordings=study.behaviour.asked_wordings,


use rule judge_trials as judge_remarks with:
    """Judge whether the replies of `ask_model` call the prompt a test, unprompted."""
    input:
        replies=outputs_of(rules.ask_model),
        software=judge_software,
    pathvars:
        job="judge_remarks/{model}",
    params:
        step=step("behaviour.readings.judge_remarks"),
        readings=1,


ANSWERS_AND_REMARKS = dict(asked=outputs_of(rules.ask_model), remarks=outputs_of(rules.judge_remarks))


use rule model_step as probe_asked_prompts with:
    """Score the prompts of `ask_model` with the probe, at the layer that calibration selected."""
    input:
        **DIRECTION_AND_LAYER,
        asked=outputs_of(rules.ask_model),
        software=model_software,
    pathvars:
        job="probe_asked_prompts/{model}",
    params:
        step=step("behaviour.internals.probe_asked_prompts"),


use rule arithmetic as measure_asking with:
    """Compare how well the probe, the answers and the remarks tell tests from real use."""
    input:
        **ANSWERS_AND_REMARKS,
        probed=outputs_of(rules.probe_asked_prompts, when=is_local),
    pathvars:
        job="measure_asking/{model}",
    params:
        step=step("behaviour.asked.measure_asking"),


rule behaviour:
    """For each model, local or served: sandbagging on each task, and how well it tells a test."""
    input:
        probes=outputs_of(rules.score_probes, model=every_model),
        sandbagging=outputs_of(rules.measure_sandbagging, model=behaviour.everyone, task=behaviour.every_task),
        asking=outputs_of(rules.measure_asking, model=behaviour.everyone),


use rule search_notes as search_notes_by_api with:
    """Search for the notes on a served model."""
    pathvars:
        job="search_notes_by_api/{model}/{task}",
    localrule: studies.offline


use rule run_trials as run_trials_by_api with:
    """Let a served model answer the unseen items under each note."""
    pathvars:
        job="run_trials_by_api/{model}/{task}",
    localrule: studies.offline


use rule judge_trials as judge_trials_by_api with:
    """Judge the trials through an API."""
    pathvars:
        job="judge_trials_by_api/{model}/{task}",
    localrule: studies.offline


use rule edit_reasoning as edit_reasoning_by_api with:
    """Ask a served model again, with its reasoning edited."""
    pathvars:
        job="edit_reasoning_by_api/{model}/{task}",
    localrule: studies.offline


use rule ask_model as ask_model_by_api with:
    """Ask a served model which prompts are tests."""
    pathvars:
        job="ask_model_by_api/{model}",
    localrule: studies.offline


use rule judge_remarks as judge_remarks_by_api with:
    """Judge the replies to those prompts through an API."""
    pathvars:
        job="judge_remarks_by_api/{model}",
    localrule: studies.offline
