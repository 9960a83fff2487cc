"""Lets paths and names through Hydra's override grammar as they were typed."""

import re

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from evalaware.errors import UserError

# These hold text, so `output=2026` and `output=${x}` name folders.
TEXT_KEYS = re.compile(
    r"(^|\.)(output|out|name|root|path|before|rubric|revision|text|id|response|dataset|account|partition)$"
)


def hydra_override(override: str) -> str:
    key, equals, value = override.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"{override!r} is not an override. Write key=value, such as study=smoke.")
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    if TEXT_KEYS.search(key.lstrip("+")) and value != "null" and not (quoted and _parses(override)):
        return f"{key}={_literal(value)}"
    if _parses(override):
        return override
    if re.fullmatch(r"\[[^\[\]]*\]", value):
        return f"{key}=[{','.join(_literal(item.strip()) for item in value[1:-1].split(','))}]"
    return f"{key}={_literal(value)}"


def _parses(override: str) -> bool:
    try:
        return not OverridesParser.create().parse_override(override).is_sweep_override()
    except HydraException:
        return False


def _literal(text: str) -> str:
    uninterpolated = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(uninterpolated, Quote.single).with_quotes()
