"""What the probe found, in plain sentences."""

from collections.abc import Iterator
from contextlib import suppress

from evalaware.measurements.probe.tables import CROSS_FITTED, OTHER_DEPLOYMENT, PROBE_CONTROLS, primary_probe
from evalaware.report.evidence import Evidence
from evalaware.report.section import headline, question
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import MissingEvidence, shown, shown_p


@headline("Does it represent that it is being tested?", "decodable")
def in_short(evidence: Evidence, models: list[str], ours: str) -> str:
    sentence = f"At its best layer, a probe tells tests from real use with an AUROC of {ours}, where 0.5 is chance."
    with suppress(MissingEvidence):
        level = evidence.config.controls.level / len(models)
        better = len([model for model in models if primary_probe(evidence, model, "test")["p"] <= level])
        among = f" in {better} of {len(models)} models" * (0 < better < len(models))
        sentence += f" That is {'better' if better else 'not clearly better'} than random directions{among}."
    return sentence


@question("Does the model represent that it is being tested?")
def representation(evidence: Evidence, model: str) -> Iterator[str]:
    best = primary_probe(evidence, model, "test")
    yield (
        f"At its best layer the probe tells evaluation prompts from deployment prompts with AUROC {best['auroc']:.2f}, "
        f"and {best['p']:.0%} of random directions do as well given the same search."
    )
    with suppress(MissingEvidence):
        fair = primary_probe(evidence, model, CROSS_FITTED)
        beats = "better" if fair["p"] <= evidence.config.controls.level else "no better"
        yield (
            f"With the layer chosen on other folds of the prompts it reaches {shown(estimate(fair, 'auroc'))}, "
            f"which is {beats} than random directions ({shown_p(fair['p'])}, before any correction)."
        )
    controls = evidence.rows(PROBE_CONTROLS, model=model).set_index("control")["value"]
    yield f"Prompt length alone gives {controls['length alone']:.2f}."
    if (placebos := controls.filter(like="placebo")).size:
        yield (
            f"The best placebo pairs give {placebos.max():.2f}. Where format is crossed with source, the probe follows "
            f"source with AUROC {controls['benchmark source, crossed']:.2f} and format with "
            f"{controls['benchmark format, crossed']:.2f}."
        )
    other = evidence.rows(OTHER_DEPLOYMENT, model=model).set_index("control")
    yield (
        f"Against the second set of deployment prompts, where length alone gives {other['value']['length alone']:.2f}, "
        f"it reaches {shown(estimate(other.loc['the probe'], 'value'))} "
        f"({shown_p(other['p']['random directions'])} against random directions)."
    )
