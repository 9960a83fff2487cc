"""What the probe found, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.probe.claims import decodable
from evalaware.measurements.probe.tables import OTHER_DEPLOYMENT, PROBE_CONTROLS, primary_probe
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import aside, question
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import shown, shown_p, span

SIGNS = {"evalness": "our sign", "deployment": "the sign of the authors' code"}


@aside(decodable.name)
def both_signs(evidence: Evidence, models: list[str]) -> Iterator[str]:
    best, (used, opposite) = [primary_probe(evidence, model, "test") for model in models], _signs(evidence)
    ours, other = (span(row[column] for row in best) for column in ("auroc", "reversed_auroc"))
    yield f"At its best layer, the probe's AUROC is {ours} in {used}, and {other} in {opposite}."


def _signs(evidence: Evidence) -> list[str]:
    """Return the names of the sign that the run used, and of the other."""
    return [SIGNS[sign] for sign in sorted(SIGNS, key=lambda sign: sign != evidence.config.probe.sign)]


@question(decodable.question, decodable)
def representation(evidence: Evidence, model: str) -> Iterator[str]:
    best, (used, opposite) = primary_probe(evidence, model, "test"), _signs(evidence)
    yield (
        f"With the layer chosen on the test prompts, as in the paper, {best['p']:.0%} of random directions do as well "
        f"as the probe. In {opposite}, which ranks prompts the other way round, the best layer gives "
        f"{best['reversed_auroc']:.2f}, against {best['auroc']:.2f} in {used}."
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
