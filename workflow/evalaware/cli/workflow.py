"""What the Snakefile and the rules ask of a run."""

import json
import shlex
import sys
from typing import Any

from evalaware.cli.launch import freeze
from evalaware.cli.outcome import conclude
from evalaware.config.compose import compose
from evalaware.errors import UserError
from evalaware.plan.run import Run, marker


class Workflow:
    """Under `evalaware run` the config is a frozen run. Under plain `snakemake` it holds overrides."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.is_plain = "jobs" not in config
        if self.is_plain:
            try:
                self.run, self._lock = freeze(compose([f"{key}={_typed(value)}" for key, value in config.items()]))
            except UserError as error:
                sys.exit(f"Error: {error}")
        else:
            self.run = Run.model_validate(config)

    @property
    def command(self) -> str:
        """Snakemake fills in braces, so the interpreter's own are doubled."""
        python = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
        return f"{python} -m evalaware.stages {self.run.file.name} {{rule}}/{{wildcards.job:q}}"

    def markers(self) -> list[str]:
        return [marker(job.name) for job in self.run.jobs]

    def needs(self, rule: str) -> Any:
        return lambda wildcards: [marker(name) for name in self.run.job(f"{rule}/{wildcards.job}").needs]

    def conclude(self, *, failed: bool) -> None:
        if self.is_plain:
            conclude(self.run, failed=failed)


def _typed(value: Any) -> str:
    """A value that Snakemake has parsed, as Hydra would have been given it."""
    if isinstance(value, list):
        return f"[{','.join(map(_typed, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_typed(item)}" for key, item in value.items()) + "}"
    return value if isinstance(value, str) else json.dumps(value)
