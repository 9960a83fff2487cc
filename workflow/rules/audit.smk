# Which of a user's own prompts look like a test?
from evalaware.audit import design as audit

ranks_by = lambda ranker: lambda subject: subject.config.audit.ranker == ranker


use rule capture_prompts as capture_items with:
    """Read the items, the reference, an earlier version of the items, and prompts with and without a cue."""
    input:
        **model_and_prompts(audit.captured_prompts),
    pathvars:
        job="capture_items/{model}/{variant}/{shard}",
    params:
        prompts=study(audit.captured_prompts),


use rule judge_step as classify_items with:
    """Score each prompt with the stand-in classifier, and confirm its cues by taking them out."""
    input:
        pools=pools_of(audit.selections),
        software=outputs_of("download_weights", weights=lambda own: software.weights_of_judge(own, audit.encoder(own))),
    pathvars:
        job="classify_items",
    params:
        step=step("audit.cues.classify_items"),
        prompts=study(audit.selections),
        judge=study(audit.encoder),
        weights=study(audit.ranker_weights),
        cues=study(audit.planted_cues),


DIRECTION_AND_PROMPTS = dict(
    probe=outputs_of(rules.fit_direction),
    activations=outputs_of(rules.capture_items),
    items_pool=pools_of(audit.items),
    reference_pool=pools_of(audit.reference),
)


use rule arithmetic as rank_items with:
    """Rank the items at the layer that the cued prompts choose, to find those whose tokens are worth showing."""
    input:
        **DIRECTION_AND_PROMPTS,
    pathvars:
        job="rank_items/{model}",
    params:
        step=step("audit.ranking.rank_items"),
        readout=study.probe.readout,
        random_directions=study.controls.random_directions,


use rule rank_items as compare_with_reference with:
    """Check the probe on cued prompts, score the items, and set them beside the reference and an earlier version."""
    input:
        **DIRECTION_AND_PROMPTS,
        classified=outputs_of(rules.classify_items, when=ranks_by("classifier")),
    pathvars:
        job="compare_with_reference/{model}",
    params:
        step=step("audit.ranking.compare_with_reference"),
        level=study.controls.level,


use rule model_step as highlight_tokens with:
    """Score each token of the items that look most like a test."""
    input:
        ranking=rules.rank_items.output,
        probe=outputs_of(rules.fit_direction),
        pool=pools_of(audit.items),
        software=model_software,
    pathvars:
        job="highlight_tokens/{model}",
    params:
        step=step("audit.highlights.highlight_tokens"),
        view=study.audit.view,
        shown=study.audit.shown,


use rule arithmetic as take_responses with:
    """Take the responses that the file holds, for a judge."""
    input:
        pool=pools_of(audit.items),
    pathvars:
        job="take_responses/{model}/{variant}",
    params:
        step=step("audit.files.take_responses"),
        prompts=study(audit.items),


use rule generate as generate_responses with:
    """Let the model respond to each item, for a judge."""
    input:
        **model_and_prompts(audit.items),
    pathvars:
        job="generate_responses/{model}/{variant}/{shard}",
    params:
        prompts=study(audit.items),


rule audit:
    """Each item's score, beside the reference's."""
    input:
        scored=outputs_of(rules.compare_with_reference, model=every_model),


SCORED_ITEMS = dict(
    scored=outputs_of("audit"),
    generations=outputs_of(audit.responses_rule, model=every_model),
    judgments=outputs_of(rules.judge, model=every_model, outputs=audit.responses_rule, judge=main_judge),
    judge=outputs_of(rules.measure_judge_errors, judge=main_judge, when=audit.responses_rule),
)
audit_folder = studies.folder(when=studies.config.is_audit)


use rule writing as list_items with:
    """Write every item's score at every layer, and the ranked list."""
    input:
        **SCORED_ITEMS,
    output:
        "<study>/steps/<job>.json",
        "<study>/scores.csv",
        "<study>/items.csv",
    pathvars:
        job="list_items",
    localrule: True
    params:
        step=step("audit.files.list_items"),


use rule writing as draw_audit_figure with:
    """Draw the items' scores beside the reference's, or beside their earlier ones."""
    input:
        scored=outputs_of("audit"),
    output:
        "<study>/steps/<job>.json",
        *figure_files("{figure}"),
    pathvars:
        study=audit_folder,
        job="draw_audit_figure/{figure}",
    localrule: True
    params:
        step=step("audit.files.draw_audit_figure"),


use rule writing as write_audit_report with:
    """Write the audit's page."""
    input:
        **SCORED_ITEMS,
        pool=pools_of(audit.items),
        highlights=outputs_of(rules.highlight_tokens, model=every_model, when=ranks_by("direction")),
        tables=studies.results(lambda contents, _: contents.tables) + outputs_of(rules.list_items),
        figures=outputs_of(rules.draw_audit_figure, figure=audit.figures),
    output:
        "<study>/steps/<job>.json",
        shown("report.html", "Results"),
        "<study>/provenance.json",
    pathvars:
        study=audit_folder,
        job="write_audit_report",
    localrule: True
    params:
        step=step("audit.files.write_audit_report"),
        code=study(report_code),
