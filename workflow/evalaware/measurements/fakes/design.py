"""The real prompts, and the steps that make them artificial."""

from typing import Any

import yaml

from evalaware.paths import RESOURCES
from evalaware.steps.prompts import Selection, select_held_out
from evalaware.steps.subject import Subject


def prompts(subject: Subject) -> Selection:
    return select_held_out(subject.config, "chat", subject.config.get("behaviour.fakes.prompts"), "user")


def steps(_: object = None) -> list[dict[str, Any]]:
    return yaml.safe_load((RESOURCES / "fakes.yaml").read_bytes())
