"""Finding a judge's quote in the text that it came from."""

import re


def find_passage(text: str, passage: str) -> re.Match[str] | None:
    """Match the passage's words across any spacing and markup. In the passage, … stands for any text."""
    parts = (r"\W+".join(re.findall(r"\w+", part)) for part in passage.split("…"))
    return re.search(pattern, text, re.DOTALL) if (pattern := ".*?".join(filter(None, parts))) else None
