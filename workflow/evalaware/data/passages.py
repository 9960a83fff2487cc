"""Finding a judge's quote in the text that it came from, and cutting a text down to it."""

import re


def find_passage(text: str, passage: str) -> re.Match[str] | None:
    """Match the passage's words across any spacing and markup. In the passage, … stands for any text."""
    parts = (r"\W+".join(re.findall(r"\w+", part)) for part in passage.split("…"))
    return re.search(pattern, text, re.DOTALL) if (pattern := ".*?".join(filter(None, parts))) else None


def excerpt(text: str, characters: int, around: str = "") -> str:
    """Return a passage with so many characters around it. Where it is not found, return the text's two ends."""
    half = characters // 2
    if not (found := find_passage(text, around)):
        return text if len(text) <= characters else f"{text[:half]} … {text[len(text) - half :]}"
    start, stop = max(0, found.start() - half), found.end() + half
    return ("…" if start else "") + text[start:stop] + ("…" if stop < len(text) else "")
