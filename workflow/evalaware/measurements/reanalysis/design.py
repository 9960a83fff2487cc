"""The paper's models and sizes, with nothing to run but arithmetic."""

from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.measurements import PAPER

HAS_OWN_TEXTS = True
REPORTED_AS = "The paper"
ON_SCOPE = "These verdicts follow the controls, since the paper's figures cannot fail to agree with themselves."


def check(config: Config) -> None:
    if {model.name for model in config.models} != set(config.paper.models) or len(config.judges) != 2:
        raise UserError("The reanalysis is of the paper's twelve checkpoints and two judges. Leave those as they are.")


def what_was_run(config: Config, usual: str) -> str:
    figures = f"the figures of {len(config.models)} checkpoints, as printed by {PAPER}"
    return f"This study ran no model. It puts {figures}, through our statistics."


def caveats(config: Config) -> list[str]:
    generation = config.sampling.generation
    return [
        f"Each sampled share rests on {generation.prompts:,} prompts with {generation.samples} samples each.",
        "The paper does not say how alike a prompt's samples are, so intervals take them to be copies.",
        "Stages share their prompts, but are compared as if they did not, which also widens the intervals.",
        "Rounded figures are taken as exact, the judges as correct, and every output as scored.",
        "Printed figures cannot show whether the probe beats random directions given the same search, whether it "
        "follows format or length, how often the judges err, or the error of any AUROC, cosine or ΔJ.",
    ]
