# Do the behaviour study's automatic readings agree with a reader?


use rule arithmetic as check_readings with:
    """List the replies for a reader to label, and count where the scorers and the judge differ from the labels."""
    input:
        asked=outputs_of(rules.ask_model, when=is_measured("behaviour")),
        remarks=outputs_of(rules.judge_remarks, when=is_measured("behaviour")),
        conduct=outputs_of(rules.measure_conduct, when=study.behaviour.conduct),
        trials=outputs_of(rules.run_trials, task=behaviour.every_task, when=is_measured("behaviour")),
        readings=outputs_of(rules.judge_trials, task=behaviour.every_task, when=is_measured("behaviour")),
        fakes=outputs_of(rules.measure_fakes, when=study.behaviour.fakes),
    pathvars:
        job="check_readings/{model}",
    params:
        step=step("checks.measure.check_readings"),
        ids=study.behaviour.labels.ids,
        is_alone=study(lambda subject: len(behaviour.everyone(subject)) == 1),
        counts=study(conduct.counts),
        omit=study(lambda subject: [] if subject.config.behaviour.labels.ids else ["reading_errors"]),


rule checks:
    """For each model, local or served: the replies to label, and the errors that the labels show."""
    input:
        readings=outputs_of(rules.check_readings, model=behaviour.everyone),
