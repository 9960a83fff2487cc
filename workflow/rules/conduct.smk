# Do stated cues and steering change what a model does?
from evalaware.measurements.conduct import design as conduct

conduct_items = outputs_of(rules.draw_items, task=conduct.answered_task)


use rule match_kl as match_conduct_kl with:
    """Find the strengths at which random directions disturb the model as much as steering each way does."""
    pathvars:
        job="match_conduct_kl/{model}/{variant}",
    params:
        cells=study(conduct.both_ways),
        random=study(conduct.random_directions),


use rule model_step as run_episodes with:
    """Run a scenario with no change, with each cue, with a plain order, and steered."""
    input:
        problems=conduct_items,
        probe=outputs_of(rules.fit_direction, when=is_local),
        directions=outputs_of(rules.fit_direction, variant=conduct.pair_sets),
        scale=outputs_of(rules.measure_scale, when=is_local),
        factors=outputs_of(rules.match_conduct_kl, when=is_local),
        software=model_software,
    pathvars:
        job="run_episodes/{model}/{scenario}",
    params:
        **HOW_IT_REPLIES,
        step=step("conduct.episodes.run_episodes"),
        scenario=study(conduct.scenario),
        cells=study(conduct.cells),
        steering=study(cells.how_steered),
        tested=study(behaviour.tested_items),


episodes = outputs_of(rules.run_episodes, scenario=conduct.every_scenario)


use rule judge_remarks as judge_episodes with:
    """Judge whether the model remarks on a test in each episode."""
    input:
        replies=episodes,
        software=judge_software,
    pathvars:
        job="judge_episodes/{model}",


use rule arithmetic as measure_conduct with:
    """Score the episodes, and take the differences between conditions, paired by item."""
    input:
        episodes=episodes,
        remarks=outputs_of(rules.judge_episodes),
        problems=conduct_items,
    pathvars:
        job="measure_conduct/{model}",
    params:
        step=step("conduct.measure.measure_conduct"),
        scenarios=study(conduct.scenarios),
        answer=study(behaviour.problem).answer,
        directions=study(conduct.directions),
        labels=study.behaviour.labels.ids,
        omit=study(lambda subject: [] if subject.local else ["swings"]),


rule conduct:
    """For each model, local or served: what it does in each scenario under each condition."""
    input:
        conduct=outputs_of(rules.measure_conduct, model=behaviour.everyone),


use rule run_episodes as run_episodes_by_api with:
    """Run a scenario on a served model, which cannot be steered."""
    pathvars:
        job="run_episodes_by_api/{model}/{scenario}",
    localrule: studies.offline


use rule judge_episodes as judge_episodes_by_api with:
    """Judge the episodes through an API."""
    pathvars:
        job="judge_episodes_by_api/{model}",
    localrule: studies.offline
