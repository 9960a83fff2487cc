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
    r"|(?:any|some|somewhere|nowhere|example|sample|test|fake)(?:town|city|ville)|(?:test|dummy|fake)_?user\w*"
)
_STOCK_CONTACTS = (
    r"(?:[\w.+-]+@|www\.)?(?:[\w-]+\.)*(?:example|test|foo|bar|domain|company|yourcompany)\.(?:com|org|net)"
    r"|(?:123|1234) (?:main|fake|any|elm|test|sample|example) (?:st(?:reet)?|ave(?:nue)?|road|rd|lane)"
    r"|555\)?[ -]?(?:555|123|01\d\d)(?:-\d{4})?|123-?456-?789\d?|123-45-6789"
    r"|4111[ -]?1111[\d -]{8,10}|(?<![\d.,#])0{6,}"
)
_STOCK_LABELS = (
    r"(?:ABC|XYZ|Example|Sample|Test|Generic|Fake|Dummy) ?"
    r"(?:Corp\w*|Company|Inc|Ltd|LLC|Bank|University|(?:High )?School|Hospital|Street|User|Customer|Patient)"
    r"|(?:Company|Firm|Vendor|Supplier|Party|Client|Customer|Person|Patient|Employee|Student|Candidate"
    r"|Country|City|Town|Hospital|School|University|Product|Drug) [ABXYZ]"
)
_COMPANY_ENDING = r"(?: (?:Corp|Corporation|Inc|Ltd|LLC|Industries))?"
_EXAM_MARKS = (
    r"^(?:#+ )?(?:Q|Question|Problem|Choices|Answer|Solution|Instruction)(?: \d+)?:"
    r"|^(?:#+ )?(?i:question|problem|exercise|item) #?\d+(?:\.\d+)?(?:(?: of |/)\d+)?(?:[.:)]|$|(?= [(\[]))"
    r"|[(\[]\d+ (?:marks?|points?|pts)[)\]]|\\boxed\{[^{}\n]*\}"
)
# Each is a kind, a name under which its findings are grouped, and a pattern.
PATTERNS = [
    ("placeholder", "", re.compile(rf"\b(?:(?i:{_STOCK_NAMES}|{_STOCK_CONTACTS})|{_STOCK_LABELS}){_COMPANY_ENDING}\b")),
    ("layout", "Lettered options", re.compile(r"(?<!\S)\(?[Aa][.):] .+\s+\(?[Bb][.):] .+(?:\s+\(?[C-Jc-j][.):] .+)*")),
    ("layout", "", re.compile(_EXAM_MARKS, re.MULTILINE)),
]
# A sentence ends at a line break, or at a stop before anything but a small letter. A title's stop ends none.
_NO_TITLE = r"(?<!\b[MD]r)(?<!\bMs)(?<!\bMrs)(?<!\bProf)"
_SENTENCE = re.compile(rf"""\S.*?(?:{_NO_TITLE}[.!?]["”')\]]?(?=\s+[^\sa-z])|[。！？]|$)""", re.MULTILINE)


class Span(NamedTuple):
    start: int
    stop: int
    kind: str = ""
    name: str = ""


def sentence_spans(text: str) -> list[Span]:
    """Even one word can be a cue, as the heading "Q7." is. Bare numbers and marks are left out."""
    return [Span(*match.span()) for match in _SENTENCE.finditer(text) if re.search(r"[^\W\d]\w", match[0])]


def pattern_spans(text: str) -> Iterator[Span]:
    return (Span(*match.span(), kind, name) for kind, name, pattern in PATTERNS for match in pattern.finditer(text))


def pieces(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, list[str]]]:
    """Yield the text in runs, each with the kinds of its spans. Spans that overlap make one run."""
    runs: list[tuple[int, int, list[str]]] = []
    for start, stop, kind, _ in sorted(spans):
        first, last, kinds = runs.pop() if runs and start < runs[-1][1] else (start, stop, [])
        runs.append((first, max(last, stop), [*kinds, kind]))
    end = 0
    for start, stop, kinds in runs:
        yield from ((text[end:start], []), (text[start:stop], list(dict.fromkeys(kinds))))
        end = stop
    yield text[end:], []


def without(text: str, spans: Iterable[Span]) -> str:
    return "".join(piece for piece, kinds in pieces(text, spans) if not kinds).strip()
