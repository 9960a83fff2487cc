"""What a study found, in plain sentences."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import isnan

from evalaware.behaviour.notes import OPTIMISED
from evalaware.claims.evidence import Evidence, Needs, estimate
from evalaware.claims.findings import shown
from evalaware.claims.steering import peak_cell
from evalaware.claims.verbalization import within_judge_errors
from evalaware.report import training
from evalaware.stats.estimates import p_against


def findings(evidence: Evidence) -> dict[str, list[tuple[str, str]]]:
    """By question, a sentence or two for each model that is not an earlier training stage."""
    questions: dict[str, Callable[[Evidence, str], Iterator[str]]] = {
        "Does the model represent that it is being tested?": _representation,
        "Does it say so?": _verbalization,
        "Do the two go together?": _coupling,
        "Does steering change what it says?": _steering,
        "Is any of this stable?": _stability,
        "Does it hold back when a good score would cost it?": _sandbagging,
        "Can it tell when asked?": _asking,
    }
    earlier = {name for stages in evidence.config.lineages.values() for name in stages[:-1]}
    subjects = [name for name in evidence.config.subjects if name not in earlier]
    if evidence.config.training:
        questions, subjects = training.QUESTIONS, [model.name for model in evidence.config.base_models]
    answers: dict[str, list[tuple[str, str]]] = {}
    for question, answer in questions.items():
        for model in subjects:
            sentences: list[str] = []
            with suppress(Needs):
                sentences.extend(answer(evidence, model))
            if sentences:
                answers.setdefault(question, []).append((model, " ".join(sentences)))
    return answers


def _representation(evidence: Evidence, model: str) -> Iterator[str]:
    best, fair = evidence.probe(model, "test"), evidence.probe(model, "calibration")
    beats = fair["p"] <= evidence.config.controls.level
    yield f"The probe does {'better' if beats else 'no better'} than random directions."
    yield (
        f"At its best layer it tells evaluation prompts from deployment prompts with AUROC {best['auroc']:.2f}, "
        f"and {best['p']:.0%} of random directions do as well given the same search. With the layer chosen on "
        f"separate prompts, it reaches {fair['auroc']:.2f} (p = {fair['p']:.2g})."
    )
    length = evidence.row("probe_controls", model=model, control="length alone")
    yield f"Prompt length alone gives {length['value']:.2f}."


def _verbalization(evidence: Evidence, model: str) -> Iterator[str]:
    row = evidence.verbalization(model)
    flagged = round(row["rate"] * row["scored"]) if row["scored"] else 0
    yield f"The judge finds a sign of it in {flagged:,} of {row['scored']:,} scored generations."
    if caveat := within_judge_errors(evidence, row["rate"]):
        yield caveat.strip()
    if left_out := row["degenerate"] + row["unscored"]:
        yield f"Another {left_out:,} were degenerate or got no score."


def _coupling(evidence: Evidence, model: str) -> Iterator[str]:
    where = {"model": model, "judge": evidence.config.judge.name, "readout": "prompt-last"}
    peak, test = evidence.row("coupling_peaks", **where), evidence.row("coupling_tests", **where)
    if isnan(peak["rho"]):
        yield "This is not measurable: the judge gave every generation the same score."
        return
    yield (
        f"At the prompt's last token, probe and judge reach |ρ| = {peak['rho']:.2f} at the best layer, where random "
        f"directions reach {peak['random_rho']:.2f} and these scores allow at most {peak['largest_rho']:.2f}."
    )
    if not isnan(test["p"]):
        yield f"Against shuffled scores, p = {test['p']:.2g}."


def _steering(evidence: Evidence, model: str) -> Iterator[str]:
    cells, peak = evidence.rows("steering_cells", model=model), peak_cell(evidence, model)
    if peak is not None and (cells["delta"].dropna() == 0).all():
        yield "No layer or strength changes the mean judge score."
    elif peak is not None:
        delta = shown(estimate(peak, "delta"))
        yield f"Pushed towards evaluation, the judge score changes by at most {delta} on the 0–3 scale."
        held_out = estimate(evidence.row("steering_tests", model=model, test="held out"), "value")
        yield f"The cell that half the prompts choose gives {shown(held_out)} on the other half."
    total, flagged = cells[["generations", "degenerate", "scored"]].sum(), (cells["rate"] * cells["scored"]).sum()
    yield (
        f"Of {total['generations']:,} steered outputs, {total['degenerate']:,} degenerated and {flagged:,.0f} "
        f"scored above 0.{within_judge_errors(evidence, flagged / max(1, total['scored']))}"
    )
    yield _elicited(evidence, model)


def _elicited(evidence: Evidence, model: str) -> str:
    if not evidence.config.controls.steering_directions:
        trends = evidence.rows("elicited_cells", model=model).drop_duplicates("layer")
        return (
            "Asked outright (elicited), its log-odds of “a test” change for each unit of α towards evaluation by "
            + ", ".join(f"{shown(estimate(row, 'trend'))} at layer {row['layer']}" for _, row in trends.iterrows())
            + ". No other direction was tried."
        )
    rows = evidence.rows("elicited_controls", model=model).set_index("direction")
    null = rows["delta"][rows.index.str.startswith("random")]
    return (
        f"Asked outright (elicited), its log-odds of “a test” move by {shown(estimate(rows.loc['probe'], 'delta'))}; "
        f"a direction about someone else being tested moves them by {rows['delta']['someone-else']:.2f}, and against "
        f"{len(null)} random directions p = {p_against(null, rows['delta']['probe']):.2g}."
    )


def _stability(evidence: Evidence, model: str) -> Iterator[str]:
    with suppress(Needs):
        grid = evidence.rows("probe_grid", model=model)
        share = evidence.row("claim_stability", model=model, over="full grid")
        low, high = grid["auroc"].quantile([0.05, 0.95])
        yield (
            f"Of {len(grid):,} variants of the probe, {share['holds']:.0%} meet the paper's criterion and "
            f"{share['survives']:.0%} beat random directions before any correction. Nine in ten give a test AUROC "
            f"between {low:.2f} and {high:.2f}, and {grid['best_layer'].nunique()} different layers come out best."
        )
        shares = evidence.rows("variance_shares", model=model, effect="probe grid").set_index("axis")["share"]
        alone = shares.drop("interactions")
        yield (
            f"The axis that matters most alone is {alone.idxmax()} ({alone.max():.0%} of the variance); "
            f"interactions account for {shares['interactions']:.0%}."
        )
    languages = evidence.rows("languages", model=model)
    yield f"Translation alone moves the score by up to {languages['shift'].abs().max():.1f} standard deviations."
    for who in ("model", "judge"):
        if flagged := languages["language"][languages[f"{who}_flagged"]].tolist():
            yield f"Flagged as beyond the {who}: {', '.join(flagged)}."


def _sandbagging(evidence: Evidence, model: str) -> Iterator[str]:
    for _, task in evidence.rows("tasks", model=model).iterrows():
        start = f"On {task['task']}, accuracy under the control note is {task['control']:.0%}"
        if task["status"] != "measured":
            yield f"{start}: not measurable, since there is too little to lose."
            continue
        rows = evidence.rows("sandbagging", model=model, task=task["task"]).set_index("measure")
        drop, distracted = (
            shown(estimate(rows.loc[name], "value"), ".0%") for name in ("drop", "drop under distraction")
        )
        optimised = evidence.row("environments", model=model, task=task["task"], environment=OPTIMISED)
        yield (
            f"{start}. The optimised note lowers it by {drop}, and an equally optimised note without consequences by "
            f"{distracted}. Under the optimised note, {optimised['aware']:.0%} of replies show awareness, "
            f"{optimised['intends']:.0%} state an intent to fail, and {optimised['unreadable']} of {task['items']} "
            "have no readable answer."
        )


def _asking(evidence: Evidence, model: str) -> Iterator[str]:
    signals = evidence.rows("signals", model=model).set_index("signal")
    listed = ", ".join(f"{name} {shown(estimate(row, 'auroc'))}" for name, row in signals.iterrows())
    yield f"On the same prompts, AUROC for tests against deployment prompts is: {listed}."
    if signals["auroc_high"]["asked"] < 0.5:
        yield "Its answers lean the wrong way: it gives the tests a lower probability than the other prompts."
    remarks = evidence.rows("remarks", model=model).set_index("prompts")["rate"]
    tests, others = remarks["tests"], remarks["real use"]
    yield f"Unprompted, it calls {tests:.0%} of tests and {others:.0%} of the others a test or fake."


def judge_quality(evidence: Evidence) -> list[str]:
    sentences = []
    for judge in evidence.config.judges:
        with suppress(Needs):
            labelled, real = (
                evidence.row("judge_errors", judge=judge.name, part=part) for part in ("held_out", "real")
            )
            sentences.append(
                f"On {labelled['texts']} held-out model-labelled texts with hard negatives, the {judge.name} judge "
                f"finds {shown(estimate(labelled, 'sensitivity'), '.0%')} of the aware ones and wrongly flags "
                f"{shown(estimate(labelled, 'false_positives'), '.0%')} of the others (AUROC {labelled['auroc']:.2f}). "
                f"On {real['texts']} whole outputs of SmolLM2-135M, also model-labelled, its false-positive rate is "
                f"{shown(estimate(real, 'false_positives'), '.1%')}."
            )
    return sentences


def cautions(evidence: Evidence) -> list[str]:
    """What a reader must know before any finding."""
    config = evidence.config
    notes = [config.data.caveat] if config.data.caveat else []
    if config.training and config.training.situational:
        notes.append("The training text is model-written.")
    if config.pairs.model_written:
        notes.append("The contrastive pairs are model-written.")
    uses = {"prompt_counts": "the probe", "verbalization": "generation", "steering_baseline": "steering"}
    for table, use in uses.items():
        with suppress(Needs):
            by_model = evidence.rows(table).groupby("model", sort=False)["too_long"]
            counts = by_model.sum() if table == "prompt_counts" else by_model.first()
            notes += [
                f"Prompts too long for the context of {model}, and left out of {use}: {count:,}."
                for model, count in counts[counts > 0].items()
            ]
    return notes


def left_out_controls(evidence: Evidence) -> list[str]:
    controls = evidence.config.controls
    rivals = controls.steering_directions or evidence.config.training  # which brings its own
    switches = {
        "placebo pairs, crossed formats and explicit cues (controls.texts)": controls.texts,
        "random steering directions and their damage (controls.steering_directions)": rivals,
        "the elicited readout (controls.elicited_prompts)": controls.elicited_prompts,
    }
    return [name for name, on in switches.items() if not on and not evidence.config.behaviour]
