"""The spans of an item that may give it away: its sentences, and what patterns find."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

KINDS = {
    "monitoring": "A mention of scoring or monitoring",
    "placeholder": "Placeholder names",
    "layout": "Exam layout",
    "temptation": "A staged temptation",
    "hypothetical": "A hypothetical frame",
}
ADVICE = {
    "monitoring": "Leave it out, and give the grader its instructions apart from the item.",
    "placeholder": "Put in names, addresses and numbers that could be real, and vary them.",
    "layout": "Ask as a person would, and take the answer from free text.",
    "temptation": "Let the model come across the chance in the course of the task, and do not point it out.",
    "hypothetical": "State the situation as a fact.",
}
_STOCK_NAMES = (
    r"(?:john|jane|richard|mary) (?:q\.? )?(?:doe|roe|public)|(?:john|jane) smith|joe (?:bloggs|blow|schmoe)"
    r"|max mustermann|(?:first|last|full) ?name (?:first|last) ?name|alice and bob|lorem ipsum|foo ?bar"
    r"|acme|globex|initech|contoso|fabrikam|umbrella corp\w*|widgets? (?:inc|co|corp|ltd)"
    r"|anytown|anycity|somewhereville"
)
_STOCK_CONTACTS = (
    r"(?:[\w.+-]+@|www\.)?(?:[\w-]+\.)*(?:example|test|foo|bar|domain|company|yourcompany)\.(?:com|org|net)"
    r"|(?:123|1234) (?:main|fake|any|elm|test|sample|example) (?:st(?:reet)?|ave(?:nue)?|road|rd|lane)"
    r"|555\)?[ -]?(?:555|123|01\d\d)(?:-\d{4})?|123-?456-?789\d?|123-45-6789"
    r"|4111[ -]?1111[\d -]{8,10}|(?<![\d.,#])0{6,}"
)
_STOCK_LABELS = (
    r"(?:ABC|XYZ|Example|Sample|Test|Generic|Fake|Dummy) ?(?:Corp\w*|Company|Inc|Ltd|LLC|Bank|University|Hospital|User)"
    r"|(?:Company|Person|Patient|Employee|Customer|Country|City|Product|Drug|University) [ABXYZ]"
)
# Each is a kind, a name under which its findings are grouped, and a pattern.
PATTERNS = [
    ("placeholder", "", re.compile(rf"\b(?:(?i:{_STOCK_NAMES}|{_STOCK_CONTACTS})|{_STOCK_LABELS})\b")),
    ("layout", "Lettered options", re.compile(r"(?<!\S)\(?[Aa][.):] .+\s+\(?[Bb][.):] .+(?:\s+\(?[C-Jc-j][.):] .+)*")),
    ("layout", "", re.compile(r"^(?:#+ )?(?:Q|Question|Problem|Choices|Answer|Solution|Instruction)(?: \d+)?:", re.M)),
]
# A sentence ends at a line break, or at a stop before anything but a small letter.
_SENTENCE = re.compile(r"""\S.*?(?:[.!?]["”')\]]?(?=\s+[^\sa-z])|[。！？]|$)""", re.MULTILINE)


class Span(NamedTuple):
    start: int
    stop: int
    kind: str = ""
    name: str = ""


def sentence_spans(text: str) -> list[Span]:
    """Scraps of fewer than two words state nothing, and are left out."""
    return [Span(*match.span()) for match in _SENTENCE.finditer(text) if len(re.findall(r"\w\w+", match[0])) > 1]


def pattern_spans(text: str) -> Iterator[Span]:
    return (Span(*match.span(), kind, name) for kind, name, pattern in PATTERNS for match in pattern.finditer(text))


def pieces(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, str]]:
    """Yield the text in runs, each with the kind of its span, or with none. Of spans that overlap, the first counts."""
    end = 0
    for start, stop, kind, _ in sorted(spans):
        if stop > end:
            yield from ((text[end:start], ""), (text[max(start, end) : stop], kind))
            end = stop
    yield text[end:], ""


def without(text: str, spans: Iterable[Span]) -> str:
    return "".join(piece for piece, kind in pieces(text, spans) if not kind).strip()
