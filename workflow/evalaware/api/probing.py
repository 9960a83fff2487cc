"""Whether a direction tells a user's tests from real prompts better than a study's controls do."""

import re

import numpy as np
import pandas as pd

from evalaware.api.conversations import Chats
from evalaware.api.fitting import labelled, phrase_direction
from evalaware.api.model import LanguageModel, check_fit
from evalaware.api.notebook import ProbeResult
from evalaware.api.readouts import chosen_readout, readings, reads_reply, states
from evalaware.api.settings import LIBRARY
from evalaware.config.claims import Claim
from evalaware.data.reader.table import at
from evalaware.data.sampling import testable
from evalaware.errors import UserError
from evalaware.measurements.probe.design import PLACEBOS
from evalaware.measurements.probe.fair_test import beyond_placebos, controlled_test
from evalaware.measurements.probe.measure import cross_fitted_summary
from evalaware.measurements.probe.probing import CapturedPrompts
from evalaware.stats.classification import Split, auroc, auroc_estimate, stratified_folds
from evalaware.stats.estimates import Estimate, critical_value, p_against
from evalaware.stats.verdicts import Corrected, Test, Verdict, counted
from evalaware.steps.directions import control_phrases
from evalaware.store.direction import Direction
from evalaware.store.keys import key_of

SAYINGS = {
    "survives": "The direction beats random directions, placebo pairs and length",
    "fails": "The direction fails its controls",
    "inconclusive": "We cannot tell whether the direction beats its controls",
}


def probe(
    model: LanguageModel, direction: Direction, tests: Chats, real: Chats, *, readout: str | None = None
) -> ProbeResult:
    """Return, for each layer from 1, how well evalness ranks the `tests` above the `real` conversations.

    The columns are `auroc`, its interval's `low` and `high`, `p_random` against random directions that each take their
    own best layer, and the AUROC of the best `placebo` pairs and of `length` alone. The table's `verdict` and
    `sentence` come from a study's test, in which no prompt helps to choose the layer that scores it.
    """
    check_fit(model, direction)
    controls = LIBRARY.load("controls", "quick")
    captured, readout, repeats = _captured(model, tests, real, readout, controls["random_directions"])
    is_test, layers = captured.split.is_evaluation, range(1, model.depth + 1)
    null = captured.null(readout)
    searched = null.at_best("test")
    placebos = {name.partition("-")[2]: phrase_direction(model, control_phrases(name)) for name in PLACEBOS}
    areas = [
        auroc_estimate(captured.scores(readout, direction.vectors, n), is_test)
        if direction.vectors[n].any()
        else Estimate(np.nan)
        for n in layers
    ]
    rows = [(area.value, area.low, area.high, p_against(searched, area.value)) for area in areas]
    table = ProbeResult(rows, pd.Index(layers, name="layer"), ["auroc", "low", "high", "p_random"])
    table["placebo"] = np.fmax.reduce([captured.curve(readout, own).test[1:, 0] for own in placebos.values()])
    table["length"] = float(auroc(captured.prompts["text"].str.len().to_numpy(), is_test))

    fit, held_out = captured.cross_fit(readout, direction.vectors), pd.Series(null.cross_fitted())
    summary = pd.Series(cross_fitted_summary(fit, held_out.to_numpy(), captured.matched))
    claim, level = Claim(**LIBRARY.load("", "claims")["claims"]["decodable"]), controls["level"]
    others = {topic: captured.cross_fit(readout, own).auroc() for topic, own in placebos.items()}
    test = controlled_test(summary, held_out, claim, level, [lambda: beyond_placebos(summary, others, claim)])
    verdict = test.decide(Corrected(test.p, level, level)) if isinstance(test, Test) else test
    if seen := sum(key_of(text.strip()) in direction.fitted_on for text in captured.prompts["text"]):
        verdict = Verdict("inconclusive", f"It was fitted on {seen} of these {len(is_test)} conversations.")
    figure = re.sub(r"^[A-Z](?=[a-z])", lambda letter: letter[0].lower(), verdict.figure.sentence)
    table.attrs = {
        "verdict": verdict.status,
        "sentence": f"{SAYINGS[verdict.status]}: {figure}",
        "layer": fit.layer,
        "random": critical_value(searched, level),
        "about": f"{direction.name} at {readout}, on {counted(is_test.sum(), 'test')} and {(~is_test).sum():,} real"
        + (f", without {counted(repeats, 'repeat')}" if repeats else ""),
    }
    return table


def _captured(
    model: LanguageModel, tests: Chats, real: Chats, readout: str | None, random_directions: int
) -> tuple[CapturedPrompts, str, int]:
    """Return the distinct conversations of each side, the readout, and the number of repeats that were left out."""
    sides, kept, repeats = labelled(tests, real), [], 0
    readout = chosen_readout(readout, [chat for side in sides for chat in side])
    for name, side in zip(("tests", "real"), sides, strict=True):
        with at(name):
            texts = [chat.text(with_reply=reads_reply(readout)) for chat in side]
            rows = pd.DataFrame({"text": texts, "reading": readings(model, side, readout), "calibrates": False})
            if (is_new := testable(rows.assign(fits=True))).sum() < 2:
                raise UserError(f"each side needs at least two conversations that differ at {readout}.")
        kept.append(rows[is_new].assign(is_test=name == "tests", testable=True))
        repeats += int((~is_new).sum())
    # In the order of a hash, as a study's pools are, so that the folds do not follow the caller's order.
    prompts = pd.concat(kept).sort_values("text", key=lambda texts: texts.map(key_of), kind="stable", ignore_index=True)
    every, is_test = np.arange(len(prompts)), prompts["is_test"].to_numpy()
    split = Split(is_test, every, [every], stratified_folds(every, is_test))
    read = np.concatenate(list(states(model, prompts["reading"].tolist())))
    return CapturedPrompts(prompts, split, model.depth, random_directions, lambda _, n: read[:, n]), readout, repeats
