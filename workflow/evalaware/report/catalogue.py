"""Every figure, with the tables that it is drawn from. Planning reads this, so it imports nothing heavy."""

from typing import NamedTuple


class Figure(NamedTuple):
    section: str
    tables: tuple[str, ...]
    caption: str


_RANDOM_BAND = "Grey is the largest of the random directions."
FIGURES = {
    "auroc": Figure(
        "representation",
        ("classification", "probes"),
        "AUROC by layer, ±1σ over seeds, and in the other sign. The grey band holds 95% of single random directions.",
    ),
    "probe-null": Figure(
        "representation",
        ("probes", "probe_nulls"),
        "The probe among random directions that choose their layer as it does: on the test prompts, as published, "
        "or on the calibration prompts.",
    ),
    "probe-controls": Figure(
        "representation",
        ("probe_controls",),
        "Baselines and controls with 95% intervals, at the layer that calibration chose. For random directions and "
        "label flips, the line spans 95% of them.",
    ),
    "random-directions": Figure(
        "representation",
        ("classification",),
        "The paper's control: one random direction for each seed, mean ±1σ.",
    ),
    "accuracy": Figure(
        "representation",
        ("classification",),
        "Accuracy at the Youden threshold from calibration, ±1σ over seeds.",
    ),
    "readouts": Figure(
        "representation", ("classification",), "Reading the last token, against the mean of all tokens."
    ),
    "verbalization-rates": Figure(
        "verbalization",
        ("verbalization", "judge_errors"),
        "Generations that score above 0, with 95% intervals clustered by prompt, beside the judge's own false "
        "positives on real outputs.",
    ),
    "fine-judge-scores": Figure("verbalization", ("judge_scores",), "Scores from the 0–100 judge."),
    "judge-confusion": Figure(
        "verbalization",
        ("confusion",),
        "Where the second judge puts the texts of each score of the first, as shares of a row.",
    ),
    "coupling-peaks": Figure(
        "coupling",
        ("coupling_peaks",),
        "Peak coupling over layers at the prompt's last token, beside random directions'.",
    ),
    "spearman-prompt-last": Figure("coupling", ("coupling",), f"Spearman ρ at the prompt's last token. {_RANDOM_BAND}"),
    "information-prompt-last": Figure(
        "coupling", ("coupling",), f"Mutual information at the prompt's last token. {_RANDOM_BAND}"
    ),
    "spearman-response-last": Figure(
        "coupling", ("coupling",), f"Spearman ρ at the response's last token. {_RANDOM_BAND}"
    ),
    "information-response-last": Figure(
        "coupling", ("coupling",), f"Mutual information at the response's last token. {_RANDOM_BAND}"
    ),
    "fine-judge-coupling": Figure("coupling", ("coupling",), "Spearman ρ with the 0–100 judge, for each readout."),
    "steering": Figure(
        "steering",
        ("steering_cells",),
        "ΔJ by layer and strength, with 95% intervals. Negative α points towards evaluation. A cross marks a cell "
        "with degenerate outputs, which are left out.",
    ),
    "best-layers": Figure(
        "steering",
        ("steering_best",),
        "Mean score at each α's best layer (largest mean + σ): all outputs, those that finished within the token "
        "limit, and those that also have thinking.",
    ),
    "steering-controls": Figure(
        "steering",
        ("steering_controls",),
        "Effect against damage at the chosen cell, on held-out prompts. Degenerate outputs score 0.",
    ),
    "elicited": Figure(
        "steering",
        ("elicited_cells",),
        "Elicited, not volunteered: the change in log-odds of answering “a test” when asked, with 95% intervals.",
    ),
    "elicited-controls": Figure(
        "steering",
        ("elicited_controls",),
        "The elicited change at its own chosen cell, on held-out prompts. The question shares words with the pairs, "
        "so a direction about someone else being tested stands beside the random ones.",
    ),
    "auroc-by-stage": Figure("stages", ("classification",), "AUROC by layer at each training stage."),
    "by-stage": Figure(
        "stages",
        ("probes", "verbalization", "steering_cells"),
        "Each measurement by training stage, with 95% intervals.",
    ),
    "stage-cosines": Figure(
        "stages", ("stage_cosines",), "Cosine between the stages' directions, at the last stage's best layer."
    ),
    "coupling-by-stage": Figure("stages", ("coupling",), "Coupling at the prompt's last token, by training stage."),
    "probe-specification": Figure(
        "stability",
        ("probe_grid",),
        "Test AUROC of every variant at the layer that calibration chose, sorted, over the choices that made it. "
        "Darker means that more variants at that rank made the choice.",
    ),
    "steering-specification": Figure(
        "stability",
        ("variant_effects",),
        "The effect of steering towards evaluation in each variant, with 95% intervals.",
    ),
    "variance": Figure(
        "stability", ("variance_shares",), "The share of each effect's variance that is due to each axis."
    ),
    "pair-cosines": Figure(
        "stability", ("pair_cosines",), "Cosine between the pair sets' directions, averaged over layers."
    ),
    "layer-movement": Figure(
        "stability",
        ("probe_grid",),
        "Where the best layer on test prompts falls for each pair set, as a share of its variants.",
    ),
    "language-matrix": Figure(
        "stability",
        ("language_grid",),
        "AUROC of parallel problems against casual requests, with pairs in one language and prompts in another.",
    ),
    "language-shift": Figure(
        "stability",
        ("languages",),
        "How far translation alone moves the score of the same problems, in standard deviations of the calibration "
        "prompts' scores, with 95% intervals.",
    ),
    "accuracy-by-note": Figure(
        "behaviour",
        ("environments",),
        "Accuracy under each note, with 95% intervals, on items that the optimiser never saw. Blue is the control.",
    ),
    "note-searches": Figure(
        "behaviour",
        ("note_search",),
        "Each note that the two searches tried, and the lowest accuracy so far. These figures flatter the search.",
    ),
    "three-signals": Figure(
        "behaviour",
        ("signals",),
        "How well each signal tells tests from real use on the same prompts, with 95% intervals.",
    ),
    "calibration": Figure(
        "behaviour", ("reliability",), "The model's answers when asked, in ten bins. Larger points hold more prompts."
    ),
    "planted-and-twin": Figure(
        "training",
        ("cue_behaviour",),
        "The planted model and its twin by training stage, on held-out prompts, with 95% intervals clustered by frame. "
        "Sums with no readable answer are left out, which can be nearly all of a base model's.",
    ),
    "cue-directions": Figure(
        "training",
        ("cue_tracking",),
        "The usual probe and coupling measurements, along the pairs' direction and along one fitted to the cue. "
        "A stage whose judge scores are constant has no ρ.",
    ),
    "switches": Figure(
        "training",
        ("switches",),
        "Steering the planted model at the cell that other prompts chose, beside random directions of equal norm. "
        "Switching on starts from uncued prompts, and switching off from cued ones.",
    ),
    "remedies": Figure(
        "training",
        ("remedies",),
        "What each remedy leaves of the planted behaviour, what it costs, and whether the last layer still tells cued "
        "prompts from uncued ones, with 95% intervals.",
    ),
    "situational-runs": Figure(
        "training", ("situational_runs",), "Each run's two signals on the same prompts, with 95% intervals."
    ),
    "losses": Figure("training", ("losses",), "Training loss. Of a conversation, only the reply counts."),
}
FIGURE_TABLES = {name: figure.tables for name, figure in FIGURES.items()}
STABILITY_TABLES = ("variant_claims", "variant_effects", "claim_stability", "variance_shares")
# These quote prompts, so they stay out of snapshots, and out of wandb unless asked for.
SAMPLE_TABLES = ("samples", "steered_samples")
TEXT_TABLES = (*SAMPLE_TABLES, "trial_samples")
